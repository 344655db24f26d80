"""Verbs that pick, score and take back."""

from contextlib import suppress

from ... import scoring
from ...engine import events as ev
from ...engine.errors import MAX_PROPOSALS, ThinkError
from ...engine.grammar.flags import Flag
from ...engine.refs import find_proposal, find_question, listing
from ...engine.text import summary
from ...ledger import Ledger
from ...progress import progress_bar
from ...render.tables import scores_table
from ..cells import attend, show, variable
from ..output import say, tabulate
from ..state import KernelState
from ..watch import waiting_question
from .verb import Request, Verb


def _agent_for(state: KernelState, ref: str) -> Ledger | None:
    if state.watcher is None:
        return None
    for ledger in state.watcher.waiting():
        with ledger.lock, suppress(ThinkError):
            if find_proposal(ledger.tree, ref).thought is waiting_question(ledger):
                return ledger
    return None if state.ledger.tree.thoughts else state.watcher.ledger


def _is_proposal(ledger: Ledger, ref: str) -> bool:
    try:
        find_proposal(ledger.tree, ref)
    except ThinkError:
        return False
    return True


def _pick(request: Request) -> None:
    state, refs = request.state, request.words(1, MAX_PROPOSALS)
    refs = [ref for word in refs if (ref := word.removesuffix(","))]
    reason = request.given.get("reason") or ""
    if refs and (agent := _agent_for(state, refs[0])):
        picks = agent.pick(refs, reason).picks
        say(f"Picked for the agent: {', '.join(summary(pick.label, 40) for pick in picks)}.")
        return
    ledger = state.ledger
    with ledger.lock:
        try:
            question = ledger.pick(refs, reason)
        except ThinkError as error:
            found = [_is_proposal(ledger, ref) for ref in refs]
            runs_into_prose = not reason and not all(found) and found[0]
            raise ThinkError(
                f"{error}{' A reason goes after --reason.' * runs_into_prose}"
            ) from None
        notes = state.sitting.memory.check_references(question, refs)
        if question.choice and question.choice.remembered:
            notes.append("A remembered click changed this pick. Run the cell again to insist.")
        runs = [run for run in ledger.runs.values() if run.state == "running"]
    if runs:
        attend(state, runs, notes)
    else:
        show(state, question.number, notes)


def _require(request: Request) -> None:
    (ref,) = request.words(1, 1)
    with request.state.ledger.lock:
        question = find_question(request.state.ledger.tree, ref)
        if question.undecided:
            raise ThinkError(f"Thought {question.ref} awaits your pick: {listing(question)}.")


def _undo(request: Request) -> None:
    request.words(0, 0)
    state = request.state
    ledger, memory = state.ledger, state.sitting.memory
    with ledger.lock:
        if memory.already_done("undo"):
            note = "Last time this took back a click, which stays undone. Run again to undo more."
        else:
            at = ledger.log.last_step()
            note = f"Took back {ledger.undo()}"
            event = ledger.log.events[at or 0]
            if event.via == "click" and (about := ledger.tree.thoughts.get(ev.subject(event) or 0)):
                memory.did(about, "undo")
    show(state, None, [note])


def _score(request: Request) -> None:
    ref, name = request.words(2, 2)
    state, given = request.state, request.given
    source = variable(request.names, name)
    with progress_bar("Scoring") as progress:
        question = scoring.score(
            state.ledger, source, ref, given.get("by"), "lower" in given, progress=progress
        )
    tabulate(scores_table(question))
    outdated = question.choice is not None and question.choice.outdated
    show(state, question.number, ["The scores have changed since the pick."] * outdated)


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
