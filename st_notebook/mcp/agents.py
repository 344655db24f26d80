"""The sessions that a server keeps for its agents, and waiting for a person's pick.

What a person has done counts as told in the same breath as the reply that holds it: nothing is
awaited in between. So a call that waits holds no news. Any that there is ends the wait, and a call
that is cancelled, or whose client has left, has told nothing.
"""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..engine import events as ev
from ..engine.errors import ThinkError, quoted
from ..engine.nodes import Thought
from ..engine.tool.arguments import read_call
from ..engine.tool.replies import decision_of, feedback_of, proposals_of
from ..engine.tree import Tree
from ..storage.database import Unavailable
from ..storage.presence import Server, presence_of
from ..storage.session_log import SessionLog, new_header
from ..storage.store import Store
from .callers import AMBIGUOUS, Caller, Chain, Chains, Form
from .forms import event_for, form_for

WAIT_SECONDS = 45.0  # the TypeScript client gives up on a call after 60
_POLL_SECONDS = 0.05
_BETWEEN_CALLS = 120.0  # seconds that an agent may take from `pending` to `await_decision`
Reply = dict[str, Any]


class AnswerNeeded(Exception):  # noqa: N818 - it is a request, and no error
    """On the newer protocol a form is a reply, and the client calls again with the answer."""

    def __init__(self, form: Form) -> None:
        self.form, self.reply = form, Reply()


class Agents:
    def __init__(
        self, store: Store, strict: bool = False, wait: float = WAIT_SECONDS, patience: float = 600
    ) -> None:
        self._store, self._strict, self._wait, self._patience = store, strict, wait, patience
        self._folder = str(Path.cwd())
        self._chains, self._server = Chains(), Server(store)

    async def think(self, arguments: object, caller: Caller) -> Reply:
        call = read_call(arguments)
        wanted = call.given.get("sessionId")
        chain = self._named(wanted) if wanted else self._chains.joined_by(call, caller)
        if chain is None:
            if self._strict and AMBIGUOUS in call.warnings:
                raise ThinkError(AMBIGUOUS.message)
            header = new_header("", self._strict, kind="agent", folder=self._folder)
            chain = Chain(SessionLog(header, store=self._store))
        self._claim(chain)
        reply = chain.log.call(call, caller.name)
        self._chains.keep(chain, caller)
        if "decision" in reply:
            self._drop_question(chain)  # untold, or a watcher would see it wait, stop and wait
            return await self._decision(chain, caller, reply)
        if chain.asked[0]:
            self._stop_waiting(chain)
        return reply

    async def await_decision(self, arguments: Mapping[str, Any], caller: Caller) -> Reply:
        wanted = arguments.get("sessionId") or arguments.get("session_id")
        if not isinstance(wanted, str):
            raise ThinkError("sessionId is required: send the one from the pending reply.")
        chain = self._named(wanted.strip())
        self._chains.keep(chain, caller)
        return await self._decision(chain, caller, {"sessionId": chain.log.header.id})

    async def answered(self, reply: Reply, content: dict[str, Any] | None, caller: Caller) -> Reply:
        """Finishes the call that `AnswerNeeded` cut short. Its thought is already recorded."""
        chain = self._named(reply["sessionId"])
        _record(chain.log, int(reply.pop("question")), content)
        return await self._decision(chain, caller, reply)

    def _named(self, id: str) -> Chain:
        if id in self._chains.by_id:
            return self._chains.by_id[id]
        with suppress(ThinkError):
            header = self._store.find(id).header
            if header.id == id and header.kind == "agent":
                return Chain(SessionLog.stored(self._store, id))
        raise ThinkError(
            f"No session has the sessionId {quoted(id)}. Send one from an earlier reply, "
            "or leave it out to start a session."
        )

    def _claim(self, chain: Chain) -> None:
        """Before a thought is stored, since watchers take a session with no server to have gone."""
        id = chain.log.header.id
        with suppress(Unavailable):
            presence = presence_of(self._store, id)
            if presence is None or presence.server != self._server.id:
                self._server.tell(id)

    @staticmethod
    def _drop_question(chain: Chain) -> None:
        chain.asked, form, chain.form = (0, 0), chain.form, None
        if form:
            form.cancel()

    def _stop_waiting(self, chain: Chain) -> None:
        self._drop_question(chain)
        self._server.tell(chain.log.header.id)

    async def _decision(self, chain: Chain, caller: Caller, reply: Reply) -> Reply:
        log, number = chain.log, _delegated(chain.tree)
        if chain.asked[0] != number:
            chain.asked = number, time.time()
        try:
            attended = await self._wait_for(chain, caller, has_news="feedback" in reply)
        except AnswerNeeded as needed:
            needed.reply = reply | {"question": number}
            self._server.tell(log.header.id, *chain.asked, chain.asked[1] + self._patience)
            raise
        except BaseException:
            self._stop_waiting(chain)
            raise
        earlier = reply.get("feedback", [])

        def tell(tree: Tree) -> list[ev.Event]:
            question = tree.thought(number)
            reply["proposals"] = proposals_of(tree, question)
            reply["decision"] = decision_of(tree, question, attended)
            if news := feedback_of(log.history, besides=question):
                reply["feedback"] = earlier + news
            return [ev.Told(author=caller.name, via="tool")] if news or tree.unheard else []

        try:
            log.commit(tell)
        except Unavailable:  # the thought is kept, so reply; the feedback will come once more
            tell(log.tree)
        if reply["decision"]["status"] == "pending":
            reply["decision"]["reason"] += " Call await_decision with this sessionId."
            self._server.tell(log.header.id, *chain.asked, time.time() + _BETWEEN_CALLS)
        else:
            self._stop_waiting(chain)
        return reply

    async def _wait_for(self, chain: Chain, caller: Caller, has_news: bool) -> bool:
        """Until there is something to say. Returns whether a person may still pick."""
        log, (number, since) = chain.log, chain.asked
        deadline, is_known = time.monotonic() + self._wait, False
        while True:
            if await caller.has_left():
                raise ThinkError("The client has left.")
            log.sync()
            question = log.tree.thought(number)
            is_watched = self._is_watched(log)
            attended = time.time() < since + self._patience and bool(is_watched or caller.ask)
            if has_news or feedback_of(log.history, besides=question):
                return attended
            if decision_of(log.tree, question, attended)["status"] != "pending":
                return attended
            if caller.ask and not (is_watched or chain.form):
                chain.form = self._ask(log, question, caller.ask)
            is_held = chain.form and not caller.form_outlives_the_call
            if time.monotonic() >= deadline and not is_held:
                return attended
            if not is_known:
                is_known = True
                self._server.tell(log.header.id, number, since, since + self._patience)
            await asyncio.sleep(_POLL_SECONDS)

    @staticmethod
    def _ask(log: SessionLog, question: Thought, ask: Any) -> "asyncio.Task[None]":
        answer, number = ask(form_for(question)), question.number

        async def record() -> None:
            content = await answer
            with suppress(ThinkError):  # a store that is locked just now; it is asked no more
                _record(log, number, content)

        return asyncio.create_task(record())

    def _is_watched(self, log: SessionLog) -> bool:
        try:
            return log.store is not None and log.store.watched(log.header.folder)
        except Unavailable:
            return False


def _record(log: SessionLog, number: int, content: dict[str, Any] | None) -> None:
    """An answer counts once, and not after a pick that was made elsewhere meanwhile."""

    def once(tree: Tree) -> list[ev.Event]:
        question = tree.thought(number)
        return [event_for(question, content)] if question.undecided else []

    log.commit(once)


def _delegated(tree: Tree) -> int:
    for thought in reversed(tree.thoughts.values()):
        if thought.wording.action == "delegate" and thought.question.proposals:
            return thought.question.number
    raise ThinkError(
        'Nothing was delegated. Send proposals with continuationMode "delegate" first.'
    )
