"""The record as one HTML file, for a reader with no Jupyter. It has no script or request."""

from pathlib import Path

from ..engine.nodes import Thought
from ..engine.tree import Tree
from ..render import details
from ..render.details import markdown
from ..render.diagrams import fold_notice
from ..render.excerpt import excerpt_html
from ..render.grid import columns_of, grid, grid_style
from ..render.look import TONES, legend_of
from ..render.prose import plain
from ..render.roads import STYLE as ROADS
from ..render.roads import whole_html
from ..render.svg import adaptive_styles, draw_for_a_file
from ..render.view import whole_view
from .account import (
    UNVERIFIED,
    conclusion_of,
    ending,
    gap_lines,
    no_pick,
    notes_on,
    other_troubles,
    picked_earlier,
    reopened,
    revisions_of,
    standing,
    still_open,
    what_ifs,
)
from .session_json import Document

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
HEAD = f"""<meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">"""
RECORD_STYLE = Path(__file__).with_name("record.css")


def to_page(document: Document) -> str:
    tree = document.log.tree
    view = whole_view(tree).warned(gap_lines(document.gaps, 0))
    drawing, title = draw_for_a_file(view, linked=True), plain(document.heading)
    columns = max((len(columns_of(thought)) for thought in tree.thoughts.values()), default=0)
    keys = "".join(
        f'<span class="key" style="--key:{TONES[name][0].stroke}">{label}</span>'
        for name, label in legend_of(view).items()
    )
    style = RECORD_STYLE.read_text("utf-8") + (ROADS if document.what_ifs else "")
    return f"""<!doctype html>
<html lang="en">
{HEAD}
<title>{title}</title>
<style>{style}{grid_style(columns)}{adaptive_styles()}
nav svg{{min-width:{drawing.width * 0.62:.0f}px}}</style>
<main>
<h1 dir="auto">{title}</h1>
{_gaps(document)}{_account(document, tree)}
</main>
<aside><h2>The tree</h2>
<p class="about">{keys} <span class="hint">Click a node to read it.</span> {fold_notice(view)}</p>
<nav aria-label="Thought tree">{drawing.markup()}</nav></aside>
</html>
"""


def _gaps(document: Document) -> str:
    items = "".join(f"<li>{plain(gap.message)}</li>" for gap in document.gaps)
    return items and f'<div class="stn-section stn-doubt"><b>{UNVERIFIED}</b><ul>{items}</ul></div>'


def _account(document: Document, tree: Tree) -> str:
    root, last = tree.root, conclusion_of(tree) or tree.newest
    if root is None or last is None:
        return "<p>No thoughts yet.</p>"
    parts = [] if root.text == document.heading else [f"<p>{excerpt_html(root.text, 600)}</p>"]
    parts.append("<h2>Conclusion</h2>")
    if tree.finished:
        doubts = details.doubts(last)
        tone = "doubted" if doubts or document.gaps else "sound"
        parts.append(
            f'<div class="answer {tone}">{doubts}{markdown(last.text)}'
            f'<p class="about">{plain(ending(last))}</p></div>'
        )
    else:
        earlier = details.doubts(old) + markdown(old.text) if (old := reopened(tree)) else ""
        parts.append(f'<div class="answer"><p>{still_open(tree)}</p>{earlier}</div>')
    if others := other_troubles(tree):
        items = "".join(f'<li><a href="#n{at}">{plain(text)}</a></li>' for at, text in others)
        parts.append(f'<div class="stn-section stn-doubt"><b>Also note</b><ul>{items}</ul></div>')
    for found, is_stale in what_ifs(document):
        shown = _about(found) if isinstance(found, str) else whole_html(found, is_stale)
        parts += ["<h2>What if</h2>", shown]
    questions = [thought for thought in tree.thoughts.values() if thought.proposals]
    if questions:
        parts += ["<h2>Decisions</h2>", *map(_decision, questions)]
    revised_in = revisions_of(tree)
    steps = (_step(thought, notes_on(thought, revised_in)) for thought in tree.thoughts.values())
    return "\n".join([*parts, "<h2>Steps</h2>", *steps])


def _about(note: str) -> str:
    return f'<p class="about">{plain(note)}</p>' if note else ""


def _decision(question: Thought) -> str:
    earlier = picked_earlier(question)
    return (
        f'<section><h3 dir="auto">{excerpt_html(question.text, 200)} '
        f'<small><a href="#n{question.ref}">step {question.ref}</a></small></h3>'
        + _about(standing(question))
        + grid(question, whole=True)
        + (details.pick(question) or f'<p class="about">{no_pick(question)}</p>')
        + _about(f"Picked earlier: {earlier}" if earlier else "")
        + "</section>"
    )


def _step(thought: Thought, remarks: list[str]) -> str:
    return (
        f'<section id="n{thought.ref}" class="step {thought.state}">'
        f'<span class="number">{thought.ref}</span>'
        + details.doubts(thought)
        + markdown(thought.text)
        + _about(" · ".join(remarks))
        + f"{details.backing(thought)}{details.verdicts(thought)}</section>"
    )
