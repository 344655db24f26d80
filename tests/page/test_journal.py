"""What cells don't hold comes back when they are run in a fresh kernel."""

import random
import shutil
from pathlib import Path

import pytest

from st_notebook import current

from ..support import SAMPLES
from ..support.stories import STORY, STORY_PARENTS

CELLS = STORY[1:-1]


def tell_story(shell, first=()):
    shell.run_all([*first, *CELLS[:2]])
    shell.click("2b", reason="Slow log")
    shell.run_all([*first, *CELLS])
    return shell.shape


@pytest.mark.parametrize("ids", [True, False])
def test_a_click_and_its_reason_are_remembered(shell, ids):
    told = tell_story(shell)
    for _ in range(2):
        shell.restart()
        assert "Remembered pick: Database" in shell.run_all(CELLS, ids)
        choice = current()[2].choice
        assert (shell.shape, choice.reason) == (told, "Slow log")


def test_a_partial_run_forgets_nothing(shell):
    told = tell_story(shell)
    shell.restart()
    shell.run_all(CELLS[:1])
    shell.restart()
    shell.run_all(CELLS)
    assert shell.shape == told


def test_a_pick_changed_halfway_leaves_each_cell_where_it_was_written(shell):
    cells = [*CELLS[:3], "%%think\nThen the network."]
    shell.run_all(cells[:2])
    shell.click("2b")
    shell.run_all(cells[:3])
    shell.click("2a")
    shell.run_all(cells)
    shell.restart()
    shell.run_all(cells)
    assert (shell.parents["3"], shell.parents["4"]) == (["2b"], ["2a"])


def test_an_option_of_ones_own_is_remembered(shell):
    shell.run_all(CELLS[:2])
    shell.press("offer", ref="2", text="Cache: cold after the deploy", reason="")
    shell.restart()
    shell.run_all(CELLS[:3])
    assert (current()["2d"].label, shell.parents["3"]) == ("Cache", ["2d"])


def test_an_undone_click_is_forgotten(shell):
    shell.run_all(CELLS[:2])
    shell.click("2b")
    shell.press("undo")
    shell.restart()
    shell.run_all(CELLS[:2])
    assert current()["2b"].state == "open"


def test_a_cell_that_undid_a_click_takes_back_nothing_else_next_time(shell):
    cells = [*CELLS[:2], "%think undo"]
    shell.run_all(cells[:2])
    shell.click("2b")
    shell.run_all(cells)
    shell.restart()
    shell.run_all(cells)
    shell.run("%think undo", "c2")
    assert (current()["2b"].state, len(current().thoughts)) == ("open", 2)
    shell.click("2a")
    shell.restart()
    shell.run_all(cells)
    assert current()["2a"].state == "picked"


def test_a_changed_pick_still_leads_when_the_thought_after_it_is_undone(shell):
    one, two, slip, last = (f"%%think\n{text}" for text in ("One.", "Two.", "A slip.", "Last."))
    cells = [*CELLS[:2], one, two, slip, "%think undo", last]
    shell.run_all(cells[:3])
    shell.click("2a")
    shell.click("2c")
    shell.run_all(cells[:4])
    shell.click("2a")
    shell.run_all(cells)
    shell.restart()
    shell.run_all(cells)
    assert [shell.parents[ref] for ref in "346"] == [["2a"], ["2c"], ["2a"]]


def test_a_remembered_pick_follows_its_label(shell):
    asked = "%%think --delegate --name where\nWhere does the time go?"
    tell_story(shell)
    shell.restart()
    shell.run_all([CELLS[0], f"{asked}\n- Database: reworded\n- CDN"])
    assert current()["2a"].state == "picked"
    shell.restart()
    assert "no longer listed" in shell.run(f"{asked}\n- Network")


def test_a_reference_that_means_other_text_draws_a_note(shell):
    cells = ["%%think --explore\nWhich?\n- Tea\n- Coffee", "%%think --from 1a\nWhy not."]
    shell.run_all(cells)
    shell.restart()
    assert "1a now means “Coffee”" in shell.run_all(
        ["%%think --explore\n- Coffee\n- Tea", cells[1]]
    )


@pytest.mark.parametrize("first", ["%think new --fresh", "%think new Another title"])
def test_answers_belong_to_a_title_and_fresh_ignores_them(shell, first):
    tell_story(shell)
    shell.restart()
    shell.run(first)
    shell.run_all(CELLS[:2])
    assert current()["2b"].state == "open"


def test_the_answers_file_alone_serves_a_colleague(shell, monkeypatch):
    first = ["%think new Latency --answers answers.json --author Night shift"]
    told = tell_story(shell, first)
    saved = Path("answers.json").read_bytes()
    monkeypatch.chdir(shutil.copytree(".", "../copy"))
    monkeypatch.setenv("ST_NOTEBOOK_STORE", "empty.sqlite3")
    shell.restart()
    shell.run_all([*first, *CELLS], ids=False)
    assert (shell.shape, current()[2].choice.author) == (told, "Night shift")
    assert Path("answers.json").read_bytes() == saved


def test_version_1_answers_still_apply(shell):
    shutil.copy(SAMPLES / "answers-v1.json", "answers.json")
    shell.run_all(["%think new --answers answers.json", *CELLS])
    assert shell.parents == STORY_PARENTS


@pytest.mark.parametrize("content", ["", "<<<<<<< HEAD\n{}", '{"format": "other"}'])
def test_a_damaged_answers_file_is_refused_and_left_alone(shell, content):
    Path("answers.json").write_text(content)
    assert "answers.json: It" in shell.refused("%think new --answers answers.json")
    assert Path("answers.json").read_text() == content


def test_new_returns_to_a_title(shell):
    shell.run_all(["%think new One", "%%think\nFirst.", "%think new Two"])
    assert "1 thought" in shell.run("%think new One")
    shell.run("%think new One --fresh")
    assert current().thoughts == []


@pytest.mark.parametrize("verb", ["open {id}", "load saved.json"])
def test_a_session_is_carried_on_with_its_cells_recognised(shell, verb):
    told, id = tell_story(shell), current().id
    shell.run("%think export saved.json")
    shell.restart()
    assert id in shell.run("%think list")
    shell.run(f"%think {verb.format(id=id[:6])}")
    shell.run_all(CELLS)
    assert (shell.shape, current().id) == (told, id)


def test_an_unknown_first_thought_mentions_the_last_session(shell):
    tell_story(shell)
    id = current().id
    shell.restart()
    assert f"%think open {id}" in shell.run("%%think\nSomething new.", "elsewhere")


def test_forget_takes_the_answers_too(shell):
    tell_story(shell)
    shell.run(f"%think forget {current().id}")
    assert "No sessions" in shell.run("%think list")
    shell.run_all(CELLS[:2])
    assert current()["2b"].state == "open"


def test_a_bad_file_leaves_the_current_session(shell):
    told = tell_story(shell)
    Path("cut.json").write_text('{\n "format": "st-notebook-session",\n "events": [')
    assert "cut off" in shell.refused("%think load cut.json")
    assert shell.shape == told


def _random_cell(dice, number):
    refs = [row["ref"] for row in current().to_records()] or ["1"]
    options = [ref for ref in refs if not ref.isdigit()] or ["1a"]
    flags = dice.choice(
        ["", "", "", "--delegate", "--delegate", "--explore", f"--from {dice.choice(refs)}",
         "--branch main", f"--pick {dice.choice(options)}", "--merge", "--revise 1"]
    )  # fmt: skip
    listed = "\n- A\n- B\n- C" * (flags in ("--delegate", "--explore") and dice.random() < 0.8)
    if dice.random() < 0.1:
        return f"%think pick {dice.choice(options)}"
    return f"%%think {flags}\nStep {number}.{listed}"


@pytest.mark.parametrize("seed", range(60))
def test_any_mix_of_cells_and_clicks_comes_back(shell, seed):
    dice, cells = random.Random(seed), []
    for number in range(16):
        options = [row["ref"] for row in current().to_records() if row["kind"] == "proposal"]
        if options and dice.random() < 0.35:
            shell.click(dice.choice(options))
        elif shell.accepts(cell := _random_cell(dice, number), f"c{len(cells)}"):
            cells.append(cell)
    told = shell.shape
    for ids in (True, False):
        shell.restart()
        shell.run_all(cells, ids)
        assert shell.shape == told
