"""One review's findings: trying each, accepting it, and taking that back.

A trial counts only for the code that it ran. Accept writes only the options that it has seen run.
"""

import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..engine.errors import ThinkError
from ..files.keys import blanked
from ..model.exchange import StoppedError, in_background
from ..page import roads, typed
from ..page.actions import Edit, Edits
from ..page.forking import Finding, Fork, Review, Trial, answers_below, fork_of
from ..render import review as shown
from ..render.review import Card
from ..whatif.job import Asked, Cell
from ..whatif.verifying import Verifier
from .dock import view_of_widget
from .editor import Editor
from .figures import BESIDE_A_WIDGET
from .host import in_notebook
from .output import say
from .outputs import Display
from .what_ifs import WhatIfs, starting_environment

_ASKED_AGAIN = " It puts a pick above the model's answers, so the model will be asked those again."


class Findings:
    def __init__(
        self,
        editor: Editor,
        what_ifs: WhatIfs,
        review: Review,
        author: str,
        above: Sequence[Cell],
        notes: Sequence[str],
        accepted: dict[str, str],
    ) -> None:
        """`accepted` is given each fork's name, with the id of the cell that it rewrites."""
        self._accepted = accepted
        self._editor, self._page, self._what_ifs = editor, editor.page, what_ifs
        self._review, self._author, self._notes = review, author, [*notes, *review.notes]
        self._findings = {finding.name: finding for finding in review.findings}
        self._cell, self._above = self._page.touch().cell, above
        self._trials: dict[str, tuple[str, Trial]] = {}  # each with the digest of what it ran
        self._trying: dict[str, threading.Event] = {}  # each with what stops it
        self._undoing: dict[str, tuple[Edit, ...]] = {}
        self._parting: Edit | None = None  # a `%think new` that the forks need
        self._shows: dict[str, tuple[str, ...]] = {}  # the numbers that each was seen to move
        self._display, self._painted = Display({}), ""
        self._view: Any = None

    def _cells(self) -> list[Cell]:
        """Those above the review, as they now read."""
        order, known = self._page.order, {cell.id: cell for cell in self._above}
        if self._cell.is_listed and self._cell.id in order.listed:
            ids = [*order.listed][: order.listed[self._cell.id]]
            prose = {cell.id: cell.number - at for at, cell in enumerate(self._above, 1)}
            cells, others = [], 0  # how many of the cells above are not code
            for at, id in enumerate(ids, 1):
                old, others = known.get(id) or Cell(at, id, ""), prose.get(id, others)
                cells.append(
                    old._replace(number=at + others, source=order.texts.get(id, old.source))
                )
        else:
            cells = self._what_ifs.as_run_above(self._cell.id) or [*self._above]
        return [cell for cell in cells if cell.source.strip()]

    def _trial(self, name: str, cells: Sequence[Cell]) -> Trial | None:
        code, trial = self._trials.get(name, ("", None))
        return trial if code == _digest(cells) else None

    # Acts

    def try_all(self) -> None:
        """They share one plain run. A later trial makes its own, as the data may have changed."""
        cells, verifier = self._as_it_stands()
        for name in self._findings:
            self._try(name, cells, verifier, threading.Event())

    def start_trying(self, name: str) -> None:
        with self._page.lock:
            if self._fork(name, self._cells()) and name not in self._trying:
                stop = self._trying[name] = threading.Event()
                in_background(lambda: self._try(name, *self._as_it_stands(), stop))
                self._paint()

    def stop(self, name: str) -> None:
        self._trying.get(name, threading.Event()).set()

    def _as_it_stands(self) -> tuple[list[Cell], Verifier]:
        with self._page.lock:
            job = self._what_ifs.job_for(cells := self._cells(), Asked())
        return cells, Verifier(job, starting_environment())

    def _try(self, name: str, cells: Sequence[Cell], by: Verifier, stop: threading.Event) -> None:
        try:
            if fork := self._fork(name, cells):
                self._trials[name] = _digest(cells), by.trial(name, fork, stop.is_set)
        except StoppedError:
            pass
        except ThinkError as error:
            self._trials[name] = _digest(cells), Trial(str(error))
        finally:
            with self._page.lock:
                self._trying.pop(name, None)
                self._paint()

    def _fork(self, name: str, cells: Sequence[Cell]) -> Fork | None:
        sources = [cell.source for cell in cells]
        return None if _is_accepted(name, cells) else fork_of(self._findings[name], sources)

    def accept(self, name: str, can_write: bool) -> Sequence[Edit] | list[str]:
        """Edits for the companion or, with none, the cells to paste."""
        with self._page.lock:
            trial = self._trial(name, cells := self._cells())
            if trial is None or trial.problem:
                raise ThinkError(
                    "Only an edit that has been verified on this code can be accepted."
                )
            fork = fork_of(_verified(self._findings[name], trial), [cell.source for cell in cells])
            if fork is None:
                raise ThinkError("That code has just changed. Look again.")
            old, parted = cells[fork.cell], []
            self._accepted[name], self._shows[name] = old.id or "", trial.moved
            if not (can_write and old.id and self._cell.is_listed):
                return [*fork.new_cells, fork.source]
            new = [Edit(os.urandom(4).hex(), its, before=old.id) for its in fork.new_cells]
            if parting := self._answers_below(old)[1]:
                parted = [Edit(os.urandom(4).hex(), "%think new", before=parting)]
                self._parting = Edit(parted[0].cell, None, parted[0].source)
            edits = (*new, *parted, Edit(old.id, fork.source, old.source, run=False))
            self._undoing[name] = (
                *(Edit(edit.cell, None, edit.source) for edit in new[-2:]),
                Edit(old.id, old.source, fork.source, run=False),
            )
            # It gives today's numbers, so the other trials still hold.
            after = [*_once_edited(cells, edits)]
            for other in (other for other in [*self._trials] if self._trial(other, cells)):
                self._trials[other] = roads.digest_of_code(after), self._trials[other][1]
            self._page.current().apply(Edits(edits))
            return edits

    def _answers_below(self, cell: Cell) -> tuple[bool, str | None]:
        order = self._page.order
        ids, at = [*order.listed], order.listed.get(cell.id or "", len(order.listed))
        are_there, parting = answers_below([order.texts.get(id, "") for id in ids], at)
        return are_there, None if parting is None else ids[parting]

    def take_back(self, name: str) -> Sequence[Edit]:
        with self._page.lock:
            if not (edits := self._way_back(name)):
                raise ThinkError("Its cells have changed since, so nothing was written.")
            del self._undoing[name]
            self._accepted.pop(name, None)
            self._page.current().apply(Edits(edits))
            return edits

    def _way_back(self, name: str) -> tuple[Edit, ...]:
        """Nothing, once that would undo anything else. A new pick goes with its question."""
        order, edits = self._page.order, []
        last = [self._parting] if self._parting and [*self._undoing] == [name] else []
        for edit in (*self._undoing.get(name, ()), *last):
            now = order.texts.get(edit.cell, edit.was) if edit.cell in order.listed else None
            lines = (now or "").strip().split("\n")
            if edit.source is None and all(x.startswith(f"%think pick {name}.") for x in lines):
                edits.append(replace(edit, was=now))
            elif now == edit.was:
                edits.append(edit)
            elif edit is not self._parting:
                return ()
        return tuple(edits)

    # Showing

    def _card(self, finding: Finding, cells: Sequence[Cell]) -> tuple[Card, list[str]]:
        """With the commands that it offers."""
        name, trial = finding.name, self._trial(finding.name, cells)
        if _is_accepted(name, cells):
            numbers = " ".join(self._shows.get(name) or ["EXPR"])
            said = f"Accepted. %think whatif --over {name} --show {numbers} runs its options."
            offered = {"again": name in self._undoing, "back": self._way_back(name)}
            return Card(name, finding.question, said, "good"), [*filter(offered.get, offered)]
        sources = [cell.source for cell in cells]
        if (whole := fork_of(finding, sources)) is None:
            return Card(name, finding.question, "The line that this was about has changed."), []
        is_sound = trial is not None and not trial.problem
        fork = (
            fork_of(_verified(finding, trial), sources) if trial and is_sound else None
        ) or whole
        old = cells[fork.cell]
        options = (
            trial.options if trial and trial.options else [(n, None, "") for n in whole.labels]
        )
        if name in self._trying:
            said, tone, commands = "Running its roads…", "", ["stop"]
        elif trial is None:
            said, tone, commands = "Not verified. Nothing has run.", "", ["try"]
        elif trial.problem:
            said, tone, commands = f"Not verified. {trial.problem}", "bad", ["try"]
        else:
            dropped = " The options that fail are left out." * (fork.labels != whole.labels)
            lost = _ASKED_AGAIN * (self._answers_below(old) == (True, None))
            said, tone, commands = f"Verified.{dropped}{lost}", "good", ["accept"]
        card = Card(
            name,
            finding.question,
            said,
            tone,
            old.number,
            blanked(old.source),
            blanked(fork.source),
            options,
        )
        return card, commands

    def _paint(self) -> str:
        cells = self._cells()
        self._painted, pairs = (
            _digest(cells),
            [self._card(f, cells) for f in self._findings.values()],
        )
        head = shown.head_html(self._author, len(pairs), self._notes, self._review.sent)
        htmls = [shown.card_html(card) for card, _ in pairs]
        lines = [shown.headline(self._author, len(pairs)), *self._notes]
        text = "\n\n".join([*lines, *(shown.card_text(card) for card, _ in pairs)])
        if self._view:
            html = shown.for_a_notebook(
                "<hr>".join([head, *htmls]), "stn-out stn-line", BESIDE_A_WIDGET
            )
            self._display.bundle = {"text/plain": text, "text/html": html}
            self._display.send()
            cards = zip(pairs, htmls, strict=True)
            self._view.paint(head, [(card.name, html, its) for (card, its), html in cards])
        return text

    def show(self, display: Display) -> None:
        with self._page.lock:
            if in_notebook():
                from ..workbench.review import ReviewView  # a terminal needs no widget libraries

                self._display, self._view = display, ReviewView(self)
                self._paint()
                Display(view_of_widget(self._view)).send()

    def say(self) -> None:
        """For a terminal, once all is done."""
        if not self._view:
            say(f"{self._paint()}\n\nThe code that was sent:\n\n{self._review.sent}")

    def keep_up(self) -> None:
        if self._view and self._painted != _digest(self._cells()):
            self._paint()

    def close(self) -> None:
        for stop in [*self._trying.values()]:
            stop.set()
        if view := self._view:
            self._view = None
            view.close()


def _digest(cells: Sequence[Cell]) -> str:
    return roads.digest_of_code(cell.source for cell in cells)


def _once_edited(cells: Sequence[Cell], edits: Sequence[Edit]) -> Iterator[str]:
    for cell in cells:
        yield from (edit.source or "" for edit in edits if edit.before == cell.id)
        yield next((edit.source or "" for edit in edits if edit.cell == cell.id), cell.source)


def _is_accepted(name: str, cells: Sequence[Cell]) -> bool:
    return any(name in typed.names_read(cell.source) for cell in cells)


def _verified(finding: Finding, trial: Trial) -> Finding:
    pairs = zip(finding.others, trial.options[1:], strict=True)
    kept = ((option.label, code) for (_, code), option in pairs if option.has_run)
    return replace(finding, others=tuple(kept))
