"""The store's tables, and how an older store gets them.

A server that was started before an upgrade may go on using the file for days. So:

- A migration only adds. It never changes a table, a column or a row that a release knows.
- `user_version` is what releases check before they use the file, so it names the oldest one that
  can share it, and stays at 1. The `migrations` table says how far this file has come.
- The file is copied first, and migrated in one transaction.
"""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

SHARED_WITH = 1
_APPLICATION = int.from_bytes(b"STNB")

# The statements that lead to each version, from 1.
MIGRATIONS: list[tuple[str, ...]] = [
    (
        """CREATE TABLE sessions (
            id TEXT PRIMARY KEY, title TEXT NOT NULL, strict INTEGER NOT NULL, kind TEXT NOT NULL,
            folder TEXT NOT NULL, notebook TEXT NOT NULL, updated REAL NOT NULL,
            length INTEGER NOT NULL
        ) WITHOUT ROWID""",
        """CREATE TABLE events (
            session TEXT NOT NULL, position INTEGER NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (session, position)
        )""",
        """CREATE TABLE answers (
            folder TEXT NOT NULL, title TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (folder, title, key)
        )""",
        "CREATE TABLE watchers (id TEXT PRIMARY KEY, folder TEXT NOT NULL, until REAL NOT NULL)",
        f"PRAGMA application_id = {_APPLICATION}",
        f"PRAGMA user_version = {SHARED_WITH}",
    ),
    (
        """CREATE TABLE journal (
            notebook TEXT NOT NULL, part TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (notebook, part, key)
        )""",
    ),
    (
        """CREATE TABLE presence (
            session TEXT PRIMARY KEY, server TEXT NOT NULL, question INTEGER NOT NULL,
            since REAL NOT NULL, until REAL NOT NULL
        ) WITHOUT ROWID""",
    ),
]


def migrate(db: sqlite3.Connection, path: Path) -> None:
    """Brings the store at `path`, which may be blank, to the latest version."""
    if _version(db) >= len(MIGRATIONS):
        return
    with db:
        db.execute("BEGIN IMMEDIATE")
        version = _version(db)  # another process may have got here first
        if 0 < version < len(MIGRATIONS):
            _copy(path, path.with_name(f"{path.name}.v{version}.bak"))
        db.execute("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)")
        for number, statements in enumerate(MIGRATIONS[version:], version + 1):
            for statement in statements:
                db.execute(statement)
            db.execute("INSERT INTO migrations VALUES (?)", (number,))


def _version(db: sqlite3.Connection) -> int:
    application, oldest, tables, counted = db.execute(
        """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master),
            (SELECT count(*) FROM sqlite_master WHERE name = 'migrations')
        FROM pragma_application_id, pragma_user_version"""
    ).fetchone()
    if tables and application != _APPLICATION:
        raise sqlite3.DatabaseError("it is another program's database")
    if oldest > SHARED_WITH:
        raise sqlite3.DatabaseError(f"it is version {oldest}, from a newer st-notebook")
    if not counted:
        return 1 if tables else 0
    return int(db.execute("SELECT max(version) FROM migrations").fetchone()[0])


def _copy(path: Path, copy: Path) -> None:
    """The caller holds the write lock, so nothing is added between the copy and the migration."""
    draft = copy.with_suffix(".tmp")
    try:
        os.close(os.open(draft, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, 0o600))
        with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(draft)) as target:
            source.backup(target)
        draft.replace(copy)
    finally:
        draft.unlink(missing_ok=True)
