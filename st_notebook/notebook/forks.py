"""A forked child inherits the kernel's page, with its locks, its store and its sockets.

It must use none of them. So in the child each of the page's sessions becomes a plain copy that can
only be read, whoever holds it, and the page itself is refused.
"""

import os
from collections.abc import Sequence
from weakref import WeakSet

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.tree import Tree
from ..ledger import Ledger, Plan

_ledgers: WeakSet[Ledger] = WeakSet()


def refusal() -> ThinkError:
    return ThinkError(
        "The notebook's tree belongs to the kernel, and this is another process. "
        "Return the result to the cell, or use a Session() of your own here."
    )


def keep_from_children(ledger: Ledger) -> None:
    _ledgers.add(ledger)


class _ReadOnlyLedger(Ledger):
    _tree: Tree

    @classmethod
    def convert(cls, ledger: Ledger) -> None:
        """In place, since sessions, searches and runs all hold the ledger itself."""
        vars(ledger).update(_tree=ledger.tree, store=None)
        ledger.__class__ = cls

    @property
    def tree(self) -> Tree:
        return self._tree

    def commit(self, plan: Plan) -> Sequence[ev.Event]:
        raise refusal()


def _after_fork() -> None:
    for ledger in _ledgers:
        _ReadOnlyLedger.convert(ledger)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
