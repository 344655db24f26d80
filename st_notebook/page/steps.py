"""The steps that only a page has, beside the engine's, and the references that steps hold."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from ..engine import events as ev
from ..engine import steps
from ..engine.identity import digest
from ..engine.nodes import Node
from ..engine.refs import find_node, find_question
from ..engine.runs.plans import Act
from ..engine.tree import Tree
from ..engine.verdict import Gap


@dataclass(frozen=True, slots=True, kw_only=True)
class Begin(ev.Record):
    """`%think new`, `open` or `load`: the steps below it belong to this session."""

    type: Literal["begin"] = "begin"
    title: str = ""
    author: str | None = None
    strict: bool = False
    fresh: bool = False
    id: str = ""  # of the stored session or file that it carries on
    base: tuple[ev.Event, ...] = ()  # the events that stood there
    last_number: int = 0  # counts thoughts that were undone there too
    gaps: tuple[Gap, ...] = ()  # in the file
    returns: str | None = None  # the key of a session above, where `open` named one


@dataclass(frozen=True, slots=True, kw_only=True)
class More(ev.Record):
    """Asks a model about one node: for options, a deeper look, an objection, a test, or again."""

    type: Literal["more"] = "more"
    ref: str
    hint: str = ""
    act: Act | Literal["again"] = "more"
    topic: str = ""  # what its answer is kept under
    asked: str = ""  # `answers.request_of` when it ran, which the answer is good for
    plan: ev.Plan | None = None  # a test's flags


@dataclass(frozen=True, slots=True, kw_only=True)
class Read(ev.Record):
    """Code has read a question's pick."""

    type: Literal["read"] = "read"
    name: str
    got: tuple[tuple[str, ...], ...]  # the labels, and any others that its kernel had been given


@dataclass(frozen=True, slots=True, kw_only=True)
class Ask(ev.Record):
    """One sample of `Model.ask`. It changes nothing, but has its turn among the same requests."""

    type: Literal["ask"] = "ask"
    gist: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Require(ev.Record):
    """Changes nothing. It is a step so that its reference is kept up to date."""

    type: Literal["require"] = "require"
    ref: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Tried(ev.Record):
    """A what-if. It changes nothing, and is a step so that its result goes where its cell does."""

    type: Literal["whatif"] = "whatif"
    result: str  # `engine.roads.result.packed`
    code: str  # `roads.digest_of_code`, of the cells that it ran
    picks: tuple[tuple[str, tuple[str, ...] | None], ...]  # as the page had them, by question


PageStep = steps.Step | Begin | More | Read | Ask | Require | Tried
ONLY_LOOKS = Require | Tried
_REFERRING = ("pick", "origin", "revise")


def refs_of(step: PageStep) -> list[str]:
    if isinstance(step, steps.Pick):
        return list(step.refs)
    if isinstance(step, steps.Write):
        refs = (step.pick, step.origin, step.revise, *step.supports, *step.refutes)
        return [ref for ref in refs if ref is not None]
    ref = getattr(step, "ref", None)
    return [] if ref is None else [ref]


def with_refs(step: PageStep, new: Mapping[str, str]) -> PageStep:
    if isinstance(step, steps.Pick):
        return replace(step, refs=tuple(new.get(ref, ref) for ref in step.refs))
    if isinstance(step, steps.Write):
        supports, refutes = (
            [new.get(r, r) for r in refs] for refs in (step.supports, step.refutes)
        )
        step = replace(step, supports=tuple(supports), refutes=tuple(refutes))
    fields = _REFERRING if isinstance(step, steps.Write) else ("ref",)
    changes = {name: new[ref] for name in fields if (ref := getattr(step, name, "")) in new}
    return replace(step, **changes)  # type: ignore[arg-type]


def target_of(tree: Tree, step: More) -> Node:
    return find_question(tree, step.ref) if step.act == "more" else find_node(tree, step.ref)


def picks_in(step: PageStep) -> list[str]:
    """Those of its references that pick."""
    if isinstance(step, steps.Write):
        return [] if step.pick is None else [step.pick]
    return list(step.refs) if isinstance(step, steps.Pick) else []


def text_of(step: PageStep) -> str | None:
    """The thought that a step writes, if it writes one."""
    if isinstance(step, steps.Call):
        return str(step.arguments.get("thought"))
    return step.text if isinstance(step, steps.Write) else None


def mark_of(step: PageStep) -> str:
    """How the journal knows a step again after a restart, in a host that gives no lasting ids."""
    match step:
        case steps.Write():
            return digest(step.source) if step.source else digest(step.text, *step.proposals)
        case steps.Call():
            return digest(str(text_of(step)), *map(str, step.arguments.get("proposals", ())))
        case steps.Pick():
            return digest("pick", "".join(step.refs[:1]).rpartition(".")[2].casefold())
        case _:
            return digest(getattr(step, "act", step.type), *refs_of(step))
