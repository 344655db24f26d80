"""Hands a thought to a model, whether its step is new, run again, edited or remembered."""

from ..engine import events as ev
from ..engine.nodes import Thought
from ..ledger import Ledger
from .plans import Brief
from .run import Run
from .settings import Model


def hand_over(
    ledger: Ledger, thought: Thought, before: ev.Wording | None, model: Model, brief: Brief
) -> tuple[Run, list[str]]:
    """Starts the run in the background. `before` is the thought's wording, if it had one."""
    notes = []
    with ledger.lock:
        if earlier := ledger.runs.get(thought.number):
            earlier.stop()
        work = _work(ledger, thought)
        if (
            work
            and before
            and (before.text, before.proposals) != (thought.text, thought.wording.proposals)
        ):
            resting = ledger.log.dependents(work)
            if any(isinstance(ledger.log.events[at], ev.Wording) for at in resting):
                notes.append("Your later thoughts build on the model's earlier work, so it stays.")
            else:
                undone = tuple(sorted([*work, *resting]))
                ledger.add(ev.Undid(events=undone, author=model.name, via="model"))
                notes.append("The question changed, so the model starts again.")
        run = Run(ledger, thought.number, model, brief)
        remembered = work and before is None
        return run.review() if remembered else run.resume(), notes


def _work(ledger: Ledger, root: Thought) -> set[int]:
    """Where the log holds the thoughts and options that a model made for `root`."""
    return {
        at
        for at, event in ledger.log.standing()
        if (isinstance(event, ev.Wrote) and event.run == root.number)
        or (
            isinstance(event, ev.Offered | ev.Picked)
            and event.via == "model"
            and ev.subject(event) == root.number
        )
    }
