"""Whose call this is, and so which chain it may join.

Where the protocol has no session, copies of one client share a key. A call then joins a chain only
on evidence that the chain is its own: it comes by the chain's connection, or it states a number
that no other chain expects.
"""

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from ..engine import events as ev
from ..engine.tool.arguments import ToolCall
from ..engine.tool.chains import chain_for, continued_by
from ..engine.tree import Tree
from ..storage.session_log import SessionLog

_IN_MEMORY = 256  # older sessions are read back from the store when they are named
AMBIGUOUS = ev.Breach(
    "ambiguous-chain",
    "An open chain may be another caller's, so this call joins none. To go on with yours, send "
    "its sessionId with every call. To start one, send thoughtNumber 1.",
)
Form = dict[str, Any]


async def _never() -> bool:
    return False


@dataclass(slots=True)
class Caller:
    """A client, as far as its protocol tells. Without a session, several may share one `key`."""

    name: str = "agent"
    key: Hashable = None
    connection: object = None  # given only where the key may be shared; compared by identity
    has_left: Callable[[], Awaitable[bool]] = _never
    ask: Callable[[Form], Awaitable[dict[str, Any] | None]] | None = None  # in its own app
    form_outlives_the_call: bool = False


@dataclass(eq=False, slots=True)
class Chain:
    log: SessionLog
    key: Hashable = None
    connection: object = None
    asked: tuple[int, float] = (0, 0)  # its open question, and since when
    form: Any = field(default=None, repr=False)  # the task that waits for the person's answer

    @property
    def tree(self) -> Tree:
        return self.log.tree


class Chains:
    def __init__(self) -> None:
        self.by_id: OrderedDict[str, Chain] = OrderedDict()  # the latest last

    def joined_by(self, call: ToolCall, caller: Caller) -> Chain | None:
        """None starts a chain. The call gains a warning if that is for want of knowing which."""
        own = (chain for chain in reversed(self.by_id.values()) if chain.key == caller.key)
        if caller.connection is None:
            return chain_for(call, own)
        chains = [chain for chain in own if not chain.tree.finished]
        here = [chain for chain in chains if chain.connection is caller.connection]
        if chain := next(continued_by(call, here), None):
            return chain
        fitting = list(continued_by(call, chains))
        if len(fitting) == 1 and not here and call.given.get("thoughtNumber") is not None:
            return fitting[0]
        if not fitting and (chain := chain_for(call, here)):  # its number is out of step
            return chain
        if chain_for(call, chains):
            call.warnings.append(AMBIGUOUS)
        return None

    def keep(self, chain: Chain, caller: Caller) -> None:
        chains, id = self.by_id, chain.log.header.id
        chain.key, chain.connection = caller.key, caller.connection
        chains[id] = chain
        chains.move_to_end(id)
        if len(chains) > _IN_MEMORY:
            finished = (id for id in islice(chains, _IN_MEMORY // 2) if chains[id].tree.finished)
            del chains[next(finished, None) or next(iter(chains))]
