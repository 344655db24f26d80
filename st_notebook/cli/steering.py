"""The commands that watch agents, and answer them from a terminal."""

import asyncio
import secrets
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from ..engine.errors import ThinkError, missing_extra
from ..engine.nodes import Thought
from ..engine.steps import Pick
from ..engine.text import printable, summary
from ..mcp.inbox import Agent, Inbox
from ..storage.location import default_path
from ..storage.store import Store


def watch(folder: Path | None, port: int) -> None:
    if find_spec("mcp") is None:
        raise missing_extra("watch", "mcp")
    from ..mcp.http import listen, run
    from .watch_page import make_app

    if folder and not (folder := folder.expanduser().resolve()).is_dir():
        raise ThinkError(f"There is no folder {folder}.")
    listener, token = listen(port), secrets.token_urlsafe(24)
    port = listener.getsockname()[1]
    with closing(Inbox(Store(default_path()), str(folder or ""))) as inbox:
        print(f"Watching agents. Open http://127.0.0.1:{port}/?token={token}", flush=True)
        printed: set[Thought] = set()
        inbox.listeners.append(lambda: _print_new_questions(inbox, printed))
        _print_new_questions(inbox, printed)
        # Ending cuts off the open pages' streams, which uvicorn would report as errors.
        try:
            asyncio.run(run(make_app(inbox, port, token), listener, "critical"))
        finally:
            for agent in inbox.waiting():
                print(f"Unless someone else watches, {agent.named} will now choose for itself.")


def _print_new_questions(inbox: Inbox, printed: set[Thought]) -> None:
    for agent in inbox.waiting():
        if (question := agent.question) and question not in printed:
            printed.add(question)
            lines = [f"\n{agent.who} asks: {summary(question.text, 300)}"]
            lines += [f"  {p.ref}  {summary(p.text, 160)}" for p in question.proposals]
            lines.append(f"Pick on the page, or run: st-notebook pick {agent.header.id} REF")
            print(printable("\n".join(lines)), flush=True)


def _agent(id: str) -> Agent:
    store = Store(default_path())
    if not id:  # as from an unset variable; the store would take it for any untitled session
        raise ThinkError("The id is empty. st-notebook list gives the ids.")
    if (found := store.find(id)).header.kind != "agent":
        raise ThinkError(f"Session {found.header.id} is a notebook's, so no agent would hear that.")
    return Agent(found, store)


def pick(id: str, refs: list[str], reason: str) -> None:
    print(printable(_agent(id).pick(Pick(refs=tuple(refs), reason=reason))))


def say(id: str, words: list[str]) -> None:
    print(printable(_agent(id).note(" ".join(words))))
