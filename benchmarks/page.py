"""What it costs to keep a tree in step with a page, beside the same work with none."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from tests.support.lab import Notebook, Server, chromium
from tests.support.stories import LOAD

from .figures import Figure, pair, timed

_STEP = "Step {} of the reasoning, in a few words".format

# Each ends in the frame after the one that shows its result.
_FRAME = "const frame = () => new Promise(requestAnimationFrame);"
_MOVE = f"""async () => {{ {_FRAME}
    const book = jupyterapp.shell.currentWidget.content;
    const moved = book.model.sharedModel.cells[2].getSource().split("\\n")[1];
    const last = () => document.querySelector('.stn-dock [data-ref="500"] .stn-text')?.textContent;
    await new Promise((done) => setTimeout(done, 2000));
    const start = performance.now();
    book.moveCell(2, 500);
    while (last() !== moved) await frame();
    await frame();
    return (performance.now() - start) / 1000;
}}"""
_RUN = f"""async () => {{ {_FRAME}
    const book = jupyterapp.shell.currentWidget.content;
    book.activeCellIndex = 501;
    await book.scrollToItem(501);
    await new Promise((done) => setTimeout(done, 2000));
    const start = performance.now();
    await jupyterapp.commands.execute("notebook:run-cell");
    await frame();
    await frame();
    return (performance.now() - start) / 1000;
}}"""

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


def _moving(browser: Any, server: Any) -> Figure:
    cells = [LOAD, *(f"%%think\n{_STEP(n)}" for n in range(500)), "print(1)"]
    with closing(Notebook(browser, server, cells)) as book:
        book.run_all()
        book.dock()
        times = pair(7, partial(book.page.evaluate, _RUN), partial(book.page.evaluate, _MOVE))
    what = "Moving a cell from the top of 500 to the end, beside running a plain cell"
    return Figure(what, "s", times[1], times[0], most=2)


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
        yield _moving(browser, server)
        yield from _beams(browser, server)
