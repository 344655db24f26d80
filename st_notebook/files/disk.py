"""Reading and writing whole files, with errors that name the file."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..engine.errors import MAX_FILE_BYTES, ThinkError

_LOCK_SECONDS = 10


@contextmanager
def explained(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ThinkError(f"Can't {verb} {path}: {error.strerror or error}.", "io") from None


def read_whole(path: Path) -> bytes:
    with explained("read", path):
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise ThinkError(
                f"It is too big: {size / 2**20:,.0f} MB, and the limit for a file that must be "
                f"read whole is {MAX_FILE_BYTES // 2**20} MB.",
                "limit",
            )
        return path.read_bytes()


def write_atomically(path: Path, content: bytes) -> None:
    """Whatever happens, `path` holds all of its old content or all of the new."""
    with explained("write", path):
        target = path.resolve()
        draft = target.with_name(f".{os.urandom(6).hex()}.tmp")
        try:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def locked(path: Path, mode: int = 0o666) -> Iterator[None]:
    """Keeps out other processes that ask for the same lock, through a hidden file beside it."""
    from filelock import FileLock

    lock = FileLock(path.with_name(f".{path.name}.lock"), _LOCK_SECONDS, mode)
    with lock.acquire(poll_interval=0.005):
        yield
