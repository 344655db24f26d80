"""A decision record in Markdown: the answer first, then each choice, then the reasoning."""

import re
from contextlib import suppress

from ..engine.grammar.maths import MATHS
from ..engine.nodes import Proposal, Thought
from ..engine.text import figure, printable, summary
from ..render.look import scale, tags
from ..render.prose import TangledError, flattened, parse, parser
from .session_json import Document

# What starts a tag or an image, and what defines a link for every thought in the file.
_ESCAPES = {"<": "&lt;", "\\<": "&lt;", "![": "\\![", "]:": "]\\:"}
_MARKUP = re.compile(r"\\?<|!\[|\]:|\\[\\!]")  # the last are escapes already, to step over
_MARK = "\uffff"  # in no printable text
_CODE = ("fence", "code_block", "code_inline", *MATHS)
_LIVE = ("html_block", "html_inline", "image")


def _inert(block: str) -> str:
    """A finished block of the record, with markup escaped everywhere but in code and maths.

    It takes whole blocks because what is code depends on context: a backtick in one field can
    pair with one in the next. Where that can't be settled, the block is shown as it was typed.
    """
    block = printable(block)
    if not any(markup in block for markup in _ESCAPES):
        return block
    with suppress(TangledError):
        in_code = _markup_in_code(block)
        escaped = _MARKUP.sub(lambda m: m[0] if m.start() in in_code else _escape(m[0]), block)
        if not (in_code and _is_live(escaped)):
            return escaped
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", block)), default=0))
    return f"{fence}\n{block}\n{fence}"


def _escape(markup: str) -> str:
    return _ESCAPES.get(markup, markup)


def _markup_in_code(block: str) -> set[int]:
    """The parser gives no offsets, so each piece of markup carries its own through the parse."""
    marked = _MARKUP.sub(lambda m: f"{_escape(m[0])}{_MARK}{m.start()}{_MARK}", block)
    code = (t.content for t in flattened(parse(parser(), marked)) if t.type in _CODE)
    return {int(offset) for text in code for offset in text.split(_MARK)[1::2]}


def _is_live(block: str) -> bool:
    """Markup left in code may end that code, and viewers with and without tables may disagree."""
    for tables in (True, False):
        references: dict[str, object] = {}
        tokens = flattened(parse(parser(html=True, tables=tables), block, references))
        if references or any(token.type in _LIVE for token in tokens):
            return True
    return False


def _inline(text: str) -> str:
    return " ".join(text.split())


def _cell(text: str) -> str:
    return re.sub(r"(\\.)|\|", lambda m: m[1] or r"\|", _inline(text))


def _quoted(text: str) -> str:
    """In a block quote, an unclosed fence or a heading can't spill into what follows."""
    lines = re.sub(r"\A\s*\n", "", printable(text).rstrip()).split("\n")
    if _stands_better_unquoted(bare := "\n".join(lines)):
        return bare
    margin = "  > " if "\t" in text else "> "  # four columns leave the tab stops where they were
    return "\n".join(margin + line if line else margin.rstrip() for line in lines)


def _stands_better_unquoted(text: str) -> bool:
    """Jupyter takes maths out before it reads quotes, so a quote's `>` would join the formula."""
    with suppress(TangledError):
        tokens = flattened(parse(parser(), text)) if "$" in text else []
        if any(token.type in MATHS and "\n" in token.content for token in tokens):
            *_, last = parse(parser(html=True), f"{text}\n\nAfter.")
            return last.type == "paragraph_close"  # so it spills into nothing
    return False


def to_record(document: Document) -> str:
    tree = document.log.tree
    root, last = tree.root, tree.newest
    parts = [f"# {_inline(document.title or (summary(root.text) if root else 'Untitled'))}"]
    if root is None or last is None:
        return f"{_inert(parts[0])}\n\nNo thoughts yet.\n"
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
    return "\n\n".join(map(_inert, parts)) + "\n"


def _decision(question: Thought) -> list[str]:
    proposals = question.proposals
    columns = {
        "Ref": [p.ref for p in proposals],
        "Option": [p.text for p in proposals],
        f"Score ({scale(question)})": [
            "" if p.score is None else figure(p.score) for p in proposals
        ],
        "Evidence": [p.evidence or p.error for p in proposals],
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
    table = "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in rows)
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
