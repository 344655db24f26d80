"""An option gets the number from its own row, or the scoring is refused and changes nothing."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from st_notebook import Session, ThinkError

DEPTHS = {"depth": [1, 2, 3, 4, 5], "acc": [0.6, 0.7, 0.9, 0.8, 0.75]}
CV = pd.DataFrame(DEPTHS)


def asked(*labels):
    session = Session()
    session.delegate("Which?", list(labels or "234"))
    return session


def scores(source, *labels, **terms):
    return list(asked(*labels).score(source, **terms).values())


def test_depths_are_not_row_numbers_in_a_kernel(kernel):
    kernel.run(f"import pandas as pd; cv = pd.DataFrame({DEPTHS})")
    kernel.run("%%think --delegate --name d\nHow deep?\n- 2\n- 3\n- 4")
    kernel.run("%think score d cv --by acc")
    kernel.run("def both(option): return {'acc': 1, 'size': 2}")
    assert "--max" in kernel.attempt("%think score d both").text
    assert kernel.value("[p.score for p in current()['d'].proposals]") == [0.7, 0.9, 0.8]


@pytest.mark.parametrize(
    "source",
    [
        CV,
        CV.sort_values("acc"),
        CV[CV.depth > 1],
        CV.reset_index(),
        CV.astype(float),
        CV.assign(leaves=[2, 4, 8, 16, 32]),
        CV.assign(rank=[5, 4, 1, 2, 3]).set_index("depth"),
        CV.assign(model="tree").set_index(["model", "depth"]),
        pl.DataFrame(DEPTHS),
        pl.DataFrame(DEPTHS).with_row_index(),
        CV.set_index("depth").to_dict("index"),
    ],
)
def test_a_table_is_matched_by_the_values_that_label_it(source):
    assert scores(source, by="acc") == [0.7, 0.9, 0.8]


@pytest.mark.parametrize(
    "source",
    [
        CV,
        CV.groupby("depth").acc.mean(),
        pd.Series({4: 0.8, 2: 0.7, 3: 0.9}),
        {2.0: 0.7, np.int64(3): 0.9, "4": 0.8},
    ],
)
def test_one_column_of_numbers_needs_no_name(source):
    assert scores(source) == [0.7, 0.9, 0.8]


@pytest.mark.parametrize("kind", ["float64", "float32"])
def test_a_label_is_its_value_however_it_is_spelt(kind):
    table = pd.DataFrame({"at": np.array([0.1 * 3, 0.5, 0.001, 1000, -1], kind), "n": range(7, 12)})
    labels = ["0.3", "0.50: the default", "1e-3", "1,000", "\N{MINUS SIGN}1"]
    assert scores(table, *labels, by="n") == [7, 8, 9, 10, 11]


def test_an_option_with_no_row_gets_no_other_rows_number():
    assert scores(CV.nlargest(3, "acc"), by="acc") == [None, 0.9, 0.8]
    assert scores({"3.1": 1, "3.9": 2}, "3.10", "3.9") == [None, 2]
    assert scores({3.1: 1, 3.9: 2}, "3.1", "3.10", "3.9") == [None, None, 2]


def test_the_labels_may_be_a_column_of_the_grid():
    session = asked()
    session.score(CV, maximize=["acc"], minimize=["depth"])
    assert session["1b"].values == {"acc": 0.9, "depth": 3}


@pytest.mark.parametrize(
    ("source", "terms", "cause"),
    [
        (CV.acc, {}, "row numbers"),
        (CV.acc.sort_values(), {}, "row numbers"),
        (CV.acc[CV.acc > 0.72], {}, "row numbers"),
        (CV.loc[CV.acc > 0.72, ["acc"]], {}, "row numbers"),
        (CV.acc.reset_index(), {"by": "acc"}, "row numbers"),
        (pd.Series(DEPTHS["acc"]), {}, "row numbers"),
        (CV.assign(rank=[5, 4, 1, 2, 3]), {"by": "acc"}, "Both 'depth' and 'rank'"),
        (pl.DataFrame({"errors": [3, 7], "acc": [0.1, 0.2]}), {"by": "acc"}, "only 1 of the 3"),
        (pd.DataFrame({"errors": [4, 3, 2]}, list("xyz")), {"by": "errors"}, "No key"),
        (lambda option: {"acc": 1}, {}, "maximize"),
        (lambda option: pd.Series({"acc": 1}), {}, "maximize"),
        (lambda option: {"acc": 1} if option.label == "3" else 1, {}, "maximize"),
        ({2: {"acc": 1}}, {}, "maximize"),
        (lambda option: {"acc": 1, "kb": 2}, {"maximize": ["acc", "size"]}, "no column 'size'"),
        (lambda option: 1, {"maximize": ["acc"]}, "not a dict"),
        (lambda option: None, {}, "None is not a finite number"),
        (lambda option: 1 / 0, {}, "ZeroDivisionError"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_the_grid_and_its_outdated_pick(source, terms, cause):
    session = asked()
    session.score(CV, maximize=["acc"])
    session.pick("1b")
    session.score(CV, minimize=["acc"])
    with pytest.raises(ThinkError, match=cause):
        session.score(source, **terms)
    assert [p.values["acc"] for p in session[1].proposals] == [0.7, 0.9, 0.8]
    assert session[1].choice.outdated


def test_a_default_index_is_no_label_even_if_it_fits_exactly():
    with pytest.raises(ThinkError, match="row numbers"):
        scores(pd.Series([0.5, 0.6, 0.7]), "2", "1", "0")
