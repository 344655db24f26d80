"""Finds the options in a cell's body: its last list, read as forgivingly as people type it.

markdown-it finds the blocks. CommonMark's own list rule would split options at a change of marker,
and take an indented list for code or a `2.` under the question for prose. So a rule of ours reads
an item's marker, and indentation alone says which blocks belong together.
"""

import re
from functools import cache
from textwrap import dedent
from typing import TYPE_CHECKING

from .maths import with_maths

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

_MARKER = re.compile(r"\s*(?:[-*+•]|\d{1,9}[.)])(?:\s+|$)")
_TEXT = ("paragraph_open", "math_block")


def split_last_list(body: str) -> tuple[str, tuple[str, ...]]:
    """The body without its last list, and that list's items."""
    lines = body.split("\n")
    starts, end = _last_list(lines) if any(map(_MARKER.match, lines)) else ([], 0)
    if not starts:
        return body, ()
    items = (_item(lines[a:b]) for a, b in zip(starts, [*starts[1:], end], strict=True))
    around = ("\n".join(lines[: starts[0]]).rstrip(), "\n".join(lines[end:]).strip("\n"))
    return "\n\n".join(part for part in around if part), tuple(item for item in items if item)


def _last_list(lines: list[str]) -> tuple[list[int], int]:
    """The line on which each item starts, and the line after the last."""
    depths = [len(line) - len(line.lstrip()) for line in (line.expandtabs(4) for line in lines)]
    flush = "\n".join(" ".join(line.split()) for line in lines)
    starts: list[int] = []
    end, indent, inside = 0, 0, False
    for block in _parser().parse(flush, {"depths": depths}):
        if not block.map or block.type == "inline":
            continue
        at, depth = block.map[0], depths[block.map[0]]
        if block.type == "item":
            if not inside:
                starts, indent, inside = [], depth, True
            if depth < indent + 2:
                starts.append(at)
                indent = min(indent, depth)
        else:
            is_text = block.type in _TEXT or (block.type == "heading_open" and depth > 0)
            inside = inside and (depth > indent or (is_text and at == end))
        if inside:
            end = block.map[1]
    return starts, end


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero").enable(["fence", "hr", "heading"]).disable("inline")
    parser.block.ruler.after("hr", "item", _read_item, {"alt": ["paragraph"]})
    return with_maths(parser)


def _read_item(state: "StateBlock", line: int, end: int, silent: bool) -> bool:
    """A block rule. It takes the marker's line, and any fence that opens there."""
    from markdown_it.rules_block import fence

    marker = _MARKER.match(state.src, state.bMarks[line], state.eMarks[line])
    if marker and not silent:
        state.tShift[line] = len(marker[0])
        state.line = line + 1
        if fence(state, line, end, True):
            depths = state.env["depths"]
            outside = (
                at
                for at in range(line + 1, end)
                if depths[at] <= depths[line] and not state.isEmpty(at)
            )
            fence(state, line, next(outside, end), False)
            state.tokens.pop()
        state.push("item", "li", 0).map = [line, state.line]
    return marker is not None


def _item(lines: list[str]) -> str:
    first = _MARKER.sub("", lines[0], count=1)
    return f"{first}\n{dedent(chr(10).join(lines[1:]))}".strip()
