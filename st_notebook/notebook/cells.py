"""Runs a `%%think` cell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from IPython.core.getipython import get_ipython

from ..engine.errors import ThinkError, quoted, suggest
from ..engine.events import Plan
from ..engine.findings import findings_of
from ..engine.grammar.cells import read_cell
from ..engine.identity import folded
from ..engine.nodes import Thought
from ..engine.planning import Outcome
from ..engine.steps import Write
from ..engine.text import named, summary
from ..model import Run
from ..model.prose import code_in
from ..model.run import work_of
from ..model.work import hand_over
from ..page.clicks import has_the_text, offered
from ..page.references import label_then, option_in
from ..page.renaming import renamed
from ..page.saved import memory_of
from ..session.claims import claim_from
from ..session.evidence import snapshots
from .host import in_notebook
from .inside import Inside
from .page_session import PageSession
from .state import KernelState

Names = Mapping[str, Any]
_FINDINGS_SHOWN = ("strategy", "rethinking", "undecided")


class ShownError(ThinkError):
    """The cell's figure already says this, and will stop saying it once the run goes on."""


def variable(names: Names, name: str) -> Any:
    if not name.isidentifier():
        raise ThinkError(f"{quoted(name)} is not a name. Assign it to a variable, and give that.")
    if name not in names:
        own = [known for known in names if not known.startswith("_")]
        advice = suggest(name, own)
        near = advice if advice.startswith("Did") else "Run the cell that sets it first."
        raise ThinkError(f"There is no variable {quoted(name)}. {near}")
    return names[name]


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
    is_shown = model or all(name in names for name in asked.variables)
    variables = {name: variable(names, name) for name in asked.variables} if is_shown else None
    with log.lock:
        thought, notes = _write(state, lambda: hand_over(log, step, model, variables))
        run = state.runs.hand_over(log, thought) if thought and model else None
    if model is None:
        notes.append("The model's answers are remembered; no model is connected.")
    attend(state, [run] if run else [], notes)


def attend(state: KernelState, runs: Sequence[Run], notes: Sequence[str] = ()) -> None:
    """Draws live until the runs rest. A failure or an interrupt stops Run All, in one line."""
    interrupted = False
    try:
        if any(run.state == "running" for run in runs):
            state.blocking = True
            state.output.go_live()
        for run in runs:
            run.wait()
    except KeyboardInterrupt:
        interrupted = True
        for run in runs:
            run.stop()
    finally:
        state.blocking = False
    halted = [run for run in runs if run.state == "failed" or interrupted]
    # A figure says for itself that a run is paused, and for only as long as it is.
    quiet = ("done", "waiting") if in_notebook() else ("done",)
    lines = [
        run.message if run.state == "waiting" else f"{run.message} %think resume goes on."
        for run in runs
        if run not in halted and run.state not in quiet
    ]
    if not halted:
        show(state, None, [*notes, *lines, *_write_tests(state, runs)])
        return
    problem = f"{halted[0].message} The tree is kept, and %think resume goes on."
    can_be_mended = in_notebook() and not state.editor.is_nested
    show(state, None, [*notes, *lines], problem if can_be_mended else "")
    raise (ShownError if can_be_mended else ThinkError)(problem)


def _write_tests(state: KernelState, runs: Sequence[Run]) -> list[str]:
    """A test that has just come goes into a new cell. Only the person ever runs it."""
    thought, shell = state.log.tree.newest, get_ipython()
    for run in (run for run in runs if run.state == "done" and run.tokens):
        errand, root = work_of(run).errand, work_of(run).root
        kind = errand.act if errand else root and root.plan and root.plan.name
        if kind == "test" and thought and shell and (code := code_in(thought.text)):
            who = summary(thought.author, 60)
            shell.set_next_input(f"# {who} wrote this test. Read it before you run it.\n{code}")
            return ["The test is in the next cell. It has not been run."]
    return []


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
