"""What in a hand-in is the learner's own, and what the lesson gave."""

from collections.abc import Iterable

from ..engine import events as ev
from ..engine.nodes import Thought
from .hand_ins import HandIn


class Credit:
    """A notebook says which of its cells were given. A session file doesn't, so there the lesson's
    part is whatever some notebook of the class was given, word for word.
    """

    def __init__(self, hand_ins: Iterable[HandIn]) -> None:
        self._given: set[object] = set()
        for hand_in in (each for each in hand_ins if each.document.given):
            for thought in hand_in.tree.thoughts.values():
                if not self.wrote(hand_in, thought):
                    self._given.add(_words(hand_in, thought))
                if thought.choice and thought.choice.reason and self.was_given(hand_in, thought):
                    self._given.add(_pick(hand_in, thought))

    def wrote(self, hand_in: HandIn, thought: Thought) -> bool:
        document = hand_in.document
        if document.notebook:
            return document.origins.written.get(thought.number) not in document.given
        return _words(hand_in, thought) not in self._given

    def was_given(self, hand_in: HandIn, question: Thought) -> bool:
        """Whether its pick is the one that came with the lesson."""
        document, choice = hand_in.document, question.choice
        if not (choice and choice.via in ev.PERSON):
            return False
        if document.notebook:
            return document.origins.picked.get(question.number) in document.given
        return _pick(hand_in, question) in self._given

    def counts(self, hand_in: HandIn) -> tuple[int, int]:
        """Their own thoughts, and their own picks."""
        thoughts = hand_in.tree.thoughts.values()
        typed = (t for t in thoughts if t.wording.via not in ("model", "search"))
        picked = (t for t in thoughts if t.choice and t.choice.by_person)
        return (
            sum(self.wrote(hand_in, thought) for thought in typed),
            sum(not self.was_given(hand_in, question) for question in picked),
        )


def _words(hand_in: HandIn, thought: Thought) -> object:
    return hand_in.document.title, thought.text, tuple(p.text for p in thought.proposals)


def _pick(hand_in: HandIn, question: Thought) -> object:
    choice = question.choice
    return hand_in.document.title, question.text, choice and (choice.labels, choice.reason)
