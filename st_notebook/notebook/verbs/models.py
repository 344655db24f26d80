"""Verbs that connect a model and steer its runs."""

from typing import Any

from ...engine.errors import ThinkError
from ...engine.grammar.flags import Flag, prose, words
from ...engine.refs import find
from ..cells import attend, show, variable
from ..output import say
from .verb import Request, Verb


def _model(request: Request) -> None:
    from ...model import Model
    from ...model.run import swap_model

    given, state = request.given, request.state
    name = "".join(request.words(0, 1))
    if name or given.flags:
        function, chooser = given.get("callable"), given.get("chooser") or "human"
        named = chooser in ("human", "model") or chooser.startswith("model:")
        options: dict[str, Any] = {
            "url": given.get("url"),
            "key_env": given.get("key-env"),
            "function": variable(request.names, function) if function else None,
            "chooser": chooser if named else variable(request.names, chooser),
            "keep": given.number("keep"),
            "context": given.get("context"),
            "max_steps": given.number("max-steps"),
            "max_tokens": given.number("max-tokens"),
            "timeout": given.number("timeout"),
        }
        model = Model(name, **{k: v for k, v in options.items() if v is not None})
        if state.model:
            swap_model(state.ledger, state.model, model)
        state.model = model
    say(f"Model: {state.require_model()}.")


def _stop(request: Request) -> None:
    request.words(0, 0)
    runs = [run for run in request.state.ledger.runs.values() if run.state == "running"]
    for run in runs:
        run.stop()
    say("Stopped. %think resume goes on." if runs else "No run is going.")


def _resume(request: Request) -> None:
    request.words(0, 0)
    attend(request.state, [request.state.resume(request.state.ledger)])


def _retry(request: Request) -> None:
    state, text = request.state, request.required_text()
    ref, *hint = text.split(maxsplit=1)
    if words(text)[0] != ref:
        raise ThinkError("Name the thought by its number or name, then give any hint.")
    ledger, memory = state.ledger, state.sitting.memory
    question = find(ledger.tree, ref).thought.question
    if memory.already_done("retry"):
        show(state, question.number, ["The added options are remembered. Run this again for more."])
        return
    run = state.more_options(ledger, ref, prose("".join(hint)))
    attend(state, [run])
    if run.state == "done":
        with ledger.lock:
            memory.did(question, "retry")


VERBS = (
    Verb(
        "model",
        "[NAME]",
        "Connect a model: ollama/NAME, openai/NAME, or a NAME at --url",
        _model,
        (
            Flag("url", "one", "URL", "An OpenAI-compatible address"),
            Flag("key-env", "one", "VAR", "The environment variable that holds its key"),
            Flag("callable", "one", "VAR", "Use a function(messages, schema) as the model"),
            Flag(
                "chooser", "one", "WHO", "human (default), model, model:NAME or a scoring function"
            ),
            Flag("keep", "one", "K", "Follow the best K proposals, each on a branch (1)"),
            Flag("context", "one", "WINDOW", "compact, normal (default) or expanded"),
            Flag("max-steps", "one", "N", "A run's budget of thoughts (30)"),
            Flag("max-tokens", "one", "N", "A run's budget of tokens (none)"),
            Flag("timeout", "one", "SECONDS", "How long to wait for each answer (120)"),
        ),
    ),
    Verb("stop", "", "Stop the model, and keep what it made", _stop),
    Verb("resume", "", "Go on after a stop, a fault or a spent budget", _resume),
    Verb("retry", "REF [HINT]", "Ask the model for more options", _retry, verbatim=True),
)
