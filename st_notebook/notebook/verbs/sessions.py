"""Verbs that start, find, save and describe sessions."""

from pathlib import Path

from ...engine.grammar.flags import Flag
from ...engine.text import plural, summary
from ...files.exports import EXTENSIONS, export
from ...files.sources import choose_chain, read_chains
from ...ledger import Ledger
from ...render.tables import simple_table, stats_table
from ...session import session_of
from ...storage.store import LIST_COLUMNS
from ..cells import show
from ..output import say, tabulate
from ..state import KernelState
from .verb import Request, Verb

_LISTED = 50


def _new(request: Request) -> None:
    given, state = request.given, request.state
    answers = given.get("answers")
    sitting = state.begin(
        request.text,
        given.get("author"),
        Path(answers) if answers else None,
        "fresh" in given,
        "strict" in given,
        state.cell,
    )
    title = f" “{summary(request.text)}”" if request.text else ""
    count = len(sitting.ledger.tree.thoughts)
    say(f"Back in session{title}: {plural(count, 'thought')}." if count else f"New session{title}.")


def _list(request: Request) -> None:
    request.words(0, 0)
    listed = request.state.store.sessions(most=_LISTED + 1)
    if not listed:
        say("No sessions are stored yet.")
        return
    tabulate(simple_table(LIST_COLUMNS, (found.row for found in listed[:_LISTED])))
    if len(listed) > _LISTED:
        say(f"These are the latest {_LISTED}. In a terminal, st-notebook list shows all.")


def _open(request: Request) -> None:
    request.state.open(*request.words(1, 1))
    show(request.state)


def _forget(request: Request) -> None:
    say(f"Forgot session {request.state.forget(*request.words(1, 1))}.")


def _subject(state: KernelState) -> Ledger:
    """The notebook's session or, while that is empty, the agent's that is on show."""
    if state.watcher is None:
        return state.ledger
    if state.ledger.tree.thoughts:
        say("This is the notebook's own session. The agent's has Download in its workbench.")
        return state.ledger
    state.watcher.refresh()
    return state.watcher.ledger


def _export(request: Request) -> None:
    name, ledger = request.required_text(), _subject(request.state)
    with ledger.lock:
        insist = None if "force" in request.given else "--force"
        notice = export(ledger.document, Path(name).expanduser(), insist)
    say(f"Wrote {name}. {notice}".rstrip())


def _load(request: Request) -> None:
    path, number = Path(request.required_text()).expanduser(), request.given.number("chain")
    chains, report = read_chains(path)
    if number is None and len(chains) > 1:
        rows = (
            (chain.number, len(chain.tree.thoughts), summary(chain.document.title or root.text))
            for chain in chains
            if (root := chain.tree.root)
        )
        say("\n".join([*report.problems(), f"{len(chains)} chains. Add --chain N to open one."]))
        tabulate(simple_table(("Chain", "Thoughts", "About"), rows))
    else:
        request.state.load(choose_chain(path, chains, number).document)
        show(request.state, None, report.problems())


def _check(request: Request) -> None:
    request.words(0, 0)
    if found := session_of(_subject(request.state)).check():
        rows = ((f.thought, f.kind, f.code, f.message) for f in found)
        tabulate(simple_table(("Thought", "Kind", "Code", "What to do"), rows))
    else:
        say("No findings.")


def _stats(request: Request) -> None:
    request.words(0, 0)
    tabulate(stats_table(session_of(_subject(request.state)).stats()))


def _context(request: Request) -> None:
    seen = session_of(_subject(request.state)).context(*request.words(0, 1))
    say("\n".join(f"{item['ref']}  {item['text']}" for item in seen) or "No thoughts yet.")


VERBS = (
    Verb(
        "new",
        "[TITLE]",
        "Start a session, or return to this kernel's session of that title",
        _new,
        (
            Flag("author", "prose", "NAME", "Who is thinking"),
            Flag("answers", "prose", "PATH", "Keep clicks and model answers in this file"),
            Flag("fresh", "nothing", "", "Start again, and ignore remembered answers"),
            Flag("strict", "nothing", "", "Refuse steps that break a rule"),
        ),
        prose=True,
    ),
    Verb("list", "", "List the stored sessions", _list),
    Verb("open", "ID", "Carry on a stored session; the start of its id will do", _open),
    Verb("forget", "ID", "Delete a stored session", _forget),
    Verb(
        "export",
        "PATH",
        f"Write the session as {', '.join(EXTENSIONS)}",
        _export,
        (Flag("force", "nothing", "", "Replace the file, even if that loses work"),),
    ),
    Verb(
        "load",
        "PATH",
        "Carry on from a session file or an agent's log",
        _load,
        (Flag("chain", "one", "N", "Which of the file's chains"),),
    ),
    Verb("check", "", "List broken rules and hints", _check),
    Verb(
        "stats", "", "Count thoughts, alternatives and tokens, and draw each layer's width", _stats
    ),
    Verb(
        "context", "[WINDOW]", "Show what a model would see: compact, normal or expanded", _context
    ),
)
