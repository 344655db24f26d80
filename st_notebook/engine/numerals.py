"""How numbers are shown. They are stored exactly, and rounded only here.

The form is that of pandas: six decimals at most, as many for each number of a column, and no
thousands separator. A number that would mislead once rounded is shown in full.
"""

import re
from collections import Counter
from collections.abc import Sequence
from math import isclose

from .events import Claim, Evidence

_DECIMALS = 6
_FLOAT = re.compile(r"-?(?:\d+\.\d+|\d(?:\.\d+)?e[-+]\d+|inf)|nan")  # as `repr` writes one


def figure(value: float) -> str:
    return figures([value])[0]


def figures(values: Sequence[float]) -> list[str]:
    """A column, in which numbers that differ look different."""
    if all(isinstance(value, int) for value in values):
        return list(map(str, values))
    rounded = _safely_rounded(values)
    texts = [f"{v}.0" if isinstance(v, int) else repr(v + 0.0) for v in rounded]
    places = [len(text.partition(".")[2]) if "e" not in text else 0 for text in texts]
    most = max((count for count in places if count <= _DECIMALS), default=0)
    return [
        text + "0" * (most - count) if count else text.replace("nan", "NaN")
        for text, count in zip(texts, places, strict=True)
    ]


def percent(share: float) -> str:
    """Only none reads as 0%, and only all as 100%."""
    short = round(100 * share, 1)
    return f"{100 * share if short in (0, 100) else short:.15g}%"


def shown_rows(table: Evidence) -> list[tuple[str, ...]]:
    columns = [list(column) for column in zip(*table.rows, strict=True)]
    for column in (column for at, column in enumerate(columns) if at in table.floats):
        places = [at for at, cell in enumerate(column) if _FLOAT.fullmatch(cell)]
        for at, text in zip(places, figures([float(column[at]) for at in places]), strict=True):
            column[at] = text
    return list(zip(*columns, strict=True))


def shown_values(claim: Claim) -> list[str]:
    """Each as "name = value". A near miss, such as 0.0500001, never reads as its round limit."""
    floats = {text: float(text) for _, text in claim.values if _FLOAT.fullmatch(text)}
    shown = {
        text: repr(short)
        for text, short in zip(floats, _safely_rounded(list(floats.values())), strict=True)
        if short != _rounded(short, _DECIMALS - 2)
    }
    return [f"{name} = {shown.get(text, text)}" for name, text in claim.values]


def _rounded(value: float, digits: int = _DECIMALS) -> float:
    """What is too small for decimals keeps that many significant digits."""
    return round(value, digits) if abs(value) >= 1e-4 else float(f"{value:.{digits}g}")


def _safely_rounded(values: Sequence[float]) -> list[float]:
    """Leaves alone a number that would pass for a whole one, or for another of `values`."""
    sharers = Counter(map(_rounded, set(values)))

    def safe(value: float) -> float:
        short = _rounded(value)
        seems_whole = short % 1 == 0 and not isclose(short, value, rel_tol=1e-14)
        return value if seems_whole or sharers[short] > 1 else short

    return list(map(safe, values))
