"""What a thought can see."""

from heapq import heappop, heappush
from typing import get_args

from .errors import ThinkError, quoted, suggest
from .events import Window
from .nodes import Thought
from .tree import Tree

SIZES = {"compact": 2, "normal": 5}


def window_named(word: str) -> Window:
    windows: tuple[Window, ...] = get_args(Window)
    for window in windows:
        if word == window:
            return window
    raise ThinkError(f"{quoted(word)} is not a context window. {suggest(str(word), windows)}")


def visible_from(tree: Tree, thought: Thought, window: Window) -> list[Thought]:
    """The thoughts in the window, oldest first, ending with `thought`."""
    if window == "expanded":
        seen = set(tree.thoughts.values())
    else:
        seen = _recent(tree, thought, SIZES[window])
        if thought.wording.action == "done":
            seen.update(line.tip for line in tree.open_lines.values())
    seen.discard(thought)
    return [*sorted(seen, key=lambda other: other.number), thought]


def _recent(tree: Tree, start: Thought, size: int) -> set[Thought]:
    seen: set[Thought] = set()
    # Along a plain run of thoughts, which most windows are, there is nothing to put in order.
    while len(start.parents) == 1 and isinstance(above := start.parents[0], Thought):
        if tree.forks and start.starts_line:
            break
        seen.add(start)
        if len(seen) == size:
            return seen
        start = above
    # Newest first. A sibling's tip is seen without what lies behind it.
    queue = [(-start.number, False)]
    while queue and len(seen) < size:
        number, aside = heappop(queue)
        thought = tree.thoughts[-number]
        if thought in seen:
            continue
        seen.add(thought)
        if aside:
            continue
        for parent in thought.parents:
            heappush(queue, (-parent.thought.number, False))
            if parent is not parent.thought:
                for asker in parent.thought.handed_on_by:
                    heappush(queue, (-asker.number, False))
        if tree.forks and thought.starts_line:
            for tip in earlier_sibling_tips(tree, thought.branch, size):
                heappush(queue, (-tip.number, True))
    return seen


def earlier_sibling_tips(tree: Tree, name: str, most: int) -> list[Thought]:
    line = tree.lines[name]
    fork = tree.fork_of(line)
    if fork is None or fork.strategy != "sequential":
        return []
    at = len(fork.lines) - 1 if fork.lines[-1] is line else fork.lines.index(line)
    return [sibling.tip for sibling in fork.lines[max(0, at - most) : at]]
