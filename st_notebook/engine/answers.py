"""The answer that a worked reply states, as in a last line of "Answer: 72"."""

import re

_STATED = re.compile(
    r"(?:\banswer\b[*_ ]*(?:is[*_ ]*:?|:)|^####(?= *[-$\d]))[*_\s]*(\S.*)"
    r"|\\boxed\{((?:[^{}]|\{[^{}]*\})+)\}",
    re.I | re.M,
)


def states_an_answer(text: str) -> bool:
    return _STATED.search(text[-2000:]) is not None


def final_answer(text: str) -> str:
    """What follows the last "Answer:", or else the last line."""
    stated = _STATED.findall(text[-2000:])
    line = "".join(stated[-1]) if stated else text.strip().rpartition("\n")[2]
    return str(line).strip("*_ \t\r")
