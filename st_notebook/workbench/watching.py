"""Which agent a workbench shows, and what it says of the others.

The kernel never moves the view off a session. It only says where the view could go once that one is
over, and the browser goes there if nobody has touched it lately.
"""

import time
from collections.abc import Callable

from ..engine.errors import ThinkError
from ..engine.text import summary
from ..engine.tool.replies import feedback_of
from ..mcp.inbox import Agent, Inbox
from ..storage.session_log import SessionLog, new_header
from .controls import Host
from .frames import Data

_READING_SECONDS = 20  # that a conclusion stays, before the view may go on


class AgentView:
    def __init__(self, inbox: Inbox) -> None:
        self.inbox = inbox
        self.log: SessionLog = self._best() or SessionLog(new_header(kind="agent"))
        self.on_move: Callable[[SessionLog], object] = lambda log: None
        self.on_news: Callable[[], object] = lambda: None
        self.left: list[Agent] = []  # those that it went on from by itself, since the last click
        self._is_pinned = False
        self._asked: dict[str, Data] = {}  # the inbox, as it was last shown
        inbox.listeners.append(self._on_change)

    def close(self) -> None:
        self.inbox.listeners.remove(self._on_change)

    @property
    def host(self) -> Host:
        return Host(panel=self.panel, switch=self.switch, clicked=self.left.clear)

    def _best(self) -> Agent | None:
        agents = self.inbox.agents.values()
        return next(
            iter([*self.inbox.waiting(), *(a for a in agents if not a.is_over), *agents]), None
        )

    def _on_change(self) -> None:
        if not isinstance(self.log, Agent) and self._best():
            self.switch("")
        self.on_news()

    def switch(self, id: str, pin: bool = False, unasked: bool = False) -> None:
        """With no `id`, to whichever most needs a person."""
        if (agent := self.inbox.agents.get(id) if id else self._best()) is None:
            raise ThinkError("That session is no longer listed.")
        self._is_pinned = pin
        if not unasked:
            self.left.clear()
        elif isinstance(self.log, Agent):
            self.left.append(self.log)
        if agent is not self.log:
            self.log = agent
            self.on_move(agent)

    def _rows(self, now: float) -> list[Data]:
        """One that dies while it waits out of sight stays listed, until it has been looked at."""
        waiting = {agent.header.id: _asking(agent, now) for agent in self.inbox.waiting()}
        unseen = (a for a in map(self.inbox.agents.get, self._asked) if a and a is not self.log)
        ids = (a.header.id for a in unseen if a.state == "gone")
        self._asked = waiting | {id: self._asked[id] | {"isGone": True} for id in ids}
        return [*self._asked.values()]

    def panel(self) -> Data:
        shown, now = self.log, time.time()
        data: Data = {
            "sessions": [[id, _label(agent)] for id, agent in self.inbox.agents.items()],
            "inbox": self._rows(now),
            "watching": self.inbox.is_open,
        }
        if isinstance(shown, Agent):
            unheard = (summary(item["message"], 80) for item in feedback_of(shown.history))
            data |= {"who": shown.who, "state": shown.state, "unheard": " · ".join(unheard)}
            data["asks"] = question.ref if (question := shown.question) else ""
            best = self._best()
            if shown.is_over and best and best is not shown and not self._is_pinned:
                read = shown.updated + (_READING_SECONDS if shown.tree.finished else 0) - now
                is_news = not best.is_over or best.updated > shown.updated
                data["next"] = {"id": best.header.id, "after": max(read, 0)} if is_news else None
        return {"agent": data}


def _label(agent: Agent) -> str:
    return summary(f"{agent.state} · {agent.who} · {agent.heading}", 90)


def _asking(agent: Agent, now: float) -> Data:
    text = summary(question.text, 160) if (question := agent.question) else ""
    row = {"id": agent.header.id, "who": agent.who, "text": text}
    return row | {"seconds": now - agent.since, "isGone": False}
