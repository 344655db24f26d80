"""`st-notebook stats` on a large transcript, beside only parsing its lines."""

import json
import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

from tests.support.logs import lines, said, used

from .figures import Figure, in_turns, peak_memory, python, timed
from .trees import chains, prose

_PARSE = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"


def _write(path: Path, megabytes: int, others: int) -> int:
    """A Claude Code transcript with `others` uses of other tools for each thought."""
    rng, ids = random.Random(0), count()
    texts = [prose(rng, round(rng.lognormvariate(7, 1))) for _ in range(500)]
    usage = {"input_tokens": 4, "cache_read_input_tokens": 21_000, "output_tokens": 300}
    envelope = {"cwd": "/project", "version": "2.1.0", "gitBranch": "main", "isSidechain": False}
    with path.open("w", encoding="utf-8") as file:
        for made, call in enumerate(chains(), 1):
            records = used(f"toolu_{next(ids)}", call)
            for _ in range(others):
                id = f"toolu_{next(ids)}"
                use = {"type": "tool_use", "id": id, "name": "Read", "input": {"path": "a.py"}}
                result = {"type": "tool_result", "tool_use_id": id, "content": rng.choice(texts)}
                records += [said("assistant", [use]), said("user", [result])]
            for record in records:
                record |= envelope | {"uuid": f"{next(ids):036}", "timestamp": "2026-01-02T03:04Z"}
                if record["type"] == "assistant":
                    record["message"] |= {"model": "a-model", "usage": usage}
            file.write(lines(records))
            if file.tell() >= megabytes * 1e6:
                return made
    raise AssertionError("The calls never end.")


def _stats(path: Path, thoughts: int) -> None:
    counted = json.loads(python("-m", "st_notebook", "stats", "--json", str(path)))["thoughts"]
    if counted != thoughts:
        raise RuntimeError(f"stats counted {counted} of {thoughts} thoughts.")


def measure(folder: Path) -> Iterator[Figure]:
    large, small, dense = (folder / f"{name}.jsonl" for name in ("large", "small", "dense"))
    works: list[Callable[[], object]] = [
        partial(_stats, large, _write(large, 200, others=9)),
        partial(python, "-c", _PARSE, str(large)),
        partial(_stats, small, _write(small, 20, others=9)),
        partial(_stats, dense, _write(dense, 200, others=0)),
        partial(python, "-c", _PARSE, str(dense)),
    ]
    ours, parse, tenth, *only = in_turns(5, *(partial(timed, work) for work in works))
    yield Figure("`stats` on 200 MB, beside `json.loads` on each line", "s", ours, parse, 2)
    yield Figure("The same, beside `stats` on 20 MB", "s", ours, tenth, 10)
    peak = peak_memory("-m", "st_notebook", "stats", str(large))
    yield Figure("Its peak memory", "B", peak, most=200e6)
    yield Figure("200 MB of thoughts alone, beside `json.loads`", "s", *only)
    yield Figure("Its peak memory", "B", peak_memory("-m", "st_notebook", "stats", str(dense)))
