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


def _saved(folder: Path, word: str) -> str:
    """With this word in one of its reasons, and no widgets' state, as JupyterLab saves it."""
    sources = (it.strip().replace("giants", word) for it in blocks(_README, "python", "ipython"))
    book = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)])
    place = {"metadata": {"path": folder}}
    NotebookClient(book, resources=place, store_widget_state=False, record_timing=False).execute()
    return str(nbformat.writes(book))


def measure(folder: Path) -> Iterator[Figure]:
    (books := folder / "books").mkdir()
    usual, odd = _saved(folder, "giants"), _saved(folder, "oddities")
    for at in range(1000):
        (books / f"{at}.ipynb").write_text(usual if at % 100 else odd)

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
