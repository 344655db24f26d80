"""Small operations on people's text."""

import re
from collections.abc import Iterable

from .errors import MAX_TEXT, ThinkError, quoted

_SURROGATE = re.compile("[\ud800-\udfff]")
# Control codes act on a terminal or are illegal in XML; direction overrides leak into neighbours.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_DECORATION = re.compile(
    r"^ {0,3}(?:#{1,6} +|```\w*$)|(?<![\w*])\*\*(?=\S)([^*\n]+)\*\*(?![\w*])|`([^`\n]+)`"
    r"|(\$[^\s$][^$\n]*(?<=\S)\$(?!\d))",  # maths, which is stepped over
    re.M,
)
_COLON = re.compile("[:\uff1a]")


def checked(text: object, what: str, limit: int = MAX_TEXT) -> str:
    """`text`, mended, if it is within the limit."""
    if not isinstance(text, str):
        raise ThinkError(f"{what} must be text, not {quoted(text)}.")
    if len(text) > limit:
        raise ThinkError(f"{what} has {len(text):,} characters; the limit is {limit:,}.", "limit")
    return mended(text)


def mended(text: str) -> str:
    """Half of a cut emoji, which no file can hold, becomes �."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def printable(text: str) -> str:
    """`text` with its line breaks and tabs, but no other control character."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def summary(text: str, length: int = 80) -> str:
    """The start of a Markdown text as one plain, printable line."""
    text = text.lstrip()
    start = text[: length * 2 + 20]
    plain = _DECORATION.sub(lambda match: match[match.lastindex] if match.lastindex else "", start)
    line = printable(" ".join(plain.split()) or " ".join(start.split()))
    return cut(line + "…" if len(start) < len(text) else line, length)


def label_of(text: str) -> str:
    """What a proposal is called: its text before the first colon, without emphasis."""
    label = " ".join(_COLON.split(text, maxsplit=1)[0].split())
    for mark in ("**", "`", "*"):
        if label.startswith(mark) and mark not in (inner := label.strip(mark[0])):
            label = inner.strip()
    return label or " ".join(text.split())


def named(labels: Iterable[str]) -> str:
    """A pick, in a sentence."""
    return ", ".join(summary(label, 40) for label in labels) or "none"


def letters(index: int) -> str:
    """0 is a, 25 is z, 26 is aa."""
    high, low = divmod(index, 26)
    return (letters(high - 1) if high else "") + chr(ord("a") + low)


def letter_index(word: str) -> int:
    index = 0
    for letter in word:
        index = index * 26 + ord(letter) - ord("a") + 1
    return index - 1


def estimate_tokens(text: str) -> int:
    """A rough count that needs no tokenizer: a token for every four bytes of UTF-8."""
    return (len(text.encode()) + 3) // 4


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
