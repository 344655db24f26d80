"""What differs between two files, or between two sessions."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..engine.text import summary
from .hand_ins import HandIn
from .lineup import Question, by_topic

Side = list[HandIn]
_THOUGHTS = 10


def two_sides(hand_ins: Sequence[HandIn]) -> tuple[Side, Side] | None:
    """Two sessions in one file are versions of each other only if they share a topic."""
    files = list(dict.fromkeys(hand_in.file for hand_in in hand_ins))
    if len(files) == 2:
        old, new = ([h for h in hand_ins if h.file == file] for file in files)
        return old, new
    is_pair = len(hand_ins) == 2 and len(by_topic(hand_ins)) == 1
    return ([hand_ins[0]], [hand_ins[1]]) if is_pair else None


def changes(questions: Sequence[Question], old: Side, new: Side) -> list[tuple[str, list[str]]]:
    """Each heading, with its lines."""
    found = [(summary(q.text, 160), list(_in_question(q, old, new))) for q in questions]
    topics = [[old[0], new[0]]] if len(old) == len(new) == 1 else by_topic([*old, *new])
    for group in topics:
        was, now = (_conclusions([h for h in group if h in side]) for side in (old, new))
        if was != now:
            found.append(
                (f"Conclusion of {group[0].document.heading}", [f"Was: {was}", f"Now: {now}"])
            )
    before, after = _thoughts(old), _thoughts(new)
    for heading, texts in (
        ("Thoughts that are gone", before - after),
        ("New thoughts", after - before),
    ):
        lines = [summary(text, 200) for text in list(texts)[:_THOUGHTS]]
        found.append(
            (heading, lines + [f"And {len(texts) - _THOUGHTS:,} more."] * (len(texts) > _THOUGHTS))
        )
    return [(heading, lines) for heading, lines in found if lines]


def _in_question(question: Question, old: Side, new: Side) -> Iterator[str]:
    was, now = _picks(question, old), _picks(question, new)
    asked = [any(hand_in in side for hand_in in question.asked_by) for side in (old, new)]
    if not all(asked):
        yield (
            f"No longer asked. The pick was: {was}"
            if asked[0]
            else f"A new question. Picked: {now}"
        )
        return
    if was != now:
        yield from (f"Was: {was}", f"Now: {now}")
    for option in question.options:
        before, after = (any(h in side for h in option.listed_by) for side in (old, new))
        if before != after:
            yield f"{'A new option' if after else 'No longer listed'}: {summary(option.text, 160)}"


def _picks(question: Question, side: Side) -> str:
    picks = [(o.label, v.reason) for o in question.options for v in o.picks if v.hand_in in side]
    said = (summary(label) + f" ({summary(why, 300)})" * bool(why) for label, why in sorted(picks))
    return ", ".join(said) or "no pick"


def _conclusions(side: Side) -> str:
    return " / ".join(summary(h.conclusion.text, 600) for h in side if h.conclusion) or "none"


def _thoughts(side: Side) -> Counter[str]:
    thoughts = (t for hand_in in side for t in hand_in.tree.thoughts.values())
    return Counter(t.text for t in thoughts if not t.proposals and t.mode != "done")
