"""Finds thoughts by their words, in many files.

Building a notebook's tree costs far more than parsing it. So a file is built only if each word is
somewhere in what a tree could be made of, which leaves out its code and its outputs.
"""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ..engine.codec import parse_json
from ..engine.errors import ThinkError
from ..engine.nodes import Proposal, Thought, path_up
from ..engine.text import printable, summary
from .account import earlier_picks
from .disk import read_whole
from .notebooks import Notebooks, thinking_in
from .session_json import FORMAT, Document
from .sources import files_in, read_chains

_IN_FOLDERS = (".ipynb", ".json")
_LOOKS_BACK = 200  # nodes, for the pick that a thought follows


@dataclass(frozen=True, slots=True)
class Hit:
    file: str
    cell: int | None  # from the notebook's top
    session: str
    thought: int
    text: str
    question: str  # its own, or else the one whose option it follows
    pick: tuple[str, ...] | None
    reason: str
    also: tuple[str, ...]  # options that were not picked, and earlier picks, that hold a word


def find(text: str, paths: Sequence[Path], warn: Callable[[str], None]) -> Iterator[Hit]:
    """Each thought that, with its options and their reasons, holds all the words of `text`."""
    if not (words := _plain(text).split()):
        raise ThinkError("Give the words to find.")
    paths = [path.expanduser() for path in paths or [Path()]]
    if missing := next((path for path in paths if not os.path.exists(path)), None):
        raise ThinkError(f"There is no file or folder {missing}. Put several words in quotes.")
    for path, is_named in files_in(paths, warn):
        try:
            if is_named or _may_hold(path, words):
                chains, report = read_chains(path)
                yield from (hit for chain in chains for hit in _hits(path, chain.document, words))
                if report.gaps():
                    warn(f"{path} can't be vouched for. st-notebook check says why.")
        except ThinkError as error:
            if is_named:
                raise
            warn(f"Skipped {path}. {str(error).removeprefix(f'{path.name}: ')}")


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")


def _may_hold(path: Path, words: Sequence[str]) -> bool:
    if (kind := path.suffix.lower()) not in _IN_FOLDERS:
        return False
    content = read_whole(path)
    if kind == ".json" and FORMAT.encode() not in content.replace(b"\0", b""):
        return False
    data = parse_json(content)
    said = _plain("\n".join(_strings(thinking_in(data) if Notebooks.recognises(data) else [data])))
    # Quotes and the like may be escaped in a cell.
    return all(part in said for word in words for part in re.findall(r"\w+", word))


def _strings(values: list[Any]) -> list[str]:
    found = []
    for value in values:  # which grows
        if (kind := type(value)) is str:
            found.append(value)
        elif kind is list:
            values += value
        elif kind is dict and value.get("kind") != "image":
            values += value.values()
    return found


def _hits(path: Path, document: Document, words: Sequence[str]) -> Iterator[Hit]:
    for thought in document.log.tree.thoughts.values():
        own = [thought.text, thought.name or "", *(option.text for option in thought.proposals)]
        own += [] if thought.parents else [document.title]
        reasons = (c.reason for c in (thought.choice, *thought.changes_of_mind) if c)
        said = _plain("\n".join([*own, *reasons]))
        if not all(word in said for word in words):
            continue
        others = [option.text for option in thought.proposals if option.state != "picked"]
        others += (f"Picked earlier: {its}: {c.reason}" for its, c in earlier_picks(thought))
        question = _question_of(thought)
        choice = question.choice if question else None
        yield Hit(
            str(path),
            document.origins.written.get(thought.number),
            document.heading,
            thought.number,
            thought.text,
            question.text if question else "",
            choice.labels if choice else None,
            choice.reason if choice else "",
            tuple(line for line in others if any(word in _plain(line) for word in words)),
        )


def _question_of(thought: Thought) -> Thought | None:
    options = (node for node in islice(path_up(thought), _LOOKS_BACK) if isinstance(node, Proposal))
    return thought if thought.proposals else next((option.thought for option in options), None)


def as_text(hit: Hit) -> str:
    place = f"cell {hit.cell}" if hit.cell else f"thought {hit.thought}"
    lines = [f"{hit.file}, {place}: {summary(hit.text, 200)}"]
    if hit.question not in ("", hit.text):
        lines.append(f"Under: {summary(hit.question, 160)}")
    if hit.question:
        pick = "Not decided" if hit.pick is None else f"Picked: {', '.join(hit.pick) or 'none'}"
        lines.append(summary(pick, 160))
    lines += [f"Reason: {summary(hit.reason, 400)}"] if hit.reason else []
    lines += (f"Also: {summary(line, 200)}" for line in hit.also[:3])
    return printable("\n    ".join(lines))
