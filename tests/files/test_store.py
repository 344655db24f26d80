import multiprocessing
import os
import random
import resource
import shutil
import signal
import sqlite3
import stat
import time
from contextlib import closing

import pytest

from st_notebook import current, load
from st_notebook.engine.steps import Write
from st_notebook.storage.session_log import SessionLog
from st_notebook.storage.store import Header, Store

from ..support import SAMPLES, command, contents_of
from ..support.stories import STORY, STORY_PARENTS

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__, "pydantic"])


def write(path, session, prefix, count, acknowledge=None):
    log = SessionLog(Header(session), store=Store(path))
    for number in range(count):
        log.take(Write(text=f"{prefix}{number}"))
        assert log.store
        if acknowledge:
            acknowledge.send(number)


def stored_texts(path, session):
    with closing(Store(path)) as store:
        return [
            thought.text for thought in SessionLog.stored(store, session).tree.thoughts.values()
        ]


def test_a_killed_writer_loses_nothing_that_it_acknowledged(store):
    dice = random.Random(1)
    for round in range(100):
        heard, acknowledge = PROCESSES.Pipe(duplex=False)
        arguments = (store, f"{round:03}", "", 10**9, acknowledge)
        writer = PROCESSES.Process(target=write, args=arguments)
        writer.start()
        last = heard.recv()
        time.sleep(dice.uniform(0, 0.02))
        os.kill(writer.pid, signal.SIGKILL)
        writer.join()
        while heard.poll():
            last = heard.recv()
        texts = stored_texts(store, f"{round:03}")
        assert texts == [str(number) for number in range(len(texts))]
        assert len(texts) - last in (1, 2)
    with closing(sqlite3.connect(store)) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_four_processes_share_one_session(store):
    writers = [PROCESSES.Process(target=write, args=(store, "s", who, 250)) for who in "abcd"]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    texts = stored_texts(store, "s")
    for who in "abcd":
        assert [text for text in texts if text[0] == who] == [f"{who}{n}" for n in range(250)]


def test_the_store_appears_on_first_use_for_its_owner_only(shell, store):
    assert not store.exists()
    shell.run("%%think\nPrivate.")
    assert {stat.S_IMODE(file.stat().st_mode) for file in store.parent.iterdir()} == {0o600}


def test_memory_keeps_nothing(shell, store, monkeypatch):
    monkeypatch.setenv("ST_NOTEBOOK_STORE", ":memory:")
    shell.restart()
    assert shell.run("%%think\nFleeting.") == "1  Fleeting.\n"
    assert (store.exists(), os.listdir()) == (False, [])


def _corrupt(path):
    path.write_bytes(b"not a database" * 500)


def _changed_by(statement):
    def change(path):
        with closing(sqlite3.connect(path)) as db:
            db.execute(statement)

    return change


def _read_only(path):
    """Root may write to any file, but SQLite also obeys this byte of its header."""
    with path.open("r+b") as file:
        file.seek(18)
        file.write(b"\x03")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (_corrupt, "not a database"),
        (_read_only, "readonly"),
        (_changed_by("PRAGMA user_version = 7"), "newer st-notebook"),
        (_changed_by("PRAGMA application_id = 7"), "another program's"),
    ],
)
def test_a_spoilt_store_warns_once_and_is_left_alone(shell, store, spoil, cause):
    shell.run("%%think\nEarlier.")
    shell.restart()
    spoil(store)
    output = shell.run_all(STORY[1:3])
    shell.click("2b")
    before = store.read_bytes()
    output += shell.run_all(STORY[1:])
    assert (output.count("Work goes on in memory"), cause in output) == (1, True)
    assert (shell.parents, store.read_bytes()) == (STORY_PARENTS, before)


def _write_until_full(path, report):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
    warnings = []
    log = SessionLog(Header("s"), store=Store(path, warnings.append))
    told = []
    for _ in range(100):
        log.take(Write(text="x" * 10_000))
        told.append(len(warnings))
    report.send(told)


def test_a_full_disk_warns_once_and_keeps_what_was_stored(store):
    heard, report = PROCESSES.Pipe(duplex=False)
    writer = PROCESSES.Process(target=_write_until_full, args=(store, report))
    writer.start()
    writer.join()
    assert heard.poll()
    told, stored = heard.recv(), len(stored_texts(store, "s"))
    # Emptying the log frees some room, so there may be short outages before the lasting one.
    assert 0 < stored < 100 and told[stored - 1] + 1 == told[stored] == told[99]


def test_a_version_1_store_opens_whole(shell, store):
    store.parent.mkdir()
    with closing(sqlite3.connect(store)) as db:
        db.executescript((SAMPLES / "store-v1.sql").read_text("utf-8"))
    sample = load(shutil.copy(SAMPLES / "session-v1.json", "."))
    assert sample.id in command("list").stdout
    assert command("export", sample.id, "out.json", "--history").returncode == 0
    assert contents_of("out.json") == contents_of("session-v1.json")
    shell.run(f"%think open {sample.id}")
    assert current().to_records() == sample.to_records()
