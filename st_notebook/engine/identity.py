"""When two things are the same thing. Case and spacing don't count, and spelling does."""

from collections import Counter
from collections.abc import Sequence
from hashlib import sha256

from .text import label_of


def digest(*texts: str) -> str:
    return sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:12]


def folded(text: str) -> str:
    return " ".join(text.split()).casefold()


def labels_of(texts: Sequence[str]) -> list[str]:
    """What a question's options are called. Those whose labels would be equal go by their text."""
    labels = [label_of(text) for text in texts]
    counts = Counter(label.casefold() for label in labels)
    return [
        label if counts[label.casefold()] == 1 else " ".join(text.split())
        for label, text in zip(labels, texts, strict=True)
    ]


def counterparts(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For each option in `new` that is also in `old`, by position, where it stands there."""
    if old == new:
        return {at: at for at in range(len(new))}
    found: dict[int, int] = {}
    for before, after in ((old, new), (labels_of(old), labels_of(new))):
        spare = {at: folded(name) for at, name in enumerate(before) if at not in found.values()}
        for at, name in enumerate(map(folded, after)):
            was = next((was for was, its in spare.items() if its == name), None)
            if at not in found and was is not None:
                found[at] = was
                del spare[was]
    return dict(sorted(found.items()))
