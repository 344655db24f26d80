"""`search`, and what it returns."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from contextlib import nullcontext
from contextvars import ContextVar
from functools import partial
from random import Random
from typing import Any

from ..engine import events as ev
from ..engine.errors import ThinkError, quoted, suggest
from ..engine.text import plural, summary
from ..model import Model
from ..model.sampling import Meter, metered
from ..render.prose import plain
from ..session.api import Session, log_of
from . import STRATEGIES, by_model
from .protocol import Path, SearchNode, Strategy
from .recorder import Recorder
from .space import Over, Problem, Space

_FRAME = 0.15  # seconds of searching between batches for a session that may be on show
_INTERRUPTED = "The search was interrupted. Pick an option if you like, and resume() goes on."
passes_interrupts: ContextVar[bool] = ContextVar("passes_interrupts", default=False)


class Found:
    """A search, as `search` returns it.

    `solved` says whether the goal was reached, and `reason` why it ended. `path` is the solving
    path or else the best, and `answer` its last state. `expansions`, `evaluations` and `tokens`
    count what it cost, and `session` is its tree.
    """

    def __init__(
        self,
        space: Space,
        strategy: Callable[[SearchNode], Any],
        budget: int,
        session: Session | None,
    ) -> None:
        self.reason, self.tokens = "", 0
        self._space, self._strategy, self._budget = space, strategy, budget
        self._start, self._session = space.root, session
        self._recorder = None if session is None else Recorder(space, log_of(session))
        self._ending: tuple[str, ev.DoneReason] = "", "complete"

    @property
    def solved(self) -> bool:
        """Whether `goal` held for `path`."""
        return bool(self._space.best.is_goal)

    @property
    def path(self) -> Path:
        """The states from the start to the goal or, unsolved, to the highest value."""
        return self._space.best.path

    @property
    def answer(self) -> Any:
        """The last state of `path`."""
        return self._space.best.state

    @property
    def expansions(self) -> int:
        """How many paths were expanded."""
        return len(self._space.expanded)

    @property
    def evaluations(self) -> int:
        """How many paths were given a value."""
        return self._space.evaluations

    @property
    def session(self) -> Session:
        """The tree. Unless a session was given, it is made when first asked for."""
        if self._session is None:
            session = Session(summary(self._space.root.text))
            self._recorder = Recorder(self._space, log_of(session))
            self._recorder.write(*self._ending)
            self._session = session
        return self._session

    def resume(self, budget: int | None = None) -> "Found":
        """Goes on with a new budget: under the option that you picked last, if you picked one."""
        self._budget = self._budget if budget is None else _count(budget, "budget", 0)
        if self._recorder:
            start = self._recorder.last_pick() or self._space.root
            self._recorder.send_again()
            if start is not self._start:
                self._start = start
                self._space.go_to(start)
        return self._run()

    def _run(self) -> "Found":
        space, recorder = self._space, self._recorder
        space.meter, self._ending = Meter(), ("", "complete")
        with recorder.log.drawn_live() if recorder else nullcontext():
            try:
                with metered(space.meter):
                    self._close(self._follow_the_strategy())
            except KeyboardInterrupt:
                self.reason = "Interrupted. resume() goes on."
                if passes_interrupts.get():
                    raise
                print(_INTERRUPTED)  # as `found = search(...)` would show nothing
            except Exception as error:  # the user's own code, whose traceback is what they need
                self.reason = f"Stopped by {type(error).__name__}. resume() goes on."
                error.found = self  # type: ignore[attr-defined]
                error.add_note("The search so far is kept, as this error's `found`.")
                raise
            finally:
                space.meter.stop()
                self.tokens += space.meter.tokens
                if space.workers:
                    space.workers.close()
                if recorder:
                    recorder.write(*self._ending)
        return self

    def _follow_the_strategy(self) -> str:
        """Returns why it ended, if not at the goal."""
        space, recorder = self._space, self._recorder
        before = self.expansions
        limit, due = before + self._budget, time.monotonic() + _FRAME
        try:
            for nodes in () if self.solved else self._strategy(self._start):
                if recorder and (began := time.monotonic()) >= due:
                    recorder.write()
                    due = max(began + _FRAME, time.monotonic() + (time.monotonic() - began))
                space.take(nodes, limit - len(space.expanded))
        except Over as over:
            return str(over) or f"The budget of {plural(self._budget, 'expansion')} is spent."
        under = "" if self._start is space.root else f" under “{summary(self._start.text, 40)}”"
        if under and self.expansions == before:
            return (
                f"Nothing is left to try{under}. To resume from a newer pick, use a cell below it."
            )
        why = f"Nothing is left to try{under}."
        if space.repeats:
            why += f" {plural(space.repeats, 'state')} led back to one on the same path."
        return why

    def _close(self, why: str) -> None:
        text = self._space.best.text
        if self.solved:
            self.reason, self._ending = "Solved.", (f"Solved: {text}", "complete")
        elif self._space.problem.goal:
            self.reason, self._ending = why, (f"Not solved. {why} The best was: {text}", "blocked")
        else:
            self.reason, self._ending = why, (f"The best found: {text}\n\n{why}", "sufficient")

    def _in_words(self) -> str:
        costs = [plural(self.expansions, "expansion"), plural(self.evaluations, "evaluation")]
        if self.tokens:
            costs.append(plural(self.tokens, "token"))
        return f"{self.reason} In all, {', '.join(costs)}."

    def __repr__(self) -> str:
        return f"<Found {summary(self._space.best.text, 60)!r}: {self._in_words()}>"

    def _repr_html_(self) -> str:
        is_drawn = log_of(self.session).on_page is not None
        return f"<p>{plain(self._in_words())}</p>{'' if is_drawn else self.session._repr_html_()}"


def search(
    start: Any,
    expand: Callable[[Path], Iterable[Any] | None] | Model,
    *,
    value: Callable[[Path], float | None] | Model | None = None,
    goal: Callable[[Path], object] | None = None,
    strategy: str | Strategy = "beam",
    width: int = 5,
    budget: int = 200,
    seed: int = 0,
    session: Session | None = None,
    revisit: bool = False,
    executor: Executor | None = None,
) -> Found:
    """Searches from `start`, which may be any value, as may each state after it.

    Each function takes a path: a tuple of states, from `start` to here. `expand` gives the next
    states, `value` a number (higher is better, and None prunes), and `goal` whether it is solved.
    A `Model` may stand for `expand` or `value`.

    `strategy` is "beam" (which keeps `width` paths), "dfs", "best-first", "mcts" or your own.
    `budget` counts expansions. With `session=current()` the tree grows in the notebook. A state
    that is already on its path is dropped, unless `revisit`.
    """
    if isinstance(strategy, str) and strategy not in STRATEGIES:
        raise ThinkError(f"{quoted(strategy)} is not a strategy. {suggest(strategy, STRATEGIES)}")
    chosen = STRATEGIES[strategy] if isinstance(strategy, str) else strategy
    expand = partial(by_model.next_steps, expand) if isinstance(expand, Model) else expand
    value = partial(by_model.worth, value) if isinstance(value, Model) else value
    given = {"expand": expand, "value": value, "goal": goal, "strategy": chosen}
    for name, function in given.items():
        if not (callable(function) or (function is None and name in ("value", "goal"))):
            raise ThinkError(f"{name} must be a function, not {quoted(function)}.")
    if not isinstance(session, Session | None):
        raise ThinkError(f"session takes a Session, such as current(), not {quoted(session)}.")
    width, budget, random = _count(width, "width", 1), _count(budget, "budget", 0), Random(seed)
    problem = Problem(expand, value, goal, revisit, executor)
    space = Space(start, problem, tests_all=not getattr(chosen, "tests_only_kept", False))
    return Found(space, lambda node: chosen(node, width, random), budget, session)._run()


def _count(number: Any, name: str, least: int) -> int:
    if not hasattr(number, "__index__") or number < least:
        raise ThinkError(f"{name} is a whole number from {least}, not {quoted(number)}.")
    return int(number)
