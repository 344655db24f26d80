"""The what-ifs on a live page: what each runs, how it shows, and when it goes stale."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import psutil
from IPython.core.getipython import get_ipython

from ..engine.errors import ThinkError, quoted
from ..engine.roads.result import Labels, Result, packed
from ..engine.runs.results import has_run
from ..page import roads, typed
from ..page.actions import Edit, PickOptions, Sources
from ..page.steps import Tried
from ..render.prose import plain
from ..render.roads import STALE, as_text, for_a_notebook
from ..whatif import rounds
from ..whatif.job import Asked, Cell, Job, remembered
from ..whatif.rounds import OwnRoadError
from ..whatif.running import Supervised
from .dock import view_of_widget
from .editor import Editor
from .figures import BESIDE_A_WIDGET
from .host import in_notebook
from .outputs import Display

_AS_RUN = "We can't see the page, so this took the cells as they last ran in this kernel."
_TESTS = "A model's tests were not run again, so each road has the verdicts of your own."


@dataclass(slots=True)
class _Shown:
    step: Tried
    result: Result
    display: Display
    view: Any
    is_stale: bool = False


def _bundle(result: Result, is_stale: bool = False) -> dict[str, str]:
    html = for_a_notebook(result, is_stale, BESIDE_A_WIDGET)
    return {"text/plain": as_text(result, is_stale), "text/html": html}


class _Progress:
    def __init__(self) -> None:
        self.display = Display({})

    def __call__(self, done: int, total: int, seconds: float | None) -> None:
        if in_notebook():
            words = rounds.progress_words(done, total, seconds)
            amount = "" if seconds is None else f' value="{done}" max="{total}"'
            html = f"<progress{amount}></progress> <small>{plain(words)}</small>"
            self.display.bundle = {"text/plain": words, "text/html": html}
            self.display.send()

    def clear(self) -> None:
        if self.display.id:
            self.display.bundle = {"text/plain": ""}
            self.display.send()


class WhatIfs:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._shown: list[_Shown] = []
        self._marks: dict[str, str] = {}  # under those that an earlier kernel ran
        self._told = ""  # the browser that has those
        self._marks_as_run: dict[str, tuple[int, int | None]] = {}  # by cell, with no companion

    # Running

    def cells_above(self) -> tuple[list[Cell], int, list[str]]:
        """Those above the running one, with its own number, and any note on how they were found."""
        editor, page = self._editor, self._editor.page
        with page.lock:
            run, view = page.touch(), editor.running and editor.running.view
            if view and run.cell.is_listed and "above" in view and editor.companion:
                rewritten = editor.companion.as_rewritten
                above = [Cell(n, id, rewritten(id, s, view), ok) for n, id, s, ok in view["above"]]
                page.order.texts.update((cell.id or "", cell.source) for cell in above[:-1])
                return above[:-1], above[-1].number, []
            mark = self._marks_as_run[run.id] = editor.as_run.mark()
            failed = ", ".join(str(cell.number) for cell in editor.as_run.at(mark, failed=True))
            note = _AS_RUN + (failed and f" It left out those that raised: {failed}.")
            return editor.as_run.at(mark), editor.running.number if editor.running else 0, [note]

    def job_for(self, cells: Iterable[Cell], asked: Asked) -> Job:
        page = self._editor.page
        return Job(
            cells=[cell for cell in cells if cell.source.strip()],
            folder=getattr(get_ipython(), "starting_dir", "") or os.getcwd(),
            asked=asked,
            notebook=page.storage.notebook,
            memory=remembered(map(page.saved_of, page.built.cells)),
        )

    def run(self, asked: Asked, names: Mapping[str, Any]) -> Result:
        page = self._editor.page
        with page.lock:
            above, number, notes = self.cells_above()
            own = Cell(number, None, typed.above_a_what_if(page.touch().cell.source))
            job = self.job_for([*above, own], asked)
            numbers = roads.numbers_in(page.here()) | self._variables(asked, names)
            trees = (session.tree for session in page.here().sessions.values())
            is_tested = any(has_run(t) for tree in trees for t in tree.thoughts.values())
        progress = _Progress()
        try:
            done = rounds.run(
                job,
                lambda: Supervised(job, starting_environment()),
                numbers,
                progress,
                notes + [_TESTS] * is_tested,
            )
        except BaseException as error:
            progress.clear()
            if notes and isinstance(error, OwnRoadError):
                advice = "If that is not the page, restart the kernel and run all cells."
                raise ThinkError(f"{error} {notes[0]} {advice}") from None
            raise
        code = roads.digest_of_code(cell.source for cell in above)
        picks = tuple((question.key, question.pick) for question in done.result.questions)
        with page.lock:
            page.current().take(step := Tried(result=packed(done.result), code=code, picks=picks))
            page.rebuild()
            for session in page.sessions.values():
                session.announce([])  # so that each option says what picking it would do
        self._show(step, done, progress.display)
        return done.result

    def _variables(self, asked: Asked, names: Mapping[str, Any]) -> dict[str, list[str]]:
        """Those that `--show` names, unless a cell below may have given them other values."""
        page = self._editor.page
        own = page.order.listed.get(page.touch().id, 0)
        below = [text for id, text in page.ran.items() if page.order.listed.get(id, 0) > own]
        plain_names = (name for name in asked.show if isinstance(names.get(name), Real))
        kept = (name for name in plain_names if not any(name in text for text in below))
        return {f"--{name}": [f"{name} = {rounds.as_number(names[name])}"] for name in kept}

    def _show(self, step: Tried, done: rounds.Run, display: Display) -> None:
        if not in_notebook():
            print(as_text(done.result))
            return
        from ..workbench.roads import RoadsView  # a terminal never needs the widget libraries

        display.bundle = _bundle(done.result)
        display.send()
        view = RoadsView(done.result, done.tracebacks, self._take)
        self._shown.append(_Shown(step, done.result, display, view))
        Display(view_of_widget(view)).send()

    def _take(
        self, key: str, labels: Labels, reason: str, sources: Sources | None
    ) -> Sequence[Edit]:
        """One of a road's picks, as a click on it would make it."""
        page = self._editor.page
        with page.lock:
            if (found := roads.questions_in(page.built).get(key)) is None:
                raise ThinkError(f"The question {key} is no longer on the page.")
            session, question = found
            options = {option.label: option.ref for option in question.proposals}
            if gone := [label for label in labels if label not in options]:
                raise ThinkError(f"{key} no longer has the option {quoted(gone[0])}.")
            if roads.pick_of(question) == labels:
                return ()
            refs = tuple(options[label] for label in labels)
            action = PickOptions(question=question.number, options=refs, reason=reason)
            return page.session(session).act(action, sources).cells

    # Staleness

    def as_run_above(self, cell: str) -> list[Cell]:
        """With no companion, those that this cell took, as they have since run."""
        mark = self._marks_as_run.get(cell)
        return self._editor.as_run.at(mark) if mark else []

    def _code_above(self, cell: str) -> list[str] | None:
        """None while the companion has yet to say how a cell reads."""
        order = self._editor.page.order
        if cell in self._marks_as_run:
            return [each.source for each in self.as_run_above(cell)]
        above = [*order.listed][: order.listed.get(cell, 0)]
        return [order.texts[id] for id in above] if all(id in order.texts for id in above) else None

    def keep_up(self) -> None:
        """Call it with the page's lock, whenever a cell or a pick may have changed."""
        page, companion = self._editor.page, self._editor.companion
        tried = [each for session in page.built.sessions.values() for each in session.what_ifs]
        if not (tried or self._shown or self._marks):
            return
        stale = {
            step: cell
            for cell, step in tried
            if roads.is_stale(step, self._code_above(cell), page.built)
        }
        if page.stale != stale.keys():
            page.stale = {*stale}
            for session in page.sessions.values():
                session.announce([])
        for shown in [*self._shown]:
            if all(step is not shown.step for _, step in tried):
                if all(p.step is not shown.step for cell in page.order.known for p in cell.steps):
                    shown.view.close()
                    self._shown.remove(shown)
            elif shown.is_stale != (shown.step in stale):
                shown.is_stale = not shown.is_stale
                shown.display.bundle = _bundle(shown.result, shown.is_stale)
                shown.display.send()
                shown.view._paint(shown.is_stale)
        live = {shown.step for shown in self._shown}
        marks = {cell: STALE for step, cell in stale.items() if step not in live}
        if companion and (marks != self._marks or (marks and self._told != companion.who)):
            companion.send(marks=dict.fromkeys(self._marks, "") | marks)
            self._marks, self._told = marks, companion.who


def starting_environment() -> Mapping[str, str]:
    """As the kernel was started. Cells may have changed it since, under the page's own picks."""
    is_a_kernel = type(get_ipython()).__name__ != "InteractiveShell"
    return psutil.Process().environ() if is_a_kernel else os.environ
