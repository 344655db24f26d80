"""Version 1 of remembered answers, and how it becomes a journal.

Version 1 kept one record for each cell, with the clicks on its question. It did not say when a
click was made. Instead a late click *pinned* the thoughts that were already on its line, and the
next one too, each to the option that it stood under. So a click falls after those that are pinned
to an option which neither it nor a later click picks.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...engine.codec import validated
from ...engine.events import Event, Record, Via, as_data
from ...engine.identity import digest
from ...engine.text import label_of

Body = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Option(Record):
    text: str
    author: str
    via: Via = "click"


@dataclass(frozen=True, slots=True)
class Click(Record):
    proposals: tuple[str, ...]  # by their text
    author: str
    reason: str = ""
    via: Via = "click"
    seen: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True, slots=True)
class Place(Record):
    question: str | None = None  # by its answer's key
    proposal: str | None = None
    stands_for: str | None = None
    after_click: bool = False


@dataclass(frozen=True, slots=True)
class Answer(Record):
    key: str
    about: str  # the cell's opening words
    digest: str
    name: str | None = None
    cell: str | None = None
    options: tuple[Option, ...] = ()
    clicks: tuple[Click, ...] = ()
    overruled: tuple[tuple[str, ...], ...] = ()  # picks in cells that a click then changed
    place: Place | None = None
    meant: tuple[tuple[str, str], ...] = ()  # a reference, and the text that it pointed to
    verbs: tuple[str, ...] = ()  # `undo` and `retry` lines whose effect is already in here
    run: tuple[Event, ...] = ()  # the model's work, numbered as if this cell were thought 1


@dataclass(frozen=True, slots=True)
class _File(Record):
    format: str
    version: int
    answers: tuple[Answer, ...]


def to_journal(data: Body) -> Body:
    validated(_File, data)
    answers = data["answers"]
    journal = [entry for answer in answers for entry in entries_of(answer, answers)]
    return {"format": data["format"], "journal": journal}


def entries_of(body: Body, everyone: Sequence[Body]) -> list[Body]:
    answer = validated(Answer, body)
    acts: list[Body] = [
        {"act": "add", "options": [option.text], "author": option.author, "via": option.via}
        for option in answer.options
    ]
    picks = [click for click in answer.clicks if click.via != "user"]  # cells hold the others
    acts += [
        {"act": "pick", "options": click.proposals, "text": click.reason, "seen": click.seen}
        | {"author": click.author, "via": click.via, "after": _after(answer, picks[at:], everyone)}
        for at, click in enumerate(picks)
    ]
    if answer.run:  # it follows from the first pick on its own question, if that has options
        acts.insert(len(answer.options) + bool(picks), {"act": "work", "events": answer.run})
    for verb in answer.verbs:
        acts.append({"act": "skip", "text": "more" if verb.startswith("retry") else "undo"})
    text, _, repeat = answer.digest.partition("-")
    question: Body = {
        "text": answer.about,
        "digest": text,
        "name": answer.name,
        "cell": answer.cell,
    }
    if repeat.isdigit() or any(other.get("digest") == f"{text}-1" for other in everyone):
        question["twin"] = [None, int(repeat or 0)]
    entries = [
        {"type": "click", "key": f"{answer.key}.{at}", "turn": at - len(acts), "question": question}
        | act
        for at, act in enumerate(acts)
    ]
    return list(json.loads(json.dumps(entries, default=as_data)))


def _after(answer: Answer, later: Sequence[Click], everyone: Sequence[Body]) -> list[str]:
    """The marks of the steps that came before the first of these clicks."""
    to_come = {label_of(text) for click in later for text in click.proposals[:1]}
    places = ((body["digest"], body.get("place", {})) for body in everyone)
    own = [(mark, place) for mark, place in places if place.get("question") == answer.key]
    pinned = [mark for mark, place in own if label_of(place.get("proposal", "")) not in to_come]
    spellings = [*(labels[0] for labels in answer.overruled if labels), *dict(answer.meant)]
    typed = [digest("pick", word.rpartition(".")[2].casefold()) for word in spellings]
    return pinned + (typed if answer.overruled else [])
