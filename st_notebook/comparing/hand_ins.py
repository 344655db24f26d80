"""Reads what was handed in, and finds out whose each session is.

A *learner* is a number that the course's site gave, or else a signature, or else a file. Only
within one learner is any session ever taken for a copy of another.
"""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.identity import folded
from ..engine.nodes import Thought
from ..engine.text import plural
from ..engine.tree import Tree
from ..files.account import conclusion_of
from ..files.session_json import Document
from ..files.sources import UnknownFormatError, read_chains
from ..page.built import UNSIGNED
from .facts import fingerprint
from .papers import OURS, Paper, papers_in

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

    @property
    def opening(self) -> str:
        return self.tree.root.text if self.tree.root else ""


@dataclass(slots=True)
class Pile:
    hand_ins: list[HandIn] = field(default_factory=list)
    files: int = 0  # that were read
    idle: list[str] = field(default_factory=list)  # those who handed in no work at all
    left_out: list[str] = field(default_factory=list)  # what is said of each file that is
    attempts: list[str] = field(default_factory=list)  # and of each learner who has several
    notes: list[str] = field(default_factory=list)
    as_written: list[HandIn] = field(default_factory=list)  # of up to two files: all their cells


@dataclass(frozen=True, slots=True)
class _Read:
    paper: Paper
    sessions: list[tuple[str, Document]]  # each with its signature
    signature: str
    unrun: int


def read_hand_ins(paths: Sequence[Path], progress: Callable[[int, int], None]) -> Pile:
    pile, files, others = Pile(), list[_Read](), list[str]()
    with ExitStack() as stack:
        papers = papers_in(paths, stack, pile.left_out.append)
        for done, paper in enumerate(papers):
            progress(done, len(papers))
            try:
                files.append(_read(paper, pile.notes))
            except ThinkError as error:
                _leave_out(paper, error, pile, others)
        for paper in (file.paper for file in files) if len(files) <= 2 else ():
            chains = read_chains(paper.path, paper.content())[0]
            pile.as_written += (HandIn(paper.path, "", chain.document) for chain in chains)
    pile.files = len(files)
    _credit(files, pile)
    if others:
        more = f" and {len(others) - 5:,} more" if len(others) > 5 else ""
        pile.notes.append(f"Not a notebook or a session: {', '.join(others[:5])}{more}.")
    if not (pile.hand_ins or pile.as_written):
        raise ThinkError(
            " ".join(["There is nothing to compare.", *(pile.left_out + pile.notes)[:3]])
        )
    return pile


def _read(paper: Paper, notes: list[str]) -> _Read:
    chains, report = read_chains(paper.path, paper.content(), as_a_hand_in=True)
    notes += report.problems()
    sessions = [(_signer(chain.document), chain.document) for chain in chains]
    signers = (*(signer for signer, _ in sessions), *report.signers)
    signature = next((name for name in signers if name not in ("", UNSIGNED)), "")
    return _Read(paper, sessions, signature, report.unrun)


def _signer(document: Document) -> str:
    people = (event.author for _, event in document.log.standing() if event.via in ev.PERSON)
    return next((name for name, _ in Counter(people).most_common() if name != UNSIGNED), "")


def _leave_out(paper: Paper, error: ThinkError, pile: Pile, others: list[str]) -> None:
    file, is_unknown = paper.path, isinstance(error, UnknownFormatError)
    if is_unknown and file.suffix.lower() not in OURS and not paper.enrolled:
        others.append(file.name)
    else:
        why = _UNKNOWN if is_unknown else str(error).removeprefix(f"{file.name}: ")
        pile.left_out.append(f"{file} can't be read, and is left out. {why}")


def _credit(files: list[_Read], pile: Pile) -> None:
    top = os.path.commonpath([f.paper.path.absolute().parent for f in files]) if files else ""
    places = {f.paper.path: f.paper.path.absolute().relative_to(top) for f in files}
    work, names, signed = dict[object, list[HandIn]](), dict[object, str](), dict[object, str]()
    for file in files:
        path, enrolled = file.paper.path, file.paper.enrolled
        place = places[path].with_suffix("").as_posix()
        sessions: Sequence[tuple[str, Document | None]] = file.sessions or [("", None)]
        for signer, document in sessions:
            signature = signer or file.signature
            learner: object = enrolled or (folded(signature) if signature else (place,))
            names.setdefault(learner, enrolled[0] if enrolled else signature or place)
            signed[learner] = signed.get(learner) or signature
            work.setdefault(learner, []).extend([HandIn(path, "", document)] if document else [])
        if file.unrun:
            pile.notes.append(f"{path}: not counted, as never run: {plural(file.unrun, 'cell')}.")
    for learner, name in _told_apart(names, signed).items():
        own = _without_copies(work[learner], name, pile.notes)
        pile.hand_ins += _named(own, name, places, pile.attempts)
        if not own:
            pile.idle.append(name)
            pile.notes.append(f"{name} handed in no thoughts, or only a lesson's, unrun.")


def _told_apart(names: dict[object, str], signed: dict[object, str]) -> dict[object, str]:
    """A signature, and what else is known only where two would have the same."""
    shown = {learner: signed[learner] or name for learner, name in names.items()}
    for more in (names.__getitem__, lambda key: key[-1] if isinstance(key, tuple) else "signed"):
        counts = Counter(map(folded, shown.values()))
        for learner, name in shown.items():
            if counts[folded(name)] > 1 and (word := more(learner)) != name:
                shown[learner] = f"{name} ({word})"
    return shown


def _task(hand_in: HandIn) -> tuple[str, str]:
    return hand_in.document.title, folded(hand_in.opening)


def _without_copies(own: list[HandIn], name: str, notes: list[str]) -> list[HandIn]:
    """A notebook comes before its export, since it also says which cells were the lesson's."""
    kept: dict[tuple[str, str], list[HandIn]] = {}
    for new in sorted(own, key=lambda each: (-len(_acts(each)), not each.document.notebook)):
        others = kept.setdefault(_task(new), [])
        if old := next((old for old in others if old.file != new.file and _holds(old, new)), None):
            notes.append(f"{name}: {new.file} adds nothing to {old.file}, so they count once.")
        else:
            others.append(new)
    return [hand_in for hand_in in own if hand_in in kept[_task(hand_in)]]


def _acts(hand_in: HandIn) -> set[object]:
    thoughts = hand_in.tree.thoughts.values()
    picks = ((t.text, c.labels, c.reason) for t in thoughts for c in t.choices)
    return {*((t.text, *(p.text for p in t.proposals)) for t in thoughts), *picks}


def _holds(whole: HandIn, part: HandIn) -> bool:
    """An export may have been made before its notebook was finished, or after it was saved."""
    if bool(whole.document.notebook) != bool(part.document.notebook):
        return _acts(whole) >= _acts(part)
    return fingerprint(whole.tree) == fingerprint(part.tree)


def _named(
    own: list[HandIn], name: str, places: dict[Path, Path], alarms: list[str]
) -> list[HandIn]:
    """Two that differ may be two attempts, or two people with one name. We can't tell."""
    by_task: dict[tuple[str, str], dict[Path, None]] = {}
    for hand_in in own:
        by_task.setdefault(_task(hand_in), {})[hand_in.file] = None
    rivals = {file: None for files in by_task.values() if len(files) > 1 for file in files}
    is_enough = len({file.name for file in rivals}) == len(rivals)
    labels = {file: file.name if is_enough else places[file].as_posix() for file in rivals}
    if rivals:
        listed = " and ".join(labels.values())
        alarms.append(f"{name} handed in {listed}, which differ. Each counts until you remove it.")
    return [
        replace(each, author=f"{name} ({labels[each.file]})" if each.file in labels else name)
        for each in own
    ]
