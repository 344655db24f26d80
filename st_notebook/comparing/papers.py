"""The files that were handed in, from folders and from the zip that a course's site gives."""

import glob
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from ..engine.errors import MAX_FILE_BYTES, ThinkError
from ..files.sources import SKIPPED, files_in
from ..files.stamps import BESIDE

OURS = (".ipynb", ".json", ".jsonl")
_MOST_MEMBERS, _MOST_BYTES = 10_000, 2**31  # in one zip, unpacked
_MOODLE = re.compile(r"(.+?)_(\d+)_assignsubmission_")


@dataclass(frozen=True, slots=True)
class Paper:
    path: Path  # which runs on through a zip, as if that were a folder
    content: Callable[[], bytes | None] = lambda: None  # None for a file on disk

    @property
    def enrolled(self) -> tuple[str, str] | None:
        """The name and number that Moodle put before it, or before its folder."""
        found = next(filter(None, map(_MOODLE.match, reversed(self.path.absolute().parts))), None)
        return found and (found[1], found[2])


def papers_in(paths: Sequence[Path], stack: ExitStack, warn: Callable[[str], None]) -> list[Paper]:
    """`stack` keeps each zip open. Nothing is unpacked to disk."""
    found = files_in(_expanded(paths), warn)
    loose = [file for file, _ in found if file.suffix.lower() != ".zip"]
    papers, by_name = [*map(Paper, loose)], dict[str, list[Path]]()
    for file in loose:
        by_name.setdefault(file.name, []).append(file)
    for file, is_named in (pair for pair in found if pair[0].suffix.lower() == ".zip"):
        try:
            papers += _members(file, stack, by_name)
        except ThinkError as error:
            if is_named:
                raise ThinkError(f"{file}: {error}", error.code) from None
            warn(f"{file} can't be read, and is left out. {error}")
    return papers


def _members(file: Path, stack: ExitStack, loose: dict[str, list[Path]]) -> Iterator[Paper]:
    try:
        archive = stack.enter_context(zipfile.ZipFile(file))
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile) as error:
        raise ThinkError(f"It is not a whole zip file ({error}).", "bad-file") from None
    members = [member for member in archive.infolist() if not member.is_dir()]
    if len(members) > _MOST_MEMBERS or sum(m.file_size for m in members) > _MOST_BYTES:
        raise ThinkError("A zip may hold up to 10,000 files, of 2 GB in all.", "limit")
    for member in sorted(members, key=lambda member: member.filename):
        inside = PurePosixPath(member.filename.replace("\\", "/").lstrip("/"))
        is_litter = SKIPPED.intersection(inside.parts) or inside.name.endswith(BESIDE)
        copies = loose.get(inside.name, ())
        if not (is_litter or any(_is_unpacked_as(copy, inside, member) for copy in copies)):
            yield Paper(file / inside, partial(_content, archive, member))


def _is_unpacked_as(file: Path, inside: PurePosixPath, member: zipfile.ZipInfo) -> bool:
    is_there = file.absolute().parts[-len(inside.parts) :] == inside.parts
    is_as_long = is_there and os.access(file, os.R_OK) and file.stat().st_size == member.file_size
    return is_as_long and zlib.crc32(file.read_bytes()) == member.CRC


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """With a size, `read` never unpacks more than the zip said it would."""
    if member.filename.lower().endswith(".zip"):
        raise ThinkError("It is a zip within a zip. Unpack the outer one.")
    if member.file_size > MAX_FILE_BYTES:
        raise ThinkError("It is too big: the limit is 256 MB.", "limit")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except Exception as error:  # each kind of compression has errors of its own
        why = "it needs a password" if member.flag_bits & 1 else error
        raise ThinkError(f"It can't be unpacked: {why}.") from None


def _expanded(paths: Sequence[Path]) -> list[Path]:
    """Neither a magic nor a Windows shell expands a pattern."""
    found = []
    for path in map(Path.expanduser, paths):
        if not (matches := [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))):
            raise ThinkError(f"There is no file or folder {path}.")
        found += matches
    return found
