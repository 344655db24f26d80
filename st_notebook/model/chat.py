"""A provider's model, read as a stream. Retries are made here, to be seen and stopped."""

import asyncio
import os
import threading
from collections.abc import Awaitable
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ..engine.errors import MAX_TEXT, ThinkError
from ..engine.text import summary
from .backend import Backend
from .exchange import CutOffError, Exchange, OutageError
from .faults import described, is_outage, may_pass
from .keys import masked, read_key, secrets_in_environment
from .prose import apart_from_reasoning
from .providers import Address, connect, key_of

if TYPE_CHECKING:
    from pydantic_ai import ModelResponse
    from pydantic_ai.models import Model

TRIES = 3
_FIRST_PAUSE = 0.5  # seconds, unless the provider says how long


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
        self._connected: tuple[object, Model] | None = None
        self._locks: dict[int, threading.Lock] = {}  # by process: a fork may inherit a held one
        self._model()  # so that a missing key or package is known at once

    def __reduce__(self) -> tuple[Any, ...]:
        return Chat, (self.source, self._timeout, self.instructions, self.temperature)

    def __str__(self) -> str:
        model = self._connected[1] if self._connected else self._model()
        parts = urlsplit(model.base_url or "")
        url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
        return f"{self.name} at {url}" if parts.netloc else self.name

    @property
    def behaviour(self) -> tuple[object, ...]:
        self._model()  # since the environment may have changed its address
        own = None if isinstance(self.source, Address) else self.source
        return str(self), own, self.instructions, self.temperature

    def _model(self) -> "Model":
        """Made anew whenever the environment has changed, as when a key has been corrected."""
        if not isinstance(self.source, Address):
            return self.source
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            now = os.getpid(), dict(os.environ)
            if self._connected is None or self._connected[0] != now:
                self._connected = now, connect(self.source, self._timeout)
            return self._connected[1]

    def answer(self, exchange: Exchange) -> Awaitable[None]:
        model = self._model()
        named = read_key(self.source.key_env, "") if isinstance(self.source, Address) else ""
        exchange.secrets = secrets_in_environment(key_of(model), named)
        return self._with_retries(model, exchange, named)

    async def _with_retries(self, model: "Model", exchange: Exchange, key: str) -> None:
        """`timeout` runs from the last word heard, through any retries."""
        clock, fault = asyncio.get_running_loop().time, ""
        try:
            async with asyncio.timeout(self._timeout) as silence:
                for attempt in range(1, TRIES + 1):
                    try:
                        response = await self._stream(model, exchange, silence)
                    except ThinkError:
                        raise
                    except Exception as error:  # providers' SDKs raise all sorts
                        fault = described(error, str(self), (*exchange.secrets, key))
                        asked = getattr(error, "retry_after", None)
                        pause = _FIRST_PAUSE * attempt if asked is None else asked
                        in_time = clock() + pause < (silence.when() or 0)
                        if not (may_pass(error) and attempt < TRIES and in_time):
                            raise (OutageError if is_outage(error) else ThinkError)(fault) from None
                        exchange.text = exchange.reasoning = ""
                        exchange.status = f"{fault} Trying again ({attempt + 1} of {TRIES})."
                        await asyncio.sleep(pause)
                    else:
                        self._close(response, exchange)
                        return
        except TimeoutError:
            raise OutageError(
                f"{self} was silent for {self._timeout:g} s. {fault or 'Raise --timeout to wait.'}"
            ) from None

    async def _stream(
        self, model: "Model", exchange: Exchange, silence: asyncio.Timeout
    ) -> "ModelResponse":
        from pydantic_ai import ModelRequest, SystemPromptPart, UserPromptPart
        from pydantic_ai.direct import model_request_stream

        kinds = {"system": SystemPromptPart, "user": UserPromptPart}
        parts: Any = [kinds[message["role"]](message["content"]) for message in exchange.messages]
        wished = {"temperature": self.temperature, "max_tokens": exchange.cap, "max_retries": 0}
        settings: Any = {name: value for name, value in wished.items() if value is not None}
        clock = asyncio.get_running_loop().time
        request = model_request_stream(model, [ModelRequest(parts)], model_settings=settings)
        async with request as stream:
            async for event in stream:
                silence.reschedule(clock() + self._timeout)
                _hear(event, exchange)
                if len(exchange.text) > MAX_TEXT:
                    raise CutOffError(f"{self.name} wrote more than {MAX_TEXT:,} characters.")
        response = stream.get()
        if response.finish_reason is None and isinstance(self.source, Address):
            raise ConnectionResetError
        return response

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
        if response.finish_reason == "length":
            raise CutOffError(f"{self.name} was cut off at its limit of tokens.")
        if response.finish_reason in ("content_filter", "error"):
            details = response.provider_details or {}
            why = details.get("refusal") or text or details.get("finish_reason") or "a filter"
            verb = "broke off" if response.finish_reason == "error" else "refused"
            raise ThinkError(f"{self.name} {verb}: “{summary(masked(str(why), *secrets), 200)}”")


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
