"""Chooses what to draw, in a time that depends on the budget and not on the session."""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from ..engine.doubts import Doubt, doubts_of
from ..engine.nodes import Node, Proposal, Thought, path_up
from ..engine.tree import Tree
from ..engine.verdict import standing_conclusions

WORKBENCH_BUDGET = 100
EXPORT_BUDGET = 1000
FAN = 4  # more proposals than this are drawn as a list
_ROWS = 8
_COUNT_UP_TO = 99
_DEEPEST_PATH = 3000
_MOST_DOUBTING = 20_000  # thoughts to look through, after the latest conclusion's own
_LONGEST_WAY_BACK = 40
_SMALL_SEARCH = 15  # thoughts; a larger one shows its best path, and the way to the focus


@dataclass(eq=False, slots=True)
class Fold:
    """Stands for hidden nodes. Opening it looks at `target`, or lists all of its proposals."""

    ref: str
    count: int
    target: Thought
    what: str = "more"

    @property
    def text(self) -> str:
        capped = self.what == "more" and self.count > _COUNT_UP_TO
        return f"+{self.count:,} {'or more' if capped else self.what}"


Item = Thought | Proposal | Fold


@dataclass(slots=True)
class View:
    """Each item that is shown, with the one it hangs from, in reading order."""

    parents: dict[Item, Item | None] = field(default_factory=dict)
    chosen: set[Item] = field(default_factory=set)
    focus: Thought | None = None
    finished: bool = False
    doubts: dict[Item, list[Doubt]] = field(default_factory=dict)  # of each conclusion
    is_unabridged: bool = False  # cards hold all of their text
    is_partial: bool = False  # of the tree as it stands at one cell
    warning: Sequence[str] = ()  # lines that head the picture

    def warned(self, warning: Sequence[str]) -> "View":
        """Under a warning, no conclusion is drawn as sound."""
        doubts: dict[Item, list[Doubt]] = {
            item: its or [Doubt("unverified", item, line) for line in warning[:1]]
            for item, its in self.doubts.items()
            if isinstance(item, Thought)
        }
        return replace(self, warning=warning, doubts=doubts)

    @property
    def folds(self) -> list[Fold]:
        return [item for item in self.parents if isinstance(item, Fold)]

    def merges(self) -> Iterator[tuple[Thought, Thought]]:
        """Each further parent of a merge, and the merge, where both are shown."""
        for item in self.parents:
            if isinstance(item, Thought):
                shown = (p.thought for p in item.parents[1:] if p.thought in self.parents)
                yield from ((parent, item) for parent in shown)

    def revisions(self) -> Iterator[tuple[Thought, Thought]]:
        """Each revised thought and its revision, where both are shown."""
        for item in self.parents:
            if isinstance(item, Thought) and item.revises and item.revises in self.parents:
                yield item.revises, item


def view_of(
    tree: Tree,
    focus: Thought | None = None,
    budget: int = WORKBENCH_BUDGET,
    reach: int | None = None,
    listed: Collection[int] = (),
    closed: Collection[int] = (),
    options_count: bool = True,
) -> View:
    """The root, and about `budget` nodes within `reach` steps of `focus`.

    Thoughts in `listed` show all of their proposals, and those in `closed` none of their followers.
    """
    focus = focus or centre_of(tree)
    if tree.root is None or focus is None:
        return View()
    folds_searches = len(tree.thoughts) > _SMALL_SEARCH and listed is not tree.thoughts
    shown = _near(focus, budget, reach or budget, closed, FAN * options_count, folds_searches)
    top = focus
    while top.parents and (top.parents[0].thought in shown or top.depth <= 2):
        shown.add(top := top.parents[0].thought)
    shown.add(tree.root)
    gap = None
    if top is not tree.root:
        gap = Fold("+earlier", top.depth - 1, top.parents[0].thought, "earlier")
    view = _arrange(tree.root, shown, top, gap, listed)
    view.focus, view.finished = focus, tree.finished
    _mark_chosen(view, tree, top)
    _find_doubts(view)
    return view


def centre_of(tree: Tree) -> Thought | None:
    """The newest thought or, while a search goes on, the end of its best path."""
    thought = tree.newest
    if thought is None or not thought.is_searched:
        return thought
    while thought.wording.via == "search":
        thought = thought.parents[0].thought
    while thought.picks and (below := thought.picks[0].children) and below[0].is_searched:
        thought = below[0]
    return thought


def whole_view(tree: Tree, limit: int | None = EXPORT_BUDGET) -> View:
    """Everything, unless that is more than `limit` nodes."""
    size = sum(1 + len(thought.proposals) for thought in tree.thoughts.values())
    if limit is not None and size > limit:
        return view_of(tree, budget=limit)
    return view_of(tree, budget=size, listed=tree.thoughts)


def view_around(tree: Tree, focus: Thought, with_parent: bool = True) -> View:
    """Just a thought and its options, with what it follows or joins, and its nearest siblings."""
    shown, top = {focus}, focus
    if with_parent and focus.parents:
        tips = [parent.thought for parent in focus.parents[:3]]
        old = [focus.revises] if focus.revises and focus.depth - focus.revises.depth < 4 else []
        top = _meeting_point([*tips, *old], shown)
        siblings = [child for child in focus.parents[0].thought.followers() if child is not focus]
        shown.update(c for c in siblings[-2:] if c.parents[0].thought is tips[0])
    view = _arrange(top, shown, top, None, ())
    view.parents = {
        item: above
        for item, above in view.parents.items()
        if not isinstance(item, Fold) or item.what == "options"
    }
    view.focus, view.finished = focus, tree.finished
    view.chosen = {
        item
        for item in view.parents
        if not isinstance(item, Fold) and (path := _path(item.thought))
        if _stays_on_course(item) and all(map(_stays_on_course, path))
    }
    _find_doubts(view)
    return view


def _meeting_point(tips: list[Thought], shown: set[Thought]) -> Thought:
    """Where the lines of these tips parted. The thoughts on the way there join `shown`."""
    heads = set(tips)
    for _ in range(_LONGEST_WAY_BACK):
        shown |= heads
        if len(heads) == 1:
            return heads.pop()
        lowest = max(heads, key=lambda thought: (thought.depth, thought.number))
        heads = heads - {lowest} | {lowest.parents[0].thought}
    return tips[0]


def closed_up(view: View) -> View:
    """The same view, with each run of plain thoughts as one fold."""
    under = Counter(view.parents.values())
    linked = {thought for link in (*view.merges(), *view.revisions()) for thought in link}
    runs: dict[Item | None, Fold] = {}
    sizes: Counter[Fold] = Counter()
    for item, above in view.parents.items():
        ends = above is None or item is view.focus or under[item] != 1 or item in linked
        if isinstance(item, Thought) and is_plain(item) and not (ends or is_marked(item)):
            runs[item] = runs.get(above) or Fold(f"+{item.ref}", 0, item, "steps")
            sizes[runs[item]] += 1
    runs = {item: fold for item, fold in runs.items() if sizes[fold] > 1}
    closed = View(focus=view.focus, finished=view.finished, doubts=view.doubts)
    for item, above in view.parents.items():
        stand_in = runs.get(item, item)
        closed.parents.setdefault(stand_in, runs.get(above, above))
        if isinstance(stand_in, Fold) and item in runs:
            stand_in.count += 1
        if item in view.chosen:
            closed.chosen.add(stand_in)
    return closed


def is_marked(thought: Thought) -> bool:
    """Whether something is wrong with it, which no closing up may hide."""
    is_outdated = thought.choice is not None and thought.choice.outdated
    fails = thought.state == "failed" or any(n.failed_tests for n in (thought, *thought.picks))
    return is_outdated or fails or thought.verdict in ("refuted", "disputed")


def is_plain(thought: Thought) -> bool:
    """Whether it only goes on from its parent, and so leaves the tree's shape as it was."""
    turns = thought.starts_line or thought.revises or len(thought.parents) > 1
    return not (turns or thought.proposals or thought.wording.action or thought.wording.picks)


def _near(
    focus: Thought, budget: int, reach: int, closed: Collection[int], fan: int, folds: bool
) -> set[Thought]:
    shown: set[Thought] = set()
    queue = deque([(focus, 0)])
    while queue and budget > 0:
        thought, distance = queue.popleft()
        if thought in shown:
            continue
        shown.add(thought)
        budget -= 1 + min(len(thought.proposals), fan)
        if distance < reach:
            near = [thought.parents[0].thought] if thought.parents else []
            if thought.number not in closed:
                options = thought.picks if folds and thought.is_searched else thought.proposals
                nodes: list[Node] = [thought, *options]
                for node in nodes:
                    near += _children_near(node, focus.number, budget - len(queue) + 1)
            queue += [(other, distance + 1) for other in near if other not in shown]
    return shown


def _children_near(node: Node, number: int, most: int) -> list[Thought]:
    children = node.children
    if len(children) > (most := max(most, 1)):
        at = bisect_left(children, number, key=lambda child: child.number)
        start = min(max(0, at - most // 2), len(children) - most)
        children = children[start : start + most]
    return [child for child in children if child.parents[0] is node]


def _arrange(
    root: Thought, shown: set[Thought], top: Thought, gap: Fold | None, listed: Collection[int]
) -> View:
    children: dict[Item, list[Item]] = {}
    for thought in sorted(shown - {root}, key=lambda thought: thought.number):
        parent = gap if gap and thought is top else thought.parents[0]
        children.setdefault(parent, []).append(thought)
    view = View()
    todo: list[tuple[Item, Item | None]] = [(root, None)]
    while todo:
        item, above = todo.pop()
        view.parents[item] = above
        under = children.get(item, [])
        if isinstance(item, Thought):
            under = [*_rows(item, item.number in listed, children), *under]
        if gap and item is root:
            under = [*under, gap]
        elif not (isinstance(item, Fold) or (gap and item.thought is root)):
            under = [*under, *_hidden_under(item, shown)]
        todo += [(child, item) for child in reversed(under)]
    return view


def _rows(thought: Thought, every: bool, children: dict[Item, list[Item]]) -> list[Item]:
    """A long list keeps what was picked or followed, and fills up with the best of the rest."""
    proposals = thought.proposals
    if every or len(proposals) <= _ROWS + 2:
        return list(proposals)
    kept = {p for p in proposals if p in children}.union(thought.picks[:_ROWS])
    for proposal in chain(thought.ranked(), proposals):
        if len(kept) < _ROWS:
            kept.add(proposal)
    rows: list[Item] = [proposal for proposal in proposals if proposal in kept]
    if hidden := len(proposals) - len(rows):
        rows.append(Fold(f"+{thought.ref}.", hidden, thought, "options"))
    return rows


def _hidden_under(node: Node, shown: set[Thought]) -> list[Fold]:
    """What a search left aside is one fold for all of a thought's options. It opens at the best."""
    nodes: list[Node] = [node]
    if node.thought.is_searched:
        options = dict.fromkeys([*node.thought.ranked(), *node.thought.proposals])
        nodes = [*options, node] if node is node.thought else []
    hidden = (
        c for n in nodes for c in reversed(n.children) if c not in shown and c.parents[0] is n
    )
    todo = list(islice(hidden, _COUNT_UP_TO + 1))
    if not todo:
        return []
    fold = Fold(f"+{node.ref}", 0, todo[0])
    while todo and fold.count + len(todo) <= _COUNT_UP_TO:
        thought = todo.pop()
        fold.count += 1 + len(thought.proposals)
        for parent in thought.with_proposals():
            todo += [c for c in parent.children[: _COUNT_UP_TO + 1] if c.parents[0] is parent]
    fold.count = min(fold.count + len(todo), _COUNT_UP_TO + 1)
    return [fold]


def _mark_chosen(view: View, tree: Tree, top: Thought) -> None:
    """The way to the conclusion or, until there is one, `main` and whatever follows a pick.

    `top` hangs from the fold of earlier thoughts, if there is one. What that hides counts too.
    """
    way = _path(tree.newest) if tree.finished and tree.newest else []
    if any(isinstance(node, Proposal) and node.state == "passed" for node in way):
        way = [node for last in standing_conclusions(tree)[:1] for node in _path(last)]
    if way and not any(isinstance(node, Proposal) and node.state == "passed" for node in way):
        on_the_way: set[Item] = set(way)
        view.chosen = on_the_way & view.parents.keys()
        view.chosen |= {f for f in view.folds if f.what != "options" and f.target in on_the_way}
        return
    for item, parent in view.parents.items():
        if parent is not None and parent not in view.chosen:
            continue
        if not isinstance(item, Fold):
            steps = [item]
        else:
            steps = _path(top) if item.what == "earlier" else []
        if steps and all(map(_stays_on_course, steps)):
            view.chosen.add(item)


def _find_doubts(view: View) -> None:
    """The latest first. One that there was no time for has no entry, and so is not drawn green."""
    conclusions = [i for i in view.parents if isinstance(i, Thought) and i.mode == "done"]
    work = _MOST_DOUBTING
    for thought in sorted(conclusions, key=lambda thought: -thought.number):
        if work > 0:
            view.doubts[thought] = doubts_of(thought)
            work -= thought.number


def _path(thought: Thought) -> list[Node]:
    """Up to the root. Nothing, if that is too far to walk for every frame."""
    return list(path_up(thought)) if thought.depth <= _DEEPEST_PATH else []


def _stays_on_course(node: Node) -> bool:
    if isinstance(node, Proposal):
        return node.state == "picked"
    return not node.starts_line or isinstance(node.parents[0], Proposal)
