"""Faults are recovered from, or end in one line with `resume` working. Keys stay put."""

import json
import re
import socket
import threading
from contextlib import closing
from pathlib import Path

import pytest

from st_notebook import Model, Session, ThinkError

from ..support.chat import Chat, Fails, Says, schema_of, scripted

KEY = "sk-test-0123456789abcdef"


def offer(*proposals):
    return json.dumps({"thought": "Which?", "proposals": proposals})


def propose(chat, *script, session=None, **settings):
    chat.script, session = list(script), session or Session(strict=True)
    run = session.auto("Where to?", Model("m", url=chat.url, **settings), "propose")
    return run, [proposal.text for proposal in session[1].proposals]


GOOD = Says(offer("A", "B", "C"))
RECOVERED = {
    "429": [Fails(429), GOOD],
    "500": [Fails(500), Fails(503), GOOD],
    "cut off": [Says(offer("X", "Y", "Z"), "length"), GOOD],
    "prose": [Says("I would go north."), GOOD],
    "empty": [Says(None), GOOD],
    "wrong types": [Says(offer(1, None, {})), GOOD],
    "fenced": [Says(f"Sure {{thing}}!\n```json\n{GOOD.content}\n```\nAnything else?")],
    "reasoning": [Says(f"<think>{offer('X', 'Y', 'Z')}</think>{GOOD.content}")],
    "reasoning twice": [
        Says(f"<think>Hm.</think><think>{offer('X', 'Y', 'Z')}</think>{GOOD.content}")
    ],
    "too few": [Says(offer("A")), Says(offer("B", "C"))],
    "duplicates": [Says(offer("A", "a.", "B")), Says(offer("B", "A", "C"))],
    "no schemas": [Fails(400, "response_format is not supported"), GOOD],
}


@pytest.mark.parametrize("fault", RECOVERED)
def test_recovered(chat, fault):
    run, proposals = propose(chat, *RECOVERED[fault])
    assert (run.state, proposals) == ("waiting", ["A", "B", "C"])
    assert len(chat.requests) == len(RECOVERED[fault])
    assert ("response_format" in chat.requests[-1]) == (fault != "no schemas")
    assert (chat.requests[-1]["max_tokens"] > chat.requests[0]["max_tokens"]) == (
        fault == "cut off"
    )


ENDED = {
    "--key-env": [Fails(401)],
    "quota": [Fails(429)] * 3,
    "answered 500": [Fails(500, "Trace:\nline 1\nline 2")] * 3,
    "answered 307": [Fails(307)],
    "chat-completions": [Fails(200)],
    "cut off": [Says("{", "length")] * 3,
    "no JSON": [Says("North.")] * 3,
    "too few": [Says(offer("A", "A", "A"))] * 3,
}


@pytest.mark.parametrize("said", ENDED)
def test_ended_in_one_line_with_nothing_made_up(chat, said):
    run, proposals = propose(chat, *ENDED[said])
    assert (run.state, proposals, len(chat.requests)) == ("failed", [], len(ENDED[said]))
    assert said in run.message and "\n" not in run.message
    assert run.resume().wait().state == "waiting"


def test_a_time_out(chat):
    release = threading.Event()
    chat.before = lambda request: release.wait(60)
    run, _ = propose(chat, timeout=0.05)
    release.set()
    assert run.state == "failed" and "did not answer in time" in run.message
    assert run.resume(Model("m", url=chat.url)).wait().state == "waiting"


def test_a_refused_connection():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        run = Session().auto("Where to?", Model("m", url=url))
    assert run.message == f"Can't reach {url}. Is the server running?"
    assert run.resume(Model(function=scripted)).wait().state == "waiting"


def test_a_function_that_raises():
    run = Session().auto("Where to?", Model("mine", function=lambda messages, schema: 1 / 0))
    assert run.message == "mine failed with ZeroDivisionError: division by zero"


def test_openais_variables_reach_no_other_address(chat, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Key: {KEY}")
    propose(chat)
    Session().auto("Where to?", Model("openai/m", url=chat.url))
    assert len(chat.requests) == 2 and KEY not in json.dumps(chat.requests)


def test_a_key_is_sent_but_never_shown_or_stored(shell, chat, monkeypatch, store):
    monkeypatch.setenv("MY_KEY", KEY + "\n")
    chat.script = [Fails(401, f"Incorrect key: {KEY}"), Says(offer(KEY, "B", "C"))]
    shown = shell.refused(f"%think model m --url {chat.url} --key-env {KEY}")
    shown += shell.refused(f"%think model m --url {chat.url}?key={KEY}")
    shown += shell.run(
        f"%think new --answers answers.json\n%think model m --url {chat.url} --key-env MY_KEY"
    )
    shown += shell.refused("%%think --auto\nWhere to?")
    shown += shell.run("%think resume\n%think export session.json")
    assert chat.requests[0]["headers"]["authorization"] == f"Bearer {KEY}"
    files = [*Path().iterdir(), *store.parent.iterdir()]
    assert len(files) >= 3 and not any(KEY.encode() in file.read_bytes() for file in files)
    assert KEY not in shown


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"name": "gpt"}, "--url"),
        ({"name": "m", "url": "localhost:8080"}, "must be a URL"),
        ({"name": "openai/gpt"}, "OPENAI_API_KEY"),
        ({"function": scripted, "keep": 9}, "from 1 to 7"),
        ({"function": scripted, "chooser": "me"}, "human, model"),
        ({"function": 3}, "callable"),
    ],
)
def test_bad_settings(settings, said, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(ThinkError, match=said):
        Model(**settings)


def test_schemas_keep_to_openais_strict_mode(chat):
    allowed = {
        "object": {"title", "properties", "required", "additionalProperties"},
        "array": {"items", "minItems", "maxItems"},
        "string": {"pattern", "enum"},
        "number": {"minimum", "maximum"},
    }

    def check(schema):
        assert schema.keys() - {"type"} <= allowed[schema["type"]]
        if schema["type"] == "object":
            assert schema["required"] == list(schema["properties"])
            assert schema["additionalProperties"] is False
        elif "pattern" in schema:
            assert re.match(schema["pattern"], "It's fine: 好") and not re.match(
                schema["pattern"], "x" * 999
            )
        for part in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
            check(part)

    for plan in ("layered", "free"):
        Session().auto("Where to?", Model("m", url=chat.url, chooser="model", keep=2), plan)
    schemas = {schema_of(request)["title"]: schema_of(request) for request in chat.requests}
    assert schemas.keys() == {"proposals", "choice", "thought", "conclusion", "step"}
    for schema in schemas.values():
        check(schema)


def test_a_key_for_this_machine_does_not_go_to_a_proxy(chat, monkeypatch):
    with closing(Chat()) as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("MY_KEY", KEY)
        assert propose(chat, GOOD, key_env="MY_KEY")[1] == ["A", "B", "C"]
        assert proxy.requests == []


def test_a_key_quoted_back_is_blanked_however_short_or_escaped(chat, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-1234")
    assert "bad [key]" in propose(chat, Fails(401, "bad sk-1234"), key_env="MY_KEY")[0].message
    monkeypatch.setenv("MY_KEY", "sk/0123456789")
    echo = Says(offer("A", "B", "sk/0123456789").replace("/", "\\/"))
    assert propose(chat, echo, key_env="MY_KEY")[1] == ["A", "B", "[key]"]


def test_a_chooser_at_the_same_address_uses_the_same_key(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("MY_KEY", KEY)
    assert "b will choose" in str(Model("openai/a", key_env="MY_KEY", chooser="model:openai/b"))
