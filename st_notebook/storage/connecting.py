"""Opens the store's file, in a journal mode that is safe where the file lies.

Write-ahead mode is the quicker, but its users share memory, so they must be on the machine that has
the disk. Only a store that is made on a local disk gets it. A store loses it for good when it is
opened from anywhere else, so two machines that see one file differently never take turns to switch.
"""

import os
import random
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from ..files.disk import locked
from . import migrations

COMPANIONS = ("-wal", "-shm", "-journal")  # what SQLite adds to a file's name, for its own files
_LOCAL = {
    *("bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"),
    *("apfs", "hfs", "ufs"),
    *("ntfs", "refs"),
}


def connect(path: Path, patience: float) -> sqlite3.Connection:
    """Makes or migrates the store, if need be. `patience` is the seconds to wait for a lock."""
    if not path.exists():
        _create(path)
    is_local = is_on_a_local_disk(path)
    if not is_local:
        _when_unlocked(lambda: _leave_write_ahead(path), patience)
    db = sqlite3.connect(path, timeout=patience, isolation_level=None, check_same_thread=False)
    try:
        db.text_factory = lambda raw: raw.decode(errors="replace")  # or one bad row fails a query
        version = migrations.version_of(db)
        if is_local and version == 0:
            _when_unlocked(lambda: db.execute("PRAGMA journal_mode = WAL").fetchall(), patience)
        if version < len(migrations.MIGRATIONS):
            migrations.migrate(db)
        if db.execute("PRAGMA journal_mode").fetchone() == ("wal",):
            db.execute("PRAGMA synchronous = NORMAL")  # which could corrupt in any other mode
            db.execute("PRAGMA wal_autocheckpoint = 4000")  # pages; each one waits for the disk
        db.execute("PRAGMA secure_delete = ON")
    except BaseException:
        db.close()
        raise
    return db


def is_on_a_local_disk(path: Path) -> bool:
    """False unless it is known to be."""
    import psutil

    try:
        mounts = psutil.disk_partitions(all=True)
    except (OSError, psutil.Error):
        return False
    file = path.resolve()
    above = [mount for mount in mounts if file.is_relative_to(mount.mountpoint)]
    # Of two at one place, the later hides the earlier.
    nearest = max(reversed(above), key=lambda mount: len(mount.mountpoint), default=None)
    if nearest is None or "remote" in nearest.opts.split(","):  # Windows calls a share NTFS too
        return False
    return nearest.fstype.lower() in _LOCAL


def remove(path: Path) -> None:
    """Deletes a database, and SQLite's files beside it."""
    for ending in ("", *COMPANIONS):
        Path(f"{path}{ending}").unlink(missing_ok=True)


def _create(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with locked(path, 0o600):
        # Never open a file that exists: closing it would drop this process's SQLite locks.
        if not path.exists():
            for ending in COMPANIONS:  # of a deleted store, which others may still hold
                Path(f"{path}{ending}").unlink(missing_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))


def _leave_write_ahead(path: Path) -> None:
    """Under exclusive locking SQLite can read a write-ahead log with no shared memory.

    Such a connection never lets go of a lock, so it must not wait for one either.
    """
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as db:
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        migrations.version_of(db)  # a file that we can't use is left as it is
        db.execute("PRAGMA journal_mode = DELETE")


def _when_unlocked(change: Callable[[], object], patience: float) -> None:
    """Changing the journal mode doesn't wait for a lock as other statements do."""
    deadline = time.monotonic() + patience
    while True:
        try:
            change()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(random.SystemRandom().uniform(0, 0.02))
