"""What a page's questions and claims are called in a what-if, across all of its sessions."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count, groupby

from ..engine.identity import digest
from ..engine.nodes import Thought
from . import typed
from .built import Built
from .steps import Tried

_PICK = re.compile(r"^(%think pick .*?)(?: +--(?:reason|saw)\b.*)?$", re.M)
Named = dict[str, tuple[str, Thought]]  # each with its session's key


def questions_in(built: Built) -> Named:
    return _keyed(
        (name, key, thought.question)
        for key, session in built.sessions.items()
        for name, thought in session.tree.names.items()
        if thought.question.proposals
    )


def claims_in(built: Built) -> Named:
    return _keyed(each for each in _thoughts(built) if each[2].claim)


def numbers_in(built: Built) -> dict[str, list[str]]:
    """All that code has put into the thoughts: how each claim came out, and filled-in text."""
    formatted = {
        (result.session, result.outcome.number)
        for cell in built.cells
        for result in cell.steps
        if getattr(result.step, "source", None) and cell.cell.has_run
    }
    found = {}
    for name, (key, thought) in _keyed(_thoughts(built)).items():
        if claim := thought.claim:
            outcome = "holds" if claim.holds else "fails"
            found[name] = [outcome, *(f"{its} = {value}" for its, value in claim.values)]
        elif (key, thought.number) in formatted:
            found[name] = [thought.text]
    return found


def _thoughts(built: Built) -> Iterator[tuple[str, str, Thought]]:
    for key, session in built.sessions.items():
        yield from ((t.name or t.ref, key, t) for t in session.tree.thoughts.values())


def _keyed(thoughts: Iterable[tuple[str, str, Thought]]) -> Named:
    """The second with a name, which is in another session, is "name (2)"."""
    found: Named = {}
    for name, session, thought in thoughts:
        keys = (f"{name} ({at})" if at > 1 else name for at in count(1))
        found[next(key for key in keys if key not in found)] = session, thought
    return found


def pick_of(question: Thought) -> tuple[str, ...] | None:
    """In the order that the options are listed."""
    labels = tuple(option.label for option in question.proposals if option in question.picks)
    return labels if question.choice else None


def digest_of_code(sources: Iterable[str]) -> str:
    return digest(*filter(None, map(_digest, sources)))


@lru_cache(maxsize=4096)
def _digest(source: str) -> str:
    """A cell that only looks, as another what-if does, has none. A pick's reason is no code."""
    if not typed.holds_only_verbs(source):
        return typed.digest_of(source)
    lines = (line for line, _ in groupby(_PICK.sub(_spelt_plainly, source).strip().split("\n")))
    return typed.digest_of("\n".join(lines)) if typed.would_add(source) else ""


def _spelt_plainly(pick: re.Match[str]) -> str:
    return pick[1].replace('"', "").casefold()


def is_stale(step: Tried, above: Iterable[str] | None, built: Built) -> bool:
    """`above` is the text of the code cells above it, if that is known."""
    picks = {key: pick_of(question) for key, (_, question) in questions_in(built).items()}
    has_moved = any(picks.get(key, pick) != pick for key, pick in step.picks)
    return has_moved or (above is not None and digest_of_code(above) != step.code)
