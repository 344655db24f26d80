"""A person in a notebook as the next layer of an agent in another process."""

import asyncio
from pathlib import Path

from st_notebook.mcp.agents import Agents
from st_notebook.storage.store import Store

from ..support import eventually
from ..support.peers import DELEGATION, ours

PICKED = {"status": "picked", "picks": ["1b"], "reason": "it's one file"}


def test_a_pick_answers_the_waiting_call_and_stands(shell):
    shell.run("%think watch")
    with ours() as agent:
        waiting = agent.begin(DELEGATION)
        eventually(lambda: shell.accepts("%think pick 1.sqlite --reason it's one file"))
        reply = waiting.result(60)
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
        waiting = agent.begin({"sessionId": reply["sessionId"]}, "await_decision")
        shell.run("%think pick 1b --reason it's one file")
        assert waiting.result(60)["decision"] == PICKED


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
    assert asyncio.run(agents.think(DELEGATION, "agent"))["decision"]["status"] == "unattended"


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
