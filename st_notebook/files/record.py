"""A decision record in Markdown: the answer first, then each choice, then the reasoning."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from ..engine.doubts import doubts_of
from ..engine.events import Evidence
from ..engine.grammar.maths import MATHS
from ..engine.nodes import Proposal, Thought
from ..engine.text import printable, summary
from ..render.exhibits import claim_words, extent, numeric
from ..render.grid import columns_of, outcome
from ..render.look import OUTDATED
from ..render.prose import TangledError, flattened, parse, parser
from .account import (
    UNVERIFIED,
    ending,
    no_pick,
    notes_on,
    other_troubles,
    picked_earlier,
    reopened,
    revisions_of,
    standing,
    still_open,
)
from .session_json import Document

Address = Callable[[Evidence], str]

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
    return _fenced(block)


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}"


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


class Embedded(str):
    """A block that we wrote, such as a picture's, whose markup must stay live."""


def to_record(document: Document, address: Address) -> str:
    """`address` says where a picture will be found."""
    tree = document.log.tree
    root, last = tree.root, tree.newest
    parts = [f"# {_inline(document.heading)}"]
    if document.gaps:
        listed = (f"- {_literal(_inline(gap.message))}" for gap in document.gaps)
        parts += [f"**{UNVERIFIED}**", "\n".join(listed)]
    if root is None or last is None:
        return "\n\n".join(map(_inert, [*parts, "No thoughts yet.\n"]))
    if _inline(root.text) != parts[0][2:]:
        parts += ["## Question", _quoted(root.text)]
    parts.append("## Conclusion")
    if tree.finished:
        parts += [*_doubts(last), _quoted(last.text), _inline(ending(last, "*"))]
    else:
        parts.append(still_open(tree))
        parts += [*_doubts(old), _quoted(old.text)] if (old := reopened(tree)) else []
    if others := other_troubles(tree):
        parts += ["**Also note:**", "\n".join(f"- {_inline(text)}" for _, text in others)]
    thoughts = tree.thoughts.values()
    if questions := [thought for thought in thoughts if thought.proposals]:
        parts.append("## Decisions")
        parts += [part for question in questions for part in _decision(question)]
    parts.append("## Reasoning")
    revised_in = revisions_of(tree)
    parts += [part for t in thoughts for part in _step(t, notes_on(t, revised_in), address)]
    return "\n\n".join(p if isinstance(p, Embedded) else _inert(p) for p in parts) + "\n"


def _doubts(thought: Thought) -> list[str]:
    found = doubts_of(thought) if thought.mode == "done" else []
    items = "\n".join(f"- {_inline(doubt.text)}" for doubt in found)
    return ["**This conclusion is in doubt.**", items] if found else []


def _table(rows: Sequence[Sequence[str]], to_the_right: Sequence[bool]) -> str:
    rule = ["---:" if is_right else "---" for is_right in to_the_right]
    return "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in (rows[0], rule, *rows[1:]))


def _decision(question: Thought) -> list[str]:
    proposals = question.proposals
    numbers = {
        column.title: [
            f"**{text}**" if text and not rank else text
            for text, rank in zip(column.shown, column.ranks, strict=True)
        ]
        for column in columns_of(question)
    }
    columns = {
        "Ref": [p.ref for p in proposals],
        "Option": [p.text for p in proposals],
        **numbers,
        "Evidence": [p.evidence or p.error for p in proposals],
        "Outcome": [_outcome(p) for p in proposals],
    }
    used = {title: cells for title, cells in columns.items() if any(cells)}
    table = _table([list(used), *zip(*used.values(), strict=True)], [t in numbers for t in used])
    verdict = no_pick(question)
    if choice := question.choice:
        labels = ", ".join(_inline(summary(p.label)) for p in choice.proposals)
        verdict = f"**Picked** by {_inline(choice.author)}: {labels}"
        verdict += f"\n\n**Why:** {_inline(choice.reason)}" if choice.reason else ""
        verdict += f"\n\n**{OUTDATED}**" * choice.outdated
        if dropped := picked_earlier(question):
            verdict += f"\n\nPicked earlier: {_inline(dropped)}"
    return [
        f"### {_inline(summary(question.text, 120))}",
        *filter(None, [_inline(standing(question))]),
        table,
        verdict,
    ]


def _outcome(proposal: Proposal) -> str:
    words = "; ".join(outcome(proposal)).replace("Picked", "**Picked**", proposal.state == "picked")
    steps = ", ".join(child.ref for child in proposal.children)
    return f"{words}; see step{'s' * (len(proposal.children) > 1)} {steps}" if steps else words


def _step(thought: Thought, notes: list[str], address: Address) -> list[str]:
    about = f" ({_inline('; '.join(notes))})" if notes else ""
    parts = [f"**Step {thought.ref}**{about}", *_doubts(thought), _quoted(thought.text)]
    if claim := thought.claim:
        said, seen = claim_words(claim)
        how = ", with ".join(map(_code, filter(None, [claim.test, seen])))
        parts.append(f"**{said}.** {how}".rstrip())
    for item in thought.wording.evidence:
        parts.append(
            f"Evidence: {_code(item.name)}" + (f", {extent(item)}" if extent(item) else "")
        )
        if item.kind == "image":
            parts.append(Embedded(f"![A figure]({address(item)})"))
        elif item.kind == "text":
            parts.append(_fenced(printable(item.text)))
        elif item.columns:
            rows = [[_literal(cell) for cell in row] for row in (item.columns, *item.rows)]
            parts.append(_table(rows, numeric(item)))
    return parts


def _code(text: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {_inline(text)} {ticks}" if "`" in text else f"`{_inline(text)}`"


def _literal(text: str) -> str:
    """Data is not Markdown."""
    return re.sub(r"[][\\`*_~$&:@]", r"\\\g<0>", text)
