"""Takes one session's steps. After each, it lays down the answers and clicks that have fallen due.

It never asks a model anything, and never runs a person's code.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..engine import events as ev
from ..engine import steps
from ..engine.errors import ThinkError
from ..engine.nodes import Thought
from ..engine.planning import Outcome, Taker, plan
from ..engine.refs import find_question
from ..engine.verdict import Gap
from . import references, typed
from .answers import AnswerLayer, request_of
from .built import UNSIGNED, BuiltSession, Request, StepResult
from .clicks import Ahead, DueClicks, has_the_text, options_of
from .problems import UNANSWERED
from .records import Answered, Click, PickRead, PlacedStep
from .steps import Ask, Begin, More, PageStep, Read, Require, Tried, target_of

_RELISTED = Gap("needs-run", "The options have changed since they were scored. Run this again.")


class SessionBuilder:
    def __init__(
        self,
        key: str,
        clicks: Sequence[Click],
        ahead: Ahead,
        answer: Callable[[str], Answered | None],
        source_of: Callable[[str], str],
    ) -> None:
        self.built = BuiltSession(key, author=ahead.author or UNSIGNED, clicks=clicks)
        self._signer, self._source_of = ahead.author, source_of
        self._entries: list[str] = []  # that the step in hand has used
        self._clicks = DueClicks(clicks, ahead)
        self._answers = AnswerLayer(self.built, answer, self._commit, self._entries)
        self._cell = ""
        # By conclusion: the picks that it was written under, and any that it was confirmed under.
        self._written_under: dict[int, list[tuple[PickRead, ...]]] = {}
        self._picked_in: dict[int, str] = {}  # by question, the cell that typed its pick
        self._latest_pick: tuple[int, str] | None = None  # if nothing has happened since

    def take(
        self, cell: str, placed: PlacedStep, error: ThinkError | None, ran_under: str
    ) -> StepResult:
        """`error` is that of the step above it in its cell."""
        built, events = self.built, self.built.history.events
        self._cell, self._entries[:] = cell, [placed.topic] if placed.topic else []
        step, respelt, targets = references.follow(built.tree, placed)
        start, outcome, request = len(events), Outcome(None, []), None
        undo = self._clicks.arrive(placed)
        if not (error or (undo and isinstance(step, steps.Undo | More))):
            try:
                outcome, request = self._take(step, placed)
            except ThinkError as refusal:
                error = references.lost(built.tree, placed) or refusal
        own = range(start, len(events))
        problem = self._problem(step, outcome, error, request)
        if undo:
            outcome = self._take_back(undo, outcome, own)
        self._lay_what_is_due()
        self._flag_thoughts(events[start:], ran_under)
        about = built.tree.thoughts.get(outcome.number or 0)
        if about and about.mode == "done" and placed.written_under:
            known = self._written_under.get(about.number, []) if step.type == "confirm" else []
            if all(first[0] == placed.written_under[0] for first in known[:1]):  # the same words
                self._written_under[about.number] = [*known, placed.written_under]
            self._flag_conclusion(about.number)
        built.steps.append(
            StepResult(
                cell=cell,
                session=built.key,
                placed=placed,
                step=step,
                respelt=respelt,
                targets=targets,
                outcome=outcome,
                error=error,
                problem=problem,
                own=own,
                end=len(events),
                entries=tuple(self._entries),
                request=request,
            )
        )
        return built.steps[-1]

    def awaits(self, key: str) -> bool:
        return self._answers.awaits(key)

    def lay_more(self, ran_under: str) -> StepResult:
        """The last step's result, as it would have been with the answers that it awaited."""
        last, events = self.built.steps.pop(), self.built.history.events
        self._answers.stir_those_waiting()
        self._lay_what_is_due()
        self._flag_thoughts(events[last.end :], ran_under)
        self.built.steps.append(replace(last, end=len(events), entries=tuple(self._entries)))
        return self.built.steps[-1]

    def _take(self, step: PageStep, placed: PlacedStep) -> tuple[Outcome, Request | None]:
        built, number, request = self.built, None, None
        match step:
            case Begin():
                self._begin(step)
            case Require():
                number = None if step.ref is None else find_question(built.tree, step.ref).number
            case Tried():
                built.what_ifs.append((self._cell, step))
            case Read():
                number = self._read(references.question_named(built.tree, step.name))
            case Ask():
                self._entries.append(built.key_for(step.gist))
                built.asked[step.gist] += 1
            case More():
                node = target_of(built.tree, step)
                if step.asked not in ("", request_of(node, step.act, step.hint, step.plan)):
                    step = replace(step, topic="")
                number = node.thought.number
                request = self._answers.ask(node, step, placed.basis, placed.key)
            case _:
                return self._plan(step, placed), None
        return Outcome(number, []), request

    def _plan(self, step: steps.Step, placed: PlacedStep) -> Outcome:
        built = self.built
        author = "agent" if placed.via == "tool" else built.author
        key = placed.key if isinstance(step, steps.Write | steps.Call) else None
        outcome = plan(built.history, step, Taker(author, placed.via, built.strict, key))
        self._commit(outcome.events)
        if isinstance(step, steps.Write) and step.plan and outcome.number:
            built.bases[outcome.number] = placed.basis
            built.topics.add(step.plan.topic)
        return outcome

    def _begin(self, step: Begin) -> None:
        built = self.built
        if not built.steps:
            signer, built.begin = self._signer or step.author, step
            built.history.extend(
                replace(event, author=signer) if signer and event.author == UNSIGNED else event
                for event in step.base
            )
            built.tree.last_number = max(built.tree.last_number, step.last_number)
            self._notice(step.base)
        built.author, built.strict = step.author or built.author, step.strict

    def _commit(self, events: Sequence[ev.Event], by: str = "") -> None:
        """Every change to the tree comes through here. `by` is "click" for the journal's."""
        history, latest = self.built.history, self._latest_pick
        for event in events if self.built.readers else ():
            self._keep_what_was_read(event)
        pick = events[0] if len(events) == 1 and isinstance(events[0], ev.Picked) else None
        place = (ev.subject(pick) or 0, by or self._cell) if pick else None
        if pick and place == latest:  # a change of mind, where the first pick stands
            events = [replace(pick, moves=True)]
        history.check(events)
        history.extend(events, checked=True)
        for event in events:
            if not isinstance(event, ev.Flagged | ev.Offered):
                self._latest_pick = place
            if number := ev.question_picked(event):
                self._picked_in[number] = self._cell if event.via == "user" else ""
        self._notice(events)

    def _notice(self, events: Sequence[ev.Event]) -> None:
        self._clicks.notice(self.built.tree, events)
        self._answers.notice(events)

    def _lay_what_is_due(self) -> None:
        """Answers come first, so what a model built on a pick stays when a click changes it."""
        while self._answers.lay_next() or self._lay_a_click():
            pass

    def _problem(
        self, step: PageStep, outcome: Outcome, error: ThinkError | None, request: Request | None
    ) -> Gap | None:
        if error:
            return Gap("left-out", f"This step is left out of the tree. {error}")
        about = self.built.tree.thoughts.get(outcome.number or 0)
        if isinstance(step, steps.Score) and about:
            listed = {proposal.text for proposal in about.proposals}
            return None if listed == {mark.proposal for mark in step.marks} else _RELISTED
        return UNANSWERED if request and not request.is_stopped else None

    # The journal's clicks

    def _lay_a_click(self, overdue: int | None = None) -> bool:
        built = self.built
        if (due := self._clicks.next_due(built.tree, overdue)) is None:
            return False
        click, question = due
        try:
            self._click(click, question)
        except ThinkError:
            return True  # it is only offered
        built.applied[click.key] = question.number
        self._entries.append(click.key)
        return True

    def _click(self, click: Click, question: Thought) -> None:
        built = self.built
        taker = Taker(click.author or built.author, click.via, built.strict)
        step: steps.Step
        if click.act == "add":
            step = steps.Add(ref=question.ref, text=click.options[0])
        elif click.act == "pick":
            self._clicks.check_pick(click, question)
            refs = tuple(option.ref for option in options_of(click, question))
            step = steps.Pick(refs=refs, reason=click.text, seen=click.seen)
        elif click.act != "undo":
            node = options_of(click, question)[0] if click.options else question
            more = More(
                ref=node.ref, hint=click.text, act=click.act, topic=click.topic, plan=click.plan
            )
            self._answers.ask(node, more, click.basis, question.wording.cell)
            return
        self._commit(plan(built.history, step, taker).events, by="click")

    def _take_back(self, undo: Click, outcome: Outcome, own: range) -> Outcome:
        built = self.built
        about = built.tree.thoughts.get(outcome.number or 0)
        if undo.question and not (about and has_the_text(undo.question, about)):
            return outcome
        if any(built.history.events[at].via in ev.PERSON for at in own):
            try:
                self._commit([built.history.undo(built.author, "click")])
            except ThinkError:
                return outcome
            notes = ["This was undone. Edit it to bring it back."]
            outcome = replace(outcome, thought=about, notes=notes)
        self._entries.append(undo.key)
        built.applied[undo.key] = None
        return outcome

    # Picks that code reads

    def _read(self, question: Thought) -> int:
        while self._lay_a_click(overdue=question.number):
            pass
        readers = self.built.readers.setdefault(question.number, [])
        for conclusion in () if readers else self._written_under:
            self._flag_conclusion(conclusion)
        if readers[-1:] != [self._cell]:
            readers.append(self._cell)
        return question.number

    def _keep_what_was_read(self, event: ev.Event) -> None:
        """To pick the same again, or to take that back, changes nothing for the code."""
        built = self.built
        undone = [built.history.events[at] for at in getattr(event, "events", ())]
        for each in (event, *undone):
            number = each.number if isinstance(each, ev.Wording) else 0
            if (number := ev.question_picked(each) or number) in built.readers:
                question = built.tree.thoughts[number]
                other = question.choices[-2:-1] if undone else question.choices[-1:]
                picks = [tuple(pick.ref for pick in choice.proposals) for choice in other]
                if not (isinstance(each, ev.Picked) and picks == [each.proposals]):
                    raise self._refusal(question)

    def _refusal(self, question: Thought) -> ThinkError:
        name = question.name or question.ref
        reader = typed.quoting(self._source_of(self.built.readers[question.number][0]), "picked")
        advice = f"Put it above {reader}."
        if cell := self._picked_in.get(question.number):
            advice = f"Edit {typed.quoting(self._source_of(cell), 'pick')}, or click the option."
        elif question.choice:
            advice = f"Click the option, or put this above {reader}."
        return ThinkError(f"Code above has read {name}, so its pick can't change here. {advice}")

    def _flag_thoughts(self, events: Sequence[ev.Event], ran_under: str) -> None:
        for event in events if ran_under else ():
            is_written = isinstance(event, ev.Wording) and event.via != "search"
            if is_written and (number := ev.subject(event)) in self.built.tree.thoughts:
                self._answers.flag(number, "other-pick", ran_under)

    def _flag_conclusion(self, number: int) -> None:
        """Running mends numbers, and not words. Nor does a confirmation under another pick."""
        changes = list(map(self._change_since, self._written_under[number]))
        if number in self.built.tree.thoughts:
            said = f"Thought {number} was written under another pick: {changes[0]}."
            self._answers.flag(number, "old-pick", said if all(changes) else "")

    def _change_since(self, picks: Sequence[PickRead]) -> str:
        names, read = self.built.tree.names, self.built.readers
        pairs = ((kept, names[kept.name].question) for kept in picks if kept.name in names)
        changes = (
            references.change_since(references.in_words(kept, question), question)
            for kept, question in pairs
            if question.number in read
        )
        return "; ".join(filter(None, changes))
