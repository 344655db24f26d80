"""Whose call this is, and so which chain it may join."""

import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from ..engine import events as ev
from ..engine.tool.arguments import Call
from ..engine.tool.chains import chain_for, continued_by
from ..engine.tree import Tree
from ..ledger import Ledger

_IN_MEMORY = 256  # older sessions are read back from the store when they are named
_ABANDONED_SECONDS = 600
AMBIGUOUS = ev.Breach(
    "ambiguous-chain",
    "This call could continue several chains, of other callers too, so it joins none of them. "
    "Send the sessionId of your earlier replies with every call.",
)
Form = dict[str, Any]


async def _never() -> bool:
    return False


@dataclass(slots=True)
class Caller:
    """A client, as far as its protocol tells. Without a session, several may share one `key`."""

    name: str = "agent"
    key: Hashable = None
    connection: Hashable = None  # given only where the key may be shared
    has_left: Callable[[], Awaitable[bool]] = _never
    ask: Callable[[Form], Awaitable[dict[str, Any] | None]] | None = None  # in its own app
    form_outlives_the_call: bool = False


@dataclass(eq=False, slots=True)
class Chain:
    ledger: Ledger
    key: Hashable = None
    connection: Hashable = None
    used: float = 0
    asked: tuple[int, float] = (0, 0)  # its open question, and since when
    form: Any = field(default=None, repr=False)  # the task that waits for the person's answer

    @property
    def tree(self) -> Tree:
        return self.ledger.tree


class Chains:
    def __init__(self) -> None:
        self.by_id: OrderedDict[str, Chain] = OrderedDict()  # the latest last

    def joined_by(self, call: Call, caller: Caller) -> Chain | None:
        """None starts a chain. The call gains a warning if that is for want of knowing which."""
        own = (chain for chain in reversed(self.by_id.values()) if chain.key == caller.key)
        if caller.connection is None:
            return chain_for(call, own)
        chains, lately = list(own), time.monotonic() - _ABANDONED_SECONDS
        fitting = list(continued_by(call, chains))
        if not fitting:  # its number is out of step, or it has none and every chain is over
            rivals = [chain for chain in chains if chain.used > lately]
            fitting = rivals if chain_for(call, chains) else []
        fitting = [chain for chain in fitting if chain.used > lately] or fitting
        if same := [chain for chain in fitting if chain.connection == caller.connection]:
            return same[0]
        if len(fitting) > 1:
            call.warnings.append(AMBIGUOUS)
        return fitting[0] if len(fitting) == 1 else None

    def keep(self, chain: Chain, caller: Caller) -> None:
        chains, id = self.by_id, chain.ledger.header.id
        chain.key, chain.connection, chain.used = caller.key, caller.connection, time.monotonic()
        chains[id] = chain
        chains.move_to_end(id)
        if len(chains) > _IN_MEMORY:
            finished = (id for id in islice(chains, _IN_MEMORY // 2) if chains[id].tree.finished)
            del chains[next(finished, None) or next(iter(chains))]
