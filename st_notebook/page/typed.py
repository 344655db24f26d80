"""The lines that stand for steps: reading them with no kernel, and writing them for a click."""

import re
from collections.abc import Iterator, Mapping, Sequence
from textwrap import dedent

from ..engine import steps
from ..engine.errors import MAX_NAME, MAX_PROPOSALS, ThinkError
from ..engine.grammar.flags import Flag, Parsed, literal, parse, prose, spans, words, written
from ..engine.runs.plans import KINDS, Act
from ..engine.text import checked
from .steps import Begin, More

CELL = re.compile(r"(?:[ \t]*(?:#.*)?\r?\n)*+([ \t]*)%%think(?!\S)(.*)\n?")
_LINE = re.compile(r"\s*%think[ \t]+(\w+)(.*)")
_FLAGS_WITH_REFS = ("--pick", "--from", "--revise", "--supports", "--refutes")
ERRANDS: dict[Act, str] = {act: "retry" if act == "more" else act for act in KINDS}  # their verbs
_TAKE_A_REF = ("pick", "add", "score", "require", "confirm", *ERRANDS.values())
NEED_A_KERNEL = ("open", "load", "score", *ERRANDS.values())  # to know what they add
ADD_NOTHING = (
    *("require", "check", "stats", "context", "list", "forget", "export", "compare", "help"),
    *("model", "stop", "resume", "watch", "say", "connect", "disconnect"),
)
_ANY_MAGIC = re.compile(r"^[ \t]*%(%?)think(?!\S)[ \t]*(\S*)", re.M)

AUTHOR = Flag("author", "prose", "NAME", "Who is thinking")
NEW_FLAGS = (
    AUTHOR,
    Flag("answers", "prose", "PATH", "Keep clicks and model answers in this file"),
    Flag("fresh", "nothing", "", "Start again, and ignore the journal"),
    Flag("strict", "nothing", "", "Refuse steps that break a rule"),
)
PICK_FLAGS = (
    Flag("reason", "prose", "TEXT", "Why, in plain words"),
    Flag("agent", "one", "ID", "Pick for the watched agent with this session id"),
)


def thought_cell(source: str) -> tuple[str, str] | None:
    """The line and the body of a `%%think` cell."""
    if not (match := CELL.match(source)):
        return None
    body = source[match.end() :]
    return match[2], dedent(body) if match[1] else body


def verb_lines(source: str) -> Iterator[tuple[str, str, str]]:
    """Each `%think` line of a cell: whole, its verb, and the rest."""
    for line in () if CELL.match(source) else source.split("\n"):
        if match := _LINE.fullmatch(line):
            yield line, match[1], match[2].strip()


def magics_in(source: str) -> list[str]:
    """Each by its name and verb, as in "%think pick", wherever it stands."""
    found = _ANY_MAGIC.findall(source)
    return ["%%think" if is_cell else f"%think {verb}".rstrip() for is_cell, verb in found]


def would_add(source: str) -> bool:
    """Whether a cell's magics, misspelt ones too, are there to change the tree."""
    harmless = ("", "-h", "--help", *ADD_NOTHING)
    return any(is_cell or verb not in harmless for is_cell, verb in _ANY_MAGIC.findall(source))


def holds_only_verbs(source: str) -> bool:
    """Whether running this cell would run none of a person's code."""
    lines = (line.strip() for line in source.splitlines())
    return all(not line or line.startswith("#") or _LINE.fullmatch(line) for line in lines)


# Reading


def author_of(given: Parsed) -> str | None:
    author = given.get("author")
    return author and checked(author, "The author", MAX_NAME)


def read_new(given: Parsed) -> Begin:
    return Begin(
        title=checked(prose(f"{given.lead} {given.rest}"), "The title", MAX_NAME),
        author=author_of(given),
        strict="strict" in given,
        fresh="fresh" in given,
    )


def read_pick(given: Parsed) -> steps.Pick:
    text = f"{given.lead} {given.rest}"
    # A comma after a reference is how people list things, unless it is inside the quotes.
    refs = [word if text[end - 1] != "," else word[:-1] for word, _, end in spans(text)]
    if not 1 <= len(refs) <= MAX_PROPOSALS:
        raise ThinkError("Say what to pick. Write: %think pick REF... [--reason TEXT]")
    return steps.Pick(refs=tuple(filter(None, refs)), reason=given.get("reason") or "")


def ref_and_text(rest: str) -> tuple[str, str]:
    """For a verb whose reference is followed by free text."""
    ref, _, end = next(spans(rest), ("", 0, 0))
    return ref, prose(rest[end:])


def read_line(verb: str, rest: str) -> Begin | More | steps.Step | None:
    """The step that a line stands for, where no kernel is needed to know it."""
    match verb:
        case "new":
            return read_new(parse(rest, NEW_FLAGS, lead_is_prose=True, lead_may_follow=True))
        case "pick":
            given = parse(rest, PICK_FLAGS)
            return None if "agent" in given else read_pick(given)
        case "add":
            ref, text = ref_and_text(rest)
            return steps.Add(ref=ref, text=text)
        case "confirm" if len(refs := words(rest)) == 1:
            return steps.Confirm(ref=refs[0])
        case "undo" if not words(rest):
            return steps.Undo()
    if verb not in ADD_NOTHING:
        raise ThinkError(f"The line with %think {verb} can't be read.")
    return None


# Writing


def pick_line(refs: Sequence[str], reason: str) -> str:
    why = reason and f" --reason {literal(reason, prose=True)}"
    return f"%think pick {' '.join(map(_pick_word, refs))}{why}"


def _pick_word(ref: str) -> str:
    word = written(ref)
    return f'"{ref}"' if word == ref and word.endswith(",") else word


def text_line(verb: str, ref: str, text: str) -> str:
    return f"%think {verb} {written(ref)} {text and literal(text, prose=True)}".rstrip()


def with_lines(source: str, changes: Sequence[tuple[str, str]]) -> str:
    new = dict(changes)
    return "\n".join(new.get(line, line) for line in source.split("\n"))


def holds(source: str, ref: str) -> bool:
    """Whether one of the cell's magics refers to something in just these words."""
    return bool(respelt(source, {ref: f"{ref}0"}))


def respelt(source: str, new: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each line of the cell that holds one of these references, and what it becomes."""
    if match := CELL.match(source):
        lines = [(match[0].splitlines()[-1], "")]
    else:
        lines = [(line, verb) for line, verb, _ in verb_lines(source) if verb in _TAKE_A_REF]
    changes = ((line, _respelt_line(line, verb, new)) for line, verb in lines)
    return [(line, becomes) for line, becomes in changes if becomes != line]


def _respelt_line(line: str, verb: str, new: Mapping[str, str]) -> str:
    for ref, start, end in reversed(list(_references(line, verb))):
        if ref in new:
            line = line[:start] + written(new[ref]) + line[end:]
    return line


def _references(line: str, verb: str) -> Iterator[tuple[str, int, int]]:
    found = list(spans(line))
    if not verb:
        flag = ""
        for word, start, end in found:
            if word == "--":
                return
            if word.startswith("--"):
                flag, _, value = word.partition("=")
                word, start = "".join(words(value)[:1]), start + len(flag) + 1
            if word and flag in _FLAGS_WITH_REFS:
                comma = line[end - 1] == ","
                yield word[: len(word) - comma], start, end - comma
        return
    for word, start, end in found[2:]:
        if word.startswith("--reason"):
            return
        comma = line[end - 1] == ","
        if not word.startswith("--"):
            yield word[: len(word) - comma], start, end - comma
            if verb != "pick":
                return
