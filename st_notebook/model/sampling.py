"""`Model.ask`: one's own prompt, metered and, in a notebook, remembered."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar
from weakref import WeakValueDictionary

from ..engine.identity import digest
from ..engine.text import mended
from . import forms
from .asking import messages_for
from .backend import Backend
from .exchange import Exchange, Requests, StoppedError, in_background
from .spec import RequestSpec, UnusableError

_ANY_TEXT = RequestSpec("thought")
_AT_ONCE = 16
T = TypeVar("T")


class Slot(NamedTuple):
    """The place where a host keeps one sample."""

    text: str | None = None
    keep: Callable[[str], None] = lambda text: None
    charge: Callable[[Exchange], None] = lambda exchange: None


class Memory:
    """A notebook sets `recall` while the extension is loaded, as a `Model` knows of no page."""

    recall: Callable[[str, str], Slot] | None = None


class Usage(NamedTuple):
    """The tokens that a call used, by each model's id, as an executor's worker sends them back."""

    process: bytes
    tokens: Counter[str]


@dataclass(slots=True)
class Meter:
    """`samples` counts what was asked for, remembered or not."""

    by_model: Counter[str] = field(default_factory=Counter)
    samples: int = 0
    is_stopped: bool = False
    _live: set[Requests] = field(default_factory=set)

    @property
    def tokens(self) -> int:
        with _counting:
            return self.by_model.total()

    def stop(self) -> None:
        """Ends the samples that are on their way, and refuses any more."""
        self.is_stopped = True
        for requests in list(self._live):
            requests.stop()


class TokenUser:
    """The part of a `Model` that is metered.

    Its copies in other processes share its id, so their tokens can come back.
    """

    def __init__(self, max_tokens: int | None) -> None:
        self.max_tokens, self.tokens = max_tokens, 0
        self._id = os.urandom(8).hex()
        _models[self._id] = self


_meters: ContextVar[tuple[Meter, ...]] = ContextVar("meters", default=())
_models: WeakValueDictionary[str, TokenUser] = WeakValueDictionary()
_counting = threading.Lock()
_process = os.urandom(8)  # a pid would not do, since a worker may be on another machine


def _after_fork() -> None:
    """The memory is the parent's, and so is any thread that held the lock."""
    global _counting, _process
    Memory.recall, _counting, _process = None, threading.Lock(), os.urandom(8)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@contextmanager
def metered(meter: Meter) -> Iterator[Meter]:
    """Counts the tokens of every request that the code inside makes, of any model."""
    token = _meters.set((*_meters.get(), meter))
    try:
        yield meter
    finally:
        _meters.reset(token)


def count_tokens(model: TokenUser, exchange: Exchange) -> None:
    with _counting:
        model.tokens += (tokens := sum(exchange.tokens))
        for meter in _meters.get():
            meter.by_model[model._id] += tokens


def with_usage(call: Callable[[], T]) -> tuple[T, Usage]:
    """Runs in a worker, wherever that is. Whoever gets the result passes the usage to `credit`."""
    meter = Meter()
    token = _meters.set((meter,))
    try:
        return call(), Usage(_process, meter.by_model)
    finally:
        _meters.reset(token)


def credit(usage: Usage) -> None:
    """Counts a worker's tokens as if its requests had been made here."""
    with _counting:
        for meter in _meters.get():
            meter.by_model.update(usage.tokens)
        if usage.process != _process:
            for id, tokens in usage.tokens.items():
                if model := _models.get(id):
                    model.tokens += tokens


def samples(
    model: TokenUser, backend: Backend, prompt: str, count: int, spec: RequestSpec | None = None
) -> list[str]:
    """With a `spec`, a function is given that form, and its JSON is left for the caller to read."""
    key = digest("ask", backend.name, backend.instructions, str(backend.temperature), prompt)
    recall, meters = Memory.recall, _meters.get()
    for meter in meters:
        meter.samples += count
        if meter.is_stopped:
            raise StoppedError("Stopped.")
    slots = [recall(backend.name, key) if recall else Slot() for _ in range(count)]
    texts = {at: slot.text for at, slot in enumerate(slots) if slot.text is not None}
    missing = [at for at in range(count) if at not in texts]
    for start in range(0, len(missing), _AT_ONCE):
        batch = {
            at: Requests(partial(_meter, model, slots[at]), model.max_tokens)
            for at in missing[start : start + _AT_ONCE]
        }
        jobs = [partial(_sample, backend, prompt, spec, batch[at], slots[at]) for at in batch]
        for meter in meters:
            meter._live.update(batch.values())
        try:
            futures = [in_background(job) for job in jobs]
            texts |= {at: future.result() for at, future in zip(batch, futures, strict=True)}
        finally:
            for requests in batch.values():
                requests.stop()
            for meter in meters:
                meter._live.difference_update(batch.values())
    return [texts[at] for at in range(count)]


def _meter(model: TokenUser, slot: Slot, exchange: Exchange) -> None:
    count_tokens(model, exchange)
    slot.charge(exchange)


def _sample(
    backend: Backend, prompt: str, spec: RequestSpec | None, requests: Requests, slot: Slot
) -> str:
    messages = messages_for(prompt, backend.instructions)
    schema = {} if backend.writes_prose else forms.schema_for(spec or _ANY_TEXT)
    exchange = Exchange(backend.name, messages, schema)
    requests.send(exchange, backend.answer)
    text = mended(exchange.text)
    if not (backend.writes_prose or spec):
        with suppress(UnusableError):  # a function may also answer with the text itself
            text = forms.read(text, _ANY_TEXT).text
    slot.keep(text)
    return text
