"""Which model to ask, and how its runs go."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..engine.context import window_named
from ..engine.errors import MAX_EXPLORE_COUNT, MAX_NAME, ThinkError, quoted
from ..engine.events import Plan
from ..engine.text import checked
from .endpoint import Endpoint
from .speaker import Function, Speaker

Scorer = Callable[[Any], Any]


class Model:
    """A model at an OpenAI-compatible `url`, or a `function(messages, schema)`.

    `chooser` is "human", "model", "model:NAME", another `Model`, or a function that scores a
    proposal (higher is better). `max_steps` and `max_tokens` are the budget of one run.
    """

    def __init__(
        self,
        name: str = "",
        *,
        url: str | None = None,
        key_env: str | None = None,
        function: Callable[..., Any] | None = None,
        chooser: "str | Model | Scorer" = "human",
        keep: int = 1,
        context: str = "normal",
        max_steps: int = 30,
        max_tokens: int | None = None,
        timeout: float = 120,
    ) -> None:
        checked(name, "The model's name", MAX_NAME)
        if function is not None and (url or key_env):
            raise ThinkError("A model is a function or an endpoint, not both. Keep one.")
        if not (isinstance(keep, int) and 1 <= keep <= MAX_EXPLORE_COUNT):
            raise ThinkError(f"keep runs from 1 to {MAX_EXPLORE_COUNT}, not {quoted(keep)}.")
        budgets = [max_steps, 1 if max_tokens is None else max_tokens]
        if not all(isinstance(budget, int) and budget >= 1 for budget in budgets):
            raise ThinkError("A budget of steps or tokens is a whole number from 1.")
        self.keep, self.max_steps, self.max_tokens = keep, max_steps, max_tokens
        self.context = window_named(context)
        self._speaker: Speaker = (
            Endpoint(name, url, key_env, timeout) if function is None else Function(function, name)
        )
        self._chooser = self._resolve(chooser, timeout)

    @property
    def name(self) -> str:
        return self._speaker.name

    def _resolve(self, chooser: "str | Model | Scorer", timeout: float) -> Speaker | Scorer | None:
        if isinstance(chooser, Model):
            return chooser._speaker
        if callable(chooser):
            return chooser
        if chooser in ("human", "model"):
            return self._speaker if chooser == "model" else None
        if not str(chooser).startswith("model:"):
            raise ThinkError(
                f"The chooser is human, model, model:NAME or a function, not {quoted(chooser)}."
            )
        name = chooser.removeprefix("model:")
        if isinstance(self._speaker, Endpoint):
            return self._speaker.sibling(name)
        return Endpoint(name, None, None, timeout)

    def __str__(self) -> str:
        return f"{self._speaker}; {name_of(self._chooser)} will choose"

    def __repr__(self) -> str:
        return f"<Model {self}>"


def voices(model: Model) -> tuple[Speaker, Speaker | Scorer | None]:
    """Who proposes, and who chooses (None is the person)."""
    return model._speaker, model._chooser


def plan_for(model: Model, asked: Plan) -> Plan:
    """What a cell or a call asked for, with what the model's settings add to it."""
    chooser = model._chooser
    name = "" if chooser is None else "model" if isinstance(chooser, Speaker) else name_of(chooser)
    return replace(asked, keep=model.keep, chooser=name)


def name_of(chooser: Speaker | Scorer | None) -> str:
    if isinstance(chooser, Speaker):
        return chooser.name
    return "you" if chooser is None else getattr(chooser, "__name__", "the scorer")
