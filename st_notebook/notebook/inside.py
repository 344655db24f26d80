"""Whether this process is a road of a what-if, and not a kernel. `road.py` sets that."""

from collections.abc import Sequence
from typing import Any, NoReturn, Protocol

from ..engine.nodes import Proposal, Thought
from ..engine.steps import Try
from ..page.saved import Saved


class Road(Protocol):
    notebook: str

    @property
    def saved(self) -> Sequence[Saved]: ...

    @property
    def keeps_evidence(self) -> bool: ...

    def result_of(self, code: str) -> Try | None: ...

    def read(self, session: Any, name: str, question: Thought, several: bool) -> list[Proposal]: ...

    def rule_out(self, reason: str) -> NoReturn: ...


class Inside:
    road: Road | None = None
