"""Makes a `CellRecord` of a cell that this kernel has not run, and runs none of its code.

A saved file and the live page both come through here. A cell with no saved steps is read from its
text where that is enough. Whatever may make that differ from a run is a gap.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..engine.errors import ThinkError
from ..engine.grammar.cells import read_cell
from ..engine.verdict import Gap
from . import typed
from .records import CellRecord, PlacedStep, key_for
from .saved import Saved
from .steps import Begin, PageStep, text_of


def from_saved(id: str, source: str, saved: Saved) -> CellRecord:
    memory = replace(saved.cell, key="", follows="", undone=False)
    return CellRecord(id, source, keyed(id, saved.steps), memory, saved.under, saved.raised)


def from_text(id: str, source: str, has_told_all: bool = False) -> CellRecord:
    """`has_told_all` if it has run with us loaded, and so would have saved any step."""
    steps: list[PlacedStep] = []
    gaps: list[Gap] = []
    if not has_told_all and "current()" in source:
        gaps.append(needs_a_run("for anything that its Python adds"))
    if not has_told_all and typed.names_read(source):
        gaps.append(needs_a_run("to show which pick its code got"))
    try:
        for step in _typed_steps(source, has_told_all, gaps):
            steps.append(PlacedStep(step=step))  # noqa: PERF401 - those before an error count
    except ThinkError as error:
        gaps.append(Gap("left-out", f"Left out. {error}"))
    return CellRecord(id, source, keyed(id, steps), unread=tuple(gaps))


def for_place(id: str, source: str) -> CellRecord | None:
    """On a live page, a cell that has not run counts only if it would begin a session."""
    steps = tuple(each for each in from_text(id, source).steps if isinstance(each.step, Begin))
    return CellRecord(id, source, steps, is_listed=True) if steps else None


def keyed(id: str, steps: Iterable[PlacedStep]) -> tuple[PlacedStep, ...]:
    found, thoughts, sessions = [], 0, 0
    for placed in steps:
        found.append(replace(placed, key=key_for(id, placed.step, thoughts, sessions)))
        thoughts += text_of(placed.step) is not None
        sessions += isinstance(placed.step, Begin)
    return tuple(found)


def needs_a_run(why: str) -> Gap:
    return Gap("needs-run", f"Needs a run, {why}.")


def _typed_steps(source: str, has_told_all: bool, gaps: list[Gap]) -> Iterator[PageStep]:
    if cell := typed.thought_cell(source):
        read = read_cell(*cell)
        needs = {
            "for its evidence": read.evidence,
            "to test its claim": read.holds,
            "to fill in its --format text": read.step.source,
            "for the model's part": read.step.plan,
        }
        gaps += [needs_a_run(why) for why, is_needed in needs.items() if is_needed]
        yield read.step
        return
    if "%%think" in typed.magics_in(source):
        raise ThinkError("%%think must be the first line of its cell.")
    margin = re.match(r"(?:[ \t]*\r?\n)*([ \t]*)", source)
    for line, verb, rest in typed.verb_lines(source):
        is_in_a_block = line.removeprefix(margin[1] if margin else "")[:1].isspace()
        if is_in_a_block and verb not in typed.ADD_NOTHING:
            gaps += [] if has_told_all else [needs_a_run(f"to see if it comes to %think {verb}")]
        elif verb in typed.NEED_A_KERNEL:
            gaps.append(needs_a_run(f"for %think {verb}"))
            if verb in typed.BEGINNING:
                yield Begin()  # whatever it holds, the cells below are not in the session above
        elif step := typed.read_line(verb, rest):
            yield step
