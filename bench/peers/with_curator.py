"""Bespoke Curator's Anthropic backend, with its rate limits out of the way and its cache on."""

from os import environ

from bespokelabs import curator
from bespokelabs.curator.request_processor.online.anthropic_online_request_processor import (
    AnthropicOnlineRequestProcessor,
)
from harness import concurrency, max_tokens, model, system, timed

UNLIMITED = 10**12

# It asks a retired model for the account's rate limits, and stops at the 404. The limits are given below instead.
AnthropicOnlineRequestProcessor.test_call = lambda self: {}


class Summariser(curator.LLM):
    def prompt(self, row: dict[str, str]) -> str:
        return row["prompt"]

    def parse(self, row: dict[str, str], response: str) -> dict[str, str]:
        return {"answer": response}


summariser = Summariser(
    model_name=model,
    backend="anthropic",
    # Its `system_prompt` would be sent as a message, where the API wants a parameter.
    generation_params={"max_tokens": max_tokens, "system": system},
    backend_params={
        "base_url": environ["ANTHROPIC_BASE_URL"] + "/v1",
        "max_concurrent_requests": concurrency,
        "max_requests_per_minute": UNLIMITED,
        "max_input_tokens_per_minute": UNLIMITED,
        "max_output_tokens_per_minute": UNLIMITED,
    },
)
timed(lambda rows: summariser(rows).dataset["answer"])
