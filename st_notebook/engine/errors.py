"""The one error that bad input raises, and the limits that it enforces."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal

MAX_TEXT = 100_000
MAX_NAME = 200
MAX_PROPOSALS = 100
MAX_EXPLORE_COUNT = 7
MAX_CRITERIA = 20
MAX_EVIDENCE = 20  # items on one thought
MAX_EVIDENCE_BYTES = 2 * 1024 * 1024
EVIDENCE_ROWS, EVIDENCE_COLUMNS = 50, 50
MAX_EVENTS = 1_000_000
MAX_FILE_BYTES = 256 * 1024 * 1024

Code = Literal[
    "invalid",
    "bad-reference",
    "limit",
    "strict",
    "required",
    "io",
    "bad-file",
    "unknown-format",
    "would-replace",
    "store",
    "missing-extra",
]


class ThinkError(ValueError):
    """A step, call or file was refused. The message names the fix, and nothing has changed.

    `code` says what kind of refusal it is, and stays the same when a message is reworded.
    """

    code: Code = "invalid"

    def __init__(self, message: str = "", code: Code | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class RefError(ThinkError):
    code = "bad-reference"


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that `word` is most likely a slip for."""
    folded = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(word[:MAX_NAME].casefold(), folded, n=1, cutoff=cutoff)
    return folded[matches[0]] if matches else None


def completion(word: str, choices: Iterable[str]) -> str | None:
    """The first choice that starts with `word`."""
    return next((c for c in choices if c.casefold().startswith(word.casefold())), None)


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists a few."""
    options = list(choices)
    if match := nearest(word, options):
        return f"Did you mean {match}?"
    if not options:
        return "There are none yet."
    return f"Choose from {', '.join(options[:10])}{', …' if len(options) > 10 else '.'}"


def quoted(value: object) -> str:
    """A value as an error message shows it: short, on one line, with no control character."""
    text = repr(value[:61] if isinstance(value, str) else value)
    return text if len(text) <= 60 else text[:59] + "…"


def missing_extra(feature: str, extra: str) -> ThinkError:
    return ThinkError(
        f"{feature} needs the '{extra}' extra. In the st-notebook folder, run: "
        f'pip install ".[{extra}]"',
        "missing-extra",
    )
