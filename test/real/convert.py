"""convert.py REPOSITORY REVISION OUT.gguf: downloads a SmolLM2 model and writes it as 16-bit GGUF.

llama.cpp's own converter is not in its conda package, and needs PyTorch. This one knows one architecture.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (teaches numpy the bfloat16 that the weights are in)
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

repository, revision, out = sys.argv[1:]


def fetch(name: str) -> str:
    return hf_hub_download(repository, name, revision=revision)


def fetch_json(name: str) -> dict:
    return json.loads(Path(fetch(name)).read_text(encoding="utf-8"))


def add_shape(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_name(repository)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def add_tokenizer(writer: gguf.GGUFWriter, config: dict) -> None:
    tokenizer = fetch_json("tokenizer.json")
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(fetch_json("tokenizer_config.json")["chat_template"])


def interleave(weights: np.ndarray, heads: int) -> np.ndarray:
    """Rotary embeddings pair a head's two halves in Transformers, and neighbouring rows in llama.cpp."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_tensors(writer: gguf.GGUFWriter, config: dict) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(fetch("model.safetensors"), framework="numpy") as tensors:
        for name in tensors.keys():
            weights = tensors.get_tensor(name)
            if name.endswith("q_proj.weight"):
                weights = interleave(weights, config["num_attention_heads"])
            if name.endswith("k_proj.weight"):
                weights = interleave(weights, config["num_key_value_heads"])
            kind = np.float32 if weights.ndim == 1 else np.float16
            writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weights.astype(kind))


config = fetch_json("config.json")
writer = gguf.GGUFWriter(out, "llama")
add_shape(writer, config)
add_tokenizer(writer, config)
add_tensors(writer, config)
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
