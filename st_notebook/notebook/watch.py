"""Agents in a notebook: their workbench, and which of them a typed pick or note is for."""

from contextlib import suppress

from ..engine.errors import ThinkError, quoted
from ..engine.refs import find_proposal
from ..mcp.inbox import Agent, Inbox
from ..workbench.controls import Host
from ..workbench.watching import AgentView
from .editor import Editor
from .output import CellOutput


class Watcher:
    def __init__(self, inbox: Inbox, editor: Editor) -> None:
        self.inbox, self._view = inbox, AgentView(inbox)
        host = Host(panel=self._view.panel, switch=self._view.switch)
        self.output = CellOutput(self._view.ledger, host, editor)
        self._view.on_move, self._view.on_news = self.output.attach, self._repaint
        self.output.attach(self._view.ledger)  # in case one came just then

    def _repaint(self) -> None:
        if self.output.painter:
            self.output.painter.request()

    def in_view(self) -> Agent | None:
        """With no workbench to look at, as in a terminal, the one that most needs a person."""
        self.inbox.refresh()
        if self.output.painter is None and self.inbox.agents:
            self._view.switch("")
        return self._view.ledger if isinstance(self._view.ledger, Agent) else None

    def named(self, start: str) -> Agent:
        self.inbox.refresh()
        found = [agent for id, agent in self.inbox.agents.items() if id.startswith(start)]
        if len(found) != 1:
            raise ThinkError(
                f"{quoted(start)} is not the id of one agent's session. See %think list."
            )
        return found[0]

    def to_tell(self) -> Agent:
        """The one in view, or else the only one at work."""
        if (shown := self.in_view()) is None:
            raise ThinkError("No agent has started thinking yet.")
        at_work = [agent for agent in self.inbox.agents.values() if not agent.is_over]
        if self.output.painter and not shown.is_over:
            return shown
        return _the_one(at_work, "are at work") if at_work else shown

    def asking_for(self, ref: str) -> Agent | None:
        """The one that waits on a question with this option."""
        self.inbox.refresh()
        found = []
        for agent in self.inbox.waiting():
            with agent.lock, suppress(ThinkError):
                if find_proposal(agent.tree, ref).thought is agent.question:
                    found.append(agent)
        return _the_one(found, f"wait with an option {ref}") if found else None


def _the_one(agents: list[Agent], doing: str) -> Agent:
    if len(agents) > 1:
        ways = ", or ".join(f"--agent {a.header.id[:6]} for {a.named}" for a in agents[:5])
        raise ThinkError(f"Several agents {doing}. Add {ways}.")
    return agents[0]
