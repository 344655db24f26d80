"""A model at work on one thought.

A background thread surveys the tree, asks, and writes, until the model is done or a person must
pick. Requests are made without the ledger's lock; an answer is written only if it is still wanted.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from .. import scoring
from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.nodes import Proposal, Thought
from ..engine.text import plural, summary
from ..engine.tool.arguments import read_call
from ..ledger import Ledger
from . import moves
from .asking import ask
from .forms import Answer
from .plans import Brief, Planner, Task
from .prompts import Prompter
from .settings import Model, name_of, voices
from .speaker import Speaker

_DOING = {
    "proposals": "proposing",
    "offer": "proposing",
    "choice": "choosing",
    "merge": "merging",
    "conclusion": "concluding",
}


class Run:
    """`state` is running, waiting (for your pick), done, blocked, stopped or failed."""

    def __init__(self, ledger: Ledger, number: int, model: Model, brief: Brief) -> None:
        self.state, self.message, self.tokens = "stopped", "", 0
        self._ledger, self._number, self._brief = ledger, number, brief
        self._model = model
        self._offered = False
        self._steps = self._tokens_before = 0
        self._cancelled = threading.Event()
        self._at_rest = threading.Event()
        self._at_rest.set()
        with ledger.lock:
            key = number if brief.hint is None else 0
            ledger.runs.pop(key, None)  # the latest goes last
            ledger.runs[key] = self
            if brief.hint is None:
                ledger.subscribers.append(self._on_events)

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
                self._steps, self._tokens_before = 0, self.tokens
                self._launch()
        return self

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
        if self._ledger.runs.get(self._number) is not self:
            self._ledger.subscribers.remove(self._on_events)
        elif self.state != "running" and any(map(self._is_my_pick, events)):
            if self.state in ("done", "blocked"):
                self.resume()  # a pick after the end starts afresh, budget and all
            else:
                self._launch()
        elif self.state in ("waiting", "done") and any(isinstance(e, ev.Undid) for e in events):
            self.review()

    def _is_my_pick(self, event: ev.Event) -> bool:
        thoughts = self._ledger.tree.thoughts
        root, thought = thoughts.get(self._number), thoughts.get(ev.subject(event) or 0)
        by_hand = event.via in ev.PERSON and not event.remembered
        if not (root and thought and by_hand and isinstance(event, ev.Picked | ev.Offered)):
            return False
        return thought is root.question or thought.wording.run == self._number

    def review(self) -> "Run":
        """Takes its state from the tree as it stands, and asks the model nothing."""
        with self._ledger.lock:
            planner = self._planner()
            if planner and planner.tasks:
                self._rest("stopped", "This run is unfinished.")
            elif planner and planner.awaits:
                refs = ", ".join(question.ref for question in planner.awaits)
                self._rest("waiting", f"Waiting for your pick on thought {refs}.")
            else:
                self._rest("done", f"{self._model.name} is done.")
        return self

    def _planner(self) -> Planner | None:
        tree = self._ledger.tree
        if self._number not in tree.thoughts:
            return None
        human = voices(self._model)[1] is None
        planner = Planner(tree, tree.thoughts[self._number], self._brief, self._model.keep, human)
        if self._brief.hint is not None:
            planner.awaits = []
            planner.tasks = [] if self._offered else [Task("offer", planner.root.ref)]
        return planner

    # The loop

    def _drive(self, cancelled: threading.Event) -> None:
        try:
            while work := self._begin(cancelled):
                failure = None
                for task, future in work:
                    if error := future.exception():
                        failure = failure or error
                    else:
                        self._finish(task, future.result(), cancelled)
                if failure:
                    raise failure
        except BaseException as error:  # whatever it was, nobody may be left waiting
            known = isinstance(error, ThinkError)
            with self._ledger.lock:
                if not cancelled.is_set():
                    self._rest("failed", str(error) if known else summary(repr(error), 200))

    def _begin(self, cancelled: threading.Event) -> list[tuple[Task, Future[Answer]]]:
        with self._ledger.lock:
            if cancelled.is_set():
                return []
            planner, model = self._planner(), self._model
            if not (planner and planner.tasks):
                self.review()
                return []
            if spent := self._spent_budget():
                self._write(moves.giving_up(self._ledger.tree, planner, spent))
                self._rest("blocked", spent)
                return []
            tasks = planner.tasks[: model.max_steps - self._steps]
            who = name_of(self._asked(tasks[0]))
            self._show("running", f"{who} is {_DOING.get(tasks[0].kind, 'thinking')}…")
            return [(task, _in_background(self._job(planner, task, cancelled))) for task in tasks]

    def _spent_budget(self) -> str:
        model = self._model
        if self._steps >= model.max_steps:
            return f"The budget of {plural(model.max_steps, 'step')} is spent."
        if model.max_tokens and self.tokens - self._tokens_before >= model.max_tokens:
            return f"The budget of {plural(model.max_tokens, 'token')} is spent."
        return ""

    def _asked(self, task: Task) -> Speaker | Callable[..., object]:
        speaker, chooser = voices(self._model)
        own_choice = (
            self._brief.plan == "free" and not self._ledger.tree.node(task.at).thought.delegated
        )
        return chooser if task.kind == "choice" and chooser and not own_choice else speaker

    def _job(
        self, planner: Planner, task: Task, cancelled: threading.Event
    ) -> Callable[[], Answer]:
        """Reads all that it needs from the tree now, and leaves the slow part to be called."""
        who = self._asked(task)
        keep = self._model.keep if self._brief.plan != "free" else 1
        if not isinstance(who, Speaker):
            return partial(self._score, task, who, keep)
        prompter = Prompter(self._ledger.tree, planner, self._brief, self._model.context)
        prompt = prompter.prompt(task, keep)
        widening = (
            prompter.prompt(task._replace(kind="proposals"), keep)
            if task.kind == "step"
            else prompt
        )
        meter = partial(self._meter, cancelled)

        def job() -> Answer:
            answer = ask(who, prompt, meter)
            if answer.get("mode") in ("explore", "delegate"):
                about = f"To decide: {answer['thought']}\n\n{widening.text}"
                answer["proposals"] = ask(who, widening._replace(text=about), meter)["proposals"]
            return answer | {"picks": answer["picks"][:keep]} if "picks" in answer else answer

        return job

    def _meter(
        self, cancelled: threading.Event, speaker: Speaker, sent: int, got: int, estimated: bool
    ) -> None:
        with self._ledger.lock, suppress(ThinkError):  # the thought may have been undone
            self.tokens += sent + got
            self._ledger.add(
                ev.Spent(
                    thought=self._number,
                    prompt=sent,
                    completion=got,
                    estimated=estimated,
                    author=speaker.name,
                    via="model",
                )
            )
        if cancelled.is_set():
            raise ThinkError("Stopped.")

    def _score(self, task: Task, scorer: Callable[..., object], keep: int) -> Answer:
        name = name_of(scorer)
        questions = [scoring.score(self._ledger, scorer, ref, author=name) for ref in task.others]
        ranked = sorted((p for q in questions for p in q.ranked()), key=lambda p: -(p.score or 0))
        if not ranked:
            raise ThinkError(
                f"{name} scored nothing: {summary(questions[0].proposals[0].error, 200)}"
            )
        kept = ranked[:keep]
        why = f"among the {len(kept)} highest scores" if kept[1:] else "the highest score"
        return {"picks": [proposal.ref for proposal in kept], "reason": why}

    def _finish(self, task: Task, answer: Answer, cancelled: threading.Event) -> None:
        with self._ledger.lock:
            planner, tree = self._planner(), self._ledger.tree
            if cancelled.is_set() or not planner or task not in planner.tasks:
                return
            if task.kind == "choice":
                picks = [tree.proposal(ref) for ref in answer["picks"]]
                picked = _picked(picks, answer["reason"], name_of(self._asked(task)))
                self._ledger.commit(lambda _: picked)
            elif task.kind == "offer":
                proposals, author = tuple(answer["proposals"]), self._model.name
                self._ledger.add(
                    ev.Offered(
                        thought=self._number, proposals=proposals, author=author, via="model"
                    )
                )
                self._offered = True
            else:
                self._write(moves.call_for(tree, planner, task, answer))
                self._steps += 1

    def _write(self, arguments: moves.Arguments) -> None:
        self._ledger.call(read_call(arguments), self._model.name, run=self._number)


def swap_model(ledger: Ledger, old: Model, new: Model) -> None:
    """Runs that are at rest with `old` go on with `new`."""
    with ledger.lock:
        for run in ledger.runs.values():
            if isinstance(run, Run) and run._model is old and run.state != "running":
                run._model = new


def _picked(picks: list[Proposal], reason: str, author: str) -> list[ev.Event]:
    by_question: dict[Thought, list[str]] = {}
    for pick in picks:
        by_question.setdefault(pick.thought, []).append(pick.ref)
    return [
        ev.Picked(proposals=tuple(refs), reason=reason, seen=q.scores(), author=author, via="model")
        for q, refs in by_question.items()
    ]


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
