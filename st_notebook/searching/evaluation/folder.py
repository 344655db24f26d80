"""The folder that keeps finished trials, as `SOLVER-CODE-PROBLEM-N.json`.

CODE is the fingerprint of the solver and `correct`, and PROBLEM that of the problem. So changed
code has files of its own, and code that is changed back finds its old ones. N counts a problem that
is listed more than once. Files of version 1 are renamed to fit, by `version_1.py`.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...engine import events as ev
from ...engine.codec import parse_json, validated
from ...engine.errors import ThinkError
from ...engine.identity import digest
from ...files.disk import explained, read_whole, write_atomically
from .fingerprints import fingerprint, fingerprints
from .table import Row
from .trials import Trial
from .version_1 import OldTrials

# A solver that fills a cache, or counts its calls, is still the same solver. So this maps each
# fingerprint that a run ended with to the one that it began with.
_began_as: dict[str, str] = {}


@contextmanager
def opened(
    folder: Path, rows: Sequence[Row], solvers: Mapping[str, object], correct: object
) -> Iterator[None]:
    """Gives each row its file, and its trial if that is finished. Run the others inside."""
    with explained("make the folder", folder):
        folder.mkdir(parents=True, exist_ok=True)
    found = {name: fingerprint((solver, correct)) for name, solver in solvers.items()}
    codes = {name: _began_as.get(code, code) for name, code in found.items()}
    stems = {name: f"{_prefix(name)}-{code}" for name, code in codes.items()}
    old = {name: OldTrials(folder, _prefix(name), stem) for name, stem in stems.items()}
    seen: Counter[str] = Counter()
    for row, problem in zip(rows, fingerprints(row.problem for row in rows), strict=True):
        stem = f"{stems[row.solver]}-{problem}"
        seen[stem] += 1
        row.file = folder / f"{stem}-{seen[stem]}.json"
        old[row.solver].move(row.problem, row.file)
        row.trial = _read(row.file)
        row.tree = tree if (tree := _tree_beside(row.file)).exists() else None
    will_run = any(row.trial is None for row in rows)
    try:
        yield
    finally:
        for name, solver in solvers.items() if will_run else ():
            _began_as[fingerprint((solver, correct))] = codes[name]


def keep(file: Path, trial: Trial, tree: str | None) -> Path | None:
    """Returns the tree's file. The trial is written last, so one that is there is whole."""
    if tree:
        write_atomically(_tree_beside(file), tree.encode())
    data = {"format": trial.format, "version": trial.version} | ev.as_data(trial)
    write_atomically(file, json.dumps(data, indent=2, ensure_ascii=False).encode() + b"\n")
    return _tree_beside(file) if tree else None


def _read(file: Path) -> Trial | None:
    if not file.exists():
        return None
    try:
        return validated(Trial, parse_json(read_whole(file)))
    except ThinkError as error:
        raise ThinkError(f"{file} is not a trial that can be read. Delete it. {error}") from None


def _tree_beside(file: Path) -> Path:
    return file.with_suffix(".tree.json")


def _prefix(solver: str) -> str:
    """The digest keeps apart names that differ only in case or punctuation."""
    name = re.sub(r"[^A-Za-z0-9]+", "-", solver)[:40].strip("-")
    return f"{name}-{digest(solver)[:4]}"
