"""Where the store is kept."""

import os
import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from .connecting import remove
from .database import Database, Unavailable

_NAME = "store.sqlite3"
_CARRIED = {
    "events": "WHERE session NOT IN (SELECT id FROM main.sessions)",
    "sessions": "",
    "answers": "",
    "journal": "",
}


def default_path(is_windows: bool = sys.platform == "win32") -> Path | None:
    """Windows may give a packaged app, and the servers it starts, a private %LOCALAPPDATA%.

    They would never meet a notebook there, so on Windows the store is in the home folder.
    """
    named = os.environ.get("ST_NOTEBOOK_STORE")
    if named == ":memory:":
        return None
    if named:
        return Path(named).expanduser().absolute()
    from platformdirs import user_data_path

    usual = user_data_path("st-notebook", appauthor=False) / _NAME
    if not is_windows:
        return usual
    path = Path.home() / ".st-notebook" / _NAME
    _carry_over(usual, path)
    return path


def _carry_over(old: Path, new: Path) -> None:
    """Adds what the new store lacks, since each app may bring an old one, and deletes that one.

    The note says when it was copied, so that what was forgotten since is not copied again.
    """
    if not old.exists():
        return
    note = old.with_name("moved.txt")
    try:
        written = max(file.stat().st_mtime for file in (old, Path(f"{old}-wal")) if file.exists())
        if not note.exists() or note.stat().st_mtime < written:
            _copy(old, new)
            note.write_text(f"The sessions here were moved to {new}\n", "utf-8")
        for file in (*backups_of(old), old):
            remove(file)
    except (Unavailable, sqlite3.Error, OSError) as error:
        print(f"The old store {old} was not moved: {error}", file=sys.stderr)


def _copy(old: Path, new: Path) -> None:
    with closing(Database(new)) as store, store.connection() as db:
        db.execute("ATTACH ? AS old", (str(old),))
        tables = {name for (name,) in db.execute("SELECT name FROM old.sqlite_master")}
        with db:
            db.execute("BEGIN IMMEDIATE")
            for table in filter(tables.__contains__, _CARRIED):
                rows = f"SELECT * FROM old.{table} {_CARRIED[table]}"
                db.execute(f"INSERT OR IGNORE INTO main.{table} {rows}")


def backups_of(path: Path) -> list[Path]:
    """The copies that older releases made before they migrated a store, finished or not."""
    name = re.compile(rf"{re.escape(path.name)}\.v\d+\.(bak|tmp)")
    return [file for file in path.parent.iterdir() if name.fullmatch(file.name)]
