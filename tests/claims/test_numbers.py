"""Numbers are stored exactly, and shown as pandas shows them."""

import json
import re
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from st_notebook import Session, ThinkError, load
from st_notebook.engine.numerals import figures

DATA = {
    "price": [1049.99, 1049.5],
    "share": [0.99996, 1 / 3],
    "year": [2023.0, 2024.0],
    "count": [12000, 7],
}
SHOWN = [["1049.99", "0.999960", "2023.0", "12000"], ["1049.50", "0.333333", "2024.0", "7"]]


def records(session):
    """The words of each record, as written by a session that has been saved and loaded."""
    session.export("out.json")
    for name in ("out.md", "out.html"):
        load("out.json").export(name)
        yield " ".join(re.sub(r"<[^>]*>|[|*`]", " ", Path(name).read_text("utf-8")).split())


@pytest.mark.parametrize("library", [pd, pl])
def test_evidence_keeps_its_values_and_reads_as_in_pandas(library):
    assert [line.split()[1:] for line in str(pd.DataFrame(DATA)).splitlines()[1:]] == SHOWN
    session = Session()
    session.think("See.", evidence={"table": library.DataFrame(DATA)})
    for record in records(session):
        assert " ".join(SHOWN[0] + SHOWN[1]) in record
    rows = load("out.json")[1].evidence["table"].rows
    assert [list(map(float, column)) for column in zip(*rows, strict=True)] == list(DATA.values())


def test_text_that_looks_like_a_number_is_not_reformatted():
    session = Session()
    table = pd.DataFrame({"python": ["3.9", "3.11"], "mixed": ["3.9", 0.25], "gap": [0.5, None]})
    session.think("See.", evidence={"table": table})
    assert all("3.9 3.9 0.5 3.11 0.25 NaN" in record for record in records(session))


def test_a_table_from_an_earlier_release_reads_as_it_was_stored():
    session = Session()
    session.think("See.", evidence={"table": pd.DataFrame({"a": ["1,050", "0.5", "0.25"]})})
    session.export("old.json")
    (stored,) = json.loads(Path("old.json").read_bytes())["events"][0]["evidence"]
    assert set(stored) == {"name", "kind", "key", "columns", "rows", "shape"}
    assert all("1,050 0.5 0.25" in record for record in records(load("old.json")))


def test_a_grid_and_a_scores_evidence_read_as_in_pandas():
    session = Session()
    session.delegate("Which?", ["A", "B"])
    table = pd.DataFrame(DATA, index=["A", "B"])
    session.score(table, by="count")
    assert session["1a"].evidence == "price 1049.99, share 0.99996, year 2023.0"
    session.score(table, maximize=list(DATA))
    for record in records(session):
        assert all(" ".join(row) in record for row in SHOWN)


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("1049.99", "1049.99"),
        ("0.99996", "0.99996"),
        ("2023.0", "2023.0"),
        ("2023", "2023"),
        ("6 / 212", "0.028302"),
        ("0.0500001", "0.0500001"),
        ("1234567.891", "1234567.891"),
        ("1e-9 / 3", "3.33333e-10"),
        ("__import__('decimal').Decimal('19.90')", "19.90"),
    ],
)
def test_a_claim_keeps_its_numbers_and_shows_a_near_miss(shell, value, shown):
    shell.run(f"from st_notebook import current\nx = {value}")
    shell.run('%%think --holds "x > 0"\nIt is positive.')
    session, x = shell.names["current"](), shell.names["x"]
    assert all(f"x = {shown} " in f"{record} " for record in records(session))
    ((_, stored),) = load("out.json")[1].claim.values
    assert (Decimal if isinstance(x, Decimal) else float)(stored) == x


def test_a_whole_score_stays_whole_and_one_past_any_float_is_refused():
    session = Session()
    session.delegate("Which?", ["A"])
    session.score({"A": 2**60 + 1})
    session.export("out.json")
    assert load("out.json")["1a"].score == 2**60 + 1
    Path("big.json").write_text(Path("out.json").read_text().replace(str(2**60 + 1), "9" * 400))
    with pytest.raises(ThinkError, match="finite"):
        load("big.json")


def test_a_confidence_short_of_certain_does_not_read_as_certain():
    session = Session()
    session.think("Why?")
    session.done("So.", confidence=0.999)
    assert all("99.9% confidence" in record for record in records(session))


@given(st.lists(st.integers(1, 10**9).map(lambda n: n / 7001), min_size=1, max_size=4))
def test_an_ordinary_column_is_as_pandas_prints_it(values):
    values = [value % 9999 for value in values]
    assert figures(values) == pd.Series(values).to_string(index=False).split()


@given(st.lists(st.floats(allow_nan=False) | st.integers(), max_size=6, unique=True))
def test_numbers_that_differ_look_different_and_stay_near(values):
    shown = figures(values)
    assert len(set(shown)) == len(values)
    assert list(map(float, shown)) == pytest.approx(values, rel=0.006, abs=0)


def test_nearly_whole_is_not_whole():
    assert figures([0.9999999, 0.5]) == ["0.9999999", "0.5"]
