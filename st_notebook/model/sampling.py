"""`Model.ask`: one's own prompt, metered and, in a notebook, remembered."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from ..engine.likeness import digest
from ..engine.text import mended
from . import forms
from .asking import messages_for
from .exchange import Exchange, Requests, StoppedError, in_background
from .speaker import Speaker
from .wants import UnusableError, Want

if TYPE_CHECKING:
    from .settings import Model

_ANY_TEXT = Want("thought")
_AT_ONCE = 16


class Slot(NamedTuple):
    """The place where a host keeps one sample."""

    text: str | None = None
    keep: Callable[[str], None] = lambda text: None
    charge: Callable[[Exchange], None] = lambda exchange: None


class Memory:
    """A notebook sets `recall` while the extension is loaded, as a `Model` knows of no page."""

    recall: Callable[[str, str], Slot] | None = None


@dataclass(slots=True)
class Meter:
    """`samples` counts what was asked for, remembered or not."""

    tokens: int = 0
    samples: int = 0
    is_stopped: bool = False
    _live: set[Requests] = field(default_factory=set)

    def stop(self) -> None:
        """Ends the samples that are on their way, and refuses any more."""
        self.is_stopped = True
        for requests in list(self._live):
            requests.stop()


_meters: ContextVar[tuple[Meter, ...]] = ContextVar("meters", default=())
_counting = threading.Lock()


@contextmanager
def metered(meter: Meter) -> Iterator[Meter]:
    """Counts the tokens of every request that the code inside makes, of any model."""
    token = _meters.set((*_meters.get(), meter))
    try:
        yield meter
    finally:
        _meters.reset(token)


def count_tokens(model: "Model", exchange: Exchange) -> None:
    with _counting:
        model.tokens += (tokens := sum(exchange.tokens))
        for meter in _meters.get():
            meter.tokens += tokens


def samples(
    model: "Model", speaker: Speaker, prompt: str, count: int, want: Want | None = None
) -> list[str]:
    """With a `want`, a function is given that form, and its JSON is left for the caller to read."""
    gist = digest("ask", speaker.name, speaker.instructions, str(speaker.temperature), prompt)
    recall, meters = Memory.recall, _meters.get()
    for meter in meters:
        meter.samples += count
        if meter.is_stopped:
            raise StoppedError("Stopped.")
    slots = [recall(speaker.name, gist) if recall else Slot() for _ in range(count)]
    texts = {at: slot.text for at, slot in enumerate(slots) if slot.text is not None}
    missing = [at for at in range(count) if at not in texts]
    for start in range(0, len(missing), _AT_ONCE):
        batch = {
            at: Requests(partial(_meter, model, slots[at]), model.max_tokens)
            for at in missing[start : start + _AT_ONCE]
        }
        jobs = [partial(_sample, speaker, prompt, want, batch[at], slots[at]) for at in batch]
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


def _meter(model: "Model", slot: Slot, exchange: Exchange) -> None:
    count_tokens(model, exchange)
    slot.charge(exchange)


def _sample(
    speaker: Speaker, prompt: str, want: Want | None, requests: Requests, slot: Slot
) -> str:
    messages = messages_for(prompt, speaker.instructions)
    exchange = Exchange(speaker.name, messages, forms.schema_for(want or _ANY_TEXT))
    requests.send(exchange, speaker.answer)
    text = mended(exchange.text)
    if not (speaker.writes_prose or want):
        with suppress(UnusableError):  # a function may also answer with the text itself
            text = forms.read(text, _ANY_TEXT).text
    slot.keep(text)
    return text
