"""What a click in the workbench adds to the page.

Each is a line that could have been typed. With the companion, that line is written into a cell,
which then runs like any other. Without it, the same act goes into the journal.
"""

import re
from dataclasses import replace

from ..engine import steps
from ..engine.errors import ThinkError
from ..engine.nodes import Proposal
from ..engine.refs import MISSING, spelling
from ..engine.runs.trying import check_approval, digest_of_test, test_at
from ..engine.sight import lost_verdicts
from . import picking, typed, undo
from .actions import (
    Action,
    AskModel,
    ConfirmThought,
    Edit,
    Edits,
    KeepOption,
    PickOptions,
    TryTest,
    UndoLast,
)
from .built import Built
from .places import PageAtClick
from .records import Click
from .references import resolved
from .renaming import keep
from .steps import More, target_of


def edits_for(action: Action, built: Built) -> Edits:
    page = PageAtClick(action, built)
    match action:
        case PickOptions():
            return picking.pick(page, action)
        case KeepOption():
            return keep(page, page.tree.thought(action.question))
        case ConfirmThought():
            return _confirm(page, action)
        case AskModel():
            return _ask(page, action)
        case TryTest():
            return _try(page, action)
        case UndoLast():
            return undo.undo(page, action)
    raise TypeError(action)


def _ask(page: PageAtClick, action: AskModel) -> Edits:
    """More options go under their question. A new thought goes last, so that no number shifts."""
    node = target_of(page.tree, More(ref=action.ref, act=action.act))
    anchor = page.session.last_step
    if action.act == "more":
        anchor = page.under(node.thought, node.thought.proposals)
    verb = "retry" if action.act == "again" else typed.ERRANDS[action.act]
    line = typed.text_line(verb, spelling(node), action.hint)
    if page.can_write_after(anchor):
        if action.plan and action.plan.variables:
            line += f" --with {' '.join(action.plan.variables)}"
        return Edits((page.insert(anchor, line),))
    if action.act == "again" and node.thought.test:  # it must come after the results, in a cell
        raise ThinkError(f"No cell can be written here. Run this in a new one: {line}")
    options = (node.label,) if isinstance(node, Proposal) else ()
    click = Click(key="", act=action.act, options=options, text=action.hint, basis=action.basis)
    return Edits(
        clicks=page.for_the_journal(node.thought, anchor, replace(click, plan=action.plan))
    )


def _try(page: PageAtClick, action: TryTest) -> Edits:
    """Run All is to run it again, and only a cell can make that happen."""
    check_approval(test := test_at(page.tree, action.ref), action.saw)
    line, anchor = f"%think try {test.ref} --saw {action.saw}", page.session.last_step
    if not page.can_write_after(anchor):
        raise ThinkError(f"No cell can be written here. Run this in a new one: {line}")
    spent = (id for id in page.below(page.asking(test).cell) if _is_spent(page, id, line))
    deleted = [Edit(id, None, page.sources[id]) for id in spent]
    if anchor.cell in (edit.cell for edit in deleted):  # it can take that one's place
        others = (edit for edit in deleted if edit.cell != anchor.cell)
        return Edits((page.rewrite(anchor.cell, line), *others))
    return Edits((page.insert(anchor, line), *deleted))


def _is_spent(page: PageAtClick, id: str, line: str) -> bool:
    """An approval of a test that has gone would stop Run All, and a second would run it twice."""
    source = page.sources[id].strip()
    if source == line:
        return not page.record(id).steps or id == page.session.last_step.cell
    if not (found := re.fullmatch(rf"%think try ((?:{MISSING})?\d+) --saw (\w+)", source)):
        return False
    test = resolved(page.tree, found[1])
    return not (test and digest_of_test(test.thought) == found[2])


def _confirm(page: PageAtClick, action: ConfirmThought) -> Edits:
    """A pick is confirmed in its own line where that will do, and else as near to it as may be."""
    thought, anchor = page.tree.thought(action.thought), page.session.last_step
    line, choice = typed.text_line("confirm", spelling(thought), ""), thought.choice
    if not (choice and choice.outdated and not thought.stale):
        if page.can_write_after(anchor):
            return Edits((page.insert(anchor, line),))
        raise ThinkError(f"No cell can be written here. Run this in a new one: {line}")
    picked = page.standing_pick(thought)
    if picked and isinstance(picked.placed.step, steps.Pick | steps.Confirm):
        source = page.runnable(picked.cell)
        own = source and typed.line_of(source, picked.placed.step)
        if own and not lost_verdicts(page.sight_at(thought, picked), thought.sight):
            new = typed.with_saw(own, page.saw(thought, choice.labels, picked, always=True))
            return Edits((page.rewrite(picked.cell, typed.with_lines(source, [(own, new)])),))
    anchor = page.under(thought, thought.picks, past_verdicts=True)
    if page.can_write_after(anchor):
        saw = page.saw(thought, choice.labels, anchor, always=True)
        return Edits((page.insert(anchor, typed.with_saw(line, saw)),))
    if choice.via == "user" and page.is_read(thought):
        raise ThinkError(f"No cell can be written here. Run this in a new one: {line}")
    refs = tuple(pick.ref for pick in thought.picks)
    return picking.pick(page, PickOptions(question=thought.number, options=refs))
