"""`%think connect`, in real kernels."""

import json
import shlex
import socket
import sys
import threading
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, Popen

import httpx2
import psutil
import pytest

from st_notebook import current

from ..support import REFERENCE, ROOT, eventually
from ..support.peers import over_http
from ..support.stories import STORY

FAULTY = shlex.join([sys.executable, str(ROOT / "tests/support/faulty_server.py")])


def echoes(events):
    return [event["text"] for event in events if event["type"] == "echo"]


def said_by_server(runner):
    runner.run("%think export session.json")
    return echoes(json.loads(Path("session.json").read_text("utf-8"))["events"])


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("patch", ["pass", "import nest_asyncio; nest_asyncio.apply()"])
def test_the_reference_hears_the_story_across_cells(kernel, node, patch):
    kernel.run(patch)
    assert "Connected to sequential" in kernel.run(f"%think connect {node} {REFERENCE}")
    for cell in STORY[1:-1]:
        kernel.run(cell)
    last = json.loads(said_by_server(kernel)[-1])
    assert (last["thoughtHistoryLength"], last["branches"]) == (6, ["gc"])
    assert last["nextThoughtNeeded"] is False
    assert kernel.run("%think disconnect") == "Disconnected.\n"
    kernel.run("%%think\nAlone again.")
    assert len(said_by_server(kernel)) == 6
    assert kernel.run("import asyncio; print(await asyncio.sleep(0, 'fine'))") == "fine\n"


def test_http_needs_the_right_token_and_never_shows_it(shell, monkeypatch):
    with over_http() as (url, token):
        assert "--token-env" in shell.refused(f"%think connect {url}")
        assert token not in shell.refused(f"%think connect {url} --token-env={token}")
        monkeypatch.setenv("MY_TOKEN", token)
        shown = shell.run(f"%think connect {url} --token-env MY_TOKEN")
        shown += shell.run_all(STORY[1:3])
        reply = json.loads(said_by_server(shell)[-1])
    assert [proposal["ref"] for proposal in reply["proposals"]] == ["2a", "2b", "2c"]
    assert token not in shown + Path("session.json").read_text("utf-8")
    assert "The thought is kept" in shell.run("%%think\nIs anyone there?")
    assert len(current().thoughts) == 3


def test_a_session_that_the_server_has_ended_is_renewed(shell, monkeypatch):
    monkeypatch.setenv("FAULTY_HTTP", "1")
    with ExitStack() as stack:
        server = stack.enter_context(Popen(shlex.split(FAULTY), stdout=PIPE, text=True))
        stack.callback(server.kill)
        http = stack.enter_context(httpx2.Client(trust_env=False))
        url = server.stdout.readline().strip()
        shell.run(f"%think connect {url}")
        for text in ("One.", "Two.", "Three."):
            assert "failed" not in shell.run(f"%%think\n{text}")
            echo = said_by_server(shell)[-1]
            session = {"mcp-session-id": json.loads(echo)["session"]}
            assert [http.delete(url, headers=session).status_code for _ in "12"] == [200, 404]
        heard = [json.loads(text) for text in said_by_server(shell)]
        assert shell.run("%think disconnect") == "Disconnected.\n"
    assert [(call["thought_number"], call["thought"]) for call in heard] == [
        (1, "One."),
        (2, "Two."),
        (3, "Three."),
    ]


def test_only_listed_arguments_are_sent_in_the_servers_spelling(shell):
    shell.run(f"%think connect {FAULTY}")
    shell.run(STORY[2])
    assert json.loads(said_by_server(shell)[0]).keys() == {"thought", "thought_number", "pid"}


def test_every_page_of_a_servers_tools_is_read(shell):
    assert "Its tools: sun, rain, snow." in shell.refused(f"%think connect {FAULTY} sun rain snow")
    shell.run(f"%think connect {FAULTY} sun rain sequential_thinking")
    shell.run("%%think\nHello.")
    assert json.loads(said_by_server(shell)[0])["thought"] == "Hello."


def test_a_server_that_cannot_be_reached_is_one_line(shell):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/mcp"
        assert "Can't connect to 127.0.0.1" in shell.refused(f"%think connect {url}")
    python = shlex.quote(sys.executable)
    assert "no program" in shell.refused("%think connect no-such-program")
    assert "no config" in shell.refused(f"%think connect {python} -c \"exit('no config')\"")
    assert "in time" in shell.refused("%think connect --timeout 1 sleep 600")
    assert "Its tools: weather" in shell.refused(f"%think connect {FAULTY} weather")
    assert not [
        c for c in psutil.Process().children(True) if "sleep" in c.name() and not gone(c.pid)
    ]


def test_faults_keep_the_thought(shell):
    shell.run(f"%think connect --timeout 8 {FAULTY}")
    assert "refused it" in shell.run("%%think\nrefuse")
    assert "did not answer in time" in shell.run("%%think\nhang")
    assert "failed" not in shell.run("%%think\nfine")
    assert json.loads(said_by_server(shell)[-1])["thought_number"] == 2
    assert "out of memory" in shell.run("%%think\ndie")
    assert "failed" not in shell.run("%%think\nafter")
    assert [t.text for t in current().thoughts] == ["refuse", "hang", "fine", "die", "after"]


def test_an_interrupt_leaves_the_connection_usable(kernel):
    kernel.run(f"%think connect --timeout 600 {FAULTY}")

    def interrupt():
        eventually(Path("hanging").exists)
        kernel.manager.interrupt_kernel()

    threading.Thread(target=interrupt).start()
    result = kernel.attempt("%%think\nhang")
    assert not result.ok and "The thought is kept" in result.text
    kernel.run("%%think\nfine")
    assert json.loads(said_by_server(kernel)[-1])["thought_number"] == 2


@pytest.mark.parametrize("end", ["disconnect", "restart", "kill"])
def test_no_child_outlives_its_kernel(kernel, end):
    kernel.run(f"%think connect {FAULTY}")
    kernel.run("%%think\nfine")
    child = json.loads(said_by_server(kernel)[0])["pid"]
    assert not gone(child)
    if end == "disconnect":
        kernel.run("%think disconnect")
    elif end == "restart":
        kernel.manager.restart_kernel()
    else:
        psutil.Process(kernel.value("os.getpid()")).kill()
    eventually(lambda: gone(child))


def test_a_token_skips_the_proxy_and_is_blanked_out_of_replies(shell, chat, monkeypatch):
    with over_http() as (url, token):
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", chat.url.removesuffix("/v1"))
        monkeypatch.setenv("ST_NOTEBOOK_TOKEN", token)
        shell.run(f"%think connect {url}")
        shell.run(f"%%think\nOur server repeats a thought, so it will say {token}")
        assert "it will say [key]" in said_by_server(shell)[0]
    assert chat.requests == []
    assert "for a URL" in shell.refused(f"%think connect --token-env ST_NOTEBOOK_TOKEN {FAULTY}")


def test_the_tool_is_found_under_a_longer_name(shell):
    assert "Connected" in shell.run(f"%think connect {FAULTY} sequentialthinking_v2")
