"""A model's run on a page. Its answers go into the journal, and the builder lays them out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.likeness import digest, slightly_edited
from ..engine.nodes import Node
from ..engine.steps import Write
from ..engine.text import cut
from ..ledger import Ledger
from ..model import moves
from ..model.plans import Errand, Task
from ..model.sampling import Slot
from ..model.situation import described
from ..model.transcript import charge
from ..model.work import Work
from .entries import Answered, Topic
from .ledger import PageLedger
from .steps import Ask


class PageWork(Work):
    ledger: PageLedger

    def _is_due(self) -> bool:
        return self._errands_gist() is not None

    def _errands_gist(self) -> str | None:
        self.ledger.make_whole()
        node, errand, due = self.node, self.errand, self.ledger.builder.errands
        return due.get(errand._replace(ref=node.ref)) if node and errand else None

    def deliver(self, task: Task, gist: str, answer: moves.Answer) -> None:
        ledger = self.ledger
        ledger.make_whole()
        if asked := self._errands_gist() if self.errand else gist:
            key = ledger.builder.key_for(asked, answer)
            ledger.remember(Answered(key=key, answer=answer))
            ledger.lay_answer(key)
            if fault := ledger.builder.faults.get(key):
                raise ThinkError(fault)

    def is_woken_by(self, events: Sequence[ev.Event]) -> bool:
        """A rebuilt tree repeats old picks, so the page says itself when there is a new one."""
        return False


def work_on(ledger: Ledger, node: Node, errand: Errand | None = None) -> Work:
    if isinstance(ledger, PageLedger):
        ledger.make_whole()
        return PageWork(ledger, node, errand)
    return Work(ledger, node, errand)


def slot_for(ledger: PageLedger, author: str, gist: str) -> Slot:
    """Where the page keeps a sample of `Model.ask`. Asking is a step, so it has its turn there."""
    with ledger.lock:
        ledger.take(Ask(gist=gist))
        item = ledger.page.touch().items[-1]
        result = ledger.builder.results[item]

    def keep(text: str) -> None:
        with ledger.lock:
            answered = Answered(key=result.key, answer=moves.Answer(author=author, text=text))
            ledger.remember(answered)
            if (now := ledger.builder.results.get(item)) and now.key == result.key:
                now.answers = [answered]
            ledger.page.touched.add(item.cell)

    text = result.answers[0].answer.text if result.answers else None
    return Slot(text, keep, partial(charge, ledger, thought=0))


def remembered_plan(ledger: PageLedger, step: Write) -> ev.Plan | None:
    """The plan by which this question was answered before, for when no model is connected."""
    if topic := _topic(ledger, step.text):
        return replace(step.plan or topic.plan, keep=topic.plan.keep, chooser=topic.plan.chooser)
    marks = (digest(step.source or step.text), digest(step.text, *step.proposals))
    released = (c for c in ledger.clicks if c.question and c.via in ("click", "model"))
    found = any(
        (c.act == "work" or c.via == "model") and c.question and c.question.digest in marks
        for c in released
    )
    return step.plan if found else None


def _topic(ledger: PageLedger, text: str) -> Topic | None:
    topics = [entry for entry in ledger.entries() if isinstance(entry, Topic)]
    exact = (topic for topic in topics if topic.key == digest("topic", text))
    return next(exact, None) or next((t for t in topics if slightly_edited(t.text, text)), None)


def with_topic(
    ledger: Ledger, step: Write, plan: ev.Plan, variables: Mapping[str, object] | None
) -> tuple[Write, list[str]]:
    """The step, with the topic under which its answers are kept; a corrected question keeps it."""
    named = ledger.tree.names.get(step.name or "")
    topic, notes = digest(step.text, *step.proposals), []
    if named and named.plan and slightly_edited(named.text, step.text):
        topic = named.plan.topic
    if isinstance(ledger, PageLedger):
        data = digest(*described(variables)) if variables else ""
        if before := _topic(ledger, step.text):
            topic = before.plan.topic
            if before.key != digest("topic", step.text):
                notes.append("A slight edit, so the model's answers and your picks stay.")
            if variables is not None and before.data != data:
                notes.append("The data has changed since the model answered. Its answers stand.")
            data = before.data
        entry = Topic(
            key=digest("topic", step.text), text=cut(step.text, 2000), plan=plan, data=data
        )
        ledger.remember(replace(entry, plan=replace(plan, topic=topic)))
    return replace(step, plan=replace(plan, topic=topic)), notes
