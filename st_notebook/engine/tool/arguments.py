"""Reads the tool's arguments as real clients send them."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

from .. import events as ev
from ..errors import MAX_EXPLORE_COUNT, MAX_NAME, MAX_PROPOSALS, ThinkError, nearest, quoted
from ..grammar.confidence import read_confidence
from ..grammar.lists import split_last_list
from ..text import checked
from ..validity import MAX_NUMBER

MODES = ("continue", "explore", "delegate", "branch", "merge", "done")
REQUIRED_BY_WORKFLOW = ("thoughtNumber", "totalThoughts", "nextThoughtNeeded")
_REFERENCE_ARGUMENTS = frozenset(
    {"thought", *REQUIRED_BY_WORKFLOW, "isRevision", "revisesThought"}
    | {"branchFromThought", "branchId", "needsMoreThoughts", "sessionId"}
)
_NOT_OPTIONS = ("thought", "_backwards_compat", "wait_for_previous")  # the last is Gemini CLI's
_LABELS = ("label", "name", "title", "option")
_MEANINGS = ("description", "text", "detail", "details", "summary")
_FLAGS = {"true": True, "false": False, "1": True, "0": False, "yes": True, "no": False}


def _whole(value: Any) -> int | None:
    number = float(value) if isinstance(value, str) else value
    if value is True or number != int(number) or not 0 <= number <= MAX_NUMBER:
        raise ValueError
    return int(number) or None


def _flag(value: Any) -> bool:
    return value if isinstance(value, bool) else _FLAGS[str(value).strip().lower()]


def _word(value: Any) -> str | None:
    if value == 0:
        return None
    if value is True or not isinstance(value, str | int):
        raise ValueError
    return checked(str(value).strip(), "The value", MAX_NAME)


def _reference(value: Any) -> str | None:
    if isinstance(value, str) and not re.fullmatch(r"[-+\s\d.]+", value):
        return _word(value)
    number = _whole(value)
    return str(number) if number else None


def _branch_id(value: Any) -> str | None:
    word = _word(value)
    return None if word == ev.MAIN else word


def _texts(value: Any) -> tuple[str, ...] | None:
    items = json.loads(value) if isinstance(value, str) else value
    if items == 0:
        return None
    if not isinstance(items, list | tuple) or not all(
        isinstance(item, str | int | float) for item in items
    ):
        raise ValueError
    if len(items) > MAX_PROPOSALS:
        raise ThinkError(
            f"The list has {len(items):,} items; the limit is {MAX_PROPOSALS}.", "limit"
        )
    return tuple(checked(text, "An item") for text in map(str, items) if text.strip()) or None


def _options(value: Any) -> tuple[str, ...] | None:
    """Agents also send a Markdown list, or objects with a label and a description."""
    if isinstance(value, str):
        is_json = value.lstrip()[:1] in '[{"0'
        value = json.loads(value) if is_json else split_last_list(checked(value, "It"))[1] or value
    if isinstance(value, list | tuple) and len(value) <= MAX_PROPOSALS:
        value = [_option(item) if isinstance(item, Mapping) else item for item in value]
    return _texts(value)


def _option(item: Mapping[Any, Any]) -> str:
    """Whatever else it holds, such as pros and cons, is kept too."""
    fields = {str(key).lower(): value for key, value in item.items() if value and key != "id"}
    named = (next((key for key in keys if key in fields), "") for keys in (_LABELS, _MEANINGS))
    parts = [fields.pop(key) for key in list(named) if key]
    if not parts or not all(isinstance(part, str) for part in parts):
        raise ValueError
    rest = (f"{k}: {v if isinstance(v, str) else json.dumps(v)}" for k, v in fields.items())
    return "; ".join([": ".join(parts), *rest])


def _branch_ids(value: Any) -> tuple[str, ...] | None:
    listed = isinstance(value, str) and not value.lstrip().startswith("[")
    names = _texts(value.split(",") if listed else value)
    return tuple(name.strip() for name in names) if names else None


def _one_of(choices: tuple[str, ...]) -> tuple[Callable[[Any], Any], str]:
    known: dict[str | None, str | None] = {None: None, **{choice: choice for choice in choices}}
    return lambda value: known[(_word(value) or "").lower() or None], f"one of {', '.join(choices)}"


_NUMBER = (_whole, "a whole number from 1")
_FLAG = (_flag, "true or false")
_READERS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "thoughtNumber": _NUMBER,
    "totalThoughts": _NUMBER,
    "nextThoughtNeeded": _FLAG,
    "isRevision": _FLAG,
    "revisesThought": (_reference, "a thought's number"),
    "branchFromThought": (_reference, "a thought's number, or a proposal's ref"),
    "branchId": (_branch_id, "a short name"),
    "needsMoreThoughts": _FLAG,
    "continuationMode": _one_of(MODES),
    "exploreCount": _NUMBER,
    "proposals": (_options, "a list of strings"),
    "layer": _NUMBER,
    "delegateToNextLayer": _FLAG,
    "branchStrategy": _one_of(get_args(ev.Strategy)),
    "confidence": (read_confidence, "a number from 0 to 1"),
    "doneReason": _one_of(get_args(ev.DoneReason)),
    "contextWindow": _one_of(get_args(ev.Window)),
    "selectProposal": (_word, 'one proposal\'s ref, such as "2b"'),
    "mergeBranches": (_branch_ids, "a list of branch ids"),
    "sessionId": (_word, "the sessionId of an earlier reply"),
}
NAMES = ("thought", *_READERS)


def snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda match: "_" + match[0].lower(), name)


_SPELLINGS = {spelling: name for name in _READERS for spelling in (name, snake_case(name))}


@dataclass(slots=True)
class ToolCall:
    """A call's text, and the arguments that it really uses, by their camelCase names."""

    text: str
    given: dict[str, Any] = field(default_factory=dict)
    warnings: list[ev.Breach] = field(default_factory=list)

    @property
    def classic(self) -> bool:
        """Whether it keeps to the reference server's arguments, and so to its workflow."""
        return self.given.keys() <= _REFERENCE_ARGUMENTS


def read_call(arguments: object) -> ToolCall:
    if not isinstance(arguments, Mapping):
        raise ThinkError('The arguments must be an object, such as {"thought": "..."}.')
    if nested := arguments.get("_backwards_compat"):
        arguments = _unnest(arguments, nested)
    text = arguments.get("thought")
    if not isinstance(text, str) or not text or text.isspace():
        raise ThinkError("thought is required: give this step's reasoning as a non-empty string.")
    call = ToolCall(checked(text, "thought"))
    for key, value in arguments.items():
        name = _SPELLINGS.get(key)
        if name is None:
            if key not in _NOT_OPTIONS:
                call.warnings.append(_unknown(str(key)))
        elif not _unused(value) and (value := _read(name, value)) is not None:
            call.given[name] = value
    if call.given.get("exploreCount", 0) > MAX_EXPLORE_COUNT:
        call.given["exploreCount"] = MAX_EXPLORE_COUNT
        message = f"exploreCount was cut to {MAX_EXPLORE_COUNT}, the most there can be."
        call.warnings.append(ev.Breach("explore-count", message))
    return call


def _unused(value: object) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in ("", "null"))


def _read(name: str, value: object) -> Any:
    reader, accepts = _READERS[name]
    try:
        return reader(value)
    except ThinkError as error:
        raise ThinkError(f"{name} must be {accepts}. {error}") from None
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise ThinkError(f"{name} must be {accepts}, not {quoted(value)}.") from None


def _unnest(arguments: Mapping[Any, Any], nested: Any) -> dict[Any, Any]:
    """The outer arguments come last, so they win."""
    try:
        inner = dict((json.loads(nested) if isinstance(nested, str) else nested) or {})
    except (ValueError, TypeError, RecursionError):
        raise ThinkError("_backwards_compat must be an object of arguments.") from None
    outer = {key: value for key, value in arguments.items() if not _unused(value)}
    return {key: value for key, value in inner.items() if key not in outer} | outer


def _unknown(key: str) -> ev.Breach:
    advice = f" Did you mean {near}?" if (near := nearest(key, NAMES, cutoff=0.75)) else ""
    return ev.Breach("unknown-argument", f"{quoted(key)} was ignored.{advice}")
