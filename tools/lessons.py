"""Runs the lessons, and saves them as handouts. Run it with `make lessons`."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient

from st_notebook.files.handouts import make_a_handout

LESSONS = Path(__file__).parents[1] / "notebooks"
_WIDGET = "application/vnd.jupyter.widget-view+json"


def _is_only_a_widget(data: dict[str, object]) -> bool:
    return _WIDGET in data and "text/html" not in data


def refresh(path: Path) -> None:
    book = nbformat.read(path, as_version=4)
    NotebookClient(
        book,
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": path.parent}},
    ).execute()
    book.metadata.language_info = {"name": "python"}
    for cell in book.cells:
        if "nbval-ignore-output" in cell.metadata.get("tags", ()):  # elsewhere nbval counts them
            cell.outputs = [o for o in cell.outputs if not _is_only_a_widget(o.get("data", {}))]
    make_a_handout(book)
    nbformat.write(book, path)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ["ST_NOTEBOOK_STORE"] = str(Path(folder, "store.sqlite3"))
        for lesson in sorted(LESSONS.glob("*.ipynb")):
            print(lesson.name)
            refresh(lesson)
