"""Verbs that pick, score and take back."""

from ...engine.errors import ThinkError
from ...engine.grammar.cells import SAW
from ...engine.grammar.flags import Flag, Parsed, written
from ...engine.refs import listing, spelling
from ...engine.steps import Add, Undo
from ...engine.text import summary
from ...engine.verdict import verdict_of
from ...files.progress import progress_bar
from ...mcp.inbox import Agent
from ...page import typed
from ...page.steps import Require
from ...render.tables import scores_table
from ...session import scoring
from ...storage.session_log import SessionLog
from ..cells import attend, show
from ..given import variable
from ..output import say, tabulate
from ..state import KernelState
from ..watch import proposal_in
from .agents import has_told_an_agent, tell_once, watcher_for
from .verb import Request, Verb


def _agent_for(state: KernelState, ref: str, id: str | None) -> Agent | None:
    """An option of the notebook's own comes first, unless the pick names an agent."""
    if id is not None:
        return watcher_for(state, "That pick").named(id)
    if state.watcher is None or proposal_in(state.log, ref):
        return None
    if state.log.tree.thoughts and not state.watcher.waiting_with(ref):
        return None
    return state.watcher.addressee(ref)


def _pick(request: Request) -> None:
    state, step = request.state, typed.read_pick(request.given)
    if has_told_an_agent(state):
        return
    if step.refs and (agent := _agent_for(state, step.refs[0], request.given.get("agent"))):
        tell_once(state, agent, lambda: agent.pick(step))
        return
    log = state.log
    with log.lock:
        try:
            outcome = state.take(step)
        except ThinkError as error:
            found = [bool(proposal_in(log, ref)) for ref in step.refs]
            runs_into_prose = not step.reason and not all(found) and found[0]
            advice = " A reason goes after --reason." if runs_into_prose else ""
            raise ThinkError(f"{error}{advice}", error.code) from None
        runs, notes = state.runs.going(log), outcome.notes
        question = log.tree.thoughts.get(outcome.number or 0)
        if step.seen and question and question.choice and question.choice.outdated:
            notes.append("This --saw is for other scores or another option. Confirm, or delete it.")
        for other in state.watcher.inbox.waiting() if state.watcher else ():
            if proposal_in(other, step.refs[0]):
                id = other.header.id[:6]
                notes.append(f"That is your own question. For {other.named}, add --agent {id}.")
        if not runs and state.runs.unfinished(log):
            notes.append("The model's run is unfinished. With a model, %think resume goes on.")
    if runs:
        attend(state, runs, notes)
    else:
        show(state, outcome.number, notes)


def _add(request: Request) -> None:
    ref, text = typed.ref_and_text(request.given.lead)
    if not text:
        raise ThinkError(f"Something is missing. Write: {request.usage}")
    request.state.take(Add(ref=ref, text=text))
    say(f"Added an option: {summary(text, 60)}")


def _require(request: Request) -> None:
    ref = next(iter(request.words(0, 1)), None)
    log = request.state.log
    with log.lock:
        number = request.state.take(Require(ref=ref)).number or 0
        if ref is None:
            _require_all(log)  # what is above it: the rest has yet to run
        if (question := log.tree.thoughts.get(number)) and question.undecided:
            raise ThinkError(
                f"Thought {question.ref} awaits your pick: {listing(question)}.", "required"
            )


def _require_all(log: SessionLog) -> None:
    tree = log.tree_here()
    problems = [
        f"Thought {fault.thought}: {fault.message}" if fault.thought else fault.message
        for fault in verdict_of(tree, log.gaps(), so_far=True).faults
    ]
    problems += [
        f"Thought {thought.ref} awaits your pick: {listing(thought)}."
        for thought in tree.thoughts.values()
        if thought.is_open and thought.delegated and not thought.waived
    ]
    if problems:
        more = f" And {len(problems) - 1} more; see %think check." if problems[1:] else ""
        raise ThinkError(problems[0] + more, "required")


def _confirm(request: Request) -> None:
    request.words(1, 1)
    log = request.state.log
    with log.lock:
        outcome = request.state.take(typed.read_confirm(request.given))
        thought = log.tree.thoughts.get(outcome.number or 0)
        choice = thought.question.choice if thought else None
    again = "That has changed again since this cell confirmed it. Confirm it in a new cell."
    is_old = (choice and choice.outdated) or (thought and "old-pick" in thought.caveats)
    show(request.state, outcome.number, [again] if is_old else outcome.notes)


def _undo(request: Request) -> None:
    request.words(0, 0)
    notes = request.state.take(Undo()).notes
    show(request.state, None, notes or ["This took back a click, which stays undone."])


def _score(request: Request) -> None:
    ref, name = request.words(2, 2)
    state, given = request.state, request.given
    source = variable(request.names, name)
    with progress_bar("Scoring") as progress:
        terms = scoring.Terms(
            given.get("by"), "lower" in given, _columns(given, "max"), _columns(given, "min"), name
        )
        question = scoring.score(state.log, source, ref, terms, progress=progress)
    tabulate(scores_table(question))  # with nothing from the cells below, since it is never redrawn
    state.log.sync()
    question = state.log.tree.thoughts.get(question.number, question)
    outdated = question.choice is not None and question.choice.outdated
    advice = f"The pick is outdated. Pick again, or %think confirm {written(spelling(question))}."
    show(state, question.number, [advice] if outdated else [])


def _columns(given: Parsed, flag: str) -> list[str]:
    names = [word.removesuffix(",") for word in given.flags.get(flag, ())]
    if flag in given and not names:
        raise ThinkError(f"--{flag} needs the names of columns: --{flag} COLUMN...")
    return names


VERBS = (
    Verb(
        "pick",
        "REF...",
        "Pick proposals of one thought, best first",
        _pick,
        typed.PICK_FLAGS,
    ),
    Verb("add", "REF TEXT", "Add an option of your own to a thought", _add, verbatim=True),
    Verb(
        "require",
        "[REF]",
        "Stop Run All while that thought awaits a pick. Bare, at any such, or whatever fails check",
        _require,
    ),
    Verb(
        "confirm",
        "REF",
        "Say that an outdated pick, or a stale thought, still holds",
        _confirm,
        (SAW,),
    ),
    Verb("undo", "", "Take back the step above", _undo),
    Verb(
        "score",
        "REF VAR",
        "Score a thought's proposals from a dict, Series, DataFrame or function",
        _score,
        (
            Flag("by", "prose", "COLUMN", "The column that holds the score"),
            Flag("lower", "nothing", "", "Lower is better"),
            Flag("max", "many", "COLUMN...", "For a grid: the columns where more is better"),
            Flag("min", "many", "COLUMN...", "And those where less is"),
        ),
    ),
)
