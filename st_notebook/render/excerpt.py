"""The start of a Markdown text on one line, for a card, a button or a search.

Links become their words, a table its cells, and emphasis goes. Maths stays exactly as typed.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from html import escape
from typing import TYPE_CHECKING

from ..engine.grammar.maths import MATHS
from ..engine.text import cut, printable
from .maths import typeset
from .prose import TangledError, flattened, parse, parser

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MARKUP = re.compile(r"[][*_`|#$~]")
_READ = 700  # characters; enough for any card, links and all
_GAPS = {"softbreak": " ", "hardbreak": " ", "inline": " ", "tr_close": ";"}
Piece = tuple[str, str]  # some text, and the dollar signs around it if it is maths


@cache
def _reader() -> "MarkdownIt":
    """On one line a `>`, a backslash or an entity reads best as it was typed."""
    return parser.__wrapped__().disable(["blockquote", "entity", "text_join"])


def _pieces(text: str) -> Iterator[Piece]:
    try:
        tokens = flattened(parse(_reader(), text)) if _MARKUP.search(text) else None
    except TangledError:
        tokens = None
    if tokens is None:
        yield text, ""
        return
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type in MATHS:
            yield " " if token.block else "", ""
            yield token.content.strip(), token.markup
        elif token.type in _GAPS:
            yield _GAPS[token.type], ""
        elif token.type in ("th_open", "td_open") and before and before.type != "tr_open":
            yield ",", ""
        elif token.type == "text_special":
            yield token.markup, ""
        elif token.type == "list_item_open":
            yield f" {token.info}{token.markup}", ""
        elif token.block and token.content:
            yield f" {token.content}", ""
        else:
            yield token.content, ""


def flat(text: str) -> str:
    """All of `text`."""
    line = "".join(marks + piece + marks for piece, marks in _pieces(printable(text)))
    return " ".join(line.split()).removesuffix(";") or " ".join(printable(text).split())


_flat = lru_cache(maxsize=4096)(flat)


def excerpt(text: str, length: int = 80) -> str:
    text = text.lstrip()
    line = _flat(text[:_READ])
    return cut(line + "…" if len(text) > _READ else line, length)


def excerpt_html(text: str, length: int | None = None) -> str:
    """With its maths typeset, and all of it unless a `length` is given. A formula is never cut."""
    if "$" not in text:
        return escape(flat(text) if length is None else excerpt(text, length))
    html, room = [], len(text) if length is None else length
    for piece, marks in _pieces(printable(text.lstrip()[: length and _READ])):
        if room <= 0:
            break
        html.append(typeset(piece) if marks else escape(cut(piece, room)))
        room -= len(piece.strip())
    return "".join(html).strip()
