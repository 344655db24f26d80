"""Splits a magic's line into flags, leaving prose such as "it's $5" as it was typed."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..errors import ThinkError, completion, nearest, quoted, suggest
from ..text import checked

# A quote opens at the start of a word, or after "." or "=", and only if it also closes a word.
# Plain quotes have no escapes. After a dollar sign they hold a JSON string, which can say anything.
_EXACT = r'''\$"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'''
_WORD = re.compile(rf"""(?:(?<![^\s.=])(?:{_EXACT}|"[^"]*"|'[^']*'|“[^”]*”)(?!\S)|\S)+""")
_QUOTED = re.compile(rf"""(?<![^.])(?:{_EXACT}|"[^"]*"|'[^']*'|“[^”]*”)\Z""")
_FLAG = re.compile("(--|-|\u2014|\u2013)([A-Za-z][\\w-]*)(=?)")


@dataclass(frozen=True, slots=True)
class Flag:
    name: str
    takes: Literal[
        "nothing", "one", "optional", "many", "prose", "code"
    ]  # code is prose that "--" ends
    value: str
    help: str

    @property
    def usage(self) -> str:
        return f"--{self.name} {self.value}".rstrip()


@dataclass(slots=True)
class Parsed:
    lead: str = ""  # what stands before the first flag
    rest: str = ""  # what stands after a bare "--"
    flags: dict[str, list[str]] = field(default_factory=dict)

    def __contains__(self, name: str) -> bool:
        return name in self.flags

    def get(self, name: str) -> str | None:
        return next(iter(self.flags.get(name, ())), None)

    def several(self, name: str, usage: str) -> tuple[str, ...]:
        """A comma after each is how people list things."""
        values = tuple(filter(None, (word.removesuffix(",") for word in self.flags.get(name, ()))))
        if name in self and not values:
            raise ThinkError(f"--{name} needs a value: --{name} {usage}")
        return values

    def number(self, name: str) -> int | None:
        word = self.get(name)
        if word is None:
            return None
        if not re.fullmatch("[0-9]{1,9}", word) or not int(word):
            raise ThinkError(f"--{name} takes a whole number from 1, not {quoted(word)}.")
        return int(word)

    def decimal(self, name: str) -> float | None:
        try:
            return float(word) if (word := self.get(name)) else None
        except ValueError:
            raise ThinkError(f"--{name} takes a number, not {quoted(word)}.") from None

    def choice(self, name: str, choices: Sequence[str]) -> str | None:
        word = self.get(name)
        if word is not None and word.lower() not in choices:
            raise ThinkError(f"--{name} doesn't take {quoted(word)}. {suggest(word, choices)}")
        return word and word.lower()


def unquote(word: str) -> str:
    return _QUOTED.sub(lambda match: _inside(match[0]), word)


def _inside(quote: str) -> str:
    if quote.startswith("$"):
        return checked(json.loads(quote[1:], strict=False), "The value")
    return quote[1:-1]


def literal(value: str, prose: bool = False) -> str:
    """`value` as it must be written on a magic's line, to read back as exactly `value`.

    It is left bare where nothing in it could be taken for a flag, a quote or IPython's syntax.
    With `prose`, for a title or a reason, it may then hold spaces.
    """
    if value.isprintable() and not re.search(r"""["“”\\]|\'{3}""", value):
        pieces = value.split(" ") if prose else [value]
        if all(re.fullmatch(r"(?![-\u2013\u2014'])(?!.*[.=]')\S+", piece) for piece in pieces):
            return value
        return f'"{value}"'
    escaped = (c if c.isprintable() and c not in '"\\' else json.dumps(c)[1:-1] for c in value)
    return '$"' + "".join(escaped).replace("'''", r"\u0027" * 3) + '"'


def written(ref: str) -> str:
    """A reference as it must be typed in a cell."""
    head, dot, label = ref.partition(".")
    if dot and literal(head) == head and "." not in label:
        return f"{head}.{literal(label)}"
    return literal(ref)


def words(text: str) -> list[str]:
    return [word for word, _, _ in spans(text)]


def spans(text: str) -> Iterator[tuple[str, int, int]]:
    """Each word without its quotes, and where it starts and ends with them."""
    return ((unquote(match[0]), *match.span()) for match in _WORD.finditer(text))


def prose(text: str) -> str:
    """Free text, without the quotes that a habit of shells may have put around all of it."""
    text = text.strip()
    return unquote(text) if _QUOTED.match(text) else text


def parse(
    line: str, flags: Sequence[Flag], lead_is_prose: bool = False, lead_may_follow: bool = False
) -> Parsed:
    """With `lead_may_follow`, the lead may also come after a flag, as in `--chain 2 FILE`."""
    known = {flag.name: flag for flag in flags}
    parsed = Parsed()
    current: Flag | None = None
    start, end = 0, len(line)
    for word in _WORD.finditer(line):
        takes = current.takes if current else "prose" if lead_is_prose and word.start() else ""
        in_prose = takes in ("prose", "code")
        if word[0] == "--" and takes != "prose":
            parsed.rest, end = line[word.end() :].strip(), word.start()
            break
        match = _FLAG.match(word[0])
        if match and (flag := _recognise(match, known, in_prose)):
            _take(parsed, current, line[start : word.start()], lead_may_follow)
            if flag.name in parsed:
                raise ThinkError(f"--{flag.name} is given twice. Keep one.")
            current, start = flag, word.start() + match.end()
    _take(parsed, current, line[start:end], lead_may_follow)
    return parsed


def _recognise(match: re.Match[str], known: dict[str, Flag], in_prose: bool) -> Flag | None:
    dashes, name = match[1], match[2]
    if dashes == "--" and name in known:
        return known[name]
    near = nearest(name, known, cutoff=0.85 if in_prose or dashes != "--" else 0.6)
    if dashes != "--":
        if near and not in_prose:
            raise ThinkError(f"A flag starts with two hyphens: --{near}.")
        return None
    if in_prose and not near:
        return None
    shuffled = next((flag for flag in known if sorted(flag) == sorted(name)), None)
    near = shuffled or completion(name, known) or near
    advice = f"Did you mean --{near}?" if near else "%think help lists the flags."
    raise ThinkError(f"There is no flag {quoted('--' + name)}. {advice}")


def _take(parsed: Parsed, flag: Flag | None, text: str, lead_may_follow: bool) -> None:
    if flag is None:
        parsed.lead = text.strip()
        return
    values = [prose(text)] if flag.takes in ("prose", "code") and text.strip() else words(text)
    if flag.takes in ("one", "prose", "code") and not (values and values[0]):
        raise ThinkError(f"--{flag.name} needs a value: {flag.usage}.")
    most = {"nothing": 0, "many": len(values)}.get(flag.takes, 1)
    if len(values) > most and lead_may_follow and not parsed.lead:
        parsed.lead = text[list(_WORD.finditer(text))[most].start() :].strip()
    elif len(values) > most:
        raise ThinkError(
            f"{quoted(' '.join(values[most:]))} doesn't belong after {flag.usage}. "
            "Quote a value that has spaces; a thought's text goes in the body, or after --."
        )
    parsed.flags[flag.name] = values[:most]
