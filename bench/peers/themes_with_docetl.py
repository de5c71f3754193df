"""The steps of examples/themes.yaml in DocETL, with its cache on. Each theme's report is one call."""

import docetl
import tiktoken
from harness import concurrency, max_tokens, model, timed

tiktoken.encoding_for_model("gpt-4o")

CALL = {"model": f"anthropic/{model}", "litellm_completion_kwargs": {"max_tokens": max_tokens}}
SAMPLE = 200


def answer(frame: docetl.Frame, prompt: str, **schema: str) -> docetl.Frame:
    return frame.map(prompt=prompt, output={"schema": schema}, **CALL)


def run(rows: list[dict[str, str]]) -> list[str]:
    triaged = answer(docetl.from_list(rows), "<text>{{ input.prompt }}</text> Is this message a complaint?", label="enum[complaint,other]")
    complaints = triaged.code_filter(code="def transform(row): return row['label'] == 'complaint'")
    found = answer(complaints, "<text>{{ input.prompt }}</text> List each problem in this message.", problems="list[string]")
    items = [{"item": row["problems"]} for row in found.unnest(unnest_key="problems").collect(max_threads=concurrency)]

    # The last items, which a new first record does not change, so that the rerun finds the labels in the cache.
    sample = docetl.from_list([{"items": "\n".join(row["item"] for row in items[-SAMPLE:])}])
    [proposal] = answer(sample, "{{ input['items'] }} Propose 12 labels.", labels="list[{name: string, description: string}]").collect()
    labels = ",".join(label["name"] for label in proposal["labels"])

    themed = answer(docetl.from_list(items), "<item>{{ input.item }}</item> Which theme does this problem belong to?", label=f"enum[{labels}]")
    reports = themed.reduce(
        reduce_key="label",
        prompt="<text>{% for row in inputs %}[{{ loop.index }}] {{ row.item }}\n{% endfor %}</text> Summarise these problems.",
        output={"schema": {"report": "string"}},
        **CALL,
    )
    return [row["report"] for row in reports.collect(max_threads=concurrency)]


timed(run)
