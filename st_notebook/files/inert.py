"""Makes people's Markdown safe to put in a record, for viewers that we don't control.

`inert` leaves no tag, image, link definition or link that could run anything. `quoted` keeps a
thought from swallowing or restyling what is around it. Both check their work by parsing it as
several kinds of viewer would. What they can't vouch for is shown as typed, in a code block.
"""

import re
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from ..engine.grammar.maths import MATHS
from ..engine.text import printable
from ..render.prose import TangledError, flattened, parse, parser

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# The web, mail, or a path with no scheme or host, and no entity or escape that could spell one.
_SAFE_ADDRESS = r"(?i:https?://|mailto:)|(?!//)[\w./#%?=+~-]*(?:\)|\Z| +[\"'])"
# What starts a tag, an image or a link's address, and what defines a link for the whole file.
_ESCAPES = {"<": "&lt;", "\\<": "&lt;", "![": "\\![", "]:": "]\\:", "](": "]\\("}
# The last are escapes already, to step over.
_MARKUP = re.compile(rf"\\?<|!\[|\]:|\]\((?!{_SAFE_ADDRESS})|\\[\\!]")
_MARK = "\uffff"  # in no printable text
_CODE = ("fence", "code_block", "code_inline", *MATHS)
_LIVE = ("html_block", "html_inline", "image")
_AFTER = "\n\nAfter.\n\n$$\nx\n$$"  # for a fence or a formula to run on into


def inert(block: str) -> str:
    """A finished block of the record, with markup escaped everywhere but in code and maths.

    It takes whole blocks because what is code depends on context: a backtick in one field can
    pair with one in the next.
    """
    block = printable(block)
    if not any(markup in block for markup in _ESCAPES):
        return block
    with suppress(TangledError):
        in_code = _markup_in_code(block)
        escaped = _MARKUP.sub(lambda m: m[0] if m.start() in in_code else _escape(m[0]), block)
        if not (in_code and _is_live(escaped)):
            return escaped
    return fenced(block)


def fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}"


def quoted(text: str) -> str:
    """A thought as a block quote, with its fences closed, ready for `inert`."""
    text = re.sub(r"\A\s*\n", "", printable(text).rstrip())
    if not re.search(r"```|~~~|\$", text):
        return _quote(text)
    with suppress(TangledError):
        block = "\n\n".join(_pieces(_with_fence_closed(text)))
        if _is_contained(block):
            return block
    return fenced(text)


def _escape(markup: str) -> str:
    return _ESCAPES.get(markup, markup)


def _markup_in_code(block: str) -> set[int]:
    """The parser gives no offsets, so each piece of markup carries its own through the parse."""
    marked = _MARKUP.sub(lambda m: f"{_escape(m[0])}{_MARK}{m.start()}{_MARK}", block)
    code = (t.content for t in flattened(parse(parser(), marked)) if t.type in _CODE)
    return {int(offset) for text in code for offset in text.split(_MARK)[1::2]}


def _is_live(block: str) -> bool:
    """Markup left in code may end that code, and viewers may disagree on what is code."""
    for viewer in _viewers(markup=True):
        references: dict[str, object] = {}
        tokens = flattened(parse(viewer, block, references))
        links = (str(token.attrs["href"]) for token in tokens if token.type == "link_open")
        is_unsafe = any(not re.match(_SAFE_ADDRESS, address) for address in links)
        if references or is_unsafe or any(token.type in _LIVE for token in tokens):
            return True
    return False


@cache
def _viewers(markup: bool) -> tuple["MarkdownIt", ...]:
    """With and without tables and maths. Without `markup`, they read text as `inert` leaves it."""
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    made = [parser.__wrapped__(html=True, tables=tables) for tables in (True, False, True)]
    made[-1].use(dollarmath_plugin)
    for viewer in made:
        viewer.validateLink = lambda url: True  # type: ignore[method-assign]
        if not markup:
            viewer.disable(["html_block", "html_inline", "reference"])
    return tuple(made)


def _quote(text: str) -> str:
    """Four columns keep the tab stops. They would join a list, so `>` goes first."""
    opening, margin = (">\n", "  > ") if "\t" in text else ("", "> ")
    return opening + "\n".join(margin + line if line else ">" for line in text.split("\n"))


def _is_open_fence(token: "Token") -> bool:
    if token.type != "fence" or not token.map:
        return False
    start, end = token.map
    return end - start < token.content.count("\n") + 2


def _with_fence_closed(text: str) -> str:
    tokens = parse(parser(), text + "\n")
    return f"{text}\n{tokens[-1].markup}" if tokens and _is_open_fence(tokens[-1]) else text


def _pieces(text: str) -> list[str]:
    """A block with a formula of several lines stands outside the quote.

    Jupyter takes maths out before it reads quotes, so a quote's `>` would join the formula.
    """
    outside: dict[tuple[int, ...], None] = {}
    span: tuple[int, ...] = ()
    for token in parse(parser(), text):
        span = tuple(token.map) if token.level == 0 and token.map else span
        if any(each.type in MATHS and "\n" in each.content for each in flattened([token])):
            outside[span] = None
    pieces: list[str] = []
    lines, done = text.split("\n"), 0
    for start, end in (*outside, (len(lines), len(lines))):
        before, block = ("\n".join(x).strip("\n") for x in (lines[done:start], lines[start:end]))
        could_join_a_list = not pieces and not re.match(r"[^\W\d]|\$", block)
        if before.strip() or could_join_a_list:
            pieces.append(_quote(before))
        if block:
            pieces.append(block)
        done = end
    return pieces


def _is_contained(block: str) -> bool:
    """No fence is open, no heading joins the record's own, and what follows is left alone."""
    after = block.count("\n") + 2
    for viewer in _viewers(markup=False):
        tokens = parse(viewer, block + _AFTER)
        own = [token for token in tokens if token.map and token.map[0] < after]
        if any(_is_open_fence(t) or (t.type == "heading_open" and not t.level) for t in own):
            return False
        if not any(t.map == [after, after + 1] and not t.level for t in tokens):
            return False
    return True
