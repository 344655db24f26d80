"""Runs a what-if: one's own road first, and then, knowing its questions, the others."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import count, islice
from math import ceil, isfinite, prod
from typing import Any, Protocol

from ..engine.errors import RefError, ThinkError, quoted, suggest
from ..engine.roads.result import MOST_ROADS, Question, Result
from ..page import reading, typed
from ..page.build import build
from ..page.roads import questions_in
from .channel import Message
from .gathering import Gathering, mismatch
from .job import Job
from .wants import Want, picks_in, question_in, too_many, varies

Progress = Callable[[int, int, float | None], object]  # roads done, those expected, seconds left
_PAUSE = 0.25  # seconds between words of progress
_MOST_DRAWS = 200  # for each road that is asked for


class OwnRoadError(ThinkError):
    """The notebook doesn't run on its own road."""


class Runner(Protocol):
    def run(self, wants: Sequence[Want], keep: bool = False) -> Iterator[Message]: ...
    def close(self) -> None: ...


@dataclass(frozen=True, slots=True)
class Run:
    result: Result
    tracebacks: list[str]  # for each road
    first: Message = field(repr=False)  # the end of one's own road


def run(
    job: Job,
    start: Callable[[], Runner],
    page: Mapping[str, Sequence[str]],
    progress: Progress = lambda *_: None,
    notes: Sequence[str] = (),
) -> Run:
    """`page` is its `numbers_in`. An interrupt gives what has ended, if one's own road has."""
    if job.asked.all:
        _check_the_size(_questions_as_typed(job), job)
    gathering, is_interrupted = Gathering(job), False
    gathering.notes += notes
    with closing(start()) as runner:
        try:
            _Rounds(job, runner, gathering, progress).run()
        except (KeyboardInterrupt, InterruptedError) as stop:
            if not gathering.ended:
                if isinstance(stop, KeyboardInterrupt):
                    raise
                raise ThinkError("The what-if's own process was killed.", "io") from None
            is_interrupted = True
    is_open = any(gathering.questions[key].pick is None for key in gathering.first["picks"])
    differs = "" if is_open else mismatch(page, gathering.first.get("page", {}))
    return Run(*gathering.result(differs, is_interrupted), gathering.first)


def _questions_as_typed(job: Job) -> list[Question]:
    """Those that the cells plainly read, so that too many are refused before anything runs."""
    cells = [reading.from_text(str(at), cell.source) for at, cell in enumerate(job.cells)]
    text = "\n".join(cell.source for cell in job.cells)
    read = {name for cell in job.cells for name in typed.names_read(cell.source)}
    return [
        Question(key, "", tuple(p.label for p in its.proposals), (), typed.reads_several(text, key))
        for key, (_, its) in questions_in(build(cells, {}, {})).items()
        if key in read
    ]


def _size(questions: Sequence[Question], job: Job) -> int:
    return prod(question.ways for question in questions if varies(question, job.asked.over))


def _check_the_size(questions: Sequence[Question], job: Job) -> None:
    if (size := _size(questions, job)) > MOST_ROADS:
        raise too_many(size)


class _Rounds:
    def __init__(self, job: Job, runner: Runner, gathering: Gathering, progress: Progress) -> None:
        self._job, self._asked, self._runner = job, job.asked, runner
        self._gathering, self._progress = gathering, progress
        self._began: tuple[float, int] | None = None  # the other roads: when, and after how many
        self._told = self._first_took = 0.0

    def run(self) -> None:
        asked, gathering = self._asked, self._gathering
        self._progress(0, 1, None)
        began = time.monotonic()
        self._round([Want({}, "stay")], keep=not asked.only_own)
        self._first_took = time.monotonic() - began
        if asked.only_own:
            return
        self._check_the_first()
        self._began = time.monotonic(), len(gathering.ended)
        if asked.refs:
            self._chosen()
        elif asked.sample:
            self._sample(asked.sample + 1)
        else:
            if asked.all:
                _check_the_size([*gathering.questions.values()], self._job)
            self._beyond([Want({}, "all" if asked.all else "single")])
        if unread := [name for name in asked.over if name not in gathering.questions]:
            raise ThinkError(f"No road's code reads {unread[0]}. {self._advice(unread[0])}")

    def _beyond(self, wants: Sequence[Want]) -> None:
        self._round(self._gathering.known.beyond(wants, self._asked.over))

    def _round(self, wants: Sequence[Want], keep: bool = False) -> None:
        gathering = self._gathering
        for message in self._runner.run(wants, keep) if wants else ():
            gathering.hear(message)
            if (done := len(gathering.ended)) > MOST_ROADS + 1:
                raise too_many()
            if self._began and (now := time.monotonic()) - self._told > _PAUSE:
                total, (since, before), self._told = max(self._expected(), done), self._began, now
                pace = (now - since) / (done - before) if done > before else self._first_took
                self._progress(done, total, pace * (total - done))

    def _expected(self) -> int:
        asked, questions = self._asked, [*self._gathering.questions.values()]
        if asked.kind == "single":
            varied = (q for q in questions if varies(q, asked.over))
            return 1 + sum(len(q.options) - (not q.takes_several) for q in varied)
        size = 2 if asked.refs else round(self._gathering.known.expected(asked.over))
        return min(size, asked.sample + 1) if asked.sample else size

    def _check_the_first(self) -> None:
        gathering, first = self._gathering, self._gathering.first
        is_own = all(gathering.questions[key].pick is not None for key in first["picks"])
        if is_own and gathering.error_in(first):
            raise own_failure(gathering.error_in(first) or "", first)
        if first.get("is_network"):
            raise own_failure(gathering.error_in(first) or "", first)
        names = [question_in(question).key for question in first.get("questions", ())]
        for name in (name for name in self._asked.over if name not in names and is_own):
            raise RefError(f"No question is named {quoted(name)}. {suggest(name, names)}")
        if not first["picks"]:
            raise ThinkError(
                f"No question is read by code, so there is no other road. {self._advice()}"
            )
        if problem := first.get("problem"):
            raise ThinkError(problem)

    def _advice(self, name: str = "") -> str:
        if any(name in typed.names_read(cell.source) for cell in self._job.cells):
            return "The code reads it only under other picks, so name or vary those too."
        questions = map(question_in, self._gathering.first.get("questions", ()))
        question = next((q for q in questions if name in ("", q.key)), None)
        if question is None:
            return 'Give a question --name rows, and write in your code: picked("rows")'
        values = ", ".join(f"{_literal(option)}: ..." for option in question.options[:6])
        return f"Write in your code: picked({_literal(question.key)}, {{{values}}})"

    def _chosen(self) -> None:
        gathering = self._gathering
        picks = picks_in(gathering.first.get("refs", {}))
        if not picks:
            raise ThinkError(
                f"Those picks can't be told, since: {gathering.error_in(gathering.first)}."
            )
        self._beyond([Want(picks, "stay")])
        roads = [ended.road for ended in gathering.ended.values()]
        chosen = [r for r in roads if all(r.picks.get(k, its) == its for k, its in picks.items())]
        for key in picks:
            if not any(key in road.picks or road.status != "ran" for road in chosen):
                raise ThinkError(f"No code on that road reads {key}. {self._advice(key)}")
        if len(roads) == 1:
            gathering.notes.append("Those picks are your own road.")

    def _sample(self, total: int) -> None:
        """The first distinct roads that a fixed series of draws leads to, however they are run."""
        gathering, over = self._gathering, self._asked.over
        draws = islice(count(), max(_MOST_DRAWS * total, 10_000))
        while (missing := total - len(gathering.ended)) > 0 and not gathering.known.is_whole(over):
            wants: list[Want] = []
            with suppress(StopIteration):
                while len(wants) < missing:
                    wants += gathering.known.beyond([Want({}, next(draws))], over)
            before = len(gathering.ended)
            self._round(wants)
            if len(gathering.ended) == before:
                gathering.notes.append("The draws led to no more roads than these.")
                return
        if missing >= 0 and gathering.known.is_whole(over):
            gathering.notes.append("These are all the roads that there are.")


def progress_words(done: int, total: int, seconds: float | None) -> str:
    if seconds is None:
        return "Running your own road…"
    left = f"{ceil(seconds / 60):,} min" if seconds > 90 else f"{ceil(seconds)} s"
    return f"{done:,} of {total:,} roads, about {left} left"


def as_number(value: Any) -> float | None:
    with suppress(ValueError, OverflowError):
        return number if isfinite(number := float(value)) else None
    return None


def _literal(text: str) -> str:
    return repr(text) if {*text} & {*'"\\'} or not text.isprintable() else f'"{text}"'


def own_failure(error: str, end: Message) -> ThinkError:
    if "ruled_out" in end:
        return ThinkError(f"Your own picks are ruled out: {error}")
    said = end.get("message") or end.get("crashed")
    advice = ""
    if end.get("is_network"):
        advice = " Each road would do that again. To allow it, add --network."
    elif "refusal" in end:
        advice = " To let every road do that to your real files, add --unconfined."
    elif "timed_out" in end:
        advice = " To allow more, add --timeout SECONDS."
    detail = f": {said.rstrip('.')}" if said else ""
    code = f" (“{end['code']}”)" if end.get("code") else ""
    return OwnRoadError(f"The notebook doesn't run on its own road. {error}{code}{detail}.{advice}")
