"""What the Python contenders share. Each is run as: python NAME.py WORK OUT CONCURRENCY"""

import json
import os
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

# tiktoken would download its vocabularies. litellm, which both contenders install, has them.
os.environ["TIKTOKEN_CACHE_DIR"] = str(Path(find_spec("litellm").origin).parent / "litellm_core_utils/tokenizers")

work = json.loads(Path(sys.argv[1]).read_text())
out = Path(sys.argv[2])
concurrency = int(sys.argv[3])

model: str = work["request"]["model"]
max_tokens: int = work["request"]["max_tokens"]
system: str = work["request"]["system"][0]["text"]
loaded_at = time.time() * 1000


def timed(run: Callable[[list[dict[str, str]]], list[str]]) -> None:
    """Prints the seconds that `run` takes to turn the prompts into a file of answers, and when the code had loaded."""
    rows = [{"prompt": work["before"] + text + work["after"]} for text in work["texts"]]
    started = time.perf_counter()
    out.write_text("".join(json.dumps(answer) + "\n" for answer in run(rows)))
    print(time.perf_counter() - started, loaded_at)
