"""When an option that was picked or referred to has gone, and a new one stands in its place.

Nothing follows it unasked. The workbench says "Buss is now Bus", and Keep makes it so.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ..engine import events as ev
from ..engine import steps
from ..engine.errors import ThinkError
from ..engine.grammar.flags import written
from ..engine.identity import folded
from ..engine.nodes import Proposal, Thought
from ..engine.refs import MISSING, spelling
from ..engine.sight import digest_of, relabelled
from ..engine.text import summary
from ..engine.tree import Tree
from . import references, typed
from .actions import Edit, Edits
from .built import Built, BuiltSession
from .clicks import is_question, offered
from .places import PageAtClick
from .records import CellRecord, RefTarget
from .steps import refs_of


class Renamed(NamedTuple):
    was: str
    now: Proposal

    def __str__(self) -> str:
        return f"{summary(self.was, 40)} is now {summary(self.now.label, 40)}"


def targets_in(cell: CellRecord) -> dict[str, RefTarget]:
    return dict([*cell.memory.meant, *(pair for placed in cell.steps for pair in placed.targets)])


def gone(
    tree: Tree, question: Thought, cell: CellRecord, ref: str
) -> tuple[str, tuple[str, ...]] | None:
    """If a reference is to an option that this question has lost: its label, and the old list."""
    if (target := targets_in(cell).get(ref)) and target.option:
        is_ours = references.thought_of(tree, target.cell) is question
        if is_ours and not references.option_in(question, target.option, target.listed):
            return references.label_then(target.option, target.listed), target.listed
        return None
    head, dot, label = ref.removeprefix(MISSING).partition(".")
    if references.resolved(tree, ref):
        return None
    if dot and (node := references.resolved(tree, head)):
        return (label, ()) if node.thought.question is question else None
    alike = [other for other in tree.undecided if references.stand_in(other, ref, ())]
    return (ref, ()) if alike == [question] else None


def _refs_in(cell: CellRecord) -> list[str]:
    return [*typed.references_in(cell.source), *(r for p in cell.steps for r in refs_of(p.step))]


def renamed(built: Built, session: BuiltSession, question: Thought) -> Renamed | None:
    """Only a cell with a problem can refer to such an option."""
    lost: list[tuple[str, tuple[str, ...]]] = []
    for result in filter(None, map(built.cell, built.problems)):
        cell = result.cell
        is_stopped = cell.raised or any(each.error for each in result.steps)
        if result.session == session.key and is_stopped:
            lost += filter(
                None, (gone(session.tree, question, cell, ref) for ref in _refs_in(cell))
            )
    if (click := offered(session, question)) and (asked := click.question):
        texts = click.options if is_question(asked, session.tree, question) else ()
        missing = (text for text in texts if not references.option_in(question, text, asked.listed))
        lost += [(references.label_then(text, asked.listed), asked.listed) for text in missing]
    pairs = ((label, references.stand_in(question, label, listed)) for label, listed in lost)
    return next((Renamed(label, option) for label, option in pairs if option), None)


def keep(page: PageAtClick, question: Thought) -> Edits:
    if (change := renamed(page.built, page.session, question)) is None:
        raise ThinkError("The options changed before your click arrived. Look again.")
    clicks = []
    for click in page.session.clicks:
        if (
            click.act != "add"
            and (asked := click.question)
            and is_question(asked, page.tree, question)
        ):
            was = [references.label_then(text, asked.listed) for text in click.options]
            if change.was in was:
                pairs = zip(click.options, was, strict=True)
                options = tuple(
                    change.now.label if its == change.was else text for text, its in pairs
                )
                seen = _relabelled(
                    click.seen, page.sight_at(question, page.under(question, ())), was, change
                )
                clicks.append(replace(click, options=options, seen=seen))
    cells = [_kept(page, question, page.record(id), change) for id in page.section(question)]
    changed = [cell for cell in cells if cell.source != page.sources[cell.id]]
    others = (r.cell for r in page.built.cells if all(r.cell.id != cell.id for cell in changed))
    concluding = [cell for cell in others if cell.memory.written_under]
    rewritten = (_written_under(cell, question, change) for cell in (*changed, *concluding))
    again = [Edit(c.id, c.source, c.source) for c in changed if c.raised and page.runnable(c.id)]
    message = _what_is_left(page, question, change, {cell.id for cell in changed})
    return Edits(tuple(again), tuple(rewritten), tuple(clicks), message)


def _kept(page: PageAtClick, question: Thought, cell: CellRecord, change: Renamed) -> CellRecord:
    cell = replace(cell, source=page.sources[cell.id])
    refs = [
        ref for ref in typed.references_in(cell.source) if _is(page, question, cell, ref, change)
    ]
    if not refs:
        return cell
    new = dict.fromkeys(refs, references.for_picking(page.tree, change.now))
    cell = references.respelt(cell, new, references.target_for(change.now))
    return _with_its_sight(page, question, cell, change)


def _written_under(cell: CellRecord, question: Thought, change: Renamed) -> CellRecord:
    """A conclusion's words are as good for the new label as for the old."""
    new = {references.hidden(change.was): references.hidden(change.now.label)}
    kept = tuple(
        replace(read, labels=tuple(new.get(each, each) for each in read.labels))
        if read.name == question.name
        else read
        for read in cell.memory.written_under
    )
    placed = (
        replace(each, written_under=kept) if each.written_under else each for each in cell.steps
    )
    return replace(cell, steps=tuple(placed), memory=replace(cell.memory, written_under=kept))


def _is(page: PageAtClick, question: Thought, cell: CellRecord, ref: str, change: Renamed) -> bool:
    found = gone(page.tree, question, cell, ref)
    return found is not None and folded(found[0]) == folded(change.was)


def _with_its_sight(
    page: PageAtClick, question: Thought, cell: CellRecord, change: Renamed
) -> CellRecord:
    above = (r for r in page.session.steps if page.is_at_or_below(cell.id, r.cell))
    sight = page.sight_at(question, [*above][-1])
    source, placed = cell.source, list(cell.steps)
    for line, step in typed.steps_by_line(source):
        if isinstance(step, steps.Pick) and step.seen:
            nodes = (references.resolved(page.tree, ref) for ref in step.refs)
            was = [
                change.was if p is change.now else p.label for p in nodes if isinstance(p, Proposal)
            ]
            seen = _relabelled(step.seen, sight, was, change)
            source = typed.with_lines(source, [(line, typed.with_saw(line, seen.digest))])
            new = replace(step, seen=seen)
            placed = [replace(p, step=new) if p.step == step else p for p in placed]
    return replace(cell, source=source, steps=tuple(placed))


def _relabelled(seen: ev.Sight, now: ev.Sight, picked: list[str], change: Renamed) -> ev.Sight:
    """What a pick saw, if that was good but for the old label, is good for the new one."""
    old, new = change.was, change.now.label
    if seen.digest == digest_of(relabelled(now, {new: old}), picked):
        return ev.Sight(digest=digest_of(now, [new if label == old else label for label in picked]))
    return relabelled(seen, {old: new})


def _what_is_left(page: PageAtClick, question: Thought, change: Renamed, changed: set[str]) -> str:
    """Python is never edited, and nor is any cell where there is no companion."""
    left = dict.fromkeys(page.readers(question), "picked")
    for id in page.built.problems.keys() - changed:
        cell = page.record(id)
        if any(_is(page, question, cell, ref, change) for ref in _refs_in(cell)):
            left[id] = ""
    cells = [typed.quoting(page.record(id).source, word) for id, word in left.items()]
    ref = written(spelling(change.now))
    return (
        f"Kept, as {ref}. We can't edit {', or '.join(cells[:5])}: check that for {change.was}."
        if cells
        else ""
    )


def repointed(page: PageAtClick, question: Thought, ref: str) -> Iterator[Edit]:
    """After a click on another option, for each `%%think --pick` of one that has gone."""
    for id in (id for id in page.built.problems if id in page.sources):
        source = page.sources[id]
        picked = typed.picked_by_a_thought(source)
        if picked and gone(page.tree, question, page.record(id), picked):
            lines = typed.respelt(source, {picked: ref})
            lines = [(old, typed.with_saw(new, "")) for old, new in lines]
            yield page.rewrite(id, typed.with_lines(source, lines))
