"""A person in a notebook as the next layer of an agent in another process."""

import asyncio
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from st_notebook import current
from st_notebook.engine.steps import Undo
from st_notebook.mcp.agents import Agents
from st_notebook.mcp.callers import Caller
from st_notebook.mcp.inbox import Inbox
from st_notebook.notebook.state import kernel_state
from st_notebook.storage.store import Store

from ..support import command, eventually
from ..support.peers import DELEGATION, ours, over_http, through

PICKED = {"status": "picked", "picks": ["1b"], "reason": "it's one file"}


def test_a_pick_answers_the_waiting_call_and_stands(shell):
    shell.run("%think watch")
    with ours() as agent:
        asked = agent.begin(DELEGATION)
        eventually(lambda: shell.accepts("%think pick 1.sqlite --reason it's one file"))
        reply = asked.result(60)
        assert reply["decision"] == PICKED and "feedback" not in reply
        assert "1b" in agent.refused({"thought": "No.", "selectProposal": "1a"})
        assert "feedback" not in agent.call({"thought": "Yes.", "selectProposal": "1b"})
    shell.run("%%think\nMy own thought.")
    assert shell.parents == {"1": []}


def test_pending_then_await_decision_across_a_restart_of_both_sides(shell):
    shell.run("%think watch")
    with ours("--wait", "0") as agent:
        reply = agent.call(DELEGATION)
        assert reply["decision"]["status"] == "pending"
        assert "await_decision" in reply["decision"]["reason"]
    shell.restart()
    shell.run("%think watch")
    with ours() as agent:
        asked = agent.begin({"sessionId": reply["sessionId"]}, "await_decision")
        eventually(lambda: shell.accepts("%think pick 1b --reason it's one file"))
        assert asked.result(60)["decision"] == PICKED


def test_with_nobody_watching_the_agent_chooses(shell):
    Path("elsewhere").mkdir()
    with ours() as agent:
        for line in ("pass", "%think watch elsewhere", "%think watch\n%think watch off"):
            shell.run(line)
            decision = agent.call(DELEGATION | {"thoughtNumber": 1})["decision"]
            assert decision["status"] == "unattended" and "selectProposal" in decision["reason"]


def test_a_watcher_who_never_picks_is_given_up_on(shell, store):
    shell.run("%think watch")
    agents = Agents(Store(store), wait=60, patience=0.1)
    assert asyncio.run(agents.think(DELEGATION, Caller()))["decision"]["status"] == "unattended"


def test_a_note_arrives_once(shell):
    assert "%think watch" in shell.refused("%think say hello")
    shell.run("%think watch .")
    assert "No agent" in shell.refused("%think say hello")
    with ours() as agent:
        agent.call({"thought": "Rewrite it all."})
        shell.run("%think say Don't; it's $5 a {row}. Why not patch it?")
        note = {"code": "note", "message": "Don't; it's $5 a {row}. Why not patch it?"}
        assert agent.call({"thought": "Starting."})["feedback"] == [note]
        assert "feedback" not in agent.call({"thought": "Patching."})


def test_verbs_describe_the_agents_session_until_the_notebook_has_its_own(shell):
    shell.run("%think watch")
    with ours() as agent:
        agent.call({"thought": "The agent's thought."})
    shell.run("%think export agent.md")
    assert "The agent's thought." in Path("agent.md").read_text()
    assert "1 thought" in shell.run("%think stats")
    shell.run("%%think\nMine.")
    assert "notebook's own" in shell.run("%think export mine.md")
    assert "Mine." in Path("mine.md").read_text()


def waiting(count):
    inbox = kernel_state().watcher.inbox
    eventually(lambda: inbox.refresh() or len(inbox.waiting()) == count)
    return inbox.waiting()


def test_a_question_is_never_shown_as_dropped_just_after_it_is_asked(shell, store):
    shell.run("%think watch")
    with closing(sqlite3.connect(store)) as db:
        db.execute("CREATE TABLE told (question)")
        db.execute(
            "CREATE TRIGGER noted AFTER INSERT ON presence "
            "BEGIN INSERT INTO told VALUES (new.question); END"
        )
    with ours("--wait", "0") as agent:
        agent.call(DELEGATION)
        with closing(sqlite3.connect(store)) as db:
            told = [question for (question,) in db.execute("SELECT question FROM told")]
    assert set(told[told.index(1) :]) == {1}


def test_a_session_has_its_server_before_a_watcher_can_see_it(shell, store):
    shell.run("%think watch")
    with closing(sqlite3.connect(store)) as db:
        db.execute("CREATE TABLE seen (servers)")
        db.execute(
            "CREATE TRIGGER noted AFTER INSERT ON sessions "
            "BEGIN INSERT INTO seen SELECT count(*) FROM presence; END"
        )
    with ours() as agent, closing(sqlite3.connect(store)) as db:
        agent.call({"thought": "Starting."})
        assert db.execute("SELECT servers FROM seen").fetchall() == [(1,)]


def test_a_session_that_no_server_holds_is_listed_and_waits_for_nothing(shell, store):
    shell.run("%think watch")
    with ours("--wait", "0") as agent:
        id = agent.call(DELEGATION)["sessionId"]
        with closing(sqlite3.connect(store)) as db, db:
            db.execute("DELETE FROM presence")
        waiting(0)
        assert kernel_state().watcher.inbox.agents[id].state == "gone"
        assert command("pick", id, "1b").returncode == 2
        assert id in command("list").stdout and "Which store?" in command("show", id).stdout
        agent.call({"thought": "Back."})
        assert command("say", id, "Welcome.").returncode == 0


def test_an_agent_that_has_gone_gets_nothing_and_hides_nobody(shell):
    shell.run("%think watch")
    with ours("--wait", "0") as first:
        dead = first.call(DELEGATION | {"thought": "The first?"})["sessionId"]
        waiting(1)
    waiting(0)
    with ours() as second:
        asked = second.begin(DELEGATION)
        assert [agent.question.text for agent in waiting(1)] == ["Which store?"]
        live = waiting(1)[0].header.id
        assert "Which store?" in shell.run(f"%think say --agent {live} Keep it small.")
        assert asked.result(60)["feedback"][0]["message"] == "Keep it small."
        for line in (f"pick 1b --agent {dead}", f"say --agent {dead[:6]} Hello"):
            assert "has gone, so nothing has changed" in shell.refused(f"%think {line}")
    assert "Hello" not in command("show", dead).stdout


def test_a_typed_pick_is_never_guessed_among_agents_or_taken_from_ones_own_question(shell):
    shell.run("%think watch")
    with ours() as one, ours() as other:
        first = one.begin(DELEGATION)
        second = other.begin(DELEGATION | {"thought": "Which cache?"})
        asking = {agent.question.text: agent.header.id for agent in waiting(2)}
        ids = asking["Which store?"], asking["Which cache?"]
        assert "Several agents" in shell.refused("%think pick 1b")
        assert "Several agents" in shell.refused("%think say Hello")
        shell.run("%%think --delegate\nMine?\n- Yes\n- No")
        assert "your own question" in shell.run("%think pick 1b")
        assert current()["1b"].state == "picked" and len(waiting(2)) == 2
        assert "Which cache?" in shell.run(f"%think pick 1c --agent {ids[1][:6]}")
        assert second.result(60)["decision"]["picks"] == ["1c"] and not first.done()
        assert command("pick", ids[0], "sqlite", "--reason", "it's one file").returncode == 0
        assert first.result(60)["decision"] == PICKED
        assert command("say", ids[1], "No", "hurry.").returncode == 0
        assert other.call({"thought": "So."})["feedback"][0]["message"] == "No hurry."
        assert "feedback" not in one.call({"thought": "So."})


def test_an_undone_pick_is_told_once_and_a_late_one_changes_nothing(shell, store):
    shell.run("%think watch")
    with ours() as agent:
        asked = agent.begin(DELEGATION)
        (session,) = waiting(1)
        shell.run("%think pick 1b")
        id = asked.result(60)["sessionId"]
        session.take(Undo())
        (told,) = agent.call({"thought": "SQLite it is."})["feedback"]
        assert told["code"] == "undo" and "open again" in told["message"]
        done = {"thought": "Redis.", "selectProposal": "1c", "continuationMode": "done"}
        assert "feedback" not in agent.call(done)
        before = len(Store(store).events(id))
        for line in ("pick 1a", "say Wait!"):
            assert "has concluded, so nothing has changed" in shell.refused(f"%think {line}")
        late = command("pick", id, "1a")
        assert (late.returncode, len(Store(store).events(id))) == (2, before)


@pytest.mark.parametrize("way", ["cancelled", "dropped"])
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_call_that_never_gets_its_reply_has_delivered_nothing(shell, way, mode):
    shell.run("%think watch")
    with over_http() as server, through(*server, mode=mode) as agent, ExitStack() as stack:
        id = agent.call({"thought": "Starting."})["sessionId"]
        shell.run("%think say First.")
        again = DELEGATION | {"sessionId": id}
        assert agent.call(again)["feedback"][0]["message"] == "First."  # at once, with no wait
        if way == "cancelled":
            leave = agent.begin(again).cancel
        else:
            leave = stack.enter_context(agent.raw_call(again)).close
        eventually(lambda: [a.question.number for a in waiting(1)] == [3])
        leave()
        waiting(0)
        shell.run("%think say Second.")
        reply = agent.call({"thought": "Back.", "sessionId": id})
        assert reply["feedback"] == [{"code": "note", "message": "Second."}]


def test_a_question_that_waits_is_listed_however_many_have_come_since(store):
    inbox = Inbox(Store(store), "")
    with ours("--wait", "0") as agent:
        id = agent.call(DELEGATION)["sessionId"]
        for _ in range(25):
            agent.call({"thought": "Another.", "thoughtNumber": 1})
        inbox.refresh()
        assert [found.header.id for found in inbox.waiting()] == [id]
    inbox.close()


def test_a_changed_pick_withdraws_the_question_under_the_old_one(shell, store):
    shell.run("%think watch")
    with ours() as agent:
        asked = agent.begin(DELEGATION)
        eventually(lambda: shell.accepts("%think pick 1b"))
        id = asked.result(60)["sessionId"]
        asked = agent.begin(DELEGATION | {"thought": "Which journal?", "proposals": ["A", "B"]})
        inbox = kernel_state().watcher.inbox
        eventually(inbox.waiting)
        assert command("pick", id, "1a").returncode == 0
        reply = asked.result(60)
        assert reply["decision"]["status"] == "unattended"
        assert "go on from the new pick" in reply["decision"]["reason"]
        assert "1a" in reply["feedback"][0]["message"]
        eventually(lambda: not inbox.waiting())

        aside = {"continuationMode": "branch", "branchId": "b", "branchFromThought": 2}
        agent.call({"thought": "Suppose the old one after all.", **aside})
        asked = agent.begin(DELEGATION | {"thought": "Then which?", "proposals": ["C", "D"]})
        eventually(lambda: shell.accepts("%think pick 4.d"))
        assert asked.result(60)["decision"]["picks"] == ["4b"]
