"""Each way out of a road. Every file and server here is the test's own."""

import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from st_notebook import ThinkError, what_if

from ..support.roads import files_under, question, write

READ = [*question("k", ["One", "Two"], "one"), 'k = picked("k", {"One": 1, "Two": 2})']
IMPORTS = "import os, shutil, socket, sqlite3, subprocess, sys, tempfile\nfrom pathlib import Path"


@pytest.fixture
def project():
    root = Path("project").absolute()
    for name in ("book/old.txt", "book/out/old.txt", "book/old.parquet", "data/old.txt"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("7")
    (root / "book" / "link.txt").symlink_to("../data/old.txt")
    with closing(sqlite3.connect(root / "book" / "old.db")) as db:
        db.executescript("create table t (k); insert into t values (7)")
    return root


def run(project, *cells, show=(), **flags):
    """With the promise checked: nothing of the user's has changed."""
    path = write(IMPORTS, *READ, *cells, name=project / "book" / "analysis.ipynb")
    before = files_under(project)
    try:
        return what_if(path, show=show, **flags)
    finally:
        assert files_under(project) == before


def check(project, ways):
    """Each way must leave its variable equal to k."""
    records = run(project, *ways.values(), show=[*ways]).records
    assert [record["values"] for record in records] == [dict.fromkeys(ways, k) for k in (1, 2)]


BY_PYTHON = {
    "new": "Path('new.txt').write_text(str(k))\nnew = int(open('new.txt').read())",
    "added": "print(k, file=open('old.txt', 'a'))\nadded = int(open('old.txt').read()) - 70",
    "above": "Path('../data/old.txt').write_text(str(k))\n"
    "above = int(open('../data/old.txt').read())",
    "renamed": "os.rename('out/old.txt', f'out/{k}')\nrenamed = sum(map(int, os.listdir('out')))",
    "moved": "os.rename('out', 'in')\n"
    "moved = int(os.listdir('in')[0]) * (not os.path.exists('out'))",
    "removed": "shutil.rmtree('in')\nos.remove('old.txt')\n"
    "removed = k * (not {'in', 'old.txt'} & {*os.listdir()})",
    "mode": "os.chmod('old.db', 0o600 + k)\nmode = os.stat('old.db').st_mode & 7",
    "time": "os.utime('old.db', (k, k))\ntime = os.stat('old.db').st_mtime",
    "database": "db = sqlite3.connect('old.db')\n"
    "db.execute('insert into t values (?)', [k])\ndb.commit()\n"
    "database = sqlite3.connect('old.db').execute('select sum(k) - 7 from t').fetchone()[0]",
    "parquet": "import pyarrow as pa, pyarrow.parquet as pq\n"
    "pq.write_table(pa.table({'k': [k]}), 'old.parquet')\n"
    "parquet = pq.read_table('old.parquet')['k'][0].as_py()",
    "scratch": "with tempfile.TemporaryDirectory() as folder:\n"
    "    Path(folder, 'a').write_text(str(k))\n"
    "    scratch = int(open(shutil.copy2(Path(folder, 'a'), 'copy')).read())",
    "figure": "import matplotlib.pyplot as plt\n"
    "plt.figure(figsize=(k, 1), dpi=10).savefig('f.png')\n"
    "figure = plt.imread('f.png').shape[1] / 10",
}


def test_what_a_road_writes_it_alone_reads_back(project, either):
    check(project, BY_PYTHON)


def test_so_it_is_by_absolute_paths_and_links_and_from_other_processes(project, system):
    data = str(project / "data")
    (project / "book/tree/a/b/c/d/e/f/g").mkdir(parents=True)
    (project / "data/other.txt").write_text("7")
    check(
        project,
        {
            "absolute": f"open('{data}/old.txt', 'w').write(str(k))\n"
            f"absolute = int(open('link.txt').read())",
            "resolved": "Path('out/old.txt').resolve().write_text(str(k))\n"
            "resolved = int(open('out/old.txt').read())",
            "shell": "!echo {k} > old.txt && mv old.txt moved.txt\n"
            "shell = int(open('moved.txt').read())",
            "copied": "!cp -a out again && chmod 700 again/* && touch old.db && rm -r out\n"
            "copied = int(open('again/old.txt').read()) * (not os.path.exists('out'))",
            "found": "!mkdir -p a/b/c && touch a/b/c/{k}.x\nnames = !find . -name '*.x'\n"
            "found = int(names[0][-3]) * len([*Path().rglob('*.x')])",
            "child": "subprocess.run([sys.executable, '-c', f'open(\"old.parquet\", "
            '"w").write("{k}")\'])\n'
            "child = int(open('old.parquet').read())",
            "pooled": "import multiprocessing as mp\nwith mp.Manager() as m, mp.Pool(1) as pool:\n"
            "    pooled = pool.apply(abs, [m.list([k])[0]])",
            "cut": "os.link('old.db', 'hard')\nos.truncate('hard', k)\n"
            "cut = os.path.getsize('old.db')",
            "by_descriptor": "fd = os.open('analysis.ipynb', os.O_RDONLY)\n"
            "os.fchmod(fd, 0o600 + k)\nos.utime(fd, (1, 1))\n"
            "by_descriptor = os.stat('analysis.ipynb').st_mode & 7",
            "deep": "!mkdir -p old/{k} && cd old/{k} && pwd > here && cd ../.. && rm -rf tree\n"
            "deep = int(open(f'old/{k}/here').read()[-2]) * (not os.path.exists('tree'))",
            "reader": "early = open('../data/other.txt')\n"
            "open('../data/other.txt', 'a').write(str(k))\n"
            "reader = int(early.read()) - 70",
            "gone": f"!rm -rf {data}\ngone = k * (not os.path.exists('../data'))",
        },
    )


def test_landlock_stops_a_write_that_goes_round_the_supervisor(project, system):
    code = (
        "fd = os.open('old.txt', os.O_RDONLY)\n"
        "try: x = open(f'/proc/self/fd/{fd}', 'w').write('lost')\nexcept PermissionError: x = 0"
    )
    assert run(project, code, show="x").records[0]["values"] == {"x": 0}


def test_a_write_that_cannot_be_kept_fails_the_road_even_if_the_code_hides_it(project, system):
    os.mkfifo(pipe := Path("pipe").absolute())
    own, other = run(project, f"if k == 2:\n    !echo hello > {pipe} || true").records
    assert (own["status"], other["status"]) == ("ran", "failed")
    assert other["error"].startswith(f"Refused in cell 6: It would write to {pipe}")


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("open('{}/data/old.txt', 'w')", "write to .*old.txt, outside"),
        ("shutil.rmtree('{}/data')", "write to .*data, outside"),
        ("os.rename('{}/data/old.txt', 'here')", "write to .*old.txt, outside"),
        ("sqlite3.connect('{}/book/old.db')", "write to .*old.db, outside"),
        ("open('old.txt', 'w'); open('{}/book/old.txt')", "read .*old.txt"),
        ("subprocess.run(['touch', 'old.txt'])", "start a process"),
        ("get_ipython().system('touch old.txt')", "start a process"),
    ],
)
def test_elsewhere_what_python_cannot_keep_is_refused(project, portable, code, said):
    hidden = f"try: {code.format(project)}\nexcept OSError: pass"
    with pytest.raises(ThinkError, match=f"in cell 6: It would {said}.*--unconfined"):
        run(project, hidden)


def test_elsewhere_a_file_past_the_copys_budget_is_copied_when_it_is_written(project, portable):
    (project / "book" / ".cache").mkdir()  # which is only linked, unless the code names it
    (project / "book" / ".cache" / "old").write_text("7")
    check(
        project,
        {
            "x": "open('.ca' 'che/old', 'a').write(str(k))\n"
            "x = int(open('.ca' 'che/old').read()) - 70"
        },
    )


def test_elsewhere_named_files_are_copied_and_ordinary_probes_pass(project, portable):
    (project / "book" / ".far.csv").write_text("7")
    code = (
        "import joblib, platform, polars as pl\njoblib.cpu_count(True), platform.platform()\n"
        "pl.DataFrame({'k': [k]}).write_csv('.far.csv')\nx = int(open('.far.csv').read()[2])\n"
        "%cd ../data\n%store k\n%autosave 60"
    )
    check(project, {"x": code})


@pytest.fixture(params=[socket.SOCK_STREAM, socket.SOCK_DGRAM])
def server(request):
    with socket.socket(type=request.param) as made:
        made.bind(("127.0.0.1", 0))
        made.setblocking(False)
        if request.param == socket.SOCK_STREAM:
            made.listen()
        yield made


def _use(server):
    address = server.getsockname()
    if server.type == socket.SOCK_STREAM:
        return f"socket.socket().connect({address})"
    return f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {address})"


def _was_reached(server):
    try:
        server.accept()[0].close() if server.type == socket.SOCK_STREAM else server.recv(1)
    except BlockingIOError:
        return False
    return True


def test_the_network_stops_your_own_road_and_is_allowed_by_its_flag(project, either, server):
    hidden = f"try: {_use(server)}\nexcept OSError: pass"
    with pytest.raises(ThinkError, match=r"in cell 6: It would use the network.*--network"):
        run(project, hidden)
    assert not _was_reached(server)
    assert run(project, hidden, "os.remove('old.txt')", network=True).records[1]["status"] == "ran"
    assert _was_reached(server)


def test_a_child_process_that_uses_the_network_costs_its_road(project, system, server):
    code = f"if k == 2: subprocess.run([sys.executable, '-c', \"import socket; {_use(server)}\"])"
    errors = [record["error"] for record in run(project, code).records]
    assert errors == [None, "Refused in cell 6: It would use the network"]
    assert not _was_reached(server)


def test_a_local_database_server_counts_as_the_network(project, system):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("db.sock")
        server.listen()
        with pytest.raises(ThinkError, match=r"connect to .*db.sock.*--network"):
            run(project, "socket.socket(socket.AF_UNIX).connect('../../db.sock')")


def test_unconfined_lifts_it_all():
    what_if(write(*READ, "!echo {k} >> log.txt"), unconfined=True)
    assert Path("log.txt").read_text().split() == ["1", "2"]


def test_a_layer_and_a_real_folder_agree_on_any_series_of_changes(system):
    """The same seeded calls are made for real, and in a road, and each result is compared."""
    Path("fuzz.py").write_text(FUZZ)
    for name in ("real", "laid"):
        for file in ("a/a", "a/b/c", "b"):
            Path(name, file).parent.mkdir(parents=True, exist_ok=True)
            Path(name, file).write_text(file)
    program = [sys.executable, "-B", "-c", "import fuzz; print(fuzz.play('real', 1500))"]
    Path("expected.txt").write_bytes(subprocess.check_output(program))
    before = files_under("laid")
    code = (
        "import ast, fuzz\n"
        "pairs = zip(fuzz.play('laid', 1500), ast.literal_eval(open('expected.txt').read()))\n"
        "for ours, real in pairs: assert ours == real, (ours, real)"
    )
    assert what_if(write(*READ, code)).records[1]["status"] == "ran"
    assert files_under("laid") == before


FUZZ = """
import os, random, shutil

def play(root, count):
    draw, log = random.Random(5), []
    path = lambda: "/".join([root, *draw.choices("abc", k=draw.choice([1, 1, 2, 2, 3]))])
    for step in range(count):
        p, q = path(), path()
        name, call = draw.choice([
            ("write", lambda: open(p, "w").write(str(step))),
            ("add", lambda: open(p, "a").write("+")),
            ("new", lambda: open(p, "x").close()),
            ("mkdir", lambda: os.mkdir(p)),
            ("makedirs", lambda: os.makedirs(p)),
            ("rmdir", lambda: os.rmdir(p)),
            ("remove", lambda: os.remove(p)),
            ("rename", lambda: os.rename(p, q)),
            ("rename", lambda: os.rename(q, p)),
            ("link", lambda: os.symlink(q[-1], p)),
            ("rmtree", lambda: shutil.rmtree(p)),
        ])
        try:
            call()
        except OSError:
            name += " failed"
        seen = [
            (each[4:], os.path.isfile(each) and open(each).read())
            for folder, folders, files in os.walk(root)
            for each in (f"{folder}/{file}" for file in (*folders, *files))
        ]
        log.append((step, name, p[4:], q[4:], sorted(seen)))
    return log
"""
