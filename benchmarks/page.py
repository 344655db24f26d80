"""What it costs to keep a tree in step with a page, beside the same work with none."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from tests.support.lab import Notebook, Server, chromium
from tests.support.stories import LOAD

from .figures import Figure, in_turns, pair, timed

_STEP = "Step {} of the reasoning, in a few words".format

# Each ends in the frame after the one that shows its result.
_START = """
    const frame = () => new Promise(requestAnimationFrame);
    const book = jupyterapp.shell.currentWidget.content;
    book.activeCellIndex = at;
    await book.scrollToItem(at);
    await new Promise((done) => setTimeout(done, 3000));
    const start = performance.now();"""
_END = "await frame(); return (performance.now() - start) / 1000;"
_MOVE = f"""async ([at, to]) => {{ {_START}
    const moved = book.activeCell.model.sharedModel.getSource().split("\\n")[1];
    const row = () => document.querySelector(`.stn-dock [data-ref="${{to}}"] .stn-text`);
    book.moveCell(at, to);
    while (row()?.textContent !== moved) await frame();
    {_END}
}}"""
_RUN = f"""async (at) => {{ {_START}
    await jupyterapp.commands.execute("notebook:run-cell");
    await frame();
    {_END}
}}"""
# Jupyter makes the editors of a long page in its spare time, which would be counted as ours.
_ALL_DRAWN = "jupyterapp.shell.currentWidget.content.widgets.every((cell) => cell.editor)"

_BEAM = """
import itertools, time
from st_notebook import Model, Session, current
said = itertools.count()
def scripted(messages, schema):
    options = [f"Way {next(said)}: scripted" for _ in range(3)]
    return {"thought": f"Scripted {next(said)}.", "proposals": options, "confidence": 0.5}
def beam(session, size):
    model = Model(function=scripted, chooser=lambda p: len(p.text), keep=5, max_steps=size)
    start = time.perf_counter()
    session.auto(f"Question {next(said)}?", model, rounds=size)
    took = time.perf_counter() - start
    assert len(session.thoughts) >= size - 5, len(session.thoughts)
    return took
"""


def _run_all(book: Any) -> float:
    book.restart()
    return timed(lambda: (book.run_all(), book.python("pass")))


def _running(browser: Any, server: Any) -> Figure:
    ours = [LOAD, *(f"%%think\n{_STEP(n)}" for n in range(200))]
    plain = ["pass", *(f"print({_STEP(n)!r})" for n in range(200))]
    with (
        closing(Notebook(browser, server, ours)) as first,
        closing(Notebook(browser, server, plain)) as second,
    ):
        times = pair(3, partial(_run_all, first), partial(_run_all, second))
        if len(first.records()) != 200:
            raise RuntimeError(first.trouble())
    return Figure("Run All of 200 thoughts, beside 200 `print` cells", "s", *times, most=1.5)


def _moving(browser: Any, server: Any) -> Iterator[Figure]:
    cells = [LOAD, *(f"%%think\n{_STEP(n)}" for n in range(500)), "print(1)"]
    with closing(Notebook(browser, server, cells)) as book:
        book.run_all()
        book.dock()
        book.page.wait_for_function(_ALL_DRAWN, polling=1000, timeout=300_000)
        acts = ((_RUN, 501), (_MOVE, [250, 251]), (_MOVE, [2, 500]))
        plain, near, far = in_turns(5, *(partial(book.page.evaluate, *act) for act in acts))
    for how, took in (("by one place", near), ("from top to bottom", far)):
        what = f"Moving a cell among 500 {how}, beside running a plain one"
        yield Figure(what, "s", took, plain, most=2)


def _beam(book: Any, session: str, size: int) -> float:
    book.add("%think new", f"took = beam({session}, {size})")
    return float(book.python("print(took)"))


def _beams(browser: Any, server: Any) -> Iterator[Figure]:
    for size in (25, 250):
        with closing(Notebook(browser, server, [LOAD, _BEAM])) as book:
            book.run_all()
            book.dock()
            sides = (partial(_beam, book, session, size) for session in ("current()", "Session()"))
            times = pair(7, *sides)
        yield Figure(f"A beam of {size} thoughts, beside a plain `Session`", "s", *times, most=2)


def measure(folder: Path) -> Iterator[Figure]:
    with chromium() as browser, closing(Server(folder)) as server:
        yield _running(browser, server)
        yield from _moving(browser, server)
        yield from _beams(browser, server)
