"""One DocETL map, with its cache on. It sends its own system prompt in place of the brief."""

import docetl
import tiktoken
from harness import concurrency, max_tokens, model, timed

# Loaded at the first call otherwise, and start-up is not counted.
tiktoken.encoding_for_model("gpt-4o")


def run(rows: list[dict[str, str]]) -> list[str]:
    frame = docetl.from_list(rows).map(
        prompt="{{ input.prompt }}",
        model=f"anthropic/{model}",
        output={"schema": {"answer": "string"}},
        litellm_completion_kwargs={"max_tokens": max_tokens},
    )
    return [row["answer"] for row in frame.collect(max_threads=concurrency)]


timed(run)
