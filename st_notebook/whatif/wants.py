"""Which roads are wanted, when only running the code tells which questions a road has.

A `Want` stands for roads that are not known yet: some picks, and a rule for any other question that
is read. At each read, `split` sorts the wants by the pick that they take there. With two questions,
and the page's picks in capitals:

    {} single   at rows:    {rows: ALL} single          {rows: few} stay
                at model:   {ALL, model: OLS} single    {few, model: OLS} stay
                            {ALL, model: glm} stay

No two wants that come of a split can lead to the same road, so each can run anywhere.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from random import Random
from typing import Any, Literal, NamedTuple

from ..engine.errors import ThinkError
from ..engine.roads.result import MOST_ROADS, Labels, Question

Picks = dict[str, Labels]


class Want(NamedTuple):
    picks: Picks
    # Stay with the page's pick; or that and each single change; or every way; or this draw.
    rule: Literal["stay", "single", "all"] | int


def wants_in(data: Iterable[Any]) -> list[Want]:
    return [Want(picks_in(picks), rule) for picks, rule in data]


def picks_in(data: dict[str, Any]) -> Picks:
    return {key: tuple(labels) for key, labels in data.items()}


def question_in(data: Sequence[Any]) -> Question:
    key, text, options, pick, takes_several = data
    return Question(key, text, tuple(options), None if pick is None else tuple(pick), takes_several)


def too_many(count: int | None = None) -> ThinkError:
    known = f"{count:,} roads, and" if count and count < 10**15 else "too many roads:"
    return ThinkError(
        f"The options multiply to {known} the limit is {MOST_ROADS:,}. "
        "Use --sample N, or vary fewer questions with --over.",
        "limit",
    )


def varies(question: Question, over: Collection[str]) -> bool:
    return question.pick is None or not over or question.key in over


def split(
    wants: Iterable[Want], question: Question, over: Collection[str]
) -> dict[Labels, list[Want]]:
    """The page's own pick comes first."""
    groups: dict[Labels, list[Want]] = {}
    for picks, rule in wants:
        if question.key in picks:
            groups.setdefault(picks[question.key], []).append(Want(picks, rule))
            continue
        for labels in _ways(question, rule if varies(question, over) else "stay"):
            is_spent = rule == "single" and question.pick not in (None, labels)
            want = Want(picks | {question.key: labels}, "stay" if is_spent else rule)
            groups.setdefault(labels, []).append(want)
    return dict(sorted(groups.items(), key=lambda group: group[0] != question.pick))


def _ways(question: Question, rule: str | int) -> Iterator[Labels]:
    options, own = question.options, question.pick
    if isinstance(rule, int):
        draw = Random(f"{rule} {question.key}")
        some = tuple(option for option in options if draw.random() < 0.5)
        yield some if question.takes_several else (options[int(draw.random() * len(options))],)
    elif rule == "stay" and own is not None:
        yield own
    elif not question.takes_several:
        yield from ((option,) for option in options)
    elif rule == "single" and own is not None:
        yield own
        yield from (tuple(o for o in options if (o in own) != (o == other)) for other in options)
    elif question.ways > MOST_ROADS:
        raise too_many(question.ways)
    else:
        yield from (s for size in range(len(options) + 1) for s in combinations(options, size))


@dataclass(slots=True)
class Known:
    """The roads that have run, as a tree of reads. One with no `question` is a road's end."""

    question: Question | None = None
    below: dict[Labels, "Known"] = field(default_factory=dict)
    whole: int = 0  # how many of those hold every road that they could
    size: float = 0  # `expected`, once that is sure

    def add(self, reads: Sequence[tuple[Question, Labels]], over: Collection[str]) -> None:
        path = [self]
        for question, labels in reads:
            path[-1].question = path[-1].question or question
            path.append(path[-1].below.setdefault(labels, Known()))
        for node in reversed(path[:-1]):
            node.whole += 1
            if not node.is_whole(over):
                break

    def is_whole(self, over: Collection[str]) -> bool:
        question = self.question
        return question is None or self.whole >= (question.ways if varies(question, over) else 1)

    def expected(self, over: Collection[str]) -> float:
        """How many roads there are, if each pick that has yet to run is like those that have."""
        if self.size:
            return self.size
        question, sizes = self.question, [node.expected(over) for node in self.below.values()]
        ways = question.ways if question and varies(question, over) else 1
        size = sum(sizes) / len(sizes) * min(ways, 2**60) if sizes else 1
        self.size = size if self.is_whole(over) else 0
        return min(size, 2**60)

    def beyond(self, wants: Sequence[Want], over: Collection[str]) -> list[Want]:
        """What is left of the wants, once the roads that have run are taken out."""
        left, todo = [], [(self, [*wants])]
        while todo:
            node, its = todo.pop()
            for labels, group in split(its, node.question, over).items() if node.question else ():
                if labels in node.below:
                    todo.append((node.below[labels], group))
                else:
                    left += group
        return left
