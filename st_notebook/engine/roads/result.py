"""A what-if's result. These classes are its stored format.

A *road* is one set of picks, and holds only the questions that its code read.
"""

import json
import zlib
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from ..codec import parse_json, upgraded, validated
from ..errors import MAX_FILE_BYTES, ThinkError
from ..events import Evidence, Record, as_data

FORMAT = "st-notebook-whatif"
MOST_ROADS = 100_000
Labels = tuple[str, ...]
Numbers = dict[str, float | None]
Kind = Literal["own", "single", "chosen", "all", "sample"]
Status = Literal["ran", "failed", "ruled out"]


@dataclass(frozen=True, slots=True)
class Question(Record):
    key: str  # its name, with a number where a session above has that name too
    text: str
    options: Labels
    pick: Labels | None  # on the page
    takes_several: bool = False

    @property
    def ways(self) -> int:
        return int(2 ** len(self.options)) if self.takes_several else len(self.options)


@dataclass(frozen=True, slots=True)
class Claim(Record):
    key: str  # its name, or else its number
    text: str
    test: str


@dataclass(frozen=True, slots=True)
class Road(Record):
    picks: dict[str, Labels]
    status: Status = "ran"
    error: str | None = None  # its type, cell and line; or why it is ruled out
    claims: dict[str, bool | None] = field(default_factory=dict)  # those that it reached
    numbers: dict[str, Numbers] = field(default_factory=dict)  # that each of those saw
    values: Numbers = field(default_factory=dict)  # of `--show`
    evidence: tuple[int, ...] = ()  # places in the result's


@dataclass(frozen=True, slots=True, kw_only=True)
class Result(Record):
    kind: Kind
    questions: tuple[Question, ...] = ()
    claims: tuple[Claim, ...] = ()  # the conclusion first, or else the last
    over: tuple[str, ...] = ()
    show: tuple[str, ...] = ()
    roads: tuple[Road, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    mismatch: str = ""  # how one's own road differs from the page
    notes: tuple[str, ...] = ()
    is_interrupted: bool = False

    @property
    def own(self) -> Road | None:
        """There is none while its code reads a question that has no pick."""
        picks = {question.key: question.pick for question in self.questions}
        first = self.roads[0] if self.roads else None
        return first if first and all(picks[key] is not None for key in first.picks) else None

    def records(self) -> list[dict[str, Any]]:
        several = {question.key for question in self.questions if question.takes_several}
        return [
            {
                "picks": {k: [*its] if k in several else its[0] for k, its in road.picks.items()},
                "status": road.status,
                "error": road.error,
                "claims": {claim.key: road.claims.get(claim.key) for claim in self.claims},
                "values": {name: road.values.get(name) for name in self.show},
            }
            for road in self.roads
        ]


def packed(result: Result) -> str:
    """As a notebook keeps it: JSON, compressed, in base64."""
    text = json.dumps({"format": FORMAT, "version": 1} | as_data(result), default=as_data)
    return b64encode(zlib.compress(text.encode())).decode()


@lru_cache(maxsize=4)
def unpacked(text: str) -> Result:
    try:
        content = zlib.decompressobj().decompress(b64decode(text), MAX_FILE_BYTES)
    except (ValueError, zlib.error):
        raise ThinkError("It is damaged.") from None
    data = upgraded(parse_json(content), FORMAT, ())
    return validated(Result, {k: v for k, v in data.items() if k not in ("format", "version")})
