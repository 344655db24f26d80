"""What a step and a frame cost as a session grows, and what a large one takes to hold and load."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from st_notebook import Session
from st_notebook.session.api import log_of
from st_notebook.workbench.controls import Host
from st_notebook.workbench.painter import Painter

from .figures import Figure, afresh, pair, peak_memory, timed
from .trees import SHAPES, Call, calls, grown

SMALL, LARGE = 1_000, 100_000


def _step(session: Session, call: Call) -> None:
    """Takes the step as a cell or Python does, so no reply is made."""
    if "branchId" in call:
        session.branch(call["thought"], call["branchId"], origin=call["branchFromThought"])
    elif "proposals" in call:
        session.explore(call["thought"], call["proposals"], branch="main")
    elif "isRevision" in call:
        session.revise(call["thought"], call["revisesThought"])
    else:
        session.think(call["thought"])


class _Growing:
    def __init__(self, shape: str, size: int) -> None:
        self._calls = calls(shape)
        self.session = Session()
        for _ in range(size):
            _step(self.session, next(self._calls))
        self._painter = Painter(log_of(self.session), Host(), lambda **parts: None)
        self._painter.detach()

    def step(self) -> float:
        batch = [next(self._calls) for _ in range(6)]
        return sum(timed(partial(_step, self.session, call)) for call in batch) / 6

    def call(self) -> float:
        batch = [next(self._calls) for _ in range(6)]
        return timed(lambda: [self.session.call(call) for call in batch]) / 6

    def frame(self) -> float:
        _step(self.session, next(self._calls))
        return timed(self._painter.paint)


def measure(folder: Path) -> Iterator[Figure]:
    for shape in SHAPES:
        large, small = _Growing(shape, LARGE), _Growing(shape, SMALL)
        sizes = f"{shape}: 100,000 thoughts beside 1,000"
        yield Figure(f"A step, {sizes}", "s", *pair(15, large.step, small.step), most=1.5)
        if shape != "bushy":  # whose replies must list all of its 50,000 branches
            yield Figure(f"A call, {sizes}", "s", *pair(15, large.call, small.call), most=1.5)
        yield Figure(f"A frame, {sizes}", "s", *pair(25, large.frame, small.frame), most=2)
    del large, small

    held = peak_memory("-c", f"from benchmarks.trees import *; grown(calls('chain'), {LARGE})")
    yield Figure("A process that holds 100,000 thoughts", "B", held, most=400e6)
    path = folder / "large.json"
    grown(calls("chain"), LARGE).export(path)
    loads = pair(
        5,
        partial(afresh, "from st_notebook import load", f"load({str(path)!r})"),
        partial(afresh, "import json", f"json.loads(open({str(path)!r}, 'rb').read())"),
    )
    yield Figure("`load` of them, beside `json.loads`", "s", *loads, most=10)
