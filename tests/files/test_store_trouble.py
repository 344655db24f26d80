"""The store is deleted, locked, damaged or migrated while it is in use."""

import json
import multiprocessing
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from st_notebook import ThinkError, current
from st_notebook.engine.steps import Write
from st_notebook.files import session_json
from st_notebook.storage import migrations
from st_notebook.storage.session_log import SessionLog
from st_notebook.storage.store import Header, Store

from ..support import SAMPLES, command, eventually
from ..support.peers import DELEGATION, ours
from ..support.shell import Shell
from .test_store import stored_texts


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("st_notebook.storage.database.LOCK_SECONDS", 0.05)
    monkeypatch.setattr("st_notebook.storage.database.RETRY_SECONDS", 0.05)


@contextmanager
def held(store):
    with closing(sqlite3.connect(store)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.parametrize(
    "delete",
    [
        Path.unlink,
        lambda store: shutil.rmtree(store.parent),
        lambda store: [file.unlink() for file in store.parent.iterdir()],
    ],
    ids=["the file", "its folder", "all three files"],
)
def test_a_deleted_store_is_made_anew(shell, store, delete):
    shell.run("%%think\nBefore.")
    for text in ("After.", "And again."):
        delete(store)
        assert "deleted or replaced" in shell.run(f"%%think\n{text}")
    id = current().id
    shell.restart()
    assert stored_texts(store, id) == ["Before.", "After.", "And again."]


def test_steps_taken_under_a_lock_are_stored_once_it_ends(shell, store):
    shell.run("%%think\nBefore.")
    with held(store):
        output = shell.run("%%think\nDuring.") + shell.run("%%think\nStill.")
    assert output.count("database is locked") == 1
    eventually(lambda: stored_texts(store, current().id) == ["Before.", "During.", "Still."])


def test_each_outage_warns_once(shell, store):
    shell.run("%%think\nBefore.")
    for outage in range(3):
        with held(store):
            output = shell.run(f"%%think\nDuring {outage}.") + shell.run(f"%%think\nIn {outage}.")
        assert output.count("database is locked") == 1
        assert "locked" not in shell.run(f"%%think\nAfter {outage}.")


def test_each_outage_warns_a_server_once(store):
    warnings = []
    log = SessionLog(Header("s"), store=Store(store, warnings.append))
    for outage in range(3):
        log.take(Write(text="Before."))
        with held(store):
            log.take(Write(text="During."))
            log.take(Write(text="Still."))
        assert len(warnings) == outage + 1
    log.store.close()


DAMAGE = {
    "not JSON": 'UPDATE events SET body = \'{"type": "tho\' WHERE session = :id',
    "not UTF-8": "UPDATE events SET body = CAST(x'7b2274657874223a22ff227d' AS TEXT) "
    "WHERE session = :id",
    "bytes": "UPDATE events SET body = x'00ff' WHERE session = :id AND position = 1",
    "no event": "UPDATE events SET body = '{\"text\": 7}' WHERE session = :id",
    "no tree": "UPDATE events SET body = json_object('type', 'undo', 'author', 'a', 'events', "
    "json_array(9)) WHERE session = :id AND position = 1",
    "a gap": "DELETE FROM events WHERE session = :id AND position = 0",
    "its header": "UPDATE sessions SET title = x'ff', notebook = x'ff', updated = 1e300, "
    "length = 'x' WHERE id = :id",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_session_troubles_no_other_and_can_be_forgotten(shell, store, damage):
    with closing(Store(store)) as kept:
        for id in ("good", "bad"):
            log = SessionLog(Header(id, kind="agent", folder=str(Path.cwd())), store=kept)
            log.take(Write(text=f"A {id} start."))
            log.take(Write(text="An end."))
        with kept.transaction() as db:
            db.execute(DAMAGE[damage], {"id": "bad"})
    for listing in (command("list").stdout, shell.run("%think list")):
        assert "A good start." in listing and listing.count("damaged") == 1
    assert "bad is damaged" in shell.refused("%think open bad")
    assert "A good start." in shell.run("%think watch")
    assert "Forgot session bad" in shell.run("%think forget bad")
    assert "damaged" not in shell.run("%think list")
    assert stored_texts(store, "good") == ["A good start.", "An end."]


def test_a_notebook_whose_rows_are_damaged_is_stored_anew(shell, store):
    cells = ["%think new Lunch", "%%think\nSoup."]
    shell.run_all(cells)
    shell.restart()
    with closing(sqlite3.connect(store)) as db, db:
        db.execute("UPDATE events SET body = '{'")
        db.execute("UPDATE journal SET body = '{\"key\": []}'")
    assert "store" not in shell.run_all(cells)
    assert stored_texts(store, "Lunch") == ["Soup."]


def test_two_histories_of_one_session_are_both_kept(store):
    first, second = (SessionLog(Header("s"), store=Store(store, lambda _: None)) for _ in "12")
    first.take(Write(text="Shared."))
    second.sync()
    with first.lock:
        with held(store):
            first.take(Write(text="Mine."))
        second.take(Write(text="Theirs."))
        first.take(Write(text="More."))
    assert stored_texts(store, "s") == ["Shared.", "Theirs."]
    assert stored_texts(store, first.header.id) == ["Shared.", "Mine.", "More."]


def test_a_pick_for_an_agent_is_refused_under_a_lock_and_heard_after_it(shell, store):
    shell.run("%think watch")
    with ours("--wait", "0") as agent:
        again = {"sessionId": agent.call(DELEGATION)["sessionId"]}
        with held(store):
            assert "Nothing has changed" in shell.refused("%think pick 1b")
        assert "Picked for the agent" in shell.run("%think pick 1c")
        assert agent.call(again, "await_decision")["decision"]["picks"] == ["1c"]


# The answers file


def _questions(who):
    cells = (f"%%think --delegate\nQuestion {n} of {who}?\n- Yes\n- No" for n in range(40))
    return [f"%think new {who} --answers answers.json", *cells]


def _click_all(who):
    shell = Shell()
    new, *questions = _questions(who)
    shell.run(new)
    for number, question in enumerate(questions, 1):
        shell.run(question)
        shell.click(f"{number}b")


def test_two_processes_click_into_one_answers_file(shell):
    spawn = multiprocessing.get_context("spawn")
    processes = [spawn.Process(target=_click_all, args=(who,)) for who in ("one", "two")]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    for who in ("one", "two"):
        shell.run_all(_questions(who), ids=False)
        assert current().stats()["picks"] == 40


def test_clicks_made_during_a_git_conflict_join_the_file_after_it(shell, monkeypatch):
    cells, path = _questions("one")[:3], Path("answers.json")
    shell.run_all(cells)
    shell.click("1a")
    good = path.read_text()
    path.write_text(good.replace("\n", "\n<<<<<<< HEAD\n=======\n>>>>>>> theirs\n", 1))
    shell.click("2b")
    shell.restart()
    assert "git conflict markers, from line 2" in shell.refused(cells[0])
    path.write_text(good)
    shell.run(cells[0])
    monkeypatch.setenv("ST_NOTEBOOK_STORE", ":memory:")
    shell.restart()
    shell.run_all(cells)
    assert [current()[ref].state for ref in ("1a", "2b")] == ["picked", "picked"]


# Migrations


def _tables(path):
    with closing(sqlite3.connect(path)) as db:
        return {name for (name,) in db.execute("SELECT name FROM sqlite_master")}


@pytest.mark.parametrize("version", [1, 2, 3])
def test_an_older_store_becomes_the_latest_version_and_leaves_no_copy(store, version):
    store.parent.mkdir()
    with closing(sqlite3.connect(store)) as db:
        db.executescript((SAMPLES / f"store-v{version}.sql").read_text("utf-8"))
        events = db.execute("SELECT * FROM events").fetchall()
    assert command("list").returncode == 0
    with closing(sqlite3.connect(store)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (6,)
        assert db.execute("SELECT * FROM events").fetchall() == events
    with closing(Store(new := store.parent.with_name("new.sqlite3"))) as made:
        made.sessions()
    assert (_tables(store), list(store.parent.iterdir())) == (_tables(new), [store])


def test_a_migration_that_fails_changes_nothing(store, monkeypatch):
    SessionLog(Header("s"), store=Store(store)).take(Write(text="Kept."))
    before = _tables(store)
    with monkeypatch.context() as patch:
        broken = ("CREATE TABLE later (x)", "NOT SQL")
        patch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, broken])
        with pytest.raises(ThinkError, match="syntax error"):
            Store(store).sessions()
    assert (_tables(store), stored_texts(store, "s")) == (before, ["Kept."])


def test_a_file_passes_through_each_migration_after_its_own_version():
    steps = [lambda data, mark=mark: data | {"title": data["title"] + mark} for mark in "ab"]
    data = json.loads((SAMPLES / "session-v1.json").read_bytes()) | {"title": ""}
    for version, title in ((1, "ab"), (2, "b"), (3, "")):
        made = session_json.upgraded(data | {"version": version}, session_json.FORMAT, steps)
        assert (made["title"], made["version"]) == (title, 3)
