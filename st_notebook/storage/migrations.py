"""The store's tables, and how an older store gets them.

`user_version` is the store's version, and a release refuses one that is later than its own.
"""

import sqlite3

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
    ("DROP TABLE IF EXISTS migrations",),
    (),  # events and journal entries have kinds that an older release can't read
    (),  # likewise: a model's tests
]


def migrate(db: sqlite3.Connection) -> None:
    """Brings a store, which may be blank, to the latest version in one transaction."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        for statements in MIGRATIONS[_exact_version(db) :]:
            for statement in statements:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def version_of(db: sqlite3.Connection) -> int:
    """0 for a blank file. Raises if it is not a store that this release can use."""
    application, version, tables = db.execute(
        """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
        FROM pragma_application_id, pragma_user_version"""
    ).fetchone()
    if tables and application != _APPLICATION:
        raise sqlite3.DatabaseError("it is another program's database")
    if version > len(MIGRATIONS):
        raise sqlite3.DatabaseError(f"it is version {version}, from a newer st-notebook")
    return int(version) if tables else 0


def _exact_version(db: sqlite3.Connection) -> int:
    """Versions 2 and 3 left `user_version` at 1, and kept theirs in a table."""
    version = version_of(db)
    if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'migrations'").fetchall():
        (version,) = db.execute("SELECT max(version) FROM migrations").fetchone()
    return version
