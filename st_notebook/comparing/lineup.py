"""The same question across sessions, with who picked each option.

Questions and options are matched by their words, as a click is: case, spacing, the order of the
options and a slip of spelling don't count, and a number or the order of the words does.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from ..engine.likeness import corrections, slightly_edited, words_of
from ..engine.nodes import Thought
from ..engine.text import plural
from ..files.account import standing
from ..render.excerpt import flat
from .hand_ins import HandIn

T = TypeVar("T")
_MOST_UNPICKED = 8
_RIVALS = 50  # the most texts that a new one is compared with, so that time stays in proportion


@dataclass(frozen=True, slots=True)
class Vote:
    hand_in: HandIn
    author: str
    reason: str


@dataclass(eq=False, slots=True)
class Option:
    label: str
    text: str
    spellings: Counter[str] = field(default_factory=Counter)
    listed_by: list[HandIn] = field(default_factory=list)
    picks: list[Vote] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Question:
    text: str
    setting: str = ""  # the session's title, where one person has asked it under several
    options: list[Option] = field(default_factory=list)  # the most picked first
    asked_by: list[HandIn] = field(default_factory=list)
    undecided: list[HandIn] = field(default_factory=list)

    @property
    def about(self) -> str:
        return plural(len(self.asked_by), "session") + (self.setting and f", in {self.setting}")

    def shortlist(self) -> tuple[list[Option], str]:
        """The options to show and, where many were picked by nobody, a line in their place."""
        picked = [option for option in self.options if option.picks]
        if (rest := len(self.options) - len(picked)) <= _MOST_UNPICKED:
            return self.options, ""
        return picked, f"{rest:,} options that nobody picked"


class Matcher(Generic[T]):
    """Finds what is known by the same words, or by the same but for their spelling."""

    def __init__(self) -> None:
        self._exact: dict[tuple[str, ...], T] = {}
        self._by_length: dict[int, list[tuple[str, T]]] = {}

    def get(self, text: str, new: T) -> T:
        words = tuple(words_of(text)) or (text,)
        if words not in self._exact:
            rivals = self._by_length.setdefault(len(words), [])
            alike = (known for its, known in rivals[:_RIVALS] if slightly_edited(its, text))
            self._exact[words] = found = next(alike, new)
            if found is new:
                rivals.append((text, new))
        return self._exact[words]


class Sorter:
    """Gives alike texts one key. But where one person's file has a text under two titles, as a
    lesson and its exercise do, those are two tasks, and the later one's key has its title."""

    def __init__(self) -> None:
        self._matcher = Matcher[str]()
        self._first_titles: dict[tuple[Path, str, str], str] = {}

    def key(self, text: str, hand_in: HandIn) -> tuple[str, str]:
        text, title = self._matcher.get(flat(text), text), hand_in.document.title
        first = self._first_titles.setdefault((hand_in.file, hand_in.author, text), title)
        return text, "" if title == first else title


def line_up(hand_ins: Sequence[HandIn]) -> list[Question]:
    """Those that most sessions share come first."""
    sorter, by_key = Sorter(), dict[tuple[str, str], Question]()
    questions: dict[Question, dict[str, Option]] = {}
    for hand_in in hand_ins:
        own: dict[Question, Thought] = {}
        for thought in hand_in.tree.thoughts.values():
            if thought.proposals and not (thought.is_searched and not _by_a_person(thought)):
                key = sorter.key(thought.text, hand_in)
                question = by_key.setdefault(key, Question(*key))
                if question not in own or not standing(thought):  # asked again, the latest counts
                    own[question] = thought
        for question, thought in own.items():
            if not (thought.undecided and standing(thought)):
                _add(question, questions.setdefault(question, {}), thought, hand_in)
    for question in questions:
        for option in question.options:
            option.label = option.spellings.most_common(1)[0][0]
        question.options.sort(key=lambda option: (-len(option.picks), -len(option.listed_by)))
    return sorted(questions, key=lambda question: -len(question.asked_by))


def _by_a_person(thought: Thought) -> bool:
    return thought.choice is not None and thought.choice.by_person


def _add(question: Question, known: dict[str, Option], thought: Thought, hand_in: HandIn) -> None:
    question.asked_by.append(hand_in)
    if thought.undecided:
        question.undecided.append(hand_in)
    labels = {proposal: flat(proposal.label) for proposal in thought.proposals}
    keys = {proposal: " ".join(words_of(label)) or label for proposal, label in labels.items()}
    # A label is taken for a slip only of one that this session doesn't list as well.
    spare = [
        o for o in question.options[:_RIVALS] if all(known.get(k) is not o for k in keys.values())
    ]
    fresh = [proposal for proposal in thought.proposals if keys[proposal] not in known]
    slips = corrections([option.label for option in spare], [labels[p] for p in fresh])
    for at, proposal in enumerate(fresh):
        if at in slips:
            known[keys[proposal]] = spare[slips[at]]
        elif keys[proposal] not in known:
            question.options.append(Option(labels[proposal], proposal.text))
            known[keys[proposal]] = question.options[-1]
    for proposal, label in labels.items():
        known[keys[proposal]].spellings[label] += 1
    for option in dict.fromkeys(known[key] for key in keys.values()):
        option.listed_by.append(hand_in)
    if choice := thought.choice:
        author = hand_in.author if choice.by_person else f"{choice.author}, for {hand_in.author}"
        for option in dict.fromkeys(known[keys[pick]] for pick in choice.proposals):
            option.picks.append(Vote(hand_in, author, choice.reason))


def by_topic(hand_ins: Sequence[HandIn]) -> list[list[HandIn]]:
    """Sessions that open with the same thought, the largest group first."""
    sorter, groups = Sorter(), dict[tuple[str, str], list[HandIn]]()
    for hand_in in hand_ins:
        opening = hand_in.tree.root.text if hand_in.tree.root else ""
        groups.setdefault(sorter.key(opening, hand_in), []).append(hand_in)
    return sorted(groups.values(), key=lambda group: -len(group))
