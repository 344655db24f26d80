"""Steering an agent from the workbench."""

from playwright.sync_api import expect

from ..support.peers import DELEGATION, ours
from ..support.stories import LOAD


def agent_for(book, *flags):
    return ours(*flags, env={"ST_NOTEBOOK_STORE": str(book.server.store)}, cwd=book.folder)


def test_a_click_comes_back_as_the_agents_decision(notebook):
    book = notebook([LOAD, "%think watch ."])
    with agent_for(book) as agent:
        first = agent.call(DELEGATION | {"thought": "An earlier task."})
        assert first["decision"]["status"] == "unattended"
        book.run_all()
        waiting = agent.begin(DELEGATION | {"thoughtNumber": 1})
        sessions = book.bench.get_by_label("Agent session")
        sessions.select_option(label=sessions.get_by_text("Which store?").inner_text())
        expect(book.node("1")).to_contain_text("Which store?")
        book.bench.get_by_label("Reason (optional)").fill("no new service")
        book.button("SQLite").click()
        decision = waiting.result(60)["decision"]
        assert decision == {"status": "picked", "picks": ["1b"], "reason": "no new service"}

        book.button("Redis").click()
        book.bench.get_by_label("A note for the agent").fill("Keep it small.")
        book.button("Send").click()
        expect(book.bench.get_by_text("next reply: Keep it small.")).to_be_visible()
        feedback = agent.call({"thought": "Going on."})["feedback"]
        assert [item["code"] for item in feedback] == ["pick", "note"]
        expect(book.node("2")).to_contain_text("Going on.")

        waiting = agent.begin(DELEGATION)
        book.button("You decide").click()
        assert waiting.result(60)["decision"]["status"] == "unattended"
        sessions.select_option(first["sessionId"])
        expect(book.node("1")).to_contain_text("An earlier task.")


def test_pending_then_a_kernel_restart_then_await_decision(notebook):
    book = notebook([LOAD, "%think watch ."])
    book.run_all()
    expect(book.bench.get_by_text("No agent is thinking yet")).to_be_visible()
    with agent_for(book, "--wait", "0.2") as agent:
        reply = agent.call(DELEGATION)
        assert reply["decision"]["status"] == "pending"
        expect(book.button("SQLite")).to_be_visible()
        book.restart()
        book.run_all()
        again = {"sessionId": reply["sessionId"]}
        assert agent.call(again, "await_decision")["decision"]["status"] == "pending"
        book.pick("SQLite")
        assert agent.call(again, "await_decision")["decision"]["picks"] == ["1b"]
