"""An append-only list of events, with the tree that they add up to.

The list is the truth, and the tree only follows from it. Events join the list in one indivisible
step, and a tree that an interrupt has left half changed is built again before anyone reads it.

The tree comes from the events that *stand*: those that no later one has undone or replaced. Tokens
spent and a server's replies are facts beside the tree, which neither of those two takes away.
"""

from collections.abc import Iterable, Iterator, Sequence, Set

from . import events as ev
from .errors import MAX_EVENTS, ThinkError
from .reversal import Reversal, reversal_of
from .text import summary
from .tree import Tree
from .validity import verify

_UNDOABLE = (ev.Wrote, ev.Edited, ev.Picked, ev.Offered, ev.Scored, ev.Waived, ev.Confirmed)
_TAKING_BACK = (ev.Undid, ev.Replaced)
_BESIDE = (ev.Spent, ev.Echoed)


class Log:
    def __init__(self, events: Iterable[ev.Event] = ()) -> None:
        self.events: list[ev.Event] = []
        self.undos: list[int] = []  # their positions
        self._standing: list[int] = []  # positions in `events`, in the order that they apply
        self._tree = Tree()
        self._reversals: dict[int, Reversal | None] = {}  # by position
        self._changing = False  # still true after a change means that it was cut short
        self.extend(events)

    @property
    def tree(self) -> Tree:
        if self._changing:
            self._tree, self._standing, self._reversals = *_built(self.events), {}
            self._changing = False
        return self._tree

    def extend(self, events: Iterable[ev.Event], checked: bool = False) -> None:
        """Adds all of these events, or none. They are verified, unless `check` has seen them."""
        batch = list(events)
        self.admit(len(batch))
        tree = self.tree
        self._changing = True
        if any(isinstance(event, _TAKING_BACK) for event in batch):
            if reverse := self._reversal_for(batch):
                reverse()
                self._standing.pop()
            else:
                self._tree, self._standing, self._reversals = *_built(self.events + batch), {}
            added = enumerate(batch, len(self.events))
            self.undos += [at for at, event in added if isinstance(event, ev.Undid)]
        else:
            for at, event in enumerate(batch, len(self.events)):
                if checked and event.via in ev.PERSON:
                    self._reversals[at] = reversal_of(tree, event)
                if checked and event.via != "search":
                    tree.apply(event)
                else:
                    _apply(tree, event, at)
                if not isinstance(event, _BESIDE):
                    self._standing.append(at)
        self.events += batch
        self._changing = False

    def _reversal_for(self, batch: Sequence[ev.Event]) -> Reversal | None:
        undo, last = batch[0], self._standing[-1:]
        if len(batch) == 1 and last and isinstance(undo, ev.Undid) and [*undo.events] == last:
            return self._reversals.pop(last[0], None)
        return None

    def admit(self, count: int) -> None:
        if len(self.events) + count > MAX_EVENTS:
            raise ThinkError(
                f"A session holds at most {MAX_EVENTS:,} events. Start a new one.", "limit"
            )

    def check(self, events: Sequence[ev.Event]) -> None:
        """Refuses one step's events before anything has changed, in words fit for its author."""
        tree = self.tree
        self.admit(len(events))
        for event in events:
            # These build on others of the same step. A search's are verified as they are added.
            is_on_new = (
                isinstance(event, ev.Handed | ev.Flagged) and event.thought > tree.last_number
            )
            if not (is_on_new or event.via == "search"):
                verify(tree, event)

    def standing(self) -> Iterator[tuple[int, ev.Event]]:
        """The events that make the tree, in order, with their positions."""
        _ = self.tree
        return ((at, self.events[at]) for at in self._standing)

    def changes_to(self, wanted: Sequence[ev.Event], author: str) -> list[ev.Event]:
        """The fewest events to add, so that just those `wanted` stand."""
        now = [event for _, event in self.standing()]
        start = _in_common(now, wanted)
        if start == len(now) and not self._skips_numbers(wanted[start:]):
            return list(wanted[start:])
        end = _in_common(now[start:][::-1], wanted[start:][::-1])
        fresh = wanted[start : len(wanted) - end]
        change = ev.Replaced(start=start, stop=len(now) - end, count=len(fresh), author=author)
        return [change, *fresh]

    def _skips_numbers(self, events: Sequence[ev.Event]) -> bool:
        """Whether one of these takes a number that an undo has retired."""
        return any(isinstance(e, ev.Wrote) and e.number <= self.tree.last_number for e in events)

    def last_step(self) -> int | None:
        """The position of the latest step that a person took and has not taken back."""
        _ = self.tree
        for at in reversed(self._standing):
            if self.events[at].via in ev.PERSON and isinstance(self.events[at], _UNDOABLE):
                return at
        return None

    def undo(self, author: str, via: ev.Via) -> ev.Undid:
        """Takes back the person's last step, what a model did next, and what then can't stand."""
        target = self.last_step()
        if target is None:
            raise ThinkError("There is nothing of yours to undo.")
        later = self._standing[self._standing.index(target) :]
        taken = [target, *(at for at in later if self.events[at].via in ("model", "search"))]
        return ev.Undid(events=(*taken, *self.dependents(set(taken))), author=author, via=via)

    def dependents(self, targets: Set[int]) -> list[int]:
        """The positions of events that can't stand without those at `targets`."""
        dropped = []
        if set(self._standing[-len(targets) :]) != targets:
            trial = Tree()
            for at, event in self.standing():
                try:
                    if at not in targets:
                        verify(trial, event)
                        trial.apply(event)
                except ThinkError:
                    dropped.append(at)
        return dropped


class Past:
    """A log's tree as it was at earlier points. Going forward from the last one is cheap."""

    def __init__(self, log: Log) -> None:
        self.log, self._part = log, Log()

    def at(self, end: int) -> Log:
        if end == len(self.log.events):
            return self.log
        if len(self._part.events) > end:
            self._part = Log()
        for event in self.log.events[len(self._part.events) : end]:
            self._part.extend([event], checked=True)
        return self._part


def _in_common(a: Sequence[ev.Event], b: Sequence[ev.Event]) -> int:
    differing = (at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x is not y and x != y)
    return next(differing, min(len(a), len(b)))


def _built(events: Sequence[ev.Event]) -> tuple[Tree, list[int]]:
    """The tree, and the positions that stand. However much was taken back, it builds once."""
    standing, retired = _standing(events)
    tree = Tree()
    for at in standing:
        _apply(tree, events[at], at)
    tree.last_number = max(tree.last_number, retired)
    _add_facts(tree, events)
    return tree, standing


def _standing(events: Sequence[ev.Event]) -> tuple[list[int], int]:
    """Also gives the highest number that an undo has retired since the last replacement."""
    standing: list[int] = []
    undone: set[int] = set()
    at = 0
    while at < len(events):
        event = events[at]
        at += 1
        if isinstance(event, ev.Undid):
            if not all(0 <= index < at - 1 for index in event.events):
                raise ThinkError(f"Event {at} takes back an event that is not before it.")
            undone.update(event.events)
        elif isinstance(event, ev.Replaced):
            if undone:
                standing, undone = [index for index in standing if index not in undone], set()
            fresh = events[at : at + event.count]
            if (
                not 0 <= event.start <= event.stop <= len(standing)
                or len(fresh) != event.count
                or any(isinstance(other, _TAKING_BACK + _BESIDE) for other in fresh)
            ):
                raise ThinkError(f"Event {at} replaces events that are not there.")
            standing[event.start : event.stop] = range(at, at + event.count)
            at += event.count
        elif not isinstance(event, _BESIDE):
            standing.append(at - 1)
    numbers = (e.number for index in undone if isinstance(e := events[index], ev.Wrote))
    return [index for index in standing if index not in undone], max(numbers, default=0)


def _add_facts(tree: Tree, events: Sequence[ev.Event]) -> None:
    """Adds usage, and each thought's echo and replaced wordings. Its cell outlasts its number."""
    cells: dict[int, str | int] = {}
    wordings: dict[str | int, list[ev.Wording]] = {}
    echoes: dict[str | int, ev.Echoed] = {}
    for at, event in enumerate(events):
        if isinstance(event, ev.Wrote):
            cell = cells[event.number] = event.cell or event.number
            said = wordings.setdefault(cell, [])
            if not said or (said[-1].text, said[-1].proposals) != (event.text, event.proposals):
                said.append(event)
        elif isinstance(event, ev.Echoed):
            echoes[cells.get(event.thought, 0)] = event
        elif isinstance(event, ev.Spent):
            _apply(tree, event, at)
    for cell, thought in tree.cells.items():
        thought.history = (*wordings.get(cell, ())[:-1], *thought.history)
    for key, echo in echoes.items():
        about = tree.cells.get(key) if isinstance(key, str) else tree.thoughts.get(key)
        if about:
            about.echo = echo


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
        case ev.Edited() if event.test:
            return f"trying the test in thought {event.number}"
        case ev.Edited():
            return f"the edit of thought {event.number}"
        case ev.Picked():
            return f"the pick of {', '.join(event.proposals) or 'none'}"
        case ev.Offered():
            return f"the option added to thought {event.thought}"
        case ev.Scored():
            return f"the scores of thought {event.thought}"
        case ev.Confirmed():
            return f"confirming thought {event.thought}"
        case ev.Noted():
            return f"the note: {summary(event.text, 60)}"
        case ev.Waived():
            return f"leaving thought {event.thought} to the agent"
        case ev.Undid():
            return "an undo"
        case ev.Replaced():
            return "a change to the page"
        case ev.Handed():
            return f"handing thought {event.thought} to a model"
        case _:
            return "a reply"
