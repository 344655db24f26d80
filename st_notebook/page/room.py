"""How much a cell's saved output can hold. Jupyter passes on no message over 10 MB."""

import json
from collections.abc import Iterable
from functools import lru_cache

from ..engine import events as ev
from ..engine.errors import ThinkError
from .steps import PageStep

MOST_BYTES = 8 * 2**20
_FOR_ALL_ELSE = 2**18


def check_evidence(steps: Iterable[PageStep]) -> None:
    """Refuses evidence that would be on the screen, and not in the saved notebook."""
    size = sum(_size(item) for step in steps for item in getattr(step, "evidence", ()))
    if size > MOST_BYTES - _FOR_ALL_ELSE:
        raise ThinkError(
            f"Saved, this cell's evidence would take {size / 2**20:,.1f} MB, and a cell holds "
            f"{MOST_BYTES // 2**20} with its text. Give less, or spread it over several cells.",
            "limit",
        )


@lru_cache(maxsize=64)
def _size(item: ev.Evidence) -> int:
    return len(json.dumps(item, default=ev.as_data))
