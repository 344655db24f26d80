"""Which chain a call belongs to, when one caller thinks about several tasks."""

from collections.abc import Reversible
from typing import Protocol, TypeVar

from ..tree import Tree
from .arguments import Call
from .judge import next_stated


class HasTree(Protocol):
    @property
    def tree(self) -> Tree: ...


Chain = TypeVar("Chain", bound=HasTree)


def chain_for(call: Call, chains: Reversible[Chain]) -> Chain | None:
    """The chain to join, of those given with the latest last, or None to start another."""
    number = call.given.get("thoughtNumber")
    latest = next(reversed(chains), None)
    if latest is None or number == 1:
        return None
    if number is None:
        return None if latest.tree.finished else latest
    for chain in reversed(chains):
        if not chain.tree.finished and next_stated(chain.tree) == number:
            return chain
    return latest
