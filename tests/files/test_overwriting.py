"""An export replaces our own earlier export, and nobody's work."""

from pathlib import Path

import nbformat
import pytest

from st_notebook import ThinkError, load
from st_notebook.files.exports import EXTENSIONS

from ..support import SAMPLES, command

SAMPLE = SAMPLES / "session-v1.json"


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_an_earlier_export_is_replaced_but_not_by_an_empty_session(shell, extension):
    path, line = Path(f"work{extension}"), f"%think export work{extension}"
    shell.run(line)
    shell.restart()
    shell.run(line)
    load(SAMPLE).export(path)
    finished = path.read_bytes()
    assert "session is empty" in shell.refused(line)
    assert path.read_bytes() == finished
    shell.run("%%think\nSomething else.")
    assert shell.run(line) == f"Wrote {path}.\n"
    assert path.read_bytes() != finished


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_another_file_is_replaced_only_on_insisting(shell, extension):
    path = Path(f"mine{extension}")
    path.write_text('# {"cells": "my own"}')
    shell.run("%%think\nOne.")
    assert "add --force" in shell.refused(f"%think export {path}")
    assert "my own" in path.read_text()
    shell.run(f"%think export --force {path}")
    assert b"my own" not in path.read_bytes()


def test_an_exported_notebook_is_the_users_once_it_is_saved():
    session = load(SAMPLE)
    session.export("mine.ipynb")
    book = nbformat.read("mine.ipynb", 4)
    book.cells[1].source += " And my own remark."
    nbformat.write(book, "mine.ipynb")
    with pytest.raises(ThinkError, match="force=True"):
        session.export("mine.ipynb")
    assert command("export", SAMPLE, "mine.ipynb").returncode == 2
    assert "my own remark" in Path("mine.ipynb").read_text()
    assert command("export", SAMPLE, "mine.ipynb", "--force").returncode == 0
    assert "my own remark" not in Path("mine.ipynb").read_text()


def test_a_record_is_the_users_once_it_is_written_in(shell):
    shell.run_all(["%%think\nOne.", "%think export notes.md"])
    path = Path("notes.md")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))  # as git may do
    shell.run("%think export notes.md")
    for edited in (path.read_text() + "## My notes", path.read_text().replace("One", "Two")):
        path.write_text(edited)
        assert "worked on since" in shell.refused("%think export notes.md")
