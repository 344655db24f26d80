"""Finds trials of version 1, which are named `SOLVER-KEY-N.json` and say nothing of the code.

They went by the solver's name alone, so the first solver of that name to meet them takes them all.
Files are only renamed, and their content stays as it is.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any

from ...engine.identity import digest
from ...files.disk import explained

_ENDING = re.compile(r"-[0-9a-f]{12}-\d+\.json")


class OldTrials:
    """Renames a solver's files from `prefix`, which is its name, to `stem`, which adds its code."""

    def __init__(self, folder: Path, prefix: str, stem: str) -> None:
        self._folder, self._stem = folder, stem
        for ending in _endings(folder, prefix):
            _rename(folder / f"{prefix}{ending}", folder / f"{stem}{ending}")
        self._endings = _endings(folder, stem)
        self._seen: Counter[str] = Counter()

    def move(self, problem: Any, target: Path) -> None:
        """Gives this problem's trial, if there is one, the name that it would have today."""
        if self._endings:
            key = _key_of(problem)
            self._seen[key] += 1
            if (ending := f"-{key}-{self._seen[key]}.json") in self._endings:
                _rename(self._folder / f"{self._stem}{ending}", target)


def _endings(folder: Path, start: str) -> set[str]:
    endings = (file.name.removeprefix(start) for file in folder.glob(f"{start}-*.json"))
    return set(filter(_ENDING.fullmatch, endings))


def _rename(file: Path, target: Path) -> None:
    """The tree goes first, so a trial that is there is whole."""
    with explained("rename", file):
        if (tree := file.with_suffix(".tree.json")).exists():
            tree.replace(target.with_suffix(".tree.json"))
        file.replace(target)


def _key_of(problem: Any) -> str:
    return digest(json.dumps(_plain(problem)))


def _plain(value: Any, depth: int = 0) -> Any:
    if isinstance(value, str | int | float | None) or depth > 20:
        return value if depth <= 20 else type(value).__name__
    if isinstance(value, Mapping) or hasattr(value, "to_dict"):
        pairs = (value if isinstance(value, Mapping) else value.to_dict()).items()
        return sorted(json.dumps(_plain(pair, depth + 1)) for pair in pairs)
    if isinstance(value, Set):
        return sorted(json.dumps(_plain(item, depth + 1)) for item in value)
    if isinstance(value, list | tuple):
        return [_plain(item, depth + 1) for item in value]
    if listing := getattr(value, "tolist", None) or getattr(value, "to_list", None):
        return _plain(listing(), depth + 1)
    if fields := getattr(value, "__dict__", None):
        return [type(value).__name__, _plain(fields, depth + 1)]
    return repr(value)
