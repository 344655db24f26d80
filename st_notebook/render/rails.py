"""The tree as a map: one row for each thought, joined by rails in lanes, as a git graph is.

    ●  1 Why is checkout slow?
    ◆  2 Where does the time go?    Network  [Database]  Runtime
    ├─●  4 Runtime: What if it is GC?
    ● │  3 There are 41 queries.
    ●─╯  5 GC is ruled out.

One child of each thought, its *heir*, stays in that thought's lane and comes last, so the chosen
path is a straight line. Any other child takes the first free lane to the right. A lane is free
again after its last row, or after the merge that its line goes into. Options are not rows: they go
with their question. A row's height is up to whoever draws it, so each says all that passes it.
"""

from dataclasses import dataclass, field
from itertools import count

from ..engine.events import MAIN
from ..engine.nodes import Proposal, Thought
from .view import Fold, Item, View

Stop = Thought | Fold
_MOST_LANES = 12  # past this no lane is held for a merge, and an only child doesn't step aside


@dataclass(slots=True)
class Row:
    item: Stop
    origin: Proposal | None = None  # the option that it follows
    options: list[Proposal | Fold] = field(default_factory=list)
    lane: int = 0
    source: int | None = None  # its parent's lane
    rail: str = ""  # the tone of the rail that comes from there
    onward: str = ""  # and of the one that goes on down its own lane, if any does
    passing: dict[int, str] = field(default_factory=dict)  # other rails, by lane
    joins: list[int] = field(default_factory=list)  # lanes that merge into it
    children: list["Row"] = field(default_factory=list)
    heir: "Row | None" = None


def rows_of(view: View) -> list[Row]:
    rows = _rows(view)
    merging = _last_merges(view, rows)
    for row in rows.values():
        row.heir = _heir(row, view, merging)
        row.children.sort(key=lambda child: child is row.heir)
    ordered: list[tuple[Row, Row | None]] = []
    todo: list[tuple[Row, Row | None]] = [(row, None) for row in list(rows.values())[:1]]
    while todo:
        ordered.append(todo.pop())
        todo += [(child, ordered[-1][0]) for child in reversed(ordered[-1][0].children)]
    _lay_rails(ordered, view)
    return [row for row, _ in ordered]


def _rows(view: View) -> dict[Item, Row]:
    rows: dict[Item, Row] = {}
    for item, above in view.parents.items():
        parent = rows.get(above.thought if isinstance(above, Proposal) else above)  # type: ignore[arg-type]
        if isinstance(item, Proposal) or (isinstance(item, Fold) and item.what == "options"):
            parent.options.append(item)  # type: ignore[union-attr]
            continue
        rows[item] = row = Row(item, above if isinstance(above, Proposal) else None)
        row.rail = "chosen" if item in view.chosen else _tone_aside(row, parent)
        if parent:
            parent.children.append(row)
    return rows


def _tone_aside(row: Row, parent: Row | None) -> str:
    thought = row.item.target if isinstance(row.item, Fold) else row.item
    return "plain" if thought.branch == MAIN or parent is None else "branch"


def _last_merges(view: View, rows: dict[Item, Row]) -> dict[Item, int]:
    """For each row, the number of the latest merge at or below it."""
    latest: dict[Item, int] = {merge: merge.number for _, merge in view.merges()}
    for item, row in reversed(rows.items()):
        latest[item] = max(latest.get(each.item, 0) for each in (row, *row.children))
    return latest


def _heir(row: Row, view: View, merging: dict[Item, int]) -> Row | None:
    """A merge must come below all that it joins, so a child that leads to one is as good as any."""

    def claim(child: Row) -> tuple[bool, int, bool]:
        item, origin = child.item, child.origin
        goes_on = isinstance(item, Fold) or not item.starts_line
        goes_on &= origin is None or origin.state == "picked"
        return item in view.chosen, merging[item], goes_on

    best = max(reversed(row.children), key=claim, default=None)
    return best if best and any(claim(best)) else None


def _lay_rails(ordered: list[tuple[Row, Row | None]], view: View) -> None:
    place = {row.item: at for at, (row, _) in enumerate(ordered)}
    into = {tip: merge for tip, merge in view.merges() if place[tip] < place[merge]}
    open_lanes: dict[int, str] = {}
    held: dict[Item, list[int]] = {}  # the lanes that wait for each merge
    kept: set[int] = set()
    for row, parent in ordered:
        if parent:
            row.source, is_last = parent.lane, row is parent.children[-1]
            is_free = is_last and parent.lane not in kept
            if is_free:
                del open_lanes[parent.lane]
            if row is parent.heir or (is_free and parent.lane >= _MOST_LANES):
                row.lane = parent.lane
            else:
                row.lane = next(at for at in count(parent.lane + 1) if at not in open_lanes)
        row.joins = held.pop(row.item, [])
        for lane in row.joins:
            del open_lanes[lane]
            kept.remove(lane)
        row.passing = dict(open_lanes)
        if row.children:
            rails = [child.rail for child in row.children]
            row.onward = "chosen" if "chosen" in rails else rails[-1]
        if row.item in into and not row.heir and row.lane < _MOST_LANES:
            held.setdefault(into[row.item], []).append(row.lane)
            kept.add(row.lane)
            row.onward = row.onward or "branch"
        if row.onward:
            open_lanes[row.lane] = row.onward
