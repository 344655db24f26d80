"""Agents in a notebook: their workbench, and which of them a typed pick or note is for.

What names no agent goes to the one on show, or nowhere. It is refused if the person could have had
another in mind, whether or not that one can still hear.
"""

from contextlib import suppress

from ..engine.errors import ThinkError, quoted
from ..engine.nodes import Proposal
from ..engine.refs import find_proposal
from ..mcp.inbox import Agent, Inbox
from ..storage.session_log import SessionLog
from ..workbench.watching import AgentView
from .editor import Editor
from .output import CellOutput


class Watcher:
    def __init__(self, inbox: Inbox, editor: Editor) -> None:
        self.inbox, self._view = inbox, AgentView(inbox)
        self._over_at_the_start = {id for id, agent in inbox.agents.items() if agent.is_over}
        self.output = CellOutput(self._view.log, self._view.host, editor)
        self._view.on_move, self._view.on_news = self.output.attach, self._repaint
        self.output.attach(self._view.log)  # in case one came just then

    def _repaint(self) -> None:
        if self.output.painter:
            self.output.painter.request()

    def in_view(self) -> Agent | None:
        """With no workbench to look at, as in a terminal, the one that most needs a person."""
        self.inbox.refresh()
        if self.output.painter is None and self.inbox.agents:
            self._view.switch("")
        return self._view.log if isinstance(self._view.log, Agent) else None

    def named(self, start: str) -> Agent:
        self.inbox.refresh()
        found = [agent for id, agent in self.inbox.agents.items() if id.startswith(start)]
        if len(found) != 1:
            raise ThinkError(
                f"{quoted(start)} is not the id of one agent's session. See %think list."
            )
        return found[0]

    def addressee(self, ref: str | None = None) -> Agent:
        """For a note or, with `ref`, a pick of that option."""
        if (shown := self.in_view()) is None:
            raise ThinkError("No agent has started thinking yet.")
        seen = self._view.left if self.output.painter else self.inbox.agents.values()
        others = [a for a in seen if not (a.is_over and a.header.id in self._over_at_the_start)]
        if ref is not None:
            others = [a for a in (*others, *self.inbox.waiting()) if proposal_in(a, ref)]
        meant = list(dict.fromkeys([shown, *others]))
        if len(meant) > 1 and (at_work := [agent for agent in meant if not agent.is_over]):
            ways = ", or ".join(f"--agent {a.header.id[:6]} for {a.named}" for a in at_work[:5])
            raise ThinkError(f"Several agents could be meant, so nothing was sent. Add {ways}.")
        return shown

    def waiting_with(self, ref: str) -> list[Agent]:
        """Those that wait on a question with this option."""
        self.inbox.refresh()
        return [
            agent
            for agent in self.inbox.waiting()
            if (proposal := proposal_in(agent, ref)) and proposal.thought is agent.question
        ]


def proposal_in(log: SessionLog, ref: str) -> Proposal | None:
    with log.lock, suppress(ThinkError):
        return find_proposal(log.tree, ref)
    return None
