"""A search in the notebook's own tree."""

import os
import subprocess
import sys

import pytest

from st_notebook import current, load, search
from st_notebook.render.map import map_of
from st_notebook.render.view import view_of
from st_notebook.searching import found
from st_notebook.session.api import log_of

from ..support.puzzles import solve

START = "from st_notebook import current\nfrom tests.support.puzzles import solve"
SEARCH = "found = solve('mcts', '4 5 6 10', budget=3, session=current())"


@pytest.fixture(autouse=True)
def a_batch_for_each_expansion(monkeypatch):
    monkeypatch.setattr(found, "_FRAME", 0)


@pytest.mark.parametrize("host", ["lab", "vscode"])
def test_a_pick_and_a_resume_replay_and_are_saved(page, host):
    book = page(START, "%%think\nLet us search.", SEARCH, host=host)
    book.click(next(p.ref for p in current()[2].proposals if p.text == "6 10 20"))
    book.add("found.resume(50)", "%%think\nAfter.", "%think require")
    records = current().to_records()
    assert book.shell.names["found"].path[1::2] == ("6 10 20", "24")
    assert not any(question["waiting"] for question in book.panel["questions"])
    assert load(book.save()).to_records() == records
    book.again()
    assert (current().to_records(), book.trouble()) == (records, {})


def test_running_its_cells_again_and_inserting_above(page):
    book = page(START, SEARCH, "found.resume(2)")
    size = len(current().thoughts)
    book.run(2, 3)
    assert len(current().thoughts) == size
    book.run(3)  # which goes on from where it had come to, and writes all that was in this cell
    assert len(current().thoughts) == size + 2
    book.insert(2, "%%think\nFirst.")
    book.run(2)
    assert (current()[2].text, len(current().thoughts)) == ("4 5 6 10", size + 3)
    assert book.trouble() == {}


def test_undo_takes_back_the_whole_search(page):
    book = page(START, "%%think\nFirst.", SEARCH, host="vscode")
    book.undo()
    assert [thought.text for thought in current().thoughts] == ["First."]
    assert "no longer in its session" in book.add("found.resume()")


def test_a_large_search_folds_to_its_best_path():
    result = solve("mcts", "3 3 8 8", budget=5000)
    view = view_of(log_of(result.session).tree, budget=250)
    shown = [item.text for item in view.parents if item in result.session.thoughts]
    assert shown == [*result.path[:-1], "Solved: 24"] and len(view.folds) <= 6


def test_states_that_hold_sets_read_alike_in_every_process():
    code = (
        "from st_notebook import search\n"
        "more = lambda path: {(path[-1][0] | {x},) for x in ('tent', 'rope', 'food', 'map')}\n"
        "print([r['text'] for r in search((frozenset(),), more, budget=9).session.to_records()])"
    )
    (said,) = {
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | seed, text=True)
        for seed in ({"PYTHONHASHSEED": n} for n in "123")
    }
    assert "(frozenset({'food', 'rope', 'tent'}),)" in said


def test_states_of_ones_own_classes_read_alike_in_every_process():
    code = """
from dataclasses import dataclass
from typing import NamedTuple
from st_notebook import search
class Plain:
    def __init__(self): self.bag, self.me = {"tent", "rope", "map"}, self
class Slotted:
    __slots__ = ["n"]
    def __init__(self): self.n = 1
@dataclass
class Data: bag: set
class Named(NamedTuple): bag: set
@dataclass
class Own:
    def __repr__(self): return "{mine}"
bag = Plain().bag
states = [Plain(), (Slotted(), 2), Data(bag), Named(bag), Own(), lambda: 0]
for option in search(0, lambda path: states, budget=1).session[1].proposals: print(option.text)
"""
    bag = "bag={'map', 'rope', 'tent'}"
    for seed in ({"PYTHONHASHSEED": n} for n in "12"):
        said = subprocess.check_output([sys.executable, "-c", code], env=os.environ | seed)
        assert said.decode().splitlines() == [
            f"Plain({bag}, me=Plain(...))",
            "(Slotted(n=1), 2)",
            f"Data({bag})",
            f"Named({bag})",
            "{mine}",
            "<function <lambda>>",
        ]


def test_a_pick_among_plain_objects_outlives_a_restart(page):
    book = page(
        "from st_notebook import current, search\n"
        "class Box:\n    def __init__(self, n): self.n = n",
        "more = lambda path: [Box(path[-1].n * 2), Box(path[-1].n * 3)]\n"
        "found = search(Box(1), more, budget=1, session=current())",
    )
    book.click("1b")
    book.add("found.resume()")
    book.again()
    assert book.trouble() == {} and book.shell.names["found"].path[1].n == 3


def test_options_that_grow_from_their_parent_show_where_they_differ():
    start = ("item4", "item18", "item22")
    grown = search(start, lambda path: [(*path[-1], x) for x in ("item8", "item15")], budget=1)
    first = map_of(view_of(log_of(grown.session).tree))["rows"][0]
    assert [chip["label"] for chip in first["options"]] == ["…, 'item8')", "…, 'item15')"]


def steer(book):
    """Clicks an option of the newest state that the search has listed, and gives its path."""
    question = next(t for t in reversed(current().thoughts) if t.proposals)
    option = next(p for p in reversed(question.proposals) if p.state != "picked")
    book.click(option.ref)
    return option.text


def test_a_search_steered_twice_goes_by_paths_and_runs_again(page):
    book = page(START, "found = solve('dfs', '4 5 6 10', budget=1, session=current())")
    first = steer(book)
    book.add("found.resume(1)")
    second = steer(book)
    assert book.sources[-1] == f'%think pick "4 5 6 10 > {first} > {second}"'
    book.add("found.resume(1)")
    book.insert(2, "%%think\nWhich shifts every number.")
    book.run(2)
    records = current().to_records()
    for rerun in (book.again, book.run_all):
        rerun()
        assert (current().to_records(), book.trouble()) == (records, {})


def test_a_resume_above_the_newest_pick_does_not_use_the_old_one(page):
    book = page(START, "found = solve('dfs', '4 5 6 10', budget=1, session=current())")
    steer(book)
    book.add("found.resume(1)")
    steer(book)
    before = current().to_records()
    assert "A newer pick is below this cell" in book.run(4)
    assert current().to_records() == before
