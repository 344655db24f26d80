"""A `Model` in the place of `expand` or `value`. Its answers are remembered as `ask`'s are."""

import re
from contextlib import suppress

from ..engine.findings import DEFAULT_COUNT
from ..engine.runs.plans import Kind
from ..model import Model, forms, prose
from ..model.asking import NoAnswerError, until_usable
from ..model.sampling import samples
from ..model.settings import backends_of
from ..model.spec import ParsedReply, RequestSpec, UnusableError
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
    spec = RequestSpec("proposals", DEFAULT_COUNT)
    with suppress(NoAnswerError):
        return until_usable(model.name, lambda _: _ask(model, path, spec, _NEXT).proposals)
    return ()


def worth(model: Model, path: Path) -> float | None:
    """From 0 to 1. A path that it will not score is pruned."""
    kind: Kind = "thought" if backends_of(model)[0].writes_prose else "conclusion"

    def attempt(_: str) -> float:
        reply = _ask(model, path, RequestSpec(kind), _WORTH)
        if reply.confidence is not None:
            return reply.confidence
        if scores := _SCORE.findall(reply.text):
            return float(scores[-1]) / 10
        raise UnusableError("it gave no score")

    with suppress(NoAnswerError):
        return until_usable(model.name, attempt)
    return None


def _ask(model: Model, path: Path, spec: RequestSpec, wording: str) -> ParsedReply:
    backend = backends_of(model)[0]
    steps = "".join(f"\n{at}. {state}" for at, state in enumerate(path[1:], 1))
    parts = [f"Question: {path[0]}", steps and f"Steps so far:{steps}"]
    if steps and not backend.writes_prose:
        parts.append(f"Go deeper into: {path[-1]}")
    parts.append(wording if backend.writes_prose else forms.wording(spec))
    (text,) = samples(model, backend, "\n\n".join(filter(None, parts)), 1, spec)
    return prose.read(text, spec) if backend.writes_prose else forms.read(text, spec)
