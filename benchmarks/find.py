"""`find` in a thousand copies of the README's analysis, as it is saved."""

import json
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from st_notebook.files.finding import find
from tests.test_manual import blocks

from .figures import ROOT, Figure, pair, timed

_README = ROOT / "README.md"


def measure(folder: Path) -> Iterator[Figure]:
    (books := folder / "books").mkdir()
    cells = [nbformat.v4.new_code_cell(it.strip()) for it in blocks(_README, "python", "ipython")]
    book = nbformat.v4.new_notebook(cells=cells)
    text = nbformat.writes(NotebookClient(book, resources={"metadata": {"path": folder}}).execute())
    for at in range(1000):
        (books / f"{at}.ipynb").write_text(text if at % 100 else text.replace("giants", "oddities"))

    def loads() -> float:
        return timed(lambda: [len(json.loads(file.read_bytes())) for file in books.iterdir()])

    def finding(words: str, hits: int) -> float:
        found: list[object] = []
        seconds = timed(lambda: found.extend(find(words, [books], print)))
        assert len(found) == hits
        return seconds

    times = pair(5, lambda: finding("oddities", 10), loads)
    yield Figure("`find` in 1,000 notebooks, 10 with a hit, beside `json.loads`", "s", *times, 3)
    times = pair(3, lambda: finding("which birds", 1000), loads)
    yield Figure("The same, with a hit in each", "s", *times)
