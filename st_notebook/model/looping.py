"""Notices a model that has begun to repeat itself, and would go on for as long as it is let."""

import re

_RECENT, _PROBE, _LOOKS_BACK = 1500, 48, 20_000  # characters
_TIMES = 4  # an honest answer may well quote a passage twice, or a table's row three times
_COUNTER = re.compile(r"^[^\w\n]{0,6}(?:[^\W\d]{1,12} )?\d+[.:)](?!\d)", re.M)  # as in "Step 12:"


def is_looping(text: str) -> bool:
    """Whether nearly all of its last few paragraphs have stood in it several times.

    They need not come in the same order, and a list's numbers may go on rising.
    """
    tail = " ".join(_COUNTER.sub("", text[-_LOOKS_BACK:]).split())
    if len(tail) < _RECENT + _PROBE * _TIMES:
        return False
    starts = range(len(tail) - _RECENT, len(tail) - _PROBE, _PROBE // 2)
    repeated = sum(tail.count(tail[at : at + _PROBE]) >= _TIMES for at in starts)
    return repeated >= 0.9 * len(starts)
