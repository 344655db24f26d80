"""What a cell keeps: a picture where it changes the tree's shape, and otherwise a line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..engine import events as ev
from ..engine.doubts import Doubt, doubts_of
from ..engine.log import Past
from ..engine.nodes import Proposal, Thought
from ..engine.runs.results import subject_of
from ..engine.runs.trying import is_untried
from ..engine.steps import Confirm, Score
from ..engine.text import printable
from ..engine.tree import Tree
from ..page.built import Built, CellResult
from ..render.excerpt import excerpt
from ..render.exhibits import claim_words
from ..render.look import DARK, tags
from ..render.outline import to_text
from ..render.picture import picture
from ..render.prose import plain
from ..render.tests import STYLE as TEST_STYLE
from ..render.tests import test_html, tests_text
from ..render.view import Item, View, closed_up, is_plain, view_around, view_of

WIDGET = "application/vnd.jupyter.widget-view+json"
RUN_AGAIN = "Restart the kernel, and run all cells."
_TALLEST = 720
_ALARM = "color:#d9453a;font-weight:600"
_NEXT = ".jp-OutputArea-child:has(.stn-out)+.jp-OutputArea-child"
# Where no widget can load, Jupyter leaves a panel with a message and no element, and nbconvert an
# empty box. One copy serves a page, and each slows the browser. The companion has its own, so with
# that a line carries one only at the start of a tree.
BESIDE_A_WIDGET = (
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
    status: str = ""  # of a model's run
    tests: Sequence[Thought] = ()  # that the cell wrote or tried

    @property
    def words(self) -> str:
        parts = [self.status, *self.doubts, self.text, self.backing, tests_text(self.tests)]
        return "\n".join(filter(None, parts))

    def bundle(self, notes: Sequence[str] = (), hint: str = "") -> dict[str, str]:
        said = "".join(
            f'<p class="stn-note"><i>{plain(note)}</i></p>'
            for note in (*notes, self.status)
            if note
        )
        said += "".join(f'<div style="{_ALARM}">{plain(doubt)}</div>' for doubt in self.doubts)
        if self.views:
            image = picture(self.views[0], self.views[1:], _TALLEST)
            body, style = f'<div class="stn-picture">{image}</div>', BESIDE_A_WIDGET + _THEMED
        else:
            first, *rest = self.text.split("\n")
            lines = "".join(f"<br>{plain(line)}" for line in rest)
            body, style = f'<div class="stn-line">{_quiet(first)}{lines}</div>', BESIDE_A_WIDGET
        if self.backing:
            colour = f";{_ALARM}" if self.has_failed else ""
            body += f'<div style="font-size:12px{colour}">{plain(self.backing)}</div>'
        style = f"<style>{style}</style>" if self.is_styled else ""
        if self.tests:
            said = f"<style>{TEST_STYLE}</style>{''.join(map(test_html, self.tests))}{said}"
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


def mark_of(message: str) -> dict[str, str]:
    """For a cell that ran under another pick. It stays with the numbers, in any viewer."""
    style = "border-left:3px solid #d1620a;background:#d1620a22;padding:4px 10px;font-size:13px"
    html = (
        f'<div class="stn-behind tex2jax_ignore" style="{style}">{plain(message)} {RUN_AGAIN}</div>'
    )
    return {"text/plain": f"{printable(message)}\n", "text/html": html}


def _quiet(text: str) -> str:
    return f'<span style="opacity:.7;font-size:12px">{plain(text)}</span>'


def overview(tree: Tree, focus: Thought | None = None) -> Figure:
    whole = closed_up(view_of(tree, focus, budget=60))
    nearer = [view_of(tree, focus, budget, reach=5) for budget in (14, 9, 5, 1)]
    return Figure(to_text(whole), [whole, *nearer])


class Figures:
    """Draws the tree as it stands just after a cell. Going down the page is cheap."""

    def __init__(self) -> None:
        self.following: set[str] = set()  # the cells whose figures also depend on what is below
        self._past: Past | None = None

    def of(self, built: Built, result: CellResult) -> Figure | None:
        """None if the cell changed nothing in the session that it ends in."""
        session = built.session(result.session)
        steps = [each for each in result.steps if each.session == session.key and not each.error]
        events = session.history.events[steps[0].own.start : steps[-1].end] if steps else []
        if not (events := [event for event in events if not isinstance(event, ev.Flagged)]):
            is_asked = steps and steps[-1].request
            return Figure("The model has yet to answer this.") if is_asked else None
        if self._past is None or self._past.log is not session.history:
            self._past = Past(session.history)
        tree = self._past.at(steps[-1].end).tree
        written = dict.fromkeys(e.number for e in events if isinstance(e, ev.Wording) and e.test)
        tests = [t for t in map(tree.thoughts.get, written) if t and t.test]
        now = session.tree.thoughts  # a cell further down may have tried one, and shows it
        shown = [t for t in tests if not is_untried(t) or is_untried(now.get(t.number, t))]
        if tests and all(ev.subject(event) in written for event in events):
            figure = Figure(
                f"Thought {tests[-1].ref} is a test of {subject_of(tests[-1]).ref}.", tests=shown
            )
        else:
            standing = [test for test in shown if test.state != "revised"]
            figure = replace(_figure_of(events, tree, result), tests=standing)
        about = session.tree.thoughts.get(ev.subject(events[-1]) or 0)
        (self.following.add if tests else self.following.discard)(result.cell.id)
        if about and isinstance(events[-1], ev.Wording) and about.mode == "done":
            # A confirmation, a refutation or a new pick may come further down.
            doubts = [f"In doubt. {printable(doubt.text)}" for doubt in doubts_of(about)[:5]]
            views = [replace(view, doubts=_doubts_in(view, session.tree)) for view in figure.views]
            text = to_text(views[0]) if views else figure.text
            figure = replace(figure, text=text, doubts=doubts, views=views)
            self.following.add(result.cell.id)
        elif about and events[-1].via == "model" and about.is_open:
            figure = replace(figure, status=f"Paused for your pick on thought {about.ref}.")
            self.following.add(result.cell.id)
        return figure


def _doubts_in(view: View, whole: Tree) -> dict[Item, list[Doubt]]:
    now = ((item, whole.thoughts.get(int(item.ref))) for item in view.doubts)
    return {item: doubts_of(thought) for item, thought in now if thought}


def _figure_of(events: Sequence[ev.Event], tree: Tree, result: CellResult) -> Figure:
    about = tree.thoughts.get(ev.subject(events[-1]) or 0)
    if isinstance(events[-1], ev.Undid):
        return Figure("Delete this cell to bring that step back.")
    if about is None or sum(isinstance(event, ev.Wording) for event in events) > 1:
        return overview(tree, about)
    is_new = any(isinstance(e, ev.Wording) and e.number == about.number for e in events)
    figure = _figure_about(about, tree, result, is_new, len(events))
    if not is_new:
        return figure
    has_failed = about.claim is not None and not about.claim.holds
    return replace(figure, backing=_backing(about), has_failed=has_failed)


def _figure_about(
    about: Thought, tree: Tree, result: CellResult, is_new: bool, events: int
) -> Figure:
    steps = [each.step for each in result.steps]
    if is_new and about.mode == "done":
        return overview(tree, about)
    if is_new and events == 1 and is_plain(about):
        is_filled_in = any(getattr(step, "source", None) for step in steps)
        is_styled = not (result.cell.is_listed and about.parents)
        return Figure(_where(about, is_filled_in), is_styled=is_styled)
    if any(isinstance(step, Confirm) for step in steps):
        if "old-pick" in about.caveats:
            return Figure(
                f"This confirmed thought {about.ref} under another pick, or in other words."
            )
        return Figure(f"Confirmation of thought {about.ref}, “{excerpt(about.text, 48)}”")
    if about.criteria and all(isinstance(step, Score) for step in steps):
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
    if change := thought.caveats.get("old-answer"):
        parts.append(change)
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
