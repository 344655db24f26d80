"""How a function is asked: for JSON, under a schema whose title says what is wanted."""

import json
import re
from collections.abc import Set
from contextlib import suppress
from typing import Any

from .exchange import Schema
from .spec import (
    MODES,
    REVIEW,
    ParsedReply,
    RequestSpec,
    UnusableError,
    listed,
    wording_of_a_test,
    wording_of_leads,
)

SYSTEM = "You reason in small, concrete steps. Answer with one JSON object and nothing else."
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
    "review": REVIEW,
}


def wording(spec: RequestSpec) -> str:
    if spec.kind == "leads":
        return wording_of_leads(spec) + ' Answer as {"thought": "...", "proposals": ["...", ...]}.'
    if spec.wants_options:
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
    if spec.kind in ("test", "repair"):
        return wording_of_a_test(spec) + ' Answer as {"thought": "..."}.'
    if spec.kind in _THOUGHTS:
        return _THOUGHTS[spec.kind] + ' Answer as {"thought": "..."}.'
    return 'Give the final answer. Answer as {"thought": "...", "confidence": 0 to 1}.'


def schema_for(spec: RequestSpec) -> Schema:
    from .schemas import Untitled, form_for

    return form_for(spec).model_json_schema(schema_generator=Untitled)


def read(content: str, spec: RequestSpec) -> ParsedReply:
    fields = _fields(content, spec)
    return ParsedReply(
        text=fields.get("thought") or fields.get("reason", ""),
        mode=fields.get("mode"),
        proposals=tuple(fields.get("proposals", ())),
        refs=(fields["about"],) if "about" in fields else tuple(fields.get("picks", ())),
        confidence=fields.get("confidence"),
    )


def _fields(content: str, spec: RequestSpec) -> dict[str, Any]:
    """A step may leave out, or get wrong, a field that its mode has no use for."""
    from pydantic import ValidationError

    from .schemas import form_for

    form = form_for(spec)
    data = _object_in(content, form.model_fields.keys())
    mode = str(data.get("mode")).strip().lower()
    idle = {name for name, modes in _USED_BY.items() if spec.kind == "step" and mode not in modes}
    stand_ins = {"about": next(iter(spec.about), ""), "confidence": 0}
    data = {name: stand_ins[name] if name in idle else data.get(name) for name in form.model_fields}
    try:
        return form.model_validate(data).model_dump(exclude=idle)
    except ValidationError as error:
        first = error.errors()[0]
        said = first["msg"].removeprefix("Value error, ")
        raise UnusableError(f"{first['loc'][0]} {said}") from None


def _object_in(content: str, fields: Set[str]) -> dict[str, Any]:
    """It may stand in a fence, or among prose."""
    content = _BACKSLASH.sub(r"\\\\", _REASONING.sub("", content))
    for opening, _ in zip(re.finditer("{", content), range(_STARTS_TRIED), strict=False):
        with suppress(ValueError, RecursionError):
            data = json.JSONDecoder(strict=False).raw_decode(content, opening.start())[0]
            if data.keys() & fields:
                return dict(data)
    raise UnusableError(f"it held no JSON object with {', '.join(fields)}")
