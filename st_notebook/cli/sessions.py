"""The commands that serve, list, show and export sessions."""

import asyncio
import os
import re
from importlib.util import find_spec
from pathlib import Path

from ..engine.errors import ThinkError, missing_extra
from ..engine.text import plural, summary
from ..files import exports
from ..files.session_json import Document
from ..files.sources import choose_chain, read_chains
from ..mcp.agents import Agents
from ..render.outline import to_text
from ..render.view import whole_view
from ..storage.database import Unavailable
from ..storage.location import default_path
from ..storage.session_log import SessionLog
from ..storage.store import LIST_COLUMNS, Store
from .terminal import print_table, warn


def serve(strict: bool, no_store: bool, wait: float, http: int | None, no_ask: bool) -> None:
    if find_spec("mcp") is None:
        raise missing_extra("serve", "mcp")
    from ..mcp.server import make_server, serve_stdio

    agents = Agents(Store(None if no_store else default_path()), strict, wait)
    server = make_server(agents, may_ask=not no_ask)
    if http is None:
        try:
            asyncio.run(serve_stdio(server))
        except* BrokenPipeError:
            pass  # the client was killed, and there is nobody to tell
    else:
        from ..mcp.http import serve_http

        asyncio.run(serve_http(server, http))


def list_stored() -> None:
    store = Store(default_path())
    if listed := store.sessions():
        print_table(LIST_COLUMNS, map(store.row, listed))
    else:
        print("No sessions are stored yet.")


def _documents(source: str, chain: int | None, one: bool) -> list[Document]:
    path = Path(source).expanduser()
    if not os.path.exists(path) and not re.search(r"\.\w{2,5}$", source):
        try:
            return [SessionLog.stored(Store(default_path()), source).document]
        except Unavailable:
            raise
        except ThinkError as error:
            raise ThinkError(f"There is no file {source}. {error}") from None
    chains, report = read_chains(path)
    for problem in report.problems():
        warn(problem)
    if one or chain is not None:
        chains = [choose_chain(path, chains, chain)]
    return [found.document for found in chains]


def show(source: str, chain: int | None) -> None:
    documents = _documents(source, chain, one=False)
    if not documents:
        is_notebook = source.endswith(".ipynb")
        print("It holds no thoughts." if is_notebook else "This conversation did not use the tool.")
    for number, document in enumerate(documents, 1):
        tree = document.log.tree
        parts = [f"Chain {number}" if len(documents) > 1 else "", summary(document.title)]
        title = ": ".join(filter(None, parts)) or f"Session {document.id}"
        if number > 1:
            print()
        print(f"{title} ({plural(len(tree.thoughts), 'thought')})")
        print(to_text(whole_view(tree, limit=None)))


def export(
    source: str, out: Path, chain: int | None, force: bool, history: bool, code: bool
) -> None:
    (document,) = _documents(source, chain, one=True)
    if os.path.exists(source) and os.path.exists(out) and out.samefile(source):
        raise ThinkError("OUT is the file being read. Choose another name.")
    insist = None if force else "--force"
    if notice := exports.export(document, out.expanduser(), insist, history, code):
        warn(notice)
