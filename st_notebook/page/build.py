"""The one place where steps become a tree.

Given the same steps, clicks and answers, a builder gives the same events, whether it takes them one
by one as cells run, or all at once. After each step it lays down whatever has become due: the
journal's clicks, and each remembered answer that a model's run asks for next. It never asks a model
anything itself, and never runs a person's code.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ..engine import events as ev
from ..engine import steps
from ..engine.errors import ThinkError
from ..engine.likeness import counterparts, digest
from ..engine.log import Log
from ..engine.nodes import Node, Thought
from ..engine.planning import Outcome, Taker, plan
from ..engine.refs import find_question
from ..engine.runs import moves
from ..engine.runs.plans import KINDS, Act, Errand, Planner
from ..engine.tree import Tree
from .cells import Item
from .entries import Answered, Click
from .schedule import Schedule, is_question
from .steps import Ask, Begin, More, Require, target_of, text_of

UNSIGNED = "user"
_ON_ANY_THOUGHT = KINDS.keys() - {"more"}
_GIVING_UP = "spent "  # before a task's gist: the budget ran out just when that was next


@dataclass(slots=True)
class Result:
    """What came of one step, and of all that it made due."""

    outcome: Outcome = field(default_factory=lambda: Outcome(None, []))
    error: str = ""
    own: range = range(0)  # where the builder's log holds the step's events
    end: int = 0  # and where those that it made due end
    clicks: list[tuple[Click, int | None]] = field(default_factory=list)  # each with its question
    unfit: list[Click] = field(default_factory=list)  # offered, and not applied
    answers: list[Answered] = field(default_factory=list)
    needs_run: bool = False  # it scored a list that has since changed
    errand: Errand | None = None  # what it asks of a model, if that has no answer yet
    key: str = ""  # where the answer to its `Ask` is kept


class Builder:
    def __init__(self, schedule: Schedule, answered: Callable[[str], Answered | None]) -> None:
        self.schedule, self._answered = schedule, answered
        self.log = Log()
        self._past = Log()
        self.results: dict[Item, Result] = {}  # in the order taken
        self.author, self.strict = schedule.author or UNSIGNED, False
        self.bound: dict[Click, int] = {}  # each click's question, once that is there
        self.errands: dict[Errand, str] = {}  # those that have no answer yet, with their gists
        self.faults: dict[str, str] = {}  # why an answer could not be used, by its key
        self._waiting = [click for click in schedule.clicks if click.act not in ("undo", "skip")]
        self._skips = [click for click in schedule.clicks if click.act == "skip"]
        self._holders: dict[Click, Item | None] = {}
        self._taken: set[Item] = set()
        self._thoughts = 0
        self._asked: Counter[str] = Counter()
        self._stalled: dict[str, tuple[int, int]] = {}  # where each missing answer was first due
        self._asks: list[tuple[Planner, str]] = []
        self._asking_at = 0

    @property
    def tree(self) -> Tree:
        return self.log.tree

    @property
    def last_item(self) -> Item:
        """What a new step follows, at the end. A `require` there must stay below what it guards."""
        adding = (item for item in reversed(self.results) if not isinstance(item.step, Require))
        return next(adding, None) or next(reversed(self.results))

    def log_at(self, end: int) -> Log:
        """As it was when it had this many events. Going forward from the last call is cheap."""
        if end == len(self.log.events):
            return self.log
        if len(self._past.events) > end:
            self._past = Log()
        self._past.extend(self.log.events[len(self._past.events) : end], checked=True)
        return self._past

    def take(self, item: Item) -> Result:
        """A refused step raises, and changes nothing."""
        result, start = Result(), len(self.log.events)
        if not self._is_skipped(item, result):
            self._take(item, result)
        result.own = range(start, len(self.log.events))
        if result.own:
            self._take_back(item, result)
        return self._close(item, result)

    def pass_over(self, item: Item, error: str) -> Result:
        return self._close(item, Result(error=error))

    def _close(self, item: Item, result: Result) -> Result:
        self.results[item] = result
        self._taken.add(item)
        self._thoughts += text_of(item.step) is not None
        self._lay_what_is_due(result)
        return result

    def _take(self, item: Item, result: Result) -> None:
        match step := item.step:
            case Begin():
                self._begin(step)
            case Require():
                if step.ref is not None:
                    result.outcome.number = find_question(self.tree, step.ref).number
            case More():
                node = target_of(self.tree, step)
                result.outcome.number = node.thought.number
                self._errand(node, step.act, step.hint, item.key, result)
            case Ask():
                self._sample(step.gist, result)
            case _:
                author = "agent" if item.via == "tool" else self.author
                cell = item.key if text_of(step) is not None else None
                result.outcome = plan(self.log, step, Taker(author, item.via, self.strict, cell))
                self._commit(result.outcome.events)
                if isinstance(step, steps.Score):
                    listed = self.tree.thought(result.outcome.number or 0).proposals
                    result.needs_run = {p.text for p in listed} != {m.proposal for m in step.marks}

    def _begin(self, step: Begin) -> None:
        signer = self.schedule.author
        if step.id and not self.results:
            self.log.extend(
                replace(event, author=signer) if signer and event.author == UNSIGNED else event
                for event in step.base
            )
            self.tree.last_number = max(self.tree.last_number, step.last_number)
            self._bind(list(self.tree.thoughts.values()))
        self.author, self.strict = step.author or self.author, step.strict

    def _commit(self, events: Sequence[ev.Event]) -> None:
        self.log.check(events)
        self.log.extend(events, checked=True)
        if self.schedule.clicks:
            about = (self.tree.thoughts.get(ev.subject(event) or 0) for event in events)
            self._bind([thought for thought in about if thought])

    def _lay_what_is_due(self, result: Result) -> None:
        """Answers come first, so what a model built on a pick stays when a click changes it."""
        while self._next_answer(result) or self._next_click(result):
            pass
        result.end = len(self.log.events)

    # The journal's clicks

    def _bind(self, thoughts: Sequence[Thought]) -> None:
        for thought in thoughts:
            for click in self.schedule.clicks:
                fits = thought.proposals or thought.plan or click.act in _ON_ANY_THOUGHT
                if fits and click.question and click not in self.bound:
                    exactly = click.key in self.schedule.exact
                    if is_question(click.question, self.tree, thought, exactly):
                        self.bound[click] = thought.number

    def _next_click(self, result: Result) -> bool:
        """Applies the oldest click that is due. Those on one question keep their order."""
        held: set[int] = set()
        for click in self._waiting:
            number = self.bound.get(click)
            if number is None or number in held:
                continue
            if click not in self._holders:
                self._holders[click] = self.schedule.holder(click, self._taken, self._thoughts)
            if (holder := self._holders[click]) and holder not in self._taken:
                held.add(number)
                continue
            self._waiting.remove(click)
            try:
                self._click(click, self.tree.thought(number), result)
                result.clicks.append((click, number))
            except (ThinkError, LookupError):
                result.unfit.append(click)
            return True
        return False

    def _click(self, click: Click, question: Thought, result: Result) -> None:
        taker = Taker(click.author or self.author, click.via, self.strict)
        if click.act == "add":
            add = steps.Add(ref=question.ref, text=click.options[0])
            self._commit(plan(self.log, add, taker).events)
        elif click.act in KINDS:
            found = counterparts(click.options, [p.text for p in question.proposals])
            node = question.proposals[found.popitem()[0]] if click.options else question
            self._errand(node, click.act, click.text, question.wording.cell, result)
        elif click.act == "work":
            self._old_work(question, click.events)
        else:
            self._check_latest_pick(question)
            found = counterparts(click.options, [p.text for p in question.proposals])
            refs = tuple(question.proposals[at].ref for at in sorted(found, key=found.__getitem__))
            pick = steps.Pick(refs=refs, reason=click.text, seen=click.seen)
            self._commit(plan(self.log, pick, taker).events)

    def _check_latest_pick(self, question: Thought) -> None:
        """If the option that was picked last is gone, an earlier pick must not stand in for it."""
        later = [click for click in self._waiting if self.bound.get(click) == question.number]
        if later and all(click.act == "pick" for click in later):
            texts = [proposal.text for proposal in question.proposals]
            if not counterparts(later[-1].options, texts):
                raise ThinkError("The latest pick is no longer listed.")

    def _take_back(self, item: Item, result: Result) -> None:
        for click in self.schedule.clicks:
            if click.act == "undo" and item.mark in click.after:
                with suppress(ThinkError):
                    result.outcome.thought = self.tree.thoughts.get(result.outcome.number or 0)
                    self._commit([self.log.undo(self.author, "click")])
                    result.outcome.notes = ["This was undone. Edit it to bring it back."]
                    result.clicks.append((click, None))

    def _is_skipped(self, item: Item, result: Result) -> bool:
        for click in self._skips:
            in_turn = click in self.bound and click.text == item.step.type
            if in_turn or item.mark in click.after:
                self._skips.remove(click)
                result.clicks.append((click, None))
                return True
        return False

    def _old_work(self, root: Thought, events: Sequence[ev.Event]) -> None:
        numbers = {1: root.number}
        for event in events:
            if isinstance(event, ev.Wrote):
                numbers[event.number] = self.tree.last_number + 1
            placed = ev.renumbered(event, numbers)
            if isinstance(placed, ev.Wrote):
                line = root.branch if placed.line == ev.MAIN else placed.line
                cell = f"{root.wording.cell}:{placed.number - root.number}"
                placed = replace(placed, line=line, cell=cell)
            if not isinstance(placed, ev.Spent):
                self._commit([placed])

    # A model's answers

    def key_for(self, gist: str, answer: moves.Answer | None = None) -> str:
        """Where an answer to this is kept. Asking the same again in one tree is a new sample."""
        gist = _GIVING_UP + gist if answer and answer.mode == "blocked" else gist
        return f"{gist}-{self._asked[gist]}"

    def lay_answer(self, key: str) -> bool:
        """Lays down an answer that has just come. False if it was due earlier: then start again."""
        here = len(self.results), len(self.log.events)
        if self._stalled.pop(key, here) != here:
            return False
        self._lay_what_is_due(self.results[next(reversed(self.results))])
        return True

    def _next_answer(self, result: Result) -> bool:
        for planner, gist in self._asking():
            for asked in (gist, _GIVING_UP + gist):
                if found := self._look_up(asked):
                    task, root = planner.tasks[0], planner.root
                    cell = f"{root.wording.cell}:{digest(found.key)[:8]}"
                    try:
                        self._commit(
                            moves.events_for(planner, task, found.answer, self.strict, cell)
                        )
                    except (ThinkError, LookupError) as error:
                        self.faults[found.key] = str(error)
                    else:
                        self._asked[asked] += 1
                        result.answers.append(found)
                        return True
        return False

    def _asking(self) -> list[tuple[Planner, str]]:
        """Each run with the gist of what it asks next, which holds until the tree changes."""
        if self._asking_at != len(self.log.events):
            planners = (Planner(self.tree, t, t.plan or ev.Plan()) for t in self.tree.handed)
            self._asks = [(p, moves.gist_of(p, p.tasks[0])) for p in planners if p.tasks]
            self._asking_at = len(self.log.events)
        return self._asks

    def _look_up(self, gist: str) -> Answered | None:
        key = self.key_for(gist)
        found = self._answered(key)
        if found is None or key in self.faults:
            self._stalled.setdefault(key, (len(self.results), len(self.log.events)))
        return found

    def _errand(self, node: Node, act: Act, hint: str, cell: str | None, result: Result) -> None:
        gist = digest(act, node.text, hint)
        if found := self._answered(self.key_for(gist)):
            cell = f"{cell}:{digest(found.key)[:8]}"
            self._commit([moves.errand_event(self.tree, node, act, found.answer, cell)])
            self._asked[gist] += 1
            result.answers.append(found)
        else:
            result.errand = Errand(act, node.ref, hint)
            self.errands[result.errand] = gist
            self._stalled[self.key_for(gist)] = (-1, -1)

    def _sample(self, gist: str, result: Result) -> None:
        result.key = self.key_for(gist)
        self._asked[gist] += 1
        result.answers += filter(None, [self._answered(result.key)])
