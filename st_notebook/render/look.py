"""What each kind of node is called and how it is coloured, for every format."""

import re
from typing import NamedTuple

from ..engine.answers import final_answer, states_an_answer
from ..engine.events import MAIN
from ..engine.nodes import Choice, Proposal, Thought
from ..engine.numerals import figure, figures, percent
from ..engine.roads.words import number
from ..engine.runs.code import code_in
from ..engine.runs.results import name_of, outcome_of, status_of, subject_of, verdicts_in
from ..engine.runs.trying import is_untried
from ..engine.text import plural, summary
from .view import Fold, Item, View


class Colours(NamedTuple):
    fill: str
    stroke: str
    text: str


# Each tone in the light theme, then the dark.
TONES = {
    "plain": (Colours("#ffffff", "#aab3c2", "#1f2937"), Colours("#23272e", "#6b7585", "#e4e8ee")),
    "chosen": (Colours("#eaf2ff", "#3b76d6", "#12284c"), Colours("#172a47", "#6aa2f7", "#e2edff")),
    "branch": (Colours("#ecf9f7", "#2a9487", "#0f3b36"), Colours("#123230", "#48b9ab", "#d8f5f0")),
    "revision": (
        Colours("#f5eeff", "#8b55d0", "#33175c"),
        Colours("#2c2043", "#b18af0", "#eee3ff"),
    ),
    "done": (Colours("#e8f8ed", "#278a4e", "#0f3a20"), Colours("#14321f", "#54c47f", "#dcf7e5")),
    "open": (Colours("#fff7e0", "#cf8e0a", "#4a3300"), Colours("#382c10", "#e5ae3a", "#fcefcb")),
    "passed": (Colours("#f6f7f9", "#d0d5dd", "#5b6577"), Colours("#1c1f24", "#454c58", "#a0a9b8")),
    "stale": (Colours("#f6f7f9", "#98a2b3", "#525c6d"), Colours("#1c1f24", "#737d8d", "#aab3c1")),
    "failed": (Colours("#fdeeec", "#c9372c", "#5c140e"), Colours("#3d1a17", "#f2857b", "#fde3e0")),
    "doubted": (Colours("#fff1e5", "#d1620a", "#532400"), Colours("#3b2310", "#f29b54", "#fde8d6")),
    "fold": (Colours("#eef1f5", "#aab3c2", "#364152"), Colours("#2a2f38", "#6b7585", "#d3d9e3")),
}
LEGEND = {
    "chosen": "Chosen path",
    "open": "Waits for a pick",
    "passed": "Not taken",
    "branch": "Branch",
    "revision": "Revision",
    "stale": "Revised or stale",
    "failed": "Failed or refuted",
    "doubted": "Outdated or in doubt",
    "done": "Conclusion",
}
DARK = ":is([data-jp-theme-light=false],.vscode-dark,html[theme=dark],.dark)"  # a host's dark theme
OUTDATED = "This pick is outdated: the numbers or verdicts that it saw have changed."
DASHES = {"open": "5 3", "stale": "2 3"}
_LONG_DECIMAL = re.compile(r"(?<![\w.])\d{1,9}\.\d{9,20}(?![\w.])")
_HEADING_REFS = 12  # a heading is one line of a picture


def tone(item: Item, view: View) -> str:
    if isinstance(item, Fold):
        return "fold"
    if item.state == "failed" or (item.verdict == "refuted" and item.state != "revised"):
        return "failed"
    if isinstance(item, Proposal):
        if item.state == "picked":
            return "doubted" if item.failed_tests or _is_outdated(item, view) else "chosen"
        if item.state == "open" and item.thought.is_tested:
            return "branch"
        return item.state if item.thought.is_open and not view.finished else "passed"
    is_shaky = view.doubts.get(item) or item.failed_tests or "other-pick" in item.caveats
    if is_shaky and item.state != "revised":
        return "doubted"
    if item.state != "active":
        return "stale"
    if item in view.doubts:
        return "done"
    if status_of(item):
        return "open" if is_untried(item) else "doubted"
    if item.revises:
        return "revision"
    return "chosen" if item in view.chosen else "plain" if item.branch == MAIN else "branch"


def legend_of(view: View) -> dict[str, str]:
    used = {tone(item, view) for item in view.parents}
    return {name: label for name, label in LEGEND.items() if name in used}


def _is_outdated(option: Proposal, view: View | None) -> bool:
    if not (option.state == "picked" and (choice := option.thought.choice)):
        return False
    return choice.is_outdated(so_far=bool(view and view.is_partial))


def misgivings(choice: Choice) -> list[str]:
    """What is wrong with a pick."""
    lines = [OUTDATED] if choice.outdated else []
    for option in choice.proposals:
        name = summary(option.label, 40)
        if option.verdict in ("refuted", "disputed"):
            lines.append(f"The pick, {name}, is {option.verdict}.")
        lines += (f"The test of {name} fails, in thought {t.ref}." for t in option.failed_tests)
    return lines


def warning(item: Item, view: View) -> str:
    """What a conclusion must say before all else."""
    first, *rest = [doubt.text for doubt in view.doubts.get(item, ())] or [""]
    return first and f"In doubt. {first}" + (f" And {len(rest)} more." if rest else "")


def tags(
    node: Thought | Proposal, most_refs: int | None = None, view: View | None = None
) -> list[str]:
    """Everything that colour says about a node, in words. Refs past `most_refs` are counted."""
    if isinstance(node, Proposal):
        return _option_tags(node, view)
    wording = node.wording
    words = {"active": [], "failed": ["claim fails"]}.get(node.state, [node.state])
    if "other-pick" in node.caveats:
        words.append("ran under another pick")
    elif node.claim and node.claim.holds:
        words.append("claim holds")
    words += filter(None, [status_of(node), node.verdict])
    if node.failed_tests:
        words.append("its test fails")
    for verb, side in (("supports", True), ("refutes", False)):
        if refs := [other.ref for other, supports in node.judged if supports is side]:
            words.append(f"{verb} {', '.join(refs)}")
    if wording.action == "done":
        words.append(f"done: {wording.done_reason or 'complete'}")
    elif wording.action and not node.is_searched:
        words.append(wording.action)
    if len(node.parents) > 1:
        refs = [parent.ref for parent in node.parents[:most_refs]]
        rest = len(node.parents) - len(refs)
        words.append(f"merges {', '.join(refs)}" + (f" and {rest:,} more" if rest else ""))
    if node.revises:
        words.append(f"revises {node.revises.ref}")
    if node.branch != MAIN and wording.via != "search":
        words.append(f"{'branch' if node.starts_line else 'on'} {summary(node.branch, 20)}")
    if node.confidence is not None:
        words.append(percent(node.confidence))
    return words


def _option_tags(option: Proposal, view: View | None) -> list[str]:
    words = {"open": [], "picked": ["picked"], "passed": ["not taken"]}[option.state]
    if option.came_later:
        words = ["added after the pick"]
    if _is_outdated(option, view):
        words.append("outdated")
    if option.failed_tests:
        words.append("its test fails")
    if option.dominated:
        words.append("beaten")
    return [*words, option.verdict] if option.verdict else words


def lead(item: Item, view: View) -> str:
    """Its text, for a place that shows only the start. A model's stated answer comes first."""
    text = item.text
    if isinstance(item, Thought) and item.test and code_in(text) and not view.is_unabridged:
        if is_untried(item):
            return f"A test of {name_of(subject_of(item))}"
        return _LONG_DECIMAL.sub(lambda found: number(float(found[0]), 4), outcome_of(item))
    is_worked = isinstance(item, Thought) and item.wording.via == "model" and not view.is_unabridged
    joined = item.parents[1:] if isinstance(item, Thought) else []
    tests = [parent.thought for parent in joined if parent.thought.test]
    if is_worked and (verdicts := verdicts_in(tests)):
        return f"{verdicts} The model says: {final_answer(text)}"
    if is_worked and states_an_answer(text) and not text.startswith("Answer"):
        return f"Answer: {final_answer(text)}" + ("" if tests else f" — {text}")
    return text


def heading(node: Thought | Proposal, view: View) -> str:
    name = [summary(node.name, 20)] if isinstance(node, Thought) and node.name else []
    return " · ".join([node.ref, *name, *tags(node, _HEADING_REFS, view)])


def corner(node: Thought | Proposal) -> str:
    """A proposal's score, or a thought's layer where that is not simply its parent's."""
    if isinstance(node, Thought):
        is_news = node.parents and node.parents[0].thought.layer != node.layer
        return f"L{node.layer}" if is_news else ""
    if node.visits:
        return " · ".join(filter(None, [score_of(node), plural(node.visits, "visit")]))
    return "no score" if node.error else score_of(node)


def score_of(option: Proposal) -> str:
    """With enough digits to tell it from its rivals."""
    if option.score is None:
        return ""
    scores = [other.score for other in option.thought.proposals if other.score is not None]
    if option.thought.is_searched:  # near ties are the rule there, and the digits would be noise
        return figure(option.score)
    return figures(scores)[scores.index(option.score)]


def scale(question: Thought) -> str:
    """How to read a thought's scores."""
    sense = better(question.lower_is_better)
    return f"{summary(question.scored_by, 40)}; {sense}" if question.scored_by else sense


def better(lower: bool) -> str:
    return f"{'lower' if lower else 'higher'} is better"


def reason_for(node: Thought | Proposal) -> str:
    """The reason given with a pick, which goes with the first option that it names."""
    choice = node.thought.choice
    return choice.reason if choice and choice.start is node else ""
