from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pandas as pd
import pytest

from st_notebook import Session, ThinkError, current

from ..support.stories import STORY

ERRORS = {"naive": 0.3, "Seasonal": 0.1, "TREND": 0.2}
FRAME = pd.DataFrame({"mape": ERRORS, "seconds": dict.fromkeys(ERRORS, 2)})


@pytest.fixture
def session():
    made = Session()
    made.explore("Which forecast?", ["Naive: last value", "Seasonal: last year", "Trend"])
    return made


def length(proposal):
    return len(proposal.label), f"{proposal.ref} has {len(proposal.label)} letters"


@pytest.mark.parametrize(
    ("source", "by"),
    [
        (ERRORS, None),
        (pd.Series(ERRORS), None),
        (FRAME, "mape"),
        (FRAME[["mape"]], None),
        (FRAME.reset_index(), "mape"),
        (FRAME.to_dict("index"), "mape"),
    ],
)
def test_tables_are_keyed_by_label(session, source, by):
    assert session.score(source, by=by, lower=True) == {"1a": 0.3, "1b": 0.1, "1c": 0.2}
    assert [proposal.ref for proposal in session[1].ranked()] == ["1b", "1c", "1a"]


@pytest.mark.parametrize("processes", [False, True])
def test_any_executor_serves(session, processes):
    pool = ProcessPoolExecutor(1, get_context("spawn")) if processes else ThreadPoolExecutor()
    with pool:
        assert session.score(length, executor=pool) == {"1a": 5, "1b": 8, "1c": 5}
    assert session["1b"].evidence == "1b has 8 letters"


@pytest.mark.parametrize("bad", [lambda: 1 / 0, lambda: float("nan"), lambda: "high", lambda: None])
def test_a_failure_spares_the_rest(session, bad):
    scores = session.score(lambda proposal: bad() if proposal.label == "Trend" else 1)
    assert scores == {"1a": 1, "1b": 1, "1c": None}
    assert session["1c"].error and not session["1a"].error


@pytest.mark.parametrize(
    ("source", "by", "said"),
    [
        ({"x": 1}, None, "Naive, Seasonal, Trend"),
        (FRAME, None, "which column"),
        (FRAME, "map", "mape"),
        ([1, 2, 3], None, "not list"),
    ],
)
def test_bad_sources_change_nothing(session, source, by, said):
    with pytest.raises(ThinkError, match=said):
        session.score(source, by=by)
    assert session["1a"].score is None


def test_the_verb_shows_a_table_and_flags_a_pick_whose_scores_changed(shell):
    shell.run_all(STORY[1:3])
    shell.names["ms"] = {"network": 12, "database": 340, "runtime": 8}
    table = shell.run("%think score where ms\n%think pick where.database")
    assert all(word in table for word in ("Network", "12", "Database", "340"))
    assert "changed" not in shell.run("%think score where ms")
    shell.names["ms"]["database"] = 3
    assert "The pick is outdated" in shell.run("%think score where ms")
    assert current()["where.database"].score == 3


def test_a_column_can_name_the_lines_to_merge():
    session = Session()
    session.think("Why?")
    session.branch("Or?", "side")
    assert len(session.merge("Both.", pd.Series(["main", "side"])).parents) == 2
