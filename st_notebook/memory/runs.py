"""A model's work as events that can be laid down again under the same cell, whatever its number."""

from collections.abc import Sequence
from dataclasses import replace

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.log import Log
from ..engine.nodes import Thought, path_up
from ..ledger import Ledger


def portable_run(log: Log, root: Thought) -> tuple[ev.Event, ...]:
    """What the run begun at `root` made, and the picks among it, with `root` as thought 1."""
    numbers = {root.number: 1}
    start = next(
        at
        for at in reversed(range(len(log.events)))
        if isinstance(event := log.events[at], ev.Wrote) and event.number == root.number
    )
    kept: list[ev.Event] = []
    for _, event in log.standing(start + 1):
        if isinstance(event, ev.Wrote) and event.run == root.number:
            # A person's cell in the middle of the run is not part of it: step over it.
            parents = (
                next((n for n in path_up(parent) if n.thought.number in numbers), root)
                for parent in log.tree.thoughts[event.number].parents
            )
            refs = tuple(dict.fromkeys(parent.ref for parent in parents))
            numbers[event.number] = len(numbers) + 1
            kept.append(replace(event, parents=refs, estimate=None))
        elif ev.subject(event) == root.number:
            if event.via == "model" and isinstance(event, ev.Spent | ev.Scored):
                kept.append(event)
        elif ev.subject(event) in numbers and event.via in ("model", "click"):
            kept.append(event)
    return tuple(replace(ev.renumbered(event, numbers), remembered=False) for event in kept)


def replay_run(ledger: Ledger, root: int, events: Sequence[ev.Event]) -> bool:
    """Whether all of it could be applied."""
    numbers = {1: root}
    line = ledger.tree.thoughts[root].branch
    try:
        for event in events:
            if isinstance(event, ev.Wrote):
                numbers[event.number] = ledger.tree.last_number + 1
            placed = replace(ev.renumbered(event, numbers), remembered=True)
            if isinstance(placed, ev.Wrote) and placed.line == ev.MAIN:
                placed = replace(placed, line=line)
            ledger.add(placed)
    except (ThinkError, KeyError, ValueError, IndexError):
        return False
    return True
