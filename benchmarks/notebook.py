"""In JupyterLab: painting beside graphviz-anywidget, an agent's delays, and what is saved."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from threading import Semaphore
from time import perf_counter, sleep
from typing import Any

from tests.support.chat import Chat, Says
from tests.support.lab import Notebook, Server, chromium
from tests.support.peers import DELEGATION, ours
from tests.support.stories import LOAD

from .figures import ROOT, Figure, afresh, pair

_TARGETS = {10: 1, 100: 1 / 3, 1000: 1 / 10}
_OURS = "%%think --from {parent}\n{mark}"
_PEER = "GraphvizAnyWidget(dot_source=source('{mark}'))"

# A ternary tree, one node short. Each timed cell adds the last node, and shows the tree.
_SET_UP = """
from graphviz_anywidget import GraphvizAnyWidget
from st_notebook import current
text = "Step {} of the reasoning, in a few words".format
current().think(text(1))
for n in range(2, size):
    current().branch(text(n), origin=(n + 1) // 3)

def source(mark):
    labels = [*map(text, range(1, size)), mark]
    nodes = "".join(f'{n} [label="{label}"];' for n, label in enumerate(labels, 1))
    edges = "".join(f"{(n + 1) // 3} -> {n};" for n in range(2, size + 1))
    return f"digraph {{ node [shape=box]; {nodes} {edges} }}"
"""

# From running the cell to the frame after the one in which the new node's text shows.
_PAINT = """async ([source, mark]) => {
    const book = jupyterapp.shell.currentWidget.content;
    book.model.sharedModel.insertCell(2, { cell_type: "code", source });
    book.activeCellIndex = 2;
    const frame = () => new Promise(requestAnimationFrame);
    await jupyterapp.commands.execute("notebook:clear-all-cell-outputs");
    await new Promise((done) => setTimeout(done, 500));
    const output = book.activeCell.outputArea.node;
    const labels = () => [...output.querySelectorAll("svg text, .stn-text")];
    const isShown = (label) => label.textContent === mark && label.checkVisibility();
    const start = performance.now();
    const ran = jupyterapp.commands.execute("notebook:run-cell");
    while (!labels().some(isShown)) {
        if (performance.now() - start > 60000) throw new Error(`No paint: ${output.textContent}`);
        await frame();
    }
    await frame();
    const took = performance.now() - start;
    await ran;
    return took / 1000;
}"""

_SHOWS = "word => document.querySelector('.stn-stream')?.textContent.includes(word)"
_SHELL = "from IPython import InteractiveShell; shell = InteractiveShell.instance()"


def _paint(book: Any, size: int, source: str) -> float:
    mark = f"Last{perf_counter():.0f}"
    cell = source.format(mark=mark, parent=(size + 1) // 3)
    took = float(book.page.evaluate(_PAINT, [cell, mark]))
    book.delete(2)
    return took


def _words(browser: Any, server: Any) -> Iterator[Figure]:
    """A stand-in sends a word, and waits for the page to show it before it sends the next."""
    delays: list[float] = []
    turn = Semaphore(0)
    words = [piece for n in range(20) for piece in (turn.acquire, f"word{n} ")]
    with closing(Chat()) as chat:
        chat.script = [Says([*words, turn.acquire])]
        cells = [LOAD, f"%think model stand-in --url {chat.url}", "%%think --auto challenge\nWhy?"]
        with closing(Notebook(browser, server, cells)) as book:
            book.run(0, 1)
            book.run(2, wait=False)
            book.bench.get_by_text("first words").wait_for()
            for n in range(20):
                sleep(0.1 + n / 200)
                start = perf_counter()
                turn.release()
                book.page.wait_for_function(_SHOWS, arg=f"word{n}")
                delays.append(perf_counter() - start)
            turn.release()
    yield Figure("A model's word to the page, median of 20", "s", median(delays))
    yield Figure("A model's word to the page, slowest", "s", max(delays), most=0.25)


def _painting(browser: Any, server: Any) -> Iterator[Figure]:
    for size, most in _TARGETS.items():
        with closing(Notebook(browser, server, [LOAD, f"size = {size}{_SET_UP}"])) as book:
            book.run_all()
            times = pair(9, partial(_paint, book, size, _OURS), partial(_paint, book, size, _PEER))
        yield Figure(f"Run to paint at {size:,} nodes, beside the peer", "s", *times, most=most)


def _steering(browser: Any, server: Any) -> Iterator[Figure]:
    shown, heard = [], []
    with (
        closing(Notebook(browser, server, [LOAD, "%think watch"])) as book,
        ours(env={"ST_NOTEBOOK_STORE": str(server.store)}) as agent,
    ):
        book.run_all()
        book.page.wait_for_selector(".stn-stage")
        for turn in range(20):
            button = book.button(f"Option {turn}:")
            start = perf_counter()
            waiting = agent.begin(DELEGATION | {"proposals": [f"Option {turn}: this", "That"]})
            seen = "text => document.querySelector('.stn-stage')?.textContent.includes(text)"
            book.page.wait_for_function(seen, arg=f"Option {turn}:")
            shown.append(perf_counter() - start)
            start = perf_counter()
            button.dispatch_event("click")
            waiting.result(60)
            heard.append(perf_counter() - start)
    for what, times in (("An agent's thought to the page", shown), ("A click to the agent", heard)):
        yield Figure(f"{what}, median of 20", "s", median(times))
        yield Figure(f"{what}, slowest", "s", max(times), most=1)


def _saved_size(browser: Any, server: Any) -> int:
    options = "\n".join(f"- Option {letter}: one way to go about it" for letter in "ABC")
    cells = [f"%%think --explore\nWhich way at step {n}?\n{options}" for n in range(50)]
    with closing(Notebook(browser, server, [LOAD, *cells])) as book:
        book.run_all()
        book.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        saved = book.path.read_bytes()
    if saved.count(b"data:image/svg+xml") != len(cells):
        raise RuntimeError("A cell was saved without its picture.")
    return len(saved)


def measure(folder: Path) -> Iterator[Figure]:
    with chromium() as browser, closing(Server(folder)) as server:
        yield from _painting(browser, server)
        yield from _words(browser, server)
        yield from _steering(browser, server)
        size = _saved_size(browser, server)
    yield Figure("A saved notebook of 50 `--explore` cells", "B", size, most=1e6)
    bundle = sum(path.stat().st_size for path in (ROOT / "st_notebook/workbench/static").iterdir())
    yield Figure("The widget's script and styles", "B", bundle, most=150e3)
    extension = partial(afresh, _SHELL, "shell.run_line_magic('load_ext', 'st_notebook')")
    starts = pair(9, extension, partial(afresh, _SHELL, "import anywidget"))
    yield Figure("`%load_ext`, beside `import anywidget`", "s", *starts, most=2)
