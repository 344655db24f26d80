"""What is said and drawn of a result."""

import json
import re
from base64 import b64encode
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from st_notebook import ThinkError, load
from st_notebook.engine.roads import words
from st_notebook.engine.roads.analysis import Analysis
from st_notebook.engine.roads.result import Claim, Question, Result, Road, packed, unpacked
from st_notebook.files.inert import inert
from st_notebook.files.record import _what_if
from st_notebook.files.roads import as_page
from st_notebook.render.curve import Curve
from st_notebook.render.roads import as_text, for_a_notebook

from ..support import SAMPLES


def result_of(value, sizes=(2, 3, 4), text="{}"):
    """Every road, each with the value of its options' places. It holds if that is over 5."""
    questions = [
        Question(text.format(f"q{at}"), text, its := (*map(text.format, range(size)),), its[:1])
        for at, size in enumerate(sizes)
    ]
    name, roads = text.format("x"), []
    for places in product(*map(range, sizes)):
        picks = {q.key: (q.options[at],) for q, at in zip(questions, places, strict=True)}
        x = value(*places)
        claims = {"c": None if x is None else x > 5}
        roads.append(Road(picks, claims=claims, values={name: x}))
    about = {"claims": (Claim("c", text, text),), "show": (name,), "notes": (text,)}
    return Result(kind="all", questions=tuple(questions), roads=tuple(roads), **about)


def test_questions_are_ranked_by_how_far_they_move_the_median():
    analysis = Analysis(result_of(lambda a, b, c: a + 10 * b + c / 2))
    ranking = [(ranked.question.key, ranked.moves) for ranked in analysis.ranking]
    assert ranking == [("q1", 20), ("q2", 1.5), ("q0", 1)]
    ((_, lead, rest, overturning),) = words.sentences(analysis)
    assert lead == "Holds on 16 of 24 roads" and overturning == ["q1: 1", "q1: 2"]
    assert rest == (
        "On yours it fails. Whether it holds depends most on “q1”. "
        "2 of the 6 single changes make it hold:"
    )


def test_a_question_takes_no_credit_for_the_roads_that_failed_beside_it():
    """Where q0 is 1, the high roads gave no number, so its plain median is 100 lower."""
    result = result_of(lambda a, b, c: None if a and b else 100 * b + c + a / 100)
    moves = {each.question.key: round(each.moves, 3) for each in Analysis(result).ranking}
    assert moves == {"q1": 200, "q2": 3, "q0": 0.01}


def test_a_tie_is_told_as_one():
    (sentence,) = words.sentences(Analysis(result_of(lambda a, b: 3 * (a + b), (2, 2))))
    assert "depends most on “q0” and “q1”." in sentence.rest


def test_the_curve_has_each_road_in_order_and_marks_yours():
    svg = Curve(Analysis(result_of(lambda a, b, c: 9 - a - 2 * b - 6 * c))).svg()
    plotted = re.findall(r'"dots (held|failed)" stroke-width="9" d="((?:M[\d. ]+h0){2,})"', svg)
    dots = sorted(
        (float(x), float(y), tone)
        for tone, d in plotted
        for x, y in re.findall(r"M(\S+) (.+?)h", d)
    )
    assert [tone for *_, tone in dots] == ["failed"] * 20 + ["held"] * 4
    assert [y for _, y, _ in dots] == sorted((y for _, y, _ in dots), reverse=True)
    own = float(re.search(r'<circle class="mine" cx="(.+?)"', svg)[1])
    assert abs(own - dots[-1][0]) < 1 and "Your road: 9" in svg


def test_one_wild_fit_does_not_flatten_the_rest():
    svg = Curve(Analysis(result_of(lambda *at: 1e9 if at == (1, 1, 1) else sum(at)))).svg()
    assert "1 beyond the axis" in svg and ">4</text>" in svg


@given(st.lists(st.none() | st.floats(-1e300, 1e300), min_size=8, max_size=8))
def test_any_numbers_can_be_drawn_and_stored(values):
    result = result_of(lambda a, b, c: values[4 * a + 2 * b + c], (2, 2, 2))
    svg = Curve(Analysis(result)).svg()
    ElementTree.fromstring(svg)
    assert not re.search(r"\b(nan|inf)\b", svg + as_page(result, "") + as_text(result))
    assert unpacked(packed(result)) == result


@pytest.mark.parametrize(
    ("value", "shown"),
    [(0.04996, "0.04996"), (0.05, "0.05"), (1.5587, "1.56"), (12345.6, "12,346"), (-0.0, "0")],
)
def test_a_near_miss_never_reads_as_its_limit(value, shown):
    assert words.number(value) == shown


@pytest.mark.parametrize("sizes", [(2, 2), (3, 3)])
def test_peoples_text_stays_text(sizes):
    result = result_of(lambda a, b: a + b * 9, sizes, '<xss>"{}|[a](b)\x1b')
    record = MarkdownIt("js-default").render("\n\n".join(map(inert, _what_if(result, False))))
    for view in (as_page(result, "<xss>"), for_a_notebook(result), record):
        assert "&lt;xss&gt;" in view and not re.search("<xss|<a |\x1b", view)
    assert "\x1b" not in as_text(result)


def test_ten_thousand_roads_are_saved_in_under_2_mb():
    result = result_of(lambda *at: hash(at) / 2**60, (10,) * 4)
    assert len(packed(result)) + len(for_a_notebook(result)) + len(as_text(result)) < 2e6


def test_a_stored_result_of_version_1_opens():
    session = load(SAMPLES / "whatif-v1.ipynb")
    ((stored, is_stale),) = session._log.document.what_ifs
    result = unpacked(stored)
    assert not is_stale and [item.text for item in result.evidence] == ["20", "10", "30"]
    assert result.records() == json.loads((SAMPLES / "whatif-v1.json").read_text())["roads"]
    session.export("record.md")
    assert "Holds on 2 of 3 roads" in Path("record.md").read_text()


def test_a_damaged_result_costs_only_itself():
    text = (SAMPLES / "whatif-v1.ipynb").read_text()
    Path("damaged.ipynb").write_text(re.sub(r'("result": ")\w{8}', r"\1", text))
    load("damaged.ipynb").export("record.html")
    assert "A saved what-if can&#39;t be read" in Path("record.html").read_text()
    with pytest.raises(ThinkError, match="damaged"):
        unpacked(b64encode(b"no").decode())


def test_numbers_that_differ_never_read_the_same():
    text = as_text(result_of(lambda a: 198.52 + 0.4 * a, sizes=(2,)))
    assert "On your road it is 198.5." in text and text.count("198.9") == 2 and "199" not in text
