"""Whether an export may replace the file that already has its name."""

import json
import re
from contextlib import suppress
from pathlib import Path

from ..engine.errors import MAX_FILE_BYTES
from ..engine.likeness import digest
from .disk import explained

# What each of our exports holds, in every release, and other files hardly ever do.
_SIGNS = {
    ".json": rb'"format": ?"st-notebook-session"',
    ".md": rb"(?s)\A# .*\n(## Reasoning\r?\n|No thoughts yet\.)",
    ".html": rb'aria-label="Thought tree"',
    ".jsonl": rb'\A\{"thought": .*, "totalThoughts": ',
    ".svg": rb'class="stt"',
    ".png": rb"(?s)\A.{37}bKGD",
    ".dot": rb"\Adigraph \{\s+graph \[fontname=Arial .*ordering=out",
    ".mmd": rb"classDef chosen ",
}
_SEAL = re.compile(rb'\[//\]: # "st-notebook (\w+)"')


def sealed(record: str) -> str:
    """People write in a record. So it ends in a digest of itself, which no viewer shows."""
    return f'{record}\n[//]: # "st-notebook {digest(*record.split())}"\n'


def _has_a_broken_seal(export: bytes) -> bool:
    *_, seal = None, *_SEAL.finditer(export)
    if seal is None:
        return False
    rest = export[: seal.start()] + export[seal.end() :]
    return digest(*rest.decode(errors="replace").split()) != seal[1].decode()


def loss_by_replacing(path: Path, content: bytes, empty: bool) -> str:
    """What would be lost if `content`, from a session that may be `empty`, went to `path`."""
    if not path.is_file():
        return ""
    with explained("read", path), path.open("rb") as file:
        old = file.read(MAX_FILE_BYTES)
    if old in (b"", content):
        return ""
    extension = path.suffix.lower()
    is_ours = _is_untouched(old) if extension == ".ipynb" else re.search(_SIGNS[extension], old)
    if not is_ours or (extension == ".md" and _has_a_broken_seal(old)):
        return f"{path.name} is not one of our exports, or has been worked on since."
    if empty and not _holds_no_thoughts(old):
        return f"This session is empty, and {path.name} is not. Run the cells above first."
    return ""


def _holds_no_thoughts(export: bytes) -> bool:
    return bool(re.search(rb'"events": \[\]|No thoughts yet\.', export)) and len(export) < 10_000


def _is_untouched(notebook: bytes) -> bool:
    """True of a notebook that we wrote, until Jupyter or an editor saves it in its own way."""
    with suppress(ValueError, RecursionError, LookupError, TypeError):
        cells = json.loads(notebook)["cells"]
        return bool(cells) and all(
            cell["id"] == f"step-{at}" and isinstance(cell["source"], str) and not cell["outputs"]
            for at, cell in enumerate(cells)
        )
    return False
