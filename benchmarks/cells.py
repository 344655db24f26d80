"""Whether a page costs the same for each cell, however many it has, in a kernel and in a file."""

import gc
import json
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from st_notebook import load_all
from tests.support.page import SimulatedPage

from .figures import Figure, pair, timed

_SET_UP = """from st_notebook import current, picked
def scripted(messages, schema):
    return {"thought": "Scripted.", "proposals": ["A", "B", "C"], "confidence": 0.5}
%think model --callable scripted"""
_ASK = "%%think --delegate --name q{0}\nWhich, {0}?\n- A\n- B".format
_SAY = "%%think\nStep {}.".format
_KINDS: dict[str, Callable[[int], list[str]]] = {
    "thoughts": lambda n: [_SAY(n)],
    "`new`": lambda n: [f"%think new Session {n}", _SAY(n)],
    "`undo`": lambda n: [_SAY(n), _SAY(-n), "%think undo"],
    "picks": lambda n: [_ASK(n), f"%think pick q{n}.a", f"%think pick q{n}.b"],
    "branches": lambda n: [_SAY(n), f"%%think --from 1\nAside {n}."],
    "revisions": lambda n: [f"%%think --name t{n}\nStep {n}.", f"%%think --revise t{n}\nBetter."],
    "scores": lambda n: [_ASK(n), f"n = {{'A': 1, 'B': 2}}\n%think score q{n} n"],
    "conclusions": lambda n: [f"%%think --done\nSo, {n}."],
    "reads": lambda n: [_ASK(n), f"%think pick q{n}.a", f"x = picked('q{n}')"],
    "a model's answers": lambda n: [f"%think new {n}", f"%%think --auto\nWhich, {n}?"],
}


def _saved(kind: str, size: int, folder: Path) -> tuple[Path, float]:
    """Also how long Run All took, in a simulated editor that draws nothing."""
    cells = [cell for n in range(size) for cell in _KINDS[kind](n)][:size]
    with closing(
        SimulatedPage(
            [_SET_UP, *cells], name=str(folder / f"kind-{[*_KINDS].index(kind)}-{size}.ipynb")
        )
    ) as page:
        took = timed(page.run_all)
        if trouble := page.trouble():
            raise RuntimeError(json.dumps(trouble)[:500])
        return page.save(), took


def measure(folder: Path) -> Iterator[Figure]:
    for kind in _KINDS:
        (many, ran_many), (few, ran_few) = (_saved(kind, size, folder) for size in (1000, 100))
        gc.collect()
        gc.freeze()  # or the collector would go through what the simulated editors have left
        reading = pair(5, *(partial(timed, partial(load_all, path)) for path in (many, few)))
        gc.unfreeze()
        yield Figure(f"Reading 1,000 cells of {kind}, beside 100", "s", *reading, most=12)
        if kind == "thoughts":
            yield Figure("The kernel's part of their Run All", "s", ran_many, ran_few, most=12)
