"""A comparison as text, as JSON and as a spreadsheet."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..engine.doubts import doubts_of
from ..engine.text import plural, printable, summary
from ..files import sheets
from ..files.progress import progress_bar
from .changes import changes, two_sides
from .hand_ins import HandIn, read_hand_ins
from .lineup import Option, Question, by_topic, line_up

COLUMNS = ("question", "option", "author", "reason", "file", "session", "conclusion")


@dataclass(frozen=True, slots=True)
class Comparison:
    hand_ins: list[HandIn]
    questions: list[Question]
    left_out: list[str]  # what is said of each file that gave no session
    notes: list[str]

    @classmethod
    def of(cls, paths: Sequence[Path]) -> "Comparison":
        with progress_bar("Reading") as progress:
            hand_ins, left_out, notes = read_hand_ins(paths, progress)
        return cls(hand_ins, line_up(hand_ins), left_out, notes)

    @property
    def problems(self) -> list[str]:
        return self.left_out + self.notes

    @property
    def heading(self) -> str:
        files = len({hand_in.file for hand_in in self.hand_ins})
        return f"{plural(len(self.hand_ins), 'session')} in {plural(files, 'file')}"

    def changes(self) -> tuple[str, list[tuple[str, list[str]]]] | None:
        """For just two: a heading, and what differs."""
        if (sides := two_sides(self.hand_ins)) is None:
            return None
        old, new = (side[0] for side in sides)
        names = (
            (old.file, new.file)
            if old.file != new.file
            else (old.document.heading, new.document.heading)
        )
        found = changes(*sides)
        is_sure = not (self.left_out or any(hand_in.document.gaps for hand_in in self.hand_ins))
        said = (
            "What changed" if found else "Nothing changed" if is_sure else "Can't tell what changed"
        )
        return f"{said} from {names[0]} to {names[1]}", found


def only_some(question: Question, option: Option) -> str:
    """Says so, if not all thought of it."""
    listed, asked = option.listed_by, question.asked_by
    if len(listed) == len(asked):
        return ""
    if len(listed) > 3:
        return f"listed by {len(listed):,} of {len(asked):,}"
    return f"listed only by {names_of(listed)}"


def names_of(hand_ins: Sequence[HandIn]) -> str:
    return ", ".join(summary(hand_in.author, 40) for hand_in in hand_ins)


def caveat(hand_in: HandIn) -> str:
    """What must be said before a conclusion."""
    if (conclusion := hand_in.conclusion) is None:
        return "Unfinished"
    status = hand_in.document.verdict.status
    if status == 2:
        return "Can't be vouched for"
    if doubts_of(conclusion):
        return "In doubt"
    return "Breaks a rule" if status else "" if hand_in.tree.finished else "Reopened"


def as_text(comparison: Comparison) -> str:
    if changed := comparison.changes():
        parts = (
            line for title, lines in changed[1] for line in ("", title, *(f"  {x}" for x in lines))
        )
        return printable("\n".join([f"{changed[0]}.", *parts]))
    return printable("\n".join([f"{comparison.heading}.", *_tally(comparison)]))


def _tally(comparison: Comparison) -> Iterator[str]:
    for question in comparison.questions:
        yield f"\n{summary(question.text, 160)}  [{question.about}]"
        options, rest = question.shortlist()
        for option in options:
            note = only_some(question, option)
            yield f"{len(option.picks):>4}  {summary(option.label)}{note and f'  [{note}]'}"
            for vote in option.picks:
                reason = vote.reason and f": {summary(vote.reason, 300)}"
                yield f"        {summary(vote.author, 60)}{reason}"
        if rest:
            yield f"      {rest}"
        if question.undecided:
            yield f"{len(question.undecided):>4}  No pick: {names_of(question.undecided)}"
    for group in by_topic(comparison.hand_ins):
        yield f"\nConclusions: {group[0].document.heading}"
        for hand_in in group:
            yield f"  {names_of([hand_in])}: {_ending(hand_in, lambda text: summary(text, 300))}"


def _ending(hand_in: HandIn, shown: Callable[[str], str] = str) -> str:
    said = shown(hand_in.conclusion.text) if hand_in.conclusion else ""
    return ". ".join(filter(None, [caveat(hand_in), said]))


def as_data(comparison: Comparison) -> dict[str, Any]:
    def option_of(option: Option) -> dict[str, Any]:
        picks = [
            {"author": vote.author, "reason": vote.reason, "file": str(vote.hand_in.file)}
            for vote in option.picks
        ]
        return {"label": option.label, "picks": picks, "listed": len(option.listed_by)}

    questions = [
        {
            "text": question.text,
            "options": list(map(option_of, question.options)),
            "sessions": len(question.asked_by),
            "undecided": [hand_in.author for hand_in in question.undecided],
        }
        for question in comparison.questions
    ]
    sessions = [
        {
            "file": str(hand_in.file),
            "author": hand_in.author,
            "title": hand_in.document.heading,
            "conclusion": hand_in.conclusion and hand_in.conclusion.text,
            "caveat": caveat(hand_in),
        }
        for hand_in in comparison.hand_ins
    ]
    data: dict[str, Any] = {"questions": questions, "sessions": sessions}
    if changed := comparison.changes():
        data["changes"] = [{"about": about, "lines": lines} for about, lines in changed[1]]
    return data | {"problems": comparison.problems}


def as_csv(comparison: Comparison) -> bytes:
    rows: list[Sequence[str]] = [COLUMNS]
    for question in comparison.questions:
        for option in question.options:
            for vote in option.picks:
                work = vote.hand_in
                about = (str(work.file), work.document.heading, _ending(work))
                rows.append((question.text, option.label, vote.author, vote.reason, *about))
    return sheets.as_csv(rows)
