"""Against stand-ins for three protocols: a fault passes, or ends in one line. Keys stay put."""

import json
import socket
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from st_notebook import Model, Session, ThinkError, Workbench, current
from st_notebook.model.run import drafts_of
from st_notebook.session.api import log_of
from st_notebook.workbench.partner import requests_html, words_of

from ..support import eventually
from ..support.chat import Chat, Fails, Raw, Says, scripted

KEY = "sk-test-0123456789abcdef"
VARIABLES = {
    "openai/gpt-4o": ("OPENAI_BASE_URL", "/v1", "OPENAI_API_KEY"),
    "anthropic/claude-sonnet-5-5": ("ANTHROPIC_BASE_URL", "", "ANTHROPIC_API_KEY"),
    "google/gemini-3.5-flash-lite": ("GOOGLE_GEMINI_BASE_URL", "", "GOOGLE_API_KEY"),
}
GOOD = Says("Which?\n\n- A\n- B\n- C")


@pytest.fixture(params=VARIABLES)
def name(request, chat, monkeypatch):
    """A provider's model, sent to the stand-in by that provider's usual variables."""
    address, path, key = VARIABLES[request.param]
    monkeypatch.setenv(address, chat.root + path)
    monkeypatch.setenv(key, KEY)
    return request.param


def propose(chat, *script, name=None, **settings):
    chat.script, session = list(script), Session(strict=True)
    model = Model(name, **settings) if name else Model("m", url=chat.url, **settings)
    run = session.auto("Where to?", model, "propose")
    return run, [proposal.text for proposal in session[1].proposals]


def test_its_full_voice_arrives_as_written(chat, name):
    text = 'So $\\frac{1}{2} \\times \\alpha$ is "half".\n\n```\na\\tb\n```\n\n' + "More. " * 200
    chat.script = [Says(text, reasoning="Let me see.")]
    session, model = Session(), Model(name, instructions="Be brief.")
    run = session.auto("Is it?", model, "challenge")
    assert (run.state, session[2].text) == ("done", text.strip())
    assert run.tokens == model.tokens == 110
    (request,) = chat.requests
    assert "Be brief." in json.dumps(request)
    assert KEY in str(request["headers"])
    assert "anthropic" in name or "tokens" not in json.dumps(request).lower()  # it must have a cap
    shown = requests_html(log_of(session), session[2])
    for part in ("Be brief.", "Is it?", "Let me see.", "100 tokens in, 10 out", "$0.000"):
        assert part in shown


RECOVERED = {
    "429": [Fails(429), GOOD],
    "500": [Fails(500), Fails(503), GOOD],
    "dropped in mid-sentence": [Says("Which?\n- X\n- Y\n- Z", None), GOOD],
    "no list": [Says("I would go north."), GOOD],
    "reasoning": [GOOD._replace(reasoning="- X\n- Y\n- Z")],
    "a draft in tags": [Says(f"<think>\n- X\n- Y\n- Z\n</think>\n{GOOD.content}")],
    "other tags": [Says(f"<thinking>- X\n- Y\n- Z</thinking>{GOOD.content}")],
    "too few": [Says("- A"), Says("- B\n- C")],
    "duplicates": [Says("- A\n- a.\n- B"), Says("- B\n- A\n- C")],
}


@pytest.mark.parametrize("fault", RECOVERED)
def test_recovered(chat, name, fault):
    run, proposals = propose(chat, *RECOVERED[fault], name=name)
    assert (run.state, proposals) == ("waiting", ["A", "B", "C"]), run
    assert len(chat.requests) == len(RECOVERED[fault])


PAGE = "<html><head><title>502 Bad Gateway</title></head><body><hr>nginx</body></html>"
ENDED = {
    "“Bad key.” Check the key": [Fails(401, "Bad key.")],
    "quota": [Fails(429)] * 3,
    "answered 500: “Trace: line 1 line 2”": [Fails(500, "Trace:\nline 1\nline 2")] * 3,
    "“502 Bad Gateway”": [Raw(502, PAGE, "text/html")] * 3,
    "Out of credit": [Fails(200, "Out of credit")],
    "Check the address": [Raw(200, PAGE, "text/html")],
    "cut off": [Says("Which?\n- A\n- B\n- C", "length")],
    "refused: “I can't help.”": [Says("I can't help.", "refused")],
    "broke off": [Says("Which?\n- A\n- B", None)] * 3,
    "did not end with a list": [Says("North.")] * 3,
}


@pytest.mark.parametrize("said", ENDED)
def test_ended_in_one_line_with_nothing_made_up(chat, name, said):
    run, proposals = propose(chat, *ENDED[said], name=name)
    assert (run.state, proposals, len(chat.requests)) == ("failed", [], len(ENDED[said])), run
    assert said in run.message and not {*"\n<"} & {*run.message}
    assert run.resume().wait().state == "waiting"


def whole(message):
    return Raw(200, {"choices": [{"message": message, "finish_reason": "stop"}]})


@pytest.mark.parametrize(
    "reply",
    [
        whole({"content": GOOD.content}),
        whole({"content": [{"type": "text", "text": GOOD.content}]}),
        Says([[{"type": "text", "text": GOOD.content}]]),
        Says("", reasoning=GOOD.content),
        Says(f"- X\n- Y\n</think>\n{GOOD.content}"),
        GOOD._replace(reasoning=[f"Hm, {n * n}? " * 9 for n in range(900)]),
    ],
)
def test_each_shape_of_reply_is_read_in_one_request(chat, reply):
    assert (propose(chat, reply)[1], len(chat.requests)) == (["A", "B", "C"], 1)


def test_reasoning_that_never_ends_is_no_answer(chat):
    run, proposals = propose(chat, *[Says(f"<think>{GOOD.content}")] * 3)
    assert (run.state, proposals) == ("failed", [])


def test_a_redirect_is_not_followed(chat, name):
    run, _ = propose(chat, *[Fails(307)] * 3, name=name)
    assert run.state == "failed"
    assert all(request["path"] != "/moved" for request in chat.requests)


def test_the_timeout_bounds_the_silence_with_its_retries(chat, name):
    release = threading.Event()
    chat.before = lambda request: release.wait(60)
    run, _ = propose(chat, name=name, timeout=0.3)
    release.set()
    assert run.state == "failed" and "was silent for 0.3 s" in run.message
    assert len(chat.requests) <= 1
    assert run.resume(Model(name)).wait().state == "waiting"


def test_a_slow_answer_outlasts_the_timeout_while_its_words_keep_coming(chat):
    def pause():
        threading.Event().wait(0.1)

    slowly = Says([*[pause, "Hm. "] * 25, "\n- A\n- B\n- C"])
    assert propose(chat, slowly, timeout=2)[1] == ["A", "B", "C"]


def test_a_retry_says_why_and_stop_ends_it(chat):
    asked = threading.Event()
    chat.script = [None, Fails(503, "Busy."), lambda request: asked.wait(60) and Fails(503)]
    session = Session()
    run = session.auto("Where to?", Model("m", url=chat.url))
    session.pick("2a")
    eventually(lambda: len(chat.requests) == 3)
    assert "“Busy.” Trying again (2 of 3)" in words_of(log_of(session))[0]["status"]
    (exchange,) = drafts_of(log_of(session))
    run.stop()
    asked.set()
    eventually(lambda: exchange.seconds)
    assert (len(chat.requests), run.state) == (3, "stopped")


def test_a_refused_connection():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        run = Session().auto("Where to?", Model("m", url=url))
    assert run.message == f"Can't reach {url}. Is the server running?"
    assert run.resume(Model(function=scripted)).wait().state == "waiting"


def test_the_temperature_is_sent_only_if_given(shell, chat):
    for flags in ("", "--temperature 0 --instructions Don't guess. --timeout 2.5"):
        shell.run(f"%think new --fresh\n%think model m --url {chat.url} {flags}")
        shell.run("%%think --auto propose\nWhere to?")
    assert [request.get("temperature") for request in chat.requests] == [None, 0]
    assert chat.requests[1]["messages"][0] == {"role": "system", "content": "Don't guess."}


def test_a_budget_of_tokens_is_also_a_cap(chat):
    run, _ = propose(chat, Says("Which", "length"), max_tokens=50)
    assert run.state == "blocked" and '"max_tokens": 50' in json.dumps(chat.requests)


@pytest.mark.parametrize("host", ["127.0.0.1:{}", "http://127.0.0.1:{}/", "0.0.0.0:{}", ":{}"])
def test_ollama_host_as_people_write_it(chat, monkeypatch, host):
    monkeypatch.setenv("OLLAMA_HOST", host.format(chat.root.rpartition(":")[2]))
    assert propose(chat, GOOD, name="ollama/hf.co/a/b:7b")[1] == ["A", "B", "C"]
    assert chat.requests[0]["model"] == "hf.co/a/b:7b"


def test_a_pydantic_ai_model():
    from pydantic_ai.models.test import TestModel

    assert Model(TestModel(custom_output_text="Yes it is.")).ask("Is it?") == ["Yes it is."]


# Keys


def test_a_corrected_key_is_the_one_sent(chat, name, monkeypatch):
    run, _ = propose(chat, Fails(401), name=name)
    monkeypatch.setenv(VARIABLES[name][2], "corrected-key")
    assert run.resume().wait().state == "waiting"
    assert "corrected-key" in str(chat.requests[-1]["headers"])


def test_openais_variables_reach_no_other_address(chat, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Key: {KEY}\nAuthorization: Bearer {KEY}")
    monkeypatch.setenv("OLLAMA_HOST", chat.root)
    monkeypatch.setenv("MY_KEY", "my-own-key")
    propose(chat, key_env="MY_KEY")
    propose(chat, name="ollama/m")
    Session().auto("Where to?", Model("openai/m", url=chat.url))
    assert len(chat.requests) == 3 and KEY not in json.dumps(chat.requests)
    assert chat.requests[0]["headers"]["authorization"] == "Bearer my-own-key"
    assert chat.requests[2]["model"] == "openai/m"


def test_a_key_is_sent_but_never_shown_or_stored(shell, chat, monkeypatch, store):
    monkeypatch.setenv("MINE", KEY + "\n")
    shown = shell.refused(f"%think model m --url {chat.url} --key-env {KEY}")
    shown += shell.refused(f"%think model m --url {chat.url}?key={KEY}")
    shown += shell.run(
        f"%think new --answers answers.json\n%think model m --url {chat.url} --key-env MINE"
    )
    log, drafts = log_of(current()), []

    def look():
        drafts.append(eventually(lambda: (w := words_of(log))[0]["html"] and w))

    echo = Says([f"- {KEY[:12]}", look, f"{KEY[12:]}\n- B\n- C"], reasoning=[KEY])
    chat.script = [Fails(401, f"Incorrect key: {KEY}"), echo]
    shell.names["settings"] = {"key": KEY}
    shown += shell.refused("%%think --auto --with settings\nWhere to?")
    shown += shell.run("%think resume\n%think export session.json")
    shown += "".join(requests_html(log, thought) for thought in current().thoughts)
    assert chat.requests[0]["headers"]["authorization"] == f"Bearer {KEY}"
    files = [*Path().iterdir(), *store.parent.iterdir()]
    assert len(files) >= 3 and not any(KEY.encode() in file.read_bytes() for file in files)
    assert "Incorrect key: [key]" in shown and "Came back" in shown and drafts
    assert KEY[:12] not in shown + str(drafts) + str(Workbench(current())._panel)


def test_a_key_for_this_machine_does_not_go_to_a_proxy(chat, name, monkeypatch):
    with closing(Chat()) as proxy:
        for variable in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(variable, raising=False)
        monkeypatch.setenv("http_proxy", proxy.root)
        assert propose(chat, GOOD, name=name)[1] == ["A", "B", "C"]
        assert proxy.requests == []


def test_a_key_quoted_back_is_blanked_however_short_or_escaped(chat, monkeypatch):
    monkeypatch.setenv("MINE", "sk-1234")
    assert "bad [key]" in propose(chat, Fails(401, "bad sk-1234"), key_env="MINE")[0].message
    monkeypatch.setenv("MINE", "sk/0123456789")
    echo = Says("- A\n- B\n- sk\\/0123456789")
    assert propose(chat, echo, key_env="MINE")[1] == ["A", "B", "[key]"]


def test_a_short_password_is_blanked_and_a_placeholder_is_not(chat, monkeypatch):
    for variable, value in {"DB_PASSWORD": "hunter2", "MY_KEY": "EMPTY", "USE_TOKEN": "1"}.items():
        monkeypatch.setenv(variable, value)
    assert propose(chat, Says("- hunter2\n- EMPTY\n- 1 way"))[1] == ["[key]", "EMPTY", "1 way"]


def test_a_chooser_at_the_same_address_uses_the_same_key(monkeypatch):
    for variable in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("MY_KEY", KEY)
    assert "b will choose" in str(Model("openai/a", key_env="MY_KEY", chooser="model:openai/b"))


# Settings


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"name": "gpt"}, "--url"),
        ({"name": "anthropic:claude"}, "Did you mean anthropic/claude"),
        ({"name": "antropic/claude"}, "Did you mean anthropic/claude"),
        ({"name": "m", "url": "localhost:8080"}, "must be a URL"),
        ({"name": "openai/gpt"}, "^Set the OPENAI_API_KEY environment variable to use[^.]*.$"),
        ({"name": "groq/llama"}, r'Run: pip install "pydantic-ai-slim\[groq\]"'),
        ({"function": scripted, "keep": 9}, "from 1 to 7"),
        ({"function": scripted, "chooser": "me"}, "human, model"),
        ({"function": scripted, "temperature": 1}, "not told"),
        ({"function": scripted, "timeout": float("nan")}, "seconds"),
        ({"name": "ollama/m", "temperature": 70}, "from 0 to 2"),
        ({"function": 3}, "callable"),
    ],
)
def test_bad_settings(settings, said, monkeypatch):
    for variable in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(ThinkError, match=said):
        Model(**settings)


def test_only_a_providers_model_imports_a_model_library():
    code = """
import sys
from IPython import InteractiveShell
InteractiveShell.instance().run_cell("%load_ext st_notebook").raise_error()
from st_notebook import Model
Model(function=print)
assert not {"pydantic_ai", "openai", "anthropic", "httpx2"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)
