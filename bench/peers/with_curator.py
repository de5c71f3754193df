"""Bespoke Curator's Anthropic backend, with its rate limits out of the way and its cache on."""

from bespokelabs import curator
from harness import concurrency, max_tokens, model, system, timed
from os import environ

UNLIMITED = 10**12


class Summariser(curator.LLM):
    def prompt(self, row: dict[str, str]) -> str:
        return row["prompt"]

    def parse(self, row: dict[str, str], response: str) -> dict[str, str]:
        return {"answer": response}


summariser = Summariser(
    model_name=model,
    backend="anthropic",
    system_prompt=system,
    generation_params={"max_tokens": max_tokens},
    backend_params={
        "base_url": environ["ANTHROPIC_BASE_URL"] + "/v1",
        "max_concurrent_requests": concurrency,
        "max_requests_per_minute": UNLIMITED,
        "max_input_tokens_per_minute": UNLIMITED,
        "max_output_tokens_per_minute": UNLIMITED,
    },
)
timed(lambda rows: summariser(rows).dataset["answer"])
