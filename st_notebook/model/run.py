"""A model at work on one thought.

A background thread reads the tree, asks, and writes, until the model is done or a person must
pick. Requests are made without the ledger's lock; an answer is written only if it is still wanted.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from .. import scoring
from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.steps import Hand
from ..engine.text import plural, summary
from ..ledger import Ledger
from .asking import ask
from .moves import Answer, gist_of, targets_of
from .plans import Planner, Task
from .prompts import Prompter
from .settings import Model, name_of, plan_for, voices
from .speaker import Speaker
from .work import Work

_DOING = {
    "proposals": "proposing",
    "offer": "proposing",
    "choice": "choosing",
    "merge": "merging",
    "conclusion": "concluding",
}


class Run:
    """A model at work, as `Session.auto` returns it.

    `state` is running, waiting (for your pick), done, blocked, stopped or failed. `message` says
    the same in words, and `tokens` counts what the run has used.
    """

    def __init__(self, work: Work, model: Model, variables: Mapping[str, object]) -> None:
        self.state, self.message, self.tokens = "stopped", "", 0
        self._work, self._ledger = work, work.ledger
        self._model, self._variables = model, variables
        self._steps = self._tokens_before = 0
        self._cancelled = threading.Event()
        self._at_rest = threading.Event()
        self._at_rest.set()
        with self._ledger.lock:
            for other in runs_of(self._ledger):
                adds_options = other._work.hint is not None
                if work.hint is None and other._work.root is work.root and not adds_options:
                    other.stop()
                elif not adds_options or other.state == "running":
                    continue
                self._ledger.subscribers.remove(other._on_events)
            self._ledger.subscribers.append(self._on_events)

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
        """Keeps what was made. Answers still on their way are dropped."""
        with self._ledger.lock:
            if self.state == "running":
                self._cancelled.set()
                self._rest("stopped", "Stopped.")

    def resume(self, model: Model | None = None) -> "Run":
        """Goes on in the background with a fresh budget, and with another model if given."""
        with self._ledger.lock:
            if self.state != "running":
                self._model = model or self._model
                self._follow_settings()
                self._steps, self._tokens_before = 0, self.tokens
                self._launch()
        return self

    def _follow_settings(self) -> None:
        root = self._work.root
        if root and root.plan and self._work.hint is None:
            plan = plan_for(self._model, root.plan)
            if plan != root.plan:
                self._ledger.take(Hand(ref=root.ref, plan=plan))

    # States. The ledger's lock guards them.

    def _show(self, state: str, message: str) -> None:
        self.state, self.message = state, message
        self._ledger.announce(())

    def _rest(self, state: str, message: str) -> None:
        self._show(state, message)
        self._at_rest.set()

    def _launch(self) -> None:
        self._cancelled = threading.Event()
        self._at_rest.clear()
        self._show("running", f"{self._model.name} is starting…")
        threading.Thread(target=self._drive, args=(self._cancelled,), daemon=True).start()

    def _on_events(self, events: Sequence[ev.Event]) -> None:
        if self._work.is_woken_by(events):
            self._wake()
        elif self.state in ("waiting", "done") and events:
            self.review()

    def _wake(self) -> None:
        """Goes on after a pick. One that comes after the end starts afresh, budget and all."""
        if self.state in ("done", "blocked"):
            self.resume()
        elif self.state != "running":
            self._launch()

    def review(self) -> "Run":
        """Takes its state from the tree as it stands, and asks the model nothing."""
        with self._ledger.lock:
            planner = self._work.planner()
            if planner and planner.tasks:
                self._rest("stopped", "This run is unfinished.")
            elif planner and planner.awaits:
                refs = ", ".join(question.ref for question in planner.awaits)
                self._rest("waiting", f"Waiting for your pick on thought {refs}.")
            else:
                self._rest("done", f"{self._model.name} is done.")
        return self

    # The loop

    def _drive(self, cancelled: threading.Event) -> None:
        try:
            while work := self._begin(cancelled):
                failure = None
                for task, gist, future in work:
                    if error := future.exception():
                        failure = failure or error
                    else:
                        self._finish(task, gist, future.result(), cancelled)
                if failure:
                    raise failure
        except BaseException as error:  # whatever it was, nobody may be left waiting
            known = isinstance(error, ThinkError)
            with self._ledger.lock:
                if not cancelled.is_set():
                    self._rest("failed", str(error) if known else summary(repr(error), 200))

    def _begin(self, cancelled: threading.Event) -> list[tuple[Task, str, Future[Answer]]]:
        with self._ledger.lock:
            if cancelled.is_set():
                return []
            planner, model = self._work.planner(), self._model
            if not (planner and planner.tasks):
                self.review()
                return []
            first = planner.tasks[0]
            if spent := self._spent_budget():
                giving_up = Answer(author=model.name, text=spent, mode="blocked")
                self._work.deliver(first, gist_of(planner, first), giving_up)
                self._rest("blocked", spent)
                return []
            who = name_of(self._asked(planner, first))
            self._show("running", f"{who} is {_DOING.get(first.kind, 'thinking')}…")
            return [
                (task, gist_of(planner, task), _in_background(self._job(planner, task, cancelled)))
                for task in planner.tasks[: model.max_steps - self._steps]
            ]

    def _spent_budget(self) -> str:
        model = self._model
        if self._steps >= model.max_steps:
            return f"The budget of {plural(model.max_steps, 'step')} is spent."
        if model.max_tokens and self.tokens - self._tokens_before >= model.max_tokens:
            return f"The budget of {plural(model.max_tokens, 'token')} is spent."
        return ""

    def _asked(self, planner: Planner, task: Task) -> Speaker | Callable[..., object]:
        speaker, chooser = voices(self._model)
        own_choice = (
            planner.plan.name == "free" and not planner.tree.node(task.at).thought.delegated
        )
        return chooser if task.kind == "choice" and chooser and not own_choice else speaker

    def _job(
        self, planner: Planner, task: Task, cancelled: threading.Event
    ) -> Callable[[], Answer]:
        """Reads all that it needs from the tree now, and leaves the slow part to be called."""
        who = self._asked(planner, task)
        keep = planner.plan.keep if planner.plan.name != "free" else 1
        if not isinstance(who, Speaker):
            questions = (planner.tree.node(ref).thought for ref in task.others)
            return partial(
                _scored, who, [c for q in questions for c in scoring.candidates_of(q)], keep
            )
        prompter = Prompter(planner, self._model.context, self._variables, self._work.hint)
        prompt = prompter.prompt(task, keep)
        widening = (
            prompter.prompt(task._replace(kind="proposals"), keep)
            if task.kind == "step"
            else prompt
        )
        refs = [node.ref for node in targets_of(planner.tree, task)]
        meter = partial(self._meter, planner.root.number, cancelled)

        def job() -> Answer:
            said = ask(who, prompt, meter)
            if said.get("mode") in ("explore", "delegate"):
                about = f"To decide: {said['thought']}\n\n{widening.text}"
                said["proposals"] = ask(who, widening._replace(text=about), meter)["proposals"]
            named = [said["about"]] if "about" in said else said.get("picks", [])[:keep]
            return Answer(
                author=who.name,
                text=said.get("thought") or said.get("reason", ""),
                mode=said.get("mode"),
                proposals=tuple(said.get("proposals", ())),
                targets=tuple(map(refs.index, named)),
                confidence=said.get("confidence"),
            )

        return job

    def _meter(
        self,
        number: int,
        cancelled: threading.Event,
        speaker: Speaker,
        sent: int,
        got: int,
        estimated: bool,
    ) -> None:
        with self._ledger.lock:
            self.tokens += sent + got
            self._ledger.add(
                ev.Spent(
                    thought=number,
                    prompt=sent,
                    completion=got,
                    estimated=estimated,
                    author=speaker.name,
                    via="model",
                )
            )
        if cancelled.is_set():
            raise ThinkError("Stopped.")

    def _finish(self, task: Task, gist: str, answer: Answer, cancelled: threading.Event) -> None:
        with self._ledger.lock:
            if not cancelled.is_set():
                self._work.deliver(task, gist, answer)
                self._steps += task.kind not in ("choice", "offer")


def runs_of(ledger: Ledger) -> list[Run]:
    """The runs that follow a session, oldest first."""
    owners = (getattr(subscriber, "__self__", None) for subscriber in tuple(ledger.subscribers))
    return [owner for owner in owners if isinstance(owner, Run)]


def wake(run: Run) -> None:
    run._wake()


def work_of(run: Run) -> Work:
    return run._work


def swap_model(ledger: Ledger, old: Model, new: Model) -> None:
    """Runs that are at rest with `old` go on with `new`."""
    with ledger.lock:
        for run in runs_of(ledger):
            if run._model is old and run.state != "running":
                run._model = new


def _scored(scorer: Callable[..., object], options: list[scoring.Candidate], keep: int) -> Answer:
    name, marks = name_of(scorer), scoring.marks_of(scorer, options)
    scores = {at: mark.score for at, mark in enumerate(marks) if mark.score is not None}
    if not scores:
        raise ThinkError(f"{name} scored nothing: {summary(marks[0].error, 200)}")
    kept = tuple(sorted(scores, key=lambda at: -scores[at])[:keep])
    why = f"among the {len(kept)} highest scores" if kept[1:] else "the highest score"
    unnamed = tuple(replace(mark, proposal="") for mark in marks)
    return Answer(author=name, text=why, targets=kept, marks=unnamed)


def _in_background(job: Callable[[], Answer]) -> Future[Answer]:
    """A daemon thread, where a pool's would keep the kernel from exiting until a request ends."""
    future: Future[Answer] = Future()

    def work() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future
