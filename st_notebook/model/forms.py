"""How a function is asked: for JSON, under a schema whose title says what is wanted.

People's functions read these titles, fields and phrases, so they stay as they are. Schemas keep to
OpenAI's strict mode: every field is required, and no other is allowed.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..engine.errors import MAX_PROPOSALS, MAX_TEXT
from ..engine.grammar.confidence import read_confidence
from ..engine.text import checked
from .exchange import Schema
from .spec import MODES, ParsedReply, RequestSpec, UnusableError, listed

SYSTEM = "You reason in small, concrete steps. Answer with one JSON object and nothing else."
TEXT: Schema = {"type": "string"}
_REASONING = re.compile(r"\A(?:(?!\s*[{`]).*?</think>)+", re.S)
_USED_BY = {"about": ("branch", "revise"), "confidence": ("done",)}  # a step's modes
_STARTS_TRIED = 50
# Models write LaTeX into JSON with single backslashes, and `\frac` would read as a form feed.
_BACKSLASH = re.compile(
    r"\\\\|\\(?=[bf][a-z]|t(?:imes|heta|ext|frac|ilde|(?:an|anh|au|o|op)\b)|n(?:abla|eq\b|otin\b)"
    r'|r(?:ight|ho\b|angle)|u(?![0-9a-fA-F]{4})|[^"/bfnrtu])'
)
_THOUGHTS = {
    "thought": "Work out where this option leads, for better and worse.",
    "merge": "Compare the branches, and say what they show together.",
    "challenge": "Give the strongest objection to this.",
    "test": "Write Python that would test this, in a fenced block.",
}


def wording(spec: RequestSpec) -> str:
    if spec.kind in ("proposals", "offer"):
        new = "new " if spec.known else ""
        return (
            f"Propose {spec.count} {new}options that really differ. Write "
            'each as a short label, a colon, and what it means. Answer as {"thought": "the choice '
            'to be made here", "proposals": ["Label: what it means", ...]}.'
        )
    if spec.kind == "choice":
        return (
            listed("Options", [f"{ref}: {text}" for ref, _, text in spec.options])
            + f'\n\nChoose the best {spec.count}, best first. Answer as {{"reason": "why", '
            + f'"picks": ["a ref such as {spec.options[0][0]}"]}}.'
        )
    if spec.kind == "step":
        return (
            listed("Take one step. Its mode is one of", [f"{m}: {MODES[m]}" for m in spec.modes])
            + '\nFinish as soon as the answer suffices. Answer as {"mode": "...", "thought": '
            + f'"the step", "about": "one of {", ".join(spec.about)}", "confidence": 0 to 1}}.'
        )
    if spec.kind in _THOUGHTS:
        return _THOUGHTS[spec.kind] + ' Answer as {"thought": "..."}.'
    return 'Give the final answer. Answer as {"thought": "...", "confidence": 0 to 1}.'


def schema_for(spec: RequestSpec) -> Schema:
    if spec.kind in ("proposals", "offer"):
        return form("proposals", thought=TEXT, proposals=array(TEXT, spec.count))
    if spec.kind == "choice":
        refs = one_of([ref for ref, _, _ in spec.options])
        return form("choice", reason=TEXT, picks=array(refs, spec.count))
    if spec.kind == "step":
        modes, about = one_of(spec.modes), one_of(spec.about)
        return form("step", mode=modes, thought=TEXT, about=about, confidence=CONFIDENCE)
    if spec.kind in _THOUGHTS:
        return form("thought", thought=TEXT)
    return form("conclusion", thought=TEXT, confidence=CONFIDENCE)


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


def read(content: str, spec: RequestSpec) -> ParsedReply:
    fields = _fields(content, schema_for(spec)["properties"])
    return ParsedReply(
        text=fields.get("thought") or fields.get("reason", ""),
        mode=fields.get("mode"),
        proposals=tuple(fields.get("proposals", ())),
        refs=(fields["about"],) if "about" in fields else tuple(fields.get("picks", ())),
        confidence=fields.get("confidence"),
    )


def _fields(content: str, fields: Schema) -> dict[str, Any]:
    """From JSON that may stand in a fence or among prose."""
    content = _BACKSLASH.sub(r"\\\\", _REASONING.sub("", content))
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
