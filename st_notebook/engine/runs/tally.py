"""Counts independent answers to one question.

Two agree if their stated answers come to the same number or, where they hold none, have the same
words. So "72" agrees with "She sold 72 clips in 2 months", if the question spoke of 2 months.
"""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from ..answers import final_answer
from ..errors import MAX_EXPLORE_COUNT
from ..likeness import words_of
from ..text import plural, summary

MOST_VOTES = MAX_EXPLORE_COUNT
_ENOUGH = 3
_FRACTION = re.compile(r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}")
_NUMBER = re.compile(
    r"(?:(?<![\w)])-|(?<![\w.]))\d{1,40}(?:,\d{3}){0,13}(?:\.\d{1,40}|/[1-9]\d{0,9})?"
)
_YES_OR_NO = re.compile(r"\W*(yes|no)\b(?! \w)", re.I)


def _numbers(text: str) -> list[Fraction]:
    return [Fraction(n.replace(",", "")) for n in _NUMBER.findall(_FRACTION.sub(r"\1/\2", text))]


def gist_of_answer(answer: str, question: str) -> str:
    """A sentence often repeats the question's numbers, so its result is the last that is new."""
    if word := _YES_OR_NO.match(answer):
        return word[1].lower()
    if numbers := _numbers(answer.rpartition("=")[2]) or _numbers(answer):
        given = set(_numbers(question))
        return str(([n for n in numbers if n not in given] or numbers)[-1])
    return " ".join(words_of(answer))


class Tally(NamedTuple):
    """Answers that agree, the most common first. A tie keeps the order that they came in."""

    groups: list[list[str]]

    @classmethod
    def of(cls, texts: Sequence[str], question: str) -> "Tally":
        groups: dict[str, list[str]] = {}
        for answer in map(final_answer, texts):
            groups.setdefault(gist_of_answer(answer, question), []).append(answer)
        return cls(sorted(groups.values(), key=lambda group: -len(group)))

    @property
    def size(self) -> int:
        return sum(map(len, self.groups))

    @property
    def share(self) -> float:
        return len(self.groups[0]) / self.size

    def still_needed(self, most: int) -> int:
        """The fewest further answers that could settle it, so that none is asked for in vain."""
        leading = len(self.groups[0]) if self.groups else 0
        return max(0, min(min(_ENOUGH, most // 2 + 1) - leading, most - self.size))

    def __str__(self) -> str:
        best, *others = self.groups
        if others and len(others[0]) == len(best):
            verdict = f"No answer won among {self.size}, so this is the first of those that tied."
        else:
            verdict = f"Of {plural(self.size, 'answer')}, {len(best)} agreed."
        rest = "; ".join(f"{summary(min(g, key=len), 200)} ({len(g)})" for g in others)
        return f"Answer: {min(best, key=len)}\n\n{verdict}" + (f" The rest: {rest}" if rest else "")
