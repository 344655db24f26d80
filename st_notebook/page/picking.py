"""What a click on an option writes.

- A first pick goes under its question.
- A changed pick goes after the last thought built on the old one. If nothing is, it takes the old
  one's line.
- If code reads the question, it goes just under the old line instead, and so above the code.
- A cell that is about to pick there, or whose option has gone, is rewritten.
"""

from collections.abc import Sequence
from dataclasses import replace

from ..engine import events as ev
from ..engine import steps
from ..engine.errors import ThinkError
from ..engine.identity import labels_of
from ..engine.nodes import Proposal, Thought
from ..engine.planning import Taker, plan
from ..engine.refs import MISSING, spelling
from ..engine.sight import lost_verdicts
from ..engine.text import checked
from ..engine.tree import Tree
from . import references, renaming, typed
from .actions import Edit, Edits, PickOptions
from .built import UNSIGNED, StepResult
from .places import PageAtClick
from .records import CellRecord, Click
from .steps import picks_in


def pick(page: PageAtClick, action: PickOptions) -> Edits:
    question = page.tree.thought(action.question)
    picks, own, reason, is_news = _checked(page, question, action)
    waiting = _waiting_picks(page, question)
    if not (is_news or waiting):
        return Edits()
    readers = page.readers(question)
    standing = page.standing_pick(question, above=readers[0] if readers else None)
    is_same = own is None and picks[:1] == list(question.picks[:1])
    anchor = page.under(question, picks, not (is_same or readers), above=[*readers, None][0])
    if readers:
        _check_nothing_is_below(page, question, picks, readers[0])
        anchor = standing if standing and not any(p.came_later for p in picks) else anchor
    elif lost_verdicts(page.sight_at(question, anchor), question.sight):
        anchor = page.under(question, picks, not is_same, past_verdicts=True)
    labels = [option.label for option in picks] if own is None else [_label_of(question, own)]
    saw = page.saw(question, labels, anchor)
    lines = _lines(page, question, picks, own, reason, saw)
    is_typed = question.choice is not None and question.choice.via == "user"
    is_out_of_reach = anchor.cell in readers or not page.can_write_after(anchor)
    if readers and standing and is_typed and is_out_of_reach:
        where = typed.quoting(page.record(standing.cell).source, "%think pick")
        raise ThinkError(f"Code reads a typed pick. Under that, in {where}, paste: {lines}")
    if not page.can_write_after(anchor):
        return _in_the_journal(page, question, anchor, picks, own, reason, saw)
    refs = (references.for_picking(page.tree, option) for option in picks[:1])
    others = (edit for ref in refs for edit in renaming.repointed(page, question, ref))
    has_a_reason = bool(readers and question.choice and question.choice.reason)
    keeps_the_old = (question.number in page.session.readers or has_a_reason) and (
        own is not None or picks != list(question.picks)
    )
    return Edits((*_written(page, question, anchor, lines, waiting, keeps_the_old), *others))


def _check_nothing_is_below(
    page: PageAtClick, question: Thought, picks: Sequence[Proposal], reader: str
) -> None:
    """The new line goes above the code. No cell under that may add its option, or pick too."""
    texts = {option.text for option in picks}
    for result, events in page.session.with_events():
        if result.cell == reader or not page.is_at_or_below(result.cell, reader):
            continue
        added = (
            e.proposals for e in events if e.type == "offer" and ev.subject(e) == question.number
        )
        node = next((references.resolved(page.tree, ref) for ref in picks_in(result.step)), None)
        picks_here = node is not None and node.thought.question is question and not result.error
        if picks_here or any(map(texts.intersection, added)):
            cell, does = (
                typed.quoting(page.record(result.cell).source),
                "picks here too" if picks_here else "adds it",
            )
            raise ThinkError(
                f"Code reads this pick, and {cell} {does}, below that code. Move it above."
            )


def _checked(
    page: PageAtClick, question: Thought, action: PickOptions
) -> tuple[list[Proposal], str | None, str, bool]:
    """The options, one's own if that is new, the reason, and whether any of it is a change."""
    history, reason = page.session.history, checked(action.reason, "The reason").strip()
    picks = [page.tree.proposal(ref) for ref in action.options]
    step: steps.Step
    if (own := action.own) is not None:
        own = checked(own, "The option").strip()
        picks = [option for option in question.proposals if option.text == own][:1]
    if own is not None and not picks:
        step = steps.Add(ref=question.ref, text=own)
    else:
        refs, own = tuple(option.ref for option in picks), None
        step = steps.Pick(refs=refs or (question.ref,), none=not refs, reason=reason)
    history.check(events := plan(history, step, Taker(UNSIGNED)).events)
    reason = next((event.reason for event in events if isinstance(event, ev.Picked)), reason)
    choice = question.choice
    if choice and choice.proposals == tuple(picks) and own is None and reason == choice.reason:
        is_weighed = len(choice.among) == len(question.proposals)
        return picks, own, reason, choice.outdated or not (choice.by_person and is_weighed)
    return picks, own, reason, bool(events)


def _label_of(question: Thought, own: str) -> str:
    return labels_of([*(option.text for option in question.proposals), own])[-1]


def _lines(
    page: PageAtClick,
    question: Thought,
    picks: Sequence[Proposal],
    own: str | None,
    reason: str,
    saw: str,
) -> str:
    name, lines = spelling(question), []
    refs = [references.for_picking(page.tree, option) for option in picks]
    if own is not None:
        lines.append(typed.text_line("add", name, own))
        refs = [f"{name}.{references.as_typed(_label_of(question, own))}"]
    lines.append(typed.with_saw(typed.pick_line(refs or [name], reason, none=not refs), saw))
    return "\n".join(lines)


def _waiting_picks(page: PageAtClick, question: Thought) -> dict[str, list[str]]:
    """By cell, the lines that would pick here: unrun, or for something that has gone."""
    found: dict[str, list[str]] = {}
    for id in page.section(question):
        cell = page.record(id)
        if "pick" in page.runnable(id) and (not cell.has_run or id in page.built.problems):
            for line, step in typed.steps_by_line(page.sources[id]):
                refs = step.refs if isinstance(step, steps.Pick) else ()
                if any(_waits(page.tree, question, cell, ref) for ref in refs):
                    found.setdefault(id, []).append(line)
    return found


def _waits(tree: Tree, question: Thought, cell: CellRecord, ref: str) -> bool:
    node = references.resolved(tree, ref.removeprefix(MISSING))
    if renaming.gone(tree, question, cell, ref):
        return True
    if not (node and node.thought.question is question):
        return False
    if (target := renaming.targets_in(cell).get(ref)) is None:
        return not cell.has_run
    # Its own question has gone, as when a model has asked it anew, and this has the same option.
    is_lost = references.thought_of(tree, target.cell) is None
    return is_lost and references.option_in(question, target.option or "", target.listed) is node


def _written(
    page: PageAtClick,
    question: Thought,
    anchor: StepResult,
    lines: str,
    waiting: dict[str, list[str]],
    keeps_the_old: bool,
) -> tuple[Edit, ...]:
    """The first cell that is waiting, from the anchor down, gets the line. Dead lines all go."""
    below = page.below(anchor.cell)
    taker = next((id for id in below if id in waiting), None)
    edits = []
    for id, old in waiting.items():
        if id == taker and not page.record(id).has_run:
            edits.append(page.rewrite(id, typed.with_lines(page.sources[id], [(old[-1], lines)])))
        elif page.record(id).has_run:
            left = [line for line in page.sources[id].split("\n") if line not in old]
            source = "\n".join([*left, lines] if id == taker else left)
            edit = page.rewrite(id, source)
            edits.append(edit if source.strip() else replace(edit, source=None))
    if taker:
        return tuple(edits)
    if (line := _own_line(page, question, anchor)) and anchor.cell not in waiting:
        new = f"{line}\n{lines}" if keeps_the_old else lines
        above, _, rest = page.sources[anchor.cell].rpartition(line)
        return *edits, page.rewrite(anchor.cell, above + new + rest)
    return *edits, page.insert(anchor, lines)


def _own_line(page: PageAtClick, question: Thought, anchor: StepResult) -> str | None:
    """The line of the standing pick, if the click is to follow it with nothing between."""
    made = page.session.history.events[anchor.own.stop : anchor.end]
    is_last = anchor.placed is page.record(anchor.cell).steps[-1] or page.is_read(question)
    if not (isinstance(step := anchor.placed.step, steps.Pick) and is_last):
        return None
    if anchor.outcome.number != question.number or any(e.type in ("thought", "pick") for e in made):
        return None
    lines = typed.steps_by_line(page.runnable(anchor.cell))
    same = [line for line, its in lines if isinstance(its, steps.Pick) and its.refs == step.refs]
    return same[-1] if same else None


def _in_the_journal(
    page: PageAtClick,
    question: Thought,
    anchor: StepResult,
    picks: Sequence[Proposal],
    own: str | None,
    reason: str,
    saw: str,
) -> Edits:
    author = "" if page.session.author == UNSIGNED else page.session.author
    options = tuple(option.label for option in picks) if own is None else (own,)
    click = Click(key="", act="pick", options=options, text=reason, author=author)
    added = [] if own is None else [replace(click, act="add", text="")]
    clicks = (*added, replace(click, seen=ev.Sight(digest=saw)))
    return Edits(clicks=page.for_the_journal(question, anchor, *clicks))
