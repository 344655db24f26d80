"""Wraps text to a width in pixels, with no font at hand.

Latin text is measured as Arial and East Asian text as one em a character. The SVG holds such
lines to that width, so a viewer's different font can't overflow a node. Other scripts are
allowed generous room.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from .excerpt import excerpt, flat

_ARIAL = {
    191: "'",
    222: "ijl\u2018\u2019",
    260: "|",
    278: " !,./:;I[\\]ft",
    333: "()-`r{}·“”",
    355: '"',
    389: "*",
    469: "^",
    500: "Jcksvxyz",
    556: "#$0123456789?L_abdeghnopqu\u2013€£",
    584: "+<=>~",
    611: "FTZß",
    667: "&ABEKPSVXY",
    722: "CDHNRUw",
    778: "GOQ",
    833: "Mm",
    889: "%",
    944: "W",
    1000: "…—",
    1015: "@",
}
_EMS = {character: width / 1000 for width, group in _ARIAL.items() for character in group}
_PIECES = re.compile(
    r"[\u2e80-\u9fff\uf900-\ufaff][\u3001\u3002\uff01\uff09\uff0c\uff1a\uff1b\uff1f,.]* ?"
    r"|[^ \u2e80-\u9fff\uf900-\ufaff]+ ?"
)


class Line(NamedTuple):
    text: str
    width: float
    exact: bool


@lru_cache(maxsize=8192)
def _ems(character: str) -> tuple[float, bool]:
    if (base := unicodedata.normalize("NFD", character)[0]) in _EMS:
        return _EMS[base], True
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf"):
        return 0, True
    if category == "So" or character > "\uffff":
        return 1.35, False
    if unicodedata.east_asian_width(character) in "WF":
        return 1, True
    if character < "\u0900":  # Greek, Cyrillic, Hebrew, Arabic
        return (0.95 if character.isupper() else 0.72), False
    return 1.1, False


def measured(text: str, size: float) -> Line:
    if text.isascii():
        return Line(text, sum([_EMS.get(character, 1) for character in text]) * size, True)
    widths = [_ems(character) for character in text]
    return Line(text, sum(ems for ems, _ in widths) * size, all(exact for _, exact in widths))


def _fitting(text: str, room: float, size: float) -> int:
    """How many characters fit; at least one."""
    for count, character in enumerate(text):
        room -= _ems(character)[0] * size
        if room < 0:
            return max(count, 1)
    return len(text)


def clipped(text: str, room: float, size: float) -> Line:
    line = measured(text, size)
    if line.width <= room:
        return line
    return measured(text[: _fitting(text, room - size, size)].rstrip() + "…", size)


def wrapped(text: str, room: float, most: int, size: float) -> tuple[Line, ...]:
    """The start of `text` on at most `most` lines."""
    return _wrapped(text[:800], room, most, size)


def wrapped_whole(text: str, room: float, size: float) -> tuple[Line, ...]:
    return _lines(flat(text), room, len(text) + 1, size)


@lru_cache(maxsize=4096)
def _wrapped(text: str, room: float, most: int, size: float) -> tuple[Line, ...]:
    return _lines(excerpt(text, 300), room, most, size)


def _lines(rest: str, room: float, most: int, size: float) -> tuple[Line, ...]:
    lines: list[Line] = []
    while len(lines) < most - 1 and (fit := _fitting(rest, room, size)) < len(rest):
        ends = [m.end() for m in _PIECES.finditer(rest, 0, fit + 2)]
        end = max((e for e in ends if len(rest[:e].rstrip()) <= fit and e < fit + 2), default=0)
        end = end if end > fit // 3 else fit
        lines.append(measured(rest[:end].rstrip(), size))
        rest = rest[end:].lstrip()
    return (*lines, clipped(rest, room, size)) if rest or not lines else tuple(lines)
