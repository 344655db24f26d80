"""The same question across sessions, with who picked each option.

Questions and options are matched exactly, but for case, spacing, emphasis and a closing mark.
"Texting" is not "Testing", so what is only near is pointed out, and never joined.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..engine.identity import folded
from ..engine.likeness import slightly_edited
from ..engine.nodes import Thought
from ..engine.text import plural, summary
from ..files.account import asides
from ..render.excerpt import flat
from .credit import has_the_lessons_pick
from .hand_ins import HandIn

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
    near: str = ""  # another's label, for which this may be a slip


@dataclass(eq=False, slots=True)
class Question:
    text: str
    setting: str = ""  # the session's title, where one person has asked it under several
    options: list[Option] = field(default_factory=list)  # the most picked first
    asked_by: list[HandIn] = field(default_factory=list)
    undecided: list[HandIn] = field(default_factory=list)
    given: list[HandIn] = field(default_factory=list)  # who kept the lesson's own pick
    given_labels: dict[str, None] = field(default_factory=dict)
    near: str = ""

    @property
    def about(self) -> str:
        return plural(len(self.asked_by), "session") + (self.setting and f", in {self.setting}")

    @property
    def kept(self) -> str:
        return f"Kept the lesson's pick ({', '.join(self.given_labels)})"

    def shortlist(self) -> tuple[list[Option], str]:
        """The options to show and, where many were picked by nobody, a line in their place."""
        picked = [option for option in self.options if option.picks]
        if self.given and not picked:
            return [], ""
        if (rest := len(self.options) - len(picked)) <= _MOST_UNPICKED:
            return self.options, ""
        return picked, f"{rest:,} options that nobody picked"


@dataclass(eq=False, slots=True)
class Topic:
    """Sessions on one task."""

    heading: str
    hand_ins: list[HandIn]


def _key(text: str) -> str:
    return folded(flat(text)).rstrip("?. ") or text


def line_up(hand_ins: Sequence[HandIn]) -> list[Question]:
    """Those that most sessions share come first.

    Where anyone has asked one under two titles, as a lesson and its exercise do, those are two.
    """
    asked = {hand_in: _asked_in(hand_in) for hand_in in hand_ins}
    titles: dict[tuple[Path, str, str], set[str]] = {}
    for hand_in, own in asked.items():
        for key in own:
            titles.setdefault((hand_in.file, hand_in.author, key), set()).add(
                hand_in.document.title
            )
    twice = {key for (_, _, key), its in titles.items() if len(its) > 1}
    questions: dict[tuple[str, str], tuple[Question, dict[str, Option]]] = {}
    for hand_in, own in asked.items():
        for key, thought in own.items():
            setting = hand_in.document.title if key in twice else ""
            pair = questions.setdefault((key, setting), (Question(thought.text, setting), {}))
            _add(*pair, thought, hand_in, has_the_lessons_pick(hand_in, thought))
    for question, _ in questions.values():
        for option in question.options:
            option.label = option.spellings.most_common(1)[0][0]
        question.options.sort(key=lambda option: (-len(option.picks), -len(option.listed_by)))
        _point_out(question.options, [option.label for option in question.options])
    ordered = sorted((pair[0] for pair in questions.values()), key=lambda q: -len(q.asked_by))
    _point_out(ordered, [flat(question.text) for question in ordered])
    return ordered


def _asked_in(hand_in: HandIn) -> dict[str, Thought]:
    """If it asks again, the latest counts."""
    own: dict[str, Thought] = {}
    aside = asides(hand_in.tree)
    for thought in hand_in.tree.thoughts.values():
        is_by_a_person = thought.choice is not None and thought.choice.by_person
        if thought.proposals and (is_by_a_person or not thought.is_searched):
            key = _key(thought.text)
            if key not in own or thought not in aside:
                own[key] = thought
    return {key: t for key, t in own.items() if not (t.undecided and t in aside)}


def _point_out(items: Sequence[Option] | Sequence[Question], texts: Sequence[str]) -> None:
    """Each that may be a slip for a commoner one."""
    for at, text in enumerate(texts):
        others = (other for other in texts[: min(at, _RIVALS)] if _key(other) != _key(text))
        items[at].near = next((other for other in others if slightly_edited(other, text)), "")


def _add(
    question: Question, known: dict[str, Option], thought: Thought, hand_in: HandIn, is_given: bool
) -> None:
    question.asked_by.append(hand_in)
    if thought.undecided:
        question.undecided.append(hand_in)
    options = {}
    for proposal in thought.proposals:
        if (key := _key(label := flat(proposal.label))) not in known:
            known[key] = Option(label, proposal.text)
            question.options.append(known[key])
        options[proposal] = known[key]
        known[key].spellings[label] += 1
    for option in dict.fromkeys(options.values()):
        option.listed_by.append(hand_in)
    if is_given:
        question.given.append(hand_in)
        question.given_labels |= dict.fromkeys(summary(p.label, 40) for p in thought.picks)
    elif choice := thought.choice:
        author = hand_in.author if choice.by_person else f"{choice.author}, for {hand_in.author}"
        if not choice.proposals:
            question.options += [] if "" in known else [known.setdefault("", _none_of_them())]
            known[""].picks.append(Vote(hand_in, author, choice.reason))
        for option in dict.fromkeys(options[pick] for pick in choice.proposals):
            option.picks.append(Vote(hand_in, author, choice.reason))


def _none_of_them() -> Option:
    return Option("", "", Counter(["(none of them)"]))


def by_topic(hand_ins: Sequence[HandIn]) -> list[Topic]:
    """By a title that several people share, or else by the first thought. The largest is first."""
    people: dict[str, set[str]] = {}
    for hand_in in hand_ins:
        people.setdefault(folded(hand_in.document.title), set()).add(hand_in.author)
    groups: dict[tuple[bool, str], list[HandIn]] = {}
    for hand_in in hand_ins:
        title = folded(hand_in.document.title)
        is_shared = bool(title) and len(people[title]) > 1
        key = title if is_shared else _key(hand_in.opening)
        groups.setdefault((is_shared, key), []).append(hand_in)
    topics = (Topic(_heading(group), group) for group in groups.values())
    return sorted(topics, key=lambda topic: -len(topic.hand_ins))


def _heading(group: list[HandIn]) -> str:
    is_one_title = len({folded(hand_in.document.title) for hand_in in group}) == 1
    return group[0].document.heading if is_one_title else summary(group[0].opening, 120)
