/** The thread that runs the embedding model, from the folder that it is given. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Tokenizer } from '@huggingface/tokenizers';
import { workerData } from 'piscina';
import { DIMENSIONS } from '../core/search/vectors.js';

/** The longest input that the model was made for. */
const MOST_TOKENS = 256;

/** What is used of onnxruntime-web, which is fetched and so has no types here. */
interface Runtime {
  env: { wasm: { numThreads: number; wasmBinary: Uint8Array } };
  Tensor: new (type: 'int64', data: BigInt64Array, shape: number[]) => object;
  InferenceSession: {
    create(model: Uint8Array): Promise<{
      run(inputs: Record<string, object>): Promise<{ last_hidden_state: { data: Float32Array } }>;
    }>;
  };
}

interface Loaded {
  runtime: Runtime;
  model: Awaited<ReturnType<Runtime['InferenceSession']['create']>>;
  tokenizer: Tokenizer;
}

async function load(folder: string): Promise<Loaded> {
  const read = (name: string): Buffer => readFileSync(join(folder, name));
  const runtime: Runtime = await import(pathToFileURL(join(folder, 'ort.wasm.bundle.min.mjs')).href);
  runtime.env.wasm.numThreads = 1;
  runtime.env.wasm.wasmBinary = read('ort-wasm-simd-threaded.wasm');
  const model = await runtime.InferenceSession.create(read('model_quantized.onnx'));
  return { runtime, model, tokenizer: new Tokenizer(JSON.parse(read('tokenizer.json').toString()), {}) };
}

/** Set by the first task, since a thread that fails as it starts would leave that task unanswered. */
let loaded: Loaded | undefined;

/** One text at a time: in a batch, this quantised model's vector for a text depends on the other texts. */
export default async function embed(text: string): Promise<Float32Array> {
  loaded ??= await load(workerData);
  const { runtime, model, tokenizer } = loaded;
  const ids: number[] = tokenizer.encode(text.toWellFormed()).ids;
  // The last token marks the end, and stays.
  ids.splice(MOST_TOKENS - 1, ids.length - MOST_TOKENS);
  const tensor = (values: number[]): object =>
    new runtime.Tensor('int64', BigInt64Array.from(values, BigInt), [1, values.length]);
  const { last_hidden_state: tokens } = await model.run({
    input_ids: tensor(ids),
    attention_mask: tensor(ids.map(() => 1)),
    token_type_ids: tensor(ids.map(() => 0)),
  });
  const mean = new Float32Array(DIMENSIONS);
  for (const [at, value] of tokens.data.entries()) (mean[at % DIMENSIONS] as number) += value / ids.length;
  return mean;
}
