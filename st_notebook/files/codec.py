"""Events to JSON and back. pydantic is imported on the first read, which keeps loading quick."""

import json
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

from ..engine.errors import ThinkError, quoted
from ..engine.events import Event, as_data
from ..engine.text import cut, printable

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")

_encode = json.JSONEncoder(default=as_data, ensure_ascii=False, separators=(",", ":")).encode


def encode_event(event: Event) -> str:
    return _encode(as_data(event))


def decode_event(text: str) -> Event:
    return as_event(parse_json(text))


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
        return adapter.validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise ThinkError(printable(cut(f"{where}: {first['msg']}.".lstrip(": "), 200))) from None


def parse_json(content: str | bytes) -> Any:
    """Bytes may be UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    try:
        return json.loads(content)
    except RecursionError:
        raise ThinkError("It is nested too deeply to read.") from None
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise ThinkError("It is empty.") from None
        rest = error.doc[error.pos :].rstrip()
        if error.msg.startswith("Unterminated") or (len(rest) < 6 and not rest.endswith("}")):
            raise ThinkError(f"It is cut off, at line {error.lineno}.") from None
        raise ThinkError(f"It is not valid JSON: {error.msg}, at line {error.lineno}.") from None
    except UnicodeDecodeError as error:
        if error.end == len(error.object):
            raise ThinkError("It is cut off in the middle of a character.") from None
        raise ThinkError("It is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
    except ValueError:
        raise ThinkError("It holds a number too long to read.") from None


def require_version(data: object, name: str, version: int) -> None:
    if not isinstance(data, dict) or data.get("format") != name:
        raise ThinkError(f"It is not an {name} file.")
    found = data.get("version")
    if isinstance(found, int) and found > version:
        raise ThinkError(
            f"It is version {found}, newer than the version {version} that this st-notebook "
            "reads. Upgrade st-notebook."
        )
    if found != version:
        raise ThinkError(f"Its version is {quoted(found)}, and should be {version}.")
