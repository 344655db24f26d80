"""Each road gives what Restart and Run All would, whether it is forked or run from the top."""

import json
import os
import random
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from st_notebook import what_if

from ..support.roads import SMALL, claim, question, write

# Each has a part for above the reads, and a part for below that folds its state into x.
STATE = [
    ("import random\nrandom.seed(3)", "x += random.random() * k"),
    ("import numpy as np\nnp.random.seed(3)", "x += float(np.random.rand(k).sum())"),
    ("seen = []", "seen.append(k)\nx += sum(seen)"),
    (
        "source = open('../data/numbers.txt')\nsource.readline()",
        "x += sum(map(int, source.read(4 * k).split()))",
    ),
    (
        "raw = open('../data/numbers.txt', 'rb', 0)\nraw.read(4)",
        "x += int(raw.read(4 * k).split()[-1])",
    ),
    (
        "open('log.txt', 'w').close()",
        "print(k, file=open('log.txt', 'a'))\nx += sum(map(int, open('log.txt')))",
    ),
    ("log = open('held.txt', 'w+')", "log.write('a' * k)\nlog.seek(0)\nx += len(log.read())"),
    (
        "open('seen.txt', 'w').close()\nreader = open('seen.txt')",
        "with open('seen.txt', 'a') as out: out.write('a' * k)\nx += len(reader.read())",
    ),
    (
        "import multiprocessing\nturns = multiprocessing.Semaphore(9)",
        "turns.acquire()\nx += turns.get_value()",
    ),
    ("import helper", "helper.count += k\nx += helper.count"),
    (
        "import os\nos.environ['STN_X'] = '1'",
        "os.environ['STN_X'] += str(k)\nx += int(os.environ['STN_X'])",
    ),
    (
        "import sqlite3\ndb = sqlite3.connect('t.db')\ndb.execute('create table t (k)')",
        "db.execute('insert into t values (?)', [k])\n"
        "x += db.execute('select sum(k) from t').fetchone()[0]",
    ),
    ("import asyncio\nawait asyncio.sleep(0)", "x += await asyncio.sleep(0, k)"),
    ("count = iter(range(99))", "%time x += sum(next(count) for _ in range(k))"),
    ("import mmap\nshared = mmap.mmap(-1, 4)", "shared[0] += k\nx += shared[0]"),
    (
        "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\n"
        "pool.submit(int).result()",
        "x += pool.submit(int, k).result()",
    ),
    (
        "from pathlib import Path\nhere = Path.cwd() / 'out'\nhere.mkdir()",
        "(here / f'{k}.txt').touch()\nx += len(list(Path('out').iterdir()))",
    ),
    (
        "import os\nos.makedirs('made/in')\nos.chdir('made/in')",
        "open(f'{k}', 'w').close()\nx += len(os.listdir())\nos.chdir('../..')",
    ),
]


def _project(folder):
    (folder / "data").mkdir(parents=True)
    (folder / "data" / "numbers.txt").write_text("".join(f"{n}\n" for n in range(100, 200)))
    (folder / "book").mkdir()
    (folder / "book" / "helper.py").write_text("count = 5\n")
    return folder / "book" / "analysis.ipynb"


def _cells(parts, first="two", second="one"):
    return [
        "x = 0",
        *(above for above, _ in parts),
        *question("first", ["One", "Two"], first),
        'k = picked("first", {"One": 1, "Two": 2})',
        *(below for _, below in parts[:-1]),
        *question("second", ["One", "Two"], second),
        'k = picked("second", {"One": 1, "Two": 3}) if k == 1 else 2',
        *(below for _, below in parts),
        claim("x % 2 < 1"),
        "import json\nfrom st_notebook import current\n"
        "print(json.dumps([x, current()['big'].claim.holds]))",
    ]


@pytest.mark.parametrize("seed", range(4))
def test_forks_and_runs_from_the_top_equal_a_real_kernels_run_all(seed, system, monkeypatch):
    """The four seeds deal out every kind of state."""
    dealt = random.Random(7).sample(STATE, len(STATE))[seed::4]
    parts = sorted(dealt, key=STATE.index)  # the one that changes its folder must be last
    path = write(*_cells(parts), name=_project(Path("ours")))
    forked = what_if(path, all=True, show="x").records
    assert len(forked) == 3
    for way in ("top", "portable"):
        monkeypatch.setenv("ST_NOTEBOOK_WHATIF", way)
        assert what_if(path, all=True, show="x").records == forked
    for at, record in enumerate(forked):
        real = write(*_cells(parts, **record["picks"]), name=_project(Path(f"real-{at}")))
        book = nbformat.read(real, 4)
        NotebookClient(book, resources={"metadata": {"path": real.parent}}).execute()
        x, holds = json.loads(book.cells[-1].outputs[0].text)
        assert (record["values"], record["claims"]) == ({"x": x}, {"big": holds})


@pytest.mark.parametrize(("above", "below"), STATE)
def test_no_state_leaks_between_roads_that_share_it(above, below, system):
    """On its own, so that nothing else stops the fork. Both questions' options do the same."""
    reads = 'k = picked("first", {"One": 2, "Two": 2, "Three": 2})'
    cells = ["x = 0", above, *question("first", ["One", "Two", "Three"], "one"), reads, below]
    records = what_if(write(*cells, name=_project(Path("p"))), show="x").records
    assert [record["status"] for record in records] == ["ran"] * 3
    assert len({record["values"]["x"] for record in records}) == 1


def _loads(*above):
    cells = ["import time\nloaded = time.time_ns() % 10**9", *above, *SMALL]
    found = what_if(write(*cells), all=True, show=["loaded", "x"])
    assert [record["values"]["x"] for record in found.records] == [20, 2, 10, 1, 30, 3]
    return len({record["values"]["loaded"] for record in found.records}), repr(found)


def test_shared_code_runs_once_beside_the_usual_libraries(system):
    loads, said = _loads(
        "%matplotlib inline\nimport numpy as np, pandas as pd, polars, matplotlib.pyplot as plt",
        "pd.DataFrame({'a': [1]}).to_parquet('a.parquet')\npd.read_parquet('a.parquet').plot()",
        "np.ones((300, 300)) @ np.ones((300, 300))\n!echo hello",
    )
    assert loads == 1 and "from the top" not in said, said


def test_where_a_fork_is_unsafe_roads_run_from_the_top_and_it_says_why(system):
    loads, said = _loads("import polars as pl\npl.DataFrame({'a': range(9)}).group_by('a').len()")
    assert loads == 6 and "from the top, since in cell 8 a library keeps threads" in said


def test_open_mp_works_on_both_sides_of_a_fork(system):
    fit = "KMeans(3, random_state=0).fit(np.arange(9000.0).reshape(-1, 3))"
    above = f"import numpy as np\nfrom sklearn.cluster import KMeans\n{fit}"
    found = what_if(write(above, *SMALL, fit), timeout=60)
    assert {record["status"] for record in found.records} == {"ran"}
    assert "from the top" not in repr(found)


def test_a_fork_that_hangs_for_want_of_a_thread_is_run_again_from_the_top(system):
    above = (
        "import _thread, queue\njobs, done = queue.SimpleQueue(), queue.SimpleQueue()\n"
        "_thread.start_new_thread(lambda: [done.put(job) for job in iter(jobs.get, None)], ())"
    )
    found = what_if(write(above, *SMALL[:6], "jobs.put(x)\nx = done.get()"), show="x", timeout=60)
    assert [record["values"]["x"] for record in found.records] == [20, 2, 10, 30]


def test_waiting_for_a_pool_is_no_hang_and_one_crash_stops_no_sharing(system):
    wait = "with ProcessPoolExecutor(1) as pool: pool.submit(time.sleep, 2.5 * (x == 2)).result()"
    above = "import ctypes, numpy, time\nfrom concurrent.futures import ProcessPoolExecutor"
    cells = [above, "loaded = time.time()", *SMALL, wait, "if x == 10: ctypes.string_at(0)"]
    records = what_if(write(*cells), all=True, show="loaded").records
    loads = [record["values"]["loaded"] for record in records]
    assert loads == [*[loads[0]] * 2, None, *[loads[0]] * 3]


def test_magics_shell_lines_and_modules_that_read_picks_work(system):
    Path("steps.py").write_text("from st_notebook import picked\ndef size(): return picked('size')")
    cells = [
        *SMALL[:2],
        "%%capture\nimport steps\nlabel = steps.size()",
        "%%writefile made.py\nextra = 100",
        "from made import extra\nsaid = !echo {label} | wc -c\nx = int(said[0]) + extra",
        "from st_notebook import current\nagrees = current()['size'].picks[0].label == label",
    ]
    records = what_if(write(*cells), show=["x", "agrees"]).records
    assert [[*record["values"].values()] for record in records] == [[104, 1], [104, 1], [106, 1]]


def test_it_runs_in_the_notebooks_own_kernel_with_its_startup_files(monkeypatch, tmp_path):
    spec = tmp_path / "jupyter" / "kernels" / "other"
    spec.mkdir(parents=True)
    argv = [sys.executable, "-O", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    about = {"argv": argv, "display_name": "", "language": "python", "env": {"STN_X": "7"}}
    (spec / "kernel.json").write_text(json.dumps(about))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    (startup := Path(os.environ["IPYTHONDIR"], "profile_default", "startup")).mkdir(parents=True)
    (startup / "0.py").write_text("import os, sys")
    book = nbformat.read(path := write(*SMALL), 4)
    book.metadata.kernelspec = {"name": "other", "display_name": ""}
    nbformat.write(book, path)
    values = what_if(path, show=["int(os.environ['STN_X'])", "sys.flags.optimize"]).records[0]
    assert [*values["values"].values()] == [7, 1]


def test_inside_a_road_no_model_is_asked_and_our_other_verbs_do_nothing(chat, store):
    path = write(
        f"%think model any --url {chat.url}",
        *SMALL,
        "%%think --auto propose\nWhat next?",
        "%think deepen big\n%think require\n%think export out.md\n%think whatif --all",
        "from st_notebook import Model, what_if\nwhat_if('analysis.ipynb')",
        f"if x == 2: Model('any', url={chat.url!r}).ask('Why?')",
    )
    found = what_if(path, unconfined=True)
    assert [record["status"] for record in found.records] == ["ran", "failed", "ran", "ran"]
    assert "No model is asked" in found.tracebacks[1]
    assert not (chat.requests or store.exists() or Path("out.md").exists())
