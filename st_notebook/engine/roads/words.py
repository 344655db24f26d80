"""A what-if in sentences. Every view says it in these."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import floor, isclose, log10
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
    texts = (rounded(value, more) for more in range(digits, 13))
    return next((text for text in texts if not _looks_round(text)), rounded(value, 12))


def _looks_round(text: str) -> bool:
    return len(text.strip("-0.,")) < 2


def rounded(value: float | None, digits: int = 3) -> str:
    if value is None:
        return "no number"
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value + 0.0:.{digits}g}"
    text = f"{value:,.{max(digits - 1 - floor(log10(abs(value))), 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def told_apart(first: float | None, second: float | None) -> tuple[str, str]:
    texts = ((number(first, digits), number(second, digits)) for digits in range(3, 18))
    return next((t for t in texts if t[0] != t[1] or first == second), (repr(first), repr(second)))


def digits_for(values: Iterable[float | None]) -> int:
    """Enough that the least and the greatest don't look the same."""
    known = [value for value in values if value is not None] or [0]
    low, high = min(known), max(known)
    is_noise = isclose(low, high, rel_tol=1e-9)
    return next((n for n in range(3, 13) if is_noise or rounded(low, n) != rounded(high, n)), 3)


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
    return "; ".join(_pick_words(analysis, *pick) for pick in picks.items()) or "Your road"


def _pick_words(analysis: Analysis, key: str, labels: Sequence[str]) -> str:
    only = "only " if labels and analysis.questions[key].takes_several else ""
    return f"{key}: {only}{named(labels)}"


def sentences(analysis: Analysis) -> list[Sentence]:
    return [_sentence(analysis, claim) for claim in analysis.result.claims]


def _sentence(analysis: Analysis, claim: Claim) -> Sentence:
    held, failed, no_answer = tally = count(analysis.roads, claim.key)
    rest, own = [], analysis.own.claims.get(claim.key) if analysis.own else None
    if no_answer:
        fails = f"It fails on {failed:,}, and " if failed else ""
        rest.append(f"{fails}{plural(no_answer, 'road')} gave no answer.")
    if varied := analysis.result.over:
        rest.append(f"Only {_and([f'“{name}”' for name in varied])} varied.")
    if analysis.own:
        said = "has no answer" if own is None else "holds" if own else "fails"
        rest.append(f"On yours it {said}.")
    is_too_few = analysis.result.kind == "sample" and min(held, failed) < 5
    if not (analysis.is_by_change or is_too_few) and (most := analysis.depends_on(claim.key)):
        names = [
            f"“{q.key}”" + (f" ({summary(option, 40)})" if option else "") for q, option in most
        ]
        rest.append(f"Whether it holds depends most on {_and(listed(names, 4))}.")
    changes = [each for each in analysis.changes if each.road.status != "ruled out"]
    answered = {change_words(c) for c in changes if c.road.claims.get(claim.key) is not None}
    overturning = list(dict.fromkeys(map(change_words, analysis.overturning(claim.key))))
    if own is not None and answered and analysis.result.kind in ("single", "all"):
        is_part = len(answered) < len({*map(change_words, changes)})
        which = " with an answer" if is_part else " tried" if varied else ""
        rest.append(_of_the_changes(len(overturning), len(answered), which, own))
    else:
        overturning = []
    lead = f"Holds on {held:,} of {plural(tally.total, 'road')}"
    return Sentence(claim, lead, " ".join(rest), overturning)


def _and(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1].removeprefix("and ")]))


def _of_the_changes(some: int, total: int, which: str, holds: bool) -> str:
    verb, then, end = (
        "overturn" if holds else "make",
        "it" if holds else "it hold",
        ":" if some else ".",
    )
    if total == 1:
        does = f"{verb}s" if some else f"doesn't {verb}"
        return f"The one single change{which} {does} {then}{end}"
    does = f"{verb}s" if some <= 1 else verb
    return f"{some or 'None'} of the {total:,} single changes{which} {does} {then}{end}"


def listed(items: Sequence[str], most: int = _MOST_LISTED) -> list[str]:
    return [*items[:most], f"and {len(items) - most:,} more"] if items[most:] else [*items]


def range_of(analysis: Analysis) -> str:
    """Of the number that is drawn, and then of any others that were asked for."""
    own, parts = analysis.own, []
    for at, name in enumerate([analysis.measure, *analysis.result.show[1:]]):
        of = (lambda road, name=name: road.values.get(name)) if at else analysis.value
        if not (values := [value for value in map(of, analysis.roads) if value is not None]):
            continue
        low, high = told_apart(min(values), max(values))
        digits, said = digits_for(values), f"{summary(name, 40)} runs from {low} to {high}"
        if low == high:
            parts.append(f"{summary(name, 40)} is {low} on every road that gave it.")
            continue
        if not (at or analysis.is_by_change):
            said += f", with a median of {rounded(analysis.middle(analysis.roads), digits)}"
        parts.append(
            f"{said}." + (f" On your road it is {number(of(own), digits)}." if own else "")
        )
    return " ".join(parts)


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
    failed = (road for road in result.roads if road.status != "ran")
    if result.kind in ("all", "sample") and any(len(road.picks) < whole for road in failed):
        yield "A road that ends early is one road, however many questions it had yet to read."
    if unpicked := [question.key for question in result.questions if question.pick is None]:
        yours = "" if analysis.own else " Until you pick, no road is yours."
        yield f"With no pick, and so tried every way: {', '.join(unpicked)}.{yours}"
    for name in result.show:
        if blank := sum(r.status == "ran" and r.values.get(name) is None for r in result.roads):
            yield (
                f"On {plural(blank, 'road')} that ran, {summary(name, 40)} raised, or gave "
                f"no number."
            )
    if still := [question.key for question in analysis.idle_questions()]:
        yield (
            f"No pick of {_and(listed(still, 6))} changed {summary(analysis.measure, 40)}. If it "
            "should, look for dead code, or a file of cached results."
        )
    idle = [
        f"{question.key}: {summary(option, 40)} "
        f"(the same as {'leaving it out' if other is None else summary(other, 40)})"
        for question, option, other in analysis.idle_options()
    ]
    if idle:
        yield (
            f"Never changed a claim or a shown number, so perhaps dead code: "
            f"{'; '.join(listed(idle, 6))}."
        )
    if result.roads and not (result.claims or result.show):
        yield "There is nothing to compare. Give a thought --holds, or add --show EXPR."
    yield from result.notes
