"""How a session that a new kernel is building stands to one that an earlier kernel stored.

A stored step is *accounted for* once the page has had a step with the same words, or one from the
same cell. So an edited cell accounts for what it said before, and a cell that is missing, or has
not run yet, accounts for nothing.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from ..engine import events as ev
from ..engine.log import Log
from .store import Listed

Name = Hashable
_BESIDE_THE_TREE = (ev.Spent, ev.Echoed)


class Steps:
    """The events that stand in a log, each with the names by which another run would know it."""

    def __init__(self, events: Iterable[ev.Event]) -> None:
        self.events: list[ev.Event] = []
        self.names: list[list[Name]] = []
        self._thoughts: dict[int | None, ev.Wrote] = {}
        self._counts: Counter[Name] = Counter()
        self.extend(events)

    def extend(self, events: Iterable[ev.Event]) -> None:
        for event in events:
            if not isinstance(event, (*_BESIDE_THE_TREE, ev.Flagged)):
                self.names.append(self._names_of(event))
                self.events.append(event)

    def _names_of(self, event: ev.Event) -> list[Name]:
        if isinstance(event, ev.Wrote):
            self._thoughts[event.number] = event
        thought = self._thoughts.get(ev.subject(event))
        text = getattr(event, "text", thought.text if thought else "")
        names = [self._counted((event.type, "text", text))]
        if cell := _cell_of(thought):
            # How far a search goes may differ from run to run.
            names.append(cell if event.via == "search" else self._counted((event.type, cell)))
        return names

    def _counted(self, name: Name) -> Name:
        """A second pick on a question is not accounted for by the first."""
        self._counts[name] += 1
        return name, self._counts[name]


class Progress:
    """What one session of the page holds, and all that it has held in this kernel."""

    def __init__(self) -> None:
        self.steps = Steps(())
        self.names: set[Name] = set()
        self._read = 0

    def follow(self, log: Log) -> None:
        fresh, known = log.events[self._read :], len(self.steps.names)
        if any(isinstance(event, ev.Replaced | ev.Undid) for event in fresh):
            self.steps, known = Steps(standing(log)), 0
        else:
            self.steps.extend(fresh)
        self.names.update(name for names in self.steps.names[known:] for name in names)
        self._read = len(log.events)


class Earlier:
    """A stored session. Both of its tests take a time that follows the page's new steps."""

    def __init__(self, row: Listed, log: Log) -> None:
        self.row, self.log = row, log
        self._steps = Steps(standing(log))
        self._lacking = self._steps.names[:]
        self._compared: tuple[Steps | None, int] = None, 0

    def is_accounted_for(self, names: set[Name]) -> bool:
        while self._lacking and not names.isdisjoint(self._lacking[-1]):
            self._lacking.pop()
        return not self._lacking

    def goes_beyond(self, page: Steps) -> bool:
        """Whether it starts with all that the page holds, and has more."""
        ours, theirs = self._steps.events, page.events
        if len(theirs) >= len(ours):
            return False
        same = self._compared[1] if self._compared[0] is page else 0
        while same < len(theirs) and ours[same] == theirs[same]:
            same += 1
        self._compared = page, same
        return same == len(theirs)


def _cell_of(thought: ev.Wrote | None) -> str:
    """A cell's later thoughts, and a model's under it, add to the cell's key."""
    if thought is None or thought.cell is None:
        return ""
    return thought.cell.partition("/")[0].partition(":")[0]


def standing(log: Log) -> list[ev.Event]:
    return [event for _, event in log.standing()]


def joined(stored: Log, events: Sequence[ev.Event], author: str) -> list[ev.Event]:
    """`stored`, then what gives it the tree of `events`. No wording of either is lost."""
    start = len(stored.events)
    if list(events[:start]) == stored.events:
        return list(events)
    log = Log(events)
    tree = standing(log)
    if not (stored.undos or log.undos) and _words(events) <= _words([*stored.events, *tree]):
        beside = [event for event in events if isinstance(event, _BESIDE_THE_TREE)]
        return [*stored.events, *stored.changes_to(tree, author), *beside]
    emptied = ev.Replaced(start=0, stop=len(standing(stored)), count=0, author=author)
    return [*stored.events, emptied, *(_shifted(event, start + 1) for event in events)]


def _words(events: Sequence[ev.Event]) -> set[Hashable]:
    """What was written, whatever the numbers of the thoughts."""
    return {
        (getattr(e, "text", ""), getattr(e, "reason", ""), getattr(e, "proposals", ()))
        for e in events
        if isinstance(e, ev.Wording | ev.Offered | ev.Noted)
    } | {event.reason for event in events if isinstance(event, ev.Picked) and event.reason}


def _shifted(event: ev.Event, by: int) -> ev.Event:
    if isinstance(event, ev.Undid):
        return replace(event, events=tuple(at + by for at in event.events))
    return event
