"""What a click in the workbench adds to the page.

Each is a line that could have been typed. With the companion, that line is written into a cell,
which then runs like any other. Without it, the same act goes into the journal. Either way:

- A first pick goes under its question.
- A changed pick goes after the last thought built on the old one.
- A cell that already picks there, if it hasn't run or nothing is built on it, is rewritten.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..engine import events as ev
from ..engine import steps
from ..engine.errors import ThinkError
from ..engine.likeness import digest
from ..engine.nodes import Node, Proposal, Thought, with_descendants
from ..engine.planning import Taker, plan
from ..engine.refs import spelling
from ..engine.runs.plans import Act
from ..engine.sight import sight_of
from ..engine.text import checked, cut, label_of
from ..storage.shelves import FileShelf
from . import references, typed
from .build import UNSIGNED
from .cells import Cell, Item, Text
from .entries import Click, Version
from .ledger import PageSession
from .schedule import mark, question_of, resembles
from .steps import text_of

Sources = Mapping[str, str]
"""The companion's view of the page: each code cell's text by its id, in order."""


@dataclass(frozen=True, slots=True)
class Edit:
    """For the companion: make this cell read `source`, and run it. No source deletes it."""

    cell: str
    source: str | None
    was: str | None = None  # what it must read now; None for a new cell
    after: str | None = None  # where a new one goes
    run: bool = True

    @property
    def runs(self) -> bool:
        return self.run and self.source is not None


def pick(
    log: PageSession,
    question: Thought,
    picks: Sequence[Proposal],
    reason: str,
    sources: Sources | None,
    own: str | None = None,
) -> list[Edit]:
    """`own` is an option of the person's own, to add and pick."""
    reason, tree = checked(reason, "The reason").strip(), log.tree
    if own is not None:
        own = checked(own, "The option").strip()
        picks = [p for p in question.proposals if p.text == own][:1]
    if picks:
        step = steps.Pick(refs=tuple(p.ref for p in picks), reason=reason)
        events = plan(log.history, step, Taker(UNSIGNED)).events
        own, reason = None, next((e.reason for e in events if isinstance(e, ev.Picked)), reason)
    else:
        events = plan(
            log.history, steps.Add(ref=question.ref, text=own or ""), Taker(UNSIGNED)
        ).events
    log.history.check(events)
    if not events and not (sources and _unrun_pick(log, question, sources)):
        return []
    same = bool(picks) and picks[:1] == list(question.picks[:1])
    anchor = _anchor(log, question, picks, past_thoughts=not same)
    if sources is None or not can_write_after(log, anchor):
        _journal(log, question, anchor, [p.text for p in picks] or [own or ""], reason, own)
        return []
    adding = [] if own is None else [typed.text_line("add", spelling(question), own)]
    refs = [references.for_picking(tree, p) for p in picks] or [_ref_to_own(question, own or "")]
    lines = "\n".join([*adding, typed.pick_line(refs, reason)])
    standing = _unrun_pick(log, question, sources, anchor) or _last_pick(log, question, anchor)
    if standing and standing[0] in sources and standing[1] in sources[standing[0]].split("\n"):
        id, line = standing
        return [write(log, id, typed.with_lines(sources[id], [(line, lines)]), sources[id])]
    return [insert(log, anchor, lines)]


def errand(
    log: PageSession, node: Node, act: Act, hint: str, sources: Sources | None
) -> list[Edit]:
    """More options go under their question. A new thought goes last, so that no number shifts."""
    question, anchor = node.thought, log.builder.last_item
    if act == "more":
        anchor = _anchor(log, question, question.proposals, past_thoughts=False)
    if sources is not None and can_write_after(log, anchor):
        return [insert(log, anchor, typed.text_line(typed.ERRANDS[act], spelling(node), hint))]
    options = (node.text,) if isinstance(node, Proposal) else ()
    add_to_journal(log, question, anchor, [Click(key="", act=act, options=options, text=hint)])
    return []


def confirm(log: PageSession, thought: Thought, sources: Sources | None) -> list[Edit]:
    """For a pick it goes under that pick, so that all below sees it. Otherwise it goes last."""
    line, anchor = typed.text_line("confirm", spelling(thought), ""), log.builder.last_item
    is_for_a_pick = thought.choice and thought.choice.outdated and not thought.stale
    if is_for_a_pick:
        anchor = _anchor(log, thought, thought.picks, past_thoughts=False)
    if sources is not None and can_write_after(log, anchor):
        return [insert(log, anchor, line)]
    if not is_for_a_pick:
        raise ThinkError(f"No cell can be written here. Run this in a new one: {line}")
    return pick(log, thought, thought.picks, "", None)


def offered(log: PageSession, question: Thought) -> Click | None:
    """An earlier pick that may be for this open question, but not surely enough to apply."""
    builder = log.builder
    for click in reversed(log.clicks) if question.undecided else ():
        if click.act == "pick" and click.question:
            number = builder.bound.get(click)
            applied = any(click == c for r in builder.results.values() for c, _ in r.clicks)
            near = number is None and resembles(click.question, question)
            if (number == question.number and not applied) or near:
                return click
    return None


def _ref_to_own(question: Thought, text: str) -> str:
    """How the option will be referred to, once it is there."""
    option = Proposal(question, len(question.proposals), text, UNSIGNED)
    question.proposals.append(option)
    try:
        return spelling(option)
    finally:
        question.proposals.pop()


# Where it goes


def _events(log: PageSession) -> Iterator[tuple[Item, list[ev.Event]]]:
    """Each step, with the events that stand from it and from what it made due."""
    standing = dict(log.builder.log.standing())
    for item, result in log.builder.results.items():
        yield item, [standing[at] for at in range(result.own.start, result.end) if at in standing]


def _anchor(
    log: PageSession, question: Thought, picks: Sequence[Proposal], past_thoughts: bool
) -> Item:
    """The step that a click on this question must follow."""
    needed = {question.number, *(asker.number for asker in question.handed_on_by)}
    built: set[int] = set()
    for child in (c for old in question.picks for c in old.children) if past_thoughts else ():
        built |= {thought.number for thought in with_descendants(child)}
    adds = any(pick.added for pick in picks)
    anchor, adjoining = None, False
    for item, events in _events(log):
        wrote = {event.number for event in events if isinstance(event, ev.Wording)}
        about = [type(event) for event in events if ev.subject(event) == question.number]
        picked = any(_picks_from(event, question) for event in events)
        if wrote & needed or picked or (adds and ev.Offered in about):
            anchor, adjoining = item, True
        elif wrote & built or (adjoining and about):
            anchor = item
        elif wrote:
            adjoining = False
    if anchor is None:
        raise ThinkError("That question is no longer on the page.")
    return anchor


def _picks_from(event: ev.Event, question: Thought) -> bool:
    if isinstance(event, ev.Wording):
        return event.picks and event.parents[0] in [p.ref for p in question.proposals]
    return isinstance(event, ev.Picked) and ev.subject(event) == question.number


def can_write_after(log: PageSession, anchor: Item) -> bool:
    """An answers file asks for the journal. So does a step whose cell ends in another session."""
    if isinstance(log.journal.shelf, FileShelf) or not anchor.cell.listed:
        return False
    return log.page.session_after(anchor.cell) == log.key


def _pick_line(log: PageSession, question: Thought, source: str) -> str | None:
    """A cell's last line that picks from this question, if running the cell runs no other code."""
    for line, verb, rest in reversed([*typed.verb_lines(source)]):
        if verb not in ("pick", "add") or not typed.holds_only_verbs(source):
            return None
        with suppress(ThinkError):
            if isinstance(step := typed.read_line(verb, rest), steps.Pick):
                node = references.resolved(log.tree, step.refs[0])
                return line if node and node.thought is question else None
    return None


def _unrun_pick(
    log: PageSession, question: Thought, sources: Sources, anchor: Item | None = None
) -> tuple[str, str] | None:
    """A cell further down that is about to pick here, as a lesson's suggested pick is."""
    page, ids = log.page, list(sources)
    start = (anchor or _anchor(log, question, (), past_thoughts=False)).cell.key
    for id in ids[ids.index(start) + 1 :] if start in sources else ():
        source = sources[id]
        if any(verb in ("new", "open", "load") for _, verb, _ in typed.verb_lines(source)):
            return None
        if not page.knows(id) and (line := _pick_line(log, question, source)):
            return id, line
    return None


def _last_pick(log: PageSession, question: Thought, anchor: Item) -> tuple[str, str] | None:
    """The cell that made the standing pick, if the click is to follow it with nothing between."""
    result = log.builder.results[anchor]
    made = log.builder.log.events[result.own.stop : result.end]
    if not isinstance(anchor.step, steps.Pick) or anchor is not anchor.cell.items[-1]:
        return None
    builds = any(isinstance(event, ev.Wording | ev.Picked) for event in made)
    line = None if builds else _pick_line(log, question, anchor.cell.source)
    return (anchor.cell.key, line) if line else None


# Writing it


def write(log: PageSession, id: str, source: str, was: str) -> Edit:
    cell = next((cell for cell in log.page.cells if cell.key == id), Cell(id))
    versions = (*cell.text.clicked, Version(was, cell.text.turn, cell.text.saw))
    log.page.written[id] = Text(source=source, clicked=versions)
    return Edit(id, source, was)


def insert(log: PageSession, anchor: Item, source: str) -> Edit:
    """It goes below any `%think undo` that follows, which must keep the step above it."""
    page, cell = log.page, anchor.cell
    for below in page.cells[page.cells.index(cell) + 1 :]:
        if below.items and not isinstance(below.items[0].step, steps.Undo):
            break
        cell = below if below.items and below.listed else cell
    id = os.urandom(4).hex()
    page.written[id] = Text(source=source, clicked=(Version(),))
    return Edit(id, source, after=cell.key)


def _journal(
    log: PageSession,
    question: Thought,
    anchor: Item,
    options: list[str],
    reason: str,
    own: str | None,
) -> None:
    author = "" if log.author == UNSIGNED else log.author
    picked = Click(
        key="",
        act="pick",
        options=tuple(options),
        text=reason,
        author=author,
        seen=sight_of(question),
    )
    added = [] if own is None else [Click(key="", act="add", options=(own,), author=author)]
    number = question.number
    add_to_journal(log, question, anchor, [*added, picked])
    log.page.on_pick(log, log.tree.thought(number))


def add_to_journal(
    log: PageSession, question: Thought, anchor: Item, clicks: Sequence[Click]
) -> None:
    items = list(log.builder.results)
    log.remember(*mark(items, log.clicks))
    start = next(
        at
        for at, (_, events) in enumerate(_events(log))
        if any(isinstance(e, ev.Wording) and e.number == question.number for e in events)
    )
    between = items[start + 1 : items.index(anchor) + 1]
    marks = tuple(item.mark for item in between)
    asked, turn = question_of(log.tree, question), log.page.next_turn()
    for click in clicks:
        key = digest(asked.text, str(turn), click.act, click.text, *map(label_of, click.options))
        last = cut(text_of(anchor.step) or "", 2000) if between else ""
        log.remember(replace(click, key=key, turn=turn, question=asked, last=last, after=marks))
    log.page.settle()
