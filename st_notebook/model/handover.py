"""Hands a thought to a model, whether its step is new, run again, edited or remembered."""

from difflib import SequenceMatcher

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
        if work and before and _question(before) != _question(thought.wording):
            resting = ledger.log.dependents(work)
            built = [ledger.log.events[at] for at in resting]
            if any(isinstance(event, ev.Wording) for event in built):
                notes.append("Your later thoughts build on the model's earlier work, so it stays.")
            elif _is_slight(before, thought.wording) and _has_picked(thought, built):
                notes.append("A slight edit, so your picks stay. To ask afresh, use a new cell.")
            else:
                undone = tuple(sorted([*work, *resting]))
                ledger.add(ev.Undid(events=undone, author=model.name, via="model"))
                notes.append("The question changed, so the model starts again.")
        run = Run(ledger, thought.number, model, brief)
        remembered = work and before is None
        return run.review() if remembered else run.resume(), notes


def _question(wording: ev.Wording) -> tuple[object, ...]:
    return wording.text, wording.proposals, wording.count


def _is_slight(old: ev.Wording, new: ev.Wording) -> bool:
    """As when a typo is fixed."""
    alike = SequenceMatcher(None, old.text, new.text).quick_ratio() >= 0.95
    return alike and _question(old)[1:] == _question(new)[1:]


def _has_picked(root: Thought, built: list[ev.Event]) -> bool:
    among_its_work = any(event.via in ev.PERSON for event in built)
    return among_its_work or (root.choice is not None and root.choice.by_person)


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
