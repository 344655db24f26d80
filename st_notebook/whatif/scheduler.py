"""Runs the wanted roads on a few processes, so that code which they share runs once.

A `Runner` is a process with some wants. Where they part, at a read, it is *held*, and each group of
them becomes `Work`, to be done in a fork of it. The last group takes over the process itself. Where
it can't be held, it goes on with one group. The others then start from a held process further up,
or from the top, and are given the same picks again on their way down.

- Each want is in exactly one place: the stack of work, or a runner that is going.
- No more than `workers` are going at once. The newest work is first, so few are held at a time.
- A road's time includes that of the code which it shares.
- Other threads put what they hear on `events`. All they do themselves is kill a refused road.
"""

import shutil
import socket
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, astuple, dataclass, field, replace
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from ..engine.errors import ThinkError
from ..engine.roads.result import MOST_ROADS, Labels, Question
from . import processes
from .channel import Channel, Message
from .confining.layer import Layer
from .job import Job
from .wants import Picks, Want, question_in, split, too_many, varies
from .worker import CELL_BITS

_MOST_HELD = 48  # on one road
_HANG_SECONDS = 2
_ROOM_FOR_A_TEST = 2**28  # bytes
Event = Callable[[], object]


@dataclass(eq=False, slots=True)
class Runner:
    number: int
    channel: Channel
    wants: list[Want]
    layer: Layer | None
    process: int | None = None
    above: "Runner | None" = None  # the held one that it was forked from
    picks: Picks = field(default_factory=dict)  # that it has read
    claims: Message = field(default_factory=dict)
    cell: int = 0
    seconds: float = 0  # that its road had taken when it last set off
    since: float | None = None  # when that was, if it is going
    question: Question | None = None  # that it waits at
    waiting: int = 0  # pieces of work, while it is held
    is_kept: bool = False  # it is on one's own road, which later wants will start from
    may_fork: bool = True
    is_busy: bool = False  # with a fork
    lacks_threads: bool = False  # that it had before a fork
    fault: Message | None = None  # why it was killed
    stuck: tuple[float | None, float] = (None, 0)  # `waiting_since`, and when that was first seen


@dataclass(slots=True)
class Work:
    wants: list[Want]
    held: Runner | None  # None for the top
    is_kept: bool = False
    may_fork: bool = True


class Scheduler:
    """`confinement` is "system", "python" or "none". `tell` sends a message to the caller."""

    def __init__(
        self, job: Job, folder: Path, confinement: str, workers: int, tell: Callable[..., None]
    ) -> None:
        self.events: SimpleQueue[Event] = SimpleQueue()
        self.job, self.folder, self.workers = job, folder, workers
        self.runners: dict[int, Runner] = {}
        self.may_fork = sys.platform == "linux" and confinement != "python"
        self._confinement, self._tell, self._numbers = confinement, tell, count(1)
        self._stack: list[Work] = []
        self._kept: list[Runner] = []
        self._told: set[object] = set()
        self._deadline: float | None = None  # for starting any work of this batch, if there is one
        self._least_memory = min(processes.free_memory() // 8, 2**30)

    @property
    def _going(self) -> list[Runner]:
        return [runner for runner in self.runners.values() if runner.since is not None]

    def add(self, wants: list[Want], is_kept: bool, seconds: float | None) -> None:
        """When they have all run, or after `seconds`, the caller is told which are left."""
        groups: dict[tuple[Runner | None, Labels], list[Want]] = {}
        for want in wants:
            held = self._nearest(next(reversed(self._kept), None), want.picks)
            labels = want.picks[held.question.key] if held and held.question else ()
            groups.setdefault((held, labels), []).append(want)
        for (held, _), group in groups.items():
            self._push(Work(group, held, is_kept))
        self._deadline = time.monotonic() + (seconds or float("inf"))

    def _nearest(self, held: Runner | None, picks: Picks) -> Runner | None:
        """This held process, or the nearest above it, that is still there and leads to `picks`."""
        while held and not (
            self.runners.get(held.number) is held
            and held.question
            and held.question.key in picks
            and held.picks.items() <= picks.items()
        ):
            held = held.above
        return held

    def _push(self, work: Work) -> None:
        if work.held:
            work.held.waiting += 1
        self._stack.append(work)
        if len(self._stack) > MOST_ROADS:
            raise too_many()

    # Starting

    def start_what_can(self) -> None:
        if self._deadline is None:
            return
        is_in_time = time.monotonic() < self._deadline
        while is_in_time and self._stack and len(self._going) < self.workers:
            work = self._stack[-1]
            if (held := self._nearest(work.held, work.wants[0].picks)) and held.is_busy:
                return
            self._stack.pop()
            if work.held:
                work.held.waiting -= 1
            if held:
                self._go_on_from(held, work)
            else:
                self._start_at_the_top(work)
        if not self._going:
            left, self._stack, self._deadline = self._stack, [], None
            self._tell(type="idle", left=[want for work in left for want in work.wants])

    def _start_at_the_top(self, work: Work) -> None:
        number, folder = next(self._numbers), self.folder
        (own := folder / f"road-{number}").mkdir()
        with open(folder / f"errors-{number}", "wb") as errors:
            process, channel = processes.start_worker(self.job, own, errors)
        layer = Layer(str(folder)) if self._confinement == "system" else None
        runner = Runner(number, channel, work.wants, layer, process.pid, is_kept=work.is_kept)
        runner.may_fork, process.returncode = work.may_fork, 0  # we reap it ourselves
        start = {"confinement": self._confinement, "sockets": str(folder / "s"), "folder": str(own)}
        self._set_off(runner, lambda: self._greet(channel, number, start))

    def _greet(self, channel: Channel, number: int, start: Message) -> None:
        channel.send(job=asdict(self.job), road=number, **start)
        if self._confinement == "system" and channel.link:
            from .confining.listener import listen

            for listener in socket.recv_fds(channel.link, 1, 1)[1]:
                given = (listener, start["sockets"], self._layer_of, self._refuse)
                threading.Thread(target=listen, args=given, daemon=True).start()

    def _go_on_from(self, held: Runner, work: Work) -> None:
        key = held.question.key if held.question else ""
        runner = replace(
            held,
            number=next(self._numbers),
            wants=work.wants,
            layer=held.layer and held.layer.fork(),
            picks=held.picks | {key: work.wants[0].picks[key]},
            claims=dict(held.claims),
            question=None,
            waiting=0,
            is_kept=work.is_kept,
        )
        if held.waiting or held.is_kept:
            ours, theirs = socket.socketpair()
            runner.channel, runner.process, runner.above = Channel.over(ours), None, held
            held.is_busy = True
            self._set_off(runner)
            with theirs:
                held.channel.send(theirs.fileno(), **self._order(runner, key))
        else:
            del self.runners[held.number]
            held.layer, runner.since = None, time.monotonic()
            self.runners[runner.number] = runner
            runner.channel.send(**self._order(runner, key))

    def _order(self, runner: Runner, key: str) -> Message:
        details = any(want.rule in ("stay", "single") for want in runner.wants)
        return {"type": "go", "road": runner.number, "pick": runner.picks[key], "details": details}

    def _set_off(self, runner: Runner, greet: Event = lambda: None) -> None:
        channel, runner.since = runner.channel, time.monotonic()
        self.runners[runner.number] = runner

        def listen() -> None:
            try:
                greet()
                for message in channel:
                    self.events.put(lambda message=message: self._hear(channel, message))  # type: ignore[misc]
            except OSError:
                pass  # it has died
            self.events.put(lambda: self._hear(channel, {"type": "gone"}))

        threading.Thread(target=listen, daemon=True).start()

    # For the listeners, on their own threads

    def _layer_of(self, tag: int) -> Layer | None:
        runner = self.runners.get(tag >> CELL_BITS)
        return runner.layer if runner else None

    def _refuse(self, tag: int, refusal: Any) -> None:
        if runner := self.runners.get(tag >> CELL_BITS):
            fault = {"refusal": str(refusal), "is_network": refusal.is_network}
            self._kill(runner, **fault, cell=tag % (1 << CELL_BITS))

    def _kill(self, runner: Runner, **fault: Any) -> None:
        """It is dealt with when its channel closes, so all that it said before still counts."""
        runner.fault = runner.fault or fault
        if runner.process:
            processes.kill(runner.process)

    # What runners say

    def _hear(self, channel: Channel, message: Message) -> None:
        runner = next((each for each in self.runners.values() if each.channel is channel), None)
        if self.job.is_a_test and message["type"] != "gone":  # its code could say anything
            message = {"type": "end", "result": message.get("result")}
        match message["type"] if runner else "over":
            case "over" if message["type"] == "gone":
                channel.close()
            case "began" if runner:
                runner.process = message["process"]
                if runner.fault:
                    self._kill(runner)
            case "forked" if runner:
                runner.is_busy = False
            case "cell" if runner:
                runner.cell, runner.claims = message["at"], runner.claims | message["claims"]
            case "read" if runner:
                self._read(runner, question_in(message["question"]))
            case "held" if runner:
                self._part(runner, message["obstacle"], message["threads"])
            case "end" if runner:
                self._end(runner, message)
            case "gone" if runner:
                self._end(runner, {"crashed": self._last_words(runner)})
                channel.close()

    def _last_words(self, runner: Runner) -> str:
        """It writes there only until the user's code starts."""
        errors = self.folder / f"errors-{runner.number}"
        text = errors.read_text(errors="replace") if errors.exists() and not runner.cell else ""
        return text.strip().rpartition("\n")[2]

    def _say_once(self, **message: Any) -> None:
        if (key := tuple(message.values())) not in self._told:
            self._told.add(key)
            self._tell(**message)

    def _read(self, runner: Runner, question: Question) -> None:
        self._say_once(type="question", question=astuple(question))
        runner.question, over = question, self.job.asked.over
        is_needed_later = runner.is_kept and varies(question, over)
        may_hold = self.may_fork and runner.may_fork and len(runner.picks) < _MOST_HELD
        if may_hold and (is_needed_later or len(split(runner.wants, question, over)) > 1):
            runner.channel.send(type="hold")
        else:
            self._part(runner, obstacle=None)

    def _part(self, runner: Runner, obstacle: str | None, has_threads: bool = False) -> None:
        """An empty `obstacle` means that it is held, and None that it was not asked to be."""
        if (question := runner.question) is None:
            raise ThinkError("A worker spoke out of turn.")
        (labels, first), *others = split(runner.wants, question, self.job.asked.over).items()
        for _, group in reversed(others):
            self._push(
                Work(group, runner if obstacle == "" else runner.above, False, runner.may_fork)
            )
        if obstacle == "":
            runner.seconds += time.monotonic() - (runner.since or 0)
            runner.since, runner.wants = None, []
            runner.lacks_threads |= has_threads
            self._kept += [runner] if runner.is_kept else []
            self._push(Work(first, runner, runner.is_kept))
            return
        if obstacle:
            self._say_once(type="unshared", why=obstacle, cell=runner.cell)
        runner.wants, runner.question = first, None
        runner.picks = runner.picks | {question.key: labels}
        runner.channel.send(**self._order(runner, question.key))

    def _end(self, runner: Runner, message: Message) -> None:
        del self.runners[runner.number]
        if runner.process:
            processes.kill(runner.process)
        shutil.rmtree(self.folder / f"road-{runner.number}", ignore_errors=True)
        message, runner.layer = runner.fault or message, None
        if runner.since is None:  # it was held. Its work will start further up
            return
        if "hung" in message or runner.process is None:
            self._stop_forking()
        if "hung" in message or runner.process is None or message.get("again"):
            self._push(Work(runner.wants, runner.above, runner.is_kept, runner.may_fork))
            return
        if runner.lacks_threads and "crashed" in message:  # which may be the fork's fault
            self._push(Work(runner.wants, None, runner.is_kept, may_fork=False))
            return
        has_stopped = "values" not in message  # perhaps before it had read all that was asked for
        wanted = (want.picks if has_stopped else {} for want in runner.wants)
        ending = {"cell": runner.cell} | message | {"type": "road"}
        ending["claims"] = runner.claims | message.get("claims", {})
        for picks in dict.fromkeys(tuple((runner.picks | its).items()) for its in wanted):
            self._tell(**ending, picks=dict(picks))

    def _stop_forking(self) -> None:
        self._say_once(type="unshared", why="a fork hung or crashed", cell=None)
        self.may_fork = False
        for held in [*self.runners.values()]:
            if held.since is None:
                self._end(held, {})

    # Watching

    def watch(self) -> None:
        now, going = time.monotonic(), [runner for runner in self._going if runner.process]
        for runner in going:
            if runner.seconds + now - (runner.since or now) > self.job.asked.timeout:
                self._kill(runner, timed_out=True)
            elif self.job.is_a_test:
                if processes.size_of(self.folder / f"road-{runner.number}") > _ROOM_FOR_A_TEST:
                    self._kill(runner, out_of_room=True)
            elif runner.lacks_threads:
                mark = processes.waiting_since(runner.process or 0)
                if mark is None or mark != runner.stuck[0]:
                    runner.stuck = mark, now
                elif now - runner.stuck[1] > _HANG_SECONDS:
                    self._kill(runner, hung=True)
        is_one_dying = any(runner.fault for runner in going)
        if going and not is_one_dying and processes.free_memory() < self._least_memory:
            largest = max(going, key=lambda runner: processes.memory_of(runner.process or 0))
            self._kill(largest, out_of_memory=True, again=len(going) > 1)  # alone, it might fit
            self.workers = max(len(going) // 2, 1) if going[1:] else self.workers
        processes.reap()
