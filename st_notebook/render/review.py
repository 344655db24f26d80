"""A review: each finding as a question and a diff, with what came of trying it."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ..engine.text import plural, printable
from .code import highlighted
from .look import DARK
from .prose import plain

_GOOD, _BAD = "light-dark(#1c7040,#54c47f)", "light-dark(#b3261e,#ff9c94)"
STYLE = (
    f".stn-rv{{max-width:880px;font-size:13px;color-scheme:light}}"
    f"{DARK} .stn-rv{{color-scheme:dark}}"
    ".stn-rv.stn-rv p{margin:3px 0}.stn-rv small{opacity:.8}.stn-rv summary{cursor:pointer}"
    ".stn-rv.stn-rv pre{margin:6px 0;padding:6px 0;max-height:26em;overflow:auto;font-size:12px;"
    "line-height:1.45;white-space:pre-wrap;border-radius:6px;background:#8881}"
    ".stn-rv details pre{padding:6px 8px!important}"
    ".stn-rv pre>div{padding:0 8px 0 calc(8px + 2ch);text-indent:-2ch}"
    ".stn-rv .add{background:#2ea04326}.stn-rv .cut{background:#f8514926}"
    ".stn-rv.stn-rv ul{margin:4px 0;padding:0;list-style:none}"
    f".stn-rv .good{{color:{_GOOD}}}.stn-rv .bad{{color:{_BAD}}}"
)
_CONTEXT = 1  # lines


class Card(NamedTuple):
    name: str
    question: str
    status: str  # in a sentence
    tone: str = ""  # good, bad or nothing
    cell: int = 0  # its number
    was: str = ""
    now: str = ""
    options: Sequence[tuple[str, bool | None, str]] = ()  # a label, whether it ran, and more


def _diff(card: Card) -> Iterator[tuple[str, str]]:
    old, new = card.was.split("\n"), card.now.split("\n")
    groups = SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(_CONTEXT)
    for at, group in enumerate(groups):
        yield from [(" ", "…")] if at else []
        for kind, start, end, new_start, new_end in group:
            yield from ((" " if kind == "equal" else "-", line) for line in old[start:end])
            yield from (("+", line) for line in new[new_start:new_end] if kind != "equal")


def card_html(card: Card) -> str:
    kinds = {"+": "add", "-": "cut", " ": ""}
    lines = "".join(
        f'<div class="{kinds[sign]}">{sign} {highlighted(printable(line))}</div>'
        for sign, line in _diff(card)
    )
    marks = {None: "○", True: '<span class="good">✓</span>', False: '<span class="bad">✗</span>'}
    options = "".join(
        f"<li>{marks[has_run]} <b>{plain(label)}</b> <small>{plain(said)}</small></li>"
        for label, has_run, said in card.options
    )
    where = f"{card.name}, in cell {card.cell}" if card.cell else card.name
    return (
        f"<p><b>{plain(card.question)}</b> <small>{plain(where)}</small></p>"
        + (lines and f"<pre>{lines}</pre>")
        + (options and f"<ul>{options}</ul>")
        + f'<p class="{card.tone}">{plain(card.status)}</p>'
    )


def headline(author: str, count: int) -> str:
    if not count:
        return f"{author} found no silent choice. It may have missed some."
    return f"{author} found {plural(count, 'choice')} that the code makes silently."


def head_html(author: str, count: int, notes: Sequence[str], sent: str) -> str:
    said = "".join(f"<p><small>{plain(note)}</small></p>" for note in notes)
    return f"<p><b>{plain(headline(author, count))}</b></p>{said}{_sent(sent)}"


def _sent(code: str) -> str:
    title = f"What was sent: {plural(code.count(chr(10)) + 1, 'line')} of code, with keys blanked"
    body = f"<pre>{highlighted(printable(code))}</pre>"
    return f"<details><summary><small>{title}</small></summary>{body}</details>"


def sent_html(code: str) -> str:
    return for_a_notebook(_sent(code))


def for_a_notebook(html: str, classes: str = "", style: str = "") -> str:
    own = f"stn-rv tex2jax_ignore mathjax_ignore {classes}"
    return f'<div class="{own}"><style>{STYLE}{style}</style>{html}</div>'


def card_text(card: Card) -> str:
    marks = {None: "-", True: "ok", False: "FAILS"}
    options = (f"  {marks[has_run]} {label}: {said}" for label, has_run, said in card.options)
    lines = (f"    {sign} {line}" for sign, line in _diff(card))
    return printable("\n".join([f"{card.question} ({card.name})", *lines, *options, card.status]))
