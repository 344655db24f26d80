"""What is wanted of a model, apart from how it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..engine.runs.plans import Kind

MODES = {
    "continue": "take the next step",
    "explore": "lay out options, then choose one yourself",
    "delegate": "lay out options for someone else to choose from",
    "branch": 'try another way, starting from the thought in "about"',
    "revise": 'correct the thought in "about"',
    "merge": "bring the branches together",
    "done": "give the final answer",
}
# It has no example, since a small model would copy that.
REVIEW = """Each of these lines may make a choice silently, such as a cut-off, dropped rows, a \
statistic or a model. For each one that does, write three lines:

Question: a short question that it settles, such as which rows count?
Now: the line, copied exactly
Instead: the same line with a different cut-off or method, so that the result could change  \
# short label

Write nothing else."""


@dataclass(frozen=True, slots=True)
class RequestSpec:
    kind: Kind
    count: int = 0  # of proposals, or of picks
    known: tuple[str, ...] = ()  # proposals that must not come back
    options: tuple[tuple[str, str, str], ...] = ()  # to choose among: ref, label and description
    modes: tuple[str, ...] = ()  # that a step may take, and the refs that it may be `about`
    about: tuple[str, ...] = ()
    is_overdue: bool = False  # the free plan has gone on long enough
    given: tuple[str, ...] = ()  # the variables that a test gets
    is_a_way: bool = False  # a test computes the answer, and judges nothing
    question: str = ""  # that a conclusion is to answer

    @property
    def wants_options(self) -> bool:
        return self.kind in ("proposals", "offer", "leads")


class Prompt(NamedTuple):
    situation: str
    spec: RequestSpec
    about: str = ""  # for a person who watches several being answered
    notes: tuple[str, ...] = ()  # parts of the situation that a small context can do with less of
    check: Callable[["ParsedReply"], None] = lambda reply: None  # raises `UnusableError`
    option: str = ""  # that it is about


@dataclass(frozen=True, slots=True)
class ParsedReply:
    """A reply, once read."""

    text: str = ""
    mode: str | None = None
    proposals: tuple[str, ...] = ()
    refs: tuple[str, ...] = ()  # what it picks, or is about
    confidence: float | None = None


class UnusableError(Exception):
    """An answer that must be asked for again. The message says what was wrong with it."""


def wording_of_leads(spec: RequestSpec) -> str:
    """A way that holds sums or code would pass its mistakes on to its test."""
    if spec.is_a_way:
        return (
            f"Don't answer yet. Name {spec.count} different methods that would each get the whole "
            "answer. Give only their names, in up to six plain words, with no numbers or code."
        )
    return (
        f"List {spec.count} rival hypotheses, each a claim that the data could refute. "
        "Use under 15 words for each, with no code or calculations."
    )


def wording_of_a_test(spec: RequestSpec) -> str:
    names = " and ".join(spec.given)
    data = names and f" Use the existing {names}, with no line that loads or defines it."
    if spec.is_a_way:
        return (
            f"Write one fenced block of Python that works out the question's answer, step "
            f"by step, and prints it.{data}"
        )
    return (
        f"Test it in one short fenced block of Python.{data} Print the numbers that decide it, "
        "and end with `holds = ...`, a condition that is True only if they bear it out."
    )


def listed(title: str, items: list[str]) -> str:
    return "\n- ".join([f"{title}:", *items]) if items else ""
