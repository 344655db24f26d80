"""Makes the manual's picture and the README's animation in a real JupyterLab: `make pictures`."""

from contextlib import closing
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

from tests.support.analyses import ANALYSIS
from tests.support.lab import Notebook, Server, chromium
from tests.test_manual import blocks

DOCS = Path(__file__).parents[1] / "docs"
_STILL = {"viewport": {"width": 1366, "height": 800}, "device_scale_factor": 1.5}
_MOVING = {"viewport": {"width": 1100, "height": 600}}
_QUESTION = """%%think --delegate --name where
Why did checkout latency triple on Tuesday?
- Network: cross-zone hops
- Database: a query misses its index
- Runtime: longer GC pauses"""
_THOUGHTS = (
    '%%think --format --holds "queries > 10"\nEach request makes {queries} queries.',
    "%%think --branch gc --from where.runtime --refutes where.runtime\nPauses are flat at 8 ms.",
    "%%think --merge --done --confidence 0.9\nFetch the line items in one query.",
)


def still(book: Any) -> None:
    book.run_all()
    book.dock()
    book.page.evaluate("document.activeElement.blur()")
    book.page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(7, 'start')")
    book.page.wait_for_timeout(1500)
    book.page.screenshot(path=DOCS / "workbench.png")


def what_if(book: Any) -> None:
    book.run_all()
    book.activate(len(book.sources) - 2)
    book.page.get_by_role("region", name="What if").screenshot(path=DOCS / "whatif.png")


class Film:
    """Each frame is a screenshot. How long it shows is chosen here, and is not the time it took."""

    def __init__(self, book: Any) -> None:
        self._book = book
        self._frames: list[tuple[Image.Image, int]] = []

    def frame(self, milliseconds: int) -> None:
        self._book.page.wait_for_timeout(min(milliseconds, 600))
        picture = Image.open(BytesIO(self._book.page.screenshot())).convert("RGB")
        self._frames.append((picture, milliseconds))

    def cell(self, source: str) -> None:
        book, at = self._book, len(self._book.sources)
        book.insert(at, "")
        book.activate(at)
        for end in range(18, len(source) + 18, 18):
            book.edit(at, source[:end])
            self.frame(130)
        self.frame(500)
        book.run(at)
        self.show_the_end(1500)

    def show_the_end(self, milliseconds: int) -> None:
        self._book.settle()
        self._book.cell(len(self._book.sources) - 1).evaluate("el => el.scrollIntoView(false)")
        self.frame(milliseconds)

    def save(self, path: Path) -> None:
        (first, *rest), times = zip(*self._frames, strict=True)
        first.save(path, save_all=True, append_images=rest, duration=times, loop=0)


def animation(book: Any) -> None:
    film = Film(book)
    book.run_all()
    book.dock()
    book.command("statusbar:toggle")
    film.cell(_QUESTION)
    for reason in ("only the", "only the queries", "only the queries changed"):
        book.bench.get_by_label("Reason (optional)").fill(reason)
        film.frame(250)
    book.option("1b").hover()
    film.frame(700)
    book.option("1b").click()
    book.page.mouse.move(0, 0)
    film.show_the_end(2200)
    for source in _THOUGHTS:
        film.cell(source)
    film.frame(3000)
    film.save(DOCS / "session.gif")


if __name__ == "__main__":
    with (
        TemporaryDirectory() as folder,
        chromium() as browser,
        closing(Server(Path(folder))) as server,
    ):
        with closing(Notebook(browser, server, ANALYSIS, **_STILL)) as book:
            still(book)
        example = [cell.strip() for cell in blocks(DOCS / "whatif.md", "python", "ipython")]
        with closing(Notebook(browser, server, example, **_STILL)) as book:
            what_if(book)
        opening = ["%load_ext st_notebook\n%think new Checkout latency\nqueries = 41"]
        with closing(Notebook(browser, server, opening, **_MOVING)) as book:
            animation(book)
