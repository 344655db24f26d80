"""A model's run, from cells."""

import threading

import pytest

from st_notebook import current
from st_notebook.session.api import log_of
from st_notebook.workbench.partner import words_of

from ..support import eventually
from ..support.chat import Fails, Says

AUTO = "%%think --auto --name plan\nHow do we halve the build time?"


@pytest.fixture
def cells(chat):
    return [f"%think model m --url {chat.url}", AUTO]


def click_and_wait(shell, ref):
    before = len(current().thoughts)
    shell.click(ref)
    eventually(lambda: len(current().thoughts) > before)


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("clicks", [[], ["2b"], ["2b", "3c"]])
def test_run_all_again_makes_no_request(shell, chat, cells, ids, clicks):
    assert "Paused for your pick" in shell.run_all(cells)
    for ref in clicks:
        click_and_wait(shell, ref)
    before, asked = shell.shape, len(chat.requests)
    shell.run_all(cells)
    assert shell.shape == before
    shell.restart()
    shell.run_all(cells, ids)
    assert (shell.shape, len(chat.requests)) == (before, asked)
    if clicks == ["2b"]:
        click_and_wait(shell, "3a")
        assert current()[4].mode == "done"


def test_answers_replay_for_a_colleague_with_no_model(shell, chat, cells, monkeypatch):
    new = "%think new --answers answers.json"
    shell.run_all([new, cells[0] + " --chooser model", AUTO])
    before = shell.shape
    monkeypatch.setenv("ST_NOTEBOOK_STORE", ":memory:")
    shell.restart()
    assert "remembered" in shell.run_all([new, "pass", AUTO])
    assert shell.shape == before


def test_an_edited_question_is_asked_afresh(shell, chat, cells):
    shell.run_all(cells)
    assert "starts again" in shell.run(AUTO + " And the cost?", "c1")
    assert len(current().thoughts) == 2 and "And the cost?" in chat.prompts[-1]


def test_case_and_spacing_are_no_new_question_and_spelling_is(shell, chat, cells):
    shell.run_all(cells)
    click_and_wait(shell, "2b")
    cells[1] = AUTO.replace("halve", " HALVE")
    shell.restart()
    shell.run_all(cells)
    assert (shell.parents["3"], len(chat.requests)) == (["2b"], 2)
    assert "starts again" in shell.run(AUTO.replace("halve", "half"), "c1")
    assert (len(current().thoughts), len(chat.requests)) == (2, 3)


def test_a_pick_goes_to_the_model_that_is_connected_now(shell, chat, cells):
    shell.run_all([*cells, f"%think model other --url {chat.url}", "%think pick 2a"])
    assert [request["model"] for request in chat.requests] == ["m", "other"]


def test_retry_adds_options_once(shell, chat, cells):
    cells.append("%think retry 2 don't buy hardware")
    shell.run_all(cells)
    assert len(current()[2].proposals) == 6
    assert "don't buy hardware" in chat.prompts[-1] and current()["2a"].text in chat.prompts[-1]
    shell.restart()
    shell.run_all(cells)
    assert (len(current()[2].proposals), len(chat.requests)) == (6, 2)


def test_a_fault_stops_run_all_and_resume_goes_on(shell, chat, cells):
    assert "%think model" in shell.refused(AUTO)
    shell.run(cells[0] + " --chooser model")
    assert "no variable" in shell.refused("%%think --auto --with missing\nWhy?")
    assert current().thoughts == []
    chat.script = [None, Fails(401)]
    assert "%think resume" in shell.refused(AUTO)
    assert len(current().thoughts) == 2
    shell.run("%think resume")
    assert [t.mode for t in current().thoughts] == ["continue", "delegate", "delegate", "done"]


def in_mid_sentence(chat, release):
    """Has the next reply pause after its first words, and returns a wait for that."""
    chat.script = [Says(["Half a ", lambda: release.wait(60), "thought.\n- A\n- B\n- C"])]
    return lambda: eventually(lambda: "Half a" in str(words_of(log_of(current()))))


def test_stop_drops_the_answer_on_its_way(shell, chat, cells):
    shell.run_all(cells)
    release = threading.Event()
    heard = in_mid_sentence(chat, release)
    shell.click("2a")
    heard()
    assert "Stopped" in shell.run("%think stop")
    release.set()
    eventually(lambda: current().stats()["model_requests"] == 2)
    assert len(current().thoughts) == 2 and words_of(log_of(current())) == []
    shell.run("%think resume")
    assert shell.parents["3"] == ["2a"]


def test_a_changed_pick_ends_the_request_for_the_old_one(shell, chat, cells):
    shell.run_all(cells)
    release = threading.Event()
    heard = in_mid_sentence(chat, release)
    shell.click("2a")
    heard()
    click_and_wait(shell, "2b")
    release.set()
    assert shell.parents["3"] == ["2b"] and len(current().thoughts) == 3


def test_a_model_connected_during_a_request_gets_the_next(shell, chat, cells):
    shell.run_all(cells)
    release = threading.Event()
    heard = in_mid_sentence(chat, release)
    shell.click("2a")
    heard()
    shell.run(f"%think model other --url {chat.url}")
    release.set()
    eventually(lambda: len(current().thoughts) == 3)
    click_and_wait(shell, "3a")
    assert [request["model"] for request in chat.requests] == ["m", "m", "other"]


def test_a_question_under_a_dropped_pick_no_longer_waits(page, chat, cells):
    book = page(*cells)
    book.click("2a")
    book.click("2b")
    assert [q["ref"] for q in book.panel["questions"] if q["waiting"]] == ["4"]
    assert "3" not in [q["ref"] for q in book.panel["questions"]]
    book.click("4a")
    assert book.panel["run"]["state"] == "done" and not book.add("%think require")
    book.undo()
    assert book.panel["run"]["state"] == "waiting" and len(current().thoughts) == 4


def test_swapped_words_are_another_question(shell, chat, cells):
    ask = "%%think --auto --rounds 1\nShould we move from {} to {}?"
    shell.run_all([cells[0] + " --chooser model", ask.format("Postgres", "MySQL")])
    assert "starts again" in shell.run(ask.format("MySQL", "Postgres"), "c1")
    assert len(chat.requests) == 6


def test_an_interrupt_keeps_what_was_made(kernel, chat, cells):
    release = threading.Event()

    def interrupt(request):
        kernel.manager.interrupt_kernel()
        release.wait(60)

    chat.script = [None, None, interrupt]
    kernel.run(cells[0] + " --chooser model")
    result = kernel.attempt(AUTO)
    release.set()
    assert not result.ok and "%think resume" in result.text and "Traceback" not in result.text
    assert kernel.value("len(current().thoughts)") == 2
    kernel.run("%think resume")
    assert kernel.value("current().thoughts[-1].mode") == "done"


@pytest.mark.parametrize("counted", [True, False])
def test_stats_say_whose_token_count_it_is(shell, chat, cells, counted):
    chat.usage = counted
    shell.run_all(cells)
    figures = current().stats()
    assert figures["proposals"] == 3
    assert (figures["model_prompt_tokens"] == 100, figures["model_tokens_estimated"]) == (
        counted,
        not counted,
    )
