"""Lets a typed pick remember what it saw, for as long as its cell's text stays the same.

Were it to look afresh each time that it ran, Run All would bless whatever the data had become. So
its step carries its sight, and the cell's record (`entries.Seen`) keeps that across a restart.
"""

from dataclasses import replace

from ..engine import steps
from ..engine.events import Sight
from ..engine.likeness import digest, words_of
from ..engine.nodes import Thought
from ..engine.sight import sight_of
from ..engine.tree import Tree
from . import references
from .cells import Item
from .ledger import PageSession
from .steps import refs_of


def question_of(tree: Tree, item: Item) -> Thought | None:
    """The one that this step picks from, or confirms."""
    step = item.step
    if not (isinstance(step, steps.Pick | steps.Confirm) or getattr(step, "pick", None)):
        return None
    node = references.resolved(tree, next(iter(refs_of(step)), ""))
    return node.thought.question if node and node.thought.question.proposals else None


def _key(question: Thought) -> str:
    return digest(*words_of(question.text))


def settle(log: PageSession, item: Item) -> None:
    """For a step that is about to be taken. A new one sees what is on screen, cells below too."""
    references.follow(log.builder.tree, item)
    question = question_of(log.builder.tree, item)
    if question is None or not isinstance(item.step, steps.Pick | steps.Confirm | steps.Write):
        return
    cell, key = item.cell, _key(question)
    kept = cell.last_time.saw if cell.last_time and not cell.is_for_a_click else cell.text.saw
    before = [sight for its, sight in kept if its == key]
    above = sum(question_of(log.builder.tree, other) is question for other in cell.items)
    # After a line above it in this very cell, the screen is behind.
    shown = None if cell.items else log.history.tree.cells.get(question.wording.cell or "")
    seen = next(iter(before[above:]), None) or sight_of(shown or question)
    item.step = replace(item.step, seen=seen)


def to_keep(log: PageSession, item: Item) -> list[tuple[str, Sight]]:
    seen: Sight | None = getattr(item.step, "seen", None)
    meant = item.meant.get(refs_of(item.step)[0]) if seen else None
    thought = meant and references.thought_of(log.builder.tree, meant)
    return [(_key(thought.question), seen)] if thought and seen else []
