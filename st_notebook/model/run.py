"""A model at work on one thought.

A background thread reads the tree, asks, and writes, until the model is done or a person must
pick. Requests are made without the log's lock. One whose task the tree no longer calls for, as
after a changed pick, is stopped at once.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.runs.code import code_in
from ..engine.runs.moves import Answer, gist_of
from ..engine.runs.plans import Planner, Task
from ..engine.runs.trying import awaiting
from ..engine.steps import Hand, Try
from ..engine.text import plural, summary
from ..storage.session_log import SessionLog
from .exchange import CutOffError, Exchange, Requests, in_background
from .jobs import job_for, who_does
from .prompts import Prompter
from .sampling import count_tokens
from .settings import Model, name_of, plan_for
from .transcript import charge, transcript_of
from .work import Work

_DOING = {
    "proposals": "proposing",
    "offer": "proposing",
    "choice": "choosing",
    "merge": "merging",
    "conclusion": "concluding",
    "vote": "answering",
    "challenge": "objecting",
    "test": "writing a test",
    "leads": "planning",
    "repair": "mending a test",
    "findings": "concluding",
}
Tester = Callable[[str, Mapping[str, object], Callable[[], bool]], Try]  # as `run_test` is
_changes = count(1)


@dataclass(frozen=True, slots=True)
class _Flight:
    """A task that has gone out. `text` is that of the node that it is about."""

    task: Task
    gist: str
    text: str
    requests: Requests
    exchanges: list[Exchange]
    answer: Future[Answer | Try]


class Run:
    """A model at work, as `Session.auto` returns it.

    `state` is running, waiting (for your pick or approval), done, blocked, stopped or failed.
    `message` says the same in words, and `tokens` counts what the run has used.
    """

    def __init__(
        self,
        work: Work,
        model: Model,
        variables: Mapping[str, object],
        tester: Tester | None = None,
    ) -> None:
        """Only with a `tester` can it run the tests that its plan approves."""
        self.state, self.message, self.tokens = "stopped", "", 0
        self._work, self._log = work, work.log
        self._model, self._variables, self._tester = model, variables, tester
        self._steps = self._tokens_before = self._changed = 0
        self._flights: list[_Flight] = []
        self._error: BaseException | None = None
        self._cancelled = threading.Event()
        self._at_rest = threading.Event()
        self._at_rest.set()
        with self._log.lock:
            for other in runs_of(self._log):
                if not (work.errand or other._work.errand) and other._work.root is work.root:
                    other.stop()
                    other._retire()
                elif other._work.errand and other.state != "running":
                    other._retire()
            self._log.subscribers.append(self._on_events)

    def __repr__(self) -> str:
        return f"<Run {self.state}: {self.message}>"

    def wait(self, timeout: float | None = None) -> "Run":
        """Returns when the run ends, or needs a pick. An interrupt stops it."""
        try:
            self._at_rest.wait(timeout)
        except KeyboardInterrupt:
            self.stop()
            raise
        return self

    def stop(self) -> None:
        """Keeps what was made. Answers still on their way are dropped, and no request follows."""
        with self._log.lock:
            if self.state == "running":
                self._work.note_stop()
                self._rest("stopped", "Stopped.")

    def resume(self, model: Model | None = None) -> "Run":
        """Goes on in the background with a fresh budget, and with another model if given."""
        with self._log.lock:
            if self.state != "running":
                self._model = model or self._model
                self._follow_settings()
                self._steps, self._tokens_before = 0, self.tokens
                self._launch()
        return self

    def _follow_settings(self) -> None:
        root = self._work.root
        if root and root.plan and not self._work.errand:
            plan = plan_for(self._model, root.plan)
            if plan != root.plan:
                self._log.take(Hand(ref=root.ref, plan=plan))

    # States. The log's lock guards them.

    def _show(self, state: str, message: str) -> None:
        if (state, message) != (self.state, self.message):
            self.state, self.message, self._changed = state, message, next(_changes)
        self._log.announce(())

    def _rest(self, state: str, message: str) -> None:
        self._cancelled.set()
        for flight in self._flights:
            flight.requests.stop()
        self._flights = []
        self._show(state, message)
        self._at_rest.set()

    def _launch(self) -> None:
        self._cancelled = threading.Event()
        self._at_rest.clear()
        self._show("running", f"{self._model.name} is starting…")
        in_background(partial(self._drive, self._cancelled))

    def _retire(self) -> None:
        self._log.subscribers.remove(self._on_events)

    def _on_events(self, events: Sequence[ev.Event]) -> None:
        if all(isinstance(event, ev.Spent) for event in events):
            return
        if self.state == "running":
            self._drop_what_is_not_wanted()
        elif self._work.errand:
            self._retire()  # the person has moved on, so its end is no longer news
        elif self._work.is_woken_by(events):
            self._wake()
        elif self.state in ("waiting", "done") or not self._has_tasks():
            self.review()

    def _has_tasks(self) -> bool:
        planner = self._planner()
        return bool(planner and planner.tasks)

    def _planner(self) -> Planner | None:
        """A file may say that its tests are approved. Nobody here has said so."""
        planner = self._work.planner()
        if planner and planner.plan.runs_tests and not self._tester:
            return Planner(planner.tree, planner.root, replace(planner.plan, runs_tests=False))
        return planner

    def _drop_what_is_not_wanted(self) -> None:
        flying = [flight for flight in self._flights if not flight.answer.done()]
        if flying and not self._work.errand:
            planner = self._planner()
            wanted = {gist_of(planner, task) for task in planner.tasks} if planner else set()
            for flight in flying:
                if flight.gist not in wanted:
                    flight.requests.stop()

    def _wake(self) -> None:
        """Goes on after a pick. One that comes after the end starts afresh, budget and all."""
        if self.state in ("done", "blocked"):
            self.resume()
        elif self.state != "running":
            self._launch()

    def review(self) -> "Run":
        """Takes its state from the tree as it stands, and asks the model nothing."""
        with self._log.lock:
            planner = self._planner()
            if planner and planner.tasks:
                self._rest("stopped", "This run is unfinished.")
            elif planner and planner.awaits:
                refs = ", ".join(question.ref for question in planner.awaits)
                self._rest("waiting", f"Paused for your pick on thought {refs}.")
            elif planner and planner.untried:
                self._rest("waiting", awaiting(planner.untried))
            else:
                authors = [thought.author for thought in planner.own[-1:]] if planner else []
                self._rest("done", f"{[*authors, self._model.name][0]} is done.")
        return self

    # The loop

    def _drive(self, cancelled: threading.Event) -> None:
        try:
            while flights := self._begin(cancelled):
                errors = [error for flight in flights if (error := self._land(flight))]
                if errors and not (isinstance(errors[0], CutOffError) and self._spent_budget()):
                    raise errors[0]
        except BaseException as error:  # whatever it was, nobody may be left waiting
            known = isinstance(error, ThinkError)
            with self._log.lock:
                if not cancelled.is_set():
                    self._error = error
                    self._rest("failed", str(error) if known else summary(repr(error), 200))

    def _begin(self, cancelled: threading.Event) -> list[_Flight]:
        with self._log.lock:
            if cancelled.is_set():
                return []
            planner, model = self._planner(), self._model
            if not (planner and planner.tasks):
                self.review()
                return []
            self._work.check()
            first = planner.tasks[0]
            if first.kind not in ("tally", "try") and (spent := self._spent_budget()):
                if not self._work.errand:
                    giving_up = Answer(author=model.name, text=spent, mode="blocked")
                    self._work.deliver(first, gist_of(planner, first), giving_up)
                self._rest("blocked", spent)
                return []
            who = name_of(who_does(model, planner, first))
            tasks = planner.tasks[: max(model.max_steps - self._steps, 1)]
            self._flights = [self._send(planner, task) for task in tasks]
            doing = f"{who} is {_DOING.get(first.kind, 'thinking')}…"
            self._show(
                "running", f"Running the test in {first.at}…" if first.kind == "try" else doing
            )
            return self._flights

    def _spent_budget(self) -> str:
        model = self._model
        if self._steps >= model.max_steps:
            return f"The budget of {plural(model.max_steps, 'step')} is spent."
        if model.max_tokens and self.tokens - self._tokens_before >= model.max_tokens:
            return f"The budget of {plural(model.max_tokens, 'token')} is spent."
        return ""

    def _send(self, planner: Planner, task: Task) -> _Flight:
        model, errand = self._model, self._work.errand
        hint, is_last = errand.hint if errand else "", model.max_steps - self._steps == 1
        prompter = Prompter(planner, model.context, self._variables, hint, is_last)
        requests = Requests(partial(self._meter, model, planner.root.number), model.max_tokens)
        exchanges: list[Exchange] = []
        text = planner.tree.node(task.at).text
        job: Callable[[], Answer | Try]
        if task.kind == "try" and self._tester:
            job = partial(self._tester, code_in(text), self._variables, requests.ended.is_set)
        else:
            job = job_for(who_does(model, planner, task), prompter, task, requests, exchanges)
        answer: Future[Answer | Try] = in_background(job)
        answer.add_done_callback(lambda _: requests.ended.set())
        return _Flight(task, gist_of(planner, task), text, requests, exchanges, answer)

    def _meter(self, model: Model, number: int, exchange: Exchange) -> None:
        with self._log.lock:
            self.tokens += sum(exchange.tokens)
            count_tokens(model, exchange)
            charge(self._log, exchange, number)

    def _land(self, flight: _Flight) -> BaseException | None:
        """Waits for an answer, and writes it. Returns what went wrong."""
        flight.requests.ended.wait()
        with self._log.lock:
            if flight.requests.is_stopped:
                return None
            transcript = transcript_of(self._log)
            if error := flight.answer.exception():
                transcript.file(flight.exchanges, flight.text)
                return error
            answer = flight.answer.result()
            self._flights = [other for other in self._flights if other is not flight]
            if isinstance(answer, Try):
                self._work.deliver_a_result(flight.task, answer)
                return None
            before = self._log.tree.last_number
            self._work.deliver(flight.task, flight.gist, answer)
            new = self._log.tree.thoughts.get(before + 1)  # whose text may have been tidied
            texts = [answer.text, *answer.proposals, *([new.text] if new else [])]
            transcript.file(flight.exchanges, *dict.fromkeys(texts))
            self._steps += flight.task.kind not in ("choice", "offer")
        return None


def runs_of(log: SessionLog) -> list[Run]:
    """The runs that follow a session, oldest first."""
    owners = (getattr(subscriber, "__self__", None) for subscriber in tuple(log.subscribers))
    return [owner for owner in owners if isinstance(owner, Run)]


def shown_run(log: SessionLog) -> Run | None:
    """One that is at work, or else the one with the latest news. A finished errand has none."""
    runs = (run for run in runs_of(log) if not (run._work.errand and run.state == "done"))
    return max(runs, key=lambda run: (run.state == "running", run._changed), default=None)


def drafts_of(log: SessionLog) -> list[Exchange]:
    """What is being written just now. This needs no lock."""
    flights = (flight for run in runs_of(log) for flight in run._flights)
    return [
        flight.exchanges[-1]
        for flight in flights
        if flight.exchanges and not flight.requests.is_stopped
    ]


def wake(run: Run) -> None:
    run._wake()


def error_of(run: Run) -> BaseException | None:
    return run._error if run.state == "failed" else None


def work_of(run: Run) -> Work:
    return run._work


def swap_model(log: SessionLog, old: Model, new: Model) -> None:
    """Runs with `old` make their next request of `new`."""
    with log.lock:
        for run in runs_of(log):
            if run._model is old:
                run._model = new
