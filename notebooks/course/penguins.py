"""The one statistic of the penguin lesson."""

from math import erfc, sqrt
from typing import Any


def depth_by_length(birds: Any, within: list[str]) -> tuple[float, float]:
    """The least-squares slope, with an intercept for each group, and its two-sided p.

    The p is by the normal approximation, which makes a tiny one tinier than Student's t would.
    """
    groups = birds.groupby(within or (lambda _: "all"), dropna=False)
    x, y = (birds[c] - groups[c].transform("mean") for c in ("bill_length_mm", "bill_depth_mm"))
    slope = (x * y).sum() / (x * x).sum()
    variance = ((y - slope * x) ** 2).sum() / (len(birds) - groups.ngroups - 1) / (x * x).sum()
    return float(slope), erfc(abs(slope) / sqrt(2 * variance))
