"""The person's side: agents' sessions as the store has them, and who is waiting for a pick."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ..engine import events as ev
from ..engine.errors import ThinkError, quoted
from ..engine.nodes import Thought
from ..engine.refs import option
from ..engine.steps import Pick
from ..engine.text import summary
from ..engine.tree import PLAIN_REF, Tree
from ..storage.presence import Presence, is_alive, presence_of
from ..storage.session_log import Plan, SessionLog
from ..storage.store import Listed, Store, covers

_POLL_SECONDS = 0.1
_BEAT_SECONDS = 5.0
_LAPSE_SECONDS = 30.0  # long enough for a kernel to restart
_RECENT_SECONDS = 24 * 3600
_LISTED = 20  # besides those that wait, or are on show
_PATIENCE_SECONDS = 600


class Agent(SessionLog):
    """An agent's session. It takes nothing from a person that the agent could no longer hear."""

    store: Store

    def __init__(self, found: Listed, store: Store, author: str = "user") -> None:
        super().__init__(found.header, store=store, author=author)
        self.updated, self.has_gone = found.updated, False
        self._presence: Presence | None = None
        self.look(found)

    def look(self, found: Listed | None = None) -> None:
        if found and len(self.history.events) < found.length:
            self.sync()
            self.updated = found.updated
        self._presence = presence = presence_of(self.store, self.header.id)
        self.has_gone = presence is None or not is_alive(self.store, presence.server)

    @property
    def who(self) -> str:
        root, folder = self.tree.root, Path(self.header.folder).name
        return summary(" in ".join(filter(None, [root.author if root else "", folder])), 60)

    @property
    def named(self) -> str:
        """For a sentence that must leave no doubt which of several it is."""
        return f"{self.who} (“{summary(self.heading, 40)}”)"

    @property
    def since(self) -> float:
        return self._presence.since if self._presence else self.updated

    @property
    def question(self) -> Thought | None:
        """The one that it waits on."""
        if (presence := self._presence) is None:
            return None
        question = self.tree.thoughts.get(presence.question)
        is_open = question and question.is_open and not question.waived
        return question if is_open and time.time() < presence.until and not self.has_gone else None

    @property
    def state(self) -> str:
        if self.tree.finished or self.has_gone:
            return "done" if self.tree.finished else "gone"
        return "waiting" if self.question else "thinking"

    @property
    def is_over(self) -> bool:
        return self.tree.finished or self.has_gone

    def commit(self, plan: Plan) -> Sequence[ev.Event]:
        def in_time(tree: Tree) -> Sequence[ev.Event]:
            self.look()
            if self.is_over:
                why = "has concluded" if tree.finished else "has gone"
                raise ThinkError(f"Too late: {self.named} {why}, so nothing has changed.")
            return plan(tree)

        return super().commit(in_time)

    def pick(self, step: Pick) -> str:
        with self.lock:
            self.sync()
            for ref in step.refs:
                _refuse_if_ambiguous(self.tree, ref)
            number = self.take(step).number or 0
            return self.picked(self.tree.thought(number))

    def picked(self, question: Thought) -> str:
        labels = ", ".join(summary(pick.label, 40) for pick in question.picks)
        return f"Picked for the agent: {labels}. That is {self.named}."

    def note(self, text: str) -> str:
        self.say(text)
        return f"The note goes with the next reply to {self.named}."


def _refuse_if_ambiguous(tree: Tree, ref: str) -> None:
    """A bare label or letter means the latest that fits, which the person may not have read yet."""
    fitting = []
    for question in (thought for thought in tree.thoughts.values() if thought.proposals):
        with suppress(ThinkError):
            fitting.append(option(question, ref))
    if len(fitting) > 1 and not PLAIN_REF.fullmatch(ref):
        ways = ", or ".join(f"{p.ref} for “{summary(p.thought.text, 40)}”" for p in fitting[-3:])
        raise ThinkError(f"{quoted(ref)} fits several of its questions. Write {ways}.")


class Inbox:
    """Follows the agents under a folder ("" for all), and tells their servers so."""

    def __init__(self, store: Store, folder: str, author: str = "user") -> None:
        self._store, self._folder, self._author = store, folder, author
        self._id = os.urandom(6).hex()
        self._lock = threading.RLock()
        self._stopped = threading.Event()
        self._seen: object = None
        self.agents: dict[str, Agent] = {}  # the latest first
        self.listeners: list[Callable[[], object]] = []
        store.heartbeat(self._id, folder, _LAPSE_SECONDS)
        self.refresh()
        self._thread = threading.Thread(target=self._poll, daemon=True)
        self._thread.start()

    @property
    def is_open(self) -> bool:
        return not self._stopped.is_set()

    def close(self) -> None:
        self._stopped.set()
        self._thread.join()
        with suppress(ThinkError):
            self._store.heartbeat(self._id, self._folder, 0)
        self._tell()

    def waiting(self) -> list[Agent]:
        """The one that has waited longest is first, so a new one never pushes a row aside."""
        return sorted((a for a in self.agents.values() if a.question), key=lambda a: a.since)

    def _poll(self) -> None:
        """A server's end changes nothing in the store, so now and then it looks anyway."""
        seen, beat = None, time.monotonic()
        while not self._stopped.wait(_POLL_SECONDS):
            with suppress(ThinkError):  # the store has warned, and may come back
                if time.monotonic() - beat > _BEAT_SECONDS:
                    beat = time.monotonic()
                    self._store.heartbeat(self._id, self._folder, _LAPSE_SECONDS)
                if (now := (self._store.changes(), int(time.monotonic()))) != seen:
                    seen = now
                    self.refresh()

    def refresh(self) -> None:
        with self._lock:
            recent = self._store.sessions(500, time.time() - _RECENT_SECONDS, kind="agent")
            ours = [found for found in recent if covers(self._folder, found.header.folder)]
            self.agents = {
                found.header.id: agent
                for at, found in enumerate(ours)
                if at < _LISTED or self._must_stay(found)
                if (agent := self._open(found)).history.events  # a damaged session gives none
            }
            now = [(id, a.state, a.since, a.updated) for id, a in self.agents.items()]
            if now != self._seen:
                self._seen = now
                self._tell()

    def _must_stay(self, found: Listed) -> bool:
        if (known := self.agents.get(found.header.id)) and known.subscribers:
            return True
        is_fresh = found.updated > time.time() - _PATIENCE_SECONDS
        presence = presence_of(self._store, found.header.id) if is_fresh else None
        return presence is not None and presence.until > time.time()

    def _open(self, found: Listed) -> Agent:
        if agent := self.agents.get(found.header.id):
            agent.look(found)
        return agent or Agent(found, self._store, self._author)

    def _tell(self) -> None:
        for listener in tuple(self.listeners):
            listener()
