"""A session's events with its history taken out: what is safe to hand to someone else.

They give the same tree, and hold no text, evidence or score that the tree no longer shows. What was
undone or replaced is simply left out. But an event that a later one only *outdates* still shapes
the tree, as when a thought was moved, so it stays, in the words that the tree has now:

    thought 1 "Sack Bob?" [Yes, Today]          thought 1 "Reorganise?" [Yes, (removed 1)]
    pick 1b, "he is rude"                 ->    pick 1b
    edit 1 "Reorganise?" [Yes, No]              edit 1 "Reorganise?" [Yes, No]
"""

from collections import Counter
from dataclasses import dataclass, replace
from string import digits

from . import events as ev
from .log import Log
from .nodes import Choice, Proposal, Thought
from .sight import relabelled
from .text import letter_index
from .tree import Tree

# What a wording says, as against where it puts its thought.
_SAID = (
    *("text", "evidence", "claim", "test", "name"),
    *("asked", "breaches", "confidence", "done_reason"),
)


@dataclass(frozen=True, slots=True)
class _Step:
    """An event, with what it was about when it happened."""

    event: ev.Event
    thought: Thought | None
    options: tuple[Proposal, ...]
    choice: Choice | None  # that it made


def without_history(log: Log) -> list[ev.Event]:
    tree, events = log.tree, [event for _, event in log.standing()]
    if _some_are_outdated(tree, events):
        events = _Rewriter(events).events()
    replied = (t for t in tree.thoughts.values() if not t.history)  # a reply may quote its thought
    events += [replace(t.echo, thought=t.number) for t in replied if t.echo]
    return events + [event for event in log.events if isinstance(event, ev.Spent)]


def _some_are_outdated(tree: Tree, events: list[ev.Event]) -> bool:
    scored = Counter(event.thought for event in events if isinstance(event, ev.Scored))
    return (
        max(scored.values(), default=0) > 1
        or any(isinstance(event, ev.Edited) for event in events)
        or any(thought.choices[1:] for thought in tree.thoughts.values())
    )


class _Rewriter:
    def __init__(self, events: list[ev.Event]) -> None:
        self._tree = Tree()
        self._steps = list(map(self._take, events))
        self._listed = {p for thought in self._tree.thoughts.values() for p in thought.proposals}
        self._last_scores = {s.thought: s for s in self._steps if isinstance(s.event, ev.Scored)}
        self._told = {id(c) for t in self._tree.thoughts.values() for c in t.changes_of_mind}
        self._removed: dict[Proposal, str] = {}

    def _take(self, event: ev.Event) -> _Step:
        tree = self._tree
        question = tree.thoughts.get(ev.question_picked(event) or 0)
        tree.apply(event)
        thought = tree.thoughts.get(ev.subject(event) or 0)
        choice = question.choices[-1] if question else None
        return _Step(event, thought, tuple(thought.proposals) if thought else (), choice)

    def events(self) -> list[ev.Event]:
        return list(filter(None, map(self._rewritten, self._steps)))

    def _rewritten(self, step: _Step) -> ev.Event | None:
        match event := step.event:
            case ev.Wrote() | ev.Edited():
                latest = self._tree.thoughts[event.number].wording
                return replace(
                    event,
                    **{name: getattr(latest, name) for name in _SAID},
                    proposals=self._texts(step.options[: len(event.proposals)]),
                    seen=self._seen(step) if event.picks else None,
                )
            case ev.Picked():
                return replace(event, reason=self._reason(step), seen=self._seen(step))
            case ev.Offered():
                texts = self._texts(step.options[-len(event.proposals) :])
                seen = self._seen(step) if event.picks else None
                return replace(event, proposals=texts, reason=self._reason(step), seen=seen)
            case ev.Scored():
                options = (
                    step.options[letter_index(m.proposal.lstrip(digits))] for m in event.marks
                )
                marks = (m for m, p in zip(event.marks, options, strict=True) if p in self._listed)
                is_last = self._last_scores[step.thought] is step
                return replace(event, marks=tuple(marks)) if is_last else None
        return event

    def _texts(self, options: tuple[Proposal, ...]) -> tuple[str, ...]:
        return tuple(
            option.text
            if option in self._listed
            else self._removed.setdefault(option, f"(removed {len(self._removed) + 1})")
            for option in options
        )

    def _reason(self, step: _Step) -> str:
        return step.choice.reason if step.choice and id(step.choice) in self._told else ""

    def _seen(self, step: _Step) -> ev.Sight:
        """Only a pick that stands can be outdated. An option that has gone loses its name."""
        question = step.choice and step.choice.question
        if not (question and question.choice and question.choices[-1] is step.choice):
            return ev.Sight()
        seen, listed = question.choice.seen, {option.label for option in question.proposals}
        gone = {n[0] for n in seen.numbers}.union(dict(seen.verdicts)) - listed
        numbers = tuple((n[0], "", 0.0) if n[0] in gone else n for n in seen.numbers)
        return relabelled(replace(seen, numbers=numbers), dict.fromkeys(gone, "(removed)"))
