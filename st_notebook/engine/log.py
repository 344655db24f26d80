"""An append-only list of events, with the tree that they add up to."""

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
        self.tree = Tree()
        self.extend(events)

    def extend(self, events: Iterable[ev.Event]) -> None:
        """Checks and adds events from elsewhere. However many undos they hold, it rebuilds once."""
        batch = list(events)
        self.admit(len(batch))
        start = len(self.events)
        undone = {i for at, e in enumerate(batch, start) for i in self._targets(e, at)}
        if undone and start:
            fresh = Log(self.events + batch)
            self.events, self._undone, self.tree = fresh.events, fresh._undone, fresh.tree
            return
        self._undone |= undone
        for at, event in enumerate(batch, start):
            if at not in undone:
                try:
                    verify(self.tree, event)
                except ThinkError as error:
                    raise ThinkError(f"Event {at + 1} is not valid. {error}") from None
                self.tree.apply(event)
            elif isinstance(event, ev.Wrote):
                self.tree.last_number = max(self.tree.last_number, event.number)
            self.events.append(event)

    def admit(self, count: int) -> None:
        if len(self.events) + count > MAX_EVENTS:
            raise ThinkError(f"A session holds at most {MAX_EVENTS:,} events. Start a new one.")

    def append(self, event: ev.Event) -> None:
        """Adds an event that has passed `verify`."""
        if isinstance(event, ev.Undid):
            self.extend([event])
        else:
            self.tree.apply(event)
            self.events.append(event)

    @staticmethod
    def _targets(event: ev.Event, at: int) -> Sequence[int]:
        if not isinstance(event, ev.Undid):
            return ()
        if not all(0 <= index < at for index in event.events):
            raise ThinkError(f"Event {at + 1} takes back an event that is not before it.")
        return event.events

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
