"""The map's rails join exactly what the tree joins."""

import pytest

from st_notebook import Session
from st_notebook.render.rails import rows_of
from st_notebook.render.view import closed_up, view_of
from st_notebook.session.api import log_of

from ..support.analyses import grow
from ..support.generated import random_session


def traced(rows, at, lane):
    """The thought that the rail in this lane comes down from."""
    for row in reversed(rows[:at]):
        if row.lane == lane and row.onward:
            return row.item
        assert lane in row.passing, "The rail is broken."
    raise AssertionError("The rail comes from nowhere.")


@pytest.mark.parametrize("seed", range(150))
def test_every_rail_leads_up_to_a_parent_and_none_ends_in_the_air(seed):
    session = random_session(seed, 40)
    rows = rows_of(view_of(log_of(session).tree, budget=1000))
    assert sorted(row.item.number for row in rows) == [t.number for t in session.thoughts]
    for at, row in enumerate(rows[1:], 1):
        first, *others = (parent.thought for parent in row.item.parents)
        assert traced(rows, at, row.source) is first
        assert all(traced(rows, at, lane) in others for lane in row.joins)
        assert row.lane not in row.passing
    assert not (rows[-1].onward or rows[-1].passing)


def test_the_chosen_path_is_one_straight_line_and_a_merge_is_joined():
    session = Session()
    session.delegate("Which?", ["One", "Two"])
    session.pick("1b")
    session.think("On.")
    session.branch("Aside.", "side", origin="1a")
    session.merge("Both.")
    rows = rows_of(view_of(log_of(session).tree))
    assert [(r.item.ref, r.lane, r.rail, r.joins) for r in rows] == [
        ("1", 0, "chosen", []),
        ("3", 1, "branch", []),
        ("2", 0, "chosen", []),
        ("4", 0, "chosen", [1]),
    ]


def test_closing_up_a_picture_hides_no_fork_and_loses_no_count():
    session = Session()
    grow(session, 80, 10)
    items = closed_up(view_of(log_of(session).tree, budget=1000)).parents
    shown = [item for item in items if item in session.thoughts]
    assert all(t in shown for t in session.thoughts if t.proposals or len(t.followers()) > 1)
    assert len(shown) + sum(getattr(item, "count", 0) for item in items) == 80 > len(shown)
