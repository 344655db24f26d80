"""Runs a `%%think` cell."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..engine.errors import ThinkError, quoted, suggest
from ..engine.findings import findings_of
from ..engine.grammar.cells import Auto, read_cell
from ..engine.steps import Step, known_as
from ..engine.text import summary
from ..ledger import Running
from .state import KernelState

Names = Mapping[str, Any]
_HINTS_SHOWN = ("rethinking", "undecided")


def variable(names: Names, name: str) -> Any:
    if not name.isidentifier():
        raise ThinkError(f"{quoted(name)} is not a name. Assign it to a variable, and give that.")
    if name not in names:
        own = [known for known in names if not known.startswith("_")]
        advice = suggest(name, own)
        near = advice if advice.startswith("Did") else "Run the cell that sets it first."
        raise ThinkError(f"There is no variable {quoted(name)}. {near}")
    return names[name]


def run_cell(state: KernelState, names: Names, line: str, body: str, cell_id: str | None) -> None:
    cell = read_cell(line, body, cell_id, lambda text: _filled(text, names))
    with state.home_of(cell_id) as away:
        if cell.auto:
            _hand_over(state, names, cell.step, cell.auto, away)
            return
        thought, notes = state.ledger.write(cell.step)
        findings = [f for f in findings_of(thought) if f.kind == "rule" or f.code in _HINTS_SHOWN]
        notes += [*cell.notes, *(finding.message for finding in findings), *state.greeting(thought)]
        show(state, thought.number, away + notes)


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


def _hand_over(state: KernelState, names: Names, step: Step, auto: Auto, away: list[str]) -> None:
    from ..model.handover import hand_over
    from ..model.plans import Brief

    ledger = state.ledger
    old = known_as(ledger.tree, step)
    before = old.wording if old else None
    if state.model is None and not old and state.sitting.memory.has_run(step):
        thought, notes = ledger.write(step)
        show(state, None, [*notes, "The model's answers are remembered; no model is connected."])
        return
    model = state.require_model()
    brief = Brief(auto.plan, auto.rounds, {name: variable(names, name) for name in auto.variables})
    thought, notes = ledger.write(step)
    notes += state.greeting(thought)
    run, more = hand_over(ledger, thought, before, model, brief)
    attend(state, [run], away + notes + more)


def attend(state: KernelState, runs: Sequence[Running], notes: Sequence[str] = ()) -> None:
    """Draws live until the runs rest. A failure or an interrupt stops Run All, in one line."""
    interrupted = False
    try:
        state.blocking = True
        state.sitting.output.go_live()
        for run in runs:
            run.wait()
    except KeyboardInterrupt:
        interrupted = True
        for run in runs:
            run.stop()
    finally:
        state.blocking = False
    halted = [run for run in runs if run.state == "failed" or interrupted]
    lines = [
        run.message + " %think resume goes on." * (run.state in ("stopped", "blocked"))
        for run in runs
        if run not in halted and run.state != "done"
    ]
    show(state, None, [*notes, *lines])
    if halted:
        raise ThinkError(f"{halted[0].message} The tree is kept, and %think resume goes on.")


def show(state: KernelState, focus: int | None = None, notes: Sequence[str] = ()) -> None:
    lines = list(notes)
    try:
        lines += state.remote.settle() if state.remote else []
    except KeyboardInterrupt:
        raise ThinkError("Interrupted. The thought is kept, and so is the connection.") from None
    if state.remote and not state.remote.alive:
        state.remote = None
    state.sitting.output.show(focus, lines)
