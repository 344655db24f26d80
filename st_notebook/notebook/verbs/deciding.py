"""Verbs that pick, score and take back."""

from contextlib import suppress

from ... import scoring
from ...engine import events as ev
from ...engine.errors import MAX_PROPOSALS, ThinkError
from ...engine.flags import Flag
from ...engine.refs import find_proposal, find_question, listing
from ...engine.text import summary
from ...ledger import Ledger
from ...progress import progress_bar
from ...render.tables import scores_table
from ..cells import attend, show, variable
from ..desk import Desk
from ..screen import say, tabulate
from ..watch import waiting_question
from .verb import Request, Verb


def _agent_for(desk: Desk, ref: str) -> Ledger | None:
    if desk.watcher is None:
        return None
    for ledger in desk.watcher.waiting():
        with ledger.lock, suppress(ThinkError):
            if find_proposal(ledger.tree, ref).thought is waiting_question(ledger):
                return ledger
    return None if desk.ledger.tree.thoughts else desk.watcher.ledger


def _is_proposal(ledger: Ledger, ref: str) -> bool:
    try:
        find_proposal(ledger.tree, ref)
    except ThinkError:
        return False
    return True


def _pick(request: Request) -> None:
    desk, refs = request.desk, request.words(1, MAX_PROPOSALS)
    refs = [ref for word in refs if (ref := word.removesuffix(","))]
    reason = request.given.get("reason") or ""
    if refs and (agent := _agent_for(desk, refs[0])):
        picks = agent.pick(refs, reason).picks
        say(f"Picked for the agent: {', '.join(summary(pick.label, 40) for pick in picks)}.")
        return
    ledger = desk.ledger
    with ledger.lock:
        try:
            question = ledger.pick(refs, reason)
        except ThinkError as error:
            found = [_is_proposal(ledger, ref) for ref in refs]
            runs_into_prose = not reason and not all(found) and found[0]
            raise ThinkError(
                f"{error}{' A reason goes after --reason.' * runs_into_prose}"
            ) from None
        notes = desk.sitting.memory.check_references(question, refs)
        if question.choice and question.choice.remembered:
            notes.append("A remembered click changed this pick. Run the cell again to insist.")
        runs = [run for run in ledger.runs.values() if run.state == "running"]
    if runs:
        attend(desk, runs, notes)
    else:
        show(desk, question.number, notes)


def _require(request: Request) -> None:
    (ref,) = request.words(1, 1)
    with request.desk.ledger.lock:
        question = find_question(request.desk.ledger.tree, ref)
        if question.undecided:
            raise ThinkError(f"Thought {question.ref} awaits your pick: {listing(question)}.")


def _undo(request: Request) -> None:
    request.words(0, 0)
    desk = request.desk
    ledger, memory = desk.ledger, desk.sitting.memory
    with ledger.lock:
        if memory.already_done("undo"):
            note = "Last time this took back a click, which stays undone. Run again to undo more."
        else:
            at = ledger.log.last_step()
            note = f"Took back {ledger.undo()}"
            event = ledger.log.events[at or 0]
            if event.via == "click" and (about := ledger.tree.thoughts.get(ev.subject(event) or 0)):
                memory.did(about, "undo")
    show(desk, None, [note])


def _score(request: Request) -> None:
    ref, name = request.words(2, 2)
    desk, given = request.desk, request.given
    source = variable(request.names, name)
    with progress_bar("Scoring") as progress:
        question = scoring.score(
            desk.ledger, source, ref, given.get("by"), "lower" in given, progress=progress
        )
    tabulate(scores_table(question))
    outdated = question.choice is not None and question.choice.outdated
    show(desk, question.number, ["The scores have changed since the pick."] * outdated)


VERBS = (
    Verb(
        "pick",
        "REF...",
        "Pick proposals of one thought, best first",
        _pick,
        (Flag("reason", "prose", "TEXT", "Why, in plain words"),),
    ),
    Verb("require", "REF", "Stop Run All while that thought awaits a pick", _require),
    Verb("undo", "", "Take back your last step", _undo),
    Verb(
        "score",
        "REF VAR",
        "Score a thought's proposals from a dict, Series, DataFrame or function",
        _score,
        (
            Flag("by", "prose", "COLUMN", "The column that holds the score"),
            Flag("lower", "nothing", "", "Lower is better"),
        ),
    ),
)
