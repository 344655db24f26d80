"""The functions by which a notebook's code follows its picks."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn, TypeVar, overload

from ..engine.errors import RefError, ThinkError, nearest, quoted
from ..engine.identity import folded
from ..engine.nodes import Proposal, Thought
from ..engine.refs import listing, option
from ..engine.text import checked, named, summary
from ..page.records import PickRead
from ..page.references import question_named
from ..page.steps import Read
from .cells import show
from .comparisons import check_comparisons
from .inside import Inside
from .page_session import PageSession
from .state import KernelState, kernel_state

T = TypeVar("T")


class _OpenQuestionError(ThinkError):
    code = "required"

    def _render_traceback_(self) -> list[str]:
        """IPython shows this, as the code has done nothing wrong."""
        return [f"ThinkError: {self}"]


@overload
def picked(name: str) -> str: ...
@overload
def picked(name: str, values: Mapping[Any, T]) -> T: ...
def picked(name: str, values: Mapping[Any, Any] | None = None) -> Any:
    """The label of the option that is picked at the question with this `--name`.

    With `values`, a dict whose keys are exactly the options, it is that label's value.
    """
    question, picks = _read(name)
    check_comparisons(inspect.currentframe(), name, question)
    if len(picks) != 1:
        raise ThinkError(
            f"{name} has the picks {named(p.label for p in picks)}, and picked() takes "
            f"just one. Pick one, or use all_picked({name!r})."
            if picks
            else f"None of {name} is picked. Pick one, or use all_picked({name!r})."
        )
    label = picks[0].label
    return label if values is None else _by_label(name, question, values)[folded(label)]


def is_picked(ref: str) -> bool:
    """Whether an option, such as "rows.all", is among those picked."""
    name, dot, label = checked(ref, "The option").partition(".")
    if not dot:
        raise RefError(
            f'Name the question and its option, as in is_picked("{summary(name, 40)}.LABEL").'
        )
    question, picks = _read(name)
    return option(question, label) in picks


def all_picked(name: str) -> list[str]:
    """The labels of all that are picked at this question, in the order that it lists them."""
    question, picks = _read(name, several=True)
    check_comparisons(inspect.currentframe(), name, question)
    return [each.label for each in question.proposals if each in picks]


def rule_out(reason: str) -> NoReturn:
    """Says that these picks make no sense together. It ends a road, and on your own is an error."""
    reason = summary(checked(reason, "The reason"), 300)
    if Inside.road:
        Inside.road.rule_out(reason)
    raise ThinkError(f"Your own picks are ruled out: {reason}")


def _by_label(name: str, question: Thought, values: object) -> dict[str, Any]:
    if not isinstance(values, Mapping):
        raise ThinkError(f"Give a dict with a value for each option, not {quoted(values)}.")
    labels = {folded(each.label): each.label for each in question.proposals}
    keys = {folded(str(key)): key for key in values}
    problems = [f"{quoted(labels[label])} is missing" for label in labels if label not in keys]
    for key in (key for spelt, key in keys.items() if spelt not in labels):
        near = nearest(str(key), labels.values())
        problems.append(f"{quoted(key)} is no option{f' (did you mean {near!r}?)' if near else ''}")
    if len(keys) < len(values):
        problems.append("two keys differ only in case or spacing")
    if problems:
        raise ThinkError(
            f"The keys must be exactly the options of {name}: {'; '.join(problems[:6])}."
        )
    return {spelt: values[key] for spelt, key in keys.items()}


def _read(name: str, several: bool = False) -> tuple[Thought, Sequence[Proposal]]:
    """Its first read in a cell is a step of that cell. After that, its pick can't change there."""
    state = kernel_state()
    if not state.is_loaded:
        raise ThinkError("Picks are read from a notebook's page. Run %load_ext st_notebook first.")
    name = checked(name, "The question's name").strip()
    with state.page.lock:
        session, run = state.log, state.page.touch()
        if question := run.reads.get((session.key, name)) or _take(state, session, name):
            run.reads[session.key, name] = question
        else:
            question = question_named(state.page.here().session(session.key).tree, name)
        below = session.tree.names.get(name)
    if Inside.road:
        return question, Inside.road.read(session, name, question, several)
    if (session.key, name) in run.reads:
        return question, question.picks
    if below and below.question.choice:
        raise ThinkError(f"The pick of {name} is below this cell. Move it above.", "required")
    show(state, question.number)
    raise _OpenQuestionError(f"{name} awaits your pick: {listing(question)}. Then run this again.")


def _take(state: KernelState, session: PageSession, name: str) -> Thought | None:
    """None if the question is open."""
    page, run = state.page, state.page.touch()

    def question_here() -> Thought:
        return question_named(page.here().session(session.key).tree, name)

    whole = session.tree.names.get(name)
    if whole and whole.question.choice and not (run.cell.is_listed or run.steps or run.earlier):
        page.move_down()  # we can't see where it is, but it has waited for that pick
    choice = question_here().choice
    for _ in range(2):  # since the read itself may settle which of two picks counts
        read = PickRead(name, choice.labels if choice else (), session.key)
        session.take(Read(name=name, got=page.reads.with_one_more(read) if choice else ()))
        if (choice := question_here().choice) and choice.labels == read.labels:
            page.reads.note(read, run.id, page.order)
            return choice.question
        run.pop()
        page.rebuild()
    return None
