"""A decision record in Markdown: the answer first, then each choice, then the reasoning."""

import re

from ..engine.nodes import Proposal, Thought
from ..engine.text import figure, printable, summary
from ..render.look import scale, tags
from .session_json import Document

_CODE_OR_MARKUP = re.compile(
    r"(^(```|~~~)[^`\n]*\n.*?(?:^\2|\Z)|\\.|(?<!`)`[^`\n|]+`(?!`))|(<|!(?=\[))", re.M | re.S
)


def _safe(text: str) -> str:
    """The author's Markdown, with raw HTML and images made inert outside code."""
    return _CODE_OR_MARKUP.sub(
        lambda match: match[1] or {"<": "&lt;", "!": "\\!"}[match[3]], printable(text)
    )


def _inline(text: str) -> str:
    """For a heading or a table cell."""
    return re.sub(r"(\\.)|\|", lambda m: m[1] or r"\|", _safe(" ".join(text.split())))


def _quoted(text: str) -> str:
    """In a block quote, an unclosed fence or a heading can't spill into what follows."""
    return "\n".join(f"> {line}".rstrip() for line in _safe(text.strip()).split("\n"))


def to_record(document: Document) -> str:
    tree = document.log.tree
    root, last = tree.root, tree.newest
    parts = [f"# {_inline(document.title or (summary(root.text) if root else 'Untitled'))}"]
    if root is None or last is None:
        return f"{parts[0]}\n\nNo thoughts yet.\n"
    if _inline(root.text) != parts[0][2:]:
        parts += ["## Question", _quoted(root.text)]
    parts.append("## Conclusion")
    if tree.finished:
        sure = "" if last.confidence is None else f", with {last.confidence:.0%} confidence"
        ending = f"Ended as *{last.wording.done_reason}*{sure}, by {_inline(last.author)}."
        parts += [_quoted(last.text), ending]
    else:
        parts.append("None yet: this is still open.")
    thoughts = tree.thoughts.values()
    if questions := [thought for thought in thoughts if thought.proposals]:
        parts.append("## Decisions")
        parts += [part for question in questions for part in _decision(question)]
    parts.append("## Reasoning")
    parts += [part for thought in thoughts for part in _step(thought)]
    return "\n\n".join(parts) + "\n"


def _decision(question: Thought) -> list[str]:
    proposals = question.proposals
    columns = {
        "Ref": [p.ref for p in proposals],
        "Option": [_inline(p.text) for p in proposals],
        f"Score ({_inline(scale(question))})": [
            "" if p.score is None else figure(p.score) for p in proposals
        ],
        "Evidence": [_inline(p.evidence or p.error) for p in proposals],
        "Outcome": [_outcome(p) for p in proposals],
    }
    used = {title: cells for title, cells in columns.items() if any(cells)}
    rows = [list(used), ["---"] * len(used), *zip(*used.values(), strict=True)]
    verdict = "Not decided yet."
    if choice := question.choice:
        labels = ", ".join(_inline(summary(p.label)) for p in choice.proposals)
        verdict = f"**Picked** by {_inline(choice.author)}: {labels}"
        verdict += f"\n\n**Why:** {_inline(choice.reason)}" if choice.reason else ""
        before = (p for earlier in question.choices for p in earlier.proposals)
        if dropped := dict.fromkeys(p.label for p in before if p not in choice.proposals):
            verdict += f"\n\nPicked earlier: {', '.join(map(_inline, map(summary, dropped)))}"
        verdict += "\n\nThe scores have changed since this pick." if choice.outdated else ""
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return [f"### {_inline(summary(question.text, 120))}", table, verdict]


def _outcome(proposal: Proposal) -> str:
    word = {"picked": "**Picked**", "passed": "Not taken", "open": "Open"}[proposal.state]
    steps = ", ".join(child.ref for child in proposal.children)
    return f"{word}; see step{'s' * (len(proposal.children) > 1)} {steps}" if steps else word


def _step(thought: Thought) -> list[str]:
    notes = tags(thought)
    if len(thought.parents) == 1:
        parent = thought.parents[0]
        if isinstance(parent, Proposal):
            notes.insert(0, f"from {parent.ref}, {summary(parent.label, 40)}")
        elif parent.number != thought.number - 1:
            notes.insert(0, f"from step {parent.ref}")
    about = f" ({_inline('; '.join(notes))})" if notes else ""
    return [f"**Step {thought.ref}**{about}", _quoted(thought.text)]
