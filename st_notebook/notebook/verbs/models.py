"""Verbs that connect a model and steer its runs."""

from typing import Any

from ...engine.grammar.flags import Flag
from ...model import Model
from ...model.run import swap_model
from ..cells import attend
from ..given import variable
from ..output import say
from .verb import Request, Verb


def _model(request: Request) -> None:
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
            "timeout": given.decimal("timeout"),
            "instructions": given.get("instructions"),
            "temperature": given.decimal("temperature"),
        }
        model = Model(name, **{k: v for k, v in options.items() if v is not None})
        for log in state.page.sessions.values() if state.runs.model else ():
            swap_model(log, state.runs.require_model(), model)
        state.runs.model = model
    say(f"Model: {state.runs.require_model()}.")


def _stop(request: Request) -> None:
    request.words(0, 0)
    runs = request.state.runs.going(request.state.log)
    for run in runs:
        run.stop()
    say("Stopped. %think resume goes on." if runs else "No run is going.")


def _resume(request: Request) -> None:
    request.words(0, 0)
    state = request.state
    run = state.runs.resume(state.log)
    attend(state, [run] if run else [], [] if run else ["The model has nothing left to do."])


VERBS = (
    Verb(
        "model",
        "[NAME]",
        "Connect a model: PROVIDER/NAME, as in ollama/qwen3, or a NAME at --url",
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
            Flag("timeout", "one", "SECONDS", "The longest silence before an error (120)"),
            Flag("temperature", "one", "X", "From 0 to 2; by default, the provider's own"),
            Flag("instructions", "prose", "TEXT", "Tell the model this with every request"),
        ),
    ),
    Verb("stop", "", "Stop the model, and keep what it made", _stop),
    Verb("resume", "", "Go on after a stop, a fault or a spent budget", _resume),
)
