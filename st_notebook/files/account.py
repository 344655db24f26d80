"""What both records, in Markdown and in HTML, tell their reader."""

from collections.abc import Iterator, Mapping, Sequence

from ..engine.doubts import doubts_of
from ..engine.errors import ThinkError
from ..engine.nodes import Choice, Proposal, Thought
from ..engine.numerals import percent
from ..engine.roads.result import Result, unpacked
from ..engine.text import summary
from ..engine.tree import Tree
from ..engine.verdict import ON_A_CONCLUSION, Gap, standing_conclusions, verdict_of
from ..page.built import UNSIGNED
from ..render.look import tags
from .session_json import Document

UNVERIFIED = "This record can't be vouched for."
_JARGON = ("delegate", "explore", "claim ")  # and what is said in full further on


def ending(last: Thought, emphasis: str = "") -> str:
    sure = "" if last.confidence is None else f", with {percent(last.confidence)} confidence"
    by = "" if last.author == UNSIGNED else f", by {last.author}"
    return f"Ended as {emphasis}{last.wording.done_reason}{emphasis}{sure}{by}."


def reopened(tree: Tree) -> Thought | None:
    """In a session that is open, the last conclusion that it had come to."""
    return None if tree.finished else conclusion_of(tree)


def conclusion_of(tree: Tree) -> Thought | None:
    return next(iter(standing_conclusions(tree)), tree.newest if tree.finished else None)


def still_open(tree: Tree) -> str:
    if last := reopened(tree):
        return f"This is open again: work went on after this conclusion, step {last.ref}."
    return "None yet: this is still open."


def gap_lines(gaps: Sequence[Gap], most: int = 5) -> list[str]:
    """What heads a picture, or an export's output, where the record can't be vouched for."""
    lines = [summary(gap.message, 150) for gap in gaps[:most]]
    if gaps[most:]:
        lines.append(f"And {len(gaps) - most:,} more, which st-notebook check lists.")
    return [UNVERIFIED, *lines] if lines else []


def other_troubles(tree: Tree) -> list[tuple[int | None, str]]:
    """The broken rules that the conclusion's own doubts don't tell, each with its thought."""
    last = conclusion_of(tree)
    said = {(doubt.code, doubt.node.thought.number) for doubt in doubts_of(last)} if last else set()
    said |= {(code, last.number) for code, _ in said if last and code in ON_A_CONCLUSION}
    return [
        (fault.thought, f"Thought {fault.thought}: {fault.message}")
        for fault in verdict_of(tree).faults
        if (fault.code, fault.thought) not in said
    ]


def earlier_picks(question: Thought) -> list[tuple[str, Choice]]:
    """Only options that are still listed, since a record holds nothing that was edited out."""
    return [
        (", ".join(summary(p.label) for p in choice.proposals if p in question.proposals), choice)
        for choice in question.changes_of_mind
        if choice is not question.choices[-1]
    ]


def picked_earlier(question: Thought) -> str:
    return ", ".join(its + (c.reason and f" ({c.reason})") for its, c in earlier_picks(question))


def asides(tree: Tree) -> dict[Thought, str]:
    """The thoughts on lines that no longer count, each with a sentence that says so."""
    found: dict[Thought, str] = {}
    for thought in sorted(tree.thoughts.values(), key=lambda thought: thought.depth):
        for above in thought.parents[:1]:
            if isinstance(above, Proposal) and above.state == "passed":
                name = f"{above.ref} ({summary(above.label, 40)})"
                found[thought] = f"This is under {name}, which was not taken."
            elif above.thought in found:
                found[thought] = found[above.thought]
    return found


def no_pick(question: Thought) -> str:
    return "Not decided yet." if question.delegated else "No option was picked."


def revisions_of(tree: Tree) -> dict[Thought, str]:
    return {t.revises: f"revised in step {t.ref}" for t in tree.thoughts.values() if t.revises}


def notes_on(thought: Thought, revised_in: Mapping[Thought, str]) -> list[str]:
    said = (word for word in tags(thought) if not word.startswith(_JARGON))
    notes = [word.replace("on ", "on branch ", word.startswith("on ")) for word in said]
    notes = [
        revised_in.get(thought, "asked again") if word == "revised" else word for word in notes
    ]
    if len(thought.parents) == 1:
        parent = thought.parents[0]
        if isinstance(parent, Proposal):
            notes.insert(0, f"from {parent.ref}, {summary(parent.label, 40)}")
        elif parent.number != thought.number - 1:
            notes.insert(0, f"from step {parent.ref}")
    return notes


def what_ifs(document: Document) -> Iterator[tuple[Result | str, bool]]:
    """Each one's result, or why it can't be read; and whether it is stale."""
    for packed, is_stale in document.what_ifs:
        try:
            yield unpacked(packed), is_stale
        except ThinkError as error:
            yield f"A saved what-if can't be read. {error}", is_stale
