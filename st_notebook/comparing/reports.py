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
from .credit import has_the_lessons_words, own_counts
from .hand_ins import HandIn, Pile, read_hand_ins
from .lineup import Option, Question, Topic, by_topic, line_up
from .results import Results, results_of

COLUMNS = ("question", "option", "author", "reason", "file", "session", "conclusion")
_DOUBTS = {"claim-fails": "A claim fails", "old-pick": "Concluded before the pick changed"}


@dataclass(frozen=True, slots=True)
class Comparison:
    pile: Pile
    questions: list[Question]
    topics: list[Topic]

    @classmethod
    def of(cls, paths: Sequence[Path]) -> "Comparison":
        with progress_bar("Reading") as progress:
            pile = read_hand_ins(paths, progress)
        return cls(pile, line_up(pile.hand_ins), by_topic(pile.hand_ins))

    @property
    def hand_ins(self) -> list[HandIn]:
        return self.pile.hand_ins

    @property
    def problems(self) -> list[str]:
        """What is said of two attempts is beside the point, where the point is their difference."""
        pile = self.pile
        return pile.left_out + ([] if two_sides(pile.as_written) else pile.attempts) + pile.notes

    @property
    def heading(self) -> str:
        return f"{plural(len(self.hand_ins), 'session')} in {plural(self.pile.files, 'file')}"

    @property
    def results(self) -> list[Results]:
        return [*filter(None, map(results_of, self.topics))]

    def own_part(self, hand_in: HandIn) -> str:
        thoughts, picks = own_counts(hand_in)
        counts = [plural(n, noun) for n, noun in ((picks, "pick"), (thoughts, "thought")) if n]
        return ", ".join(counts) or "nothing of their own"

    def ending(self, hand_in: HandIn, shown: Callable[[str], str] = str) -> str:
        said = shown(hand_in.conclusion.text) if hand_in.conclusion else ""
        given = "The lesson's words" * has_the_lessons_words(hand_in)
        return ". ".join(filter(None, [caveat(hand_in), given, said]))

    def changes(self) -> tuple[str, list[tuple[str, list[str]]]] | None:
        """For just two: a heading, and what differs."""
        if (sides := two_sides(self.pile.as_written)) is None:
            return None
        old, new = (side[0] for side in sides)
        names = (
            (old.file, new.file)
            if old.file != new.file
            else (old.document.heading, new.document.heading)
        )
        found = changes(*sides)
        is_sure = not (self.pile.left_out or any(h.document.gaps for h in self.pile.as_written))
        said = (
            "What changed" if found else "Nothing changed" if is_sure else "Can't tell what changed"
        )
        return f"{said} from {names[0]} to {names[1]}", found


def remark_on(question: Question, option: Option) -> str:
    near = option.near and f"is it “{summary(option.near, 40)}”?"
    return "; ".join(filter(None, [_only_some(option.listed_by, question.asked_by), near]))


def _only_some(listed: Sequence[HandIn], asked: Sequence[HandIn]) -> str:
    if len(listed) in (0, len(asked)):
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
    if doubts := doubts_of(conclusion):
        return _DOUBTS.get(doubts[0].code, "In doubt")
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
        if question.near:
            yield f"      Is it “{summary(question.near, 160)}”?"
        options, rest = question.shortlist()
        for option in options:
            note = remark_on(question, option)
            yield f"{len(option.picks):>4}  {summary(option.label)}{note and f'  [{note}]'}"
            for vote in option.picks:
                reason = vote.reason and f": {summary(vote.reason, 300)}"
                yield f"        {summary(vote.author, 60)}{reason}"
        if rest:
            yield f"      {rest}"
        if question.undecided:
            yield f"{len(question.undecided):>4}  No pick: {names_of(question.undecided)}"
        if question.given:
            yield f"{len(question.given):>4}  {question.kept}: {names_of(question.given)}"
    for results in comparison.results:
        yield f"\nRoads: {results.heading}. {results.sentence}"
        for row in results.rows:
            yield f"  {summary(row.measure, 40)} {row.shown}  {row.road}  [{names_of(row.who)}]"
    for topic in comparison.topics:
        yield f"\nConclusions: {topic.heading}"
        for hand_in in topic.hand_ins:
            ending = comparison.ending(hand_in, lambda text: summary(text, 300))
            yield f"  {names_of([hand_in])}: {ending}  [{comparison.own_part(hand_in)}]"
    if idle := comparison.pile.idle:
        yield f"\nNot begun: {', '.join(summary(name, 40) for name in idle)}"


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
            "given": [hand_in.author for hand_in in question.given],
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
            "own": dict(zip(("thoughts", "picks"), own_counts(hand_in), strict=True)),
        }
        for hand_in in comparison.hand_ins
    ]
    roads = [
        {"author": hand_in.author, "title": hand_in.document.heading, "picks": dict(row.picks)}
        | {"values": {row.measure: row.value}}
        for results in comparison.results
        for row in results.rows
        for hand_in in row.who
    ]
    data: dict[str, Any] = {"questions": questions, "sessions": sessions, "roads": roads}
    data["idle"] = comparison.pile.idle
    if changed := comparison.changes():
        data["changes"] = [{"about": about, "lines": lines} for about, lines in changed[1]]
    return data | {"problems": comparison.problems}


def as_csv(comparison: Comparison) -> bytes:
    rows: list[Sequence[str]] = [COLUMNS]
    for question in comparison.questions:
        for option in question.options:
            for vote in option.picks:
                work = vote.hand_in
                about = (str(work.file), work.document.heading, comparison.ending(work))
                rows.append((question.text, option.label, vote.author, vote.reason, *about))
    return sheets.as_csv(rows)
