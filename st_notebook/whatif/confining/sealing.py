"""Seals the process that runs a model's test. There is no way back.

A road is the user's own code, so it reads what it likes, and its writes are redirected. A test is
nobody's: it reads only Python and the system's libraries, writes only in its own folder, and has no
network and no other process. Linux enforces that. An audit hook says what was refused, and on other
systems it is all that there is.
"""

import errno
import os
import site
import struct
import sys
import sysconfig
import zoneinfo
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import elsewhere, linux

_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/share", "/nix/store"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/fonts", "/etc/mime.types", "/etc/os-release"),
    *("/dev/null", "/dev/urandom", "/dev/random", "/sys/devices/system", "/sys/fs/cgroup"),
    *("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/System/Library"),
)
_LARGEST_FILE = 2**27
_CLONE_A_THREAD = 0x10000
# Each on x86-64, and then on ARM64. Landlock guards files, and this is what it leaves open.
_FORBIDDEN = {
    "sockets": ((41, 42, 46, 49, 307), (198, 203, 211, 200, 269)),
    "new processes": ((57, 58, 59, 272, 308, 322), (221, 97, 268, 281)),
    "signals": ((62, 129, 200, 234, 297, 424, 434), (129, 138, 130, 131, 240, 424, 434)),
    "another's memory": ((101, 310, 311, 298, 321), (117, 270, 271, 241, 280)),
    "another's share": ((141, 142, 144, 251, 314), (140, 118, 119, 30, 274)),
    "modes": ((90, 91, 268, 452, 469), (52, 53, 452, 469)),
    "owners": ((92, 93, 94, 260), (54, 55)),
    "times and sizes": ((76, 132, 235, 261, 280, 285), (45, 88, 47)),
    "attributes": ((*range(188, 200), *range(463, 467)), (*range(5, 17), *range(463, 467))),
    "the kernel's keys": ((248, 249, 250), (217, 218, 219)),
    "shared queues": ((29, 30, 31, *range(64, 72), 240, 241), (180, 181, *range(186, 198))),
    "io_uring": ((425,), (425,)),
}


def is_enforced() -> bool:
    """Whether the operating system will hold a test, whatever its code does."""
    return os.environ.get("ST_NOTEBOOK_WHATIF") != "portable" and linux.has_landlock() > 0


class Seal:
    """`refusals` grows with each thing that Python is seen to try, even if it catches the error."""

    def __init__(self, folder: Path) -> None:
        self.refusals: list[str] = []
        self._folder, self._readable = folder.resolve(), _libraries()
        if is_enforced():
            _by_linux(str(self._folder), [*map(str, self._readable)])
        sys.path[:] = [path for path in sys.path if self._may_read(Path(path).resolve())]
        sys.addaudithook(self._hear)

    def _hear(self, event: str, given: tuple[Any, ...]) -> None:
        if event in (*elsewhere.PROCESSES, "os.kill", "os.killpg", "ctypes.dlsym"):
            if event != "ctypes.dlsym" or given[1] in ("system", "popen", "fork"):
                self._refuse("It would start or signal another process")
        elif (
            event in elsewhere.NETWORK
            or event.startswith(("socket.gethostby", "socket.bind"))
            or (event == "socket.__new__" and given[3] == 0 and given[1] != 1)
        ):
            self._refuse("It would use the network")
        elif event == "open":
            self._check(given[0], is_a_write=bool(given[2] & elsewhere.WRITING))
        elif event in ("os.listdir", "os.scandir"):
            self._check(given[0] or ".", is_a_write=False)
        elif event == "sqlite3.connect":
            self._check(os.fsdecode(given[0]).removeprefix("file:"), is_a_write=True)
        else:
            for at in elsewhere.CHANGES.get(event, ()):
                self._check(given[at], is_a_write=True)

    def _check(self, name: Any, is_a_write: bool) -> None:
        if isinstance(name, int) or os.fsdecode(name) == os.devnull:
            return
        path = Path(os.path.realpath(os.fsdecode(name)))
        if not (path.is_relative_to(self._folder) or (self._may_read(path) and not is_a_write)):
            self._refuse(f"It would {'write to' if is_a_write else 'read'} {os.fsdecode(name)}")

    def _may_read(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._readable))

    def _refuse(self, message: str) -> None:
        if not elsewhere.can_do_without():
            self.refusals.append(message)
        raise PermissionError(f"{message}.")


def _libraries() -> list[Path]:
    """Not all of `sys.path` or of Python's prefix: either may be a folder of the user's."""
    standard = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    prefixes = (sys.prefix, sys.base_prefix)
    beside = (os.path.join(its, name) for its in prefixes for name in ("lib", "DLLs", "Library"))
    packages = (path for path in sys.path if path.endswith("-packages"))
    paths = (*standard, *beside, *packages, *zoneinfo.TZPATH, *_SYSTEM)
    return [Path(path).resolve() for path in paths if os.path.exists(path) and Path(path).name]


def _by_linux(folder: str, readable: Sequence[str]) -> None:
    import resource

    for limit, most in ((resource.RLIMIT_FSIZE, _LARGEST_FILE), (resource.RLIMIT_CORE, 0)):
        resource.setrlimit(limit, (most, most))
    clone, send_to, set_limit, set_cores, set_capabilities = (
        (220, 206, 261, 122, 91) if linux.IS_ARM else (56, 44, 302, 203, 126)
    )
    linux.forbid_writes([folder], readable)
    linux.system_call(set_capabilities, struct.pack("Ii", 0x20080522, 0), bytes(24))  # to none
    linux.add_filter(
        [
            *(
                linux.Rule(n, errno.EPERM)
                for each in _FORBIDDEN.values()
                for n in each[linux.IS_ARM]
            ),
            linux.Rule(clone, errno.EPERM, unless=(0, _CLONE_A_THREAD)),
            linux.Rule(435, errno.ENOSYS),  # clone3, whose flags a filter can't see
            linux.Rule(send_to, errno.EPERM, only_with=5),  # an address
            *(linux.Rule(number, errno.EPERM, only_with=0) for number in (set_limit, set_cores)),
        ]
    )
