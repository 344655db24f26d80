"""A model never runs away, and servers that bend the protocol still work. All are stand-ins."""

import random
import threading
from itertools import count, cycle

import pytest

from st_notebook import Model, Session, ThinkError
from st_notebook.model.looping import is_looping
from st_notebook.model.run import drafts_of
from st_notebook.model.window import tokens_in
from st_notebook.session.api import log_of

from ..support import eventually
from ..support.chat import Fails, Says

SAYINGS = [
    "The total is the sum of both parts, so we add them together once more. ",
    "That gives us the number of apples that are left in the basket today. ",
    "Now we should check whether this is really what the question asks for.\n",
]


def honest(words):
    draw = random.Random(1)
    return [f"{draw.choice(''.join(SAYINGS).split())} " for _ in range(words)]


def model_at(chat, **settings):
    return Model("m", url=chat.url, **settings)


LOOPS = {
    "sentences": lambda: cycle(SAYINGS),
    "in any order": lambda: (random.Random(n).choice(SAYINGS) for n in count()),
    "one mark": lambda: cycle("!"),
    "no spaces": lambda: cycle(["所以答案是", "我们再算一次"]),
    "a list that goes on": lambda: (f"Step {n}: {SAYINGS[2]}" for n in count()),
    "a long passage": lambda: cycle(honest(400)),
}


@pytest.mark.parametrize("is_reasoning", [False, True])
@pytest.mark.parametrize("loop", LOOPS)
def test_a_model_that_loops_is_stopped(chat, loop, is_reasoning):
    chat.script = [Says("", reasoning=LOOPS[loop]()) if is_reasoning else Says(LOOPS[loop]())]
    session = Session()
    run = session.auto("Why?", model_at(chat), "challenge")
    assert (run.state, len(session.thoughts), len(chat.requests)) == ("failed", 1, 1)
    assert run.message == "m kept repeating itself, so it was stopped."
    assert 0 < run.tokens < 3000


@pytest.mark.parametrize(
    "text",
    [
        "".join(honest(9000)),
        "".join(f"| {n} | {'yes':<60} | the same remark as before |\n" for n in range(500)),
        "".join(f"Step {n}: the running total is now {n * n}.\n" for n in range(900)),
        "".join(f"Version {name}:\n{''.join(honest(500))}\n" for name in "ABC"),
    ],
    ids=["prose", "a table", "sums", "quoted thrice"],
)
def test_a_long_honest_answer_arrives_whole(chat, text):
    assert not any(is_looping(text[:end]) for end in range(0, len(text), 400))
    chat.script = [Says(text.splitlines(keepends=True))]
    assert model_at(chat).ask("Go on.") == [text.strip()]


def test_running_totals_are_not_summed(chat):
    chat.usage, model = "running", model_at(chat)
    model.ask("Hi")
    assert model.tokens == 110


@pytest.mark.parametrize("finish", ["", "eos", "end_turn"])
def test_a_whole_stream_is_taken_however_it_ends(chat, finish):
    chat.script = [Says("It is so.", finish)]
    assert (model_at(chat).ask("Is it?"), len(chat.requests)) == (["It is so."], 1)


@pytest.mark.parametrize(
    ("finish", "said"), [(None, "broke off"), ("abort", "broke off"), ("max_tokens", "cut off")]
)
def test_a_stream_that_is_cut_still_fails(chat, finish, said):
    chat.script = [Says("It is", finish)] * 3
    with pytest.raises(ThinkError, match=said):
        model_at(chat).ask("Is it?")


@pytest.mark.parametrize("field", ["stream_options", "max_tokens"])
def test_a_field_that_a_server_refuses_is_left_out_from_then_on(chat, field):
    chat.script = [lambda request: field in request and Fails(400, f"Unknown field: {field}")] * 3
    model = model_at(chat, max_tokens=500)
    assert model.ask("Hi") == model.ask("Hi") == ["Scripted thought."]
    assert [field in request for request in chat.requests] == [True, False, False]


def test_a_large_budget_is_not_sent_and_still_caps_a_reply(chat):
    chat.script = [Says(f"{n * n} " for n in count())]
    run = Session().auto("Why?", model_at(chat, max_tokens=5000), "challenge")
    assert run.state == "blocked" and 5000 < run.tokens < 5300
    assert not {"max_tokens", "max_completion_tokens"} & chat.requests[0].keys()


@pytest.mark.parametrize("by_name", [False, True])
def test_the_question_always_fits_ollamas_context(chat, monkeypatch, by_name):
    monkeypatch.setenv("OLLAMA_HOST", chat.root)
    chat.loaded = [{"name": "m:latest", "context_length": 2048}]
    model, session = Model("ollama/m") if by_name else model_at(chat), Session()
    session.think("Why is the build slow?")
    for number in range(5):
        session.think(f"Start {number}. {''.join(honest(600))} End {number}.")
    assert session.auto("So?", model, "challenge").state == "done"
    (prompt,) = chat.prompts
    assert prompt.startswith("Question: Why is the build slow?") and tokens_in(prompt) < 1300
    assert "Start 4." in prompt and "[…]" in prompt and "End 4." in prompt
    with pytest.raises(ThinkError, match="won't fit m's context of 2,048 tokens"):
        model.ask("".join(honest(3000)))
    assert len(chat.requests) == 1


def test_an_answer_that_overran_the_context_is_not_used(chat):
    chat.loaded = [{"name": "m", "context_length": 110}]
    with pytest.raises(ThinkError, match="The request and its answer won't fit"):
        model_at(chat).ask("Hi")


def test_a_wait_behind_our_own_requests_is_no_silence(chat):
    turn = threading.Lock()
    words = [*[lambda: threading.Event().wait(0.1), "Hm. "] * 15, "\nAnswer: 7"]
    chat.script = [Says([turn.acquire, *words, turn.release])] * 3
    assert Session().auto("How many?", model_at(chat, timeout=2), "vote").state == "done"


def test_one_spoilt_vote_is_asked_for_again(chat):
    chat.script = [Says("Answer: 1", "length"), Says(cycle(SAYINGS)), Says("blorp zzz")]
    session = Session()
    assert session.auto("How many?", model_at(chat), "vote").state == "done"
    assert session.thoughts[-1].text == "Answer: 42\n\nOf 3 answers, 3 agreed."


@pytest.mark.parametrize("plan", ["layered", "free"])
def test_a_conclusion_states_an_answer(chat, plan):
    opening = [None, None] if plan == "layered" else []
    chat.script, session = [*opening, *[Says("Mode: done\nblorp zzz")] * 3], Session()
    run = session.auto("How many?", model_at(chat, chooser="model"), plan, rounds=1)
    assert run.state == "failed" and "Answer:" in run.message
    assert all(thought.mode != "done" for thought in session.thoughts)
    assert run.resume().wait().state == "done"


def test_a_rate_limit_is_waited_out_and_the_wait_is_told(chat):
    session = Session()
    run = session.auto("Where to?", model_at(chat))
    chat.headers, chat.script = {}, [Fails(429)]
    session.pick("2a")
    eventually(lambda: any("in 10 s (2 of 3)" in e.status for e in drafts_of(log_of(session))))
    run.stop()
    chat.headers, chat.script = {"Retry-After": "300"}, [Fails(429)]
    assert "It asks for a wait of 300 s" in run.resume().wait().message
    assert len(chat.requests) == 3
