"""What a cell keeps: a picture where it changes the tree's shape, and otherwise a line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..engine import events as ev
from ..engine.doubts import doubts_of
from ..engine.nodes import Proposal, Thought
from ..engine.steps import Confirm, Score
from ..engine.text import printable
from ..engine.tree import Tree
from ..page.cells import Cell
from ..page.ledger import PageSession
from ..render.excerpt import excerpt
from ..render.exhibits import claim_words
from ..render.look import DARK, tags
from ..render.outline import to_text
from ..render.picture import picture
from ..render.prose import plain
from ..render.view import View, closed_up, is_plain, view_around, view_of

WIDGET = "application/vnd.jupyter.widget-view+json"
_TALLEST = 720
_ALARM = "color:#d9453a;font-weight:600"
_NEXT = ".jp-OutputArea-child:has(.stn-out)+.jp-OutputArea-child"
# Where no widget can load, Jupyter leaves a panel with a message and no element, and nbconvert an
# empty box. One copy serves a page, and each slows the browser. The companion has its own, so with
# that a line carries one only at the start of a tree.
_STYLE = (
    f"{_NEXT}:has(>.lm-Panel):not(:has(>.lm-Panel>*)),"
    f"{_NEXT}:has([data-mime-type*=widget-view]):not(:has(.stn)),"
    f"{_NEXT}:has(pre:empty){{display:none}}"
)
_THEMED = f".stn-picture{{color-scheme:light}}{DARK} .stn-picture{{color-scheme:dark}}"


@dataclass(frozen=True, slots=True)
class Figure:
    """Use it with the log's lock held. Two with the same `words` look the same."""

    text: str
    views: Sequence[View] = ()  # the first that is small enough is drawn
    backing: str = ""  # a line on the claim and the evidence of the cell's thought
    doubts: Sequence[str] = ()  # of a conclusion, which come before all else
    is_styled: bool = True
    has_failed: bool = False  # that claim

    @property
    def words(self) -> str:
        return "\n".join(filter(None, [*self.doubts, self.text, self.backing]))

    def bundle(self, notes: Sequence[str] = (), hint: str = "") -> dict[str, str]:
        said = "".join(f'<p class="stn-note"><i>{plain(note)}</i></p>' for note in notes)
        said += "".join(f'<div style="{_ALARM}">{plain(doubt)}</div>' for doubt in self.doubts)
        if self.views:
            image = picture(self.views[0], self.views[1:], _TALLEST)
            body, style = f'<div class="stn-picture">{image}</div>', _STYLE + _THEMED
        else:
            first, *rest = self.text.split("\n")
            lines = "".join(f"<br>{plain(line)}" for line in rest)
            body, style = f'<div class="stn-line">{_quiet(first)}{lines}</div>', _STYLE
        if self.backing:
            colour = f";{_ALARM}" if self.has_failed else ""
            body += f'<div style="font-size:12px{colour}">{plain(self.backing)}</div>'
        style = f"<style>{style}</style>" * self.is_styled
        tip = hint and f'<div class="stn-line">{_quiet(hint)}</div>'
        classes = "stn-out tex2jax_ignore mathjax_ignore"
        return {
            "text/plain": "\n".join([*map(printable, notes), self.words]),
            "text/html": f'<div class="{classes}">{style}{said}{body}{tip}</div>',
        }


def alarm(problem: str) -> dict[str, str]:
    html = (
        f'<div class="stn-out tex2jax_ignore" role="alert" style="{_ALARM}">{plain(problem)}</div>'
    )
    return {"text/plain": printable(problem), "text/html": html}


def _quiet(text: str) -> str:
    return f'<span style="opacity:.7;font-size:12px">{plain(text)}</span>'


def overview(tree: Tree, focus: Thought | None = None) -> Figure:
    whole = closed_up(view_of(tree, focus, budget=60))
    nearer = [view_of(tree, focus, budget, reach=5) for budget in (14, 9, 5, 1)]
    return Figure(to_text(whole), [whole, *nearer])


def figure_of(log: PageSession, cell: Cell) -> Figure | None:
    """Of the tree as it stands just after this cell. None if the cell changed nothing there."""
    builder = log.builder
    results = [r for item in cell.items if (r := builder.results.get(item)) and not r.error]
    events = builder.log.events[results[0].own.start : results[-1].end] if results else []
    if not events:
        return None
    tree = builder.log_at(results[-1].end).tree
    about = tree.thoughts.get(ev.subject(events[-1]) or 0)
    wrote = sum(isinstance(event, ev.Wording) for event in events)
    if isinstance(events[-1], ev.Undid):
        return Figure("Delete this cell to bring that step back.")
    if about is None or wrote > 1:
        return overview(tree, about)
    is_new = any(isinstance(e, ev.Wording) and e.number == about.number for e in events)
    figure = _figure_about(about, tree, cell, is_new, len(events))
    if not is_new:
        return figure
    has_failed = about.claim is not None and not about.claim.holds
    return replace(figure, backing=_backing(about), has_failed=has_failed)


def _figure_about(about: Thought, tree: Tree, cell: Cell, is_new: bool, events: int) -> Figure:
    if is_new and about.mode == "done":
        doubts = [f"In doubt. {printable(doubt.text)}" for doubt in doubts_of(about)[:5]]
        return replace(overview(tree, about), doubts=doubts)
    if is_new and events == 1 and is_plain(about):
        is_filled_in = any(getattr(item.step, "source", None) for item in cell.items)
        is_styled = not (cell.listed and about.parents)
        return Figure(_where(about, is_filled_in), is_styled=is_styled)
    if any(isinstance(item.step, Confirm) for item in cell.items):
        return Figure(f"Confirmation of thought {about.ref}, “{excerpt(about.text, 48)}”")
    if about.criteria and all(isinstance(item.step, Score) for item in cell.items):
        return Figure(f"Scored thought {about.ref}, “{excerpt(about.text, 48)}”")  # under its grid
    views = [closed_up(view_around(tree, about if is_new else about.question, is_new))]
    views += [view_of(tree, about, budget, reach=2) for budget in (5, 1)]
    for view in views:
        view.is_partial = True
    return Figure(to_text(views[0], 300), views)


def _backing(thought: Thought) -> str:
    parts = []
    if thought.claim:
        outcome, seen = claim_words(thought.claim)
        parts.append(f"{outcome}{seen and ': '}{seen}.")
    if thought.evidence:
        parts.append(f"Evidence kept: {', '.join(thought.evidence)}.")
    return printable(" ".join(parts))


def _where(thought: Thought, is_filled_in: bool) -> str:
    """Text that `--format` filled in is shown too, since the cell doesn't show it."""
    place = "the start"
    if thought.parents:
        parent = thought.parents[0]
        words = parent.label if isinstance(parent, Proposal) else parent.text
        place = f"follows {parent.ref}, “{excerpt(words, 48)}”"
    name = [excerpt(thought.name, 20)] if thought.name else []
    line = " · ".join(
        [
            f"Thought {thought.ref}",
            *name,
            place,
            *(t for t in tags(thought) if not t.startswith("claim ")),
        ]
    )
    return f"{line}\n{excerpt(thought.text, 240)}" if is_filled_in else line
