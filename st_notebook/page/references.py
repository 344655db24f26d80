"""Keeps what a reference means while the page changes around it, as a spreadsheet does.

A step holds each reference as it is typed, and what that pointed to. Before the step is taken, the
reference is spelt anew for that node. It never comes to mean another: not even one that is alike.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ..engine.errors import RefError, ThinkError, nearest, quoted, suggest
from ..engine.grammar.flags import written
from ..engine.identity import digest, folded
from ..engine.likeness import slightly_edited
from ..engine.nodes import Node, Proposal, Thought
from ..engine.refs import MISSING, find_node, spelling
from ..engine.text import label_of, named, summary
from ..engine.tree import PLAIN_REF, Tree
from . import typed
from .records import CellRecord, PickRead, PlacedStep, RefTarget
from .steps import PageStep, picks_in, refs_of, with_refs

_NUMBERED = re.compile(r"[0-9]+[a-z]{0,2}(\.|$)")
Targets = tuple[tuple[str, RefTarget], ...]


def resolved(tree: Tree, ref: str) -> Node | None:
    with suppress(ThinkError):
        return find_node(tree, ref)
    return None


def key_of(thought: Thought) -> str:
    return thought.wording.cell or f"#{thought.ref}"


def hidden(label: str) -> str:
    return digest(folded(label))[:8]


def listed_in(question: Thought) -> tuple[str, ...]:
    return tuple(hidden(option.label) for option in question.proposals)


def target_for(node: Node) -> RefTarget:
    thought = node.thought
    option = (node.text, listed_in(thought)) if isinstance(node, Proposal) else (None, ())
    return RefTarget(key_of(thought), summary(thought.text, 80), *option)


def thought_of(tree: Tree, key: str) -> Thought | None:
    is_a_number = key.startswith("#") and key[1:].isdigit()
    return tree.thoughts.get(int(key[1:])) if is_a_number else tree.cells.get(key)


def label_then(text: str, listed: Sequence[str]) -> str:
    """What the option with this text was called, when those were the labels."""
    return " ".join(text.split()) if hidden(text) in listed else label_of(text)


def option_in(question: Thought, text: str, listed: Sequence[str]) -> Proposal | None:
    options, label = question.proposals, folded(label_then(text, listed))
    same = next((option for option in options if folded(option.text) == folded(text)), None)
    return same or next((option for option in options if folded(option.label) == label), None)


def stand_in(question: Thought, label: str, listed: Sequence[str]) -> Proposal | None:
    """The new option that stands where one has gone. It is only ever offered."""
    new = {option.label: option for option in question.proposals}
    new = {its: option for its, option in new.items() if hidden(its) not in listed}
    place = listed.index(hidden(label)) if hidden(label) in listed else None
    there = next((option for option in new.values() if option.index == place), None)
    return there or new.get(nearest(label, new) or "")


def _under(thought: Thought | None, target: RefTarget, now: Node | None = None) -> Node | None:
    """Of two options with the very same text, it is the one that the reference `now` leads to."""
    if thought is None or target.option is None:
        return thought
    if isinstance(now, Proposal) and (now.thought, now.text) == (thought, target.option):
        return now
    return option_in(thought, target.option, target.listed)


def as_typed(label: str) -> str:
    return label.lower() if label.isascii() else label


def for_picking(tree: Tree, option: Proposal) -> str:
    """By name and label or, where no other question has that label, by the label alone."""
    ref = spelling(option)
    if resolved(tree, ref) is not option:
        return option.ref
    label = "" if option.thought.is_searched else ref.partition(".")[2]
    if label and not option.thought.name and resolved(tree, label) is option:
        options = (p for thought in tree.thoughts.values() for p in thought.proposals)
        if sum(p.label.casefold() == option.label.casefold() for p in options) == 1:
            return label
    return ref


def follow(tree: Tree, placed: PlacedStep) -> tuple[PageStep, dict[str, str], Targets]:
    """The step as it must be spelt on `tree`, the references that differ, and all their targets."""
    step, targets, respelt = placed.step, dict(placed.targets), {}
    for ref in refs_of(step):
        now = ref
        if ref in targets:
            now = _spelt(tree, ref.removeprefix(MISSING), targets[ref], ref in picks_in(step))
        if now != ref:
            respelt[ref] = now
        if node := resolved(tree, now):
            targets[ref] = target_for(node)
    return with_refs(step, respelt) if respelt else step, respelt, tuple(sorted(targets.items()))


def _spelt(tree: Tree, ref: str, target: RefTarget, is_a_pick: bool) -> str:
    now, thought = resolved(tree, ref), thought_of(tree, target.cell)
    if not target.about:
        return re.sub("^[0-9]+", thought.ref, ref) if thought and _NUMBERED.match(ref) else ref
    if node := _under(thought, target, now):
        if now is node:
            return ref
        if PLAIN_REF.fullmatch(ref):
            return node.ref
        return (
            for_picking(tree, node) if isinstance(node, Proposal) and is_a_pick else spelling(node)
        )
    if thought and target.option and now:  # its letter has gone to another option
        ref = f"{spelling(thought)}.{as_typed(label_then(target.option, target.listed))}"
        now = resolved(tree, ref)
    is_renamed = thought is None and ref.partition(".")[0] in tree.names  # so it is meant to follow
    return ref if now is None or is_renamed else MISSING + ref


def lost(tree: Tree, placed: PlacedStep) -> ThinkError | None:
    """Says what the step referred to, if that is not in `tree`."""
    for target in (target for _, target in placed.targets if target.about):
        if (thought := thought_of(tree, target.cell)) is None:
            return RefError(f"It refers to “{summary(target.about, 60)}”, which is not above it.")
        if _under(thought, target) is None:
            return RefError(f"It refers to “{_words(target)}”, which is no longer listed.")
    return None


def respelt(cell: CellRecord, new: Mapping[str, str], to: RefTarget | None = None) -> CellRecord:
    """With these references changed in its magics, which is no edit. `to` is what they now mean."""
    new = {ref: now for ref, now in new.items() if typed.holds(cell.source, ref)}

    def moved(targets: Targets) -> Targets:
        pairs = ((new[r], to or its) if r in new else (r, its) for r, its in targets)
        return tuple(sorted(dict(pairs).items()))

    steps = (replace(p, step=with_refs(p.step, new), targets=moved(p.targets)) for p in cell.steps)
    memory = replace(cell.memory, meant=moved(cell.memory.meant))
    cell = replace(cell, steps=tuple(steps), memory=memory)
    return rewritten(cell, typed.with_lines(cell.source, typed.respelt(cell.source, new)))


def rewritten(cell: CellRecord, source: str) -> CellRecord:
    """As if it had run with this text, unless the person has edited it since."""
    if cell.memory.digest == typed.digest_of(cell.source):
        cell = replace(cell, memory=replace(cell.memory, digest=typed.digest_of(source)))
    return replace(cell, source=source)


def check_meaning(tree: Tree, step: PageStep, ref: str, was: RefTarget, sure: bool) -> list[str]:
    """Where we can't rewrite a cell: stops a pick that has come to mean another option.

    Other references only draw a note. Unless `sure` that it is the same notebook as last time, a
    question that is nowhere to be found may well be another notebook's.
    """
    now = resolved(tree, ref)
    by_place = PLAIN_REF.fullmatch(ref) or (len(ref) > 2 and ref[-2] == ".")
    if now is None or not by_place:
        return []
    thought: Thought | None = now.thought
    if ref[0].isdigit() and not slightly_edited(was.about, target_for(now).about):
        same = (t for t in tree.thoughts.values() if summary(t.text, 80) == was.about)
        thought = next(same, None)
    if (node := _under(thought, was, now)) is now:
        return []
    old, new = _words(was), _words(target_for(now))
    message = f"{ref} now means “{new}”; last time it was “{old}”."
    if not (ref in picks_in(step) and (thought or sure)):
        return [message]
    if old == new:
        message = f"{ref} is now under another question than “{was.about}”."
    ways = [(node, old), (now, "the other" if old == new else new)]
    advice = ", or ".join(f"{written(spelling(n))} for {what}" for n, what in ways if n)
    raise RefError(f"{message} Write {advice}.")


def _words(target: RefTarget) -> str:
    is_thought = target.option is None
    return summary(
        target.about if is_thought else label_then(target.option or "", target.listed), 40
    )


# Questions that code reads


def question_named(tree: Tree, name: str) -> Thought:
    if name not in tree.names:
        names = [its for its, thought in tree.names.items() if thought.question.proposals]
        advice = (
            suggest(name, names) if names else "Give one a name: %%think --delegate --name rows"
        )
        raise RefError(f"No question above this cell is named {quoted(name)}. {advice}")
    if not (question := tree.names[name].question).proposals:
        raise RefError(f"{name} has no options. List them, and add --delegate.")
    return question


def change_since(read: PickRead, question: Thought | None) -> str:
    """In words, how a question's pick differs from what code got. Its order is no difference."""
    choice = question.choice if question else None
    if choice and sorted(map(folded, choice.labels)) == sorted(map(folded, read.labels)):
        return ""
    now = named(choice.labels) if choice else "open" if question else "gone"
    return f"{read.name} was {named(read.labels)}, and is now {now}"


def in_words(kept: PickRead, question: Thought) -> PickRead:
    """For one that holds digests, so that no output keeps a label which has been deleted."""
    labels = {hidden(option.label): option.label for option in question.proposals}
    return replace(kept, labels=tuple(labels.get(each, "another option") for each in kept.labels))
