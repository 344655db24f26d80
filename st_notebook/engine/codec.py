"""Events to JSON and back. pydantic is imported on the first read, which keeps loading quick."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

from .errors import ThinkError, quoted
from .events import Event, Evidence, Wording, as_data
from .text import cut, mended, printable

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")
Migration = Callable[[dict[str, Any]], dict[str, Any]]
"""Turns a document of one version into the same content at the next."""

_encode = json.JSONEncoder(default=as_data, ensure_ascii=False, separators=(",", ":")).encode


def encode_event(event: Event) -> str:
    return _encode(as_data(event))


def decode_event(text: str) -> Event:
    return as_event(parse_json(text))


def without_repeats(events: Sequence[Event], start: int = 0) -> list[Event]:
    """Those from `start` on, as they are stored: evidence that came before is only named."""
    if not any(getattr(event, "evidence", ()) for event in events[start:]):
        return list(events[start:])
    known: dict[str, Evidence] = {}

    def once(item: Evidence) -> Evidence:
        first = known.get(item.key)
        if first and replace(first, name=item.name) == item:
            return Evidence(name=item.name, kind="repeat", key=item.key)
        known[item.key] = item
        return item

    return _with_evidence(events, once)[start:]


def with_repeats(events: Sequence[Event]) -> list[Event]:
    known: dict[str, Evidence] = {}

    def whole(item: Evidence) -> Evidence:
        if item.kind == "repeat":
            return replace(known.get(item.key, item), name=item.name)
        known[item.key] = item
        return item

    return _with_evidence(events, whole)


def _with_evidence(events: Sequence[Event], change: Callable[[Evidence], Evidence]) -> list[Event]:
    return [
        replace(event, evidence=tuple(map(change, event.evidence)))
        if isinstance(event, Wording) and event.evidence
        else event
        for event in events
    ]


def as_event(data: object) -> Event:
    return cast(Event, _validate(event_adapter(), data))


@cache
def event_adapter() -> "TypeAdapter[Event]":
    from pydantic import Field, TypeAdapter

    return TypeAdapter(Annotated[Event, Field(discriminator="type")])


def validated(kind: type[T], data: object) -> T:
    return cast(T, _validate(_adapter(cast(Any, kind)), data))


@cache
def _adapter(kind: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def _validate(adapter: "TypeAdapter[Any]", data: object) -> Any:
    from pydantic import ValidationError

    try:
        return adapter.validate_python(_mended(data))
    except RecursionError:
        raise ThinkError("It is nested too deeply to read.") from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise ThinkError(printable(cut(f"{where}: {first['msg']}.".lstrip(": "), 200))) from None


def _mended(data: object) -> object:
    """JSON can spell half of a character, which could never be written out again."""
    if isinstance(data, str):
        return mended(data)
    if isinstance(data, Mapping):
        return {_mended(key): _mended(value) for key, value in data.items()}
    return [_mended(item) for item in data] if isinstance(data, list | tuple) else data


def parse_json(content: str | bytes) -> Any:
    """Bytes may be UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    try:
        return json.loads(content)
    except RecursionError:
        raise ThinkError("It is nested too deeply to read.") from None
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise ThinkError("It is empty.") from None
        if conflict := re.search("^<{7}(?: |\r?$)", error.doc, re.M):
            line = error.doc.count("\n", 0, conflict.start()) + 1
            raise ThinkError(
                f"It holds git conflict markers, from line {line}. Resolve the conflict."
            ) from None
        rest = error.doc[error.pos :].rstrip()
        is_open = len(rest) < 6 and not rest.endswith(("}", "]"))
        if error.msg.startswith("Unterminated") or is_open:
            raise ThinkError(f"It is cut off, at line {error.lineno}.") from None
        raise ThinkError(f"It is not valid JSON: {error.msg}, at line {error.lineno}.") from None
    except UnicodeDecodeError as error:
        if error.end == len(error.object):
            raise ThinkError("It is cut off in the middle of a character.") from None
        raise ThinkError("It is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
    except ValueError:
        raise ThinkError("It holds a number too long to read.") from None


def upgraded(data: object, name: str, migrations: Sequence[Migration]) -> dict[str, Any]:
    """A document in the format `name`, brought to its latest version.

    The first of `migrations` leads from version 1 to 2, and so on. The file is not touched.
    """
    if not isinstance(data, dict) or data.get("format") != name:
        raise ThinkError(f"It is not an {name} file.")
    found, latest = data.get("version"), len(migrations) + 1
    if type(found) is not int or found < 1:
        raise ThinkError(f"Its version is {quoted(found)}, and should be from 1 to {latest}.")
    if found > latest:
        raise ThinkError(
            f"It is version {found}, newer than the version {latest} that this st-notebook "
            "reads. Upgrade st-notebook."
        )
    for version, migrate in enumerate(migrations[found - 1 :], found + 1):
        data = migrate(data) | {"version": version}
    return cast(dict[str, Any], data)
