"""Keeps a request within Ollama's context. Other servers refuse one that is too long.

Ollama drops the start of it without a word, and that is where the question is.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

_OLLAMAS_DEFAULT = 4096
_FOR_THE_PROMPT = 0.6  # the rest is for the reply, and for error in our count
_SHORTEST_NOTE = 120
_TOKEN = re.compile(r"[A-Za-z]{1,8}|\d{1,3}|[^\W\d_]{1,2}|[^\w\s]{1,2}|\n+")


class Window:
    """Of one model at one address. `is_ollama` is None until the server has been asked."""

    def __init__(self, client: Any, url: str, name: str, is_ollama: bool | None) -> None:
        self._client, self._root, self._name = client, url.rstrip("/").removesuffix("/v1"), name
        self._is_ollama = is_ollama

    async def size(self) -> int | None:
        """In tokens. Ollama tells it of a model that is loaded, and it can change with any load."""
        if self._is_ollama is False:
            return None
        with suppress(Exception):  # whatever is wrong with the server, the request will say
            if not (sizes := await self._loaded()):
                await self._client.post(f"{self._root}/api/generate", json={"model": self._name})
                sizes = await self._loaded()
            self._is_ollama = True
            return next(iter(sizes), None)  # a model in its cloud is never loaded
        self._is_ollama = bool(self._is_ollama)
        return _OLLAMAS_DEFAULT if self._is_ollama and "ollama.com" not in self._root else None

    async def _loaded(self) -> list[int]:
        models = (await self._client.get(f"{self._root}/api/ps", timeout=10)).json()["models"]
        names = (self._name.lower(), f"{self._name.lower()}:latest")
        return [int(each["context_length"]) for each in models if each["name"].lower() in names]


def tokens_in(text: str) -> int:
    """Roughly. A count of bytes would be far too low for a table of numbers."""
    return sum(1 for _ in _TOKEN.finditer(text))


def fitted(text: str, notes: Sequence[str], window: int) -> str:
    """`notes` are the parts of `text` that may lose their middles, and then the oldest may go."""
    room, shown = int(window * _FOR_THE_PROMPT), list(notes)
    fixed = tokens_in(text) - sum(map(tokens_in, notes))
    longest = max(map(len, notes), default=0)
    while fixed + sum(map(tokens_in, shown)) > room and longest > _SHORTEST_NOTE:
        longest = longest * 3 // 4
        shown = [_shortened(note, longest) for note in notes]
    over = fixed + sum(map(tokens_in, shown)) - room
    for note, short in zip(notes, shown, strict=True):
        text = text.replace(note, "[…]" if over > 0 else short, 1)
        over -= tokens_in(short)
    return text


def _shortened(note: str, length: int) -> str:
    return note if len(note) <= length else f"{note[: length // 2]} […] {note[-length // 2 :]}"
