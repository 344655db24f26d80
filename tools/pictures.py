"""Makes the manual's pictures and the README's animation in a real JupyterLab: `make pictures`."""

import re
from contextlib import closing
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from PIL import Image

from tests.support.analyses import ANALYSIS
from tests.support.lab import Notebook, Server, chromium
from tests.test_manual import blocks

from .lessons import LESSONS

DOCS = Path(__file__).parents[1] / "docs"
_STILL = {"viewport": {"width": 1366, "height": 800}, "device_scale_factor": 1.5}
_MOVING = {"viewport": {"width": 1180, "height": 640}}
_README = [cell.strip() for cell in blocks(DOCS.parent / "README.md", "python", "ipython")]


def still(book: Any) -> None:
    book.run_all()
    book.dock()
    book.page.evaluate("document.activeElement.blur()")
    book.page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(7, 'start')")
    book.page.wait_for_timeout(1500)
    book.page.screenshot(path=DOCS / "workbench.png")


def what_if(book: Any) -> None:
    book.run_all()
    book.activate(len(book.sources) - 1)
    book.page.get_by_role("region", name="What if").last.screenshot(path=DOCS / "whatif.png")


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
        for end in range(24, len(source) + 24, 24):
            book.edit(at, source[:end])
            self.frame(130)
        self.frame(500)
        book.run(at)
        self.show_the_end(1500)

    def pick(self, label: str, reason: str) -> None:
        book = self._book
        for end in range(8, len(reason) + 8, 8):
            book.bench.get_by_label("Reason (optional)").last.fill(reason[:end])
            self.frame(130)
        button = book.bench.get_by_role("button", name=re.compile(f"^{label}", re.I))
        button.hover()
        self.frame(600)
        button.click()
        book.page.mouse.move(0, 0)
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
    for source in _README[1:-1]:
        if pick := re.fullmatch(r"%think pick \w+\.(\w+) --reason (.*)", source):
            film.pick(*pick.groups())
        else:
            film.cell(source)
    film.frame(5000)
    film.save(DOCS / "session.gif")


def record(book: Any) -> None:
    book.add(_README[-1])
    page = book.page.context.new_page()
    page.set_viewport_size({"width": 1180, "height": 900})
    page.goto((book.folder / "biscoe.html").as_uri())
    page.screenshot(path=DOCS / "record.png")


def _lesson_7() -> list[str]:
    """Down to its what-if of every road."""
    (path,) = LESSONS.glob("07-*.ipynb")
    code = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    last = next(at for at, source in enumerate(code) if "whatif --all" in source)
    return [f"import sys; sys.path.append({str(LESSONS)!r})", *code[: last + 1]]


if __name__ == "__main__":
    with (
        TemporaryDirectory() as folder,
        chromium() as browser,
        closing(Server(Path(folder))) as server,
    ):
        with closing(Notebook(browser, server, ANALYSIS, **_STILL)) as book:
            still(book)
        with closing(Notebook(browser, server, _lesson_7(), **_STILL)) as book:
            what_if(book)
        with closing(Notebook(browser, server, _README[:1], **_MOVING)) as book:
            animation(book)
            record(book)
