"""`test`, `try` and `investigate`, with a scripted model. Its code runs in a real worker."""

import json
import re
from pathlib import Path

import pytest

from st_notebook import Model, Session, ThinkError, current, load, what_if
from st_notebook.cli import main
from st_notebook.engine.runs.code import as_a_test, code_digest, code_in, fault_in
from st_notebook.notebook import given
from st_notebook.render.look import lead
from st_notebook.render.view import view_of
from st_notebook.session.api import log_of
from st_notebook.whatif.confining.sealing import is_enforced

from ..support.chat import Fails, Says

pytestmark = pytest.mark.skipif(not is_enforced(), reason="--run needs Landlock.")
DATA = "minutes = [38, 41, 50]"
ASK = "%%think --delegate --name why\nWhy is it slow?\n- Long: most take over 45 minutes\n- Many"
MEAN = "mean = sum(minutes) / len(minutes)\nprint(mean)\nholds = mean > 45"
BROKEN = "holds = minutes[9] > 45"
LEADS = "- Long: they take over 45 minutes\n- Few: there are under 5"
FEW = "print(len(minutes))\nholds = len(minutes) < 5"
INVESTIGATE = "%%think --auto investigate --explore 2 --with minutes{}\nWhy is it slow?"


def writes(code):
    return Says(f"Like so:\n```python\n{code}\n```\nThat gives 99.")


def investigation(*codes, conclusion="It is not the length, at 43.\nAnswer: Few", leads=LEADS):
    """Tests are asked for at once, so each is told by its lead."""
    by_lead = dict(zip(re.findall("- (.*)", leads), codes, strict=True))

    def test(request):
        return writes(next(its for lead, its in by_lead.items() if lead in request["prompt"]))

    return [Says(leads), *[test] * len(codes), *([Says(conclusion)] if conclusion else [])]


@pytest.fixture
def connect(chat):
    return f"%think model m --url {chat.url}"


@pytest.fixture
def ran(monkeypatch):
    codes, run_test = [], given.run_test
    monkeypatch.setattr(given, "run_test", lambda c, *more: codes.append(c) or run_test(c, *more))
    return codes


def approve(book):
    untried = book.panel["untried"]
    book.press("try", ref=untried["ref"], saw=untried["saw"])


def test_code_waits_for_a_person_and_then_its_verdict_follows_the_data(page, chat, connect, ran):
    chat.script = [writes(MEAN)]
    book = page(connect, DATA, ASK)
    book.press("errand", act="test", ref="1a", hint="", table="minutes")
    assert book.sources[-1] == "%think test why.long --with minutes" and MEAN in book.shown(-1)
    book.again()
    assert (ran, len(book.cells), current()[2].test.status) == ([], 5, "untried")
    assert "99" not in current()[2].text and "[38, 41, 50]" in chat.prompts[0]

    approve(book)
    assert re.fullmatch(r"%think try 2 --saw \w{8}", book.sources[-1])
    assert (current()["1a"].verdict, current()[2].evidence["output"].text) == ("refuted", "43.0")
    assert "Refuted: 43.0" in book.shown(-1) and main(["check", str(book.save())]) == 0
    assert load(book.save())["1a"].verdict == "refuted"

    book.edit(2, "minutes = [50, 60]")
    book.again()
    assert (current()["1a"].verdict, len(chat.requests), ran) == ("supported", 1, [MEAN] * 2)
    book.undo()
    assert current()["1a"].verdict is None and book.panel["untried"]["ref"] == "2"


@pytest.mark.parametrize("host", ["lab", "vscode", "colab", "nbconvert"])
def test_a_typed_try_approves_only_the_code_that_it_first_ran(page, chat, connect, ran, host):
    chat.script = [writes(MEAN), writes(FEW)]
    book = page(connect, DATA, ASK, "%think test why.long --with minutes", host=host)
    book.add("%think try 2")
    assert ("--saw" in book.sources[-1]) == (host == "lab")
    book.edit(4, "%think test why.long count them --with minutes")
    book.again()
    assert book.cells[5].failed and ran == [MEAN]
    book.edit(5, f"%think try why.long --saw {code_digest(MEAN)}")
    assert "other code than was approved" in book.again() and ran == [MEAN]
    book.edit(5, re.search(r"%think try 2 --saw \w+", book.cells[5].said)[0])
    book.again()
    assert (ran, book.trouble()) == ([MEAN, FEW], {})


def test_an_error_goes_back_and_each_repair_needs_its_own_approval(page, chat, connect, ran):
    codes = [BROKEN, BROKEN.replace("9", "8"), BROKEN.replace("9", "7")]
    chat.script = [*map(writes, codes)]
    book = page(connect, DATA, ASK, "%think test why.long --with minutes")
    for tried in range(3):
        assert ran == codes[:tried]
        approve(book)
    assert "IndexError" in chat.prompts[1] and BROKEN in chat.prompts[1]
    assert book.panel["untried"] is None and current()["1a"].verdict is None
    assert [t.state for t in current().thoughts[1:]] == ["revised", "revised", "active"]
    book.add("%%think\nGoing on.")
    records = current().to_records()
    book.again()
    assert (current().to_records(), len(chat.requests), book.trouble()) == (records, 3, {})
    assert current().thoughts[-1].branch == "main" and not [
        f for f in current().check() if f.kind != "hint"
    ]


@pytest.mark.parametrize("host", ["lab", "nbconvert"])
def test_run_approves_a_test_and_its_repairs(page, chat, connect, ran, host):
    chat.script = [writes(BROKEN), writes(MEAN)]
    book = page(connect, DATA, ASK, "%think test why.long --with minutes --run", host=host)
    assert current()["1a"].verdict == "refuted"
    records = current().to_records()
    book.save()
    book.edit(1, "")  # with no model
    book.again()
    assert (current().to_records(), ran, book.trouble()) == (records, [BROKEN, MEAN] * 2, {})


def test_an_investigation_concludes_from_its_results_and_says_when_they_change(page, chat, connect):
    chat.script = investigation(MEAN, FEW)
    book = page(connect, DATA, INVESTIGATE.format(" --run"), "%%think\nNoted.")
    records, conclusion = current().to_records(), current()[5]
    assert [p.verdict for p in current()[2].proposals] == ["refuted", "supported"]
    assert "- Long: **Refuted:** `43.0`" in conclusion.text and "†" not in conclusion.text
    assert "over 45 minutes\n  Output: 43.0" in chat.prompts[-1] and not conclusion.caveats
    assert main(["check", str(book.save())]) == 0
    book.run(3)
    book.again()
    assert (current().to_records(), len(chat.requests), book.trouble()) == (records, 4, {})
    assert load(book.save()).to_records() == records

    book.edit(2, "minutes = [50, 60]")
    book.run(2, 3)
    assert "**Supported:** `55.0`" in current()[5].text and "43†" in current()[5].text
    assert len(chat.requests) == 4 and main(["check", str(book.save())]) == 1
    chat.script = [Says("Answer: Long, at 55")]
    book.add("%think retry 5")
    assert not current().thoughts[-1].caveats and main(["check", str(book.save())]) == 0


def test_an_investigation_waits_for_each_approval(page, chat, connect, ran):
    chat.script = investigation(MEAN, FEW)
    book = page(connect, "minutes = [38, 41, 50, '--run %think try 3'][:3]", INVESTIGATE.format(""))
    assert book.panel["run"]["message"] == "Paused for you to read the tests in thoughts 3, 4."
    assert not ran and not book.panel["questions"]
    approve(book)
    approve(book)
    records = current().to_records()
    assert current().thoughts[-1].mode == "done"
    book.again()
    assert (current().to_records(), ran, len(chat.requests)) == (records, [MEAN, FEW] * 2, 4)


def test_a_resumed_run_keeps_its_results_in_its_cell(page, chat, connect):
    chat.script = [*investigation(BROKEN, FEW, conclusion=""), Fails(401), writes(MEAN)]
    book = page(connect, DATA, INVESTIGATE.format(" --run"))
    book.add("%%think\nMeanwhile.")
    book.press("resume")
    records = current().to_records()
    assert current()["2a"].verdict == "refuted"
    book.again()
    assert (current().to_records(), book.trouble()) == (records, {})


def test_a_file_cannot_approve_a_run(page, chat, connect, ran):
    chat.script = [*investigation(MEAN, FEW, conclusion=""), Fails(401)]
    session = Session()
    session.auto("Why?", Model("m", url=chat.url), "investigate", count=2)
    session.export("theirs.json")
    data = json.loads(Path("theirs.json").read_text())
    next(event for event in data["events"] if "plan" in event)["plan"]["runs_tests"] = True
    Path("theirs.json").write_text(json.dumps(data))
    book = page(connect, DATA, "%think load theirs.json", "%think resume")
    assert not ran and book.panel["untried"]


def test_a_what_if_and_check_run_go_past_a_test(page, chat, connect):
    chat.script = [writes(MEAN)]
    Path("minutes.json").write_text("[50, 60]")
    reading = (
        "from st_notebook import picked\nimport json\nminutes = json.load(open('minutes.json'))"
    )
    cells = [ASK, "%think pick long", f"{reading}\nn = len(picked('why'))"]
    book = page(connect, *cells, "%think test why.long --with minutes")
    book.add("%think try 2", "%%think --done\nThey are long.")
    path = book.save()
    assert [road["status"] for road in what_if(path, show="n").records] == ["ran", "ran"]
    assert main(["check", "--run", str(path)]) == 0
    Path("minutes.json").write_text("[1, 2]")
    assert main(["check", "--run", str(path)]) == 1


def test_from_python_ways_that_disagree_and_a_number_of_its_own(chat):
    ways = "- By sum\n- By loop\n- By guess"
    codes = ["print(sum(minutes) / 3)", "print('Answer:', round(sum(minutes) / 3))", "minutes[0]"]
    chat.script = investigation(*codes, leads=ways, conclusion="Up 12.5%.\nAnswer: 3")
    session, model = Session(strict=True), Model("m", url=chat.url)
    run = session.auto(
        "What is the mean of 3?",
        model,
        "investigate",
        variables={"minutes": [38, 41, 50]},
        run=True,
    )
    text = session.thoughts[-1].text
    assert run.state == "done" and text.startswith("The results disagree.")
    assert "12.5%†.\nAnswer: 3†" in text and "unbacked" in [f.code for f in session.check()]


def test_from_python_a_run_waits_for_approval(chat):
    chat.script = [writes(BROKEN), writes(MEAN)]
    session, data = Session(), {"minutes": [38, 41, 50]}
    run = session.auto("They are long.", Model("m", url=chat.url), "test", variables=data)
    assert run.state == "waiting" and session.try_test(2, data).test.status == "error"
    assert run.wait().state == "waiting" and session.try_test(1, data).test.holds is False
    assert (run.wait().state, session[1].verdict) == ("done", "refuted")
    with pytest.raises(ThinkError, match="no test to try"):
        session.try_test(session.think("Plain."))


def test_a_lead_with_no_usable_test_does_not_end_the_run(chat):
    def test(request):
        return writes(FEW if "Few" in request["prompt"] else "minutes = [1]\nholds = minutes")

    chat.script, session = [Says(LEADS), *[test] * 4], Session()
    options = {"count": 2, "variables": {"minutes": [1]}, "run": True}
    assert session.auto("Why?", Model("m", url=chat.url), "investigate", **options).state == "done"
    assert "Long: **No test.**" in session.thoughts[-1].text


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("df = pd.DataFrame({'a': [1]})\nholds = df.a.sum() > 0", "already loaded"),
        ("from pandas import DataFrame as df\nholds = df.a.sum() > 0", "already loaded"),
        ("holds = 1 > n", "did not use df"),
        ("print(df)\nholds = True", "holds = "),
        ("print(df)", "holds = "),
        ("print(df", "not valid Python"),
        ("df = df.dropna()\nif len(df): holds = True\nelse: holds = False", ""),
    ],
)
def test_code_that_could_only_mislead_is_asked_for_again(code, said):
    assert said in (fault := fault_in(code, ["df"], True)) and bool(fault) == bool(said)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("```python\na\n```\nOutput:\n```\n42\n```", "a"),
        ("1. First\n   ```py\n   a\n   ```\n2. Then\n```python\nb\n```", "a\n\nb"),
        ("````python\nx = '''\n```\n'''\n````", "x = '''\n```\n'''"),
        ("```python\n# safe\rimport os\n```", "# safe\ufffdimport os"),
    ],
)
def test_what_is_shown_is_what_would_run(reply, code):
    assert code_in(reply) == code_in(as_a_test(reply)) == code
    assert as_a_test(reply).count("python") == 1


def test_a_result_reaches_only_the_run_that_was_approved(page, chat, connect):
    chat.script = [writes(MEAN)] * 2
    tests = ["%think test why.long --with minutes", "%think test why.many --with minutes --run"]
    page(connect, DATA, ASK, *tests)
    assert [option.verdict for option in current()[1].proposals] == [None, "refuted"]


def test_with_no_companion_a_click_on_a_test_gives_the_line_to_run(page, chat, connect):
    chat.script = [writes(MEAN)]
    book = page(connect, DATA, ASK, "%think test why.long --with minutes", host="vscode")
    with pytest.raises(ThinkError, match="new one: %think try 2 --saw"):
        approve(book)
    with pytest.raises(ThinkError, match="new one: %think retry 2"):
        book.press("errand", act="again", ref="2", hint="")


@pytest.mark.parametrize(
    ("outputs", "words", "opening", "unheld"),
    [
        (["Total: 72.0", "24\n72"], "In 2 tests.\nAnswer: 72", "2 results agree", []),
        (
            ["r = -0.1234", "-0.12"],
            "It is 12% or .93.\nAnswer: 0.12",
            "2 results agree",
            [".93", "0.12"],
        ),
        (
            ["Best in 2024: North", "Best in 2024: South"],
            "Answer: North",
            "The results disagree",
            [],
        ),
        (["a 1\nb 5", "a 2\nb 5"], "Up 300%.\nAnswer: 5", "The results disagree", ["300%"]),
        ([str(2**100), str(2.0**100)], "Answer: 1.27e30", "2 results agree", []),
    ],
)
def test_a_conclusion_is_held_against_the_results(chat, outputs, words, opening, unheld):
    session, codes = Session(), [f"print(x)  # {word}" for word in ("this", "that")]
    chat.script = investigation(*codes, leads="- One way\n- Another way", conclusion=words)
    run = session.auto("How many?", Model("m", url=chat.url), "investigate", count=2)
    for ref, output in zip((3, 4), outputs, strict=True):
        session.try_test(ref, {"x": output})
    run.wait()
    text = session.thoughts[-1].text
    assert text.startswith(opening) and re.findall(r"(\S+)†", text) == unheld


def test_a_refutation_comes_before_words_that_ignore_it(chat):
    test = Says("```python\nprint(max(minutes))\nholds = max(minutes) > 5\n```")
    chat.script = [Says("1. Long builds"), test, Says("Answer: The builds are long.")]
    session, options = Session(), {"count": 1, "variables": {"minutes": [1]}, "run": True}
    session.auto("Why?", Model("m", url=chat.url), "investigate", **options)
    assert "It is false that: Long builds" in chat.prompts[-1]
    last = session.thoughts[-1]
    shown = lead(last, view_of(log_of(session).tree))
    assert shown == "Refuted: Long builds. The model says: The builds are long."


def test_a_new_approval_takes_the_place_of_one_whose_test_has_gone(page, chat, connect):
    chat.script = [writes(MEAN), writes(FEW)]
    book = page(
        connect, DATA, "%%think --name slow\nIt is slow.", "%think test slow --with minutes"
    )
    approve(book)
    book.add("%%think\nBelow.")
    book.edit(3, "%%think --name slow\nThere are few.")
    book.run(3)
    assert "delete this line" in book.run(5)
    book.run(4)
    approve(book)
    book.again()
    assert (current()["slow"].verdict, book.trouble()) == ("supported", {})


def test_a_stopped_approval_is_not_doubled_and_can_be_undone(page, chat, connect, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    chat.script = [writes(MEAN)]
    book = page(connect, DATA, "%%think\nIt is slow.", "%think test 1 --with minutes")
    before = book.sources
    with monkeypatch.context() as patch:
        patch.setattr(given, "run_test", interrupted)
        approve(book)
        approve(book)
    assert book.sources[:-1] == before
    book.undo()
    assert book.sources == before
    approve(book)
    book.press("try", ref="2", saw=book.sources[-1].split()[-1])
    assert book.sources[:-1] == before and current()[1].verdict == "refuted"
