"""Reads files and folders, and finds out whose each session is."""

import glob
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.nodes import Thought
from ..engine.tree import Tree
from ..files.account import conclusion_of
from ..files.session_json import Document
from ..files.sources import UnknownFormatError, files_in, read_chains
from ..page.built import UNSIGNED
from .facts import fingerprint

_OURS = (".ipynb", ".json", ".jsonl")
_UNKNOWN = "It is empty, or in no format that st-notebook reads."


@dataclass(eq=False, frozen=True, slots=True)
class HandIn:
    """One session. A notebook may hold several."""

    file: Path
    author: str
    document: Document

    @property
    def tree(self) -> Tree:
        return self.document.log.tree

    @property
    def conclusion(self) -> Thought | None:
        return conclusion_of(self.tree)


def read_hand_ins(
    paths: Sequence[Path], progress: Callable[[int, int], None]
) -> tuple[list[HandIn], list[str], list[str]]:
    """The sessions, what is said of each file that gave none, and any other notes."""
    left_out: list[str] = []
    hand_ins, notes, others = [], [], []
    files = [file for file, _ in files_in(_expanded(paths), left_out.append)]
    names, signed = _names_of([f for f in files if f.suffix.lower() in _OURS] or files), set()
    for done, file in enumerate(files):
        progress(done, len(files))
        try:
            chains, report = read_chains(file)
        except ThinkError as error:
            is_unknown = isinstance(error, UnknownFormatError)
            if is_unknown and file.suffix.lower() not in _OURS:
                others.append(file.name)
            else:
                why = _UNKNOWN if is_unknown else str(error).removeprefix(f"{file.name}: ")
                left_out.append(f"{file} can't be read, and is left out. {why}")
            continue
        if not chains:
            left_out.append(f"{file} holds no thoughts.")
        notes += report.problems()
        signers = [_signer(chain.document) for chain in chains]
        for chain, signer in zip(chains, signers, strict=True):
            author = signer or next(filter(None, signers), "")
            # One person's export beside their notebook is the same work again.
            work = author and (author, fingerprint(chain.tree), chain.document.gaps)
            if not (author and work in signed):
                signed.add(work)
                hand_ins.append(HandIn(file, author or names.get(file, file.stem), chain.document))
    if others:
        more = f" and {len(others) - 5:,} more" if len(others) > 5 else ""
        notes.append(f"Not a notebook or a session: {', '.join(others[:5])}{more}.")
    if not hand_ins:
        raise ThinkError(" ".join(["There is nothing to compare.", *(left_out + notes)[:3]]))
    return hand_ins, left_out, notes


def _expanded(paths: Sequence[Path]) -> list[Path]:
    """Neither a magic nor a Windows shell expands a pattern."""
    found = []
    for path in map(Path.expanduser, paths):
        if not (matches := [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))):
            raise ThinkError(f"There is no file or folder {path}.")
        found += matches
    return found


def _signer(document: Document) -> str:
    people = (event.author for _, event in document.log.standing() if event.via in ev.PERSON)
    return next((name for name, _ in Counter(people).most_common() if name != UNSIGNED), "")


def _names_of(files: list[Path]) -> dict[Path, str]:
    """A file's own name or, where others share that, as much of its path as differs."""
    stems = Counter(file.stem for file in files)
    shared = [file.absolute() for file in files if stems[file.stem] > 1]
    top = os.path.commonpath([file.parent for file in shared]) if shared else ""
    return {
        file: file.stem
        if stems[file.stem] == 1
        else file.absolute().relative_to(top).with_suffix("").as_posix()
        for file in files
    }
