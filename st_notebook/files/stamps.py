"""Whether an export may replace the file that already has its name.

It may replace only a file that we wrote, that nobody has edited since, and that has the same
source. So every export carries a *stamp* where no viewer shows it: digests of its source, and of
the rest of the file. A format with no such place has its stamp in a hidden file beside it.
"""

import re
import zlib
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from ..engine.errors import ThinkError
from ..engine.identity import digest
from .disk import read_whole, write_atomically

BESIDE = ".st-notebook"  # how the name of a hidden file with a stamp ends
_STAMP = re.compile(rb"st-notebook export (\w{12}|-) (\w{12}|-) (\w{16})")
# For each format: the text that holds the stamp, and what that stands before, if not at the end.
_PLACES = {
    ".json": (b',\n  "stamp": "%s"', b"\n}"),
    ".ipynb": (b'\n  "st_notebook_stamp": "%s",', b'\n  "kernelspec"'),
    ".md": (b'\n[//]: # "%s"\n', b""),
    ".html": (b"<!-- %s -->\n", b""),
    ".svg": (b"<!-- %s -->\n", b""),
    ".dot": (b"// %s\n", b""),
    ".mmd": (b"%%%% %s\n", b""),
    ".png": (b"tEXtComment\0%s", b"\0\0\0\0IEND"),
}


@dataclass(frozen=True, slots=True)
class Source:
    """What an export was made from, as digests. A session with no thoughts has no `topic`."""

    notebook: str = "-"
    topic: str = "-"

    @classmethod
    def of(cls, notebook: str, topic: str) -> "Source":
        return cls(digest(notebook) if notebook else "-", digest(topic) if topic else "-")

    def objection(self, old: "Source", name: str) -> str:
        """Why a file from `old` should not be replaced."""
        if old.topic == "-":
            return ""
        if self.topic == "-":
            return f"This session is empty, and {name} is not. Run the cells above first."
        are_named = "-" not in (self.notebook, old.notebook)
        if self.notebook == old.notebook if are_named else self.topic == old.topic:
            return ""
        return f"{name} was exported from another {'notebook' if are_named else 'session'}."


def stamped(content: bytes, extension: str, source: Source) -> bytes:
    if extension not in _PLACES:
        return content
    at = content.rindex(_PLACES[extension][1])
    return content[:at] + _holder(_stamp(content, source), extension) + content[at:]


def _stamp(content: bytes, source: Source) -> bytes:
    return f"st-notebook export {source.notebook} {source.topic} {_seal(content)}".encode()


def _holder(stamp: bytes, extension: str) -> bytes:
    text = _PLACES[extension][0] % stamp
    if extension != ".png":
        return text
    return (len(text) - 4).to_bytes(4) + text + zlib.crc32(text).to_bytes(4)


def _seal(content: bytes) -> str:
    """Git and editors change the ends of lines and of files unasked, and that is no edit."""
    lines = content.removeprefix(b"\xef\xbb\xbf").rstrip().splitlines()
    return sha256(b"\n".join(line.rstrip() for line in lines)).hexdigest()[:16]


def write(path: Path, content: bytes, source: Source) -> None:
    extension = path.suffix.lower()
    write_atomically(path, stamped(content, extension, source))
    if extension not in _PLACES:
        write_atomically(_beside(path), _stamp(content, source) + b"\n")


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.name}{BESIDE}")


def guard(path: Path, content: bytes, source: Source, insist: str) -> None:
    """Refuses, if writing `content` to `path` would lose anything. `insist` overrides that."""
    if path.is_file() and (loss := _loss(path, content, source)):
        raise ThinkError(f"{loss} To replace it all the same, add {insist}.", "would-replace")


def _loss(path: Path, content: bytes, source: Source) -> str:
    extension, beside = path.suffix.lower(), _beside(path)
    try:
        old = read_whole(path)
        holder = old if extension in _PLACES else read_whole(beside) if beside.is_file() else b""
    except ThinkError as error:
        return f"{path.name} can't be looked into. {error}"
    *_, stamp = None, *_STAMP.finditer(holder)
    if stamp and extension in _PLACES:
        text = old if extension == ".png" else old.replace(b"\r\n", b"\n").rstrip() + b"\n"
        before, _, after = text.rpartition(_holder(stamp[0], extension))
        old = before + after
    if not old.strip() or _seal(old) == _seal(content):
        return ""
    if stamp is None:
        return f"{path.name} is not one of our exports, or is from a release before 0.2."
    if _seal(old) != stamp[3].decode():
        return f"{path.name} has been worked on since it was exported."
    return source.objection(Source(stamp[1].decode(), stamp[2].decode()), path.name)
