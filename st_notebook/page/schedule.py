"""Which question each of the journal's clicks is for, and where it falls among the steps.

A click applies only to its own question: the same text, or that text with its spelling corrected.
It falls after the last step on the page that came before it when it was made. So while Run All is
under way it *floats*: it applies as soon as its question is there, and sinks below each of those
steps as it arrives. If one of them never does, because its cell was deleted, nothing is lost.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..engine.likeness import digest, slightly_edited, words_of
from ..engine.nodes import Proposal, Thought
from ..engine.text import cut, summary
from ..engine.tree import Tree
from .cells import Item
from .entries import Click, Question
from .steps import Begin, mark_of, text_of

_KEPT = 2000  # characters of a question; a longer one matches only if it is unchanged


class Anchor(NamedTuple):
    item: Item
    mark: str
    thoughts: int  # written by the steps above it


@dataclass(frozen=True, slots=True)
class Schedule:
    """All that a builder needs to know of the steps ahead. While it is equal, one can go on."""

    author: str | None = None  # the first that is stated, which also signs what came before
    clicks: tuple[Click, ...] = ()
    anchors: tuple[Anchor, ...] = ()  # the steps that some click names
    exact: frozenset[str] = frozenset()  # clicks whose question is on the page, word for word

    def is_changed_by(self, item: Item) -> bool:
        """Whether one more step can move a click."""
        if isinstance(item.step, Begin):
            return True
        if not self.clicks:
            return False
        mark, text = mark_of(item.step), text_of(item.step)
        return any(
            any(known.startswith(mark) for known in (*click.after, *click.before))
            or (item.mark and item.mark in click.after)
            or (text and click.last and slightly_edited(click.last, text))
            or (click.question and click.question.text == text)
            for click in self.clicks
        )

    def holder(self, click: Click, taken: set[Item], thoughts: int) -> Item | None:
        """The last step, of those still to come, that this click must wait for."""
        found = None
        for item, mark, above in self.anchors:
            if item in taken:
                continue
            if mark in click.before or ("*" in click.before and above > thoughts):
                break
            if mark in click.after:
                found, thoughts = item, above + (text_of(item.step) is not None)
        return found


def schedule_of(items: Sequence[Item], clicks: Sequence[Click]) -> Schedule:
    """Call `mark` first."""
    author = next(
        (i.step.author for i in items if isinstance(i.step, Begin) and i.step.author), None
    )
    if not clicks:
        return Schedule(author)
    named = {mark for click in clicks for mark in (*click.after, *click.before)}
    anchors, thoughts = [], 0
    for item in items:
        if item.mark in named:
            anchors.append(Anchor(item, item.mark, thoughts))
        thoughts += text_of(item.step) is not None
    texts = {text_of(item.step) for item in items}
    exact = (click.key for click in clicks if click.question and click.question.text in texts)
    return Schedule(author, tuple(clicks), tuple(anchors), frozenset(exact))


def mark(items: Sequence[Item], clicks: Sequence[Click]) -> list[Click]:
    """Gives each step its mark, and returns the clicks that must follow an edited one."""
    counts: Counter[str] = Counter()
    renamed = {}
    for item in items:
        own = mark_of(item.step)
        own, counts[own] = f"{own}-{counts[own]}" if counts[own] else own, counts[own] + 1
        if item.mark and item.mark != own:
            renamed[item.mark] = own
        item.mark = own
    changed, present = [], {item.mark for item in items}
    for click in clicks:
        if click.act == "undo":  # an edit is how one brings an undone step back
            continue
        taken_over = set(renamed.values()) - renamed.keys()
        after = [renamed.get(known, known) for known in click.after if known not in taken_over]
        if click.last and after and after[-1] not in present:
            alike = (i.mark for i in items if slightly_edited(click.last, text_of(i.step) or ""))
            after[-1] = next((found for found in alike if found not in after), after[-1])
        if tuple(after) != click.after:
            changed.append(replace(click, after=tuple(after)))
    return changed


# Questions


def question_of(tree: Tree, thought: Thought) -> Question:
    has_twin = any(True for _ in _twins(tree, thought))
    return Question(
        text=cut(thought.text, _KEPT),
        digest=digest(thought.text) if len(thought.text) > _KEPT else "",
        name=thought.name,
        cell=thought.wording.cell,
        twin=_among_twins(tree, thought) if has_twin else None,
    )


def is_question(asked: Question, tree: Tree, thought: Thought, exactly: bool) -> bool:
    text = thought.text
    if asked.name and thought.name and asked.name != thought.name:
        return False
    if asked.digest and asked.digest in (digest(text), digest(text, *thought.wording.proposals)):
        alike = True
    elif asked.digest and asked.text.endswith("…"):
        alike = False
    else:
        alike = asked.text == text if exactly else slightly_edited(asked.text, text)
    if not (alike and asked.twin):
        return alike
    above, place = asked.twin
    if above is None:
        return sum(twin.number < thought.number for twin in _twins(tree, thought)) == place
    now_above, now_place = _among_twins(tree, thought)
    return now_place == place and slightly_edited(above, now_above)


def resembles(asked: Question, thought: Thought) -> bool:
    """Not enough to apply a click, but enough to offer it."""
    return (
        bool(asked.name and asked.name == thought.name)
        or bool(asked.cell and asked.cell == thought.wording.cell)
        or sorted(words_of(asked.text)) == sorted(words_of(thought.text))
    )


def _twins(tree: Tree, thought: Thought) -> Iterable[Thought]:
    questions = (other for other in tree.thoughts.values() if other.proposals or other.plan)
    return (other for other in questions if other.text == thought.text and other is not thought)


def _among_twins(tree: Tree, thought: Thought) -> tuple[str, int]:
    above = _above(thought)
    earlier = (twin for twin in _twins(tree, thought) if twin.number < thought.number)
    return above, sum(_above(twin) == above for twin in earlier)


def _above(thought: Thought) -> str:
    """Its parent's text. A pick above it doesn't count, since that may be made later."""
    parent = thought.parents[0] if thought.parents else None
    if isinstance(parent, Proposal) and thought.wording.run:
        return parent.label
    return summary(parent.thought.text, 60) if parent else ""
