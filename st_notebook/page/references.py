"""Keeps what a reference means while the page changes around it, as a spreadsheet does.

Steps hold references as they were typed, and the builder takes them at their word. So before a step
is taken again, each of its references is spelt anew for the node that it meant the last time.
"""

from contextlib import suppress

from ..engine.errors import ThinkError
from ..engine.grammar.flags import written
from ..engine.likeness import counterparts, slightly_edited
from ..engine.nodes import Node, Proposal, Thought
from ..engine.refs import MISSING, find_node, spelling
from ..engine.steps import Pick
from ..engine.text import label_of, summary
from ..engine.tree import PLAIN_REF, Tree
from .cells import Item
from .entries import Meant
from .steps import refs_of, with_refs


def resolved(tree: Tree, ref: str) -> Node | None:
    with suppress(ThinkError):
        return find_node(tree, ref)
    return None


def meaning(node: Node) -> Meant:
    thought = node.thought
    option = node.text if isinstance(node, Proposal) else None
    return Meant(thought.wording.cell or f"#{thought.ref}", summary(thought.text, 80), option)


def meanings(tree: Tree, item: Item) -> dict[str, Meant]:
    nodes = ((ref, resolved(tree, ref)) for ref in refs_of(item.step))
    return {ref: meaning(node) for ref, node in nodes if node}


def thought_of(tree: Tree, meant: Meant) -> Thought | None:
    if meant.cell.startswith("#") and meant.cell[1:].isdigit():
        return tree.thoughts.get(int(meant.cell[1:]))
    return tree.cells.get(meant.cell)


def _under(thought: Thought | None, meant: Meant) -> Node | None:
    if thought is None or meant.option is None:
        return thought
    found = counterparts([meant.option], [proposal.text for proposal in thought.proposals])
    return next((thought.proposals[at] for at in found), None)


def for_picking(tree: Tree, proposal: Proposal) -> str:
    """By name and label or, where no other question has that label, by the label alone."""
    ref = spelling(proposal)
    label = ref.partition(".")[2]
    if label and not proposal.thought.name and resolved(tree, label) is proposal:
        options = (p for thought in tree.thoughts.values() for p in thought.proposals)
        if sum(p.label.casefold() == proposal.label.casefold() for p in options) == 1:
            return label
    return ref


def follow(tree: Tree, item: Item) -> None:
    """Respells the step's references for `tree`, which holds the steps above it."""
    new = {}
    for ref, meant in item.meant.items():
        if (now := _spelt(tree, ref.removeprefix(MISSING), meant, item)) != ref:
            new[ref] = now
    if new:
        item.step = with_refs(item.step, new)
        item.meant = {new.get(ref, ref): meant for ref, meant in item.meant.items()}
        typed = {now: item.typed.get(ref, ref) for ref, now in new.items()}
        kept = {ref: was for ref, was in item.typed.items() if ref not in new}
        item.typed = {ref: was for ref, was in (kept | typed).items() if ref != was}


def _spelt(tree: Tree, ref: str, meant: Meant, item: Item) -> str:
    now, thought = resolved(tree, ref), thought_of(tree, meant)
    if target := _under(thought, meant):
        if now is target:
            return ref
        if PLAIN_REF.fullmatch(ref):
            return target.ref
        if isinstance(target, Proposal) and isinstance(item.step, Pick):
            return for_picking(tree, target)
        return spelling(target)
    # A name that another cell has taken over is meant to lead there.
    renamed = thought is None and ref.partition(".")[0] in tree.names
    return ref if now is None or renamed else MISSING + ref


def lost(tree: Tree, item: Item) -> str:
    """Says what the step referred to, if that is not in `tree`."""
    for meant in item.meant.values():
        if (thought := thought_of(tree, meant)) is None:
            return f"It refers to “{summary(meant.about, 60)}”, which is not above it."
        if _under(thought, meant) is None:
            return f"It refers to “{_gist(meant)}”, which is no longer listed."
    return ""


def check_meaning(tree: Tree, item: Item, ref: str, meant: Meant, sure: bool) -> list[str]:
    """Where we can't rewrite a cell: stops a pick that has come to mean another option.

    Other references only draw a note. Unless `sure` that it is the same notebook as last time, a
    question that is nowhere to be found may well be another notebook's.
    """
    now = resolved(tree, ref)
    by_place = PLAIN_REF.fullmatch(ref) or (len(ref) > 2 and ref[-2] == ".")
    if now is None or not by_place:
        return []
    same = [t for t in tree.thoughts.values() if slightly_edited(meant.about, meaning(t).about)]
    named = not ref[0].isdigit()
    thought = now.thought if named or now.thought in same else next(iter(same), None)
    target = _under(thought, meant)
    if target is now:
        return []
    was, has = _gist(meant), _gist(meaning(now))
    message = f"{ref} now means “{has}”; last time it was “{was}”."
    picks = isinstance(item.step, Pick) or getattr(item.step, "pick", None) == ref
    if not (picks and (thought or sure)):
        return [message]
    if was == has:
        message = f"{ref} is now under another question than “{meant.about}”."
    ways = [(target, was), (now, "the other" if was == has else has)]
    advice = ", or ".join(f"{written(spelling(n))} for {what}" for n, what in ways if n)
    raise ThinkError(f"{message} Write {advice}.")


def gist(node: Node) -> str:
    return summary(node.label if isinstance(node, Proposal) else node.text, 40)


def _gist(meant: Meant) -> str:
    return summary(meant.about if meant.option is None else label_of(meant.option), 40)
