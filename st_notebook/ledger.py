"""A log that threads and processes can share. Every change to a session goes through `commit`."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

from .engine import events as ev
from .engine.errors import MAX_NAME, ThinkError
from .engine.log import Log, describe
from .engine.nodes import Proposal, Thought
from .engine.placement import Pin
from .engine.refs import Ref, find_proposal, find_question
from .engine.steps import Outcome, Step, known_as, plan_step
from .engine.text import checked, summary
from .engine.tool.arguments import Call
from .engine.tool.judge import Judge
from .engine.tool.replies import feedback_of, reply_to
from .engine.tree import Tree
from .engine.validity import verify
from .files.session_json import Document
from .storage.database import Unavailable
from .storage.store import Diverged, Header, Store

Plan = Callable[[Tree], Sequence[ev.Event]]
StorePlan = Callable[[Sequence[ev.Event]], Sequence[ev.Event]]
Subscriber = Callable[[Sequence[ev.Event]], None]


class Recall(Protocol):
    """Remembered answers, as the ledger needs them."""

    def before(self, step: Step) -> Step: ...

    def after(self, step: Step, number: int, new: bool) -> list[str]: ...

    def overruled(self, picks: Sequence[Proposal]) -> bool: ...


class Running(Protocol):
    """A model's run, as those who show it need it."""

    state: str
    message: str
    tokens: int

    def wait(self) -> object: ...

    def stop(self) -> None: ...

    def resume(self, model: Any = None) -> object: ...


def new_id() -> str:
    return os.urandom(6).hex()


def new_header(title: str = "", strict: bool = False, **where: str) -> Header:
    return Header(new_id(), checked(title, "The title", MAX_NAME), strict, **where)


class Ledger:
    """Hold `lock` to read `tree`. Subscribers are called with it held, so they must be quick."""

    def __init__(
        self,
        header: Header,
        log: Log | None = None,
        store: Store | None = None,
        author: str = "user",
    ) -> None:
        self.header = header
        self.log = log or Log()
        self.store = store
        self.author = checked(author, "The author", MAX_NAME)
        self.lock = threading.RLock()
        self.subscribers: list[Subscriber] = []
        self._agreed = 0  # how many of the events have been seen in the store
        self.recall: Recall | None = None
        self.runs: dict[int, Running] = {}  # by the thought handed over; 0 adds options

    @classmethod
    def stored(cls, store: Store, prefix: str) -> "Ledger":
        header = store.header(prefix)
        ledger = cls(header, Log(store.events(header.id)), store)
        ledger._agreed = len(ledger.log.events)
        return ledger

    @classmethod
    def of(cls, document: Document) -> "Ledger":
        return cls(Header(document.id, document.title, document.strict), document.log)

    @property
    def tree(self) -> Tree:
        return self.log.tree

    @property
    def document(self) -> Document:
        return Document(self.header.id, self.header.title, self.log, self.header.strict)

    @property
    def heading(self) -> str:
        root = self.tree.root
        return summary(self.header.title or (root.text if root else "Untitled"))

    def commit(self, plan: Plan) -> Sequence[ev.Event]:
        """Stores and applies what `plan` makes of the latest tree, or raises and changes nothing.

        Events planned together must each be valid without the others.
        """

        def checked_plan(unseen: Sequence[ev.Event] = ()) -> Sequence[ev.Event]:
            if unseen:
                self.log.extend(unseen)
                self._agreed = len(self.log.events)
            events = plan(self.log.tree)
            self.log.admit(len(events))
            for event in events:
                verify(self.log.tree, event)
            return events

        with self.lock:
            known = len(self.log.events)
            try:
                stored = self._store(self.store, checked_plan) if self.store else None
                events = checked_plan() if stored is None else stored
                self.log.append(*events)
                if stored is not None:
                    self._agreed = len(self.log.events)
            except KeyboardInterrupt:
                self._catch_up()  # the store may have taken the step just before
                raise
            finally:
                self._announce(known)
            return events

    def _store(self, store: Store, plan: StorePlan) -> Sequence[ev.Event] | None:
        """The events that `plan` made, or None if the session must go on in memory for now."""
        try:
            return store.append(self.header, self.log.events, self._agreed, plan)
        except Diverged:
            store.warn_once(f"Session {self.header.id} went on elsewhere, so this is now a copy.")
            self.header, self._agreed = replace(self.header, id=new_id()), 0
            return self._store(store, plan)
        except Unavailable as error:
            # An agent and its watchers know only what is stored, so there nothing else counts.
            if self.header.kind == "agent" and self._agreed:
                raise Unavailable(f"{error} Nothing has changed; try again.") from None
            store.warn_once(
                f"{error} Work goes on in memory, and is stored once that is over. "
                "To be sure of it, export it."
            )
            store.later(self._try_again)
            return None

    def _try_again(self) -> None:
        with self.lock, suppress(ThinkError):
            self.commit(lambda _: [])

    def close(self) -> None:
        """Goes on in memory alone."""
        with self.lock:
            self.store = None

    def add(self, event: ev.Event) -> None:
        self.commit(lambda _: [event])

    def sync(self) -> None:
        """Takes in what other processes have added."""
        with self.lock:
            known = len(self.log.events)
            self._catch_up()
            self._announce(known)

    def _catch_up(self) -> None:
        if self.store and self._agreed == len(self.log.events):
            with suppress(Unavailable):
                self.log.extend(self.store.events(self.header.id, self._agreed))
                self._agreed = len(self.log.events)

    def _announce(self, known: int) -> None:
        if self.subscribers and (events := self.log.events[known:]):
            self.announce(events)

    def announce(self, events: Sequence[ev.Event]) -> None:
        """With no events, it says that a run's state has changed."""
        for subscriber in tuple(self.subscribers):
            subscriber(events)

    def write(self, step: Step) -> tuple[Thought, list[str]]:
        """The thought that a step makes or edits, and notes for its author."""
        outcome = Outcome(0, None)
        picked: tuple[Proposal, ...] = ()

        def plan(tree: Tree) -> list[ev.Event]:
            nonlocal outcome, picked
            old = known_as(tree, step)
            picked = old.choice.proposals if old and old.choice else ()
            outcome = plan_step(tree, recalled, self.author, self.header.strict)
            return [outcome.event] if outcome.event else []

        with self.lock:
            recalled = self.recall.before(step) if self.recall else step
            self.commit(plan)
            thought = self.tree.thoughts[outcome.number]
            if picked and thought.choice is None:
                label = summary(picked[0].label, 40)
                again = " Pick again." * bool(thought.proposals)
                outcome.notes.append(f"The pick, {label}, is no longer listed.{again}")
            if self.recall:
                new = isinstance(outcome.event, ev.Wrote)
                outcome.notes += self.recall.after(step, thought.number, new)
            return thought, outcome.notes

    def call(self, call: Call, author: str = "agent", run: int | None = None) -> dict[str, Any]:
        """The tool. A model's `run` is steered through the tree, so it takes no feedback."""
        feedback: list[dict[str, str]] = []
        pin: Pin | None = None
        warnings = len(call.warnings)

        def plan(tree: Tree) -> list[ev.Event]:
            del call.warnings[warnings:]
            wrote = Judge(tree, call, pin).plan(author, self.header.strict, run)
            if run or not tree.unheard:
                return [wrote]
            feedback[:] = feedback_of(tree)
            return [wrote, ev.Told(author=author, via="tool")]

        with self.lock:
            if recall := None if run else self.recall:
                step = Step(text=call.text, proposals=call.given.get("proposals", ()))
                pin = recall.before(step).pin
            self.commit(plan)
            tree = self.log.tree
            thought = tree.thoughts[tree.last_number]
            if recall:
                recall.after(step, thought.number, new=True)
            window = call.given.get("contextWindow", "normal")
            reply = reply_to(tree, thought, self.header.id, window, call.warnings)
            if feedback:
                reply["feedback"] = feedback
            return reply

    def pick(
        self, refs: Sequence[Ref], reason: str = "", via: ev.Via = "user", author: str = ""
    ) -> Thought:
        """Returns the thought whose proposals these are."""

        def resolve(tree: Tree) -> tuple[Proposal, ...]:
            if not refs:
                raise ThinkError("Say what to pick: a proposal such as 2b or where.database.")
            return tuple(find_proposal(tree, ref) for ref in refs)

        def plan(tree: Tree) -> list[ev.Event]:
            picks = resolve(tree)
            question, now = picks[0].thought, picks[0].thought.choice
            event = ev.Picked(
                proposals=tuple(pick.ref for pick in picks),
                reason=checked(reason, "The reason").strip(),
                seen=question.scores(),
                author=author or self.author,
                via=via,
            )
            same = now and now.by_person and not now.outdated and now.proposals == picks
            return [] if now and same and event.reason in ("", now.reason) else [event]

        with self.lock:
            self.sync()
            if not (via == "user" and self.recall and self.recall.overruled(resolve(self.tree))):
                self.commit(plan)
            return resolve(self.tree)[0].thought

    def offer(self, ref: Ref, text: str, reason: str = "") -> None:
        """Adds the person's own option, and picks it."""
        event = ev.Offered(
            thought=0,
            proposals=(checked(text, "The option").strip(),),
            picks=True,
            reason=checked(reason, "The reason").strip(),
            author=self.author,
            via="click",
        )
        self.commit(lambda tree: [replace(event, thought=find_question(tree, ref).number)])

    def say(self, text: str) -> None:
        self.add(ev.Noted(text=checked(text, "The note").strip(), author=self.author))

    def undo(self, via: ev.Via = "user") -> str:
        """Takes back the person's last step, and says what that was."""
        with self.lock:
            (undid,) = self.commit(lambda _: [self.log.undo(self.author, via)])
            targets = undid.events if isinstance(undid, ev.Undid) else ()
            return describe(self.log.events[targets[0]])
