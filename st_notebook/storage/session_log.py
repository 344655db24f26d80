"""A log that threads and processes can share. Every change to a session goes through `commit`."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from typing import Any, Protocol
from weakref import WeakSet

from ..engine import events as ev
from ..engine import steps
from ..engine.errors import MAX_NAME, ThinkError
from ..engine.log import Log
from ..engine.nodes import Thought
from ..engine.planning import Outcome, Taker, plan, plan_call
from ..engine.refs import find_question
from ..engine.text import checked, summary
from ..engine.tool.arguments import ToolCall
from ..engine.tool.replies import reply_to
from ..engine.tree import Tree
from ..engine.verdict import Gap
from ..files.session_json import Document
from ..page.actions import Action, Edits, Sources
from ..page.built import Built
from ..page.records import Answered, Basis
from ..page.steps import More
from .database import Unavailable
from .store import Diverged, Header, Store

Plan = Callable[[Tree], Sequence[ev.Event]]
StorePlan = Callable[[Sequence[ev.Event]], Sequence[ev.Event]]
Subscriber = Callable[[Sequence[ev.Event]], None]
_logs: WeakSet["SessionLog"] = WeakSet()


def _after_fork() -> None:
    """Subscribers, such as widgets, are the parent's, and so is any thread that held a lock."""
    for log in _logs:
        log.lock, log.subscribers = threading.RLock(), []


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def new_id() -> str:
    return os.urandom(6).hex()


def new_header(title: str = "", strict: bool = False, **where: str) -> Header:
    return Header(new_id(), checked(title, "The title", MAX_NAME), strict, **where)


class OnPage(Protocol):
    """What a session has besides, if it is made by a notebook's cells."""

    key: str  # tells it from the page's others, and lasts when its id changes

    @property
    def built(self) -> Built: ...

    @property
    def turn(self) -> int:
        """That of the person's latest act."""

    def act(self, action: Action, sources: Sources | None) -> Edits:
        """Does all of a click but its `cells`, which are the companion's to write."""

    def apply(self, edits: Edits) -> None: ...

    def ask(self, step: steps.Write | More, basis: Basis) -> Outcome:
        """Takes a step that goes to a model, under the topic that its cell's answers have."""

    def remember(self, answered: Answered) -> None: ...

    def add_to(self, cell: str, step: steps.Try) -> None:
        """Takes one more step for a cell, which may have ended."""

    def try_again(self, topic: str, run: Callable[[str], steps.Try]) -> None:
        """Runs an approved run's tests, which the running cell has just laid out from memory."""

    def fresh_what_ifs(self) -> list[str]: ...


class SessionLog:
    """Hold `lock` to read `tree`. Subscribers are called with it held, so they must be quick."""

    def __init__(
        self,
        header: Header,
        history: Log | None = None,
        store: Store | None = None,
        author: str = "user",
    ) -> None:
        self.header = header
        self.history = history or Log()
        self.store = store
        self.author = checked(author, "The author", MAX_NAME)
        self.lock = threading.RLock()
        self.subscribers: list[Subscriber] = []
        self.on_page: OnPage | None = None
        self._agreed = 0  # how many of the events have been seen in the store
        self._gaps: tuple[Gap, ...] = ()  # in the file that it was read from
        self._what_ifs: tuple[tuple[str, bool], ...] = ()  # likewise
        _logs.add(self)

    @classmethod
    def stored(cls, store: Store, prefix: str) -> "SessionLog":
        found = store.find(prefix)
        log = cls(found.header, store.log(found), store)
        log._agreed = len(log.history.events)
        return log

    @classmethod
    def of(cls, document: Document) -> "SessionLog":
        log = cls(Header(document.id, document.title, document.strict), document.log)
        log._gaps, log._what_ifs = document.gaps, document.what_ifs
        return log

    @property
    def tree(self) -> Tree:
        return self.history.tree

    def tree_here(self) -> Tree:
        """The one that a step would be taken on. On a page, that lacks the cells below."""
        return self.history.tree

    def for_export(self, code: bool = False) -> Document:
        """A page adds what only its cells can tell."""
        return self.document

    @property
    def document(self) -> Document:
        header = self.header
        notebook = os.path.basename(header.notebook)
        return Document(
            header.id,
            header.title,
            self.history,
            header.strict,
            self._gaps,
            notebook,
            self._what_ifs,
        )

    def gaps(self) -> tuple[Gap, ...]:
        return self._gaps

    def gaps_on_show(self) -> tuple[Gap, ...]:
        return self._gaps

    @property
    def heading(self) -> str:
        root = self.tree.root
        return summary(self.header.title or (root.text if root else "Untitled"))

    def commit(self, plan: Plan) -> Sequence[ev.Event]:
        """Stores and applies what `plan` makes of the latest tree; or raises, with no change."""

        def checked_plan(unseen: Sequence[ev.Event] = ()) -> Sequence[ev.Event]:
            if unseen:
                self.history.extend(unseen)
                self._agreed = len(self.history.events)
            events = plan(self.history.tree)
            self.history.check(events)
            return events

        with self.lock:
            known = len(self.history.events)
            try:
                stored = self._store(self.store, checked_plan) if self.store else None
                events = checked_plan() if stored is None else stored
                self.history.extend(events, checked=True)
                if stored is not None:
                    self._agreed = len(self.history.events)
            except KeyboardInterrupt:
                self._catch_up()  # the store may have taken the step just before
                raise
            finally:
                self._announce(known)
            return events

    def _store(self, store: Store, plan: StorePlan) -> Sequence[ev.Event] | None:
        """The events that `plan` made, or None if the session must go on in memory for now."""
        try:
            events = store.append(self.header, self.history.events, self._agreed, plan)
        except Diverged:
            store.warn_once(f"Session {self.header.id} went on elsewhere, so this is now a copy.")
            self.header, self._agreed = replace(self.header, id=new_id()), 0
            return self._store(store, plan)
        except Unavailable as error:
            # An agent and its watchers know only what is stored, so there nothing else counts.
            if self.header.kind == "agent" and self._agreed:
                raise Unavailable(f"{error} Nothing has changed; try again.") from None
            store.postpone(error, self._try_again)
            return None
        store.note_written(self._try_again)
        return events

    def _try_again(self) -> None:
        with self.lock, suppress(ThinkError):
            self.commit(lambda _: [])

    def add(self, event: ev.Event) -> None:
        self.commit(lambda _: [event])

    def sync(self) -> None:
        """Takes in what other processes have added."""
        with self.lock:
            known = len(self.history.events)
            self._catch_up()
            self._announce(known)

    def _catch_up(self) -> None:
        if self.store and self._agreed == len(self.history.events):
            with suppress(ThinkError):  # the store is unavailable, or this session is damaged
                self.history.extend(self.store.events(self.header.id, self._agreed))
                self._agreed = len(self.history.events)

    def _announce(self, known: int) -> None:
        if self.subscribers and (events := self.history.events[known:]):
            self.announce(events)

    def announce(self, events: Sequence[ev.Event]) -> None:
        """With no events, it says that something beside the tree has changed."""
        for subscriber in tuple(self.subscribers):
            subscriber(events)

    def take(self, step: steps.Step, via: ev.Via = "user", author: str = "") -> Outcome:
        """Commits the events that a step comes to."""
        taker = Taker(author or self.author, via, self.header.strict)
        return self._commit_outcome(lambda: plan(self.history, step, taker))

    def take_call(self, call: ToolCall, author: str) -> Outcome:
        """As `take`, without reading the arguments a second time."""
        taker = Taker(author, "tool", self.header.strict)
        return self._commit_outcome(lambda: plan_call(self.history, call, taker))

    def _commit_outcome(self, work_out: Callable[[], Outcome]) -> Outcome:
        outcomes = []

        def planned(_: Tree) -> list[ev.Event]:
            outcomes.append(work_out())
            return outcomes[-1].events

        self.commit(planned)
        return outcomes[-1]

    def drawn_live(self) -> AbstractContextManager[object]:
        """For slow work in Python. On a page, the running cell shows the tree as it grows."""
        return nullcontext()

    def question_for(self, step: steps.Score) -> Thought:
        """The question that this step would be about, if it were taken now."""
        return find_question(self.tree_here(), step.ref)

    def call(self, call: ToolCall, author: str = "agent") -> dict[str, Any]:
        """The tool, and its reply."""
        with self.lock:
            outcome = self.take_call(call, author)
            thought = (tree := self.tree_here()).thoughts[outcome.number or 0]
            window = call.given.get("contextWindow", "normal")
            reply = reply_to(tree, thought, self.header.id, window, outcome.warnings)
            return reply | {"feedback": outcome.feedback} if outcome.feedback else reply

    def say(self, text: str) -> None:
        self.add(ev.Noted(text=checked(text, "The note").strip(), author=self.author))
