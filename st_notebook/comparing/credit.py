"""What in a hand-in is the learner's own, and what the lesson gave."""

from ..engine import events as ev
from ..engine.nodes import Thought
from .hand_ins import HandIn


def has_the_lessons_pick(hand_in: HandIn, question: Thought) -> bool:
    choice = question.choice
    return bool(choice and choice.by_person and question.number in hand_in.document.given.picks)


def has_the_lessons_words(hand_in: HandIn) -> bool:
    last = hand_in.conclusion
    return bool(last and _is_typed(last) and last.number in hand_in.document.given.thoughts)


def own_counts(hand_in: HandIn) -> tuple[int, int]:
    """Their own thoughts, and their own picks. An option that they add makes a question theirs."""
    thoughts, given = hand_in.tree.thoughts.values(), {*hand_in.document.given.thoughts}
    wrote = {t for t in thoughts if _is_typed(t) and t.number not in given}
    added = {t for t in thoughts if any(option.added in ev.PERSON for option in t.proposals)}
    added = {t for t in added if t.number not in hand_in.document.given.offers}
    picked = (t for t in thoughts if t.choice and t.choice.by_person)
    return len(wrote | added), sum(not has_the_lessons_pick(hand_in, t) for t in picked)


def _is_typed(thought: Thought) -> bool:
    return thought.wording.via not in ("model", "search")
