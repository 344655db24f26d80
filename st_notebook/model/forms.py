"""The small answers that a model is asked for: each one's schema, and how to read it.

Schemas keep to what OpenAI's strict mode documents: every field required, no others allowed, and
strings bounded by `pattern`, since `maxLength` is not on its list.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..engine.errors import MAX_PROPOSALS, MAX_TEXT
from ..engine.text import checked
from ..engine.tool.arguments import read_confidence
from .speaker import Schema

Answer = dict[str, Any]
_REASONING = re.compile(r"\A(?:(?!\s*[{`]).*?</think>)+", re.S)
_USED_BY = {"about": ("branch", "revise"), "confidence": ("done",)}  # a step's modes
_STARTS_TRIED = 50


class UnusableError(Exception):
    """An answer that must be asked for again. The message says what was wrong with it."""


def text(most: int) -> Schema:
    return {"type": "string", "pattern": f'^[^"\\\\\\n]{{1,{most}}}$'}


def one_of(choices: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(choices)}


def array(item: Schema, count: int) -> Schema:
    return {"type": "array", "items": item, "minItems": count, "maxItems": count}


CONFIDENCE: Schema = {"type": "number", "minimum": 0, "maximum": 1}


def form(title: str, **fields: Schema) -> Schema:
    return {
        "title": title,
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def read(content: str, schema: Schema) -> Answer:
    """The schema's fields, from JSON that may stand in a fence or among prose."""
    fields = schema["properties"]
    content = _REASONING.sub("", content)
    for opening, _ in zip(re.finditer("{", content), range(_STARTS_TRIED), strict=False):
        with suppress(ValueError, RecursionError):
            data = json.JSONDecoder(strict=False).raw_decode(content, opening.start())[0]
            if data.keys() & fields.keys():
                mode = str(data.get("mode")).strip().lower()
                return {
                    name: _field(name, data.get(name), kind)
                    for name, kind in fields.items()
                    if "mode" not in fields or mode in _USED_BY.get(name, (mode,))
                }
    raise UnusableError(f"it held no JSON object with {', '.join(fields)}")


def _field(name: str, value: Any, kind: Schema) -> Any:
    if kind["type"] == "number":
        try:
            return read_confidence(value)
        except (ValueError, TypeError, OverflowError):
            raise UnusableError(f"{name} was not a number from 0 to 1") from None
    if kind["type"] == "array":
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list):
            raise UnusableError(f"{name} was not a list")
        return [_field(name, item, kind["items"]) for item in items[:MAX_PROPOSALS] if item != ""]
    if "enum" in kind:
        if (word := str(value).strip().lower()) not in kind["enum"]:
            raise UnusableError(f"{name} was not one of {', '.join(kind['enum'][:20])}")
        return word
    if not isinstance(value, str) or not value.strip() or len(value) > MAX_TEXT:
        raise UnusableError(f"{name} needed plain text")
    return checked(value.strip(), name)


def distinct(proposals: Sequence[str], known: Sequence[str]) -> list[str]:
    """Those that repeat neither one another nor a known one."""
    seen = {_gist(proposal) for proposal in known}
    fresh = []
    for proposal in proposals:
        if (gist := _gist(proposal)) not in seen:
            seen.add(gist)
            fresh.append(proposal)
    return fresh


def _gist(proposal: str) -> str:
    return " ".join(proposal.casefold().split()).rstrip(".")
