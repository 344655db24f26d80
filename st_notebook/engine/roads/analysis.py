"""Counts and comparisons over a what-if's roads. Nothing here calls one road better."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import median
from typing import NamedTuple

from .result import Labels, Question, Result, Road

_SWEEPS = 24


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
        seen = (
            (claim.key, name)
            for claim in result.claims
            for road in self.roads
            for name, value in road.numbers.get(claim.key, {}).items()
            if value is not None
        )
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

    def _factors(self, question: Question) -> Iterator[tuple[str | None, list[list[Road]]]]:
        """Sets of roads to compare: by pick or, for several, with an option and without it."""
        if question.takes_several:
            for option in question.options:
                yield option, [self._with(question, option), self._with(question, option, False)]
        else:
            yield None, [*self._by_pick[question.key].values()]

    @cached_property
    def _moves(self) -> dict[str, float]:
        factors = [(q.key, sets) for q in self.result.questions for _, sets in self._factors(q)]
        values = {id(road): v for road in self.roads if (v := self.value(road)) is not None}
        levels = [[[id(r) for r in its if id(r) in values] for its in sets] for _, sets in factors]
        moves: dict[str, float] = {}
        for (key, _), effects in zip(factors, _polish(values, levels), strict=True):
            if (spread := _spread(effects)) is not None:
                moves[key] = max(spread, moves.get(key, 0))
        return moves

    def _ranked(self, question: Question) -> Ranked:
        own = self.own.picks.get(question.key) if self.own else question.pick
        rows = [
            Row(option, roads, self.middle(roads), option in (own or ()))
            for option in question.options
            if (roads := self._with(question, option))
        ]
        if not (self.is_by_change and self.own):
            return Ranked(question, rows, self._moves.get(question.key))
        others = (road for road in self.roads if question.key in self.differences(road))
        return Ranked(question, rows, _spread(map(self.value, [self.own, *others])))

    def depends_on(self, claim: str) -> list[tuple[Question, str | None]]:
        """The questions whose picks differ most in how often it holds, each with any one option."""

        def share(roads: Sequence[Road]) -> float | None:
            held, failed, _ = count(roads, claim)
            return held / (held + failed) if held + failed else None

        sways = [
            (round(_spread(map(share, sets)) or 0, 9), ranked.question, option)
            for ranked in self.ranking
            for option, sets in self._factors(ranked.question)
        ]
        most = max((sway for sway, _, _ in sways), default=0)
        return [(question, option) for sway, question, option in sways if sway == most > 0]

    def idle_questions(self) -> Iterator[Question]:
        """Those whose picks all lead to the very same values."""
        for ranked in (ranked for ranked in self.ranking if ranked.moves == 0):
            picks = self._by_pick[ranked.question.key].values()
            *others, most = sorted(({*map(self.value, roads)} for roads in picks), key=len)
            if all(values <= most and None not in values for values in others):
                yield ranked.question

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


def _polish(values: dict[int, float], factors: list[list[list[int]]]) -> list[list[float]]:
    """The effect of each level of each factor, with the others held equal: Tukey's median polish.

    Plain medians would not do. In a sample, or where some roads fail, one option's roads have other
    picks than another's, and would take the credit for those.
    """
    left, factors = dict(values), [[*filter(None, levels)] for levels in factors]
    effects = [[0.0] * len(levels) for levels in factors]
    for _ in range(_SWEEPS if len(values) < 5000 else _SWEEPS // 4):
        for levels, found in zip(factors, effects, strict=True):
            steps = [median(left[road] for road in roads) for roads in levels]
            centre = median(steps) if steps else 0
            for at, roads in enumerate(levels):
                found[at] += (step := steps[at] - centre)
                for road in roads:
                    left[road] -= step
    noise = 1e-9 * median(map(abs, values.values())) if values else 0
    return [its if (_spread(its) or 0) > noise else [0.0] * len(its) for its in effects]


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
