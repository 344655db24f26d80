"""Has a model read a notebook's code, for the choices that it makes silently."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse

from ..files.keys import BLANK, blanked
from ..page.forking import Finding, Review, name_for
from ..page.statements import Statement, parsed, quoted_in, replaced, spelt, statements_in
from .asking import NoAnswerError, ask
from .backend import Backend
from .exchange import CutOffError, Exchange, Requests
from .spec import ParsedReply, Prompt, RequestSpec, UnusableError, listed

_AT_ONCE = 2500  # characters of code. With its answer, that fits a context of 4,096 tokens
_MOST_OTHERS = 4
_FIELD = re.compile(
    r"[-*#> \t]*(?:(?:line )?\d+[.):][* \t]+)?(?:(question|now|instead)\b[^:=]{0,4}:[*_ \t]*)?",
    re.I,
)
_NONE = re.compile(r"\W*none\W*", re.I)
_NO_CHOICE = re.compile(  # it only shows something, or only loads it
    r"(print|display|plt\.\w+|ax\w*\.\w+|\w+\.(head|info|describe))\([^(]*\Z"
    r"|\w+ = (\w+\.)?(read|load)_\w+\([^,(]*\Z"
)
_PREAMBLE = re.compile(
    r"^(?:(?:the|this) line\b.*\bdecides (?:to )?|(?:a )?short question: *)", re.I
)


def review(
    backend: Backend,
    cells: Sequence[str],
    about: list[str],
    requests: Requests,
    log: list[Exchange],
) -> Review:
    """`about` is what else it is to know, such as the data."""
    findings: dict[str, Finding] = {}  # by statement
    words, notes = set(re.findall(r"\w+", "\n".join(cells))), list[str]()
    parts = [*_parts([blanked(cell).strip() for cell in cells])]
    asked = [(s.text, _source(s, cells)) for s in statements_in(cells) if _is_worth_it(s, cells)]
    for number, part in enumerate(parts, 1):
        own = (text for text, source in asked if source in part)
        lines = [f"Line {at}: {text}" for at, text in enumerate(own, 1)]
        if not lines:
            continue
        shown = [listed("Data", about), f"```python\n{part}\n```", "\n".join(lines)]
        situation = "\n\n".join(filter(None, shown))
        prompt = Prompt(situation, RequestSpec("review"), check=lambda reply: _check(reply, cells))
        try:
            reply = ask(backend, prompt, requests, log)
        except (NoAnswerError, CutOffError) as error:
            if len(parts) == 1 or len(notes) == len(parts) - 1:
                raise
            notes.append(f"Part {number} of {len(parts)} of the code was not reviewed. {error}")
            continue
        for found in findings_in(reply.text, cells):
            if found.statement not in findings:
                words.add(name := name_for(found.question, words))
                findings[found.statement] = replace(found, name=name)
    return Review("\n\n".join(parts), tuple(findings.values()), tuple(notes))


def _parts(cells: Sequence[str]) -> Iterator[str]:
    """A cell stays whole, unless it is too long by itself."""
    part = ""
    pieces = ([cell] if len(cell) <= _AT_ONCE else cell.split("\n") for cell in cells)
    for piece in (piece for its in pieces for piece in (*its, "")):
        if part.strip() and len(part) + len(piece) > _AT_ONCE and piece:
            yield part.strip()
            part = ""
        part += f"{piece}\n"
    yield part.strip()


def _check(reply: ParsedReply, cells: Sequence[str]) -> None:
    if not (_NONE.fullmatch(reply.text) or any(findings_in(reply.text, cells))):
        raise UnusableError('no "Now:" line was copied from the code, with an "Instead:" under it')


def _source(statement: Statement, cells: Sequence[str]) -> str:
    lines, node = cells[statement.cell].split("\n"), statement.node
    return "\n".join(lines[node.lineno - 1 : node.end_lineno]).strip()


def _is_worth_it(statement: Statement, cells: Sequence[str]) -> bool:
    """One that holds a secret is never asked about, or a finding would repeat it."""
    text, source = statement.text, _source(statement, cells)
    is_idle = "picked(" in text or _NO_CHOICE.match(text) or BLANK in text
    return not is_idle and blanked(source) + blanked(text) == source + text


def findings_in(text: str, cells: Sequence[str]) -> Iterator[Finding]:
    """Those that quote the code truly, and offer other code that is Python. They have no names.

    Small models drop the form's words. So a bare copy of a statement is a Now, the prose beside it
    is its question, and bare code under it that sets the same thing is an Instead.
    """
    blocks: list[tuple[str, Statement | None, str, list[str]]] = []
    prose, by_text = "", {each.text: each for each in statements_in(cells)}
    is_bare = False
    for field, value in _lines(text):
        now = blocks[-1][1] if blocks else None
        awaits_more = is_bare and not blocks[-1][3]
        if field == "now" and awaits_more and not quoted_in(cells, value):
            continue  # it has copied the line already, and now describes it
        if field == "now" or (not field and spelt(value) in by_text):
            blocks.append((prose, quoted_in(cells, value), value, []))
            is_bare = not field
        elif now and (field == "instead" or (not field and _sets_the_same(value, now))):
            blocks[-1][3].append(value)
        elif field == "question" and awaits_more:
            blocks[-1], prose = (value, *blocks[-1][1:]), value
        elif field != "instead":
            prose = value
    for question, found, quotation, insteads in blocks:
        if not (found and _is_worth_it(found, cells)):
            continue
        others: dict[str, str] = {}
        for instead in filterfalse(_NONE.fullmatch, insteads):
            if (code := replaced(found, quotation, instead)) and blanked(code) == code:
                others.setdefault(code, _label(instead, code, found.text))
        pairs = [(label, c) for c, label in others.items() if c != found.text and BLANK not in c]
        if pairs:
            yield Finding(
                "",
                _as_a_question(question or f"What else could {found.text} be?"),
                found.text,
                tuple(pairs[:_MOST_OTHERS]),
            )


def _label(instead: str, code: str, was: str) -> str:
    """Its comment, if that is short, or else what is new in it."""
    if "#" in instead and len(words := instead.rpartition("#")[2].split()) <= 4:
        return " ".join(words)
    old, new = (re.findall(r"(?:[<>!=]=|[<>]) [\w.]+|\d[\d.]*|\w+", text) for text in (was, code))
    return " ".join(dict.fromkeys(word for word in new if word not in old))


def _lines(text: str) -> Iterator[tuple[str, str]]:
    """Each with the form's word for it, if it has one. Code goes on until its brackets close."""
    lines = [line for line in text.split("\n") if line.strip(" `") not in ("", "python")]
    at, waiting = 0, ""
    while at < len(lines):
        start = _FIELD.match(lines[at])
        field, rest = (
            ((start[1] or waiting).lower(), lines[at][start.end() :]) if start else ("", "")
        )
        spans = ("\n".join([rest, *lines[at + 1 : end]]) for end in range(at + 1, at + 12))
        value = rest if field == "question" else next((s for s in spans if parsed(_bare(s))), rest)
        at, waiting = at + value.count("\n") + 1, "" if value.strip() else field
        if value.strip():
            yield field, _bare(value)


def _bare(text: str) -> str:
    return text.replace("`", "").strip().removesuffix("**")


def _sets_the_same(code: str, statement: Statement) -> bool:
    target, equals, _ = statement.text.partition(" = ")
    return bool(equals and parsed(code)) and spelt(code).startswith(target + equals)


def _as_a_question(prose: str) -> str:
    words = _PREAMBLE.sub("", prose.strip("*_ ")).rstrip(".:")
    words = words[:1].upper() + words[1:]
    return words if words.endswith("?") else f"{words}. Or otherwise?"
