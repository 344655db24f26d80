"""Sorts the calls that readers find into chains, and hands each chain on when it is over.

A *stream* is one agent within one conversation. Memory holds only the chains that may go on.
"""

import json
import re
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from ...engine import events as ev
from ...engine.errors import ThinkError
from ...engine.log import Log
from ...engine.text import plural
from ...engine.tool.arguments import ToolCall, read_call
from ...engine.tool.chains import chain_for
from ...engine.tool.judge import Judge
from ...engine.tree import Tree
from ...engine.verdict import Gap
from ..session_json import Document

_OPEN_STREAMS = 200
_OPEN_CHAINS = 8
_AWAITED_RESULTS = 64
_SESSION_ID = re.compile(r"sessionId\W{2,12}([0-9a-f]{12})\b")  # our reply, however wrapped

Stream = tuple[Hashable, Hashable]


@dataclass(eq=False, slots=True)
class Chain:
    path: Path
    number: int  # within its file, from 1
    document: Document
    interrupted: bool = False
    spoken_since: bool = False
    session_id: str | None = None  # what the server that was called named it

    @property
    def tree(self) -> Tree:
        return self.document.log.tree


@dataclass(slots=True)
class _Pending:
    stream: Stream
    arguments: object = None
    id: Hashable = None
    failed: bool | None = None
    speech: bool = False
    reply: object = None
    line: int = 0


@dataclass(slots=True)
class Damage:
    count: int = 0
    lines: list[int] = field(default_factory=list)


class Collector:
    def __init__(self, deliver: Callable[[Chain], None], takes_hand_ins: bool = False) -> None:
        self.takes_hand_ins = takes_hand_ins  # so only a learner's own part of a notebook counts
        self.signers: list[str] = []  # of notebooks' sessions, even of those with no thoughts
        self.unrun = 0  # cells that a hand-in is not credited with, though they are no lesson's
        self.path = Path()
        self.line = 0
        self.conversations: dict[Hashable, bool] = {}  # and whether each used the tool
        self.failed_calls = 0
        self.calls = self.hidden_calls = 0  # in this file: found, and logged with no arguments
        self.damage: dict[Path, Damage] = {}
        self._unread: dict[Path, tuple[int, str]] = {}  # how many calls, and the first one's fault
        self._gaps: dict[Path, list[Gap]] = {}  # that touch every session in the file
        self._inherited: list[tuple[Path, Gap]] = []  # that one session brought with it
        self._deliver = deliver
        self._count = 0
        self._queue: deque[_Pending] = deque()
        self._streams: OrderedDict[Stream, list[Chain]] = OrderedDict()
        self._seen: dict[int, Stream] = {}
        self._resumes: dict[Stream, Stream] = {}

    def begin(self, path: Path) -> None:
        self.path, self._count, self.calls, self.hidden_calls = path, 0, 0, 0

    def end(self) -> None:
        self._drain(0)

    def close(self) -> None:
        while self._streams:
            for chain in self._streams.popitem(last=False)[1]:
                self._deliver(chain)

    def gaps_in(self, path: Path) -> list[Gap]:
        found = []
        if damage := self.damage.get(path):
            lines = ", ".join(map(str, damage.lines)) + (", …" if damage.count > 5 else "")
            found.append(f"skipped {plural(damage.count, 'damaged line')} ({lines}).")
        if unread := self._unread.get(path):
            found.append(f"skipped {plural(unread[0], 'call')} that can't be read. {unread[1]}")
        return [*(Gap("damaged", message) for message in found), *self._gaps.get(path, ())]

    def gaps(self) -> list[tuple[Path, Gap]]:
        paths = dict.fromkeys([*self.damage, *self._unread, *self._gaps])
        return [(path, gap) for path in paths for gap in self.gaps_in(path)] + self._inherited

    def problems(self) -> list[str]:
        return [f"{path}: {gap.message}" for path, gap in self.gaps()]

    # What readers report

    def note(self, gaps: Iterable[Gap]) -> None:
        self._gaps.setdefault(self.path, []).extend(gaps)

    def damaged(self) -> None:
        damage = self.damage.setdefault(self.path, Damage())
        damage.count += 1
        if damage.count <= 5:
            damage.lines.append(self.line)

    def conversation(self, key: Hashable) -> None:
        self.conversations.setdefault(key, False)

    def call(
        self,
        stream: Stream,
        arguments: object,
        id: object = None,
        failed: bool | None = None,
        reply: object = None,
    ) -> None:
        """With an `id` and no verdict, the call waits for its `result`."""
        self.conversations[stream[0]], self.calls = True, self.calls + 1
        key = id if isinstance(id, str | int) else None
        verdict = failed if key is not None else bool(failed)
        self._queue.append(_Pending(stream, arguments, key, verdict, reply=reply, line=self.line))
        self._drain(_AWAITED_RESULTS)

    def result(self, id: object, failed: bool, reply: object) -> None:
        for pending in self._queue:
            if pending.id == id and pending.failed is None:
                pending.failed, pending.reply = failed, reply
        if self._queue:
            self._drain(_AWAITED_RESULTS)

    def spoke(self, stream: Stream) -> None:
        """A person said something."""
        self._queue.append(_Pending(stream, failed=False, speech=True))
        self._drain(_AWAITED_RESULTS)

    def whole(self, document: Document) -> None:
        """A session that needs no sorting."""
        self._count, self.calls = self._count + 1, self.calls + 1
        self.conversations[self.path, self._count] = bool(document.log.tree.thoughts)
        self._inherited += [(self.path, gap) for gap in document.gaps]
        self._deliver(Chain(self.path, self._count, document))

    def new_id(self) -> str:
        return sha256(f"{self.path.name}:{self._count}".encode(errors="replace")).hexdigest()[:12]

    # Sorting

    def _drain(self, keep: int) -> None:
        queue = self._queue
        while queue and (queue[0].failed is not None or len(queue) > keep):
            pending = queue.popleft()
            stream = self._resumes.get(pending.stream, pending.stream)
            if pending.speech:
                self._mark_spoken(stream, True)
            elif not self._is_repeat(pending, stream):
                try:
                    self._take(pending, stream)
                except ThinkError as error:
                    self.failed_calls += 1
                    if not pending.failed:
                        self._note_unread(pending, error)

    def _note_unread(self, pending: _Pending, error: ThinkError) -> None:
        """The log doesn't say that this call failed, so its reader expects to see the thought."""
        where = f", on line {pending.line}" if pending.line > 1 else ""  # 1 may be the whole file
        count, fault = self._unread.get(self.path, (0, f"The first{where}: {error}"))
        self._unread[self.path] = count + 1, fault

    def _mark_spoken(self, stream: Stream, spoken: bool) -> None:
        for chain in self._streams.get(stream, ()):
            chain.spoken_since = spoken

    def _is_repeat(self, pending: _Pending, stream: Stream) -> bool:
        """A resumed transcript repeats earlier calls; what follows them continues their chain."""
        if pending.id is None:
            return False
        arguments = pending.arguments
        text = arguments.get("thought") if isinstance(arguments, dict) else arguments
        mark = hash((pending.id, text if isinstance(text, str) else None))
        if mark not in self._seen:
            self._seen[mark] = stream
            return False
        self._resumes[pending.stream] = self._seen[mark]
        self._mark_spoken(self._seen[mark], False)
        return True

    def _take(self, pending: _Pending, stream: Stream) -> None:
        if pending.failed:
            raise ThinkError("The call failed.")
        call = read_call(_parsed(pending.arguments))
        chains = self._streams.setdefault(stream, [])
        self._streams.move_to_end(stream)
        replied = (found := _SESSION_ID.search(str(pending.reply))) and found[1]
        chain = _chain_of(call, replied, chains)
        log = chain.document.log if chain else Log()
        event: ev.Event = Judge(log.tree, call).plan("agent", strict=False)
        log.extend([event])
        if chain:
            chains.remove(chain)
        else:
            self._count += 1
            chain = Chain(self.path, self._count, Document(self.new_id(), "", log))
        chain.interrupted |= chain.spoken_since
        chain.spoken_since = False
        chain.session_id = chain.session_id or replied or call.given.get("sessionId")
        self._retire(chains)
        chains.append(chain)

    def _retire(self, chains: list[Chain]) -> None:
        done = [c for c in chains if c.tree.finished]
        going = [c for c in chains if not c.tree.finished]
        over = [c for c in done if not c.session_id] + done[:-_OPEN_CHAINS] + going[:-_OPEN_CHAINS]
        for chain in dict.fromkeys(over):
            chains.remove(chain)
            self._deliver(chain)
        if len(self._streams) > _OPEN_STREAMS:
            for chain in self._streams.popitem(last=False)[1]:
                self._deliver(chain)


def _chain_of(call: ToolCall, replied: str | None, chains: list[Chain]) -> Chain | None:
    if (wanted := replied or call.given.get("sessionId")) is None:
        return chain_for(call, reversed(chains))
    named = next((chain for chain in chains if chain.session_id == wanted), None)
    return named or chain_for(call, (c for c in reversed(chains) if c.session_id is None))


def _parsed(arguments: object) -> object:
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        raise ThinkError("The arguments are not JSON.") from None
