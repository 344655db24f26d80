"""The sessions that a server keeps for its agents, and waiting for a person's pick."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from ..engine import events as ev
from ..engine.errors import ThinkError, quoted
from ..engine.tool.arguments import read_call
from ..engine.tool.chains import chain_for
from ..engine.tool.replies import decision_of, feedback_of, proposals_of
from ..engine.tree import Tree
from ..ledger import Ledger, new_header
from ..storage.database import Unavailable
from ..storage.store import Store

WAIT_SECONDS = 45.0  # the TypeScript client gives up on a call after 60
_POLL_SECONDS = 0.05
_IN_MEMORY = 256  # older sessions are read back from the store when they are named


class Agents:
    def __init__(
        self, store: Store, strict: bool = False, wait: float = WAIT_SECONDS, patience: float = 600
    ) -> None:
        self._store, self._strict, self._wait, self._patience = store, strict, wait, patience
        self._folder = str(Path.cwd())
        self._ledgers: OrderedDict[str, Ledger] = OrderedDict()  # the latest last
        self._asked: dict[str, tuple[int, float]] = {}  # each session's open question, and since

    async def think(self, arguments: object, author: str) -> dict[str, Any]:
        call = read_call(arguments)
        if wanted := call.given.get("sessionId"):
            ledger = self._named(wanted)
        else:
            ledger = chain_for(call, self._ledgers.values()) or Ledger(
                new_header("", self._strict, kind="agent", folder=self._folder), store=self._store
            )
        reply = ledger.call(call, author)
        self._keep(ledger)
        if "decision" in reply:
            self._asked.pop(ledger.header.id, None)
            earlier = reply.pop("feedback", [])
            reply |= await self._decision(ledger, author, earlier)
        return reply

    async def await_decision(self, arguments: Mapping[str, Any], author: str) -> dict[str, Any]:
        wanted = arguments.get("sessionId") or arguments.get("session_id")
        if not isinstance(wanted, str):
            raise ThinkError("sessionId is required: send the one from the pending reply.")
        ledger = self._named(wanted.strip())
        self._keep(ledger)
        return {"sessionId": ledger.header.id} | await self._decision(ledger, author, [])

    def _named(self, id: str) -> Ledger:
        if id in self._ledgers:
            return self._ledgers[id]
        with suppress(ThinkError):
            header = self._store.find(id).header
            if header.id == id and header.kind == "agent":
                return Ledger.stored(self._store, id)
        raise ThinkError(
            f"No session has the sessionId {quoted(id)}. Send one from an earlier reply, "
            "or leave it out to start a session."
        )

    def _keep(self, ledger: Ledger) -> None:
        ledgers = self._ledgers
        ledgers[ledger.header.id] = ledger
        ledgers.move_to_end(ledger.header.id)
        if len(ledgers) > _IN_MEMORY:
            finished = (id for id in islice(ledgers, _IN_MEMORY // 2) if ledgers[id].tree.finished)
            oldest = next(finished, None) or next(iter(ledgers))
            del ledgers[oldest]
            self._asked.pop(oldest, None)

    async def _decision(
        self, ledger: Ledger, author: str, feedback: list[dict[str, str]]
    ) -> dict[str, Any]:
        number = _delegated(ledger.tree)
        asked = self._asked.get(ledger.header.id)
        if asked is None or asked[0] != number:
            asked = self._asked[ledger.header.id] = (number, time.monotonic())
        deadline = time.monotonic() + self._wait
        while True:
            ledger.sync()
            attended = time.monotonic() < asked[1] + self._patience and self._watched(ledger)
            decision = decision_of(ledger.tree, ledger.tree.thought(number), attended)
            if decision["status"] != "pending" or time.monotonic() >= deadline:
                break
            await asyncio.sleep(_POLL_SECONDS)
        reply: dict[str, Any] = {}

        def tell(tree: Tree) -> list[ev.Event]:
            question = tree.thought(number)
            reply["proposals"] = proposals_of(tree, question)
            reply["decision"] = decision_of(tree, question, attended)
            if news := feedback + feedback_of(tree, besides=question):
                reply["feedback"] = news
            return [ev.Told(author=author, via="tool")] if tree.unheard else []

        try:
            ledger.commit(tell)
        except Unavailable:  # the thought is kept, so reply; the feedback will come once more
            tell(ledger.tree)
        if reply["decision"]["status"] == "pending":
            reply["decision"]["reason"] += " Call await_decision with this sessionId."
        return reply

    def _watched(self, ledger: Ledger) -> bool:
        try:
            return ledger.store is not None and ledger.store.watched(ledger.header.folder)
        except Unavailable:
            return False


def _delegated(tree: Tree) -> int:
    for thought in reversed(tree.thoughts.values()):
        if thought.wording.action == "delegate" and thought.question.proposals:
            return thought.question.number
    raise ThinkError(
        'Nothing was delegated. Send proposals with continuationMode "delegate" first.'
    )
