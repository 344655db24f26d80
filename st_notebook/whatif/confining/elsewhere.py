"""Confines a road where the system won't: it runs in a copy, and we stop what Python can see.

The copy holds the notebook's folder and those around it, nearest first, up to a budget, and
whatever the code names. The rest are links, and each is swapped for a copy just before Python
writes there. Native code can write through one.
"""

import os
import re
import shutil
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from traceback import walk_stack
from typing import Any
from urllib.parse import unquote

_MOST_FILES, _MOST_BYTES = 2000, 2**28
_LEVELS = 3  # of folders above the notebook's, for paths such as ../data
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# Each event's arguments that are paths which it changes.
CHANGES = {
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.chown"), (0,)),
    **dict.fromkeys(("os.utime", "os.truncate", "os.chflags", "shutil.rmtree"), (0,)),
    **dict.fromkeys(("os.rename", "os.link"), (0, 1)),
    **dict.fromkeys(("os.symlink", "_winapi.CopyFile2"), (1,)),
}
PROCESSES = (
    *("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork"),
    *("os.forkpty", "os.startfile", "_winapi.CreateProcess"),
)
NETWORK = ("socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo")
# An import tries such things for its caches, and these to learn about the machine.
_DO_WITHOUT = (
    *("importlib._bootstrap", "platform", "uuid", "ctypes.util", "matplotlib.font_manager"),
    *("joblib.externals.loky.backend.context", "linecache"),
)
Refuse = Callable[[str, bool], object]  # given the message, and whether it is about the network


def confine(folder: Path, code: str, network: bool, refuse: Refuse) -> None:
    """Moves into `folder`, which is empty. `code` is the notebook's. There is no way back."""
    here = Path.cwd()
    top = [here, *here.parents][: _LEVELS + 1][-1]
    copy = _Copy(top, folder.resolve() / "files")
    os.chdir(copy.fill(here, code))
    (temporary := folder.resolve() / "temporary").mkdir()
    os.environ.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary)), PWD=os.getcwd())
    if module := sys.modules.get("tempfile"):
        module.tempdir = None  # type: ignore[attr-defined]
    guard = _Guard(copy, folder.resolve(), network, refuse)
    sys.addaudithook(guard.hear)
    BaseProcess.start = lambda self: guard.hear("os.fork", ())  # type: ignore[method-assign]


class _Copy:
    def __init__(self, real: Path, root: Path) -> None:
        self.real, self.root = real, root
        self.written: set[Path] = set()  # by their real paths

    def fill(self, here: Path, code: str) -> Path:
        """Gives the copy of `here`."""
        parts = here.relative_to(self.real).parts
        spine = [self.root.joinpath(*parts[:at]) for at in range(len(parts), -1, -1)]
        spine[0].mkdir(parents=True)
        files, room, named = 0, _MOST_BYTES, {*re.split(r"""[\\/"'\s]""", code)}
        for start in spine:
            todo = deque([start])
            while todo:
                for source, copy in self._inside(todo.popleft()):
                    files += 1
                    is_near = start in spine[:2] and files <= _MOST_FILES
                    is_wanted = source.name in named or (is_near and source.name[0] != ".")
                    is_plain = is_wanted and not source.is_symlink()
                    with suppress(OSError):  # it can't be read, or Windows allows no links
                        if is_plain and source.is_dir() and not self._is_in(source):
                            copy.mkdir()
                            todo.append(copy)
                        elif is_plain and source.is_file() and source.stat().st_size <= room:
                            room -= os.path.getsize(shutil.copy2(source, copy))
                        else:
                            copy.symlink_to(source, source.is_dir())
        return spine[0]

    def _is_in(self, folder: Path) -> bool:
        return self.root.is_relative_to(folder)

    def _inside(self, folder: Path) -> Iterator[tuple[Path, Path]]:
        with suppress(OSError):
            for source in sorted((self.real / folder.relative_to(self.root)).iterdir()):
                if not os.path.lexists(folder / source.name):
                    yield source, folder / source.name

    def make_private(self, path: Path) -> None:
        """Swaps each link on the way to it for a copy."""
        at = self.root
        for part in path.relative_to(self.root).parts:
            at /= part
            if at.is_symlink() and not (source := at.resolve()).is_relative_to(self.root):
                (at.rmdir if os.name == "nt" and source.is_dir() else at.unlink)()
                if source.is_dir():
                    at.mkdir()
                    for inner in source.iterdir():
                        (at / inner.name).symlink_to(inner, inner.is_dir())
                elif source.exists():
                    shutil.copy2(source, at)
        self.written.add(self.real / path.relative_to(self.root))


class _Guard:
    def __init__(self, copy: _Copy, folder: Path, network: bool, refuse: Refuse) -> None:
        self._copy, self._folder, self._network, self._refuse = copy, folder, network, refuse
        self._own = threading.local()  # whether the event comes from this class's own work

    def hear(self, event: str, given: tuple[Any, ...]) -> None:
        if event in PROCESSES:
            self._stop("It would start a process, which this system can't confine")
        elif event in NETWORK or event.startswith("socket.gethostby"):
            if not (self._network or given[-1] is None or _is_called_by("socketpair")):
                self._stop("It would use the network", is_network=True)
        elif event == "open":
            self._check(given[0], bool(given[2] & WRITING))
        elif event == "sqlite3.connect":
            name, _, options = os.fsdecode(given[0]).removeprefix("file:").partition("?")
            if name not in ("", ":memory:") and "mode=memory" not in options:
                self._check(unquote(name) if options else name, "mode=ro" not in options)
        else:
            for at in CHANGES.get(event, ()):
                is_within_rmtree = event != "shutil.rmtree" and _is_called_by("rmtree")
                if not (is_within_rmtree or (event == "os.mkdir" and os.path.isdir(given[0]))):
                    self._check(given[at], is_a_write=True)

    def _check(self, name: Any, is_a_write: bool) -> None:
        if isinstance(name, int) or getattr(self._own, "is_busy", False):
            return
        path = Path(os.path.abspath(os.fsdecode(name)))
        if not is_a_write:
            if path in self._copy.written:
                self._stop(f"It would read {path}, and has written only its own copy of that")
            return
        self._own.is_busy = True
        try:
            if path.is_relative_to(self._copy.root):
                self._copy.make_private(path)
        finally:
            self._own.is_busy = False
        if not (path.resolve().is_relative_to(self._folder) or os.fsdecode(name) == os.devnull):
            self._stop(f"It would write to {path}, outside its own folder")

    def _stop(self, message: str, is_network: bool = False) -> None:
        if not can_do_without():
            self._refuse(message, is_network)
        raise PermissionError(f"{message}.")


def can_do_without() -> bool:
    """Whether the caller is a library that will carry on if it is refused."""
    return any(frame.f_globals.get("__name__") in _DO_WITHOUT for frame, _ in walk_stack(None))


def _is_called_by(function: str) -> bool:
    return any(frame.f_code.co_name.endswith(function) for frame, _ in walk_stack(None))
