"""A model's answer as plain data, and the events that it comes to.

An answer names no thought by its number, so it still fits after cells have been inserted above it.
"""

import re
from dataclasses import dataclass, replace
from itertools import chain, count, takewhile
from typing import Any

from .. import events as ev
from ..context import visible_from
from ..identity import digest
from ..nodes import Node, Proposal, Thought, path_up
from ..placement import Placer, Spot
from ..text import summary
from ..tool.arguments import read_call
from ..tool.judge import Judge, next_stated
from ..tool.replies import caller_ref
from ..tree import Tree
from .code import as_a_test, code_in
from .plans import KINDS, Act, Planner, Task
from .results import concluded, digest_of_results, has_run
from .trying import OLD_RESULTS

Arguments = dict[str, Any]
_MODES = {"proposals": "delegate", "leads": "explore", "merge": "merge"}
_MODES |= dict.fromkeys(("conclusion", "tally"), "done")
_LINES = {"vote": "answer", "challenge": "objection", "test": "test", "thought": "deeper"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer(ev.Record):
    author: str
    text: str = ""  # the thought, or the reason for a choice
    mode: str | None = None  # where the model chose it; "blocked" is giving up
    proposals: tuple[str, ...] = ()
    targets: tuple[int, ...] = ()  # what it picks, or branches from: positions in `targets_of`
    marks: tuple[ev.Mark, ...] = ()  # a scoring function's, in the same order
    confidence: float | None = None
    results: str = ""  # a digest of those that it concludes from


def targets_of(tree: Tree, task: Task) -> list[Node]:
    """The nodes that an answer to this task can name."""
    if task.kind == "choice":
        return [p for ref in task.others for p in tree.node(ref).thought.proposals]
    return [*reversed(visible_from(tree, tree.node(task.at).thought, "normal"))]


def gist_of(planner: Planner, task: Task) -> str:
    """What a task asks: the question, the plan, and the picks and thoughts that led to it.

    The wording of the prompt is no part of it, and nor are the numbers.
    """
    root, plan = planner.root, planner.plan
    parts = [plan.topic, plan.name, str(root.wording.count), task.kind]
    parts += [label.casefold() for label in root.led_by]
    for node in takewhile(lambda node: node is not root, path_up(planner.tree.node(task.at))):
        if isinstance(node, Proposal):
            parts.append(node.label.casefold())
        elif node.wording.run == root.number:
            parts.append(node.text)
    others = [planner.tree.node(ref).thought for ref in task.others]
    parts += [thought.text for thought in others if thought is not root]
    parts += ["ways"] if planner.are_ways else []
    if task.kind == "choice":
        parts += [str(plan.keep), plan.chooser, *(p.text for t in others for p in t.proposals)]
    return digest(*parts)


def events_for(
    planner: Planner, task: Task, answer: Answer, strict: bool, cell: str | None = None
) -> list[ev.Event]:
    tree, root = planner.tree, planner.root
    if answer.mode == "blocked":
        arguments = _giving_up(tree, planner, answer.text)
    elif task.kind == "choice":
        return _choice(targets_of(tree, task), answer)
    elif task.kind == "findings":
        return _findings(planner, task, answer, cell)
    elif task.kind == "offer":
        return [_offer(root, answer)]
    else:
        arguments = _call_for(tree, planner, task, answer)
    wrote = Judge(tree, read_call(arguments)).plan(answer.author, strict, root.number, cell)
    if answer.mode == "blocked":
        return [wrote]
    return [_as_a_test(wrote) if task.kind in ("test", "repair") else wrote]


def _as_a_test(wrote: ev.Wrote) -> ev.Wrote:
    status: Any = "untried" if code_in(wrote.text) else "unwritten"
    return replace(wrote, text=as_a_test(wrote.text), test=ev.TestResult(status))


def _findings(planner: Planner, task: Task, answer: Answer, cell: str | None) -> list[ev.Event]:
    """Its words are held against the results as they are today."""
    tests = planner.tests
    text, unheld = concluded(answer.text, planner.root.text, tests, planner.are_ways)
    wrote = ev.Wrote(
        number=planner.tree.last_number + 1,
        text=text,
        author=answer.author,
        via="model",
        parents=(task.at, *(test.ref for test in tests)),
        line=planner.tree.node(task.at).thought.branch,
        placement="merge",
        action="done",
        done_reason="complete",
        confidence=answer.confidence,
        run=planner.root.number,
        cell=cell,
    )
    doubts: dict[ev.Caveat, str] = {}
    if answer.results != digest_of_results(tests):
        doubts["old-results"] = OLD_RESULTS
    if not any(map(has_run, tests)):
        doubts["unbacked"] = "No test gave a result."
    elif unheld:
        doubts["unbacked"] = f"No test's result holds {summary(' or '.join(unheld), 80)}."
    flags = (
        ev.Flagged(thought=wrote.number, caveat=caveat, message=message, author="")
        for caveat, message in doubts.items()
    )
    return [wrote, *flags]


def errand_event(
    tree: Tree, node: Node, act: Act, answer: Answer, cell: str | None = None
) -> ev.Event:
    """Going deeper carries on the node's line if it ends there. Anything else starts a new one."""
    if act == "more":
        return _offer(node.thought, answer)
    spot = Placer(tree).on_line(node.thought.branch)
    if act != "deepen" or spot.parents != [node]:
        spot = Spot([node], _new_line(tree, _LINES[KINDS[act]]), "branch")
    wrote = ev.Wrote(
        number=tree.last_number + 1,
        text=answer.text,
        author=answer.author,
        via="model",
        parents=(node.ref,),
        line=spot.line,
        placement=spot.placement,
        cell=cell,
    )
    return _as_a_test(wrote) if act == "test" else wrote


def _offer(question: Thought, answer: Answer) -> ev.Offered:
    return ev.Offered(
        thought=question.number, proposals=answer.proposals, author=answer.author, via="model"
    )


def _choice(options: list[Node], answer: Answer) -> list[ev.Event]:
    by: dict[str, Any] = {"author": answer.author, "via": "model"}
    marks: dict[Thought, list[ev.Mark]] = {}
    for option, mark in zip(options, answer.marks, strict=False):
        marks.setdefault(option.thought, []).append(replace(mark, proposal=option.ref))
    picks: dict[Thought, list[str]] = {}
    for option in (options[at] for at in answer.targets):
        picks.setdefault(option.thought, []).append(option.ref)
    events: list[ev.Event] = [
        ev.Scored(thought=question.number, marks=tuple(its), **by)
        for question, its in marks.items()
    ]
    for question, refs in picks.items():
        scored = zip(question.proposals, marks.get(question, ()), strict=False)
        numbers = tuple((p.label, "", float(m.score)) for p, m in scored if m.score is not None)
        seen = ev.Sight(numbers) if marks else question.sight
        events.append(ev.Picked(proposals=tuple(refs), reason=answer.text, seen=seen, **by))
    return events


def _call_for(tree: Tree, planner: Planner, task: Task, answer: Answer) -> Arguments:
    mode = answer.mode or _MODES.get(task.kind, "continue")
    if mode == "merge" or task.kind == "tally":
        place: Arguments = _merging(planner)
    elif task.kind == "repair":
        place = {"isRevision": True, "revisesThought": caller_ref(tree, tree.node(task.at))}
    elif mode in ("revise", "branch"):
        targets = targets_of(tree, task)
        about = targets[min([*answer.targets, len(targets) - 1])]
        if mode == "branch":
            place = _after(tree, planner, about, fork=True)
        else:
            place = {"isRevision": True, "revisesThought": caller_ref(tree, about)}
            mode = "continue"
    else:
        place = _after(tree, planner, tree.node(task.at), task.fork, _LINES.get(task.kind))
    if answer.proposals:
        place |= {"proposals": answer.proposals, "exploreCount": planner.root.wording.count}
    confidence = answer.confidence if mode == "done" else None
    return _call(tree, answer.text, mode) | place | {"confidence": confidence}


def _giving_up(tree: Tree, planner: Planner, why: str) -> Arguments:
    place = _after(tree, planner, planner.last, fork=False)
    if planner.must_merge:
        place = _merging(planner)
    return _call(tree, why, "done") | place | {"doneReason": "blocked"}


def _merging(planner: Planner) -> Arguments:
    """With the run's own line named, one merge also closes branches of branches."""
    return {"mergeBranches": [planner.root.branch, *planner.open_lines]}


def _call(tree: Tree, text: str, mode: str) -> Arguments:
    number = next_stated(tree)
    return {
        "thought": text,
        "thoughtNumber": number,
        "totalThoughts": number + (mode != "done"),
        "nextThoughtNeeded": mode != "done",
        "continuationMode": mode,
    }


def _after(
    tree: Tree, planner: Planner, node: Node, fork: bool, label: str | None = None
) -> Arguments:
    """Goes on along the node's line where that leads on from it, and else starts another."""
    line = tree.lines[node.thought.branch]
    siblings = tree.fork_of(line)
    left_behind = siblings and siblings.strategy == "sequential" and siblings.lines[-1] is not line
    if not (fork or left_behind):
        if isinstance(node, Proposal):
            return {"selectProposal": caller_ref(tree, node)}
        if line.tip is node and not line.turns:
            return {} if line.name == ev.MAIN else {"branchId": line.name}
    return {
        "branchId": _new_line(tree, node.label if isinstance(node, Proposal) else label or "alt"),
        "branchFromThought": caller_ref(tree, node),
        "branchStrategy": "parallel" if planner.plan.name == "vote" else planner.strategy,
    }


def _new_line(tree: Tree, label: str) -> str:
    stem = re.sub(r"\W+", "-", summary(label, 14).lower()).strip("-")
    stem = stem if re.match(r"(?!null$)[^\W\d]", stem) else f"alt-{stem}".rstrip("-")
    names = chain([stem], (f"{stem}-{n}" for n in count(2)))
    return next(name for name in names if name not in tree.lines)
