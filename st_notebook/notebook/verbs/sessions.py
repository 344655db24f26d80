"""Verbs that start, find, save and describe sessions."""

from dataclasses import replace
from pathlib import Path

from ...engine.errors import ThinkError
from ...engine.grammar.flags import Flag
from ...engine.log import Log
from ...engine.text import plural, printable, summary
from ...files import finding
from ...files.account import gap_lines
from ...files.exports import EXTENSIONS, export
from ...files.session_json import Document
from ...files.sources import choose_chain, read_chains
from ...model.situation import picks_seen
from ...page import typed
from ...page.steps import Begin
from ...render.tables import RenderedTable, simple_table, stats_table
from ...session.api import session_of
from ...storage.forgetting import erase, forget
from ...storage.session_log import SessionLog
from ...storage.store import LIST_COLUMNS
from ..cells import show
from ..editor import Page
from ..output import say, tabulate
from ..page_session import PageSession
from ..running import CellRun
from ..state import KernelState
from .verb import Request, Verb

_LISTED = 50
_FORCE = Flag("force", "nothing", "", "Replace the file, even if that loses work")


def _begin(
    page: Page, step: Begin, history: Log | None = None, answers: str | None = None
) -> PageSession:
    """`history` is the whole of a session that is opened or loaded."""
    with page.lock:
        if answers:
            page.storage.journal(step.title, answers)  # so that a bad file changes nothing
        log, is_its_start = page.begin(step, history)
        if is_its_start or answers:
            log.begin_again(step, answers)
        return log


def _new(request: Request) -> None:
    step = typed.read_new(request.given)
    log = _begin(request.state.page, step, answers=request.given.get("answers"))
    title = f" “{summary(step.title)}”" if step.title else ""
    count = len(log.tree.thoughts)
    say(f"Back in session{title}: {plural(count, 'thought')}." if count else f"New session{title}.")


def _list(request: Request) -> None:
    request.words(0, 0)
    listed = request.state.store.sessions(most=_LISTED + 1)
    if not listed:
        say("No sessions are stored yet.")
        return
    tabulate(simple_table(LIST_COLUMNS, map(request.state.store.row, listed[:_LISTED])))
    if len(listed) > _LISTED:
        say(f"These are the latest {_LISTED}. In a terminal, st-notebook list shows all.")


def _carrying_on(request: Request, document: Document, history: Log | None = None) -> Begin:
    """`log` is the part of the document's that counts, if not all of it does."""
    history = history or document.log
    return Begin(
        title=document.title,
        author=typed.author_of(request.given),
        strict=document.strict,
        id=document.id,
        base=tuple(event for _, event in history.standing()),
        last_number=history.tree.last_number,
        gaps=document.gaps,
    )


def _session_to_return_to(page: Page, run: CellRun, id: str) -> PageSession | None:
    """The session above that is the stored one. If it has only part of that, the store is read.

    But a cell that returned last time is being run on the way to the rest, and returns again.
    """
    has_returned = run.last_time is not None and run.cell.memory.opened is None
    for log in map(page.session, page.here().sessions):
        is_it = log.header.id == id and not log.is_behind
        will_be = has_returned and log.writer is not None and log.writer.may_join(id)
        if is_it or will_be:
            return log
    return None


def _open(request: Request) -> None:
    state, page = request.state, request.state.page
    run, name = page.touch(), request.required_text()
    memory = run.cell.memory
    try:
        header = state.store.find(name).header
    except ThinkError:
        if memory.digest not in page.storage.bases:  # as on another machine
            raise
        _begin(page, page.storage.bases[memory.digest])
    else:
        if above := _session_to_return_to(page, run, header.id):
            author = typed.author_of(request.given)
            _begin(page, Begin(returns=above.key, author=author, strict=header.strict))
        else:
            stored = SessionLog.stored(state.store, header.id).document
            # Where the page is known, its cells below give again what they added last time.
            is_ours = run.cell.is_listed and header.notebook == page.storage.notebook
            is_known = is_ours and memory.opened is not None
            run.note(opened=(length := memory.opened if is_known else len(stored.log.events)))
            _begin(page, _carrying_on(request, stored, Log(stored.log.events[:length])), stored.log)
    show(state)


def _forget(request: Request) -> None:
    state, page = request.state, request.state.page
    state.store.write_waiting()  # or it might put some of the session back
    found = state.store.find(request.required_text())
    header = found.header
    with page.lock:
        forget(state.store, header)
        here = [log for log in page.sessions.values() if log.header.id == header.id]
        for log in here:
            if log.writer:
                log.writer.close()
            page.drop(log.key)
        page.storage.forget(header.title)
        page.read_journals(page.sessions)
        erase(state.store)
    say(f"Forgot session {header.id}.")
    if here:
        say("Its cells no longer count. Delete them, or they write it again when they run.")
    alike = {"title": header.title} if header.title else {"title": "", "folder": header.folder}
    others = state.store.sessions(-1, 0, **alike)
    if ids := [
        f"{other.header.id} ({Path(other.header.notebook or other.header.folder).name})"
        for other in others
        if header.title or other.opening == found.opening
    ]:
        what = "title" if header.title else "first thought"
        say(f"Still stored, with the same {what}: {', '.join(ids)}.")


def _subject(state: KernelState) -> SessionLog:
    """The notebook's session or, while that is empty, the agent's that is on show."""
    state.log.sync()
    if state.watcher is None:
        return state.log
    if state.log.tree.thoughts:
        say("This is the notebook's own session. The agent's has Download in its workbench.")
        return state.log
    return state.watcher.in_view() or state.log


def _export(request: Request) -> None:
    name, log = request.required_text(), _subject(request.state)
    with log.lock:
        insist = None if "force" in request.given else "--force"
        history, code = "history" in request.given, "code" in request.given
        document = log.for_export(code)
        notice = export(document, Path(name).expanduser(), insist, history, code)
    say("\n".join([f"Wrote {name}. {notice}".rstrip(), *gap_lines(document.gaps)]))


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
        document = choose_chain(path, chains, number).document
        gaps = (replace(gap, message=f"In {path.name}, {gap.message}") for gap in document.gaps)
        document = replace(document, gaps=tuple(gaps))
        _begin(request.state.page, _carrying_on(request, document), document.log)
        show(request.state, None, report.problems())


def _check(request: Request) -> None:
    request.words(0, 0)
    log = _subject(request.state)
    with log.lock:
        found = log.document.verdict.findings
    if found:
        rows = ((f.thought or "", f.kind, f.code, f.message) for f in found)
        tabulate(simple_table(("Thought", "Kind", "Code", "What to do"), rows))
    else:
        say("No findings.")


def _stats(request: Request) -> None:
    request.words(0, 0)
    tabulate(stats_table(session_of(_subject(request.state)).stats()))


def _context(request: Request) -> None:
    log = _subject(request.state)
    with log.lock:
        seen, newest = session_of(log).context(*request.words(0, 1)), log.tree.newest
        picks = picks_seen(newest, next(iter(newest.picks), newest)) if newest else []
    lines = [*(f"{item['ref']}  {item['text']}" for item in seen), *(f"Picked: {p}" for p in picks)]
    say("\n".join(lines) or "No thoughts yet.")


def _compare(request: Request) -> None:
    from ...comparing import reports, slides

    comparison = reports.Comparison.of([Path(word) for word in request.words(1, 10_000)])
    if out := request.given.get("out"):
        slides.write(
            comparison, Path(out).expanduser(), None if "force" in request.given else "--force"
        )
        say(f"Wrote {out}.")
    text = "\n".join([reports.as_text(comparison), *map(printable, comparison.problems)])
    tabulate(RenderedTable(slides.as_html(comparison), text))


def _find(request: Request) -> None:
    text, *paths = request.words(1, 10_000)
    notes: list[str] = []
    hits = [*finding.find(text, [*map(Path, paths)], notes.append)]
    if hits[_LISTED:]:
        notes.append(f"And {len(hits) - _LISTED:,} more, which st-notebook find lists.")
    found = [*map(finding.as_text, hits[:_LISTED])] or ["No thought has all of those words."]
    say("\n\n".join(["In the files as they were last saved:", *found, *notes]))


VERBS = (
    Verb(
        "new",
        "[TITLE]",
        "Start a session, or return to one above of that title",
        _new,
        typed.NEW_FLAGS,
        prose=True,
    ),
    Verb("list", "", "List the stored sessions", _list),
    Verb(
        "open",
        "ID",
        "Carry on a stored session, by title or the start of its id",
        _open,
        (typed.AUTHOR,),
        prose=True,
    ),
    Verb("forget", "ID", "Delete a stored session", _forget),
    Verb(
        "export",
        "PATH",
        f"Write the session as {', '.join(EXTENSIONS)}",
        _export,
        (
            _FORCE,
            Flag("history", "nothing", "", "In .json, add deleted thoughts and earlier wordings"),
            Flag("code", "nothing", "", "In .html, add the code cells above, folded"),
        ),
    ),
    Verb(
        "load",
        "PATH",
        "Carry on from a session file, a saved notebook or an agent's log",
        _load,
        (Flag("chain", "one", "N", "Which of the file's chains"), typed.AUTHOR),
    ),
    Verb(
        "compare",
        "PATH...",
        "Line up the same question across notebooks, session files and folders",
        _compare,
        (Flag("out", "one", "FILE", "Write a .html page, or a .csv of the picks"), _FORCE),
    ),
    Verb(
        "find",
        "TEXT [PATH...]",
        "Find decisions by their words, in saved notebooks and session files",
        _find,
    ),
    Verb("check", "", "List what can't be vouched for, broken rules and hints", _check),
    Verb(
        "stats", "", "Count thoughts, alternatives and tokens, and draw each layer's width", _stats
    ),
    Verb(
        "context", "[WINDOW]", "Show what a model would see: compact, normal or expanded", _context
    ),
)
