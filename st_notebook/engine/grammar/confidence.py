"""Reads a confidence, as a cell, a tool call or a model gives it: 0.8, "0.8" or "80%"."""

from typing import Any


def read_confidence(value: Any) -> float:
    percent = isinstance(value, str) and value.rstrip().endswith("%")
    number = float(value.rstrip()[:-1]) / 100 if percent else float(value)
    if isinstance(value, bool) or not 0 <= number <= 1:
        raise ValueError
    return number
