"""A comparison as HTML: a page to project, with every tree a click away. It has no script."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..engine.errors import ThinkError
from ..engine.text import plural, summary
from ..files import stamps
from ..files.account import gap_lines
from ..files.page import HEAD
from ..render import poster
from ..render.excerpt import excerpt_html
from ..render.prose import plain
from .hand_ins import HandIn
from .lineup import Option, Question, by_topic
from .reports import Comparison, as_csv, caveat, only_some

_STYLE = Path(__file__).with_name("slides.css")
_MOST_OPEN = 4  # reasons that show before a click
_SOURCE = stamps.Source.of("", "\0comparison")
Links = Mapping[HandIn, str]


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
    trees = "".join(_tree(hand_in, id) for hand_in, id in links.items())
    return f"""<!doctype html>
<html lang="en" class="stn-projected">
{HEAD}
<title>{comparison.heading}</title>
{as_html(comparison, links)}{trees}
</html>
"""


def as_html(comparison: Comparison, links: Links) -> str:
    """With no `links`, it suits a notebook's output."""
    changed = comparison.changes()
    parts = [f"<h1>{plain(changed[0] if changed else comparison.heading)}</h1>"]
    parts += [f'<p class="problem">{plain(problem)}</p>' for problem in comparison.left_out[:3]]
    if rest := comparison.left_out[3:] + comparison.notes:
        more = "".join(f'<p class="problem">{plain(problem)}</p>' for problem in rest)
        count = plural(len(rest), "note")
        parts.append(f"<details><summary><small>{count}</small></summary>{more}</details>")
    if changed:
        for heading, lines in changed[1]:
            items = "".join(f'<li dir="auto">{plain(line)}</li>' for line in lines)
            parts.append(f'<section><h2 dir="auto">{plain(heading)}</h2><ul>{items}</ul></section>')
    else:
        parts += [_question(question, links) for question in comparison.questions]
    parts += _conclusions(comparison, links) if links or not changed else ()
    classes = "stn-compare" if links else "stn-compare tex2jax_ignore mathjax_ignore"
    return (
        f'<style>{_STYLE.read_text("utf-8")}</style><div class="{classes}">{"".join(parts)}</div>'
    )


def _name(hand_in: HandIn, links: Links, name: str = "") -> str:
    name = f"<bdi>{plain(summary(name or hand_in.author, 60))}</bdi>"
    return f'<a href="#{links[hand_in]}">{name}</a>' if links else f"<b>{name}</b>"


def _question(question: Question, links: Links) -> str:
    options, rest = question.shortlist()
    rows = [_option(question, option, links) for option in options]
    if rest:
        rows.append(f'<p class="soft">{rest}</p>')
    if question.undecided:
        names = ", ".join(_name(hand_in, links) for hand_in in question.undecided)
        rows.append(f'<p class="soft">No pick: {names}</p>')
    count = f"<small>{plain(question.about)}</small>"
    heading = f'<h2 dir="auto">{excerpt_html(question.text, 300)} {count}</h2>'
    return f"<section>{heading}{''.join(rows)}</section>"


def _option(question: Question, option: Option, links: Links) -> str:
    """Those who gave the same reason share a line."""
    by_reason: dict[str, list[str]] = {}
    for vote in option.picks:
        by_reason.setdefault(vote.reason, []).append(_name(vote.hand_in, links, vote.author))
    items = [
        f"<li>{f'<q dir=auto>{plain(reason)}</q>' if reason else '<i>No reason</i>'} "
        f"<span>{', '.join(names)}</span></li>"
        for reason, names in sorted(
            by_reason.items(), key=lambda pair: (not pair[0], -len(pair[1]))
        )
    ]
    note, share = only_some(question, option), len(option.picks) / len(question.asked_by)
    row = (
        f'<span class="label" dir="auto">{excerpt_html(option.label, 80)}'
        f"{note and f' <small>{plain(note)}</small>'}</span>"
        f'<span class="bar"><i style="width:{share:.1%}"></i></span><b>{len(option.picks)}</b>'
    )
    if not items:
        return f'<div class="option soft">{row}</div>'
    opened = " open" if sum(len(each.picks) for each in question.options) <= _MOST_OPEN else ""
    reasons = f"<ul>{''.join(items)}</ul>"
    return f'<details{opened}><summary class="option">{row}</summary>{reasons}</details>'


def _conclusions(comparison: Comparison, links: Links) -> Iterator[str]:
    for group in by_topic(comparison.hand_ins):
        alike: dict[tuple[str, str], list[str]] = {}
        for hand_in in group:
            said = caveat(hand_in), hand_in.conclusion.text if hand_in.conclusion else ""
            alike.setdefault(said, []).append(_name(hand_in, links))
        items = "".join(
            f"<li>{doubt and f'<em>{doubt}.</em> '}"
            f"{text and f'<q dir=auto>{excerpt_html(text, 600)}</q>'} "
            f"<span>{', '.join(names)}</span></li>"
            for (doubt, text), names in sorted(alike.items(), key=lambda pair: -len(pair[1]))
        )
        heading = plain(group[0].document.heading)
        yield f'<section><h2 dir="auto">Conclusions: {heading}</h2><ul>{items}</ul></section>'


def _tree(hand_in: HandIn, id: str) -> str:
    """Shown over the page while it is the link's target. A target that is nowhere closes it."""
    view, notice = poster.view_for(hand_in.tree)
    title = summary(f"{hand_in.author}: {hand_in.document.heading}", 120)
    view = view.warned(gap_lines(hand_in.document.gaps))
    data = b64encode(poster.to_svg(view, title, notice).encode(errors="replace")).decode()
    return (
        f'<div class="stn-tree" id="{id}"><a href="#closed">Close</a>'
        f'<img alt="{plain(title)}" loading="lazy" src="data:image/svg+xml;base64,{data}"></div>'
    )
