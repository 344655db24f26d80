"""What it costs to keep a tree in step with a page, beside the same work with none."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from tests.support.lab import Notebook, Server, chromium
from tests.support.stories import LOAD

from .figures import Figure, in_turns, pair, timed

_STEP = "Step {} of the reasoning, in a few words".format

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


@contextmanager
def _pages(browser: Any, server: Any, size: int) -> Iterator[tuple[Any, Any]]:
    """One of thoughts, and one of `print` cells."""
    ours = [LOAD, *(f"%%think\n{_STEP(n)}" for n in range(size))]
    plain = ["pass", *(f"print({_STEP(n)!r})" for n in range(size))]
    with (
        closing(Notebook(browser, server, ours)) as first,
        closing(Notebook(browser, server, plain)) as second,
    ):
        yield first, second
        if len(first.records()) != size:
            raise RuntimeError(first.trouble())


def _running(browser: Any, server: Any) -> Figure:
    with _pages(browser, server, 200) as (ours, plain):
        times = pair(3, partial(_run_all, ours), partial(_run_all, plain))
    return Figure("Run All of 200 thoughts, beside 200 `print` cells", "s", *times, most=1.5)


def _scaling(browser: Any, server: Any) -> Iterator[Figure]:
    times = []
    for size, rounds in ((1000, 1), (100, 3)):
        with _pages(browser, server, size) as books:
            times.append(in_turns(rounds, *(partial(_run_all, book) for book in books)))
    ours, plain = zip(*times, strict=True)
    yield Figure("Run All of 1,000 thoughts, beside 100", "s", ours[0], ours[1], most=12)
    yield Figure("The same of `print` cells", "s", plain[0], plain[1])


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
        yield from _scaling(browser, server)
        yield from _beams(browser, server)
