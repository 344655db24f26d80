"""Search, undo and redo, for a session that is on no page."""

import pytest

from st_notebook import Session, ThinkError
from st_notebook.session.api import log_of
from st_notebook.workbench.controls import Controls, Host


@pytest.fixture
def session():
    session = Session()
    session.delegate("Where does the **time** go?", ["Network", "Database"], name="suspects")
    session.pick("1b", reason="the slow log")
    session.branch("It is *not*\nGC, see [the graph](http://x.test).", "collector", origin="1a")
    return session


@pytest.fixture
def press(session):
    controls = Controls(log_of(session), Host())
    return lambda command, **arguments: controls.run(command, session.id, arguments)[0]


@pytest.mark.parametrize(
    ("query", "refs"),
    [
        ("suspects", ["1"]),
        ("Collector", ["2"]),
        ("slow  log", ["1b"]),
        ("the time go", ["1"]),
        ("is not GC, see the graph.", ["2"]),
        ("go time", []),
    ],
)
def test_search_finds_all_that_is_shown(press, query, refs):
    assert press("search", query=query)["refs"] == refs


def test_redo_brings_back_what_undo_took_until_something_else_is_done(session, press):
    before = session.to_records()
    for command in ("undo", "undo", "redo", "redo"):
        press(command)
    assert (session.to_records(), session[1].choice.reason) == (before, "the slow log")
    press("undo")
    session.think("Something else.")
    with pytest.raises(ThinkError, match="nothing to redo"):
        press("redo")


def test_nothing_is_undone_while_an_earlier_step_is_on_show(session, press):
    press("step", step=1)
    with pytest.raises(ThinkError, match="earlier step"):
        press("undo")
    assert len(session.thoughts) == 2
