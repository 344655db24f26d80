"""Counts independent answers to one question.

Two agree if their stated answers come to the same number or, where they hold none, have the same
words. So "72" agrees with "She sold 72 clips in 2 months", if the question spoke of 2 months.
But "3 hours" is not "3 days", and beside those two a bare "3" agrees with neither.
"""

import re
from collections import defaultdict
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
_SIGNS = {"$": "dollar", "€": "euro", "£": "pound", "%": "percent", "°": "degree"}
_UNIT = re.compile(r"[\s*_\\$}]*(?:text\{\s*)?([%°]|[^\W\d_]+)")
_NO_UNIT = re.compile(
    "an?|and|are|a[st]|after|because|by|each|every|for|from|i[fns]|left|more|o[fnr]|over|per|"
    "altogether|combined|now|overall|remain(s|ing)?|since|so|the|to|total|was|were|when|which|with"
)
_ADJOINS = re.compile(r":|\s*[^\W\d_]+,? (?:and )?")  # as in 3:20, or 3 hours and 20 minutes


class Gist(NamedTuple):
    value: str
    unit: str = ""


def _numbers(text: str) -> list[Fraction]:
    return [_value(match) for match in _NUMBER.finditer(_FRACTION.sub(r"\1/\2", text))]


def _value(number: re.Match[str]) -> Fraction:
    return Fraction(number[0].replace(",", ""))


def gist_of_answer(answer: str, question: str) -> Gist:
    """A sentence often repeats the question's numbers, so its result is the last that is new."""
    if word := _YES_OR_NO.match(answer):
        return Gist(word[1].lower())
    text = _FRACTION.sub(r"\1/\2", answer)
    text = last if _NUMBER.search(last := text.rpartition("=")[2]) else text
    if not (numbers := [*_NUMBER.finditer(text)]):
        return Gist(" ".join(words_of(answer)))
    given = set(_numbers(question))
    result = ([number for number in numbers if _value(number) not in given] or numbers)[-1]
    unit = _unit_of(result)
    for before in (number for number in numbers if number.end() < result.start()):
        if _ADJOINS.fullmatch(text, before.end(), result.start()):
            unit += f" after {_value(before)} {_unit_of(before)}"
    return Gist(str(_value(result)), unit)


def _unit_of(number: re.Match[str]) -> str:
    """Between two dollar signs, it is maths."""
    before, after = number.string[: number.start()], number.string[number.end() :]
    word = found[1].casefold() if (found := _UNIT.match(after)) else ""
    if before[-1:] in _SIGNS and after[:1] != "$" and not word.endswith(("illion", "thousand")):
        word = before[-1]
    return "" if _NO_UNIT.fullmatch(word) else _SIGNS.get(word, word).removesuffix("s")


class Tally(NamedTuple):
    """Answers that agree, the most common first. A tie keeps the order that they came in."""

    groups: list[list[str]]

    @classmethod
    def of(cls, texts: Sequence[str], question: str) -> "Tally":
        gists = [(answer, gist_of_answer(answer, question)) for answer in map(final_answer, texts)]
        units, groups = defaultdict[str, set[str]](set), dict[Gist, list[str]]()
        for _, gist in gists:
            units[gist.value].update(filter(None, [gist.unit]))
        for answer, gist in gists:
            key = gist if len(units[gist.value]) > 1 else Gist(gist.value)
            groups.setdefault(key, []).append(answer)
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
