"""A new kernel never destroys what an earlier one stored, and doesn't pile up copies of it."""

import json
import random
from contextlib import closing

import pytest

from st_notebook import current
from st_notebook.storage.session_log import SessionLog
from st_notebook.storage.store import Store

from ..support import command
from ..support.kernel import Kernel

HOSTS = ["lab", "vscode", "colab", "nbconvert"]
NEW = "%think new Plan"
TEXTS = [f"Step {number}." for number in range(1, 21)]
CELLS = [f"%%think\n{text}" for text in TEXTS]
ASK = "%%think --delegate\nWhich?\n- Tea\n- Coffee"


def stored(path):
    """Each stored session's log, by id, the latest first."""
    with closing(Store(path)) as store:
        ids = [row.header.id for row in store.sessions()]
        return {id: SessionLog.stored(store, id).history for id in ids}


def texts(path):
    return [[t.text for t in log.tree.thoughts.values()] for log in stored(path).values()]


def run_and_kill(*cells):
    with closing(Kernel()) as kernel:
        for cell in cells:
            kernel.run(cell)
        return kernel.value("[current().id, len(current().thoughts)]")


def test_a_killed_kernels_thoughts_outlast_the_next_kernels(store, monkeypatch, tmp_path):
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "work/plan.ipynb"))
    (tmp_path / "work/plan.ipynb").write_text(json.dumps(_notebook(NEW, CELLS[0])))
    id, _ = run_and_kill(NEW, *CELLS)
    assert run_and_kill(NEW, CELLS[0]) == [id, 1]
    assert "(20 thoughts)" in command("show", "Plan").stdout
    run_and_kill(NEW, CELLS[0], "%%think\nAnother way.")
    assert texts(store) == [[TEXTS[0], "Another way."], TEXTS]
    assert "plan.ipynb" in command("list").stdout
    assert run_and_kill(NEW, CELLS[0], f"%think open {id}") == [id, 20]


def _notebook(*sources):
    cells = [{"cell_type": "code", "source": source, "outputs": []} for source in sources]
    return {"nbformat": 4, "cells": cells}


@pytest.mark.parametrize("host", HOSTS)
def test_they_can_be_opened_under_the_first_cell_and_run_all_agrees(page, store, host):
    book = page(NEW, *CELLS, host=host)
    del book.cells[3:]  # they were never saved
    book.again()
    book.add("%think open Plan", "%%think\nOn from there.")
    for _ in range(3):
        assert [t.text for t in current().thoughts] == [*TEXTS, "On from there."]
        assert texts(store) == [[*TEXTS, "On from there."]]
        book.again()


@pytest.mark.parametrize("host", HOSTS)
def test_run_all_adds_nothing(page, store, host):
    book = page(NEW, ASK, *CELLS[:3], host=host)
    book.click("1b", "it is late")
    book.add(CELLS[3])
    before = {id: log.events for id, log in stored(store).items()}
    for _ in range(3):
        book.again()
        assert {id: log.events for id, log in stored(store).items()} == before
    assert list(before) == [current().id]


@pytest.mark.parametrize("host", HOSTS)
def test_results_that_differ_each_time_stay_in_one_row(page, store, host):
    cells = [NEW, "import os", "%%think --format\nIt is {os.urandom(4).hex()}.", *CELLS[:2]]
    book = page(*cells, host=host)
    id = current().id
    for _ in range(3):
        book.restart()
        book.run(*range(5))  # it stops short
        book.again()
        assert (list(stored(store)), texts(store)) == ([id], [[t.text for t in current().thoughts]])


def test_a_pick_that_is_not_on_the_page_is_kept(page, store):
    page(NEW, ASK, "%think pick 1a", "%think pick 1b --reason second thoughts")
    id = current().id
    book = page(NEW, ASK, "%think pick 1a")
    book.add(CELLS[0])
    assert stored(store)[id].tree.thought(1).choice.reason == "second thoughts"
    assert len(stored(store)) == 2


def test_an_unsaved_wording_stays_in_the_history(page, store):
    page(NEW, "%%think\nThe unsaved wording.", CELLS[1])
    page(NEW, *CELLS[:2])
    (log,) = stored(store).values()
    assert [wording.text for wording in log.tree.thought(1).history] == ["The unsaved wording."]


@pytest.mark.parametrize("start", ["%think open Plan", "%think load plan.json"])
def test_what_was_added_to_an_opened_session_is_kept(page, store, start):
    page(NEW, CELLS[0], "%think export plan.json", name="first.ipynb")
    page(start, *CELLS[1:5])
    book = page(start)
    assert texts(store) == [TEXTS[:5]]
    book.add("%%think\nAnother way.")
    for _ in range(3):
        assert texts(store) == [[TEXTS[0], "Another way."], TEXTS[:5]]
        book.again()


@pytest.mark.parametrize("name", ["Plan", "{id}"])
def test_a_cell_that_returned_to_a_session_above_does_so_again(page, store, name):
    book = page(NEW, CELLS[0], "%think new Other")
    book.add(f"%think open {name.format(id=next(iter(stored(store))))}", CELLS[1])
    for first in (TEXTS[0], "Reworded."):
        book.edit(2, f"%%think\n{first}")
        book.again()
        assert [t.text for t in current().thoughts] == [first, TEXTS[1]]
        assert texts(store) == [[first, TEXTS[1]]]


@pytest.mark.parametrize("seed", range(20))
def test_whatever_is_run_every_wording_stays_and_the_page_is_stored(page, store, seed):
    dice, said = random.Random(seed), set()
    book = page(NEW, ASK, *CELLS[:3], host=dice.choice(HOSTS))
    for turn in range(16):
        at = dice.randrange(3, len(book.cells))
        match dice.choice(["edit", "add", "click", "delete", "some", "all"]):
            case "edit":
                book.edit(at, f"%%think\nEdit {turn}.")
                book.run(at)
            case "add":
                book.add(f"%%think\nAdded {turn}.")
            case "click" if current()["1"].picks == ():
                book.click("1a", f"reason {turn}")
            case "delete" if len(book.cells) > 5:
                book.delete(at)
            case "some":
                book.edit(at, f"%%think\nWhile it was down {turn}.")
                book.restart()
                book.run(*range(dice.randrange(3, len(book.cells) + 1)))
            case "all":
                book.again()
        shown, logs = [t.text for t in current().thoughts], stored(store)
        said.update(shown)
        assert said <= {getattr(e, "text", "") for log in logs.values() for e in log.events}
        assert [t.text for t in logs[current().id].tree.thoughts.values()][: len(shown)] == shown
