"""The one lossless format."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from ..engine.errors import MAX_FILE_BYTES, MAX_NAME, ThinkError
from ..engine.events import Confirmed, Event, Handed, Record, Replaced, Wording, as_data
from ..engine.log import Log
from ..engine.text import checked, summary
from .codec import Migration, as_event, upgraded, validated, with_repeats, without_repeats

FORMAT = "st-notebook-session"
MIGRATIONS: list[Migration] = [dict]  # version 2 only adds kinds of event, and fields
VERSION = len(MIGRATIONS) + 1
_ID = re.compile(r"[\w-]{1,64}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Document:
    """A session as files see it."""

    id: str
    title: str
    log: Log
    strict: bool = False

    @property
    def heading(self) -> str:
        root = self.log.tree.root
        return self.title or (summary(root.text) if root else "Untitled")


@dataclass(frozen=True, slots=True)
class SessionFile(Record):
    """A thought tree, as the log of the events that built it."""

    format: Literal["st-notebook-session"]
    version: Literal[1, 2]
    id: str
    title: str
    events: tuple[Event, ...]
    strict: bool = False


def dumps(document: Document, indent: int | None = 2) -> str:
    """In the oldest version that can hold it, so that more releases can read it."""
    newer = any(map(_needs_version_2, document.log.events))
    data: dict[str, Any] = {"format": FORMAT, "version": VERSION if newer else 1}
    data |= {"id": document.id, "title": document.title}
    if document.strict:
        data["strict"] = True
    data["events"] = [as_data(event) for event in without_repeats(document.log.events)]
    text = json.dumps(data, default=as_data, indent=indent, ensure_ascii=False) + "\n"
    if (size := len(text.encode())) > MAX_FILE_BYTES:
        raise ThinkError(
            f"As JSON this session takes {size / 2**20:,.0f} MB, and only files of up to "
            f"{MAX_FILE_BYTES // 2**20} MB load. Export it as .jsonl, which loads at any size."
        )
    return text


def _needs_version_2(event: Event) -> bool:
    if event.via == "search":
        return True
    if isinstance(event, Wording):
        backing = event.evidence or event.claim or event.supports or event.refutes
        return bool(backing) or event.seen is not None
    return isinstance(event, Handed | Replaced | Confirmed) or bool(getattr(event, "criteria", ()))


def from_data(data: dict[str, Any]) -> Document:
    data = upgraded(data, FORMAT, MIGRATIONS)
    items = data.get("events")
    if not isinstance(items, list):
        raise ThinkError("It has no list of events.")
    head = validated(SessionFile, data | {"events": ()})
    if not _ID.fullmatch(head.id):
        raise ThinkError("Its id must be letters, digits and hyphens.")
    log = Log()
    log.admit(len(items))
    events: list[Event] = []
    try:
        for item in items:
            events.append(as_event(item))  # noqa: PERF401 - the count so far locates an error
    except ThinkError as error:
        raise ThinkError(f"Event {len(events) + 1} is not valid. {error}") from None
    log.extend(with_repeats(events))
    return Document(head.id, checked(head.title, "The title", MAX_NAME), log, head.strict)


def schema() -> dict[str, Any]:
    from pydantic import TypeAdapter

    generated = TypeAdapter(SessionFile).json_schema()
    for definition in generated["$defs"].values():
        if "type" in definition["properties"]:
            definition["required"].insert(0, "type")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **generated}
