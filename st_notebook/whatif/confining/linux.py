"""Has Linux confine this process, and all that it starts. There is no way back."""

import ctypes
import errno
import os
import platform
import re
import socket
import struct
import sys
import threading
from collections.abc import Sequence
from functools import cache
from queue import SimpleQueue
from typing import Any, NamedTuple

IS_ARM = platform.machine() == "aarch64"
EMPTY_PATH = 0x1000
_PRCTL, _SECCOMP, _ARCH = (167, 277, 0xC00000B7) if IS_ARM else (157, 317, 0xC000003E)
_NEW_RULESET, _ADD_RULE, _RESTRICT = 444, 445, 446  # Landlock's calls
_WRITE_FILE, _MAKE_OR_REMOVE, _REFER, _TRUNCATE = 0x2, 0x1FF0, 0x2000, 0x4000
_READ_FILE, _READ_FOLDER = 0x4, 0x8
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06  # BPF
_ALLOW, _ASK, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_WITH_LISTENER, _NOT_INTERRUPTED = 8, 32
# Two limits that have no effect here. Children inherit them, so they can carry a number for us.
TAG, FOLDER = (
    10,
    15,
)  # RLIMIT_LOCKS tells whose a process is, and RLIMIT_RTTIME where it seems to be


class Rule(NamedTuple):
    """A system call that the supervisor answers, or that just gives this `error`."""

    number: int | None
    error: int | None = None
    unless: tuple[int, int] | None = None  # an argument, and a flag in it that needs no answer
    only_with: int | None = None  # an argument that needs none if it is 0


@cache
def _libc() -> ctypes.CDLL:
    library = ctypes.CDLL(None, use_errno=True)
    library.syscall.restype = ctypes.c_long
    return library


def system_call(*given: Any) -> int:
    result: int = _libc().syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in given))
    if result < 0:
        raise OSError(code := ctypes.get_errno(), os.strerror(code))
    return result


def set_option(option: int, value: int) -> None:
    system_call(_PRCTL, option, value, 0, 0, 0)


def _release() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", platform.release())[:2]))


def _is_known() -> bool:
    is_64_bit = platform.machine() in ("x86_64", "aarch64") and sys.maxsize > 2**32
    return sys.platform == "linux" and is_64_bit


def has_landlock() -> int:
    """Its version, or 0."""
    try:
        return system_call(_NEW_RULESET, None, 0, 1) if _is_known() else 0
    except OSError:
        return 0


def can_confine() -> bool:
    """Tried in a child, since a container or a security module may forbid any part of it."""
    if not _is_known() or _release() < (5, 14):
        return False
    ours, theirs = socket.socketpair()
    if not (child := os.fork()):
        try:
            ours.close()
            add_filter([], is_heard=True)
            theirs.send(b"y")
            theirs.recv(1)
        finally:
            os._exit(0)
    theirs.close()
    try:
        with ours:
            is_filtered = bool(ours.recv(1))
            open(f"/proc/{child}/mem", "r+b").close()
        return is_filtered
    except OSError:
        return False
    finally:
        os.waitpid(child, 0)


def confine(rules: Sequence[Rule], supervisor: socket.socket, writable: Sequence[str]) -> None:
    """Threads that are already running stay free. One of those sends the filter's descriptor."""
    made: SimpleQueue[int] = SimpleQueue()
    sender = threading.Thread(target=lambda: socket.send_fds(supervisor, [b"\n"], [made.get()]))
    sender.daemon = True
    sender.start()
    forbid_writes(writable)
    made.put(listener := add_filter(rules, is_heard=True))
    sender.join()
    os.close(listener)


def forbid_writes(writable: Sequence[str], readable: Sequence[str] | None = None) -> None:
    """With Landlock, where the kernel has it. It also keeps signals from other programs.

    With `readable`, nothing else can be read either.
    """
    if not (version := has_landlock()):
        return
    to_a_file = _WRITE_FILE | (_TRUNCATE if version >= 3 else 0)
    everything = to_a_file | _MAKE_OR_REMOVE | (_REFER if version >= 2 else 0)
    everything |= 0 if readable is None else _READ_FILE | _READ_FOLDER
    handled = struct.pack("QQQ", everything, 0, 2 if version >= 6 else 0)
    ruleset = system_call(_NEW_RULESET, handled, len(handled), 0)
    rules = [("/dev" if readable is None else os.devnull, to_a_file)]
    rules += [(path, everything) for path in writable]
    rules += [(path, _READ_FILE | _READ_FOLDER * os.path.isdir(path)) for path in readable or ()]
    for path, rights in rules:
        folder = os.open(path, os.O_PATH)
        system_call(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, folder), 0)
        os.close(folder)
    set_option(38, 1)  # no new privileges
    system_call(_RESTRICT, ruleset, 0)
    os.close(ruleset)


def add_filter(rules: Sequence[Rule], is_heard: bool = False) -> int:
    """Each step is an operation, how many to skip if it is true or false, and a value."""
    no_such_call = (_RETURN, 0, 0, _FAIL | errno.ENOSYS)
    steps = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, _ARCH), no_such_call, (_LOAD, 0, 0, 0)]
    steps += [(_IF_ANY_BIT, 0, 1, 0x40000000), no_such_call]  # x32 has other numbers
    for number, error, unless, only_with in rules:
        then = [(_RETURN, 0, 0, _ASK if error is None else _FAIL | error)]
        if unless:
            test = [(_LOAD, 0, 0, 16 + 8 * unless[0]), (_IF_ANY_BIT, 0, 1, unless[1])]
            then = [*test, (_RETURN, 0, 0, _ALLOW), *then]
        if only_with is not None:
            test = [(_LOAD, 0, 0, 16 + 8 * only_with), (_IF_EQUAL, 0, 1, 0)]
            then = [*test, (_RETURN, 0, 0, _ALLOW), *then]
        if number is not None:
            steps += [(_IF_EQUAL, 0, len(then), number), *then]
    steps.append((_RETURN, 0, 0, _ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    set_option(38, 1)
    flags = _WITH_LISTENER | (_NOT_INTERRUPTED if _release() >= (5, 19) else 0)
    return system_call(_SECCOMP, 1, flags if is_heard else 0, program)
