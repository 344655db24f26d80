"""Reviews on a live page: asking for one, and keeping each on show true to the code above it."""

import json
from collections.abc import Sequence
from concurrent.futures import wait
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ..engine.codec import parse_json, validated
from ..engine.errors import ThinkError
from ..engine.events import as_data
from ..engine.identity import digest
from ..engine.runs.moves import Answer
from ..files.keys import masked_so_far
from ..model import Model
from ..model.exchange import Exchange, Requests, in_background
from ..model.sampling import count_tokens
from ..model.settings import backends_of
from ..model.situation import described
from ..model.transcript import charge
from ..model.work import basis_of
from ..page import roads
from ..page.forking import AS_WRITTEN, Review
from ..page.records import Answered, CellRecord, PickRead
from ..page.steps import Ask
from ..render.prose import plain
from .editor import Editor
from .host import in_notebook
from .outputs import Display
from .page_session import PageSession
from .sent import cells_to_send
from .topics import NO_MODEL
from .what_ifs import WhatIfs

if TYPE_CHECKING:
    from .findings import Findings

_PAUSE, _DRAFT = 0.25, 700  # seconds between words of progress, and characters shown


class Reviews:
    def __init__(self, editor: Editor, what_ifs: WhatIfs) -> None:
        self._editor, self._what_ifs = editor, what_ifs
        self._shown: dict[str, Findings] = {}  # by cell
        self._accepted: dict[str, str] = {}  # by each fork's name, the cell that was rewritten

    def run(self, model: Model | None, hint: str, variables: dict[str, Any]) -> "Findings":
        """A cell keeps its answer whatever becomes of the code, so Run All asks nothing."""
        from .findings import Findings

        page, display = self._editor.page, Display({})
        with page.lock:
            log, (above, _, notes) = page.current(), self._what_ifs.cells_above()
            code = [cell.source for cell in cells_to_send(above)]
            basis = basis_of(model, variables | {"": digest(*code)})
            log.ask(Ask(gist=digest("review", hint, *variables)), basis)
            key = page.here().cells[-1].steps[-1].entries[-1]
            known = log.journal.answers.get(key)
        if known is None:
            if model is None:
                raise ThinkError(NO_MODEL)
            about = [*described(variables), *([f"Bear in mind: {hint}"] if hint else [])]
            found = _asked(model, log, code, about, display)
            answer = Answer(author=model.name, text=json.dumps(found, default=as_data))
            with page.lock:
                log.remember(known := Answered(key=key, answer=answer, basis=basis))
                page.changed.add(page.touch().id)
        else:
            since = "" if known.basis.data == basis.data else ", from before the code changed"
            notes.append(f"This answer is remembered{since}. For another, use another cell.")
        found = validated(Review, parse_json(known.answer.text))
        with page.lock:
            if old := self._shown.pop(cell := page.touch().id, None):
                old.close()
            shown = self._shown[cell] = Findings(
                self._editor,
                self._what_ifs,
                found,
                known.answer.author,
                above,
                notes,
                self._accepted,
            )
        shown.show(display)
        return shown

    def keep_up(self) -> None:
        """Call it with the page's lock, whenever a cell may have changed."""
        for shown in self._shown.values():
            shown.keep_up()
        self._notice_new_picks()

    def _notice_new_picks(self) -> None:
        """Code that ran before its fork was accepted took the first option, though it read none."""
        page = self._editor.page
        questions = roads.questions_in(page.built) if self._accepted else {}
        for name in questions.keys() & self._accepted:
            session, question = questions[name]
            if question.choice and question.choice.labels != (AS_WRITTEN,):
                cell, read = self._accepted.pop(name), PickRead(name, (AS_WRITTEN,), session)
                page.reads.note(read, cell, page.order)
                if cell in page.order.listed:
                    known = page.order.get(cell) or CellRecord(cell, is_listed=True)
                    page.order.put(replace(known, under=(*known.under, read)))
                    page.rebuild()

    def close(self) -> None:
        for shown in self._shown.values():
            shown.close()


def _asked(
    model: Model, log: PageSession, sources: Sequence[str], about: list[str], display: Display
) -> Review:
    from ..model.reviewing import review

    def meter(exchange: Exchange) -> None:
        count_tokens(model, exchange)
        charge(log, exchange, 0)

    requests, exchanges = Requests(meter, model.max_tokens), list[Exchange]()
    future = in_background(
        partial(review, backends_of(model)[0], sources, about, requests, exchanges)
    )
    try:
        while not wait([future], _PAUSE).done:
            if in_notebook() and exchanges:
                _show_progress(display, exchanges[-1])
        return future.result()
    except KeyboardInterrupt:
        raise ThinkError("Interrupted, before the model had answered.") from None
    finally:
        requests.stop()
        if display.id:
            display.bundle = {"text/plain": ""}
            display.send()


def _show_progress(display: Display, exchange: Exchange) -> None:
    words = exchange.status or f"{exchange.who} is reading the code. To stop, interrupt the cell."
    draft = masked_so_far(exchange.text, *exchange.secrets)[-_DRAFT:]
    html = f"<progress></progress> <small>{plain(words)}</small><pre>{plain(draft)}</pre>"
    display.bundle = {"text/plain": words, "text/html": f'<div class="tex2jax_ignore">{html}</div>'}
    display.send()
