"""Works out the events that a step comes to on a given log, and changes nothing."""

from dataclasses import dataclass, field, replace

from . import events as ev
from . import steps
from .errors import ThinkError
from .growth import plan_growth
from .identity import counterparts
from .log import Log, describe
from .nodes import Proposal, Thought, with_ancestors
from .refs import find_node, find_proposal, find_question, find_thought
from .runs.trying import plan_try
from .sight import completed
from .text import checked, named, summary
from .tool.arguments import ToolCall, read_call
from .tool.judge import Judge
from .tool.replies import feedback_of
from .tree import Tree
from .writing import known_as, plan_thought


@dataclass(frozen=True, slots=True)
class Taker:
    """Who takes a step, and on what terms."""

    author: str
    via: ev.Via = "user"
    strict: bool = False
    cell: str | None = None  # what the thought that it writes will be known by


@dataclass(slots=True)
class Outcome:
    """`number` is the thought that the step is about. With no events, it changes nothing."""

    number: int | None
    events: list[ev.Event]
    notes: list[str] = field(default_factory=list)
    thought: Thought | None = None  # where a page took it back at once, so the tree lacks it
    warnings: list[ev.Breach] = field(default_factory=list)  # these two go in the tool's reply
    feedback: list[dict[str, str]] = field(default_factory=list)


def plan(log: Log, step: steps.Step, taker: Taker) -> Outcome:
    tree = log.tree
    match step:
        case steps.Write():
            return _write(log, step, taker)
        case steps.Pick():
            return _pick(tree, step, taker)
        case steps.Confirm():
            return _confirm(tree, step, taker)
        case steps.Add():
            return _add(tree, step, taker)
        case steps.Score():
            return _score(tree, step, taker)
        case steps.Hand():
            number = find_thought(tree, step.ref).number
            return Outcome(number, [ev.Handed(thought=number, plan=step.plan, author=taker.author)])
        case steps.Try():
            return Outcome(*plan_try(tree, step))
        case steps.Grow():
            return Outcome(find_thought(tree, step.ref).number, plan_growth(tree, step))
        case steps.Call():
            return plan_call(log, read_call(step.arguments), taker)
        case steps.Append():
            if isinstance(step.event, ev.Undid | ev.Replaced):
                raise ThinkError("To take a step back, use undo().")
            if step.back is None:
                return Outcome(None, [step.event])
            return Outcome(None, [_from(tree.thought(tree.last_number - step.back), step.event)])
        case steps.Undo():
            undid = log.undo(taker.author, taker.via)
            return Outcome(None, [undid], [f"Took back {describe(log.events[undid.events[0]])}"])


def _from(root: Thought, event: ev.Event) -> ev.Event:
    highest = getattr(event, "number", None) or ev.subject(event) or 1
    event = ev.renumbered(event, {at: root.number + at - 1 for at in range(1, highest + 1)})
    if not isinstance(event, ev.Wrote):
        return event
    line = root.branch if event.line == ev.MAIN else event.line
    return replace(event, line=line, cell=f"{root.wording.cell}:{highest - 1}")


def _write(log: Log, step: steps.Write, taker: Taker) -> Outcome:
    old = known_as(log.tree, step.name, taker.cell)
    number, event, notes = plan_thought(log.tree, step, old, taker.cell, taker.author, taker.strict)
    events: list[ev.Event] = [event] if event else []
    if old and old.choice and event and (lost := _lost_picks(old, step)):
        notes.append(f"The pick, {summary(lost[0].label, 40)}, is no longer listed.")
    if step.plan and step.plan != (old and old.plan):
        if old and old.plan and old.plan.topic != step.plan.topic:
            events[:0] = _start_again(log, old, notes)
        events.append(ev.Handed(thought=number, plan=step.plan, author=taker.author))
    return Outcome(number, events, notes)


def _lost_picks(old: Thought, step: steps.Write) -> list[Proposal]:
    kept = counterparts([proposal.text for proposal in old.proposals], step.proposals).values()
    return [pick for pick in old.picks if not pick.added and pick.index not in kept]


def _start_again(log: Log, root: Thought, notes: list[str]) -> list[ev.Event]:
    """Takes back what a model made of a question that has since changed."""
    work = {
        at
        for at, event in log.standing()
        if (isinstance(event, ev.Wrote) and event.run == root.number)
        or (event.via == "model" and ev.subject(event) == root.number)
    }
    resting = log.dependents(work) if work else []
    if any(isinstance(log.events[at], ev.Wording) for at in resting):
        notes.append("Your later thoughts build on the model's earlier work, so it stays.")
    elif work:
        notes.append("The question changed, so the model starts again.")
        return [ev.Undid(events=tuple(sorted([*work, *resting])), author=root.author, via="model")]
    return []


def _pick(tree: Tree, step: steps.Pick, taker: Taker) -> Outcome:
    if not step.refs:
        raise ThinkError("Say what to pick: a proposal such as 2b or where.database.")
    picks = () if step.none else tuple(find_proposal(tree, ref) for ref in step.refs)
    question = picks[0].thought if picks else find_question(tree, step.refs[0])
    now = question.choice
    seen = question.sight if step.seen is None else completed(step.seen, question.sight)
    event = ev.Picked(
        proposals=tuple(pick.ref for pick in picks),
        none_of=None if picks else question.number,
        reason=checked(step.reason, "The reason").strip(),
        seen=seen,
        author=taker.author,
        via=taker.via,
    )
    if now is None:
        return Outcome(question.number, [event])
    if now.proposals != picks:
        return Outcome(
            question.number, [event], [f"This replaces the pick of {named(now.labels)}."]
        )
    if event.reason not in ("", now.reason) or not now.by_person:
        return Outcome(question.number, [event])
    again: list[ev.Event] = [replace(event, reason=now.reason)]
    is_news = seen != now.seen or len(now.among) < len(question.proposals)
    return Outcome(question.number, again if is_news else [])


def _confirm(tree: Tree, step: steps.Confirm, taker: Taker) -> Outcome:
    node = find_node(tree, step.ref)
    thought, events = node.thought, []
    if choice := thought.question.choice:
        refs = tuple(pick.ref for pick in choice.proposals)
        again = steps.Pick(
            refs=refs or (choice.question.ref,), none=not refs, reason=choice.reason, seen=step.seen
        )
        events += _pick(tree, again, taker).events
    above = with_ancestors(thought) if thought.mode == "done" else [thought]
    is_stale = any(t.stale for t in above) or "old-pick" in thought.caveats
    if node is thought and (thought.revises or thought.revisions or is_stale):
        events.append(ev.Confirmed(thought=thought.number, author=taker.author, via=taker.via))
    notes = [] if events else ["It is neither outdated nor stale."]
    if thought.state == "failed":
        notes.append("Its claim still fails. Correct it, or revise it.")
    return Outcome(thought.number, events, notes)


def _add(tree: Tree, step: steps.Add, taker: Taker) -> Outcome:
    question, text = find_question(tree, step.ref), checked(step.text, "The option").strip()
    if any(proposal.text == text for proposal in question.proposals):
        return Outcome(question.number, [])
    event = ev.Offered(
        thought=question.number, proposals=(text,), author=taker.author, via=taker.via
    )
    return Outcome(question.number, [event])


def _score(tree: Tree, step: steps.Score, taker: Taker) -> Outcome:
    question = find_question(tree, step.ref)
    proposals = question.proposals
    scored = counterparts([mark.proposal for mark in step.marks], [p.text for p in proposals])
    marks = tuple(replace(step.marks[scored[at]], proposal=proposals[at].ref) for at in scored)
    now = tuple(ev.Mark(p.ref, p.score, p.evidence, p.error, p.numbers) for p in proposals)
    terms = question.lower_is_better, question.scored_by, question.criteria
    if (now, *terms) == (marks, step.lower, step.by, step.criteria):
        return Outcome(question.number, [])
    event = ev.Scored(
        thought=question.number,
        marks=marks,
        lower=step.lower,
        by=step.by,
        criteria=step.criteria,
        author=taker.author,
    )
    return Outcome(question.number, [event])


def plan_call(log: Log, call: ToolCall, taker: Taker) -> Outcome:
    tree = log.tree
    if known := known_as(tree, None, taker.cell):
        return Outcome(known.number, [])
    wrote = Judge(tree, call).plan(taker.author, taker.strict, cell=taker.cell)
    outcome = Outcome(wrote.number, [wrote], warnings=call.warnings)
    outcome.feedback = feedback_of(log)
    if tree.unheard or outcome.feedback:
        outcome.events.append(ev.Told(author=taker.author, via="tool"))
    return outcome
