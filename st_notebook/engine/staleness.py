"""Marks what was built on a thought before it was revised."""

from .nodes import Thought, with_descendants


class Staleness:
    """Sweeps below a revised thought without walking old stale stretches again and again.

    A shortcut leads from a stale thought with one follower to the far end of a run of them.
    """

    def __init__(self) -> None:
        self._shortcuts: dict[Thought, Thought] = {}

    def branching_from(self, thought: Thought) -> None:
        if thought in self._shortcuts:
            self._shortcuts.clear()

    def sweep(self, target: Thought) -> None:
        seen: set[Thought] = set()
        todo = target.followers()
        while todo:
            thought = self._skip(todo.pop())
            if thought not in seen:
                seen.add(thought)
                thought.stale = True
                todo += thought.followers()

    def _skip(self, thought: Thought) -> Thought:
        passed = []
        while thought.stale and len(followers := thought.followers()) == 1:
            passed.append(thought)
            thought = self._shortcuts.get(thought, followers[0])
        self._shortcuts.update(dict.fromkeys(passed, thought))
        return thought

    def recompute(self, root: Thought) -> None:
        """Starts afresh, after thoughts have moved."""
        self._shortcuts.clear()
        thoughts = sorted(with_descendants(root), key=lambda thought: thought.number)
        revised_at = {t.revises: t.number for t in thoughts if t.revises}
        latest = dict.fromkeys(thoughts, 0)
        waiting = {thought: len(thought.parents) for thought in thoughts}
        ready = [root]
        while ready:
            thought = ready.pop()
            unconfirmed = latest[thought] if latest[thought] > thought.confirmed else 0
            thought.stale = unconfirmed > thought.number
            own = revised_at.get(thought, 0)
            inherited = max(unconfirmed, own if own > thought.confirmed else 0)
            for follower in thought.followers():
                latest[follower] = max(latest[follower], inherited)
                waiting[follower] -= 1
                if not waiting[follower]:
                    ready.append(follower)
