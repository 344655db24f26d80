"""What differs between two files, or between two sessions.

Each thought is paired with its counterpart, and their facts are compared exactly. Pairing only
decides how a difference is worded: a thought with no counterpart is told as gone, or as new.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

from ..engine.identity import folded
from ..engine.likeness import shared_start
from ..engine.nodes import Node, Proposal, Thought, path_up
from ..engine.text import cut, summary
from . import facts
from .hand_ins import HandIn

T = TypeVar("T")
Side = list[HandIn]
Section = tuple[str, list[str]]  # a heading, with its lines
_THOUGHTS = 10
_SHOWN, _LEAD = 300, 40  # characters of a fact, and of those, before its first difference


def two_sides(hand_ins: Sequence[HandIn]) -> tuple[Side, Side] | None:
    """Two sessions in one file are versions of each other only if they share a topic."""
    files = list(dict.fromkeys(hand_in.file for hand_in in hand_ins))
    if len(files) == 2:
        old, new = ([h for h in hand_ins if h.file == file] for file in files)
        return old, new
    is_pair = len(hand_ins) == 2 and len({folded(each.opening) for each in hand_ins}) == 1
    return ([hand_ins[0]], [hand_ins[1]]) if is_pair else None


def changes(old: Side, new: Side) -> list[Section]:
    pairs = _paired(
        old,
        new,
        lambda session: session.document.title or None,
        lambda session: session.tree.root and session.tree.root.text,
        lambda session: len(old) == len(new) or None,
    )
    found = [section for pair in pairs.items() for section in _Sessions(*pair).sections()]
    found += [
        ("Sessions that are gone", [h.document.heading for h in old if h not in pairs]),
        ("New sessions", [h.document.heading for h in new if h not in pairs.values()]),
    ]
    return [(heading, lines) for heading, lines in found if lines]


def _paired(old: Sequence[T], new: Sequence[T], *keys: Callable[[T], Hashable]) -> dict[T, T]:
    """By the first key that two have in common, and in order among equals. None pairs nothing."""
    pairs: dict[T, T] = {}
    for key in keys:
        taken, waiting = set(pairs.values()), defaultdict[Hashable, deque[T]](deque)
        for item in new:
            if item not in taken and (its := key(item)) is not None:
                waiting[its].append(item)
        for item in old:
            if item not in pairs and (candidates := waiting.get(key(item))):
                pairs[item] = candidates.popleft()
    return {item: pairs[item] for item in old if item in pairs}


class _Sessions:
    def __init__(self, old: HandIn, new: HandIn) -> None:
        self._old, self._new = old, new
        self._pairs = _paired(
            list(old.tree.thoughts.values()),
            list(new.tree.thoughts.values()),
            lambda t: (t.text, frozenset(map(facts.key_of, t.proposals))),
            lambda t: t in (old.conclusion, new.conclusion) or None,
            lambda t: t.text,
            lambda t: t.name,
            lambda t: frozenset(map(facts.key_of, t.proposals)) or None,
            lambda t: t.claim.test or None if t.claim else None,
            lambda t: t.wording.cell,
            lambda t: None if t.proposals else t.number,
        )
        self._in_both = {*self._pairs, *self._pairs.values()}

    def sections(self) -> Iterator[Section]:
        old, new = self._old, self._new
        yield "Title", _was_and_now("", old.document.title, new.document.title)
        ending = f"Conclusion of {old.document.heading}"
        if old.conclusion and self._pairs.get(old.conclusion) is not new.conclusion:
            texts = old.conclusion.text, new.conclusion.text if new.conclusion else ""
            yield summary(ending, 160), _was_and_now("", *texts)
        for was, now in self._pairs.items():
            is_conclusion = was is old.conclusion and now is new.conclusion
            yield (
                summary(ending if is_conclusion else was.text, 160),
                list(self._in_thought(was, now)),
            )
        gone, added = (
            [t for t in side.tree.thoughts.values() if t not in self._in_both]
            for side in (old, new)
        )
        for thoughts, said in (
            (gone, "No longer asked. The pick was"),
            (added, "A new question. Picked"),
        ):
            for question in (thought for thought in thoughts if thought.proposals):
                yield summary(question.text, 160), [f"{said}: {_picks(question, {})}"]
        yield "Thoughts that are gone", _listed([t for t in gone if not t.proposals])
        yield "New thoughts", _listed([t for t in added if not t.proposals])

    def _in_thought(self, was: Thought, now: Thought) -> Iterator[str]:
        options = _paired(was.proposals, now.proposals, lambda p: p.text, facts.key_of)
        yield from _was_and_now("Worded" if was.proposals else "", was.text, now.text)
        picks = _picks(was, {}), _picks(now, {new: old for old, new in options.items()})
        yield from _was_and_now("", *picks)
        paired = {*options, *options.values()}
        for listed, said in ((was, "No longer listed"), (now, "A new option")):
            yield from (
                f"{said}: {summary(p.text, 160)}" for p in listed.proposals if p not in paired
            )
        for old, new in options.items():
            yield from _in_facts(
                facts.of_option(old), facts.of_option(new), f"{facts.name_of(old)}, "
            )
        before, after = facts.of_thought(was), facts.of_thought(now)
        yield from _in_facts(before, after)
        links, now_links = facts.links_of(was), facts.links_of(now)
        for name, nodes in links.items():
            if not self._are_same(nodes, now_links[name], name == "Follows"):
                names = (
                    ", ".join(f"{n.ref} ({facts.name_of(n)})" for n in each) or "nothing"
                    for each in (nodes, now_links[name])
                )
                yield f"{name} {next(names)} before, and now {next(names)}"

    def _are_same(self, old: list[Node], new: list[Node], are_parents: bool) -> bool:
        """A thought that follows a changed pick, or an inserted thought, has not itself moved."""
        if len(old) != len(new):
            return False
        for pair in zip(old, new, strict=True):
            was, now = (self._known_above(node) if are_parents else node for node in pair)
            if was is None or now is None:
                is_same = was is now
            elif self._pairs.get(was.thought) is not now.thought:
                is_same = False
            else:
                is_same = _key(was) == _key(now) or (
                    are_parents and _follows(was) and _follows(now)
                )
            if not is_same:
                return False
        return True

    def _known_above(self, node: Node) -> Node | None:
        return next((above for above in path_up(node) if above.thought in self._in_both), None)


def _follows(parent: Node) -> bool:
    """Whether a thought here would move with the pick."""
    return isinstance(parent, Thought) or parent.state == "picked"


def _key(node: Node) -> str | None:
    return facts.key_of(node) if isinstance(node, Proposal) else None


def _picks(question: Thought, spelt_as: dict[Proposal, Proposal]) -> str:
    if not (choice := question.choice):
        return "no pick"
    labels = ", ".join(spelt_as.get(pick, pick).label for pick in choice.proposals)
    said = f"{labels} ({choice.reason})" if choice.reason else labels
    return f"{said}, which is outdated" if choice.outdated else said


def _in_facts(before: facts.Facts, after: facts.Facts, prefix: str = "") -> Iterator[str]:
    for name in before | after:
        yield from _was_and_now(prefix + name, before.get(name, ""), after.get(name, ""))


def _was_and_now(name: str, was: str, now: str) -> list[str]:
    """A long text is shown from just before its first difference."""
    if was == now:
        return []
    same = shared_start(was, now)
    start = max(0, same - _LEAD) if max(len(was), len(now)) > _SHOWN else 0
    was, now = (
        ("…" if start else "") + cut(" ".join(text[start : start + 2 * _SHOWN].split()), _SHOWN)
        or "none"
        for text in (was, now)
    )
    if was == now:
        now += " (spaced otherwise)"
    return [f"{name} was: {was}", f"{name} now: {now}"] if name else [f"Was: {was}", f"Now: {now}"]


def _listed(thoughts: list[Thought]) -> list[str]:
    lines = [
        summary(thought.text, 200) + (" Its claim fails." if thought.state == "failed" else "")
        for thought in thoughts[:_THOUGHTS]
    ]
    return [*lines, f"And {len(thoughts) - _THOUGHTS:,} more."] if thoughts[_THOUGHTS:] else lines
