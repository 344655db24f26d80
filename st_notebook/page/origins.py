"""Which cell each part of a session came from, for those who read a notebook and don't run it."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field

from ..engine import events as ev
from .built import BuiltSession


@dataclass(frozen=True, slots=True)
class Origins:
    """Each maps a thought's number to a cell's, which counts from the notebook's top."""

    written: Mapping[int, int] = field(default_factory=dict)
    picked: Mapping[int, int] = field(default_factory=dict)  # where its standing pick was made
    read: Mapping[int, int] = field(default_factory=dict)  # where code first reads it
    offered: Mapping[int, int] = field(default_factory=dict)  # where it last gained an option
    code_above: Mapping[int, str] = field(default_factory=dict)  # its `Ran.code`, and no cell


@dataclass(frozen=True, slots=True)
class Given(ev.Record):
    """What is still as a lesson handed it out, by thought. Session JSON holds this too."""

    thoughts: tuple[int, ...] = ()
    picks: tuple[int, ...] = ()
    offers: tuple[int, ...] = ()  # options that were added to it


def given_in(origins: Origins, cells: Container[int]) -> Given:
    kinds = origins.written, origins.picked, origins.offered
    return Given(*(tuple(n for n, cell in its.items() if cell in cells) for its in kinds))


def origins_of(session: BuiltSession, numbers: Mapping[str, int]) -> Origins:
    """`numbers` has each cell's, by its id."""
    written, picked, offered = dict[int, int](), dict[int, int](), dict[int, int]()
    for result, events in session.with_events():
        for event in events if (cell := numbers.get(result.cell)) else ():
            if cell and isinstance(event, ev.Wrote):
                written[event.number] = cell
            if cell and isinstance(event, ev.Offered):
                offered[event.thought] = 0 if event.via == "click" else cell
            if cell and (question := ev.question_picked(event)):
                # A click in the journal follows a cell, and is no part of it.
                picked[question] = 0 if event.via == "click" else cell
    ran = ((each.outcome.number, each.placed.ran) for each in session.steps)
    code = {number: its.code for number, its in ran if number and its and its.code}
    readers = session.readers.items()
    read = {question: numbers.get(cells[0], 0) for question, cells in readers if cells}
    return Origins(written, picked, read, offered, code)
