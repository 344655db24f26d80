"""Turns a choice that code makes silently into a question, a pick, and code that reads the pick.

The model only says which statement it means, and what else that could be. The rewriting is ours:

    df = df[df.age < 80]      ->      ages = picked("ages", {"As written": 80, "Under 90": 90})
                                      df = df[df.age < ages]

That is where only a literal differs. All else gets an `if`, so no road runs another's code.
"""

import ast
import json
import keyword
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile
from textwrap import indent
from typing import NamedTuple

from ..engine.events import Record
from ..engine.likeness import words_of
from ..engine.text import cut, printable
from . import typed
from .statements import Statement, parsed, quoted_in

AS_WRITTEN = "As written"
_IMPORT = "from st_notebook import picked"
_ERRAND = re.compile(rf"\s*%think +(try|{'|'.join(typed.ERRANDS.values())})\b.*\s*\Z")
_ASKS = re.compile(
    rf"^\s*(%%think.* --auto\b|%think +({'|'.join(typed.ERRANDS.values())})\b)", re.M
)
_IDLE = re.compile(
    "wh[a-z]+|how|should|do|does|we|be|used?|for|are|is|on|in|to|with|as|by|else|could"
)


@dataclass(frozen=True, slots=True)
class Finding(Record):
    """With `Review`, this is a stored format: the text of a model's answer."""

    name: str
    question: str
    statement: str  # `Statement.text`
    others: tuple[tuple[str, str], ...]  # each a label, and a statement to take that one's place


@dataclass(frozen=True, slots=True)
class Review(Record):
    sent: str
    findings: tuple[Finding, ...]
    notes: tuple[str, ...] = ()


class Fork(NamedTuple):
    cell: int  # the place of the one that is rewritten
    new_cells: tuple[str, ...]  # to go above it
    source: str
    labels: tuple[str, ...]


class OptionTrial(NamedTuple):
    label: str
    has_run: bool
    said: str


class Trial(NamedTuple):
    """What came of running a fork. With no `problem`, it is verified."""

    problem: str
    options: tuple[OptionTrial, ...] = ()
    moved: tuple[str, ...] = ()  # variables that hold a number, and differ by option


def name_for(question: str, taken: Collection[str]) -> str:
    """It is a variable too, so `taken` must hold every word of the notebook's code."""
    words = [
        w for w in words_of(question) if w.isascii() and w.isalpha() and not _IDLE.fullmatch(w)
    ]
    stem = "_".join(words[:2]) or "choice"
    names = (f"{stem}_{n}" if n > 1 else stem + "_pick" * (len(words) < 2) for n in count(1))
    return next(name for name in names if name not in taken and not keyword.iskeyword(name))


def fork_of(finding: Finding, cells: Sequence[str]) -> Fork | None:
    """None if its statement is no longer there, just once."""
    found, name = quoted_in(cells, finding.statement), finding.name
    if not (found and found.text == finding.statement and name.isidentifier()):
        return None
    labels = tuple(_labels(finding))
    source = _rewritten(cells[found.cell], found, name, labels, [c for _, c in finding.others])
    above = "\n".join(cells[: found.cell])
    if not re.search(r"^from st_notebook import .*\bpicked\b", source, re.M):
        source = f"{_IMPORT}\n\n{source.lstrip(chr(10))}"
    codes = [finding.statement, *(code for _, code in finding.others)]
    options = (
        f"- {label}: `{_on_a_line(code)}`" for label, code in zip(labels, codes, strict=True)
    )
    question = re.sub(r"^\W+", "", _on_a_line(finding.question)) or "Which?"
    new = (
        *([] if re.search(rf"^{typed.LOAD}\b", above, re.M) else [typed.LOAD]),
        "\n".join([f"%%think --delegate --name {name}", question, *options]),
        typed.pick_line([f"{name}.{AS_WRITTEN.lower()}"], "as the code had it"),
    )
    return Fork(found.cell, new, source, labels)


def gives_numbers(cells: Sequence[str]) -> list[bool]:
    """Which cells a trial needs. Thoughts could fail there, as a new one shifts their numbers."""
    reads_picks = any("picked(" in cell for cell in cells if not _only_thinks(cell))
    return [not _only_thinks(cell) or (reads_picks and not _ERRAND.match(cell)) for cell in cells]


def _only_thinks(cell: str) -> bool:
    return bool(typed.thought_cell(cell)) or typed.holds_only_verbs(cell)


def answers_below(cells: Sequence[str], at: int) -> tuple[bool, int | None]:
    """A model's answer needs the picks above it to be unchanged, and a fork adds one at `at`.

    Gives whether any would be lost so, and where a `%think new` would keep them all. There is
    such a place if there is no thought above the fork.
    """
    thinking = [(place, cell) for place, cell in enumerate(cells) if typed.would_add(cell)]
    below = [*takewhile(_goes_on, [each for each in thinking if each[0] >= at])]
    if not any(_ASKS.search(cell) for _, cell in below):
        return False, None
    return True, below[0][0] if thinking[0][0] >= at else None


def _goes_on(placed: tuple[int, str]) -> bool:
    return not any(verb in typed.BEGINNING for _, verb, _ in typed.verb_lines(placed[1]))


def _on_a_line(text: str) -> str:
    return cut(" ".join(printable(text).replace("`", "'").split()), 200)


def _labels(finding: Finding) -> Iterator[str]:
    yield AS_WRITTEN
    taken = {AS_WRITTEN.casefold()}
    for number, (wished, _) in enumerate(finding.others, 2):
        words = re.findall(r"[^\W_](?:[\w%]|[.-](?=\w))*", wished)
        label = " ".join(words[:5])[:48].strip()
        label = label[:1].upper() + label[1:]
        yield label if label and label.casefold() not in taken else f"Option {number}"
        taken.add(label.casefold())


def _rewritten(
    source: str, old: Statement, name: str, labels: Sequence[str], codes: list[str]
) -> str:
    lines, node = source.split("\n"), old.node
    start, end = node.lineno - 1, node.end_lineno or 0
    own, margin = lines[start:end], lines[start][: node.col_offset]
    keys = [json.dumps(label, ensure_ascii=False) for label in labels]
    trees = [tree.body[0] if (tree := parsed(c)) and len(tree.body) == 1 else tree for c in codes]
    reading = f'{name} = picked("{name}")'
    if literals := _literals_that_differ([node, *(tree or ast.Pass() for tree in trees)]):
        first = literals[0]
        values = [ast.get_source_segment(source, first), *map(ast.unparse, literals[1:])]
        pairs = ", ".join(f"{key}: {value}" for key, value in zip(keys, values, strict=True))
        before = "\n".join([*lines[start : first.lineno - 1], ""])
        before += lines[first.lineno - 1].encode()[: first.col_offset].decode()
        last = (first.end_lineno or 0) - 1
        after = [lines[last].encode()[first.end_col_offset :].decode(), *lines[last + 1 : end]]
        reading, new = f"{reading[:-1]}, {{{pairs}}})", [before + name + "\n".join(after)]
    elif node is old.top and all(isinstance(each, ast.Expr) for each in (node, *trees)):
        pairs = "".join(  # an `if` would hide its value, were it the cell's last
            f"    {key}: lambda: {code},\n"
            for key, code in zip(keys, [old.text, *codes], strict=True)
        )
        reading, new = f"{reading[:-1]}, {{\n{pairs}}})", [f"{name}()"]
    else:
        step = "\t" if "\t" in margin else "    "
        blocks = ["\n".join(own), *(indent(code, margin) for code in codes)]
        new = [
            f"{margin}{'elif' if at else 'if'} {name} == {key}:\n{indent(block, step)}"
            for at, (key, block) in enumerate(zip(keys, blocks, strict=True))
        ]
    # The pick is read once, here, and not wherever a function that holds the line is called.
    top = min(each.lineno for each in (old.top, *getattr(old.top, "decorator_list", ()))) - 1
    return "\n".join([*lines[:top], reading, *lines[top:start], *new, *lines[end:]])


def _literals_that_differ(nodes: Sequence[ast.AST]) -> list[ast.expr]:
    """One from each statement, if that is all the difference between them."""
    with suppress(ValueError, TypeError, SyntaxError):
        if literals := [node for node in nodes if isinstance(node, ast.expr)]:
            for node in nodes:
                ast.literal_eval(node)
            return literals
    children = [[*ast.iter_child_nodes(node)] for node in nodes]
    if len({_shape(node) for node in nodes}) > 1 or isinstance(nodes[0], ast.JoinedStr):
        return []
    differing = [its for its in zip(*children, strict=True) if len({*map(ast.dump, its)}) > 1]
    return _literals_that_differ(differing[0]) if len(differing) == 1 else []


def _shape(node: ast.AST) -> str:
    """All about it but what its children hold."""

    def outline(value: object) -> object:
        if isinstance(value, list):
            return [*map(outline, value)]
        return ... if isinstance(value, ast.AST) else value

    return repr([type(node), *(outline(value) for _, value in ast.iter_fields(node))])
