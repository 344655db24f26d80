"""Counts and comparisons over a what-if's roads. Nothing here calls one road better."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import median
from typing import NamedTuple

from .result import Labels, Question, Result, Road


class Count(NamedTuple):
    held: int
    failed: int
    no_answer: int

    @property
    def total(self) -> int:
        return sum(self)


class Change(NamedTuple):
    """A road that differs from one's own by one option."""

    question: Question
    option: str
    road: Road


@dataclass(frozen=True, slots=True)
class Row:
    """The roads that have one option."""

    option: str
    roads: list[Road]
    middle: float | None  # their median
    is_own: bool


@dataclass(frozen=True, slots=True)
class Ranked:
    question: Question
    rows: list[Row]
    moves: float | None  # the number, by this much


def count(roads: Iterable[Road], claim: str) -> Count:
    outcomes = Counter(road.claims.get(claim) for road in roads)
    return Count(outcomes[True], outcomes[False], outcomes[None])


class Analysis:
    def __init__(self, result: Result) -> None:
        self.result, self.own = result, result.own
        self.roads = [road for road in result.roads if road.status != "ruled out"]
        self.questions = {question.key: question for question in result.questions}
        self.claim = result.claims[0].key if result.claims else None  # that colours the curve
        seen = ((c, name) for road in self.roads for c, its in road.numbers.items() for name in its)
        self._seen = None if result.show else next(seen, None)
        self.measure = result.show[0] if result.show else self._seen[1] if self._seen else ""

    def value(self, road: Road) -> float | None:
        """The first `--show`, or else the first number that a claim saw."""
        numbers = road.numbers.get(self._seen[0], {}) if self._seen else road.values
        return numbers.get(self.measure)

    def middle(self, roads: Iterable[Road]) -> float | None:
        values = [value for value in map(self.value, roads) if value is not None]
        return median(values) if values else None

    @cached_property
    def in_order(self) -> list[Road]:
        """By value. Those with none come last."""
        return sorted(self.roads, key=lambda r: (self.value(r) is None, self.value(r) or 0))

    def differences(self, road: Road) -> dict[str, Labels]:
        """Its picks that are not the page's."""
        return {key: its for key, its in road.picks.items() if its != self.questions[key].pick}

    @cached_property
    def changes(self) -> list[Change]:
        found = []
        for road in self.result.roads if self.own else ():
            keys = [key for key in self.differences(road) if self.questions[key].pick is not None]
            if len(keys) == 1:
                question, now = self.questions[keys[0]], {*road.picks[keys[0]]}
                options = now ^ {*(question.pick or ())} if question.takes_several else now
                found += [Change(question, options.pop(), road)] if len(options) == 1 else []
        order = {key: at for at, key in enumerate(self.questions)}
        return sorted(found, key=lambda change: order[change.question.key])

    def overturning(self, claim: str) -> list[Change]:
        if self.own is None or (own := self.own.claims.get(claim)) is None:
            return []
        changes = (change for change in self.changes if change.road.status != "ruled out")
        return [change for change in changes if change.road.claims.get(claim) is (not own)]

    @property
    def is_by_change(self) -> bool:
        """Whether all roads lie beside one's own, so that a median would say little."""
        return self.result.kind in ("single", "chosen") and self.own is not None

    @cached_property
    def ranking(self) -> list[Ranked]:
        """The questions that vary, by how far they move the value."""
        varied = (q for q in self.result.questions if len(self._by_pick[q.key]) > 1)
        return sorted(map(self._ranked, varied), key=lambda ranked: -(ranked.moves or 0))

    @cached_property
    def _by_pick(self) -> dict[str, dict[Labels, list[Road]]]:
        found: dict[str, dict[Labels, list[Road]]] = defaultdict(lambda: defaultdict(list))
        for road in self.roads:
            for key, labels in road.picks.items():
                found[key][labels].append(road)
        return found

    def _with(self, question: Question, option: str, is_in: bool = True) -> list[Road]:
        picks = self._by_pick[question.key].items()
        return [road for labels, roads in picks if (option in labels) == is_in for road in roads]

    def _contrasts(self, question: Question) -> Iterator[list[list[Road]]]:
        """Sets of roads to compare: by option or, where it takes several, with each and without."""
        if question.takes_several:
            for option in question.options:
                yield [self._with(question, option), self._with(question, option, is_in=False)]
        else:
            yield [*self._by_pick[question.key].values()]

    def _ranked(self, question: Question) -> Ranked:
        rows = [
            Row(option, roads, self.middle(roads), option in (question.pick or ()))
            for option in question.options
            if (roads := self._with(question, option))
        ]
        if self.is_by_change and self.own:
            others = (road for road in self.roads if question.key in self.differences(road))
            spreads = [_spread(map(self.value, [self.own, *others]))]
        else:
            spreads = [_spread(map(self.middle, sets)) for sets in self._contrasts(question)]
        return Ranked(question, rows, max((s for s in spreads if s is not None), default=None))

    def depends_on(self, claim: str) -> Question | None:
        """The question whose options differ most in how often the claim holds."""

        def share(roads: Sequence[Road]) -> float | None:
            held, failed, _ = count(roads, claim)
            return held / (held + failed) if held + failed else None

        def sway(question: Question) -> float:
            return max(_spread(map(share, sets)) or 0 for sets in self._contrasts(question))

        most = max((ranked.question for ranked in self.ranking), key=sway, default=None)
        return most if most and sway(most) else None

    def idle_options(self) -> Iterator[tuple[Question, str, str | None]]:
        """Each that always gives the same numbers as another or, with None, as leaving it out."""
        for question in (ranked.question for ranked in self.ranking):
            groups: dict[frozenset[object], dict[Labels, Road]] = defaultdict(dict)
            for road in (road for road in self.roads if question.key in road.picks):
                rest = frozenset(pair for pair in road.picks.items() if pair[0] != question.key)
                groups[rest][road.picks[question.key]] = road
            same: dict[tuple[str, str | None], bool] = {}
            for group in groups.values():
                for pair, first, second in _pairs(question, group):
                    same[pair] = same.get(pair, True) and _are_alike(first, second)
            idle = {option: other for (option, other), is_so in reversed(same.items()) if is_so}
            yield from ((question, each, idle[each]) for each in question.options if each in idle)


def _spread(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return max(known) - min(known) if known[1:] else None


def _pairs(
    question: Question, roads: dict[Labels, Road]
) -> Iterator[tuple[tuple[str, str | None], Road, Road]]:
    if question.takes_several:
        for labels, option in ((its, each) for its in roads for each in its):
            if without := roads.get(tuple(label for label in labels if label != option)):
                yield (option, None), roads[labels], without
    else:
        for first, second in combinations(sorted(roads, key=lambda its: its != question.pick), 2):
            yield (second[0], first[0]), roads[first], roads[second]


def _are_alike(first: Road, second: Road) -> bool:
    """With no number to go by, a claim that holds on both says nothing of the code."""
    numbers = (*first.values.values(), *(n for its in first.numbers.values() for n in its.values()))
    return (
        first.status == second.status == "ran"
        and any(number is not None for number in numbers)
        and all(getattr(first, part) == getattr(second, part) for part in _COMPARED)
    )


_COMPARED = ("claims", "numbers", "values", "evidence")
