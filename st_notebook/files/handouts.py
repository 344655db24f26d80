"""A lesson as it is handed out, and which cells of a hand-in are the learner's work.

A handout lists its cells' digests in its metadata, so that its example picks and conclusions are
never taken for a learner's.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..engine.errors import ThinkError
from ..page import typed
from ..page.saved import MIME
from .disk import write_atomically

KEY = "st_notebook"  # in a notebook's metadata
_WIDGET = "application/vnd.jupyter.widget-view+json"


class Seen(NamedTuple):
    source: str
    has_run: bool  # by this learner. A handout's example outputs carry no steps
    is_given: bool


def counting(cells: Sequence[Seen], is_a_handout: bool) -> list[bool]:
    """For each code cell, whether it is part of what was handed in.

    One that has run is. So is one that the learner typed in a handout, and the given cells above it
    in its session, which it needs. In any other notebook nobody can tell who typed an unrun cell,
    so those count only if none has run.
    """
    if not (is_a_handout or any(cell.has_run for cell in cells)):
        return [True] * len(cells)
    return [*_upwards(cells, is_a_handout)][::-1]


def _upwards(cells: Sequence[Seen], is_a_handout: bool) -> Iterator[bool]:
    is_needed = False
    for source, has_run, is_given in reversed(cells):
        begins = any(verb in typed.BEGINNING for _, verb, _ in typed.verb_lines(source))
        is_needed |= is_a_handout and not (has_run or is_given) and typed.would_add(source)
        yield has_run or begins or is_needed
        is_needed &= not begins


def make_a_handout(notebook: dict[str, Any]) -> None:
    """Its outputs stay as examples, but with no steps, or a learner's tree would start finished."""
    code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    for data in (output.get("data", {}) for cell in code for output in cell["outputs"]):
        for kind in (_WIDGET, MIME):
            data.pop(kind, None)
    metadata = notebook["metadata"]
    metadata.pop("widgets", None)
    given = sorted({typed.digest_of("".join(cell["source"])) for cell in code})
    metadata[KEY] = {"dock": True, **metadata.get(KEY, {}), "given": given}


def write_a_handout(notebook: Any, path: Path) -> None:
    try:
        make_a_handout(notebook)
    except (KeyError, TypeError, AttributeError):
        raise ThinkError("It is not a notebook. Give a .ipynb file.", "bad-file") from None
    text = json.dumps(notebook, indent=1, ensure_ascii=False, sort_keys=True)
    write_atomically(path, f"{text}\n".encode(errors="replace"))
