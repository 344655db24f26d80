"""What one road has changed of the files, laid over the real ones. Only private files are written.

A *path* is what the road calls something, and its *backing* is where that really is. Whatever has
no entry here is backed by the same name under its parent's backing, so a rename moves a whole tree.
"""

import errno
import os
import shutil
import stat
from contextlib import suppress
from functools import lru_cache
from itertools import count
from typing import NamedTuple
from weakref import WeakValueDictionary

_MOST_LINKS = 40  # as in Linux
_numbers = count()


class Private(str):
    """A backing in our own folder. It is deleted once no layer has it."""

    path: str
    owner: object  # the one layer that may write to it
    is_listed = False  # of a listing: whether it is up to date
    was_opened = False

    def __del__(self) -> None:
        with suppress(OSError):
            try:
                os.unlink(self)
            except IsADirectoryError:
                shutil.rmtree(self)


_privates: WeakValueDictionary[str, Private] = WeakValueDictionary()


class Place(NamedTuple):
    path: str
    backing: str | None  # None where it has been deleted
    is_changed: bool  # so the kernel, given that path, might find something else
    parent: str = ""  # the backing of its folder
    is_system: bool = False  # a device or a process's state, which is no file of the user's

    @property
    def mode(self) -> int:
        """0 if nothing is there."""
        try:
            return os.lstat(self.backing).st_mode if self.backing else 0
        except FileNotFoundError:
            return 0

    @property
    def found(self) -> str:
        if not (self.backing and self.mode):
            raise failure(errno.ENOENT)
        return self.backing


def failure(code: int) -> OSError:
    return OSError(code, os.strerror(code))


def path_of(backing: str) -> str:
    """For what the kernel says that a descriptor, or a working folder, is."""
    private = _privates.get(backing)
    return backing if private is None else private.path


@lru_cache(maxsize=2**16)
def _target(backing: str) -> str | None:
    try:
        return os.readlink(backing)
    except OSError:
        return None


class Layer:
    def __init__(self, folder: str) -> None:
        self.changes: dict[str, dict[str, str | None]] = {}  # each backing, by folder and name
        self._folder, self._token = folder, object()
        self._listings: dict[str, Private] = {}
        self._inherited: list[Private] = []  # listings, one of which may be its working folder

    def fork(self) -> "Layer":
        """This one must not change again."""
        layer = Layer(self._folder)
        layer.changes = {folder: dict(names) for folder, names in self.changes.items()}
        layer._inherited = [*self._inherited, *self._listings.values()]
        return layer

    def find(self, path: str, follow: bool = True) -> Place:
        """Walks an absolute path as the kernel would. `follow` is for a link at its very end."""
        todo, links, is_changed = path.split("/")[::-1], 0, False
        walked: list[tuple[str, str | None]] = [("", "")]
        while todo:
            name, (folder, under) = todo.pop(), walked[-1]
            if name in ("", ".") or (name == ".." and not folder):
                continue
            if under is None:
                raise failure(errno.ENOENT)
            if name == "..":
                walked.pop()
                continue
            here, changes = f"{folder}/{name}", self.changes.get(folder, ())
            if here in ("/proc", "/sys") or (folder == "/dev" and name != "shm"):
                return Place("/".join([here, *todo[::-1]]), None, False, is_system=True)
            backing: str | None = f"{under}/{name}"
            if name in changes:
                backing, is_changed = self.changes[folder][name], True
            if backing and (follow or todo) and (target := _target(backing[:])):
                if (links := links + 1) > _MOST_LINKS:
                    raise failure(errno.ELOOP)
                walked = walked[:1] if target.startswith("/") else walked
                todo += target.split("/")[::-1]
            else:
                walked.append((here, backing))
        if len(walked) == 1:
            return Place("", "/", is_changed)
        return Place(*walked[-1], is_changed, walked[-2][1] or "/")

    # Reading

    def shown(self, place: Place, with_names: bool = False) -> str:
        """What to look at. A folder that differs is shown by a *listing*, of empty stand-ins."""
        backing = place.found
        differs = place.path in self.changes or backing != place.path
        if not (differs and stat.S_ISDIR(place.mode)):
            return backing
        if (listing := self._listings.get(place.path)) is None:
            listing = self._listings[place.path] = self._private(place.path)
            os.mkdir(listing, place.mode | stat.S_IRWXU)
        if with_names and not listing.is_listed:
            _fill(listing, self._kinds_in(place))
            listing.is_listed = listing.was_opened = True
        return listing

    def as_opened(self, place: Place) -> str:
        """For ".." from a descriptor. `rm -r` checks that it is the folder which it came from."""
        was_listed = getattr(self._listings.get(place.path), "was_opened", False)
        return (
            self.shown(place, with_names=True)
            if was_listed or place.found != place.path
            else place.path
        )

    def _kinds_in(self, place: Place) -> dict[str, int]:
        with os.scandir(place.found) as entries:
            kinds = {entry.name: _kind(entry) for entry in entries}
        for name, backing in self.changes.get(place.path, {}).items():
            kinds[name] = stat.S_IFMT(Place("", backing, True).mode)
        return {name: kind for name, kind in kinds.items() if kind}

    def owns(self, backing: str) -> bool:
        return getattr(_privates.get(backing), "owner", None) is self._token

    # Writing

    def _private(self, path: str) -> Private:
        private = Private(f"{self._folder}/{next(_numbers)}")
        private.path, private.owner = path, self._token
        _privates[private[:]] = private
        return private

    def put(self, place: Place, backing: str | None) -> None:
        folder, _, name = place.path.rpartition("/")
        self.changes.setdefault(folder, {})[name] = backing
        if listing := self._listings.get(folder):
            listing.is_listed = False
            os.utime(listing)  # Python looks for new modules when this changes

    def new(self, place: Place) -> Private:
        """A name for something that is about to be made there. Then `put` it."""
        if place.mode:
            raise failure(errno.EEXIST)
        _check_the_folder(place)
        return self._private(place.path)

    def writable(self, place: Place, with_content: bool = True) -> str:
        """A private copy of a file or a link, unless it is one already."""
        if self.owns(backing := place.found):
            return backing
        copy = self._private(place.path)
        if with_content:
            shutil.copy2(backing, copy, follow_symlinks=False)
        else:
            os.mknod(copy)
            shutil.copymode(backing, copy)
        self.put(place, copy)
        return copy

    def remove(self, place: Place, is_a_folder: bool) -> None:
        self._check_removable(place, is_a_folder)
        self.put(place, None)
        self.changes.pop(place.path, None)
        self._listings.pop(place.path, None)

    def _check_removable(self, place: Place, is_a_folder: bool) -> None:
        if os.path.isdir(place.found) and not os.path.islink(place.found):
            if not is_a_folder or self._kinds_in(place):
                raise failure(errno.ENOTEMPTY if is_a_folder else errno.EISDIR)
        elif is_a_folder:
            raise failure(errno.ENOTDIR)
        _check_the_folder(place)

    def move(self, old: Place, new: Place) -> None:
        backing, is_a_folder = old.found, stat.S_ISDIR(old.mode)
        if new.path == old.path:
            return
        if new.path.startswith(f"{old.path}/"):
            raise failure(errno.EINVAL)
        for place in (old, new):
            _check_the_folder(place)
        if new.mode:
            self.remove(new, is_a_folder)
        self.put(old, None)
        self.put(new, backing)
        if isinstance(backing, Private) and self.owns(backing):
            backing.path = new.path
        for folder in [*self.changes] if is_a_folder else ():
            if f"{folder}/".startswith(f"{old.path}/"):
                self.changes[new.path + folder.removeprefix(old.path)] = self.changes.pop(folder)
        if is_a_folder:
            self._inherited += self._listings.values()
            self._listings = {}


def _check_the_folder(place: Place) -> None:
    if not stat.S_ISDIR(os.stat(place.parent or "/").st_mode):
        raise failure(errno.ENOTDIR)
    if not os.access(place.parent, os.W_OK):
        raise failure(errno.EACCES)


def _kind(entry: os.DirEntry[str]) -> int:
    return stat.S_IFLNK if entry.is_symlink() else stat.S_IFDIR if entry.is_dir() else stat.S_IFREG


def _fill(listing: str, kinds: dict[str, int]) -> None:
    """Only the names and kinds of the stand-ins are ever seen. All else goes by path."""
    with os.scandir(listing) as entries:
        there = {entry.name: _kind(entry) for entry in entries}
    for name, kind in there.items() - kinds.items():
        (os.rmdir if kind == stat.S_IFDIR else os.unlink)(f"{listing}/{name}")
    for name in (name for name, kind in kinds.items() if there.get(name) != kind):
        if kinds[name] == stat.S_IFDIR:
            os.mkdir(f"{listing}/{name}")
        elif kinds[name] == stat.S_IFLNK:
            os.symlink(".", f"{listing}/{name}")
        else:
            os.mknod(f"{listing}/{name}")
