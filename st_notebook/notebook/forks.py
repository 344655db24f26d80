"""A forked child inherits the kernel's page, with its locks, its store and its sockets.

It must use none of them. So in the child each of the page's sessions becomes a plain copy that can
only be read, whoever holds it, and the page itself is refused.
"""

import os
from collections.abc import Sequence
from weakref import WeakSet

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..storage.session_log import Plan, SessionLog

_logs: WeakSet[SessionLog] = WeakSet()


class Next:
    is_a_road = False  # a what-if's own fork, whose page is its own


def refusal() -> ThinkError:
    return ThinkError(
        "The notebook's tree belongs to the kernel, and this is another process. "
        "Return the result to the cell, or use a Session() of your own here."
    )


def keep_from_children(log: SessionLog) -> None:
    _logs.add(log)


class _ReadOnlySessionLog(SessionLog):
    def commit(self, plan: Plan) -> Sequence[ev.Event]:
        raise refusal()


def _after_fork() -> None:
    for log in () if Next.is_a_road else _logs:
        # In place, since sessions, searches and runs all hold the log itself.
        log.store, log.on_page, log.__class__ = None, None, _ReadOnlySessionLog


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
