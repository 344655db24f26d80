"""What can be asked about one node, and `Model.ask`: each is a step of the page."""

from pathlib import Path

import pytest

from st_notebook import Model, ThinkError, current, load

from ..support.chat import Fails, Says, scripted
from ..support.stories import parents

ASK = "%%think --delegate --name way\nWhich way?\n- Cache\n- Split"
HOSTS = ["lab", "vscode", "colab"]


@pytest.fixture
def connect(chat):
    return f"%think model m --url {chat.url}"


@pytest.mark.parametrize("host", HOSTS)
def test_each_errand_lasts_through_run_all_with_no_request(page, chat, connect, host):
    book = page(connect, ASK, "%%think\nMeanwhile.", host=host)
    for act, ref in (("challenge", "1a"), ("deepen", "2"), ("test", "1b"), ("challenge", "1a")):
        book.press("errand", act=act, ref=ref, hint="it's $5 --done")
    book.press("errand", act="more", ref="1", hint="")
    records = current().to_records()
    assert [parents(records)[ref] for ref in "3456"] == [["1a"], ["2"], ["1b"], ["1a"]]
    lines = [thought.branch for thought in current().thoughts[2:]]
    assert lines == ["objection", "main", "test", "objection-2"]
    assert len(current()[1].proposals) == 5
    assert "Challenge this: Cache\n\nBear in mind: it's $5 --done" in chat.prompts[0]
    book.again()
    assert (current().to_records(), len(chat.requests), book.trouble()) == (records, 5, {})
    assert load(book.save()).to_records() == records
    assert not Path("was-run").exists()


@pytest.mark.parametrize("host", HOSTS)
def test_undo_takes_an_errand_back(page, connect, host):
    book = page(connect, ASK, host=host)
    book.press("errand", act="challenge", ref="1", hint="")
    book.undo()
    book.again()
    assert len(current().thoughts) == 1


@pytest.mark.parametrize("aside", ["%think challenge way.cache", "%%think --auto challenge\nSure?"])
def test_the_next_thought_does_not_follow_an_objection(page, connect, aside):
    page(connect, ASK, "%think pick split", aside, "%%think\nGoing on.")
    assert current().thoughts[-1].branch == "main"


def test_more_options_sees_the_data_and_gives_the_bar_back(page, chat, connect):
    book = page(connect, "minutes = [38, 41]", "%%think --auto --with minutes\nHow?")
    for message in ("First.", "Second."):
        chat.script = [Fails(400, message)]
        book.press("errand", act="more", ref="2", hint=message)
        assert message in book.panel["run"]["message"] and "[38, 41]" in chat.prompts[-1]
    book.click("2a")
    assert book.panel["run"]["message"] == "Paused for your pick on thought 3."


def test_an_error_goes_once_the_run_goes_on(page, chat, connect):
    chat.script = [Fails(401, "Bad key.")]
    book = page(connect, "%%think --auto\nHow?")
    assert book.cells[2].failed and book.cells[2].said.count("Bad key.") == 1
    book.press("resume")
    assert "Bad key." not in book.shown(2) and len(current().thoughts) == 2
    assert "UsageError" in book.add("%think pick nothing")


def test_a_vote_replays(page, chat, connect):
    chat.script = [Says(f"Answer: {answer}") for answer in "17277"]
    book = page(connect, "%%think --auto vote\nHow many?")
    records = current().to_records()
    book.again()
    assert (current().to_records(), len(chat.requests)) == (records, 5)
    assert current().thoughts[-1].confidence == 0.6


def test_ask_is_remembered_and_the_same_again_is_a_new_sample(page, chat, monkeypatch):
    chat.script = [Says(f"<think>Hm.</think>{word}") for word in "abcd"]
    start = f"from st_notebook import Model\nmodel = Model('m', url='{chat.url}')"
    book = page(start, "first = model.ask('Hi', n=2)", "second = model.ask('Hi') + model.ask('Ho')")
    names = book.shell.names
    said = names["first"] + names["second"]
    assert sorted(said) == [*"abcd"] and names["model"].tokens == 440
    assert current().stats()["model_requests"] == 4
    book.run(3, 2)
    assert names["first"] + names["second"] == said
    book.save()
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("ST_NOTEBOOK_STORE", ":memory:")
        book.again()
    assert (names["first"] + names["second"], len(chat.requests)) == (said, 4)


def test_ask_outside_a_notebook(chat):
    model = Model("m", url=chat.url)
    assert model.ask("Hi") == model.ask("Hi") and chat.prompts == ["Hi", "Hi"]
    assert Model(function=scripted).ask("Hi") == ["Scripted thought."]
    assert Model(function=lambda *_: "Plain {words}.").ask("Hi", 2) == ["Plain {words}."] * 2
    chat.script = [Fails(401)]
    for mistake in (("Hi",), (" ",), ("Hi", 0), (None,)):
        with pytest.raises(ThinkError):
            model.ask(*mistake)
