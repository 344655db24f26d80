"""Which chain a call belongs to, when one caller thinks about several tasks."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

from ..tree import Tree
from .arguments import ToolCall
from .judge import next_stated


class HasTree(Protocol):
    @property
    def tree(self) -> Tree: ...


Chain = TypeVar("Chain", bound=HasTree)


def continued_by(call: ToolCall, latest_first: Iterable[Chain]) -> Iterator[Chain]:
    """The chains that this call could be the next step of."""
    number = call.given.get("thoughtNumber")
    for chain in () if number == 1 else latest_first:
        if not chain.tree.finished and number in (None, next_stated(chain.tree)):
            yield chain


def chain_for(call: ToolCall, latest_first: Iterable[Chain]) -> Chain | None:
    """The chain to join, or None to start another."""
    number, chains = call.given.get("thoughtNumber"), iter(latest_first)
    if number == 1 or (latest := next(chains, None)) is None:
        return None
    if number is None:
        return None if latest.tree.finished else latest
    return next(continued_by(call, itertools.chain([latest], chains)), latest)
