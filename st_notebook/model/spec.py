"""What is wanted of a model, apart from how it is asked for."""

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


@dataclass(frozen=True, slots=True)
class RequestSpec:
    kind: Kind
    count: int = 0  # of proposals, or of picks
    known: tuple[str, ...] = ()  # proposals that must not come back
    options: tuple[tuple[str, str, str], ...] = ()  # to choose among: ref, label and description
    modes: tuple[str, ...] = ()  # that a step may take, and the refs that it may be `about`
    about: tuple[str, ...] = ()
    is_overdue: bool = False  # the free plan has gone on long enough

    @property
    def wants_options(self) -> bool:
        return self.kind in ("proposals", "offer")


class Prompt(NamedTuple):
    situation: str
    spec: RequestSpec
    about: str = ""  # for a person who watches several being answered
    notes: tuple[str, ...] = ()  # parts of the situation that a small context can do with less of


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


def listed(title: str, items: list[str]) -> str:
    return "\n- ".join([f"{title}:", *items]) if items else ""
