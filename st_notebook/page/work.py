"""A model's run on a page. Its answers go into the journal, and the builder lays them out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.likeness import digest, slightly_edited
from ..engine.nodes import Node
from ..engine.runs import moves
from ..engine.runs.plans import Errand, Task
from ..engine.steps import Write
from ..engine.text import cut
from ..model.sampling import Slot
from ..model.situation import described
from ..model.transcript import charge
from ..model.work import Work
from ..storage.session_log import SessionLog
from .entries import Answered, Topic
from .ledger import PageSession
from .steps import Ask


class PageWork(Work):
    log: PageSession

    def _is_due(self) -> bool:
        return self._errands_gist() is not None

    def _errands_gist(self) -> str | None:
        self.log.make_whole()
        node, errand, due = self.node, self.errand, self.log.builder.errands
        return due.get(errand._replace(ref=node.ref)) if node and errand else None

    def deliver(self, task: Task, gist: str, answer: moves.Answer) -> None:
        log = self.log
        log.make_whole()
        if asked := self._errands_gist() if self.errand else gist:
            key = log.builder.key_for(asked, answer)
            log.remember(Answered(key=key, answer=answer))
            log.lay_answer(key)
            if fault := log.builder.faults.get(key):
                raise ThinkError(fault)

    def is_woken_by(self, events: Sequence[ev.Event]) -> bool:
        """A rebuilt tree repeats old picks, so the page says itself when there is a new one."""
        return False


def work_on(log: SessionLog, node: Node, errand: Errand | None = None) -> Work:
    if isinstance(log, PageSession):
        log.make_whole()
        return PageWork(log, node, errand)
    return Work(log, node, errand)


def slot_for(log: PageSession, author: str, gist: str) -> Slot:
    """Where the page keeps a sample of `Model.ask`. Asking is a step, so it has its turn there."""
    with log.lock:
        log.take(Ask(gist=gist))
        item = log.page.touch().items[-1]
        result = log.builder.results[item]

    def keep(text: str) -> None:
        with log.lock:
            answered = Answered(key=result.key, answer=moves.Answer(author=author, text=text))
            log.remember(answered)
            if (now := log.builder.results.get(item)) and now.key == result.key:
                now.answers = [answered]
            log.page.touched.add(item.cell)

    text = result.answers[0].answer.text if result.answers else None
    return Slot(text, keep, partial(charge, log, thought=0))


def remembered_plan(log: PageSession, step: Write) -> ev.Plan | None:
    """The plan by which this question was answered before, for when no model is connected."""
    if topic := _topic(log, step.text):
        return replace(step.plan or topic.plan, keep=topic.plan.keep, chooser=topic.plan.chooser)
    marks = (digest(step.source or step.text), digest(step.text, *step.proposals))
    released = (c for c in log.clicks if c.question and c.via in ("click", "model"))
    found = any(
        (c.act == "work" or c.via == "model") and c.question and c.question.digest in marks
        for c in released
    )
    return step.plan if found else None


def _topic(log: PageSession, text: str) -> Topic | None:
    topics = [entry for entry in log.entries() if isinstance(entry, Topic)]
    exact = (topic for topic in topics if topic.key == digest("topic", text))
    return next(exact, None) or next((t for t in topics if slightly_edited(t.text, text)), None)


def with_topic(
    log: SessionLog, step: Write, plan: ev.Plan, variables: Mapping[str, object] | None
) -> tuple[Write, list[str]]:
    """The step, with the topic under which its answers are kept; a corrected question keeps it."""
    named = log.tree.names.get(step.name or "")
    topic, notes = digest(step.text, *step.proposals), []
    if named and named.plan and slightly_edited(named.text, step.text):
        topic = named.plan.topic
    if isinstance(log, PageSession):
        data = digest(*described(variables)) if variables else ""
        if before := _topic(log, step.text):
            topic = before.plan.topic
            if before.key != digest("topic", step.text):
                notes.append("A slight edit, so the model's answers and your picks stay.")
            if variables is not None and before.data != data:
                notes.append("The data has changed since the model answered. Its answers stand.")
            data = before.data
        entry = Topic(
            key=digest("topic", step.text), text=cut(step.text, 2000), plan=plan, data=data
        )
        log.remember(replace(entry, plan=replace(plan, topic=topic)))
    return replace(step, plan=replace(plan, topic=topic)), notes
