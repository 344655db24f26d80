"""After `%think forget`, no byte of the session is in any file of the store's folder."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from st_notebook import current

from ..support import SAMPLES, eventually
from ..support.kernel import Kernel
from ..support.person import SETUP

ASK = "%%think --delegate\nZebra question?\n- Zebra one: this\n- Zebra two: that"
SECRET = ["%think new Zebra title", "%%think\n" + "Zebra text. " * 2000, ASK]
LUNCH = ["%think new Lunch", "%%think --delegate\nWhat to eat?\n- Soup\n- Bread"]


def holding(store, word="zebra"):
    """It reads copies, since closing the store's own file would drop this process's locks."""
    copies = Path("copies")
    shutil.rmtree(copies, ignore_errors=True)
    subprocess.run(["cp", "-r", store.parent, copies], check=True)
    files = (file for file in copies.rglob("*") if file.is_file())
    return [file.name for file in files if word.encode() in file.read_bytes().lower()]


def test_while_another_kernel_has_the_store_open(kernel, store):
    with closing(Kernel()) as other:
        for cell in LUNCH:
            other.run(cell)
        for cell in [*SECRET, "%think pick 2b --reason zebra reason", "%%think\nZebra end."]:
            kernel.run(cell)
        other.run("%think list")
        assert holding(store)
        kernel.run("%think forget Zebra title")
        assert holding(store) == []
        other.run("%think pick 1a")
        kernel.run("%%think\nSomething else.")
        assert "What to eat?" in kernel.run("%think open Lunch")
    assert holding(store) == []


@pytest.mark.parametrize("host", ["lab", "vscode", "colab", "nbconvert"])
def test_its_clicks_cells_and_answers_go_and_its_neighbours_stay(page, store, host):
    book = page(SETUP, *LUNCH, host=host)
    book.click("1b", "it is quick")
    book.add(*SECRET)
    book.click("2a", "zebra reason")
    book.click("2b", "zebra second thoughts")
    book.add("%%think --from 2b\nZebra follows.", "%%think --auto --rounds 1\nZebra for a model?")
    assert holding(store, "scripted ")
    book.add("%think forget Zebra title", "%think new Lunch", "%%think\nLater.")
    assert holding(store) == holding(store, "scripted ") == []
    book.restart()
    book.run(*range(5 if host == "lab" else 4))
    assert current()[1].choice.reason == "it is quick"


def test_journals_left_under_an_old_title_or_file_name_go(page, store):
    book = page(SETUP, *SECRET, "%%think --auto --rounds 1\nZebra for a model?")
    book.edit(2, "%think new Renamed")
    book.run(2)
    book.path = book.path.with_name("moved.ipynb")
    book.add("%%think\nZebra again.")
    with closing(sqlite3.connect(store)) as db:
        left = "SELECT DISTINCT notebook FROM journal WHERE part = 'session Zebra title'"
        assert len(db.execute(left).fetchall()) == 2
    book.add("%think forget Renamed")
    assert holding(store) == holding(store, "scripted ") == []
    book.path = book.path.with_name("moved again.ipynb")
    book.add("%%think\nSomething else.")
    assert holding(store) == []


def test_a_session_with_the_same_title_is_named_and_keeps_its_own(page, store):
    book = page(*LUNCH, host="vscode")
    book.click("1b", "it is quick")
    book.add(ASK)
    book.click("2a", "zebra reason")
    first = current().id
    book.delete(3)
    book.again()
    book.add("%%think\nAnother way.")
    second = current().id
    assert f"same title: {second} (notebook.ipynb)." in book.python(f"%think forget {first}")
    assert holding(store) == []
    book.again()
    assert (current().id, current()[1].choice.reason) == (second, "it is quick")


def test_a_page_that_could_have_joined_it_does_not_bring_it_back(page, store):
    book = page("%think new Lunch", "%%think\nZebra.", "%%think\nTwo.")
    first = current().id
    book.edit(2, "%%think\nOne.")
    book.restart()
    book.run(0, 1, 2)
    book.python(f"%think forget {first}")
    book.run(3)
    assert holding(store) == []


@pytest.mark.parametrize("version", [1, 2, 3])
def test_what_an_older_release_left_goes(shell, store, version):
    store.parent.mkdir()
    with closing(sqlite3.connect(store)) as db:
        db.executescript((SAMPLES / f"store-v{version}.sql").read_text("utf-8"))
        (id,) = db.execute("SELECT id FROM sessions").fetchone()
        db.execute("PRAGMA secure_delete = OFF")
        with db:
            db.execute("INSERT INTO events VALUES (?, 99, ?)", (id, "the time go " * 20_000))
            db.execute("DELETE FROM events WHERE position = 99")
    shutil.copy(store, f"{store}.v1.bak")
    assert len(holding(store, "the time go")) == 2
    shell.run(f"%think forget {id}")
    assert holding(store, "the time go") == []


def test_a_reader_that_holds_it_up_is_reported_and_outwaited(shell, store, monkeypatch):
    monkeypatch.setattr("st_notebook.storage.database.LOCK_SECONDS", 0.05)
    monkeypatch.setattr("st_notebook.storage.database.RETRY_SECONDS", 0.05)
    monkeypatch.setattr("st_notebook.storage.connecting.is_on_a_local_disk", lambda _: True)
    shell.run_all(SECRET)
    with closing(sqlite3.connect(store)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM events").fetchall()
        assert "not yet wiped" in shell.refused("%think forget Zebra title")
    eventually(lambda: holding(store) == [])
