"""A provider's model, read as a stream. Retries are made here, to be seen and stopped."""

import asyncio
import os
import re
import threading
from collections.abc import Awaitable
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ..engine.errors import MAX_TEXT, ThinkError
from ..engine.text import plural, summary
from ..files.keys import masked, read_key, secrets_in_environment
from .backend import Backend
from .exchange import CutOffError, Exchange, OutageError
from .faults import described, is_outage, may_pass
from .looping import is_looping
from .prose import apart_from_reasoning
from .providers import Address, Connection, connect, key_of
from .window import fitted, tokens_in

if TYPE_CHECKING:
    from pydantic_ai import ModelResponse
    from pydantic_ai.models import Model

TRIES = 3
# Seconds before the second and third, unless the provider says. A rate is usually by the minute.
_PAUSES, _PAUSES_FOR_A_RATE = (0.5, 1), (10, 50)
_SAFE_CAP = 4096  # any model takes this. Some refuse a cap that is over what they could write
_MOST_REASONING = 400_000  # characters
_LOOKED_OVER = 400  # characters, between looks for a loop
_AT_A_LIMIT, _BROKEN = re.compile("length|max|limit"), re.compile("error|abort|cancel")
# The requests that have had no word yet, each with its server and its timeout.
_queued: dict[asyncio.Timeout, tuple[object, float]] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_queued.clear)


class Chat(Backend):
    writes_prose = True

    def __init__(
        self,
        source: "Address | Model",
        timeout: float,
        instructions: str,
        temperature: float | None,
    ) -> None:
        self.source, self.instructions, self.temperature = source, instructions, temperature
        self.name = source.name if isinstance(source, Address) else source.model_name
        self._timeout = timeout
        self._connected: tuple[object, Connection] | None = None
        self._locks: dict[int, threading.Lock] = {}  # by process: a fork may inherit a held one
        self._connect()  # so that a missing key or package is known at once

    def __reduce__(self) -> tuple[Any, ...]:
        return Chat, (self.source, self._timeout, self.instructions, self.temperature)

    def __str__(self) -> str:
        model = (self._connected[1] if self._connected else self._connect()).model
        parts = urlsplit(model.base_url or "")
        url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
        return f"{self.name} at {url}" if parts.netloc else self.name

    @property
    def behaviour(self) -> tuple[object, ...]:
        self._connect()  # since the environment may have changed its address
        own = None if isinstance(self.source, Address) else self.source
        return str(self), own, self.instructions, self.temperature

    def _connect(self) -> Connection:
        """Made anew whenever the environment has changed, as when a key has been corrected."""
        if not isinstance(self.source, Address):
            return Connection(self.source)
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            now = os.getpid(), dict(os.environ)
            if self._connected is None or self._connected[0] != now:
                self._connected = now, connect(self.source)
            return self._connected[1]

    def answer(self, exchange: Exchange) -> Awaitable[None]:
        connection = self._connect()
        named = read_key(self.source.key_env, "") if isinstance(self.source, Address) else ""
        exchange.secrets = secrets_in_environment(key_of(connection.model), named)
        return self._answer(connection, exchange, named)

    async def _answer(self, connection: Connection, exchange: Exchange, key: str) -> None:
        """`timeout` runs from the last word heard, through any retries."""
        model, silence = connection.model, asyncio.timeout(self._timeout)
        try:
            async with silence:
                _queued[silence] = model.base_url, self._timeout
                if window := connection.window and await connection.window.size():
                    self._fit(exchange, window)
                response = await self._with_retries(model, exchange, silence, key)
        except TimeoutError:
            advice = exchange.status or "Raise --timeout to wait."
            raise OutageError(f"{self} was silent for {self._timeout:g} s. {advice}") from None
        finally:
            _queued.pop(silence, None)
        self._close(response, exchange)
        if window and sum(exchange.counted or ()) >= window:
            raise self._too_long("The request and its answer", window)

    def _fit(self, exchange: Exchange, window: int) -> None:
        *above, last = exchange.messages
        room = window - sum(tokens_in(message["content"]) for message in above)
        text = fitted(last["content"], exchange.notes, room)
        if tokens_in(text) > room:
            raise self._too_long("The request", window)
        exchange.messages = [*above, last | {"content": text}]

    def _too_long(self, what: str, window: int) -> ThinkError:
        return ThinkError(
            f"{what} won't fit {self.name}'s context of {window:,} tokens, and Ollama would drop "
            "the start. Show it less, or start Ollama with a larger OLLAMA_CONTEXT_LENGTH."
        )

    async def _with_retries(
        self, model: "Model", exchange: Exchange, silence: asyncio.Timeout, key: str, tried: int = 1
    ) -> "ModelResponse":
        try:
            return await self._stream(model, exchange, silence)
        except ThinkError:
            raise
        except Exception as error:  # providers' SDKs raise all sorts
            fault = described(error, str(self), (*exchange.secrets, key))
            if not (may_pass(error) and tried < TRIES):
                raise (OutageError if is_outage(error) else ThinkError)(fault) from None
            left = (silence.when() or 0) - asyncio.get_running_loop().time()
            usual = _PAUSES_FOR_A_RATE if getattr(error, "status_code", 0) == 429 else _PAUSES
            if (pause := getattr(error, "retry_after", None)) is None:
                pause = min(usual[tried - 1], left / 2)
            elif pause >= left:
                raise OutageError(
                    f"{fault} It asks for a wait of {pause:,.0f} s, which is past --timeout."
                ) from None
        exchange.text = exchange.reasoning = ""
        when = f" in {pause:,.0f} s" if pause > 1 else ""
        exchange.status = f"{fault} Trying again{when} ({tried + 1} of {TRIES})."
        await asyncio.sleep(pause)
        return await self._with_retries(model, exchange, silence, key, tried + 1)

    async def _stream(
        self, model: "Model", exchange: Exchange, silence: asyncio.Timeout
    ) -> "ModelResponse":
        from pydantic_ai import ModelRequest, SystemPromptPart, UserPromptPart
        from pydantic_ai.direct import model_request_stream

        kinds = {"system": SystemPromptPart, "user": UserPromptPart}
        parts: Any = [kinds[message["role"]](message["content"]) for message in exchange.messages]
        cap = exchange.cap if (exchange.cap or 0) <= _SAFE_CAP else None
        wished = {"temperature": self.temperature, "max_tokens": cap, "max_retries": 0}
        settings: Any = {name: value for name, value in wished.items() if value is not None}
        request = model_request_stream(model, [ModelRequest(parts)], model_settings=settings)
        looked_over = 0
        async with request as stream:
            async for event in stream:
                self._put_off(silence, model.base_url)
                _hear(event, exchange)
                if (size := len(exchange.text) + len(exchange.reasoning)) > looked_over:
                    looked_over = size + _LOOKED_OVER
                    self._look_over(exchange)
        response = stream.get()
        if isinstance(self.source, Address) and not _ending_of(response):
            raise ConnectionResetError
        return response

    def _put_off(self, silence: asyncio.Timeout, server: object) -> None:
        """A server that is answering us is not silent, for those of ours that wait their turn."""
        _queued.pop(silence, None)
        waiting = [(other, its) for other, (at, its) in _queued.items() if at == server]
        for each, seconds in [(silence, self._timeout), *waiting]:
            if not each.expired():
                each.reschedule(asyncio.get_running_loop().time() + seconds)

    def _look_over(self, exchange: Exchange) -> None:
        """To raise closes the connection, which stops any server, whatever it made of the cap."""
        if len(exchange.text) > MAX_TEXT:
            raise CutOffError(f"{self.name} wrote more than {MAX_TEXT:,} characters.")
        if len(exchange.reasoning) > _MOST_REASONING:
            raise CutOffError(f"{self.name} reasoned for more than {_MOST_REASONING:,} characters.")
        if is_looping(exchange.text or exchange.reasoning):
            raise CutOffError(f"{self.name} kept repeating itself, so it was stopped.")
        if exchange.cap and exchange.tokens[1] > exchange.cap:
            raise CutOffError(f"{self.name} was cut off at {plural(exchange.cap, 'token')}.")

    def _close(self, response: "ModelResponse", exchange: Exchange) -> None:
        usage, secrets = response.usage, exchange.secrets
        if usage.input_tokens or usage.output_tokens:
            exchange.counted = usage.input_tokens, usage.output_tokens
            with suppress(LookupError, AssertionError):  # a model with no known price
                exchange.cost = float(usage.cost or response.cost().total_price)
        texts = (part.content for part in response.parts if part.part_kind == "text")
        thinking = [part for part in response.parts if part.part_kind == "thinking"]
        tagged, text = apart_from_reasoning("".join(texts))
        reasoning = "\n\n".join(filter(None, [*(part.content for part in thinking), tagged]))
        # Some servers put all of the answer in the field for reasoning. Tags are the model's own.
        if not (text or tagged) and all(part.id != "content" for part in thinking):
            reasoning, text = apart_from_reasoning(reasoning)
        exchange.text, exchange.reasoning = masked(text, *secrets), masked(reasoning, *secrets)
        ending = _ending_of(response)
        if _AT_A_LIMIT.search(ending):
            raise CutOffError(f"{self.name} was cut off at its limit of tokens.")
        if ending == "content_filter" or _BROKEN.search(ending):
            details = response.provider_details or {}
            why = details.get("refusal") or text or details.get("finish_reason") or "a filter"
            verb = "refused" if ending == "content_filter" else "broke off"
            raise ThinkError(f"{self.name} {verb}: “{summary(masked(str(why), *secrets), 200)}”")


def _ending_of(response: "ModelResponse") -> str:
    """In the server's own word, such as "eos", where pydantic-ai knows of none for it."""
    own = (response.provider_details or {}).get("finish_reason")
    return str(response.finish_reason or own or "").lower()


def _hear(event: Any, exchange: Exchange) -> None:
    if event.event_kind == "part_start":
        kind, words = event.part.part_kind, getattr(event.part, "content", "")
    elif event.event_kind == "part_delta":
        kind, words = event.delta.part_delta_kind, getattr(event.delta, "content_delta", "")
    else:
        return
    exchange.status = ""
    if kind == "text":
        exchange.text += words or ""
    elif kind == "thinking":
        exchange.reasoning += words or ""
