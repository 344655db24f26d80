"""`build` is a function of what it is given, and its cache changes nothing that it returns."""

import random
from copy import deepcopy

import pytest

from st_notebook.engine.log import Log
from st_notebook.notebook import live
from st_notebook.page.build import build
from st_notebook.session.api import log_of

from ..support.generated import random_session
from ..support.person import SETUP, Person
from .test_law import ANYWHERE, WITH_THE_COMPANION


def all_of(built):
    sessions = {
        key: (s.history.events, s.readers, s.requests, s.applied, s.author)
        for key, s in built.sessions.items()
    }
    cells = [
        (
            r.cell,
            r.session,
            r.mark,
            r.ran_under,
            [(e.step, e.own, e.end, str(e.error)) for e in r.steps],
        )
        for r in built.cells
    ]
    return sessions, cells, list(built.problems.items())


@pytest.mark.parametrize("seed", range(8))
def test_every_build_is_what_it_would_be_with_no_cache(page, monkeypatch, seed):
    differing, count = [], []

    def both_ways(cells, picks, answers, cache):
        given = deepcopy((cells, picks, answers))
        built = build(cells, picks, answers, cache)
        if all_of(built) != all_of(build(*given)) or given != (cells, picks, answers):
            differing.append(cells)
        count.append(1)
        return built

    monkeypatch.setattr(live, "build", both_ways)
    host, acts = ("lab", WITH_THE_COMPANION) if seed % 2 else ("vscode", ANYWHERE)
    person, dice = Person(page(SETUP, host=host), in_order=host != "lab"), random.Random(seed)
    for act in dice.choices(acts, k=20):
        getattr(person, act)(dice)
    assert count and not differing


def state_of(tree):
    thoughts = [
        (t.wording, t.state, [c.number for c in t.children], len(t.choices), t.handed_on_by != ())
        for t in tree.thoughts.values()
    ]
    lines = [(name, line.tip.ref, [t.ref for t in line.turns]) for name, line in tree.lines.items()]
    rest = [[t.number for t in tree.undecided], [*tree.open_lines], [*tree.stated], [*tree.names]]
    last = [getattr(t, "number", None) for t in (tree.newest, tree.last_decided)]
    return thoughts, lines, rest, last, tree.steered, tree.last_number, len(tree.unheard)


@pytest.mark.parametrize("seed", range(30))
def test_an_undo_leaves_the_tree_that_building_it_again_gives(seed):
    session = random_session(seed)
    history = log_of(session).history
    for _ in range(10):
        if history.last_step() is not None:
            session.undo()
        assert state_of(history.tree) == state_of(Log(history.events).tree)
