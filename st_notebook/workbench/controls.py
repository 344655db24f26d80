"""What each click in the workbench does."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.grammar.flags import literal
from ..engine.nodes import Node, Thought
from ..engine.refs import find_question
from ..engine.runs.code import code_in
from ..engine.runs.plans import Act, Errand
from ..engine.runs.trying import test_at
from ..engine.text import checked, summary
from ..files.exports import rendered
from ..mcp.inbox import Agent
from ..model.run import runs_of, shown_run
from ..page.actions import AskModel, Edit, KeepOption, Sources, TryTest
from ..page.drafts import new_cell
from ..page.records import Basis
from ..page.steps import More, target_of
from ..storage.session_log import SessionLog
from .deciding import decider_for
from .frames import Data, option_text, view_key
from .search import matches
from .viewpoint import Viewpoint

_EDIT = ("cell", "source", "was", "after", "before", "run")  # what the companion is told of one
_MOST_MATCHES = 200


def as_sent(edits: Iterable[Edit]) -> list[Data]:
    return [{name: getattr(edit, name) for name in _EDIT} for edit in edits]


@dataclass(slots=True)
class Host:
    """What the notebook around a workbench adds to it."""

    panel: Callable[[], Data] = dict
    send: Callable[[SessionLog, Errand], object] | None = None
    resume: Callable[[SessionLog], object] | None = None
    basis: Callable[[Node, ev.Plan | None], Basis] | None = None  # of a request about that node
    again: Callable[[SessionLog, Thought], object] | None = None
    switch: Callable[..., object] | None = None
    clicked: Callable[[], object] | None = None  # a person has used the session on show
    painted: Callable[[], object] | None = None


class Controls:
    """Each `do_` method is a command. Its result goes back to the browser."""

    def __init__(self, log: SessionLog, host: Host) -> None:
        self.log, self._host = log, host
        self.looking = Viewpoint(log.history)
        self._decider = decider_for(log)

    def run(
        self, command: str, session: str, arguments: Data, sources: Sources | None = None
    ) -> tuple[Any, list[Data]]:
        """The result, and edits for the companion, which gave us the page's `sources`."""
        log = self.log
        if command == "switch" and self._host.switch:
            return self._host.switch(**arguments), []
        if session != view_key(log):
            raise ThinkError("The view moved to another session just then. Look again.")
        if self._host.clicked:
            self._host.clicked()
        with log.lock:
            decider = self._decider
            decider.sources, decider.cells = sources, []
            result = getattr(self, f"do_{command}")(**arguments)
            return result, as_sent(decider.cells)

    def panel(self) -> Data:
        return self._decider.panel()

    # Deciding

    def do_pick(self, options: list[dict[str, str]], reason: str, ref: str = "") -> str | None:
        """A queued click may arrive after its list was edited, so it says what it saw.

        With no options, it picks none of those of the question `ref`.
        """
        log = self.log
        log.sync()
        picks = [log.tree.proposal(option["ref"]) for option in options]
        if [option_text(pick) for pick in picks] != [option["text"] for option in options]:
            raise ThinkError("The options changed before your click arrived. Pick again.")
        question = picks[0].thought if picks else find_question(log.tree, ref)
        self._decider.pick(question, picks, reason)
        return log.picked(question) if isinstance(log, Agent) else None

    def do_offer(self, ref: str, text: str, reason: str) -> None:
        """Adds the person's own option, and picks it."""
        self._decider.offer(find_question(self.log.tree, ref), text, reason)

    def do_keep(self, ref: str) -> str:
        return self._decider.act(
            KeepOption(question=find_question(self.log.tree, ref).number)
        ).message

    def do_confirm(self, ref: str) -> None:
        self._decider.confirm(self.log.tree.node(ref).thought)

    def do_undo(self) -> None:
        self._go_to_the_present()
        self._decider.undo()

    def do_redo(self) -> None:
        self._go_to_the_present()
        self._decider.redo()

    def _go_to_the_present(self) -> None:
        if self.looking.step is not None:
            raise ThinkError("You are looking at an earlier step. Go back to the latest first.")
        self.looking.follow()

    def do_accept(self) -> None:
        self._decider.accept()

    def do_write(self, ref: str, way: str) -> Data:
        """The start of a cell, for the person to finish."""
        if (page := self.log.on_page) is None:
            raise ThinkError("This session is not a notebook's, so no cell can add to it.")
        session = page.built.session(page.key)
        node = session.tree.node(ref) if ref else None
        line, after = new_cell(session, node, way, anywhere=self._decider.sources is not None)
        self.looking.selected = ""
        return {"line": line, "after": after}

    def do_waive(self, ref: str) -> str:
        self.log.add(ev.Waived(thought=int(ref), author=self.log.author, via="click"))
        return "The agent will choose."

    def do_say(self, text: str) -> None:
        self.log.say(text)

    # The model

    def do_stop(self) -> None:
        for run in runs_of(self.log):
            run.stop()

    def do_resume(self) -> None:
        if self._host.resume:
            self._host.resume(self.log)
        elif run := shown_run(self.log):
            run.resume()

    def do_errand(self, act: Act | Literal["again"], ref: str, hint: str, table: str = "") -> None:
        """A cell that is written for it sends its own request. A test may be given a `table`."""
        log, host, page = self.log, self._host, self.log.on_page
        if not (page and host.send and host.basis and host.again):
            return
        node, hint = target_of(log.tree, More(ref=ref, act=act)), checked(hint, "The hint").strip()
        before = [*page.built.session(page.key).requests]
        plan = ev.Plan("test", variables=(table,)) if table.isidentifier() else None
        if act != "again" and (errand := Errand(act, node.ref, hint, plan)) in before:
            host.send(log, errand)
        elif not self._decider.act(
            AskModel(ref=ref, act=act, hint=hint, basis=host.basis(node, plan), plan=plan)
        ).cells:
            for errand in [e for e in page.built.session(page.key).requests if e not in before]:
                host.send(log, errand)
            if act == "again":
                host.again(log, node.thought)

    def do_try(self, ref: str, saw: str) -> None:
        self._decider.act(TryTest(ref=ref, saw=saw))

    def do_insert(self, ref: str) -> Data:
        """A test's code, for a cell that nobody but the person will run."""
        test, page = test_at(self.log.tree, ref), self.log.on_page
        note = (
            f"# {summary(test.author, 60)} wrote this. Run All runs it, unconfined, like any cell."
        )
        after = page.built.session(page.key).last_step.cell if page else ""
        return {"line": f"{note}\n{code_in(test.text)}", "after": after}

    @property
    def _last_cell(self) -> str:
        return ["", *(self._decider.sources or ())][-1]

    def do_investigate(self, table: str) -> Data:
        given = f" --with {table}" if table.isidentifier() else ""
        last = self._last_cell
        return {"line": f"%%think --auto investigate{given}", "after": last}

    def do_review(self, hint: str) -> None:
        """It goes last, since it reads what is above it."""
        line = f"%think review {hint and literal(checked(hint, 'The hint'), prose=True)}".rstrip()
        if not (last := self._last_cell):
            raise ThinkError(f"No cell can be written here. Run this in a new one: {line}")
        self._decider.cells = [Edit(os.urandom(4).hex(), line, after=last)]

    # Looking

    def do_select(self, ref: str) -> None:
        self.looking.select(ref)

    def do_open(self, ref: str) -> None:
        self.looking.open(ref)

    def do_fold(self, ref: str) -> None:
        self.looking.fold(ref)

    def do_step(self, step: int) -> None:
        self.looking.go_to_step(step)

    def do_cards(self, wanted: bool | None) -> None:
        self.looking.cards = wanted

    def do_latest(self) -> None:
        self.looking.follow()

    def do_search(self, query: str) -> Data:
        refs = matches(self.looking.tree, query)
        return {"refs": refs[:_MOST_MATCHES], "count": len(refs)}

    def do_download(self, extension: str) -> bytes:
        return rendered(self.log.for_export(), extension)
