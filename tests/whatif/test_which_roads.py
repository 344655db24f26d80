"""Which roads each form runs, and what it refuses."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from st_notebook import ThinkError, what_if
from st_notebook.engine.roads.result import Question
from st_notebook.whatif.wants import Known, Want, split

from ..support.roads import SMALL, claim, grid, question, write


def xs(found):
    return [record["values"]["x"] for record in found.records]


def test_bare_it_runs_your_road_and_each_single_change():
    found = what_if(write(*SMALL), show="x")
    assert found.records[0] == {
        "picks": {"size": "Two", "scale": "Tenfold"},
        "status": "ran",
        "error": None,
        "claims": {"big": True},
        "values": {"x": 20},
    }
    assert xs(found) == [20, 2, 10, 30]
    assert "Holds on 2 of 4 roads" in repr(found)
    assert "2 of the 3 single changes overturn it: size: One; scale: Plain" in repr(found)


@pytest.mark.parametrize(
    ("refs", "flags", "expected"),
    [
        ((), {"all": True}, [20, 2, 10, 1, 30, 3]),
        ((), {"all": True, "over": "size"}, [20, 10, 30]),
        ((), {"over": ["scale"]}, [20, 2]),
        (("size.three", "plain"), {}, [20, 3]),
        (("1a",), {}, [20, 10]),
        (("size.two",), {}, [20]),
        ((), {"sample": 50}, [20, 2, 10, 1, 30, 3]),
    ],
)
def test_the_other_forms(refs, flags, expected):
    assert xs(what_if(write(*SMALL), *refs, show=["x"], **flags)) == expected


def test_a_sample_is_distinct_and_the_same_however_it_is_run():
    path = write(*grid([3, 4, 3]))
    first = xs(what_if(path, sample=20, show="x", workers=1))
    assert first[0] == 0 and len(set(first)) == len(first) == 21
    assert xs(what_if(path, sample=20, show="x", workers=3)) == first


CONTROLS = [*question("controls", "ABC", "b"), 'x = len("".join(all_picked("controls")))']


def test_several_picks_go_in_or_out_one_at_a_time_or_every_way():
    path = write(*CONTROLS)
    singles = ["".join(r["picks"]["controls"]) for r in what_if(path).records]
    assert singles == ["B", "", "AB", "BC"]
    every = ["".join(r["picks"]["controls"]) for r in what_if(path, all=True).records]
    assert every == ["B", "", "A", "C", "AB", "AC", "BC", "ABC"]
    assert what_if(path, "controls.c", "controls.a").records[1]["picks"] == {"controls": ["A", "C"]}


def test_a_question_varies_only_where_it_is_read_and_with_no_pick_goes_every_way():
    path = write(
        *question("model", ["Line", "Tree"], "line"),
        *question("depth", ["Low", "High"]),
        *question("unread", ["Yes", "No"], "yes"),
        'x = picked("depth", {"Low": 1, "High": 2}) if is_picked("model.tree") else 0',
    )
    for flags in ({}, {"all": True}, {"over": "model"}):
        assert [record["picks"] for record in what_if(path, **flags).records] == [
            {"model": "Line"},
            {"model": "Tree", "depth": "Low"},
            {"model": "Tree", "depth": "High"},
        ]


def test_before_any_pick_no_road_is_called_yours():
    found = what_if(write(*question("size", "AB"), 'x = picked("size") == "B"', claim("x")))
    assert [record["claims"] for record in found.records] == [{"big": False}, {"big": True}]
    assert "no road is yours" in repr(found) and "On yours" not in repr(found)


def test_sessions_on_one_page_keep_their_questions_and_claims_apart():
    one = [*question("size", "AB", "a"), 'x = picked("size") == "A"', claim("x")]
    found = what_if(write("%think new First", *one, "%think new Second", *one), all=True)
    assert [(r["picks"], r["claims"]) for r in found.records[:2]] == [
        ({"size": "A", "size (2)": "A"}, {"big": True, "big (2)": True}),
        ({"size": "A", "size (2)": "B"}, {"big": True, "big (2)": False}),
    ]


def test_an_option_that_changes_nothing_is_named():
    code = 'x = picked("size", {"A": 1, "B": 2, "C": 1})'
    said = repr(what_if(write(*question("size", "ABC", "a"), code), show="x"))
    assert "dead code: size: C (the same as A)." in said


@pytest.mark.parametrize(
    ("cells", "refs", "flags", "said"),
    [
        (SMALL[:2], (), {}, 'No question is read.* picked\\("size", {"One": ..., "Two"'),
        (["1"], (), {}, "No question is read.*--name rows"),
        (SMALL, ("size.fore",), {}, "no proposal 'fore'"),
        (SMALL, ("size.one", "size.three"), {}, "Two options of size"),
        (SMALL[:5], ("scale.plain",), {}, "No code on that road reads scale"),
        (SMALL, (), {"over": "sise"}, "No question is named 'sise'. Did you mean size"),
        (SMALL, (), {"show": "str(x)"}, "gives a str, and not a number. That is after cell 8"),
        (SMALL, (), {"show": "y"}, "NameError"),
        (SMALL, (), {"show": "x +"}, "no Python expression"),
        (SMALL, (), {"all": True, "sample": 3}, "just one"),
        (SMALL, (), {"sample": 0}, "from 1 to 100,000"),
        (SMALL, (), {"timeout": 0}, "above 0"),
        ([*SMALL, "\n\nx = 1\nx / 0"], (), {}, "own road. ZeroDivisionError in cell 9, line 4"),
        ([*SMALL, "rule_out('no')"], (), {}, "Your own picks are ruled out: no"),
    ],
)
def test_bad_input_is_named(cells, refs, flags, said):
    with pytest.raises(ThinkError, match=said):
        what_if(write(*cells), *refs, **flags)


def test_too_many_roads_are_refused_before_anything_runs():
    with pytest.raises(ThinkError, match=r"131,072 roads.*--sample"):
        what_if(write("1 / 0", *grid([2] * 17)), all=True)


def test_too_many_are_refused_too_where_only_a_run_shows_the_reads():
    cells = [*grid([2] * 17)[:-1], 'for n in range(17): picked(f"q{n}")']
    with pytest.raises(ThinkError, match="--sample"):
        what_if(write(*cells), all=True)


@given(st.lists(st.tuples(st.integers(1, 3), st.booleans()), min_size=1, max_size=3), st.data())
def test_wants_lead_to_each_road_that_has_not_run_just_once(shapes, data):
    questions = [
        Question(f"q{at}", "", tuple("abc"[:size]), ("a",), several)
        for at, (size, several) in enumerate(shapes)
    ]

    def roads_of(wants):
        for each in questions:
            wants = [want for group in split(wants, each, ()).values() for want in group]
        return [tuple(want.picks.values()) for want in wants]

    every = roads_of([Want({}, "all")])
    assert len(set(every)) == len([*product(*(range(each.ways) for each in questions))])
    done, known = data.draw(st.sets(st.sampled_from(every), min_size=1)), Known()
    for road in done:
        known.add([*zip(questions, road, strict=True)], ())
    assert sorted(roads_of(known.beyond([Want({}, "all")], ()))) == sorted({*every} - done)
    assert known.is_whole(()) == (len(done) == len(every))


def test_claims_from_python_stay_themselves_where_a_road_adds_a_thought():
    code = (
        "from st_notebook import current\nif x == 10: current().think('A note')\n"
        "current().think(f'{x} is positive', holds=x > 0)\ncurrent().think('Huge', holds=x > 99)"
    )
    found = what_if(write(*SMALL[:6], code))
    assert [record["claims"] for record in found.records] == [{"3": True, "4": False}] * 4


def test_the_conclusion_leads_and_nothing_untried_or_unanswered_is_called_safe():
    done = '%%think --done --holds "(np.array([x, y]) > 1).all()"\nSo.'
    code = "import numpy as np\ny = np.nan if x == 10 else 5"
    said = repr(what_if(write(*SMALL, code, done, claim("x > 0", "after")), over="size"))
    assert said.startswith(
        "Holds on 2 of 3 roads: “So.”\n"
        "1 road gave no answer. Only “size” varied. On yours it holds. "
        "The one single change with an answer doesn't overturn it."
    ), said


def test_a_blank_value_and_a_question_that_never_reaches_it_are_told():
    said = repr(what_if(write(*SMALL, "if x != 2: y = 7"), show="y"))
    assert "On 1 road that ran, y raised" in said and "No pick of size changed y" in said


def test_a_named_pick_that_its_road_never_reads_is_refused():
    path = write(*SMALL[:4], 'x = picked("scale") if is_picked("size.two") else 0')
    with pytest.raises(ThinkError, match=r"No code on that road reads scale.*under other picks"):
        what_if(path, "size.one", "scale.plain")


def test_many_workers_on_roads_that_end_at_once_lose_none():
    assert xs(what_if(write(*grid([4, 4, 4, 4])), all=True, show="x", workers=12)) == [*range(256)]


def test_a_key_is_masked_even_where_the_message_is_cut(monkeypatch):
    monkeypatch.setenv("STN_KEY", "sk-" + "a1b2" * 10)
    fails = "import os\ndef fail(): raise ValueError('x' * 180 + os.environ['STN_KEY'])"
    with pytest.raises(ThinkError, match=r"x\[key\]"):
        what_if(write(*SMALL, fails), show="fail()")
