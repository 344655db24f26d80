"""The store on a network disk, and across a fork."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from st_notebook.engine.steps import Write
from st_notebook.storage.connecting import is_on_a_local_disk
from st_notebook.storage.session_log import SessionLog
from st_notebook.storage.store import Header, Store

from ..support import command
from ..support.kernel import Kernel
from ..support.peers import DELEGATION, ours
from .test_store import PROCESSES, stored_texts, write
from .test_store_forget import holding


@pytest.fixture
def remote(tmp_path, monkeypatch):
    """The store's path on a FUSE mount of `tmp_path / "disk"`, where no memory can be shared."""
    disk, home = tmp_path / "disk", tmp_path / "home"
    disk.mkdir()
    home.mkdir()
    unmount = shutil.which("fusermount3") or shutil.which("fusermount")
    mount = ["bindfs", "--no-allow-other", "-o", "direct_io", disk, home]
    if not (unmount and shutil.which("bindfs")) or subprocess.run(mount).returncode:
        pytest.skip("This needs bindfs, and leave to mount with FUSE.")
    monkeypatch.setenv("ST_NOTEBOOK_STORE", str(home / "store.sqlite3"))
    yield home / "store.sqlite3"
    subprocess.run([unmount, "-uz", home], check=True)


def mode_of(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA journal_mode").fetchone()[0]


def test_kernels_and_a_server_share_a_store_on_a_network_disk(remote):
    with closing(Kernel()) as one, closing(Kernel()) as two, ours("--wait", "0") as agent:
        said = one.run("%think new Zebra") + one.run("%%think\nZebra.") + two.run("%think watch")
        again = {"sessionId": agent.call(DELEGATION)["sessionId"]}
        assert "Picked for the agent" in two.run("%think pick 1c")
        assert agent.call(again, "await_decision")["decision"]["picks"] == ["1c"]
        assert "can't be used" not in said and "Zebra" in command("list").stdout
        one.run("%think forget Zebra")
        assert holding(remote) == []


def test_a_write_ahead_store_is_converted_whole_by_whoever_comes_first(remote, tmp_path):
    on_disk = tmp_path / "disk" / remote.name
    with closing(sqlite3.connect(tmp_path / "first")) as db:  # its log stays while this is open
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("SELECT * FROM sqlite_master").fetchall()
        write(tmp_path / "first", "old", "", 3)
        for ending in ("", "-wal", "-shm"):
            shutil.copy(tmp_path / f"first{ending}", f"{on_disk}{ending}")
    assert os.path.getsize(f"{on_disk}-wal") > 0
    writers = [PROCESSES.Process(target=write, args=(remote, "s", who, 25)) for who in "abcd"]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert sorted(stored_texts(remote, "s")) == sorted(f"{w}{n}" for w in "abcd" for n in range(25))
    assert stored_texts(on_disk, "old") == ["0", "1", "2"]
    assert mode_of(on_disk) == "delete"  # even after use from the machine that has the disk


@pytest.mark.parametrize(
    ("mounts", "mode"),
    [
        ([("/", "ext4", "rw")], "wal"),
        ([("/", "ext4", "rw"), ("{}", "nfs4", "rw")], "delete"),
        ([("{}", "xfs", "rw"), ("/", "nfs4", "rw")], "wal"),
        ([("{}", "ext4", "rw"), ("{}", "lustre", "rw")], "delete"),
        ([("/", "NTFS", "rw,remote")], "delete"),
        ([], "delete"),
    ],
)
def test_only_a_disk_known_to_be_local_gets_write_ahead_mode(store, monkeypatch, mounts, mode):
    table = [
        SimpleNamespace(mountpoint=at.format(store.parent.resolve()), fstype=kind, opts=options)
        for at, kind, options in mounts
    ]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: table)
    with closing(Store(store)) as kept:
        SessionLog(Header("s"), store=kept).take(Write(text="Kept."))
    assert (mode_of(store), stored_texts(store, "s")) == (mode, ["Kept."])


def test_a_link_to_a_network_disk_is_followed(remote, tmp_path):
    (tmp_path / "link").symlink_to(remote.parent)
    assert not is_on_a_local_disk(tmp_path / "link" / remote.name)


FORK = """
import os
from st_notebook import ThinkError, current

session = current()

def open_stores():
    names = (os.path.realpath(f"/proc/self/fd/{fd}") for fd in os.listdir("/proc/self/fd"))
    return sum("store.sqlite3" in name for name in names)

assert open_stores()
if (child := os.fork()) == 0:
    status = 99
    try:
        session.think("In the child.")
    except ThinkError:
        status = open_stores()
    finally:
        os._exit(status)
assert os.waitpid(child, 0)[1] == 0
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_a_forked_child_has_no_connection_and_stores_nothing(kernel, store):
    kernel.run("%%think\nBefore.")
    kernel.run(FORK)
    assert "copy" not in kernel.run("%%think\nAfter.")
    assert stored_texts(store, kernel.value("current().id")) == ["Before.", "After."]


BUSY_FORKS = """
import os, sys, threading
from pathlib import Path
from st_notebook.engine.steps import Write
from st_notebook.storage.session_log import SessionLog
from st_notebook.storage.store import Header, Store

def write(session, count):
    log = SessionLog(Header(session), store=Store(Path(sys.argv[1])))
    for number in range(count):
        log.take(Write(text=str(number)))

thread = threading.Thread(target=write, args=("parent", 300))
write("first", 1)
thread.start()
for child in range(10):
    if os.fork() == 0:
        write(f"child {child}", 5)
        os._exit(0)
    os.wait()
thread.join()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="It forks.")
def test_a_child_forked_amid_writes_can_open_the_store_for_itself(store):
    script = [sys.executable, "-W", "ignore", "-c", BUSY_FORKS, store]
    assert subprocess.run(script, capture_output=True, text=True, timeout=120).stderr == ""
    with closing(Store(store)) as kept:
        assert sorted(row.length for row in kept.sessions()) == [1, *[5] * 10, 300]
