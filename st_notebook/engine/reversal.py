"""Takes a person's commonest steps off a tree, so that an undo need not build it all again."""

from collections.abc import Callable

from . import events as ev
from .tree import Tree, waiting_for

Reversal = Callable[[], None]


def reversal_of(tree: Tree, event: ev.Event) -> Reversal | None:
    """Ask before the event is applied. None if it is one that reaches far."""
    if isinstance(event, ev.Wrote):
        return _of_a_thought(tree, event)
    return _of_a_pick(tree, event) if isinstance(event, ev.Picked) else None


def _of_a_thought(tree: Tree, event: ev.Wrote) -> Reversal | None:
    line = tree.open_lines.get(event.line)
    is_tangled = event.picks or event.revises or event.strategy or event.parents[1:]
    if line is None or is_tangled or event.stated or event.number in tree.stated:
        return None
    before = tree.newest, tree.steered, tree.estimate, line.turns

    def reverse() -> None:
        line = tree.lines[event.line]
        tree.remove(line.thoughts.pop())
        tree.newest, tree.steered, tree.estimate, line.turns = before

    return reverse


def _of_a_pick(tree: Tree, event: ev.Picked) -> Reversal | None:
    question = tree.thoughts[ev.subject(event) or 0]
    choice, turns = question.choice, tree.lines[question.branch].turns[:]
    is_latest = next(reversed(tree.undecided), None) is question
    if event.moves or not (choice or (is_latest and not waiting_for(question))):
        return None
    before = choice, question.choices, tree.last_decided, tree.steered

    def reverse() -> None:
        question.choice, question.choices, tree.last_decided, tree.steered = before
        tree.lines[question.branch].turns = turns
        tree.unheard.pop()
        if choice is None:
            tree.undecided[question] = None

    return reverse
