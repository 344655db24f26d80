"""The one lossless format."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..engine.codec import Migration, as_event, upgraded, validated, with_repeats, without_repeats
from ..engine.errors import MAX_FILE_BYTES, MAX_NAME, ThinkError
from ..engine.events import Event, Record, as_data
from ..engine.log import Log
from ..engine.standing import without_history
from ..engine.text import checked, summary
from ..engine.verdict import Gap, Verdict, verdict_of
from ..page.origins import Given, Origins
from ..page.records import Ran

FORMAT = "st-notebook-session"
MIGRATIONS: list[Migration] = [dict] * 4  # each only adds; a `Sight` reads its old form
VERSION = len(MIGRATIONS) + 1
_ID = re.compile(r"[\w-]{1,64}", re.ASCII)


class CodeCell(NamedTuple):
    number: int  # from the notebook's top
    source: str
    remark: str = ""


@dataclass(frozen=True, slots=True)
class Document:
    """A session as files see it."""

    id: str
    title: str
    log: Log
    strict: bool = False
    gaps: tuple[Gap, ...] = ()
    notebook: str = ""  # the name of the file whose cells it comes from
    what_ifs: tuple[tuple[str, bool], ...] = ()  # each one packed, and whether it is stale
    origins: Origins = field(default_factory=Origins)
    code: tuple[CodeCell, ...] = ()
    given: Given = field(default=Given())
    ran: tuple[Ran, ...] = ()  # of its claims and conclusions

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.log.tree, self.gaps)

    @property
    def heading(self) -> str:
        root = self.log.tree.root
        return self.title or (summary(root.text) if root else "Untitled")


@dataclass(frozen=True, slots=True)
class SessionFile(Record):
    """A thought tree, as the log of the events that built it."""

    format: Literal["st-notebook-session"]
    version: Literal[5]
    id: str
    title: str
    events: tuple[Event, ...]
    strict: bool = False
    gaps: tuple[Gap, ...] = ()
    given: Given = field(default=Given())
    stamp: str = ""  # tells a later export whether it may replace the file


def dumps(document: Document, indent: int | None = 2, history: bool = True) -> str:
    events = document.log.events if history else without_history(document.log)
    data: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    data |= {"id": document.id, "title": document.title}
    if document.strict:
        data["strict"] = True
    if document.gaps:
        data["gaps"] = document.gaps
    if document.given != Given():
        data["given"] = document.given
    data["events"] = [as_data(event) for event in without_repeats(events)]
    text = json.dumps(data, default=as_data, indent=indent, ensure_ascii=False) + "\n"
    if (size := len(text.encode())) > MAX_FILE_BYTES:
        raise ThinkError(
            f"As JSON this session takes {size / 2**20:,.0f} MB, and only files of up to "
            f"{MAX_FILE_BYTES // 2**20} MB load. Export it as .jsonl, which loads at any size.",
            "limit",
        )
    return text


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
    title = checked(head.title, "The title", MAX_NAME)
    return Document(head.id, title, log, head.strict, head.gaps, given=head.given)


def schema() -> dict[str, Any]:
    from pydantic import TypeAdapter

    generated = TypeAdapter(SessionFile).json_schema()
    for definition in generated["$defs"].values():
        if "type" in definition["properties"]:
            definition["required"].insert(0, "type")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **generated}
