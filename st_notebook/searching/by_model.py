"""A `Model` in the place of `expand` or `value`. Its answers are remembered as `ask`'s are."""

import re
from contextlib import suppress

from ..engine.findings import DEFAULT_COUNT
from ..model import Model, forms, prose
from ..model.asking import ATTEMPTS
from ..model.sampling import samples
from ..model.settings import voices
from ..model.wants import Said, UnusableError, Want
from .protocol import Path

_NEXT = (
    f"List {DEFAULT_COUNT} different next steps, each complete in itself, and write nothing after "
    'the list. If a step reaches the answer, end it with "Answer: ...".'
)
_WORTH = (
    "How likely are these steps to lead to a right answer? Say why in a sentence, and end with "
    'one line in the form "Score: N", from 0 to 10.'
)
_SCORE = re.compile(r"score\W{0,6}(?:is |of )?(10|\d(?:\.\d+)?)(?!\d)", re.I)


def next_steps(model: Model, path: Path) -> tuple[str, ...]:
    """A model that gives no list, however often it is asked, is at a dead end."""
    want = Want("proposals", DEFAULT_COUNT)
    for _ in range(ATTEMPTS):
        with suppress(UnusableError):
            return _ask(model, path, want, _NEXT).proposals
    return ()


def worth(model: Model, path: Path) -> float | None:
    """From 0 to 1. A path that it will not score is pruned."""
    for _ in range(ATTEMPTS):
        with suppress(UnusableError):
            said = _ask(model, path, Want("conclusion"), _WORTH)
            if said.confidence is not None:
                return said.confidence
            if scores := _SCORE.findall(said.text):
                return float(scores[-1]) / 10
    return None


def _ask(model: Model, path: Path, want: Want, wording: str) -> Said:
    speaker = voices(model)[0]
    steps = "".join(f"\n{at}. {state}" for at, state in enumerate(path[1:], 1))
    parts = [f"Question: {path[0]}", steps and f"Steps so far:{steps}"]
    if not speaker.writes_prose:
        parts.append(f"Go deeper into: {path[-1]}" * bool(steps))
    parts.append(wording if speaker.writes_prose else forms.wording(want))
    (text,) = samples(model, speaker, "\n\n".join(filter(None, parts)), 1, want)
    return prose.read(text, want) if speaker.writes_prose else forms.read(text, want)
