import json
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp import MCPError
from mcp.client.streamable_http import streamable_http_client

from st_notebook import Session, load
from st_notebook.mcp.guidance import INSTRUCTIONS, PROMPTS

from ..support import COMMAND, command
from ..support.peers import DELEGATION, connected, ours, over_http

HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "raw", "version": "1"},
    },
}


def stored(id):
    assert command("export", id, "stored.json").returncode == 0
    return load("stored.json")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_stdio_lives_through_bad_calls_and_stores_the_good(mode):
    with ours(mode=mode) as peer:
        first = peer.call({"thought": "Why?"})
        assert "thought" in peer.refused({})
        assert "confidence" in peer.refused({"thought": "x", "confidence": "very"})
        assert "sessionId" in peer.refused({"thought": "x", "sessionId": "nope"})
        with pytest.raises(MCPError, match="Use sequentialthinking"):
            peer.ask("call_tool", "think", {})
        assert "sessionId is required" in peer.refused({}, "await_decision")
        assert "Nothing was delegated" in peer.refused(first, "await_decision")
        assert peer.call({"thought": "Because."})["thoughtHistoryLength"] == 2
    thoughts = stored(first["sessionId"]).thoughts
    assert [(t.text, t.author) for t in thoughts] == [
        ("Why?", "test-agent"),
        ("Because.", "test-agent"),
    ]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_http_serves_those_with_the_token(mode):
    with over_http() as (url, token):
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"})
        with connected(streamable_http_client(url, http_client=http), mode=mode) as peer:
            assert peer.call(DELEGATION)["decision"]["status"] == "unattended"
            assert peer.call({"thought": "So.", "selectProposal": "1b"})["thoughtNumber"] == 2


def test_http_refuses_a_wrong_token_host_or_origin():
    with over_http("open-sesame") as (url, token), httpx2.Client(trust_env=False) as http:

        def status(**headers):
            accept = {"Accept": "application/json, text/event-stream"}
            return http.post(url, json=HELLO, headers=accept | headers).status_code

        good = f"Bearer {token}"
        assert status(Authorization=good) == 200
        assert status() == status(Authorization="Bearer open") == status(Authorization=token) == 401
        assert status(Authorization=good, Host="example.test") == 421
        assert status(Authorization=good, Origin="http://example.test") == 403
        assert urlsplit(url).hostname == "127.0.0.1"


def test_a_taken_port_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = command("serve", "--http", taken.getsockname()[1])
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1 and "Choose another" in result.stderr


def test_only_protocol_goes_to_stdout_even_when_the_store_is_broken(store):
    store.parent.mkdir()
    store.write_text("Not a database. " * 100)
    call = {"name": "sequentialthinking", "arguments": {"thought": "思考 \u2028 on"}}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "serve"], **pipes) as server:

        def send(message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
            server.stdin.flush()

        send(HELLO)
        assert json.loads(server.stdout.readline())["result"]["instructions"] == INSTRUCTIONS
        send({"method": "notifications/initialized"})
        send({"id": 2, "method": "tools/call", "params": call})
        reply = json.loads(server.stdout.readline())["result"]["structuredContent"]
        assert reply["context"] == [{"ref": "1", "text": "思考 \u2028 on"}]
        rest, errors = server.communicate(timeout=60)
    assert (rest, server.returncode) == (b"", 0)
    assert errors.count(b"\n") == 1 and b"memory" in errors


NOISY_SERVER = """
import gc, os
from st_notebook.cli import main
from st_notebook.mcp import server

async def noisy(context, params):
    os.write(1, f"stray: {(gc.get_threshold(), gc.get_freeze_count()) == before}".encode())
    return server.types.ListToolsResult(tools=[])

before = gc.get_threshold(), gc.get_freeze_count()
server._list_tools = noisy
main(["serve"])
"""


def test_stray_output_misses_the_wire_and_the_garbage_collector_is_left_alone():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", NOISY_SERVER], text=True, **pipes) as server:
        for message in (HELLO, {"jsonrpc": "2.0", "id": 2, "method": "tools/list"}):
            print(json.dumps(message), file=server.stdin, flush=True)
            assert "result" in json.loads(server.stdout.readline())
        assert server.communicate(timeout=60) == ("", "stray: True")


def test_chains_never_share_history():
    def step(number, **more):
        return peer.call({"thought": "A step.", "thoughtNumber": number, **more})["sessionId"]

    with ours() as peer:
        first = step(1)
        assert step(2) == first
        second = step(1)
        assert second != first
        assert (step(3), step(2)) == (first, second)
        assert step(1, sessionId=first) == first
        assert step(3, continuationMode="done", sessionId=second) == second
        assert step(None) not in (first, second)


def test_a_restarted_server_carries_on_by_session_id():
    with ours() as peer:
        id = peer.call({"thought": "One."})["sessionId"]
    with ours() as peer:
        assert peer.call({"thought": "Two.", "sessionId": id})["thoughtHistoryLength"] == 2


def test_strict_refuses_what_is_otherwise_a_warning_and_no_store_keeps_nothing(store):
    first = {"thought": "A", "thoughtNumber": 1, "totalThoughts": 3, "nextThoughtNeeded": True}
    with ours("--strict", "--no-store") as strict, ours("--no-store") as lenient:
        for peer in (strict, lenient):
            peer.call(first)
        assert "thoughtNumber" in strict.refused(first | {"thoughtNumber": 3})
        assert lenient.call(first | {"thoughtNumber": 3})["warnings"][0]["code"] == "counter"
    assert not store.exists()


def test_the_definition_is_short_and_plain_and_the_prompts_are_served():
    with ours() as peer:
        tool = peer.ask("list_tools").tools[0]
        assert [prompt.name for prompt in peer.ask("list_prompts").prompts] == list(PROMPTS)
        got = peer.ask("get_prompt", "wide-exploration", {"problem": "Rent or buy?"})
        with pytest.raises(MCPError, match="wide-exploration"):
            peer.ask("get_prompt", "other")
    assert got.messages[0].content.text.endswith("Rent or buy?\n")
    text = tool.model_dump_json(by_alias=True, exclude_none=True)
    assert len(text) <= 4638
    assert len(tool.description) <= 1024
    assert not any(word in text for word in ("anyOf", "$ref", '"const"'))
    assert all(isinstance(f["type"], str) for f in tool.input_schema["properties"].values())
    assert tool.annotations.read_only_hint is True


@pytest.mark.parametrize(
    "text",
    [INSTRUCTIONS, *(guide.text for guide in PROMPTS.values())],
    ids=["instructions", *PROMPTS],
)
def test_the_guidance_follows_its_own_advice(text):
    session = Session(strict=True)
    replies = [session.call(json.loads(line)) for line in text.splitlines() if line[:1] == "{"]
    assert len(replies) == 5 and not replies[-1]["nextThoughtNeeded"]
    assert not any("warnings" in reply or "hints" in reply for reply in replies)
    assert session.check() == []
