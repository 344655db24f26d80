"""Runs the lessons and saves their outputs. Run it with `make lessons`.

They keep no widget state, and no steps: with those, a learner's tree would start out finished.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient

from st_notebook.page.saved import MIME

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
    book.metadata.pop("widgets", None)
    for cell in book.cells:
        if "nbval-ignore-output" in cell.metadata.get("tags", ()):  # elsewhere nbval counts them
            cell.outputs = [o for o in cell.outputs if not _is_only_a_widget(o.get("data", {}))]
        for output in cell.get("outputs", ()):
            for kind in (_WIDGET, MIME):
                output.get("data", {}).pop(kind, None)
    nbformat.write(book, path)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ["ST_NOTEBOOK_STORE"] = str(Path(folder, "store.sqlite3"))
        for lesson in sorted(LESSONS.glob("*.ipynb")):
            print(lesson.name)
            refresh(lesson)
