"""A comparison as HTML: a page to project, with every tree a click away. It has no script."""

import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..engine.errors import ThinkError
from ..engine.identity import folded
from ..engine.text import summary
from ..files import stamps
from ..files.account import gap_lines
from ..files.templates import filled
from ..render import poster
from .credit import has_the_lessons_words, own_counts
from .hand_ins import HandIn
from .lineup import Option, Question, Topic, Vote
from .reports import Comparison, as_csv, caveat, remark_on

_MOST_OPEN = 4  # reasons that show before a click
_MOST_ALARMS, _MOST_COLUMNS = 6, 6
_OTHER = "Other work"
_SOURCE = stamps.Source.of("", "\0comparison")


class _Ending(NamedTuple):
    question: str  # if it is not the one that most of the others had
    caveat: str
    is_given: bool
    text: str


def write(comparison: Comparison, path: Path, insist: str | None) -> None:
    """With `insist`, which says how to override it, a file of somebody else's is not replaced."""
    if path.suffix.lower() == ".csv":
        content = as_csv(comparison)
    elif path.suffix.lower() == ".html":
        content = as_page(comparison).encode(errors="replace")
    else:
        raise ThinkError("A comparison is written as .html or .csv. End the name with one.")
    if insist:
        stamps.guard(path, content, _SOURCE, insist)
    stamps.write(path, content, _SOURCE)


def as_page(comparison: Comparison) -> str:
    links = {hand_in: f"tree-{at}" for at, hand_in in enumerate(comparison.hand_ins, 1)}
    trees = ((id, *_tree(hand_in)) for hand_in, id in links.items())
    return filled("class.html", trees=trees, **_values(comparison, links))


def as_html(comparison: Comparison) -> str:
    """For a notebook's output."""
    return filled("comparison.html", **_values(comparison, {}))


def _values(comparison: Comparison, links: Mapping[HandIn, str]) -> dict[str, Any]:
    changed, problems = comparison.changes(), comparison.problems
    shown = min(len(problems) - len(comparison.pile.notes), _MOST_ALARMS)
    topics = comparison.topics if links or not changed else []
    columns, roster = _roster(comparison)
    return {
        "comparison": comparison,
        "links": links,
        "title": changed[0] if changed else comparison.heading,
        "changed": changed,
        "alarms": problems[:shown],
        "notes": problems[shown:],
        "columns": columns,
        "roster": roster,
        "other": _OTHER,
        "has_votes": any(o.picks for question in comparison.questions for o in question.options),
        "conclusions": [(topic.heading, _endings(topic)) for topic in topics],
        "progress": _progress,
        "remark_on": remark_on,
        "by_reason": _by_reason,
        "has_few_votes": _has_few_votes,
    }


def _roster(comparison: Comparison) -> tuple[list[str], dict[str, list[list[HandIn]]]]:
    """A column for each task, and a row for each learner. The rarest tasks share a column."""
    topics, places = comparison.topics, {each: at for at, each in enumerate(comparison.hand_ins)}
    kept = len(topics) if len(topics) <= _MOST_COLUMNS else _MOST_COLUMNS - 1
    rest = [hand_in for topic in topics[kept:] for hand_in in topic.hand_ins]
    topics = sorted(topics[:kept], key=lambda topic: places[topic.hand_ins[0]])
    topics += [Topic(_OTHER, rest)] if rest else []
    names = {*(hand_in.author for hand_in in comparison.hand_ins), *comparison.pile.idle}
    rows: dict[str, list[list[HandIn]]] = {
        n: [[] for _ in topics] for n in sorted(names, key=_naturally)
    }
    for at, topic in enumerate(topics):
        for hand_in in topic.hand_ins:
            rows[hand_in.author][at].append(hand_in)
    return [topic.heading for topic in topics], rows


def _progress(hand_in: HandIn) -> tuple[str, str]:
    """In words, and as a tone. Only work of one's own is green."""
    if said := caveat(hand_in):
        return said, "open"
    if has_the_lessons_words(hand_in):
        return ("Ran to the end", "done") if any(own_counts(hand_in)) else ("Only ran it", "soft")
    return "Finished", "done"


def _naturally(name: str) -> str:
    """Pair 2 comes before Pair 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name.casefold())


def _has_few_votes(question: Question) -> bool:
    return sum(len(option.picks) for option in question.options) <= _MOST_OPEN


def _by_reason(option: Option) -> Iterator[tuple[str, list[Vote]]]:
    """Those who gave the same reason share a line."""
    votes: dict[str, list[Vote]] = {}
    for vote in option.picks:
        votes.setdefault(vote.reason, []).append(vote)
    yield from sorted(votes.items(), key=lambda pair: (not pair[0], -len(pair[1])))


def _endings(topic: Topic) -> list[tuple[_Ending, list[HandIn]]]:
    ((usual, count),) = Counter(folded(each.opening) for each in topic.hand_ins).most_common(1)
    is_usual = 2 * count > len(topic.hand_ins)
    alike: dict[_Ending, list[HandIn]] = {}
    for hand_in in topic.hand_ins:
        question = "" if is_usual and folded(hand_in.opening) == usual else hand_in.opening
        text = hand_in.conclusion.text if hand_in.conclusion else ""
        ending = _Ending(question, caveat(hand_in), has_the_lessons_words(hand_in), text)
        alike.setdefault(ending, []).append(hand_in)
    return sorted(alike.items(), key=lambda pair: -len(pair[1]))


def _tree(hand_in: HandIn) -> tuple[str, str]:
    view, notice = poster.view_for(hand_in.tree)
    title = summary(f"{hand_in.author}: {hand_in.document.heading}", 120)
    svg = poster.to_svg(view.warned(gap_lines(hand_in.document.gaps)), title, notice)
    return title, b64encode(svg.encode(errors="replace")).decode()
