"""Finds the options in a cell's body: its last list, read as forgivingly as people type it."""

import re
from textwrap import dedent

_ITEM = re.compile(r"(\s*)(?:[-*+•]|\d{1,9}[.)])(?:\s+|$)")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_RULE = re.compile(r"\s*([-*_])(?:\s*\1){2,}\s*")
_HEADING = re.compile(r"#{1,6} ")


def split_last_list(body: str) -> tuple[str, tuple[str, ...]]:
    """The body without its last list, and that list's items."""
    lines = body.split("\n")
    starts, end = _last_list(lines)
    if not starts:
        return body, ()
    items = (_item(lines[a:b]) for a, b in zip(starts, [*starts[1:], end], strict=True))
    around = ("\n".join(lines[: starts[0]]).rstrip(), "\n".join(lines[end:]).strip("\n"))
    return "\n\n".join(part for part in around if part), tuple(item for item in items if item)


def _last_list(lines: list[str]) -> tuple[list[int], int]:
    """The line on which each item starts, and the line after the last."""
    starts: list[int] = []
    end, indent, fence = 0, 0, ""
    inside = False
    for at, line in enumerate(lines):
        if not line.strip():
            continue
        depth = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        opening, rule = _FENCE.match(line), _RULE.fullmatch(line)
        if fence:
            fence = "" if line.strip().startswith(fence) else fence
        elif _ITEM.match(line) and not rule:
            if not inside:
                starts, indent, inside = [], depth, True
            if depth < indent + 2:
                starts.append(at)
                indent = min(indent, depth)
        else:
            fence = opening[1] if opening else ""
            runs_on = at == end and not (opening or rule or _HEADING.match(line))
            inside = inside and (depth > indent or runs_on)
        if inside:
            end = at + 1
    return starts, end


def _item(lines: list[str]) -> str:
    first = _ITEM.sub("", lines[0], count=1)
    return f"{first}\n{dedent(chr(10).join(lines[1:]))}".strip()
