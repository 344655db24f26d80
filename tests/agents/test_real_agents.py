"""Real coding agents, each driven by a scripted model. `make agents` installs and runs them."""

import json
import subprocess
import time

import pytest
from playwright.sync_api import expect

from st_notebook import load
from st_notebook.storage.store import Store

from ..support import command, eventually
from ..support.lab import chromium
from ..support.watching import watch_page
from .clients import TASK, Codex, Gemini, OpenCode

pytestmark = pytest.mark.agents
COUNTS = {"chains": 1, "thoughts": 4, "branch_thoughts": 1, "proposals": 6, "failed_calls": 0}


@pytest.fixture
def client_of(tmp_path):
    """Their homes share one data folder, so each finds the same store at its usual place."""
    (tmp_path / "data/st-notebook").mkdir(parents=True)

    def make(kind):
        client = kind(tmp_path / kind.__name__)
        (client.home / ".local/share").mkdir(parents=True)
        (client.home / ".local/share/st-notebook").symlink_to(tmp_path / "data/st-notebook")
        return client

    return make


def test_each_waits_past_45_seconds_for_a_pick_from_the_watch_page(client_of, tmp_path):
    picks = {Codex: ("Dual write", "3a"), OpenCode: ("Big bang", "3b"), Gemini: ("Replicate", "3c")}
    clients = {kind: client_of(kind) for kind in picks}
    with watch_page(tmp_path / "data/st-notebook/store.sqlite3") as (url, _), chromium() as browser:
        page = browser.new_page()
        page.goto(url)
        processes = [client.run() for client in clients.values()]
        try:
            rows = page.get_by_label("Inbox").get_by_role("button")
            expect(rows).to_have_count(3, timeout=180_000)
            time.sleep(50)  # so that each is told `pending`, and must ask again
            for kind, (label, _) in picks.items():
                row = rows.filter(has_text=kind.__name__)
                row.click()
                expect(row).to_have_attribute("aria-current", "true")
                page.get_by_role("button", name=label).click()
                expect(row).to_have_count(0)
            assert [process.wait(120) for process in processes] == [0, 0, 0]
        finally:
            for process in processes:
                process.kill()
    for kind, client in clients.items():
        logs = client.logs()
        assert len(logs) == 2
        for log in logs:
            assert "await_decision" in log.read_text() and "unknown-argument" not in log.read_text()
            figures = json.loads(command("stats", log, "--json").stdout)
            assert figures | COUNTS | {"interrupted_chains": 0, "conversations": 1} == figures, log
            assert load(log).thoughts[-1].text == f"I heard {picks[kind][1]}."
        assert json.loads(command("stats", *logs, "--json").stdout)["conversations"] == 1


def test_codex_asks_in_its_own_app(client_of, tmp_path):
    """This plays the app: `codex app-server` is what Codex's terminal and editors talk to."""
    client = client_of(Codex)
    client.set_up()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with client.start("codex", "app-server", **pipes) as codex:

        def send(**message):
            print(json.dumps(message), file=codex.stdin, flush=True)

        def until(test):
            return next(message for message in map(json.loads, codex.stdout) if test(message))

        try:
            send(
                id="a", method="initialize", params={"clientInfo": {"name": "test", "version": "1"}}
            )
            until(lambda message: message.get("id") == "a")
            send(method="initialized")
            send(id="b", method="thread/start", params={"cwd": str(client.folder)})
            thread = until(lambda message: message.get("id") == "b")["result"]["thread"]["id"]
            turn = {"threadId": thread, "input": [{"type": "text", "text": TASK}]}
            send(id="c", method="turn/start", params=turn)
            ends = ("mcpServer/elicitation/request", "turn/completed")
            form = until(lambda message: message.get("method") in ends)
            assert form["params"]["message"] == "How do we migrate? It is hard to undo."
            choice = form["params"]["requestedSchema"]["properties"]["choice"]["enum"][1]
            content = {"choice": choice, "reason": "it is small"}
            send(id=form["id"], result={"action": "accept", "content": content})
            assert until(lambda message: message.get("method") in ends)["method"] == ends[1]
        finally:
            codex.kill()
    store = Store(tmp_path / "data/st-notebook/store.sqlite3")
    (session,) = eventually(store.sessions)
    events = store.events(session.header.id)
    texts = [event.text for event in events if event.type == "thought"]
    assert (len(texts), texts[-1]) == (4, "I heard 3b.")
    assert [event.reason for event in events if event.type == "pick"] == ["it is small"]
