"""Feeds `search` the proposals and values in a Tree of Thoughts log, and counts what it solves.

python -m benchmarks.recorded_search LOG.json
"""

import json
import sys
from pathlib import Path
from typing import Any

from st_notebook import Found, evaluate, search


def replay(task: dict[str, Any]) -> Found:
    steps = task["steps"]
    right = {state for state, info in zip(task["ys"], task["infos"], strict=True) if info["r"]}

    def expand(path: tuple[str, ...]) -> list[str]:
        step = steps[len(path) - 1] if len(path) <= len(steps) else {"new_ys": []}
        return [
            state
            for state in step["new_ys"]
            if max(filter(state.startswith, step["ys"]), key=len) == path[-1]
        ]

    def value(path: tuple[str, ...]) -> float:
        step = steps[len(path) - 2]
        return float(step["values"][step["new_ys"].index(path[-1])])

    return search("", expand, value=value, goal=lambda path: path[-1] in right, width=5)


if __name__ == "__main__":
    tasks = json.loads(Path(sys.argv[1]).read_bytes())
    print(evaluate(tasks, {"beam": replay}))
    print(f"The log solves {sum(any(info['r'] for info in task['infos']) for task in tasks)}.")
