"""Whether two texts may be the same after a correction. It lines up hand-ins, and decides nothing.

The words must be the same and in the same order, but for spelling and for a few that carry no
meaning. "From A to B" is not "from B to A", and no number may differ.
"""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile

from .text import label_of

_TOKENS = re.compile(r"\w+(?:['\u2019.,]\w+)*|[^\w\s.,;:!?*`'\"“”\u2018\u2019()\uff1f\u3002]")
_GAP = re.compile(r"(?<=[^\W\d]{2})[ -](?=[^\W\d]{2})")
_FILLERS = frozenset(["the", "an", "our", "actually", "really", "exactly", "please", "just", "so"])
_MOST_CORRECTIONS = 3


def words_of(text: str) -> list[str]:
    return [word for word in _TOKENS.findall(text.casefold()) if word not in _FILLERS]


def slightly_edited(old: str, new: str) -> bool:
    """True also of texts that are equal."""
    if old == new:
        return True
    if abs(len(old) - len(new)) > 20 + len(old) // 10:
        return False
    with_fillers = (_TOKENS.findall(text.casefold()) for text in (old, new))  # for "teh"
    return _respelt_words(words_of(old), words_of(new)) or _respelt_words(*with_fillers)


def _respelt_words(before: Sequence[str], after: Sequence[str]) -> bool:
    if not before or len(before) != len(after):
        return False
    changed = [(a, b) for a, b in zip(before, after, strict=True) if a != b]
    return len(changed) <= _MOST_CORRECTIONS and all(_respelt(a, b) for a, b in changed)


def _respelt(a: str, b: str) -> bool:
    """One slip of the finger in a word of some length, or a changed ending such as half, halve."""
    if not (a.isalpha() and b.isalpha()) or min(len(a), len(b)) < 3:
        return False
    start = shared_start(a, b)
    end = shared_start(a[start:][::-1], b[start:][::-1])
    x, y = a[start : len(a) - end], b[start : len(b) - end]
    if len(x) == 2 and x == y[::-1]:
        return True
    if start == 0 or min(len(a), len(b)) < 4:  # "now" and "not", "typical" and "atypical"
        return False
    return max(len(x), len(y)) == 1 or (start >= 3 and not end and len(x) + len(y) == 3)


def shared_start(a: str, b: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, a, b)))


def _same_label(old: str, new: str) -> bool:
    return label_of(old).casefold() == label_of(new).casefold()


def _corrected(old: str, new: str) -> bool:
    """A label is short enough for "Run time" and "Runtime" to be surely the same."""
    before, after = label_of(old).casefold(), label_of(new).casefold()
    return slightly_edited(before, after) or _GAP.sub("", before) == _GAP.sub("", after)


_LIKENESSES: tuple[Callable[[str, str], bool], ...] = (str.__eq__, _same_label, _corrected)


def corrections(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For each option in `new` that is also in `old`, by position, where it stands there.

    The same text counts first, then the same label, then a label with its spelling corrected.
    """
    if old == new:
        return {at: at for at in range(len(new))}
    found: dict[int, int] = {}
    spare = dict(enumerate(old))
    for alike in _LIKENESSES:
        for at, text in enumerate(new):
            if at not in found:
                match = next((was for was in spare if alike(spare[was], text)), None)
                if match is not None:
                    found[at] = match
                    del spare[match]
    return dict(sorted(found.items()))
