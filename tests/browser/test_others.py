"""Steering an agent from the workbench."""

import re
from contextlib import ExitStack

import psutil
from playwright.sync_api import expect

from ..support.peers import DELEGATION
from ..support.stories import LOAD
from ..support.watching import agent_for


def test_a_click_comes_back_as_the_agents_decision(notebook):
    book = notebook([LOAD, "%think watch ."])
    with agent_for(book) as agent:
        first = agent.call(DELEGATION | {"thought": "An earlier task."})
        assert first["decision"]["status"] == "unattended"
        book.run_all()
        waiting = agent.begin(DELEGATION | {"thoughtNumber": 1})
        sessions = book.bench.get_by_label("Agent session")
        book.bench.get_by_label("Inbox").get_by_role("button", name="Which store?").click()
        expect(book.node("1")).to_contain_text("Which store?")
        book.bench.get_by_label("Reason (optional)").fill("no new service")
        book.button("SQLite").click()
        decision = waiting.result(60)["decision"]
        assert decision == {"status": "picked", "picks": ["1b"], "reason": "no new service"}

        book.button("Redis").click()
        book.bench.get_by_label("A note for the agent").fill("Keep it small.")
        book.button("Send").click()
        expect(book.bench.get_by_text(re.compile("next reply to .*Keep it small."))).to_be_visible()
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


def test_three_agents_at_once_and_one_is_killed(view):
    bench, start = view
    inbox, note = bench.get_by_label("Inbox"), bench.get_by_label("A note for the agent")

    def ask(name):
        waiting = agents[name].begin(DELEGATION | {"thought": f"Which store for {name}?"})
        expect(inbox.get_by_role("button", name=f"{name} in")).to_contain_text(re.compile(r"\d s"))
        return waiting

    with ExitStack() as stack:
        agents, before = {}, set(psutil.Process().children())
        for name in ("gamma", "alpha", "beta"):
            agents[name] = stack.enter_context(start(name))
            if name == "gamma":
                (doomed,) = set(psutil.Process().children()) - before
        agents["alpha"].call({"thought": "Alpha thinks."})
        expect(bench).to_contain_text("Alpha thinks.")
        note.fill("For alpha")
        beta, _ = ask("beta"), ask("gamma")
        expect(note).to_have_value("For alpha")  # nothing has moved
        expect(bench).to_contain_text("Alpha thinks.")

        inbox.get_by_role("button", name="gamma in").click()
        expect(note).to_have_value("")
        doomed.kill()
        expect(inbox.get_by_role("button")).to_have_count(1)
        expect(bench).to_contain_text("has gone")
        bench.get_by_role("button", name="Redis").click()
        expect(bench).to_contain_text("Too late: gamma")

        sessions = bench.get_by_label("Agent session")
        sessions.select_option(label=sessions.get_by_text("Alpha thinks.").inner_text())
        expect(note).to_have_value("For alpha")
        note.press("Enter")
        expect(bench).to_contain_text(re.compile("next reply to alpha in .*: For alpha"))
        assert agents["alpha"].call({"thought": "More."})["feedback"][0]["message"] == "For alpha"
        alpha = ask("alpha")
        bench.get_by_role("button", name="SQLite").dblclick(delay=120)
        reply = alpha.result(60)
        assert reply["decision"]["picks"] == ["3b"] and "feedback" not in reply
        expect(bench).to_contain_text("SQLite. That is alpha in")
        expect(inbox.get_by_role("button")).to_have_count(1)
        assert not beta.done()

        inbox.get_by_role("button", name="beta in").click()
        expect(bench.locator("[data-ref='1']")).to_contain_text("for beta?")
        bench.get_by_role("button", name="Postgres").click()
        assert beta.result(60)["decision"]["picks"] == ["1a"]
        expect(inbox).to_be_hidden()
        for name in ("alpha", "beta"):
            assert "feedback" not in agents[name].call({"thought": "Going on."})


def test_an_untouched_view_leaves_an_agent_that_has_gone(view):
    bench, start = view
    with start("first") as agent:
        agent.call({"thought": "Soon gone."})
        expect(bench).to_contain_text("Soon gone.")
    with start("second") as agent:
        agent.call({"thought": "Still here."})
        expect(bench.locator("[data-ref='1']")).to_contain_text("Still here.")
        with bench.page.expect_download() as download:
            bench.get_by_label("Download").select_option("md")
        assert "Still here." in download.value.path().read_text()


def test_a_typed_note_does_not_follow_a_view_that_moved_by_itself(notebook):
    book = notebook([LOAD, "%think watch ."])
    book.run_all()
    with agent_for(book, name="first") as agent:
        agent.call({"thought": "Soon gone."})
        expect(book.bench).to_contain_text("Soon gone.")
    with agent_for(book, name="second") as agent:
        agent.call({"thought": "Still here."})
        expect(book.node("1")).to_contain_text("Still here.")
        book.add("%think say Drop the old table")
        assert "--agent" in book.trouble()[2]
        book.select("1")
        book.add("%think say For you")
        assert [item["message"] for item in agent.call({"thought": "So."})["feedback"]] == [
            "For you"
        ]


def test_a_question_out_of_sight_is_announced_and_outlasts_its_agent(view):
    bench, start = view
    with start("first") as first:
        first.begin(DELEGATION)
        expect(bench.get_by_role("button", name="SQLite")).to_be_visible()
        before = set(psutil.Process().children())
        with start("second") as second:
            second.begin(DELEGATION | {"thought": "Which cache?"})
            expect(bench.get_by_role("button", name="1 more waiting")).to_be_in_viewport()
            for server in set(psutil.Process().children()) - before:
                server.kill()
        row = bench.get_by_label("Inbox").get_by_role("button", name="second in")
        expect(row).to_contain_text("gone, with no pick")
        row.click()
        expect(bench).to_contain_text("has gone")
        expect(row).to_have_count(0)
        expect(bench.locator(".n.open, .t-open, [data-kind=waiting]")).to_have_count(0)
        bench.get_by_role("button", name="1 more waiting").click()
        bench.get_by_role("button", name="SQLite").click()
