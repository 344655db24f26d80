"""What a model is shown: the question, the picks and thoughts that led here, and the data."""

from collections.abc import Mapping, Sequence

from ..engine import events as ev
from ..engine.context import visible_from
from ..engine.dataframes import table_of
from ..engine.nodes import Node, Proposal, Thought, path_up
from ..engine.numerals import figure, shown_rows, shown_values
from ..engine.text import cut, plural
from ..engine.tree import Tree
from .spec import listed

_QUESTION_ROOM, _THOUGHT_ROOM, _VARIABLE_ROOM, _PICK_ROOM = 8000, 4000, 2000, 1000
CODE = "The notebook's code"  # goes among the variables, under what is no variable's name
_ROWS, _MOST_BACKED = 5, 10


def situation(
    tree: Tree,
    root: Thought,
    node: Node,
    others: Sequence[Thought],
    window: ev.Window,
    variables: Mapping[str, object],
) -> tuple[str, tuple[str, ...]]:
    """With its notes. `root` was handed over, and `node` is where the answer will go."""
    is_its_own = root.plan and root.plan.name == "investigate"  # a test must answer just that
    opening = root if is_its_own else tree.root or root
    parts = [f"Question: {cut(opening.text, _QUESTION_ROOM)}"]
    if root is not opening:
        parts.append(f"Now: {cut(root.text, _QUESTION_ROOM)}")
    parts.append(listed("Picked so far", picks_seen(root, node)))
    seen = {*visible_from(tree, node.thought, window), *others, *_backing(node)} - {opening, root}
    room = None if window == "expanded" else _THOUGHT_ROOM
    thoughts = [_thought(t, room) for t in sorted(seen, key=lambda thought: thought.number)]
    parts.append(listed("Thoughts so far", thoughts))
    found = (line for thought in dict.fromkeys([opening, root]) for line in _findings(thought))
    parts.append(listed("Data", [*found, *described(variables)]))
    return "\n\n".join(filter(None, parts)), tuple(thoughts)


def picks_seen(root: Thought, node: Node) -> list[str]:
    return [_pick(pick) for pick in _picks(root, node)]


def _picks(root: Thought, node: Node) -> list[Proposal]:
    """Every pick above `node`. Of several that a model chose to follow, a line sees its own."""
    above, todo = {node}, [node]
    while todo:
        at = todo.pop()
        fresh = set([at.thought] if isinstance(at, Proposal) else at.parents) - above
        above |= fresh
        todo += fresh
    picks: list[Proposal] = []
    for question in sorted((n for n in above if isinstance(n, Thought)), key=lambda t: t.number):
        if choice := question.choice:
            ours = question is root.question or question.wording.run == root.number
            picks += [p for p in choice.proposals if p in above or choice.by_person or not ours]
    return picks


def _backing(node: Node) -> list[Thought]:
    """What rests on data along the path, or judges something on it, however far up that is."""
    found: list[Thought] = []
    for above in path_up(node):
        found += [judge for judge, _ in above.standing_judges]
        if isinstance(above, Thought) and (above.claim or above.wording.evidence):
            found.append(above)
        if len(found) >= _MOST_BACKED:
            break
    return found


def option_text(option: Proposal) -> str:
    """With all that has been found out about it."""
    facts = [f"{name} {figure(v)}" for name, v in option.values.items() if v is not None]
    if option.score is not None:
        lower = ", lower is better" if option.thought.lower_is_better else ""
        facts.append(f"score {figure(option.score)}{lower}")
    facts += filter(None, [cut(option.evidence, 200), option.verdict])
    text = cut(option.text, _PICK_ROOM)
    return f"{text} [{'; '.join(facts)}]" if facts else text


def _pick(pick: Proposal) -> str:
    """A model's own reason would only repeat to it what it has said."""
    choice = pick.thought.choice
    if choice and choice.reason and choice.via != "model":
        return f"{option_text(pick)} (because: {cut(choice.reason, _PICK_ROOM)})"
    return option_text(pick)


def _thought(thought: Thought, room: int | None) -> str:
    parent = thought.parents[0] if thought.parents else None
    source = ""
    if isinstance(parent, Proposal):
        score = "" if parent.score is None else f", score {figure(parent.score)}"
        source = f" (on {cut(parent.label, 80)}{score})"
    text = cut(thought.text, room) if room else thought.text
    return "\n  ".join([f"{thought.ref}{source}: {text}", *_findings(thought)])


def _findings(thought: Thought) -> list[str]:
    lines = [f"This is {thought.verdict}."] if thought.verdict else []
    if thought.revisions:
        lines.append("This is revised.")
    for node, supports in thought.judged:
        name = node.label if isinstance(node, Proposal) else node.text
        lines.append(f"It {'supports' if supports else 'refutes'}: {cut(name, 200)}")
    if claim := thought.claim:
        values = "".join(f"; {value}" for value in shown_values(claim))
        test = cut(f"{claim.test}{values}", _PICK_ROOM)
        lines.append(f"Its claim {'holds' if claim.holds else 'FAILS'}: {test}")
    return lines + [f"Evidence {e.name} = {_evidence(e)}" for e in thought.wording.evidence]


def described(variables: Mapping[str, object]) -> list[str]:
    return [
        f"{name}:\n{value}" if name == CODE else f"{name} = {_value(name, value)}"
        for name, value in variables.items()
    ]


def _value(name: str, value: object) -> str:
    if (table := table_of(name, value)) is None:
        return cut(str(value), _VARIABLE_ROOM)
    types = getattr(value, "dtypes", None) if len(getattr(value, "shape", ())) > 1 else None
    kinds = [str(kind) for kind in ([getattr(value, "dtype", "")] if types is None else types)]
    library = type(value).__module__.partition(".")[0]
    return f"{library} {type(value).__name__}, {_table(table, kinds)}"


def _evidence(item: ev.Evidence) -> str:
    if item.kind == "table":
        return f"a table, {_table(item, [])}"
    return "a picture" if item.kind == "image" else cut(item.text, _VARIABLE_ROOM)


def _table(table: ev.Evidence, kinds: Sequence[str]) -> str:
    rows, width = table.shape or (len(table.rows), len(table.columns))
    indexes = ["index"] * (width - len(kinds)) if kinds else [""] * width
    pairs = zip(table.columns, [*indexes, *kinds], strict=False)
    lines = [" | ".join(f"{cut(name, 60)} ({kind})" if kind else name for name, kind in pairs)]
    lines += [" | ".join(cut(cell, 60) for cell in row) for row in shown_rows(table)[:_ROWS]]
    size = f"{plural(rows, 'row')} by {plural(width, 'column')}"
    return "\n  ".join([f"{size}. It starts:", *(cut(line, _VARIABLE_ROOM) for line in lines)])
