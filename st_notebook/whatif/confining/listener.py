"""Receives the system calls of one worker and all its forks, and answers them in turn."""

import errno
import fcntl
import os
import resource
import select
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from .calls import CALLS, Caller, Opened, RefusedError
from .layer import Layer, failure
from .linux import TAG

_RECEIVE, _SEND, _ADD_DESCRIPTOR, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40182103, 0x40082104
_CALL = struct.Struct("QIIiIQ6Q")
_GO_ON, _IN_PLACE_OF, _AND_RETURN_IT = 1, 1, 2


def listen(
    listener: int,
    sockets: str,
    layer_of: Callable[[int], Layer | None],
    refuse: Callable[[int, RefusedError], None],
) -> None:
    """Returns when they have all ended. The two functions are given the caller's tag."""
    with suppress(OSError):  # from Linux 6.6, this hands the core over, which is much quicker
        fcntl.ioctl(listener, _SET_FLAGS, 1)
    waiting = select.poll()
    waiting.register(listener, select.POLLIN)
    while waiting.poll()[0][1] & select.POLLIN:
        with suppress(OSError):  # the caller has been killed
            fcntl.ioctl(listener, _RECEIVE, received := bytearray(_CALL.size))
            id, thread, _, number, _, _, *given = _CALL.unpack(received)
            try:
                tag = resource.prlimit(thread, TAG)[0]
                if (layer := layer_of(tag)) is None:
                    raise failure(errno.EPERM)
                caller = Caller(thread, layer, sockets, partial(_put_in, listener, id))
                _answer(listener, id, CALLS[number].run(caller, *given))
            except RefusedError as refusal:
                refuse(tag, refusal)
                _send(listener, id, error=errno.EACCES)
            except (OSError, ValueError, OverflowError) as error:  # the last two, of a bad address
                _send(listener, id, error=getattr(error, "errno", None) or errno.EFAULT)
            layer = caller = None  # type: ignore[assignment]  # or its files would outlast its road
    os.close(listener)


def _answer(listener: int, id: int, result: Opened | int | None) -> None:
    if isinstance(result, Opened):
        _put_in(listener, id, result)
    else:
        _send(listener, id, result or 0, flags=_GO_ON if result is None else 0)


def _put_in(listener: int, id: int, opened: Opened, old: int | None = None) -> None:
    """In place of its descriptor `old`, or else as the call's result."""
    try:
        how = _AND_RETURN_IT if old is None else _IN_PLACE_OF
        flags = os.O_CLOEXEC if opened.closes_on_exec else 0
        added = struct.pack("QIIII", id, how, opened.descriptor, old or 0, flags)
        fcntl.ioctl(listener, _ADD_DESCRIPTOR, added)
    finally:
        os.close(opened.descriptor)


def _send(listener: int, id: int, value: int = 0, error: int = 0, flags: int = 0) -> None:
    fcntl.ioctl(listener, _SEND, struct.pack("QqiI", id, value, -error, flags))
