import pickle
import threading

import pandas
import pytest

from st_notebook import Session, ThinkError

from ..support.stories import parents


def tree(session):
    return parents(session.to_records())


def states(session):
    return {row["ref"]: row["state"] for row in session.to_records()}


def seen(session, window="normal"):
    return [item["ref"] for item in session.context(window)]


def codes(session):
    return [(finding.thought, finding.code) for finding in session.check()]


@pytest.fixture
def s():
    session = Session("Supper")
    session.think("What shall we cook?")
    return session


OPTIONS = ["Soup: quick", "Pie: slow", "Green salad"]


def test_a_thought_follows_the_first_pick_one_layer_down(s):
    s.explore("Which dish?", OPTIONS)
    s.pick("2c", "2a", reason="It is hot")
    thought = s.think("Buy lettuce.")
    assert (tree(s)["3"], thought.layer) == (["2c"], 2)
    assert [states(s)[ref] for ref in ("2a", "2b", "2c")] == ["picked", "passed", "picked"]


def test_a_thought_written_during_a_delegation_moves_under_the_first_pick_only(s):
    s.delegate("Which dish?", OPTIONS)
    s.think("Heat the oven.")
    assert (tree(s)["3"], codes(s)) == (["2"], [(3, "undecided")])
    s.pick("2b")
    assert (tree(s)["3"], s[3].layer, codes(s)) == (["2b"], 2, [])
    s.pick("2a")
    s.think("Boil water.")
    assert (tree(s)["3"], tree(s)["4"]) == (["2b"], ["2a"])


def test_a_bare_delegate_stands_for_the_latest_open_proposals(s):
    s.explore("Which dish?", OPTIONS)
    s.delegate("You choose.")
    s.pick("3b")
    s.think("Make pastry.")
    assert tree(s)["4"] == ["2b"]
    assert seen(s) == ["1", "2", "3", "4"]


def test_branching_from_a_proposal_does_not_pick_it(s):
    s.explore("Which dish?", OPTIONS)
    s.branch("Pie takes two hours.", "pie", origin="2b")
    s.think("Unless the pastry is bought.")
    s.branch("Soup needs stock.", "main")
    assert [t.branch for t in s.thoughts] == ["main", "main", "pie", "pie", "main"]
    assert (tree(s)["4"], tree(s)["5"], states(s)["2b"]) == (["3"], ["2"], "open")


def test_a_merge_goes_on_along_the_nearest_common_line(s):
    s.branch("Eat out.", "out")
    s.branch("Thai.", "thai", origin=2)
    s.branch("Greek.", "greek", origin=2)
    merged = s.merge("Both are near.", ["greek", "thai"])
    assert (merged.branch, merged.mode, tree(s)["5"]) == ("out", "merge", ["2", "4", "3"])
    assert s.merge("Out it is.").branch == "main"
    assert tree(s)["6"] == ["1", "5"]
    with pytest.raises(ThinkError, match="needs two lines"):
        s.merge("Again.")


def test_a_revision_makes_stale_only_what_was_built_before_it(s):
    s.think("Four are coming.")
    s.think("So one pie will do.")
    s.branch("Or eat out.", "out", origin=1)
    revision = s.revise("Nine are coming.", 2)
    s.think("So three pies.")
    assert list(states(s).values()) == ["active", "revised", "stale", "active", "active", "active"]
    assert (revision.branch, revision.revises.ref, tree(s)["5"]) == ("main", "2", ["3"])


def test_a_stated_layer_holds_and_is_inherited(s):
    s.think("Details.", layer=7)
    assert s.think("More.").layer == 7


def test_proposals_are_lettered_past_z(s):
    s.explore("Which?", [f"Option {n}" for n in range(100)])
    assert [s[2].proposals[n].ref for n in (0, 25, 26, 99)] == ["2a", "2z", "2aa", "2cv"]
    assert s["2aa"].text == "Option 26"


@pytest.mark.parametrize("ref", ["2c", "2C", "dish.c", "dish.GREEN SALAD", 'dish."green salad"'])
def test_references(s, ref):
    s.explore("Which dish?", OPTIONS, name="dish")
    assert s[ref].text == "Green salad"


@pytest.mark.parametrize(
    ("strategy", "window"), [("parallel", "1 4"), ("converge", "1 4"), ("sequential", "1 3 4")]
)
def test_only_a_sequential_line_sees_its_earlier_siblings(s, strategy, window):
    s.branch("Soup.", "a", origin=1, strategy=strategy)
    s.think("With leeks.")
    s.branch("Pie.", "b", origin=1, strategy="parallel")
    assert seen(s) == window.split()


def test_going_back_to_a_sequential_line_is_a_finding(s):
    s.branch("Soup.", "a", origin=1, strategy="sequential")
    s.branch("Pie.", "b", origin=1)
    s.branch("Soup again.", "a")
    assert codes(s) == [(4, "strategy")]


def test_strict_mode_refuses_to_finish_before_lines_converge():
    s = Session(strict=True)
    s.think("What shall we cook?")
    s.branch("Soup.", "a", origin=1, strategy="converge")
    s.branch("Pie.", "b", origin=1)
    with pytest.raises(ThinkError, match="merge a, b first"):
        s.done("Pie.")
    s.merge("Both.")
    assert (s.done("Soup, then pie.").number, codes(s)) == (5, [])


def test_context_windows(s):
    for n in range(7):
        s.think(f"Step {n}. " * 40)
    assert (seen(s, "compact"), seen(s)) == (["7", "8"], ["4", "5", "6", "7", "8"])
    assert max(len(item["text"]) for item in s.context()) <= 160
    assert [item["text"] for item in s.context("expanded")] == [t.text for t in s.thoughts]


def test_a_conclusion_sees_every_open_line(s):
    s.branch("Soup.", "a", origin=1)
    s.branch("Pie.", "b", origin=1)
    s.done("Pie.", "sufficient", branch="main")
    assert seen(s, "compact") == ["1", "2", "3", "4"]


def test_each_hint_shows_once(s):
    for text in ("Two.", "Three.", "Four.", "Five.", "What if we ate out?"):
        s.think(text)
    s.explore("Where?", ["Thai", "Greek"])
    s.think("Thai, surely.", confidence=0.95)
    s.think("Quite surely.", confidence=0.95)
    assert codes(s) == [(4, "linear"), (6, "rethinking"), (7, "narrow"), (8, "confident")]


def test_undo_steps_back_and_never_reuses_a_number(s):
    s.explore("Which dish?", OPTIONS)
    s.pick("2a")
    s.think("Boil water.")
    s.undo()
    s.undo()
    assert (states(s)["2a"], s.think("Let me see.").number) == ("open", 4)


@pytest.mark.parametrize(
    ("step", "advice"),
    [
        (lambda s: s.think(" "), "empty"),
        (lambda s: s.think(None), "must be text"),
        (lambda s: s.think("x" * 100_001), "limit is 100,000"),
        (lambda s: s.think("x", confidense=1), "Did you mean confidence"),
        (lambda s: s.think("x", confidence=90), "from 0 to 1"),
        (lambda s: s.think("x", confidence=float("nan")), "from 0 to 1"),
        (lambda s: s.think("x", name="2nd"), "starts with a letter"),
        (lambda s: s.think("x", layer=0), "1 the problem"),
        (lambda s: s.explore("x", []), "nothing to explore"),
        (lambda s: s.explore("x", "Soup"), "as a list"),
        (lambda s: s.explore("x", map(str, range(101))), "limit is 100"),
        (lambda s: s.delegate("x"), "nothing to delegate"),
        (lambda s: s.revise("x", 9), "nearest is 1"),
        (lambda s: s.done("x", "enough"), "Choose from complete"),
        (lambda s: s.pick("1a"), "has no proposals"),
        (lambda s: s.merge("x", ["mian", "main"]), "Did you mean main"),
    ],
)
def test_a_refused_step_names_the_fix_and_changes_nothing(s, step, advice):
    before = s.to_records()
    with pytest.raises(ThinkError, match=advice):
        step(s)
    assert (s.to_records(), s.think("Next.").number) == (before, 2)


def test_a_session_has_a_limit_of_events(s, monkeypatch):
    monkeypatch.setattr("st_notebook.engine.log.MAX_EVENTS", 2)
    s.think("Two.")
    with pytest.raises(ThinkError, match="at most 2 events"):
        s.think("Three.")


def test_threads_share_a_session(s):
    def write():
        for _ in range(200):
            s.think("Again.")

    threads = [threading.Thread(target=write) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert list(tree(s).values()) == [[], *([str(n)] for n in range(1, 801))]


def test_records_make_a_data_frame(s):
    s.explore("Which dish?", OPTIONS, confidence=0.5)
    frame = pandas.DataFrame(s.to_records())
    assert " ".join(frame.columns) == (
        "ref kind text parents mode layer branch revises state score confidence author verdict"
    )
    assert list(frame.ref) == ["1", "2", "2a", "2b", "2c"]


def test_graphviz_folds_unless_asked_for_everything(s):
    for n in range(300):
        s.think(f"Step {n}.")
    assert s.to_graphviz().source.count("->") < 110
    assert s.to_graphviz(full=True).source.count("->") == 300


@pytest.mark.parametrize(
    ("code", "mistake"),
    [
        ("invalid", lambda s: s.think("")),
        ("bad-reference", lambda s: s.pick("7a")),
        ("limit", lambda s: s.think("x" * 100_001)),
        ("io", lambda s: s.export("no/folder.json")),
    ],
)
def test_a_refusal_has_a_code_that_survives_pickling(code, mistake):
    with pytest.raises(ThinkError) as caught:
        mistake(Session())
    assert pickle.loads(pickle.dumps(caught.value)).code == code
