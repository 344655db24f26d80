"""Rules that a step can break, and hints about wasteful thinking."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .errors import ThinkError
from .events import Action, Breach
from .nodes import Thought
from .numerals import shown_values
from .placement import Spot
from .tree import Tree

DEFAULT_COUNT = 3
_SECOND_THOUGHTS = re.compile(
    r"[\s*_#>]{0,8}(?:(?:wait|but|hmm+|actually)[,.:!]? +)?"
    r"(?:reconsidering|rethinking|what if|on second thoughts?|alternatively"
    r"|let me (?:reconsider|rethink))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Finding:
    """Something wrong with a record, and what to do about it.

    Its `kind` is "rule", "hint", or "unverified" for a cell or line that can't be vouched for.
    Those last have no `thought`.
    """

    code: str
    thought: int | None
    message: str
    kind: str


def refuse(breaches: Sequence[Breach], strict: bool) -> None:
    if strict and breaches:
        reasons = " ".join(f"[{breach.code}] {breach.message}" for breach in breaches)
        raise ThinkError(f"Refused in strict mode: {reasons}", "strict")


def strategy_breaches(
    tree: Tree, spot: Spot, action: Action | None, editing: Thought | None = None
) -> tuple[Breach, ...]:
    if not tree.forks:
        return ()
    found = []
    line = tree.lines.get(spot.line)
    fork = tree.fork_of(line) if line else None
    if fork and fork.strategy == "sequential" and spot.placement != "merge":
        later = fork.lines[-1]
        if later is not line and not (editing and editing.number < later.thoughts[0].number):
            found.append(
                f"This fork is sequential, and work has moved on from {spot.line}. "
                f"Continue {later.name}, or merge the lines."
            )
    if action == "done":
        merging = {parent.thought.branch for parent in spot.parents[1:]}
        unmerged = [
            name
            for name, line in tree.open_lines.items()
            if name not in merging and (fork := tree.fork_of(line)) and fork.strategy == "converge"
        ]
        if unmerged:
            found.append(f"These lines were to converge: merge {', '.join(unmerged)} first.")
    return tuple(Breach("strategy", message) for message in found)


def hints(thought: Thought) -> Iterator[tuple[str, str]]:
    """Each hint falls on the first thought that shows its cause, and goes when the cause does."""
    wording = thought.wording
    parent = thought.parents[0] if thought.parents else None
    if thought.state != "revised" and (change := thought.caveats.get("old-answer")):
        yield "old-answer", f"{change} To ask again: %think retry {thought.ref}"
    if thought.state != "revised" and (unbacked := thought.caveats.get("unbacked")):
        yield "unbacked", f"{unbacked} Check it, or ask again: %think retry {thought.ref}"
    if thought.streak == 4:
        yield "linear", "Four steps with no alternative. Explore a few options, or branch."
    plain = wording.placement == "continue" and not (wording.action or wording.revises)
    if plain and parent and _SECOND_THOUGHTS.match(wording.text):
        yield "rethinking", "This reads as a second thought. Make it a branch or a revision."
    if wording.action == "explore" and not (thought.is_searched or thought.plan):
        have, count = len(thought.proposals), wording.count or DEFAULT_COUNT
        if have < count:
            yield "narrow", f"Only {have} of {count} proposals. Add options that really differ."
    if (
        isinstance(parent, Thought)
        and parent.wording.action == "delegate"
        and parent.question.undecided
        and thought.stands_for is not parent.question
        and (parent.branch, parent.layer) == (thought.branch, thought.layer)
    ):
        ref = parent.question.ref
        yield "undecided", f"Thought {ref} still awaits a pick. Pick first; this moves under it."
    if _overconfident(thought) and not (parent and _overconfident(parent.thought)):
        yield "confident", "Confidence is 0.9 or more. If the answer suffices, finish now."


def _overconfident(thought: Thought) -> bool:
    wording = thought.wording
    return (wording.confidence or 0) >= 0.9 and wording.action != "done"


def findings_of(thought: Thought, so_far: bool = False) -> list[Finding]:
    rules = [Finding(b.code, thought.number, b.message, "rule") for b in thought.wording.breaches]
    if thought.state == "failed" and (claim := thought.claim):
        seen = "".join(f"; {value}" for value in shown_values(claim))
        message = f"Its claim fails{claim.test and ': '}{claim.test}{seen}. Correct or revise it."
        rules.append(Finding("claim-fails", thought.number, message, "rule"))
    if thought.choice and thought.choice.is_outdated(so_far):
        message = f"What its pick saw has changed. Pick again, or confirm {thought.ref}."
        rules.append(Finding("outdated", thought.number, message, "rule"))
    return rules + [Finding(code, thought.number, text, "hint") for code, text in hints(thought)]
