"""One verdict: `check`, `require`, `compare` and the exports agree, and pass nothing in doubt."""

import json
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from st_notebook import Session, current, load
from st_notebook.cli import main
from st_notebook.engine.doubts import doubts_of
from st_notebook.files.exports import EXTENSIONS
from st_notebook.notebook.state import kernel_state
from st_notebook.notebook.verbs import VERBS
from st_notebook.page import typed
from st_notebook.page.drafts import new_cell

from ..support import SAMPLES
from ..support.generated import random_session
from ..support.stories import LOAD

ASK = "%%think --delegate --name cause\nWhy?\n- Threshold\n- Imbalance"
SMALL = '%%think --holds "x < 5"\nx is small.'
DONE = "%%think --done\nShip it."
WARNING = "vouched for"


@pytest.fixture
def check(capsys):
    """The exit status, and each fault's code with the cell or thought that it names."""

    def run(path):
        status = main(["check", str(path), "--json"])
        found = json.loads(capsys.readouterr().out)
        faults = (f for f in found if f["kind"] != "hint")
        return status, [(f["code"], f["thought"] or f["message"].split(":")[0]) for f in faults]

    return run


def written(*cells):
    """A notebook with no outputs."""
    book = nbformat.v4.new_notebook()
    book.cells = [nbformat.v4.new_code_cell(c) if isinstance(c, str) else c for c in (LOAD, *cells)]
    nbformat.write(book, "plain.ipynb")
    return Path("plain.ipynb")


@pytest.mark.parametrize("host", ["lab", "vscode"])
def test_an_edited_claim_is_named_until_it_runs_again(page, check, host):
    book = page("x = 1", SMALL, DONE, host=host)
    assert check(book.save()) == (0, [])
    book.edit(2, SMALL.replace("<", ">"))
    assert check(book.save()) == (2, [("edited", "cell 3 (“x is small.”)")])
    book.run(2)
    assert check(book.save()) == (1, [("claim-fails", 1)])


def test_a_live_page_knows_of_edited_and_unrun_cells(page):
    book = page("x = 1", SMALL, DONE, "%think require", "%think export out.md")
    book.edit(2, SMALL.replace("<", ">"))
    assert "Edited since it ran" in book.run(4)
    assert WARNING in book.run(5) and WARNING in Path("out.md").read_text().split("##")[0]
    book.edit(2, SMALL)
    book.insert(3, "%%think\nNever run.")
    assert "“Never run.”): It has not run" in book.run(5)
    book.move(3, 6)
    book.run(4, 5)
    assert book.trouble() == {} and WARNING not in Path("out.md").read_text()


def test_a_restart_does_not_clear_a_gap(page):
    book = page("x = 1", SMALL, "%%think\nAlso.", "%think pick nothing")
    book.edit(3, "%%think\nOtherwise.")
    book.restart()
    book.run(0)
    assert [finding.code for finding in current().check()] == ["edited", "raised"]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_every_export_says_what_cannot_be_vouched_for(page, check, capsys, extension):
    book = page("x = 1", SMALL, DONE)
    assert main(["export", str(book.save()), f"sound{extension}"]) == 0
    book.edit(2, SMALL.replace("small", "<b>\\N small"))
    assert main(["export", str(book.save()), f"out{extension}"]) == 0
    assert "cell 3" in capsys.readouterr().err
    sound, out = (Path(f"{name}{extension}").read_bytes() for name in ("sound", "out"))
    if extension in (".json", ".ipynb"):
        assert (check(f"sound{extension}")[0], check(f"out{extension}")[0]) == (0, 2)
    elif extension == ".png":
        assert out[20:24] > sound[20:24]  # its height
    elif extension != ".jsonl":  # which has only calls
        assert b"Edited since" in out and b"Edited since" not in sound and b"<b>\\N" not in out


def test_loading_a_file_does_not_launder_it(page, check):
    book = page("x = 1", SMALL, DONE)
    book.edit(2, SMALL.replace("<", ">"))
    book.save()
    second = page("%think load notebook.ipynb", "%think export out.json", name="second.ipynb")
    assert check("out.json")[0] == check(second.save())[0] == 2
    with pytest.warns(UserWarning, match="Edited since"):
        assert [finding.kind for finding in load("out.json").check()] == ["unverified"]


def test_cells_that_raised_under_allow_errors_are_named(check):
    raising = [
        "%%think --holds '18 >= minimum'\nOld enough.",
        "%%think --evidence nowhere\nSee.",
        "%think pick cause.neither",
        "%think pcik 1a",
        "1 / 0\n%think pick 1a",
        "from st_notebook import current\ncurrent().think('Half.')\n1 / 0",
        "x = 1\n%%think\nToo late.",
    ]
    path = written("minimum = '24'", ASK, "1 / 0", *raising, "%think export out.json")
    run = [sys.executable, "-m", "nbconvert", "--execute", "--inplace", "--allow-errors", path]
    subprocess.run(run, check=True, capture_output=True)
    status, faults = check(path)
    assert (status, [code for code, _ in faults]) == (2, ["raised"] * len(raising))
    assert [int(where.split()[1]) for _, where in faults] == list(range(5, 12))
    assert [code for code, _ in check("out.json")[1]] == ["raised"] * len(raising)


def test_a_claim_that_raises_on_a_second_run_does_not_keep_its_pass(page, check):
    book = page("x = 1", SMALL, "x = '1'")
    book.run(2)
    assert check(book.save()) == (2, [("raised", "cell 3 (“x is small.”)")])


def test_a_mistake_at_a_prompt_leaves_no_gap(shell):
    shell.refused("%think pick nothing")
    shell.run("%%think\nOne.")
    shell.run("%think require")
    assert current().check() == []


def test_a_failed_look_does_not_stop_require(page):
    book = page(ASK, "%think require", "%think help nothing", "%think pick 1a", "%think require")
    assert sorted(book.trouble()) == [2, 3]


PICKS = "<<<<<<< local\n%think pick 1a\n=======\n%think pick 1b\n>>>>>>> remote"
MARKER = '<span style="color:red"><b>{}</b></span>'


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        ([PICKS], "conflict"),
        ([PICKS.replace("\n", "\r\n")], "conflict"),
        (["%%think\n<<<<<<< local\nYes.\n=======\nNo.\n>>>>>>> remote"], "conflict"),
        ([nbformat.v4.new_markdown_cell(MARKER.format("<<<<<<< local")), DONE], "conflict"),
        (["%think pick 7a"], "left-out"),
        (["%think pcik 1a"], "left-out"),
        (["%think confirm"], "left-out"),
        (["x = 1\n%%think\nToo late."], "left-out"),
        (["if x:\n    %think pick 1a"], "needs-run"),
        (["%think score cause table"], "needs-run"),
        (["current().pick('1a')"], "needs-run"),
    ],
)
def test_what_cannot_be_read_from_its_text_is_named(check, cells, code):
    status, ((found, where),) = check(written(ASK, *cells))
    assert (status, found, where.split()[:2]) == (2, code, ["cell", "3"])


def test_neither_side_of_a_conflict_wins():
    with pytest.warns(UserWarning, match="conflict markers"):
        assert load(written(ASK, PICKS))[1].picks == ()


def test_plain_cells_with_no_outputs_pass(check):
    looks = "if x:\n    %think stats\n%think export a.md\n%think"
    assert check(written(ASK, "  %think pick 1a", DONE, looks)) == (0, [])


def test_the_reader_knows_every_verb():
    read = {"new", "pick", "add", "confirm", "undo"}
    assert read | {*typed.NEED_A_KERNEL, *typed.ADD_NOTHING} == set(VERBS)


@pytest.mark.parametrize(
    ("cells", "faults"),
    [
        (["%%think --refutes 1a\nNo.", DONE], [("refuted", 3)]),
        (["%%think --refutes 1a\nNo.", "%%think --supports 1a\nYes.", DONE], [("disputed", 4)]),
        ([DONE, "%think pick 1b"], [("not-taken", 2)]),
        (["n = {'Threshold': 1, 'Imbalance': 2}\n%think score 1 n", DONE], [("outdated", 1)]),
        ([DONE, "%think pick 1b", "%%think --done\nThe other."], []),
        (["%%think\nSo.", "%%think --revise 1\nWhy, though?", DONE], []),
        (["%%think --from 1b --refutes 1b\nNot this.", "%%think --merge\nSo.", DONE], []),
    ],
)
def test_require_and_check_agree_on_a_conclusion(page, check, cells, faults):
    book = page(ASK, "%think pick 1a", *cells)
    assert check(book.save()) == (1 if faults else 0, faults)
    assert book.trouble() == {}
    book.add("%think require")
    assert bool(book.trouble()) == bool(faults)


def test_require_does_not_miss_what_a_click_saw_further_down(page):
    scores = "n = {'Threshold': 1, 'Imbalance': 2}\n%think score 1 n"
    judges = ["%%think --from 1 --supports 1b\nYes.", "%think require", "%%think --refutes 1b\nNo."]
    book = page(ASK, *judges, scores)
    book.click("1a")
    book.again()
    assert book.sources[2].startswith("%think pick") and book.trouble() == {}


SCORE = "n = {'Threshold': 2, 'Imbalance': 1}\n%think score 1 n"


def test_confirming_unblocks_run_all_and_clears_the_conclusions_output(page, check):
    book = page(ASK, SCORE, "%think pick 1a", "%think require", DONE, "%think require")
    book.edit(2, SCORE.replace("2", "0"))
    book.run_all()
    assert sorted(book.trouble()) == [4, 6]
    book.press("confirm", ref="1")
    book.again()
    assert (book.trouble(), check(book.save())) == ({}, (0, []))
    assert "doubt" not in book.shown(5) and len(book.sources) == 7
    book.edit(2, SCORE)
    book.run_all()
    for cell in book.cells[3:]:  # as when Run All stops above them
        cell.outputs.clear()
    assert check(book.save())[0] == 1


def test_a_new_conclusion_goes_above_a_closing_require(page):
    book = page(ASK, "%think pick 1a", DONE, "%think require")
    book.click("1b")
    page = kernel_state().page
    _, after = new_cell(page.built.session(page.latest), current()["1b"], "conclude", anywhere=True)
    assert book.sources[book.index(after) + 1] == "%think require"


def test_forgetting_a_session_does_not_pass_its_cells(page):
    book = page("%think new Gone", "x = 9", SMALL)
    assert "no longer count" in book.add("%think forget Gone")
    assert "has not run" in book.add("%think require")


def test_a_refused_export_is_no_gap_and_a_stop_at_require_is(page, check):
    Path("mine.md").write_text("Mine.")
    book = page(ASK, "%think export mine.md")
    assert list(book.trouble()) == [2] and check(book.save()) == (0, [])
    book.add("%think require")
    assert check(book.save()) == (2, [("raised", "cell 4 (%think require)")])


def test_an_earlier_conclusion_that_still_stands_is_judged_too():
    session = Session()
    session.delegate("Which?", ["A", "B"])
    session.pick("1a")
    first = session.done("A.")
    session.branch("A can't work.", origin=1, refutes="1a")
    session.done("Something else.")
    assert [(f.code, f.thought) for f in session.check() if f.kind == "rule"] == [("refuted", 2)]
    session.revise("Not A.", first)
    assert [f for f in session.check() if f.kind == "rule"] == []


@pytest.mark.parametrize("seed", range(60))
def test_a_last_conclusion_in_doubt_never_passes(seed):
    session = random_session(seed)
    doubts = {doubt.code for doubt in doubts_of(session.done("So.", name="end"))} - {"stale"}
    assert doubts <= {finding.code for finding in session.check() if finding.kind == "rule"}


def test_check_only_reads(page):
    book = page("p = 0.4", '%%think --format --holds "p < 0.05"\nSignificant (p = {p}).')
    assert "claim-fails" in book.add("p = 0.001", "%think check")
    assert current()[1].claim.values == load(book.save())[1].claim.values == (("p", "0.4"),)


def test_a_damaged_log_or_notebook_does_not_pass(check):
    call = {"thought": "One.", "thoughtNumber": 1, "totalThoughts": 1, "nextThoughtNeeded": False}
    Path("log.jsonl").write_text(f"{json.dumps(call)}\n")
    assert check(".") == (0, [])
    Path("empty.ipynb").touch()
    assert check(".")[0] == 2
    Path("log.jsonl").write_text(f'{json.dumps(call)}\n{{"thought": "Tw\n')
    assert check("log.jsonl")[0] == 2


def test_a_notebook_saved_by_the_last_release_is_judged_too(check):
    assert check(SAMPLES / "steps-v1.ipynb") == (0, [])
    assert check(SAMPLES / "steps-v1-raised.ipynb") == (2, [("raised", "cell 3 (“Old enough.”)")])
