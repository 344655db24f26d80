"""A what-if in sentences. Every view says it in these."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import floor, log10
from typing import NamedTuple

from ..text import named, plural, summary
from .analysis import Analysis, Change, count
from .result import Claim, Road

CAUTION = "A share of roads is not a probability: it depends on which options were listed."
_MOST_LISTED = 12


class Sentence(NamedTuple):
    claim: Claim
    lead: str  # "Holds on 37 of 1,728 roads"
    rest: str
    overturning: list[str]


def number(value: float | None, digits: int = 3) -> str:
    """A near miss, such as 0.04996, never reads as the round number that it misses."""
    if value is None:
        return "no number"
    if value == 0 or not 1e-4 <= abs(value) < 1e15:
        return f"{value + 0.0:.{digits}g}"
    for places in range(max(digits - 1 - floor(log10(abs(value))), 0), 18):
        text = f"{value:,.{places}f}"
        text = text.rstrip("0").rstrip(".") if "." in text else text
        is_round = len(text.strip("-0.,")) < 2
        if not is_round or abs(float(text.replace(",", "")) - value) <= 1e-12 * abs(value):
            break
    return text


def told_apart(first: float | None, second: float | None) -> tuple[str, str]:
    texts = ((number(first, digits), number(second, digits)) for digits in range(3, 18))
    return next((t for t in texts if t[0] != t[1] or first == second), (repr(first), repr(second)))


def outcome(road: Road, claim: str | None) -> str:
    held = road.claims.get(claim or "")
    if road.status == "ruled out":
        return "ruled out"
    if held is None:
        return "error" if road.status == "failed" else "no answer" if claim else ""
    return "holds" if held else "fails"


def change_words(change: Change) -> str:
    question, option = change.question, summary(change.option, 40)
    if question.takes_several:
        option = f"{'without' if change.option in (question.pick or ()) else 'with'} {option}"
    return f"{question.key}: {option}"


def road_words(analysis: Analysis, road: Road) -> str:
    """By how it differs from one's own."""
    change = next((each for each in analysis.changes if each.road is road), None)
    picks = analysis.differences(road)
    if change and len(picks) == 1:
        return change_words(change)
    return "; ".join(f"{key}: {named(labels)}" for key, labels in picks.items()) or "Your road"


def sentences(analysis: Analysis) -> list[Sentence]:
    return [_sentence(analysis, claim) for claim in analysis.result.claims]


def _sentence(analysis: Analysis, claim: Claim) -> Sentence:
    held, failed, no_answer = tally = count(analysis.roads, claim.key)
    rest, own = [], analysis.own.claims.get(claim.key) if analysis.own else None
    if no_answer:
        rest.append(f"It fails on {failed:,}, and {no_answer:,} gave no answer.")
    if analysis.own:
        said = "has no answer" if own is None else "holds" if own else "fails"
        rest.append(f"On yours it {said}.")
    is_telling = not analysis.is_by_change and (
        analysis.result.kind != "sample" or min(held, failed) > 4
    )
    if is_telling and (question := analysis.depends_on(claim.key)):
        rest.append(f"Whether it holds depends most on “{question.key}”.")
    changes = {change_words(c): c for c in analysis.changes if c.road.status != "ruled out"}
    overturning = list(dict.fromkeys(map(change_words, analysis.overturning(claim.key))))
    if own is not None and changes and analysis.result.kind in ("single", "all"):
        rest.append(_of_the_changes(len(overturning), len(changes), own))
    else:
        overturning = []
    lead = f"Holds on {held:,} of {plural(tally.total, 'road')}"
    return Sentence(claim, lead, " ".join(rest), overturning)


def _of_the_changes(some: int, total: int, holds: bool) -> str:
    verb = "overturn" if holds else "make"
    does = f"{verb}{'s' if some <= 1 else ''} it{'' if holds else ' hold'}"
    if total == 1:
        return f"The one single change {does}:" if some else f"No single change {does}."
    return f"{some or 'None'} of the {total:,} single changes {does}{':' if some else '.'}"


def listed(items: Sequence[str], most: int = _MOST_LISTED) -> list[str]:
    return [*items[:most], f"and {len(items) - most:,} more"] if items[most:] else [*items]


def range_of(analysis: Analysis) -> str:
    values = [value for value in map(analysis.value, analysis.roads) if value is not None]
    if not values:
        return ""
    name, (low, high) = summary(analysis.measure, 40), told_apart(min(values), max(values))
    if low == high:
        return f"{name} is {low} on every road that gave it."
    middle = (
        ""
        if analysis.is_by_change
        else f", with a median of {number(analysis.middle(analysis.roads))}"
    )
    own = f" On your road it is {number(analysis.value(analysis.own))}." if analysis.own else ""
    return f"{name} runs from {low} to {high}{middle}.{own}"


def alarms(analysis: Analysis) -> list[str]:
    """What must be read before the rest."""
    result = analysis.result
    stopped = f"Interrupted. This is only the {plural(len(result.roads), 'road')} that had ended."
    return [*filter(None, [result.mismatch, stopped if result.is_interrupted else ""])]


def notes(analysis: Analysis) -> Iterator[str]:
    result = analysis.result
    for status in ("failed", "ruled out"):
        errors = Counter(road.error for road in result.roads if road.status == status)
        why = "; ".join(listed([f"{error} ({n:,})" for error, n in errors.most_common()], 3))
        if errors:
            done = "stopped with an error" if status == "failed" else "ruled out, and not counted"
            yield f"{plural(errors.total(), 'road')} {done}: {why}."
    whole = max((len(road.picks) for road in analysis.roads), default=0)
    failed = (road for road in analysis.roads if road.status == "failed")
    if result.kind in ("all", "sample") and any(len(road.picks) < whole for road in failed):
        yield "A road that stopped counts once, however many questions it had yet to read."
    if unpicked := [question.key for question in result.questions if question.pick is None]:
        yours = "" if analysis.own else " Until you pick, no road is yours."
        yield f"With no pick, and so tried every way: {', '.join(unpicked)}.{yours}"
    idle = [
        f"{question.key}: {summary(option, 40)} "
        f"(the same as {'leaving it out' if other is None else summary(other, 40)})"
        for question, option, other in analysis.idle_options()
    ]
    if idle:
        yield f"Never changed a result here, so perhaps dead code: {'; '.join(listed(idle, 6))}."
    if result.roads and not (result.claims or result.show):
        yield "There is nothing to compare. Give a thought --holds, or add --show EXPR."
    yield from result.notes
