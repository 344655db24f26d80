"""On Windows the store is in the home folder, and takes in any older one."""

import sqlite3
from contextlib import closing
from pathlib import Path

import platformdirs

from st_notebook.engine.steps import Write
from st_notebook.storage.forgetting import forget
from st_notebook.storage.location import default_path
from st_notebook.storage.session_log import SessionLog, new_header
from st_notebook.storage.store import Store

from ..support import SAMPLES


def test_each_apps_old_store_is_carried_over_once(monkeypatch, tmp_path):
    monkeypatch.delenv("ST_NOTEBOOK_STORE")
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "home")
    usual, private = tmp_path / "usual", tmp_path / "private"
    usual.mkdir()
    with closing(sqlite3.connect(usual / "store.sqlite3")) as db:
        db.executescript((SAMPLES / "store-v1.sql").read_text("utf-8"))
        old = {id for (id,) in db.execute("SELECT id FROM sessions")}
    with closing(Store(private / "store.sqlite3")) as store:
        (log := SessionLog(new_header(), store=store)).take(Write(text="In the app."))

    def ids_seen_from(folder):
        monkeypatch.setattr(platformdirs, "user_data_path", lambda *_, **__: folder)
        with closing(Store(default_path(is_windows=True))) as store:
            assert store.path == tmp_path / "home/.st-notebook/store.sqlite3"
            assert all(len(store.events(s.header.id)) == s.length for s in store.sessions())
            return {found.header.id for found in store.sessions()}

    assert old and ids_seen_from(usual) == old
    assert ids_seen_from(private) == old | {log.header.id}
    with closing(Store(default_path(is_windows=True))) as store:
        forget(store, log.header)
    assert ids_seen_from(private) == old
    assert [*usual.glob("store.*"), *private.glob("store.*")] == []


def test_an_old_store_that_was_copied_earlier_is_deleted_and_not_copied_again(
    monkeypatch, tmp_path
):
    monkeypatch.delenv("ST_NOTEBOOK_STORE")
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "home")
    monkeypatch.setattr(platformdirs, "user_data_path", lambda *_, **__: tmp_path)
    with closing(Store(tmp_path / "store.sqlite3")) as store:
        SessionLog(new_header(), store=store).take(Write(text="Forgotten since."))
    (tmp_path / "moved.txt").write_text("The sessions here were copied.")
    with closing(Store(default_path(is_windows=True))) as store:
        assert (store.sessions(), list(tmp_path.glob("store.*"))) == ([], [])
