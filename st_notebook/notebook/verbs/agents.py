"""Verbs that watch agents, and connect to other MCP servers."""

import re
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from ...engine.errors import ThinkError, missing_extra
from ...engine.grammar.flags import Flag, parse, prose
from ...mcp.inbox import Agent, Inbox
from ..output import say
from ..state import KernelState
from ..watch import Watcher
from .verb import Request, Verb

_CONNECT_FLAGS = (
    Flag("token-env", "one", "VAR", "The environment variable that holds a bearer token"),
    Flag("timeout", "one", "SECONDS", "How long to wait for the server"),
)
_TO = re.compile(r"(?:^|\s)--agent(?:[=\s]+|$)(\S*)")


def _watch(request: Request) -> None:
    state = request.state
    if request.text == "off":
        state.stop_watching()
        say("No longer watching. Agents will choose for themselves.")
        return
    folder = Path(request.text).expanduser().resolve()
    if not folder.is_dir():
        raise ThinkError(f"There is no folder {folder}. Write: {request.usage}")
    # The new heartbeat starts before the old one ends, or a waiting agent would give up.
    inbox = Inbox(state.store, str(folder) if request.text else "", state.log.author)
    note = f"Watching agents{request.text and f' under {request.text}'}."
    state.watch(Watcher(inbox, state.editor), note)


def has_told_an_agent(state: KernelState) -> bool:
    """By the time such a cell runs again, the agent may be asking something else."""
    cell = state.page.touch()
    told = bool(cell.last_time and cell.last_time.told_agent and state.editor.can_rerun)
    if told:
        say("This cell has already answered an agent, so it does nothing now. Edit it to send it.")
    return told


def tell_once(state: KernelState, agent: Agent, send: Callable[[], str]) -> None:
    """A cell that failed, or picked for one's own question, was not written for this moment."""
    cell = state.page.touch()
    if cell.last_time and state.editor.can_rerun:
        raise ThinkError(
            f"This cell has run before, so it may not be meant for {agent.named} now. "
            "Edit it to send it."
        )
    said = send()
    cell.note(told_agent=True)
    say(said)


def watcher_for(state: KernelState, what: str) -> Watcher:
    if state.watcher is None:
        raise ThinkError(f"{what} goes to an agent that you watch. Run %think watch first.")
    return state.watcher


def _say(request: Request) -> None:
    if has_told_an_agent(request.state):
        return
    watcher, text = watcher_for(request.state, "A note"), request.required_text()
    ids = _TO.findall(text)
    if len(ids) > 1 or "" in ids:
        raise ThinkError("A note goes to one agent. Write: %think say --agent ID TEXT")
    agent = watcher.named(ids[0]) if ids else watcher.addressee()
    note = prose(_TO.sub("", text)) if ids else text
    tell_once(request.state, agent, lambda: agent.note(note))


def _connect(request: Request) -> None:
    """Our flags go before a command, whose own flags are its own, or anywhere around a URL."""
    if find_spec("mcp") is None:
        raise missing_extra("connect", "mcp")
    from ...mcp.client import Remote
    from ...mcp.transports import is_url

    line = request.given.lead
    ours = re.match(r"(\s*--[\w-]+[=\s]\s*\S+)*", line)
    flags, target = (ours[0], line[ours.end() :].strip()) if ours else ("", line)
    given = parse(f"{target} {flags}" if is_url(target) else flags, _CONNECT_FLAGS)
    if not target:
        raise ThinkError(f"Something is missing. Write: {request.usage}")
    try:
        remote = Remote(given.lead or target, given.get("token-env"), given.number("timeout"))
    except KeyboardInterrupt:
        raise ThinkError("Interrupted before the server answered.") from None
    request.state.disconnect()
    request.state.remote = remote
    say(f"Connected to {remote.name}. New thoughts go there too.")


def _disconnect(request: Request) -> None:
    request.words(0, 0)
    connected = request.state.remote is not None
    request.state.disconnect()
    say("Disconnected." if connected else "No server is connected.")


VERBS = (
    Verb("watch", "[FOLDER | off]", "Follow agents live: all, or those under a folder", _watch),
    Verb(
        "say",
        "TEXT",
        "Send the agent a note. With several, start with --agent ID",
        _say,
        verbatim=True,
    ),
    Verb(
        "connect",
        "COMMAND-OR-URL",
        "Also send each new thought to an MCP server. These flags go before a command",
        _connect,
        _CONNECT_FLAGS,
        verbatim=True,
    ),
    Verb("disconnect", "", "Close that connection", _disconnect),
)
