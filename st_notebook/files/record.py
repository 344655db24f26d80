"""A decision record in Markdown: the answer first, then each choice, then the reasoning."""

import re
from collections.abc import Callable, Iterator, Sequence

from ..engine.doubts import doubts_of
from ..engine.events import Evidence
from ..engine.nodes import Proposal, Thought
from ..engine.numerals import shown_rows
from ..engine.roads import words
from ..engine.roads.analysis import Analysis
from ..engine.roads.result import Result
from ..engine.text import printable, summary
from ..render.exhibits import claim_words, extent, numeric
from ..render.grid import columns_of, outcome
from ..render.look import misgivings
from ..render.roads import STALE, summary_table
from .account import (
    UNVERIFIED,
    asides,
    conclusion_of,
    ending,
    no_pick,
    notes_on,
    other_troubles,
    picked_earlier,
    reopened,
    revisions_of,
    still_open,
    what_ifs,
)
from .inert import fenced, inert, quoted
from .session_json import Document

Address = Callable[[Evidence], str]


def _inline(text: str) -> str:
    return " ".join(text.split())


def _cell(text: str) -> str:
    return re.sub(r"(\\.)|\|", lambda m: m[1] or r"\|", _inline(text))


class Embedded(str):
    """A block that we wrote, such as a picture's, whose markup must stay live."""


def to_record(document: Document, address: Address) -> str:
    """`address` says where a picture will be found."""
    tree = document.log.tree
    root, last = tree.root, conclusion_of(tree) or tree.newest
    parts = [f"# {_inline(document.heading)}"]
    if document.gaps:
        listed = (f"- {_literal(_inline(gap.message))}" for gap in document.gaps)
        parts += [f"**{UNVERIFIED}**", "\n".join(listed)]
    if root is None or last is None:
        return "\n\n".join(map(inert, [*parts, "No thoughts yet."])) + "\n"
    if _inline(root.text) != parts[0][2:]:
        parts += ["## Question", quoted(root.text)]
    parts.append("## Conclusion")
    if tree.finished:
        parts += [*_doubts(last), quoted(last.text), _inline(ending(last, "*"))]
    else:
        parts.append(still_open(tree))
        parts += [*_doubts(old), quoted(old.text)] if (old := reopened(tree)) else []
    if others := other_troubles(tree):
        parts += ["**Also note:**", "\n".join(f"- {_inline(text)}" for _, text in others)]
    for found, is_stale in what_ifs(document):
        parts += ["## What if", *([found] if isinstance(found, str) else _what_if(found, is_stale))]
    thoughts = tree.thoughts.values()
    if questions := [thought for thought in thoughts if thought.proposals]:
        parts.append("## Decisions")
        aside = asides(tree)
        parts += [part for q in questions for part in _decision(q, aside.get(q, ""))]
    parts.append("## Reasoning")
    revised_in = revisions_of(tree)
    parts += [part for t in thoughts for part in _step(t, notes_on(t, revised_in), address)]
    return "\n\n".join(p if isinstance(p, Embedded) else inert(p) for p in parts) + "\n"


def _what_if(result: Result, is_stale: bool) -> Iterator[str]:
    analysis = Analysis(result)
    alarms = [*([STALE] if is_stale else []), *words.alarms(analysis)]
    yield from (f"**{_literal(alarm)}**" for alarm in alarms)
    for claim, lead, rest, overturning in words.sentences(analysis):
        said = f"“{claim.text}” {rest} {'; '.join(overturning)}"
        yield f"**{lead}:** {_inline(_literal(said))}"
    yield from map(_literal, filter(None, [words.range_of(analysis)]))
    rows = summary_table(analysis)
    yield _table([[*map(_literal, row)] for row in rows], [False] * len(rows[0]))
    yield from map(_literal, [*words.notes(analysis), words.CAUTION])


def _doubts(thought: Thought) -> list[str]:
    found = doubts_of(thought) if thought.mode == "done" else []
    items = "\n".join(f"- {_inline(doubt.text)}" for doubt in found)
    return ["**This conclusion is in doubt.**", items] if found else []


def _table(rows: Sequence[Sequence[str]], to_the_right: Sequence[bool]) -> str:
    rule = ["---:" if is_right else "---" for is_right in to_the_right]
    return "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in (rows[0], rule, *rows[1:]))


def _decision(question: Thought, aside: str) -> list[str]:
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
        labels = ", ".join(_inline(summary(p.label)) for p in choice.proposals) or "none"
        verdict = f"**Picked** by {_inline(choice.author)}: {labels}"
        verdict += f"\n\n**Why:** {_inline(choice.reason)}" if choice.reason else ""
        verdict += "".join(f"\n\n**{_inline(line)}**" for line in misgivings(choice))
        if earlier := picked_earlier(question):
            verdict += f"\n\nPicked earlier: {_inline(earlier)}"
    return [
        f"### {_inline(summary(question.text, 120))}",
        *filter(None, [_inline(aside)]),
        table,
        verdict,
    ]


def _outcome(proposal: Proposal) -> str:
    said = "; ".join(outcome(proposal)).replace("Picked", "**Picked**", proposal.state == "picked")
    steps = ", ".join(child.ref for child in proposal.children)
    noun = "steps" if proposal.children[1:] else "step"
    return f"{said}; see {noun} {steps}" if steps else said


def _step(thought: Thought, notes: list[str], address: Address) -> list[str]:
    about = f" ({_inline('; '.join(notes))})" if notes else ""
    parts = [f"**Step {thought.ref}**{about}", *_doubts(thought), quoted(thought.text)]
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
            parts.append(fenced(printable(item.text)))
        elif item.columns:
            rows = [[_literal(cell) for cell in row] for row in (item.columns, *shown_rows(item))]
            parts.append(_table(rows, numeric(item)))
    if thought.test and thought.test.problem:
        parts.append(_code(thought.test.problem))
    return parts


def _code(text: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {_inline(text)} {ticks}" if "`" in text else f"`{_inline(text)}`"


def _literal(text: str) -> str:
    """Data is not Markdown."""
    return re.sub(r"[][\\`*_~$&@]|:(?! )", r"\\\g<0>", text)
