"""A typed note or pick reaches the agent and the question that it was made for, or nobody."""

import pytest

from st_notebook.storage.store import Store

from ..page.cells import HOSTS
from ..support import command
from ..support.peers import DELEGATION, ours

DONE = {"thought": "Finished.", "continuationMode": "done"}


@pytest.fixture(params=["kernel", "shell"])
def front(request):
    """A kernel has a workbench, and so an agent on show. A terminal has none."""
    return request.getfixturevalue(request.param)


def refusal(front, line):
    if hasattr(front, "refused"):
        return front.refused(line)
    result = front.attempt(line)
    assert not result.ok, result.text
    return result.text


def from_people(store, id):
    return [event.type for event in Store(store).events(id) if event.author == "user"]


def test_what_was_meant_for_an_agent_that_has_concluded_goes_to_no_other(front, store):
    with ours("--wait", "0") as one, ours("--wait", "0") as other:
        first = one.call(DELEGATION)["sessionId"]
        front.run("%think watch")
        second = other.call(DELEGATION | {"thought": "Which cache?"})["sessionId"]
        one.call(DONE)
        for line in ("say Drop the old table", "pick 1b", "pick sqlite"):
            refusal(front, f"%think {line}")
        assert from_people(store, first) == from_people(store, second) == []
        front.run(f"%think say Keep --agent {second[:6]} it")
        assert other.call({"thought": "So."})["feedback"][0]["message"] == "Keep it"


def test_an_agent_that_was_over_before_the_watch_is_no_rival(shell):
    with ours("--wait", "0") as agent:
        agent.call(DELEGATION), agent.call(DONE)
        shell.run("%think watch")
        asked = agent.call(DELEGATION)
        shell.run("%think pick 1b")
        shell.run("%think say Go on.")
        reply = agent.call(asked, "await_decision")
    assert (reply["decision"]["picks"], reply["feedback"][0]["message"]) == (["1b"], "Go on.")


def test_only_the_agent_on_show_is_reached_without_its_id(kernel, store):
    with ours() as shown, ours("--wait", "0") as other:
        shown.call({"thought": "On show."})
        kernel.run("%think watch")
        hidden = other.call(DELEGATION)["sessionId"]
        assert f"--agent {hidden[:6]}" in refusal(kernel, "%think pick 1b")
        for ids in ("", "nobody", f"{hidden} --agent {hidden}"):
            refusal(kernel, f"%think say Hello --agent {ids}")
        kernel.run("%think say For the one on show")
        assert [item["message"] for item in shown.call({"thought": "So."})["feedback"]] == [
            "For the one on show"
        ]
    assert from_people(store, hidden) == []


@pytest.mark.parametrize("host", HOSTS)
def test_a_note_that_was_refused_never_reaches_a_later_agent(page, host):
    book = page("%think watch", host=host)
    assert "No agent" in book.add("%think say Drop the old table")
    with ours() as agent:
        agent.call({"thought": "Starting."})
        for rerun in (book.run_all, book.again):
            assert "has run before" in rerun()
        assert "feedback" not in agent.call({"thought": "Going on."})


def test_a_label_that_fits_two_questions_answers_neither(shell, store):
    shell.run("%think watch")
    with ours("--wait", "0") as agent:
        agent.call(DELEGATION | {"thought": "Back it up?", "proposals": ["Yes", "No", "Later"]})
        wipe = {"thought": "Wipe it?", "proposals": ["Yes", "No"]}
        id = agent.call(DELEGATION | wipe)["sessionId"]
        for ref in ("yes", "a"):
            assert "1a for “Back it up?”, or 2a for" in shell.refused(f"%think pick {ref}")
            assert command("pick", id, ref).returncode == 2
        assert from_people(store, id) == []
        assert "Later" in shell.run("%think pick later") and "No" in shell.run("%think pick 2.no")


def test_an_empty_id_names_no_agent(store):
    with ours() as agent:
        id = agent.call(DELEGATION)["sessionId"]
        assert command("say", "", "Hello").returncode == command("pick", "", "1a").returncode == 2
    assert from_people(store, id) == []


def test_a_reason_with_no_flag_is_refused_with_advice(shell):
    shell.run("%%think --delegate\nMine?\n- Yes\n- No")
    assert "A reason goes after --reason" in shell.refused("%think pick 1a it is small")
    assert "--reason" not in shell.refused("%think pick 1z")
