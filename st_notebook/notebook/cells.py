"""Runs a `%%think` cell."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ..engine.errors import ThinkError
from ..engine.events import Plan
from ..engine.findings import findings_of
from ..engine.grammar.cells import read_cell
from ..engine.identity import folded
from ..engine.nodes import Thought
from ..engine.planning import Outcome
from ..engine.steps import Write
from ..engine.text import named, summary
from ..model import Run
from ..model.work import hand_over
from ..page.clicks import has_the_text, offered
from ..page.references import label_then, option_in
from ..page.renaming import renamed
from ..page.saved import memory_of
from ..session.claims import claim_from
from ..session.evidence import snapshots
from ..whatif.trying import check_unattended
from .given import Names, variable, variables_of
from .host import in_notebook
from .inside import Inside
from .page_session import PageSession
from .sent import code_to_send, show_what_is_sent
from .state import KernelState

_FINDINGS_SHOWN = ("strategy", "rethinking", "undecided")


class ShownError(ThinkError):
    """The cell's figure already says this, and will stop saying it once the run goes on."""


def run_cell(state: KernelState, names: Names, line: str, body: str) -> None:
    state.page.touch()  # so that, if it fails, its output says that it added nothing
    cell = read_cell(line, body, lambda text: _filled(text, names))
    shown = {name: variable(names, name) for name in cell.evidence}
    evidence = () if Inside.road and not Inside.road.keeps_evidence else snapshots(shown)
    claim = claim_from(cell.holds, names) if cell.holds else None
    step = replace(cell.step, evidence=evidence, claim=claim)
    if step.plan:
        _hand_over(state, names, step, step.plan)
        return
    thought, notes = _write(state, lambda: state.take(step))
    found = findings_of(thought) if thought else []
    advice = [f.message for f in found if f.code in _FINDINGS_SHOWN]
    show(state, thought.number if thought else None, [*notes, *cell.notes, *advice])


def _write(state: KernelState, take: Callable[[], Outcome]) -> tuple[Thought | None, list[str]]:
    """The thought, unless it has been undone, and notes for its author."""
    log, run = state.log, state.page.touch()
    with log.lock:
        before = next((each.step for each in run.earlier if isinstance(each.step, Write)), None)
        old = log.tree.cells.get(run.id)
        picked = old.choice.labels if old and old.choice else ()
        outcome = take()
        thought, notes = log.tree.thoughts.get(outcome.number or 0), outcome.notes
        if thought is None or outcome.thought or (result := log.built.cell(run.id)) is None:
            return None if outcome.thought else thought, notes
        was = run.last_time.follows if run.repeats and run.last_time else ""
        now = memory_of(result, log.built).follows if was else ""
        if was != now and not (run.cell.is_listed or log.built.session(log.key).begin.fresh):
            notes.append(f"This has moved: it follows “{now}”, and last time followed “{was}”.")
        edited = before is not None and folded(before.text) != folded(thought.text)
        notes += _on_picks(log, thought, picked, edited and not (before and before.source))
        if edited and before and before.plan and thought.plan:
            notes.append("The question changed, so the model starts again.")
        return thought, notes + state.greeting(thought)


def _on_picks(log: PageSession, thought: Thought, picked: Sequence[str], edited: bool) -> list[str]:
    """`picked` is what stood before its cell ran again."""
    session = log.built.session(log.key)
    if log.page.touch().cell.is_listed and not thought.choice and picked:
        return []  # the pick's own cell is marked, and for only as long as that is so
    if change := renamed(log.built, session, thought) if thought.proposals else None:
        return [f"{change}. If it is the same option, press Keep in the workbench."]
    if choice := thought.choice:
        if edited:
            return [
                f"The question has changed, and a cell below still picks {named(choice.labels)}."
            ]
        is_remembered = choice.via == "click" and not picked
        return [f"Remembered pick: {named(choice.labels)}."] if is_remembered else []
    if (click := offered(session, thought)) and (asked := click.question):
        labels = named(label_then(text, asked.listed) for text in click.options)
        if not has_the_text(asked, thought):
            was = summary(asked.text, 60)
            return [f"{labels} was picked for “{was}”. This is another question, so it is open."]
        if all(option_in(thought, text, asked.listed) for text in click.options):
            return [f"{labels} was picked here in another cell, or under other picks. It is open."]
        picked = [labels]
    return [f"The pick, {named(picked)}, is no longer listed. Pick again."] if picked else []


def _filled(text: str, names: Names) -> str:
    quote = next((quote for quote in ('"""', "'''") if quote not in text), None)
    if quote is None:
        raise ThinkError("With --format, the text can't hold both kinds of triple quote.")
    try:
        return str(eval(f"rf{quote}{text} {quote}", dict(names)))[:-1]
    except Exception as error:  # the user's own expressions
        problem = error.msg if isinstance(error, SyntaxError) else str(error)
        raise ThinkError(
            f"--format failed with {type(error).__name__}: {summary(problem, 160)}. "
            "For a literal brace, write {{ or }}."
        ) from None


def _hand_over(state: KernelState, names: Names, step: Write, asked: Plan) -> None:
    log, model = state.log, state.runs.model
    is_shown = model or asked.runs_tests or all(name in names for name in asked.variables)
    variables = prepare(state, names, asked) if is_shown else None
    thought, notes = _write(state, lambda: hand_over(log, step, model, variables))
    if thought and thought.plan and asked.runs_tests:
        state.runs.approve(thought.plan)
        try_again(state, thought.plan)
    with log.lock:
        thought = thought and log.tree.cells.get(thought.wording.cell or "", thought)
        run = state.runs.hand_over(log, thought) if thought and model else None
    if model is None:
        notes.append("The model's answers are remembered; no model is connected.")
    attend(state, [run] if run else [], notes)


def prepare(state: KernelState, names: Names, plan: Plan) -> dict[str, Any]:
    """Checks a cell's flags for a model before anything is asked, and gives what it is shown."""
    variables_of(plan, names)
    if plan.runs_tests and not Inside.road:
        check_unattended("--run")
    if plan.sees_code and not Inside.road:
        state.runs.code = code_to_send(state.what_ifs.cells_above()[0])
        show_what_is_sent(state.runs.code)
    return state.runs.shown_by(plan)


def try_again(state: KernelState, plan: Plan | None) -> None:
    try:
        state.runs.try_again(state.log, plan)
    except KeyboardInterrupt:
        raise ThinkError("Interrupted, so that test has no result.") from None


def wait_for(state: KernelState, runs: Sequence[Run]) -> bool:
    """True if it was interrupted."""
    try:
        if any(run.state == "running" for run in runs):
            state.blocking = True
            state.output.go_live()
        for run in runs:
            run.wait()
    except KeyboardInterrupt:
        for run in runs:
            run.stop()
        return True
    finally:
        state.blocking = False
    return False


def attend(state: KernelState, runs: Sequence[Run], notes: Sequence[str] = ()) -> None:
    """Draws live until the runs rest. A failure or an interrupt stops Run All, in one line.

    A cell that a click wrote doesn't wait, or the next click would have to.
    """
    if (cell := state.page.run) and cell.is_for_a_click:
        runs = [run for run in runs if run.state != "running"]
    interrupted = wait_for(state, runs)
    halted = [run for run in runs if run.state == "failed" or interrupted]
    # A figure says for itself that a run is paused, and for only as long as it is.
    quiet = ("done", "waiting") if in_notebook() else ("done",)
    lines = [
        run.message if run.state == "waiting" else f"{run.message} %think resume goes on."
        for run in runs
        if run not in halted and run.state not in quiet
    ]
    if not halted:
        show(state, None, [*notes, *lines])
        return
    problem = f"{halted[0].message} The tree is kept, and %think resume goes on."
    can_be_mended = in_notebook() and not state.editor.is_nested
    show(state, None, [*notes, *lines], problem if can_be_mended else "")
    raise (ShownError if can_be_mended else ThinkError)(problem)


def show(
    state: KernelState, focus: int | None = None, notes: Sequence[str] = (), problem: str = ""
) -> None:
    lines = list(notes)
    state.log.sync()
    if Inside.road:
        return
    try:
        lines += state.remote.settle() if state.remote else []
    except KeyboardInterrupt:
        raise ThinkError("Interrupted. The thought is kept, and so is the connection.") from None
    if state.remote and not state.remote.alive:
        state.remote = None
    page = state.page
    begun = page.built.cell(page.order.begun or "")
    newest = page.session(begun.session) if begun else state.log
    if newest is not state.log and not page.touch().cell.is_listed:
        there, here = state.log.heading, newest.heading
        lines.insert(0, f"This cell belongs to “{there}”. New cells go to “{here}”.")
    state.output.show(focus, lines, problem)
