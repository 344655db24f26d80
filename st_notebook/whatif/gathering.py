"""Makes a `Result` of what the supervisors report."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isclose
from sys import intern

from ..engine.events import Evidence
from ..engine.roads.result import Claim, Question, Result, Road
from ..engine.text import cut, printable, summary
from .channel import Message
from .job import Job
from .wants import Known, picks_in, question_in

_MOST_EVIDENCE = 2**20  # characters, so that the saved output stays small
_NUMBER = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+e[-+]?\d+)")


@dataclass(frozen=True, slots=True)
class Ended:
    road: Road
    detail: str  # an error's traceback. It may hold data, so it is never saved
    evidence: tuple[Evidence, ...]


class Gathering:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.known = Known()
        self.questions: dict[str, Question] = {}
        self.ended: dict[frozenset[object], Ended] = {}
        self.first: Message = {}  # the end of one's own road
        self.notes: list[str] = []
        self._claims: dict[str, Claim] = {}  # by what the workers know them as
        self._conclusions: set[str] = set()
        self._below: set[str] = set()  # the claims that come after a question of `--over`
        self._evidence: dict[tuple[str, str], Evidence] = {}

    def hear(self, message: Message) -> None:
        if message["type"] == "question":
            new = question_in(message["question"])
            old = self.questions.get(new.key, new)
            options = tuple(dict.fromkeys([*old.options, *new.options]))
            several = old.takes_several or new.takes_several
            self.questions[new.key] = replace(old, options=options, takes_several=several)
        elif message["type"] == "unshared" and not any("from the top" in n for n in self.notes):
            where = "" if message["cell"] is None else f"in cell {self._cell(message)} "
            self.notes.append(f"Some roads ran from the top, since {where}{message['why']}.")
        elif message["type"] == "road":
            picks = picks_in(message["picks"])
            if (key := frozenset(picks.items())) not in self.ended:
                self.first = self.first or message
                self.ended[key] = self._ended(message)
                reads = [(self.questions[k], its) for k, its in self.ended[key].road.picks.items()]
                self.known.add(reads, self.job.asked.over)

    def _cell(self, message: Message) -> int:
        cells = self.job.cells
        return cells[min(message["cell"], len(cells) - 1)].number if cells else 0

    def _ended(self, message: Message) -> Ended:
        picks = picks_in(message["picks"]).items()
        claims, numbers = {}, {}
        for id, (key, text, test, holds, seen, concludes, is_below) in message["claims"].items():
            if id not in self._claims:
                is_taken = any(claim.key == key for claim in self._claims.values())
                self._claims[id] = Claim(
                    f"{key} ({len(self._claims)})" if is_taken else key, text, test
                )
            claims[key := self._claims[id].key] = holds
            if concludes:
                self._conclusions.add(key)
            if is_below:
                self._below.add(key)
            numbers[key] = {intern(name): value for name, value in seen.items()}
        error = self.error_in(message)
        road = Road(
            {intern(k): tuple(map(intern, its)) for k, its in picks if k in self.questions},
            "ruled out" if "ruled_out" in message else "failed" if error else "ran",
            error and intern(error),
            claims,
            numbers,
            {intern(name): value for name, value in message.get("values", {}).items()},
        )
        items = (Evidence(**_as_tuples(item)) for item in message.get("evidence", ()))
        evidence = tuple(self._evidence.setdefault((e.name, e.key), e) for e in items)
        return Ended(road, intern(message.get("traceback", "")), evidence)

    def error_in(self, message: Message) -> str | None:
        is_in_a_cell = message["cell"] < len(self.job.cells)
        where = f"in cell {self._cell(message)}" if is_in_a_cell else "in --show"
        if "ruled_out" in message:
            return str(message["ruled_out"])
        if "refusal" in message:
            return printable(f"Refused {where}: {message['refusal']}")
        if "error" in message:
            return f"{message['error']} {where}" + (f", line {n}" if (n := message["line"]) else "")
        if "lost" in message:
            return f"{message['lost']} on the cluster"
        kinds = {
            "timed_out": f"Timeout {where}, after {self.job.asked.timeout:g} s",
            "out_of_memory": f"MemoryError {where}",
            "crashed": f"Crash {where}",
        }
        return next((words for kind, words in kinds.items() if kind in message), None)

    def result(self, mismatch: str, is_interrupted: bool) -> tuple[Result, list[str]]:
        """With each road's traceback. Their order does not depend on which ended first."""
        order = {key: at for at, key in enumerate(self.questions)}

        def place(ended: Ended) -> list[tuple[bool, int, list[int]]]:
            picks = ((self.questions[key], its) for key, its in ended.road.picks.items())
            return [
                (its != q.pick, len(its), [_place_in(q, label) for label in its])
                for q, its in picks
            ]

        ended = sorted(self.ended.values(), key=place)
        keys = dict.fromkeys(key for each in ended for key in each.road.picks) | order
        reached = dict.fromkeys(key for each in ended for key in each.road.claims)
        reached = {key: None for key in reached if key in self._below} or reached
        last = sorted(reached, key=self._conclusions.__contains__)[-1:]
        reached = dict.fromkeys([*last, *reached])
        claims = {claim.key: claim for claim in self._claims.values()}
        kept, roads = self._with_evidence(ended)
        result = Result(
            kind=self.job.asked.kind,
            questions=tuple(self.questions[key] for key in keys),
            claims=tuple(claims[key] for key in reached),
            show=tuple(dict.fromkeys(self.job.asked.show)),
            over=tuple(dict.fromkeys(self.job.asked.over)),
            roads=tuple(roads),
            evidence=kept,
            mismatch=mismatch,
            notes=tuple(self.notes),
            is_interrupted=is_interrupted,
        )
        return result, [each.detail for each in ended]

    def _with_evidence(self, ended: Sequence[Ended]) -> tuple[tuple[Evidence, ...], list[Road]]:
        """A road keeps all of its evidence or none. The first other road always does."""
        places: dict[tuple[str, str], int] = {}
        roads, room = [], _MOST_EVIDENCE
        for at, each in enumerate(ended):
            keys = [(item.name, item.key) for item in each.evidence]
            new = (self._evidence[key] for key in keys if key not in places)
            size = sum(len(item.text) + len(str(item.rows)) for item in new)
            if keys and (size <= room or (at < 2 and size <= 3 * _MOST_EVIDENCE)):
                room -= size
                kept = tuple(places.setdefault(key, len(places)) for key in keys)
                roads.append(replace(each.road, evidence=kept))
            else:
                roads.append(each.road)
        return tuple(self._evidence[key] for key in places), roads


def _place_in(question: Question, label: str) -> int:
    return question.options.index(label) if label in question.options else -1


def _as_tuples(item: Message) -> Message:
    lists = {name: tuple(value) for name, value in item.items() if isinstance(value, list)}
    return item | lists | {"rows": tuple(map(tuple, item.get("rows", ())))}


def mismatch(page: Mapping[str, Sequence[str]], road: Mapping[str, Sequence[str]]) -> str:
    """Both are `page.roads.numbers_in`. Another machine's last digits are no difference."""
    for key in (key for key in page if key in road):
        pairs = zip(page[key], road[key], strict=False)
        if differing := [(was, now) for was, now in pairs if not _agree(was, now)]:
            was, now = (
                cut(summary(", ".join(side), 200), 120) for side in zip(*differing, strict=True)
            )
            what = "--show" if key.startswith("--") else f"thought {key}"
            return (
                f"Your own road doesn't give the page's numbers. For {what} the page has “{was}”, "
                f"and a run from the top gives “{now}”. Look for hidden state, changed data or an "
                "unseeded draw, and run all cells in a fresh kernel."
            )
    return ""


def _agree(first: str, second: str) -> bool:
    """Every other part of the split is a number."""
    ours, theirs = _NUMBER.split(first), _NUMBER.split(second)
    numbers = zip(map(float, ours[1::2]), map(float, theirs[1::2]), strict=False)
    return ours[::2] == theirs[::2] and all(isclose(a, b, rel_tol=1e-6) for a, b in numbers)
