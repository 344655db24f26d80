"""Figures as small tables with bars, in HTML and in plain text."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..engine.nodes import Thought
from ..engine.text import plural, printable, summary
from .grid import columns_of, grid, grid_style, outcome
from .look import TONES, scale, score_of
from .prose import plain

_CELL = "text-align:left;padding:3px 12px 3px 6px"


class RenderedTable(NamedTuple):
    html: str
    text: str


def simple_table(
    head: Sequence[str], rows: Iterable[Sequence[object]], shares: Sequence[float] = ()
) -> RenderedTable:
    """`shares` gives each row a bar after its third cell, from 0 to 1."""
    cells = [list(map(str, row)) for row in rows]
    html = [[f'<th style="{_CELL}">{plain(title)}</th>' for title in head]]
    html += [[f'<td style="{_CELL}">{plain(cell)}</td>' for cell in row] for row in cells]
    text = [[printable(cell) for cell in row] for row in (head, *cells)]
    colour = TONES["chosen"][0].stroke
    for at, share in enumerate((0, *shares) if shares else ()):
        style = f"height:10px;border-radius:3px;background:{colour};width:{share * 140:.0f}px"
        if at:
            html[at].insert(3, f'<td style="{_CELL}"><div style="{style}"></div></td>')
        else:  # a long heading has the bars' room too
            html[0][2] = html[0][2].replace("<th ", '<th colspan="2" ', 1)
        text[at].insert(3, "█" * round(share * 14))
    widths = [max(map(len, column)) for column in zip(*text, strict=True)]
    return RenderedTable(
        f"<table>{''.join('<tr>' + ''.join(row) + '</tr>' for row in html)}</table>",
        "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in text),
    )


def _grid_table(question: Thought) -> RenderedTable:
    columns = columns_of(question)
    cells = [
        [
            f"{text} *" if text and not rank else text
            for text, rank in zip(c.shown, c.ranks, strict=True)
        ]
        for c in columns
    ]
    rows = [
        [
            p.ref,
            summary(p.label, 40),
            *(column[at] for column in cells),
            p.error or ", ".join(outcome(p)),
        ]
        for at, p in enumerate(question.proposals)
    ]
    text = simple_table(
        ["", "Proposal", *(column.title for column in columns), "* is the best"], rows
    ).text
    return RenderedTable(f"<style>{grid_style(len(columns))}</style>{grid(question)}", text)


def scores_table(question: Thought) -> RenderedTable:
    if question.criteria:
        return _grid_table(question)
    ranked = question.ranked()
    values = [proposal.score or 0 for proposal in ranked]
    floor = min([0, *values])
    span = max([0, *values]) - floor or 1
    rows, shares = [], []
    for proposal in [*ranked, *(p for p in question.proposals if p.score is None)]:
        notes = ["best"] if ranked and proposal.score == ranked[0].score else []
        if proposal.state == "picked":
            notes.append("picked")
        score = score_of(proposal) or "none"
        why = summary(proposal.error or proposal.evidence, 100)
        rows.append([proposal.ref, summary(proposal.label, 40), score, ", ".join(notes), why])
        shares.append(0 if proposal.score is None else proposal.score / span - floor / span)
    return simple_table(
        ["", "Proposal", f"Score ({scale(question)})", "", "Evidence"], rows, shares
    )


def stats_table(figures: dict[str, Any]) -> RenderedTable:
    counts = [
        plural(figures[key], noun)
        for key, noun in (
            ("thoughts", "thought"),
            ("branch_thoughts", "branch thought"),
            ("revision_thoughts", "revision"),
            ("proposals", "proposal"),
            ("picks", "pick"),
        )
    ]
    lines = [
        ", ".join(counts) + ".",
        f"{plural(figures['alternatives'], 'alternative')} considered, in about "
        f"{plural(figures['estimated_tokens'], 'token')} of text (estimated).",
    ]
    if figures["model_requests"]:
        source = (
            "estimated" if figures["model_tokens_estimated"] else "as the endpoint counted them"
        )
        lines.append(
            f"{plural(figures['model_requests'], 'model request')}: "
            f"{figures['model_prompt_tokens']:,} tokens in and "
            f"{figures['model_completion_tokens']:,} out ({source})."
        )
    layers = figures["layers"][:30]
    widest = max((layer["alternatives"] for layer in layers), default=0) or 1
    table = simple_table(
        ["Layer", "Thoughts", "Width (alternatives)"],
        [[f"{row[key]:,}" for key in ("layer", "thoughts", "alternatives")] for row in layers],
        [layer["alternatives"] / widest for layer in layers],
    )
    if len(layers) < len(figures["layers"]):
        lines.append(f"The table has the first {len(layers)} of {len(figures['layers']):,} layers.")
    return RenderedTable(
        f"<p>{'<br>'.join(lines)}</p>{table.html}", "\n".join([*lines, table.text])
    )
