"""An append-only list of events, with the tree that they add up to.

The list is the truth, and the tree only follows from it. Events join the list in one indivisible
step, and a tree that an interrupt has left half changed is built again before anyone reads it.
"""

from collections.abc import Iterable, Iterator, Sequence, Set

from . import events as ev
from .errors import MAX_EVENTS, ThinkError
from .text import summary
from .tree import Tree
from .validity import verify

_UNDOABLE = (ev.Wrote, ev.Edited, ev.Picked, ev.Offered, ev.Scored, ev.Waived)


class Log:
    def __init__(self, events: Iterable[ev.Event] = ()) -> None:
        self.events: list[ev.Event] = []
        self._undone: set[int] = set()
        self._tree = Tree()
        self._changing = False  # still true after a change means that it was cut short
        self.extend(events)

    @property
    def tree(self) -> Tree:
        if self._changing:
            self._tree, self._undone = _built(self.events)
            self._changing = False
        return self._tree

    def extend(self, events: Iterable[ev.Event]) -> None:
        """Checks and adds events from elsewhere: all of them, or none."""
        batch = list(events)
        self.admit(len(batch))
        tree = self.tree
        self._changing = True
        if any(isinstance(event, ev.Undid) for event in batch):
            self._tree, self._undone = _built(self.events + batch)
        else:
            for at, event in enumerate(batch, len(self.events)):
                _apply(tree, event, at)
        self.events += batch
        self._changing = False

    def admit(self, count: int) -> None:
        if len(self.events) + count > MAX_EVENTS:
            raise ThinkError(f"A session holds at most {MAX_EVENTS:,} events. Start a new one.")

    def append(self, *events: ev.Event) -> None:
        """Adds events that have passed `verify`."""
        if any(isinstance(event, ev.Undid) for event in events):
            self.extend(events)
            return
        tree = self.tree
        self._changing = True
        for event in events:
            tree.apply(event)
        self.events += events
        self._changing = False

    def standing(self, start: int = 0) -> Iterator[tuple[int, ev.Event]]:
        """The events not taken back, with their positions."""
        for at in range(start, len(self.events)):
            if at not in self._undone and not isinstance(self.events[at], ev.Undid):
                yield at, self.events[at]

    def last_step(self) -> int | None:
        """The position of the latest step that a person took and has not taken back."""
        for at in reversed(range(len(self.events))):
            event = self.events[at]
            if event.via in ev.PERSON and isinstance(event, _UNDOABLE) and at not in self._undone:
                return at
        return None

    def undo(self, author: str, via: ev.Via) -> ev.Undid:
        """Takes back the person's last step, and whatever others built on it that can't stand."""
        target = self.last_step()
        if target is None:
            raise ThinkError("There is nothing of yours to undo.")
        return ev.Undid(events=(target, *self.dependents({target})), author=author, via=via)

    def dependents(self, targets: Set[int]) -> list[int]:
        """The positions of events that can't stand without those at `targets`."""
        dropped = []
        if any(at not in targets for at, _ in self.standing(min(targets))):
            trial = Tree()
            for at, event in self.standing():
                try:
                    if at not in targets:
                        verify(trial, event)
                        trial.apply(event)
                except ThinkError:
                    dropped.append(at)
        return dropped


def _built(events: Sequence[ev.Event]) -> tuple[Tree, set[int]]:
    """The tree, and the positions taken back. However many undos there are, it builds once."""
    undone: set[int] = set()
    for at, event in enumerate(events):
        if isinstance(event, ev.Undid):
            if not all(0 <= index < at for index in event.events):
                raise ThinkError(f"Event {at + 1} takes back an event that is not before it.")
            undone.update(event.events)
    tree = Tree()
    for at, event in enumerate(events):
        if at not in undone:
            _apply(tree, event, at)
        elif isinstance(event, ev.Wrote):
            tree.last_number = max(tree.last_number, event.number)
    return tree, undone


def _apply(tree: Tree, event: ev.Event, at: int) -> None:
    try:
        verify(tree, event)
    except ThinkError as error:
        raise ThinkError(f"Event {at + 1} is not valid. {error}") from None
    tree.apply(event)


def describe(event: ev.Event) -> str:
    """An event in a few words, as the object of a sentence."""
    match event:
        case ev.Wrote():
            return f"thought {event.number}: {summary(event.text, 60)}"
        case ev.Edited():
            return f"the edit of thought {event.number}"
        case ev.Picked():
            return f"the pick of {', '.join(event.proposals)}"
        case ev.Offered():
            return f"the option added to thought {event.thought}"
        case ev.Scored():
            return f"the scores of thought {event.thought}"
        case ev.Noted():
            return f"the note: {summary(event.text, 60)}"
        case ev.Waived():
            return f"leaving thought {event.thought} to the agent"
        case ev.Undid():
            return "an undo"
        case _:
            return "a reply"
