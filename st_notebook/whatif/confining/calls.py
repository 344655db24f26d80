"""What each of a confined road's system calls comes to. It runs in the supervisor, on Linux.

A method returns None to let the kernel go on with the call, which Landlock keeps from writing.
Otherwise it has done the call itself, in the road's layer, and returns or raises the result.
"""

import ctypes
import errno
import os
import re
import resource
import socket
import stat
import struct
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .layer import Layer, Place, failure, path_of
from .linux import EMPTY_PATH, FOLDER, IS_ARM, Rule, system_call

CWD = -100
_NO_FOLLOW, _FOLLOW, _REMOVE_DIR, _NO_REPLACE = 0x100, 0x400, 0x200, 1
_STATX, _STAT, _STATFS, _UTIMENS = (291, 79, 43, 88) if IS_ARM else (332, 262, 137, 280)
_DESCRIPTOR = re.compile(r"/(?:proc/self|dev)/fd/(\d+)")
# The C library asks these on its own account, and does without them.
_SERVICES = re.compile(r"/(nscd|systemd|dbus|sss|avahi-daemon|\.X11-unix)/|/(bus|dev/log)$")


_FIRST_FOLDER = 2**60
_entered: list[str] = []  # the working folders that only a road has


class RefusedError(Exception):
    """The road must end. This is its message, which is saved, and so holds no data."""

    def __init__(self, message: str, is_network: bool = False) -> None:
        super().__init__(message)
        self.is_network = is_network


class Opened(NamedTuple):
    descriptor: int
    closes_on_exec: bool


def _signed(number: int) -> int:
    return ctypes.c_int(number).value


class Caller:
    """One thread that waits in a call. `sockets` is a folder where its own processes may meet.

    `put_in` gives it one of our descriptors, in place of one of its own.
    """

    def __init__(
        self, thread: int, layer: Layer, sockets: str, put_in: Callable[[Opened, int], object]
    ) -> None:
        self._thread, self._proc = thread, f"/proc/{thread}"
        self._layer, self._sockets, self._put_in = layer, sockets, put_in

    # Its arguments

    def _read(self, address: int, size: int) -> bytes:
        with open(f"{self._proc}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, address)

    def _write(self, address: int, content: bytes) -> int:
        with open(f"{self._proc}/mem", "r+b", buffering=0) as memory:
            return os.pwrite(memory.fileno(), content, address)

    def _text(self, address: int) -> str:
        return os.fsdecode(self._read(address, 4096).partition(b"\0")[0])

    def _behind(self, at: int) -> str:
        return os.readlink(f"{self._proc}/cwd" if at == CWD else f"{self._proc}/fd/{at}")

    def _find(self, at: int, address: int, follow: bool = True) -> Place:
        if not (path := self._text(address)):
            raise failure(errno.ENOENT)
        if path.startswith("/"):
            return self._layer.find(path, follow)
        folder, is_real = self._folder(_signed(at))
        place = self._layer.find(f"{folder}/{path}", follow)
        return place if is_real else place._replace(is_changed=True)

    def _folder(self, at: int) -> tuple[str, bool]:
        """The path that the caller has for it, and whether that is where it really is."""
        real = self._behind(at)
        entered = resource.prlimit(self._thread, FOLDER)[0] - _FIRST_FOLDER if at == CWD else -1
        path = _entered[entered] if 0 <= entered < len(_entered) else path_of(real)
        return path, path == real

    def _differs(self, at: int, address: int, follow: bool = True) -> Place | None:
        """None if the kernel will find the same, as it does until the road has written anything."""
        if not self._layer.changes:
            return None
        place = self._find(at, address, follow)
        is_ours = place.is_changed or place.path in self._layer.changes
        return place if is_ours and not place.is_system else None

    def _to_change(self, at: int, address: int, follow: bool = False) -> Place:
        if (place := self._find(at, address, follow)).is_system:
            raise failure(errno.EEXIST if os.path.lexists(place.path) else errno.EACCES)
        return place

    # Looking

    def _look(
        self, place: Place | None, out: int, size: int, call: Callable[[bytes, object], int]
    ) -> int | None:
        if place is None:
            return None
        call(os.fsencode(self._layer.shown(place)), buffer := ctypes.create_string_buffer(size))
        self._write(out, buffer.raw)
        return 0

    def stat(self, at: int, path: int, out: int, flags: int) -> int | None:
        place, size = self._differs(at, path, not flags & _NO_FOLLOW), 128 if IS_ARM else 144
        return self._look(place, out, size, lambda p, to: system_call(_STAT, CWD, p, to, flags))

    def statx(self, at: int, path: int, flags: int, mask: int, out: int) -> int | None:
        place = self._differs(at, path, not flags & _NO_FOLLOW)
        return self._look(
            place, out, 256, lambda p, to: system_call(_STATX, CWD, p, flags, mask, to)
        )

    def statfs(self, path: int, out: int) -> int | None:
        place = self._differs(CWD, path)
        return self._look(place, out, 120, lambda p, to: system_call(_STATFS, p, to))

    def access(self, at: int, path: int, mode: int, flags: int) -> int | None:
        if (place := self._differs(at, path, not flags & _NO_FOLLOW)) is None:
            return None
        if not os.access(place.found, mode & 7, follow_symlinks=False):
            raise failure(errno.EACCES)
        return 0

    def readlink(self, at: int, path: int, out: int, size: int) -> int | None:
        place = self._differs(at, path, follow=False)
        return place and self._write(out, os.fsencode(os.readlink(place.found))[: _signed(size)])

    def getcwd(self, out: int, size: int) -> int | None:
        path, is_real = self._folder(CWD)
        if is_real or not self._layer.changes:
            return None
        if len(content := os.fsencode(path) + b"\0") > size:
            raise failure(errno.ERANGE)
        return self._write(out, content)

    def chdir(self, path: int) -> int | None:
        """We can't move a process. So one that enters a folder of the road's only seems to."""
        if not self._layer.changes:
            return None
        place = self._find(CWD, path)
        if not (place.is_system or os.path.isdir(place.found)):
            raise failure(errno.ENOTDIR)
        is_real = place.is_system or self._is_as_the_kernel_finds(place, CWD, path)
        self.set_folder(None if is_real else place.path or "/")
        return None if is_real else 0

    def set_folder(self, path: str | None) -> None:
        if path and path not in _entered:
            _entered.append(path)
        limit = _FIRST_FOLDER + _entered.index(path) if path else resource.RLIM_INFINITY
        resource.prlimit(self._thread, FOLDER, (limit, resource.RLIM_INFINITY))

    def _is_as_the_kernel_finds(self, place: Place, at: int, path: int) -> bool:
        real = os.path.join(self._behind(_signed(at)), self._text(path))
        return os.path.exists(real) and place.found == os.path.realpath(real) == (place.path or "/")

    def execve(self, at: int, path: int) -> None:
        place = self._differs(at, path)
        if place and place.found and not self._is_as_the_kernel_finds(place, at, path):
            raise RefusedError(f"It would run {place.path}, which only this road has there")

    # Opening

    def open(self, at: int, path: int, flags: int, mode: int) -> Opened | None:
        flags, layer = _signed(flags), self._layer
        is_new = flags & os.O_CREAT and flags & os.O_EXCL
        follow = not (flags & os.O_NOFOLLOW or is_new)
        if flags & os.O_PATH or not flags & (os.O_ACCMODE | os.O_CREAT | os.O_TRUNC):
            if (place := self._differs(at, path, follow)) is None:
                return None
            is_a_return = _signed(at) != CWD and self._text(path) == ".."
            backing = layer.as_opened(place) if is_a_return else layer.shown(place, with_names=True)
            flags &= ~os.O_PATH  # the kernel hands over no such descriptor
        elif (place := self._find(at, path, follow)).is_system:
            return None
        elif flags & os.O_TMPFILE == os.O_TMPFILE:
            raise failure(errno.EOPNOTSUPP)  # as from a file system without it
        elif flags & os.O_CREAT and (is_new or not place.mode):
            descriptor = os.open(backing := layer.new(place), flags, mode & 0o7777)
            layer.put(place, backing)
            return Opened(descriptor, bool(flags & os.O_CLOEXEC))
        else:
            backing = self._to_write(place, with_content=not flags & os.O_TRUNC)
        return Opened(os.open(backing, flags), bool(flags & os.O_CLOEXEC))

    def _to_write(self, place: Place, with_content: bool = True) -> str:
        backing, mode = place.found, place.mode
        if stat.S_ISDIR(mode) or stat.S_ISLNK(mode):
            raise failure(errno.EISDIR if stat.S_ISDIR(mode) else errno.ELOOP)
        if not stat.S_ISREG(mode):
            raise RefusedError(f"It would write to {place.path}, which is no ordinary file")
        if not os.access(backing, os.W_OK):
            raise failure(errno.EACCES)
        if (copy := self._layer.writable(place, with_content)) != backing:
            self._move_descriptors(backing, copy)
        return copy

    def _move_descriptors(self, old: str, new: str) -> None:
        """So that a reader which is already open sees what is about to be written."""
        for name in os.listdir(f"{self._proc}/fd"):
            with suppress(OSError):  # another thread has closed it
                if self._behind(int(name)) == old:
                    _, offset, _, flags, *_ = (
                        Path(f"{self._proc}/fdinfo/{name}").read_text().split()
                    )
                    opened = Opened(os.open(new, os.O_RDONLY), bool(int(flags, 8) & os.O_CLOEXEC))
                    os.lseek(opened.descriptor, int(offset), os.SEEK_SET)
                    self._put_in(opened, int(name))

    # Changing

    def _make(self, at: int, path: int, make: Callable[[str], object]) -> int:
        place = self._to_change(at, path)
        make(backing := self._layer.new(place))
        self._layer.put(place, backing)
        return 0

    def mkdir(self, at: int, path: int, mode: int) -> int:
        return self._make(at, path, lambda new: os.mkdir(new, mode & 0o7777))

    def symlink(self, target: int, at: int, path: int) -> int:
        return self._make(at, path, lambda new: os.symlink(self._text(target), new))

    def link(self, old_at: int, old: int, at: int, path: int, flags: int) -> int:
        source = self._to_change(old_at, old, bool(flags & _FOLLOW))
        return self._make(
            at, path, lambda new: os.link(self._layer.writable(source), new, follow_symlinks=False)
        )

    def mknod(self, at: int, path: int) -> None:
        raise RefusedError(f"It would make a pipe or a device at {self._find(at, path).path}")

    def unlink(self, at: int, path: int, flags: int) -> int:
        self._layer.remove(self._to_change(at, path), bool(flags & _REMOVE_DIR))
        return 0

    def rename(self, old_at: int, old: int, at: int, path: int, flags: int) -> int:
        source, place = self._to_change(old_at, old), self._to_change(at, path)
        if flags & ~_NO_REPLACE or (flags and place.mode):
            raise failure(errno.EINVAL if flags & ~_NO_REPLACE else errno.EEXIST)
        self._layer.move(source, place)
        return 0

    def truncate(self, path: int, size: int) -> int:
        os.truncate(self._to_write(self._to_change(CWD, path, follow=True), size > 0), size)
        return 0

    def _to_mark(self, at: int, path: int, follow: bool) -> str | None:
        """What gets a new mode or time, which Landlock doesn't guard. No path means `at` itself."""
        text = self._text(path) if path else ""
        if (match := _DESCRIPTOR.fullmatch(text)) or not text:
            real = self._behind(int(match[1]) if match else _signed(at))
            if self._layer.owns(real) or not os.path.exists(real):
                return real if os.path.isfile(real) else None
            place = self._layer.find(path_of(real))
        else:
            place = self._find(at, path, follow)
        if place.is_system:
            return None
        is_a_file = place.found and stat.S_ISREG(place.mode)
        return self._layer.writable(place) if is_a_file else None

    def chmod(self, at: int, path: int, mode: int) -> int:
        if backing := self._to_mark(at, path, follow=True):
            os.chmod(backing, mode & 0o7777)
        return 0

    def utimens(self, at: int, path: int, times: int, flags: int) -> int:
        if backing := self._to_mark(at, path, not flags & _NO_FOLLOW):
            system_call(_UTIMENS, CWD, os.fsencode(backing), times and self._read(times, 32), 0)
        return 0

    # The network

    def connect(self, address: int, size: int) -> None:
        if not address or len(name := self._read(address, min(_signed(size), 128))) < 4:
            return
        family = struct.unpack_from("H", name)[0]
        if family == socket.AF_UNIX:
            path = os.fsdecode(name[2:].partition(b"\0")[0])
            if path.startswith(f"{self._sockets}/"):
                return
            is_there = path and os.path.exists(os.path.join(self._folder(CWD)[0], path))
            if is_there and not _SERVICES.search(path):
                raise RefusedError(f"It would connect to {path}", is_network=True)
            raise failure(errno.ENOENT)
        if family in (socket.AF_UNSPEC, socket.AF_NETLINK):
            return
        if name[2:4] == b"\0\0":  # no port: this is how the C library sorts addresses
            raise failure(errno.ENETUNREACH)
        raise RefusedError("It would use the network", is_network=True)

    def sendmsg(self, message: int) -> None:
        self.connect(*struct.unpack("QI", self._read(message, 12)))


class Call(NamedTuple):
    x86: int
    arm: int | None
    run: Callable[..., Opened | int | None]  # given the caller, and six arguments
    unless: tuple[int, int] | None = None  # as in a `Rule`, like the next
    only_with: int | None = None

    @property
    def rule(self) -> Rule:
        return Rule(self.arm if IS_ARM else self.x86, None, self.unless, self.only_with)


_CREATE = os.O_CREAT | os.O_WRONLY | os.O_TRUNC
FILE_CALLS = (
    Call(257, 56, lambda c, at, path, flags, mode, *_: c.open(at, path, flags, mode)),
    Call(2, None, lambda c, path, flags, mode, *_: c.open(CWD, path, flags, mode)),
    Call(85, None, lambda c, path, mode, *_: c.open(CWD, path, _CREATE, mode)),
    Call(262, 79, lambda c, *given: c.stat(*given[:4]), unless=(3, EMPTY_PATH)),
    Call(4, None, lambda c, path, out, *_: c.stat(CWD, path, out, 0)),
    Call(6, None, lambda c, path, out, *_: c.stat(CWD, path, out, _NO_FOLLOW)),
    Call(332, 291, lambda c, *given: c.statx(*given[:5]), unless=(2, EMPTY_PATH)),
    Call(137, 43, lambda c, path, out, *_: c.statfs(path, out)),
    Call(439, 439, lambda c, *given: c.access(*given[:4]), unless=(3, EMPTY_PATH)),
    Call(269, 48, lambda c, at, path, mode, *_: c.access(at, path, mode, 0)),
    Call(21, None, lambda c, path, mode, *_: c.access(CWD, path, mode, 0)),
    Call(267, 78, lambda c, *given: c.readlink(*given[:4])),
    Call(89, None, lambda c, *given: c.readlink(CWD, *given[:3])),
    Call(79, 17, lambda c, out, size, *_: c.getcwd(out, size)),
    Call(80, 49, lambda c, path, *_: c.chdir(path)),
    Call(81, 50, lambda c, *_: c.set_folder(None)),  # fchdir
    Call(59, 221, lambda c, path, *_: c.execve(CWD, path)),
    Call(322, 281, lambda c, at, path, *_: c.execve(at, path), unless=(4, EMPTY_PATH)),
    Call(258, 34, lambda c, at, path, mode, *_: c.mkdir(at, path, mode)),
    Call(83, None, lambda c, path, mode, *_: c.mkdir(CWD, path, mode)),
    Call(266, 36, lambda c, target, at, path, *_: c.symlink(target, at, path)),
    Call(88, None, lambda c, target, path, *_: c.symlink(target, CWD, path)),
    Call(265, 37, lambda c, *given: c.link(*given[:5])),
    Call(86, None, lambda c, old, new, *_: c.link(CWD, old, CWD, new, 0)),
    Call(259, 33, lambda c, at, path, *_: c.mknod(at, path)),
    Call(133, None, lambda c, path, *_: c.mknod(CWD, path)),
    Call(263, 35, lambda c, at, path, flags, *_: c.unlink(at, path, flags)),
    Call(87, None, lambda c, path, *_: c.unlink(CWD, path, 0)),
    Call(84, None, lambda c, path, *_: c.unlink(CWD, path, _REMOVE_DIR)),
    Call(316, 276, lambda c, *given: c.rename(*given[:5])),
    Call(264, 38, lambda c, *given: c.rename(*given[:4], 0)),
    Call(82, None, lambda c, old, new, *_: c.rename(CWD, old, CWD, new, 0)),
    Call(76, 45, lambda c, path, size, *_: c.truncate(path, size)),
    Call(268, 53, lambda c, at, path, mode, *_: c.chmod(at, path, mode)),
    Call(90, None, lambda c, path, mode, *_: c.chmod(CWD, path, mode)),
    Call(91, 52, lambda c, at, mode, *_: c.chmod(at, 0, mode)),
    Call(280, 88, lambda c, *given: c.utimens(*given[:4])),
)
NETWORK_CALLS = (
    Call(42, 203, lambda c, _, address, size, *__: c.connect(address, size)),
    Call(44, 206, lambda c, *given: c.connect(*given[4:]), only_with=5),  # sendto
    Call(46, 211, lambda c, _, message, *__: c.sendmsg(message)),
)
CALLS = {call.rule.number: call for call in (*FILE_CALLS, *NETWORK_CALLS)}


def rules_for(network: bool) -> list[Rule]:
    """With `network`, that is left alone. Callers of what has "no such call" use an older one."""
    owners = (54, 55) if IS_ARM else (92, 93, 94, 260)  # the chown family
    attributes = range(5, 17) if IS_ARM else range(188, 200)  # extended ones
    # io_uring_setup, openat2, fchmodat2, the newest on attributes, and the oldest on times
    others = (425, 437, 452, 463, 464, 465, 466, 469, *(() if IS_ARM else (132, 235, 261)))
    return [
        *(call.rule for call in (*FILE_CALLS, *(() if network else NETWORK_CALLS))),
        *(Rule(number, error=0) for number in owners),
        *(Rule(number, error=errno.EOPNOTSUPP) for number in attributes),
        *(Rule(number, error=errno.ENOSYS) for number in others),
        *([] if network else [Rule(269 if IS_ARM else 307, error=errno.ENOSYS)]),  # sendmmsg
    ]
