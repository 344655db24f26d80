"""The lines that stand for steps: reading them with no kernel, and writing them for a click."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from textwrap import dedent

from ..engine import steps
from ..engine.errors import MAX_NAME, MAX_PROPOSALS, ThinkError
from ..engine.grammar.cells import SAW, read_cell, sight_in
from ..engine.grammar.flags import Flag, Parsed, literal, parse, prose, spans, words, written
from ..engine.identity import digest
from ..engine.runs.plans import KINDS, Act
from ..engine.text import checked, cut, printable, summary
from .steps import Begin, PageStep

CELL = re.compile(r"(?:[ \t]*(?:#.*)?\r?\n)*+([ \t]*)%%think(?!\S)(.*)\n?")
_LINE = re.compile(r"\s*%think[ \t]+(\w+)(.*)")
_FLAGS_WITH_REFS = ("--pick", "--from", "--revise", "--supports", "--refutes")
_PROSE = ("--reason", "--holds", "--")
ERRANDS: dict[Act, str] = {act: "retry" if act == "more" else act for act in KINDS}  # their verbs
_TAKE_A_REF = ("pick", "add", "score", "require", "confirm", "try", *ERRANDS.values())
BEGINNING = ("new", "open", "load")
NEED_A_KERNEL = ("open", "load", "score", "try", *ERRANDS.values())  # to know what they add
ADD_NOTHING = (
    *("require", "check", "stats", "context", "list", "forget", "export", "compare", "help"),
    "find",
    *("model", "stop", "resume", "watch", "say", "connect", "disconnect", "whatif", "review"),
)
_ANY_MAGIC = re.compile(r"^[ \t]*%(%?)think(?!\S)[ \t]*(\S*)", re.M)
_READ = re.compile(r"""\b(?:all_|is_)?picked\(\s*(?:\w+=)?["']([^\s."']+)""")
LOAD = "%load_ext st_notebook"
_SAW = re.compile(r"[ \t]+--saw[ =][0-9a-f]{8}(?!\S)")

AUTHOR = Flag("author", "prose", "NAME", "Who is thinking")
NEW_FLAGS = (
    AUTHOR,
    Flag("answers", "prose", "PATH", "Keep clicks and model answers in this file"),
    Flag("fresh", "nothing", "", "Start again, and ignore the journal"),
    Flag("strict", "nothing", "", "Refuse steps that break a rule"),
)
PICK_FLAGS = (
    Flag("reason", "prose", "TEXT", "Why, in plain words"),
    Flag("none", "nothing", "", "Pick none of a question's options, for all_picked"),
    SAW,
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


def names_read(source: str) -> list[str]:
    """The questions that a cell's own text reads. Only a run finds those read in a call."""
    if "picked(" not in source or CELL.match(source):
        return []
    lines = (line for line in source.split("\n") if not line.lstrip().startswith(("#", "%")))
    return list(dict.fromkeys(_READ.findall("\n".join(lines))))


def reads_several(source: str, name: str) -> bool:
    return bool(re.search(rf"""\ball_picked\(\s*(?:\w+=)?["']{re.escape(name)}["']""", source))


def above_a_what_if(source: str) -> str:
    """The code that stands before it in its own cell."""
    found = re.search(r"^%think[ \t]+whatif\b", source, re.M)
    return source[: found.start()] if found else ""


def line_reading(source: str, name: str | None) -> str:
    """The line of a cell that reads this question or, if that is done in a call, its first."""
    lines = [line.strip() for line in source.split("\n") if line.strip()] or [""]
    return cut(printable(next((line for line in lines if name in names_read(line)), lines[0])), 80)


def digest_of(source: str) -> str:
    """Two texts have the same one if neither is an edit of the other. `--saw` is no edit."""
    return digest(_SAW.sub("", source).strip())


def is_code(source: str) -> bool:
    """Whether a cell holds any of a person's own."""
    return not (thought_cell(source) or holds_only_verbs(source.replace(LOAD, "")))


def digest_of_python(sources: Iterable[str]) -> str:
    return digest(*filter(None, map(_digest_if_code, sources)))


@lru_cache(maxsize=4096)
def _digest_if_code(source: str) -> str:
    return digest_of(source) if is_code(source) else ""


def quoting(source: str, word: str = "") -> str:
    """A live cell, for a message: by its last line with this word, or else by its first."""
    lines = source.strip().split("\n")
    line = next((line for line in reversed(lines) if word and word in line), lines[0])
    return f"the cell “{summary(_SAW.sub('', line), 48)}”"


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
    if "none" in given and len(refs) > 1:
        raise ThinkError("--none takes just the question. Write: %think pick NAME --none")
    return steps.Pick(
        refs=tuple(filter(None, refs)),
        none="none" in given,
        reason=given.get("reason") or "",
        seen=sight_in(given),
    )


def read_confirm(given: Parsed) -> steps.Confirm:
    if len(refs := words(f"{given.lead} {given.rest}")) != 1:
        raise ThinkError("Say which one thought holds. Write: %think confirm REF")
    return steps.Confirm(ref=refs[0], seen=sight_in(given))


def ref_and_text(rest: str) -> tuple[str, str]:
    """For a verb whose reference is followed by free text."""
    ref, _, end = next(spans(rest), ("", 0, 0))
    return ref, prose(rest[end:])


def read_line(verb: str, rest: str) -> PageStep | None:
    """The step that a line stands for, where no kernel is needed to know it."""
    match verb:
        case "new":
            return read_new(parse(rest, NEW_FLAGS, lead_is_prose=True, lead_may_follow=True))
        case "pick":
            given = parse(rest, PICK_FLAGS, lead_may_follow=True)
            return None if "agent" in given else read_pick(given)
        case "add":
            ref, text = ref_and_text(rest)
            return steps.Add(ref=ref, text=text)
        case "confirm":
            return read_confirm(parse(rest, [SAW], lead_may_follow=True))
        case "undo" if not words(rest):
            return steps.Undo()
    if verb not in ADD_NOTHING:
        raise ThinkError(f"The line with %think {verb} can't be read.")
    return None


def steps_by_line(source: str) -> Iterator[tuple[str, PageStep]]:
    """The `%think` lines that can be read so."""
    for line, verb, rest in verb_lines(source):
        with suppress(ThinkError):
            if step := read_line(verb, rest):
                yield line, step


def picked_by_a_thought(source: str) -> str | None:
    with suppress(ThinkError):
        if cell := thought_cell(source):
            return read_cell(*cell).step.pick
    return None


def line_of(source: str, step: steps.Pick | steps.Confirm | steps.Write) -> str | None:
    """The line that stands for a step, if it is typed, and just once."""
    if isinstance(step, steps.Write):
        return match[0].splitlines()[-1] if (match := CELL.match(source)) else None
    found = [
        line
        for line, its in steps_by_line(source)
        if isinstance(its, steps.Pick | steps.Confirm) and replace(its, seen=step.seen) == step
    ]
    return found[0] if len(found) == 1 else None


def line_trying(source: str, ref: str) -> str | None:
    """The `try` line for this reference, if there is just one."""
    found = [line for line, verb, _ in verb_lines(source) if verb == "try" and holds(line, ref)]
    return found[0] if len(found) == 1 else None


# Writing


def with_saw(line: str, saw: str) -> str:
    """It goes before any prose, which would take it in."""
    line = _SAW.sub("", line).rstrip()
    prose = (start for word, start, _ in spans(line) if word.partition("=")[0] in _PROSE)
    at = next(prose, len(line) + 1) - 1
    return f"{line[:at]} --saw {saw}{line[at:]}" if saw else line


def pick_line(refs: Sequence[str], reason: str, none: bool = False) -> str:
    why = reason and f" --reason {literal(reason, prose=True)}"
    return f"%think pick {' '.join(map(_pick_word, refs))}{' --none' if none else ''}{why}"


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
    return ref in references_in(source)


def references_in(source: str) -> list[str]:
    lines = _lines_with_references(source)
    return [ref for line, verb in lines for ref, _, _ in _references(line, verb)]


def _lines_with_references(source: str) -> list[tuple[str, str]]:
    if match := CELL.match(source):
        return [(match[0].splitlines()[-1], "")]
    return [(line, verb) for line, verb, _ in verb_lines(source) if verb in _TAKE_A_REF]


def respelt(source: str, new: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each line of the cell that holds one of these references, and what it becomes."""
    lines = _lines_with_references(source)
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
    for (before, _, _), (word, start, end) in pairwise(found[1:]):
        if word.startswith("--reason"):
            return
        comma = line[end - 1] == ","
        if not (word.startswith("--") or before in ("--saw", "--timeout")):
            yield word[: len(word) - comma], start, end - comma
            if verb != "pick":
                return
