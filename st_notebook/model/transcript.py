"""The requests behind a session's thoughts, for the inspector.

They stay in memory. A prompt can hold a person's data, and wording that is later edited out, so
none goes into a file.
"""

from collections import OrderedDict
from collections.abc import Sequence
from weakref import WeakKeyDictionary

from ..engine import events as ev
from ..engine.nodes import Node, Proposal, Thought
from ..storage.session_log import SessionLog
from .exchange import Exchange

_MOST_KEPT = 2000
_MOST_SHOWN = 6


class Transcript:
    """A node is known by its text, since a page builds its nodes again and again."""

    def __init__(self) -> None:
        self.cost = 0.0
        self._behind: OrderedDict[str, list[Exchange]] = OrderedDict()

    def file(self, exchanges: Sequence[Exchange], *texts: str) -> None:
        for text in texts:
            self._behind[text] = [*self._behind.pop(text, ()), *exchanges][-_MOST_SHOWN:]
        while len(self._behind) > _MOST_KEPT:
            self._behind.popitem(last=False)

    def behind(self, node: Node) -> list[Exchange]:
        """What made a node, what picked among its options, and what failed there."""
        picks = node.picks if isinstance(node, Thought) else [node]
        reasons = [c.reason for p in picks if (c := p.thought.choice) and p in c.proposals]
        found = (e for text in (node.text, *reasons) for e in self._behind.get(text, ()))
        return list(dict.fromkeys(found))


_transcripts: WeakKeyDictionary[SessionLog, Transcript] = WeakKeyDictionary()


def transcript_of(log: SessionLog) -> Transcript:
    return _transcripts.setdefault(log, Transcript())


def is_by_a_model(node: Node) -> bool:
    return ((isinstance(node, Proposal) and node.added) or node.thought.wording.via) == "model"


def charge(log: SessionLog, exchange: Exchange, thought: int) -> None:
    """Adds a request's tokens to the session. `thought` is where its run began, or 0."""
    (sent, got), estimated = exchange.tokens, exchange.counted is None
    with log.lock:
        transcript_of(log).cost += exchange.cost or 0
        log.add(
            ev.Spent(
                thought=thought,
                prompt=sent,
                completion=got,
                estimated=estimated,
                author=exchange.who,
                via="model",
            )
        )
