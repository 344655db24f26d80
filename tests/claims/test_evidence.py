"""Snapshots are data: they are small, stay text, and travel with the session."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from IPython.display import HTML
from matplotlib.figure import Figure

from st_notebook import Session, ThinkError, current, load

MARKUP = "<img src=http://example.invalid/x onerror=alert(1)>|*b*"
DATA = """import pandas as pd
from matplotlib.figure import Figure
table = pd.DataFrame({"needle": [1.5, 2.5]})
curve = Figure(); curve.subplots().plot([1, 3, 2])"""


def kept(value):
    return Session().think("See this.", evidence={"it": value}).evidence["it"]


def curve():
    figure = Figure(figsize=(2, 1))
    figure.subplots().plot([1, 3, 2])
    return figure


@pytest.mark.parametrize("library", [pd, pl])
def test_a_table_keeps_its_first_rows_and_says_how_many_there_are(library):
    frame = library.DataFrame({"n": range(1000), "price": [1299.99, 1299.5] * 500})
    table = kept(frame)
    assert (table.columns, len(table.rows), table.shape) == (("n", "price"), 50, (1000, 2))
    assert table.rows[0][1] != table.rows[1][1]
    assert kept(frame["n"]).rows[49] == ("49",)


def test_an_index_that_says_something_is_a_column():
    table = kept(pd.DataFrame({"recall": [0.5]}, index=pd.Index(["Forest"], name="model")))
    assert (table.columns, table.rows) == (("model", "recall"), (("Forest", "0.5"),))
    assert kept(pd.DataFrame()).rows == ()


def test_a_figure_or_its_axes_is_a_png_and_anything_else_is_text():
    figure = curve()
    assert kept(figure).kind == "image"
    assert kept(figure.axes[0]).text == kept(figure).text
    assert [kept(value).text for value in (np.arange(3), {"a": 1}, None)] == [
        "[0 1 2]",
        "{'a': 1}",
        "None",
    ]


def test_whatever_is_drawn_in_one_figure_keeps_that_figure():
    figure = Figure(figsize=(2, 1))
    axes = figure.subplots(1, 2)
    lines = axes[1].plot([1, 2])
    assert {kept(value).text for value in (axes, lines, (figure, axes[0]))} == {kept(figure).text}
    words = Figure(figsize=(2, 1))
    words.text(0, 0, "Only words")
    assert kept(words).kind == "image"


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (pd.DataFrame({"a": [1]}).style, "Styler"),
        (pd.DataFrame({"a": [1]}).groupby("a"), "GroupBy"),
        (object(), "shows only"),
        (curve, "function curve"),
        (map(str, [1]), "shows only"),
        ({"a": object()}, "shows only"),
        (HTML("<b>1</b>"), "shows only"),
        (Figure(), "empty figure"),
        (Figure().subplots(2), "empty figure"),
        ([curve(), curve()], "several figures"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_address_or_a_blank_is_refused(value, cause):
    with pytest.raises(ThinkError, match=cause):
        kept(value)


def test_text_and_data_that_mention_an_address_are_kept():
    assert kept("<Lock at 0x7f>").text == "<Lock at 0x7f>"
    assert "'rate': 0.1" in kept({"rate": 0.1, "loss": curve}).text


def test_a_figure_that_the_notebook_has_closed_is_refused(kernel):
    kernel.run("import matplotlib.pyplot as plt; plt.plot([1, 2]); plt.show()")
    kernel.run("late = plt.gcf()")
    assert "empty figure" in kernel.attempt("%%think --evidence late\nSee.").text
    assert kernel.value("len(current().thoughts)") == 0


def test_too_much_is_refused_and_changes_nothing(shell):
    shell.run("big = 'x' * 3_000_000")
    assert "the limit is 2" in shell.refused("%%think --evidence big\nToo much.")
    assert "nowhere" in shell.refused("%%think --evidence nowhere\nMissing.")
    shell.run("import matplotlib.pyplot as plt")
    assert "is a module" in shell.refused("%%think --evidence plt\nNot a figure.")
    assert current().thoughts == []


def test_markup_in_a_table_stays_text():
    session = Session()
    session.think("See.", evidence={MARKUP: pd.DataFrame({MARKUP: [MARKUP]}), "text": MARKUP})
    session.export("out.html")
    session.export("out.md")
    assert "<img" not in Path("out.html").read_text("utf-8")
    row = next(line for line in Path("out.md").read_text("utf-8").splitlines() if line[:1] == "|")
    assert row == r"| &lt;img src=http\://example.invalid/x onerror=alert(1)>\|\*b\* |"


def test_it_survives_export_and_load():
    session = Session()
    session.think("See.", evidence={"curve": curve(), "table": pd.DataFrame({"a": [1]})})
    session.export("out.json")
    assert load("out.json")[1].evidence == session[1].evidence


@pytest.mark.parametrize(
    "change",
    [
        {"text": "http://example.invalid/x.png"},
        {"text": 'iVBORw0KGgo="><script>'},
        {"kind": "html"},
        {"kind": "repeat", "key": "of nothing"},
        {"kind": "text", "text": "x" * 3_000_000},
        {"kind": "table", "columns": ["a"], "rows": [["1"]] * 51},
        {"kind": "table", "columns": ["a"], "rows": [["1", "2"]]},
    ],
    ids=lambda change: str(change)[:40],
)
def test_a_loaded_file_is_held_to_the_same_limits(change):
    session = Session()
    session.think("See.", evidence={"curve": curve()})
    session.export("out.json")
    data = json.loads(Path("out.json").read_bytes())
    data["events"][0]["evidence"][0].update(change)
    Path("out.json").write_text(json.dumps(data))
    with pytest.raises(ThinkError):
        load("out.json")


def test_it_is_stored_once_however_often_its_cell_runs(page, store):
    book = page(DATA, "%%think --evidence table curve\nWording 0.")
    png = current()[1].evidence["curve"].text
    for turn in range(3):
        book.run(1, 2)
        book.edit(2, f"%%think --evidence table curve\nWording {turn + 1}.")
        book.run(2)
    book.again()
    book.add("%think export out.json")
    with closing(sqlite3.connect(store)) as database:
        stored = "\n".join(database.iterdump())
    files = [stored, Path("out.json").read_text("utf-8"), book.save().read_text("utf-8")]
    assert [text.count(png) for text in files] == [1, 1, 1]
    assert load(book.path)[1].evidence == load("out.json")[1].evidence == current()[1].evidence


def test_evidence_that_a_saved_cell_could_not_hold_is_refused(page):
    book = page("a, b, c, d, e = ('é' * 300_000 + letter for letter in 'abcde')")
    assert "spread it over several cells" in book.add("%%think --evidence a b c d e\nAll.")
    assert current().thoughts == []
    book.edit(2, "%%think --evidence a b c d\nMost.")
    book.run(2)
    loop = "for x in a, b, c, d, e: current().think('One.', evidence={'x': x})"
    assert "spread it" in book.add(f"from st_notebook import current\n{loop}")
    with pytest.warns(UserWarning, match="cell 4: It stopped"):
        assert [len(t.evidence) for t in load(book.save()).thoughts] == [4, 1, 1, 1, 1]


def test_other_steps_that_a_saved_cell_cannot_hold_say_so(page):
    loop = "for n in range(90): current().think(f'{n} ' + 'x' * 99_000)"
    book = page(f"from st_notebook import current\n{loop}")
    assert "the saved notebook won't hold them" in book.shown(1)
