"""Which model to ask, and how its runs go."""

from collections.abc import Callable
from dataclasses import replace
from math import isfinite
from numbers import Real
from typing import TYPE_CHECKING, Any

from ..engine.context import window_named
from ..engine.errors import MAX_EXPLORE_COUNT, MAX_NAME, ThinkError, quoted
from ..engine.events import Plan, Window
from ..engine.text import checked, mended
from .backend import Backend, Function
from .chat import Chat
from .providers import Address, address_of
from .sampling import TokenUser, samples

if TYPE_CHECKING:
    from pydantic_ai.models import Model as PydanticModel

Scorer = Callable[[Any], Any]
_MOST_SAMPLES = 1000
_LONGEST_PROMPT = 10_000_000


class Model(TokenUser):
    """A model to think with.

    Name it as "PROVIDER/NAME", or by a name and an OpenAI-compatible `url`; or give a pydantic-ai
    model, or a `function(messages, schema)`. `key_env` names the variable that holds its key.

    `chooser` is "human", "model", "model:NAME", another `Model`, or a function that scores a
    proposal (higher is better). `max_steps` and `max_tokens` are the budget of one run. `timeout`
    is the longest silence, in seconds. `tokens` counts all that this model has used.
    """

    keep: int
    max_steps: int
    context: Window
    _manner: tuple[float, str, float | None]
    _backend: Backend
    _chooser: Backend | Scorer | None

    def __init__(
        self,
        name: "str | PydanticModel" = "",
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
        instructions: str = "",
        temperature: float | None = None,
    ) -> None:
        if not (isinstance(keep, int) and 1 <= keep <= MAX_EXPLORE_COUNT):
            raise ThinkError(f"keep runs from 1 to {MAX_EXPLORE_COUNT}, not {quoted(keep)}.")
        budgets = [max_steps, 1 if max_tokens is None else max_tokens]
        if not all(isinstance(budget, int) and budget >= 1 for budget in budgets):
            raise ThinkError("A budget of steps or tokens is a whole number from 1.")
        if not (isinstance(timeout, Real) and isfinite(timeout) and timeout > 0):
            raise ThinkError(f"The timeout is a number of seconds, not {quoted(timeout)}.")
        if not (temperature is None or (isinstance(temperature, Real) and 0 <= temperature <= 2)):
            raise ThinkError(f"The temperature runs from 0 to 2, not {quoted(temperature)}.")
        super().__init__(max_tokens)
        self.keep, self.max_steps, self.context = keep, max_steps, window_named(context)
        self._manner = timeout, checked(instructions, "The instructions"), temperature
        self._backend = self._backend_for(name, url, key_env, function)
        self._chooser = self._resolve(chooser)

    @property
    def name(self) -> str:
        """What its thoughts are signed with."""
        return self._backend.name

    def ask(self, prompt: str, n: int = 1) -> list[str]:
        """Sends your own prompt, and returns `n` independent answers, without their reasoning.

        In a notebook they are remembered. Asking the same again in one run is a new sample.
        """
        if not checked(prompt, "The prompt", _LONGEST_PROMPT).strip():
            raise ThinkError("The prompt is empty.")
        if not (isinstance(n, int) and 1 <= n <= _MOST_SAMPLES):
            raise ThinkError(f"n runs from 1 to {_MOST_SAMPLES:,}, not {quoted(n)}.")
        return samples(self, self._backend, mended(prompt), n)

    def _backend_for(
        self, name: Any, url: str | None, key_env: str | None, function: Any
    ) -> Backend:
        _, instructions, temperature = self._manner
        if hasattr(name, "request_stream"):
            if url or key_env or function:
                raise ThinkError("A pydantic-ai model has its own address and key. Give it alone.")
            return Chat(name, *self._manner)
        checked(name, "The model's name", MAX_NAME)
        if function is None:
            return Chat(address_of(name, url, key_env), *self._manner)
        if url or key_env:
            raise ThinkError("A model is a function or an endpoint, not both. Keep one.")
        if temperature is not None:
            raise ThinkError("A function is not told the temperature. Set it in the function.")
        return Function(function, name, instructions)

    def _resolve(self, chooser: "str | Model | Scorer") -> Backend | Scorer | None:
        if isinstance(chooser, Model):
            return chooser._backend
        if callable(chooser):
            return chooser
        if chooser in ("human", "model"):
            return self._backend if chooser == "model" else None
        if not str(chooser).startswith("model:"):
            raise ThinkError(
                f"The chooser is human, model, model:NAME or a function, not {quoted(chooser)}."
            )
        name, own = chooser.removeprefix("model:"), getattr(self._backend, "source", None)
        address = own.sibling(name) if isinstance(own, Address) else address_of(name, None, None)
        return Chat(address, *self._manner)

    def __str__(self) -> str:
        return f"{self._backend}; {name_of(self._chooser)} will choose"

    def __repr__(self) -> str:
        return f"<Model {self}>"


def backends_of(model: Model) -> tuple[Backend, Backend | Scorer | None]:
    """Who proposes, and who chooses (None is the person)."""
    return model._backend, model._chooser


def behaviour_of(model: Model) -> list[object]:
    """All that decides its answers. Its count of tokens, its key and its timeout do not."""
    parts = [each.behaviour if isinstance(each, Backend) else each for each in backends_of(model)]
    return [*parts, model.keep, model.max_steps, model.max_tokens, model.context]


def plan_for(model: Model, asked: Plan) -> Plan:
    """What a cell or a call asked for, with what the model's settings add to it."""
    chooser = model._chooser
    name = "" if chooser is None else "model" if isinstance(chooser, Backend) else name_of(chooser)
    return replace(asked, keep=model.keep, chooser=name)


def name_of(chooser: Backend | Scorer | None) -> str:
    if isinstance(chooser, Backend):
        return chooser.name
    return "you" if chooser is None else getattr(chooser, "__name__", "the scorer")
