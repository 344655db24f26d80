"""Turns the entries and saved steps of releases 0.1 and 0.2 into today's.

Most become an entry as they are read. The rest can be told only by the step that they belong to,
so they wait as `Older`, until a cell runs with it.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Literal, cast

from ...engine import events as ev
from ...engine.codec import validated
from ...engine.errors import ThinkError
from ...engine.identity import digest
from ...engine.nodes import Node
from ...engine.steps import Append, Undo, Write
from ...engine.tree import Tree
from ...page.answers import question_asked
from ...page.clicks import has_the_text
from ...page.records import Answered, Basis, Click, Entry, PlacedStep, Question, Topic
from ...page.saved import MOST_BYTES, VERSION, Saved
from ...page.steps import More, PageStep


@dataclass(frozen=True, slots=True, kw_only=True)
class _Click(ev.Record):
    """`work` holds a model's events, numbered as if its question were thought 1. `skip` makes a
    typed undo or retry do nothing, since its effect is in the journal.
    """

    type: Literal["click"]
    key: str
    act: Literal["pick", "add", "more", "deepen", "challenge", "test", "undo", "skip", "work"]
    turn: int = 0
    question: Question | None = None
    options: tuple[str, ...] = ()
    text: str = ""  # the reason, the hint, or the kind of step to skip
    author: str = ""
    via: ev.Via = "click"
    seen: ev.StoredSight = ev.Sight()
    events: tuple[ev.Event, ...] = ()
    after: tuple[str, ...] = ()
    last: str = ""
    before: tuple[str, ...] = ()  # the marks of steps that follow it, or "*" for any
    undone: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class _Topic(ev.Record):
    type: Literal["topic"]
    key: str
    text: str
    plan: ev.Plan
    data: str = ""


Older = _Click | _Topic


def entry_from(body: object) -> Entry | Older:
    kind = body.get("type") if isinstance(body, dict) else None
    if kind == "topic":
        return validated(_Topic, body)
    if kind != "click":
        return cast(Entry, validated(cast(Any, Entry), body))
    old = validated(_Click, body)
    if old.act == "work" or (old.act == "skip" and old.question):
        return old
    question = old.question and replace(old.question, cell=None)  # which never had to match
    about = next(iter(old.options), question.text if question else "")
    after = takewhile(lambda mark: not {mark, "*"}.intersection(old.before), old.after)
    same = ("key", "turn", "options", "text", "author", "via", "seen", "undone")
    return Click(
        **{name: getattr(old, name) for name in same},
        act="undo" if old.act == "skip" else old.act,
        question=question,
        after=tuple(after),
        topic=""
        if old.act in ("pick", "add", "undo", "skip")
        else digest(old.act, about, old.text),
    )


def topic_of(step: Write, entries: Collection[Entry | Older]) -> Topic | None:
    """For a question that an earlier release handed to a model. It belongs to no cell yet."""
    marks = (digest(step.source or step.text), digest(step.text, *step.proposals))
    clicks = (e for e in entries if isinstance(e, Click | _Click) and not e.undone)
    own = [click for click in clicks if click.question and click.question.digest in marks]
    work = [e for c in own if isinstance(c, _Click) and c.act == "work" for e in c.events]
    key, asked = digest("topic", step.text), question_asked(step)
    if old := next((e for e in entries if isinstance(e, _Topic) and e.key == key), None):
        plan, basis = old.plan, Basis(data=old.data)
    elif step.plan and (work or any(click.via == "model" for click in own)):
        plan, basis = replace(step.plan, topic=marks[1]), Basis()
    else:
        return None
    steps = tuple(_appends(work))
    return Topic(key=asked, asked=asked, topic=plan.topic, basis=basis, plan=plan, steps=steps)


def _appends(events: Iterable[ev.Event]) -> Iterator[Append]:
    numbers = {1: 1}
    for event in events:
        back = len(numbers) - 1
        if isinstance(event, ev.Wrote):
            numbers[event.number] = len(numbers) + 1
        with suppress(LookupError):
            if not isinstance(event, ev.Spent):
                yield Append(event=ev.renumbered(event, numbers), back=back)


def topic_of_an_errand(step: More, node: Node, answers: Collection[str]) -> str:
    topic = digest(step.act, node.text, step.hint)
    return topic if f"{topic}-0" in answers else ""


def skip_of(step: PageStep, tree: Tree, entries: Iterable[Older]) -> str | None:
    """The key of an entry which says that this step's effect is in the journal already."""
    for old in entries if isinstance(step, Undo | More) else ():
        if isinstance(old, _Click) and (old.act, old.text) == ("skip", step.type):
            asked = old.question
            if asked and any(has_the_text(asked, thought) for thought in tree.thoughts.values()):
                return old.key
    return None


def saved_from(data: object) -> Saved:
    """Its error completes "The saved steps …"."""
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise ThinkError("are from a newer st-notebook")
    try:
        saved = _upgraded(cast(Any, data)) if version in (1, 2) else validated(Saved, data)
    except ThinkError:
        raise ThinkError("are damaged") from None
    if saved.too_large:
        raise ThinkError(f"took more than {MOST_BYTES // 2**20} MB")
    return saved


def _upgraded(data: dict[str, Any]) -> Saved:
    bodies = validated(tuple[tuple[str, Any], ...], data.get("journal", ()))
    saved = validated(Saved, data | {"journal": ()})
    titled = [(title, entry_from(body)) for title, body in bodies]
    entries = [entry for _, entry in titled]
    journal = [(title, entry) for title, entry in titled if not isinstance(entry, Older)]
    skipped = [e.text for e in entries if isinstance(e, _Click) and e.act == "skip"]
    answers = (entry for entry in entries if isinstance(entry, Answered))
    steps: list[PlacedStep] = []
    for placed in saved.steps:
        step = placed.step
        if step.type in skipped:
            skipped.remove(step.type)
        elif isinstance(step, More) and (answer := next(answers, None)):
            steps.append(replace(placed, step=replace(step, topic=answer.key.rpartition("-")[0])))
        elif isinstance(step, Write) and step.plan and (topic := topic_of(step, entries)):
            key = digest(topic.asked, saved.key)
            topic = replace(
                topic, key=key, name=step.name, cell=saved.key, digest=saved.cell.digest
            )
            journal.append((titled[0][0], topic))
            steps += [replace(placed, topic=key), *(PlacedStep(step=each) for each in topic.steps)]
        else:
            steps.append(placed)
    return replace(saved, steps=tuple(steps), journal=tuple(journal))
