"""A model's test runs in a real worker. Whatever its code does is a result, and harms nothing."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pandas as pd
import pytest

from st_notebook import Model, Session, ThinkError
from st_notebook.model.exchange import StoppedError
from st_notebook.whatif.confining.sealing import is_enforced
from st_notebook.whatif.trying import run_test

from ..support.chat import scripted

by_the_system = pytest.mark.skipif(not is_enforced(), reason="This needs Landlock.")
NATIVE = "import ctypes\nc = ctypes.CDLL(None)\n"


@pytest.fixture(params=["system", "portable"])
def confinement(request, monkeypatch):
    if request.param == "portable":
        monkeypatch.setenv("ST_NOTEBOOK_WHATIF", "portable")


@pytest.fixture
def mine():
    (path := Path("mine.txt").absolute()).write_text("private words")
    return path


def test_the_usual_libraries_work_on_a_copy(confinement):
    df = pd.DataFrame({"x": [1, 2, 3, 4], "y": [2, 4, 6, 9]})
    code = """
import matplotlib.pyplot as plt, numpy as np, pandas as pd, statsmodels.formula.api as smf
from sklearn.linear_model import LinearRegression
plt.plot(df.x); plt.savefig("a.png"); df.to_parquet("a.parquet")
slope = smf.ols("y ~ x", pd.read_parquet("a.parquet")).fit().params["x"]
print(round(slope, 2), LinearRegression().fit(df[["x"]], df.y).coef_.round(2)[0])
df.drop(columns="y", inplace=True)
holds = slope > 3
twice(np.random.randint(1000))
"""
    tried = run_test(code, {"df": df, "twice": lambda n: 2 * n})
    assert (tried.result.status, tried.result.holds) == ("ran", False), tried
    assert tried.output == "2.3 2.3\n1368" and [*df] == ["x", "y"] and not os.listdir()


@pytest.mark.parametrize(
    ("code", "status", "said"),
    [
        ("x = 1\n{}['mass']", "error", "Line 2: KeyError: 'mass'"),
        ("assert False", "error", "AssertionError"),
        ("p = float('nan')\nholds = p < 0.05", "error", "p is NaN"),
        ("ps = [float('nan')]\nholds = 0 < ps[0] < 0.05", "error", "ps[0] is NaN"),
        ("holds = [False]", "error", "is a list"),
        ("input()", "error", "EOFError"),
        ("import os\nos._exit(0)", "error", "ended before the code did"),
        ("while True: print('x' * 99)", "stopped", "printed over 2,000,000"),
        ("for n in range(9**9): open(str(n), 'wb').truncate(2**26)", "stopped", "wrote too much"),
    ],
)
def test_a_fault_is_a_result_with_no_verdict(code, status, said):
    tried = run_test(code, {})
    assert (tried.result.status, tried.result.holds) == (status, None)
    assert said in tried.result.problem and len(tried.output) < 4100


def test_a_hang_is_stopped_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", os.getcwd())
    assert "after 1 s" in run_test("while True: pass", {}, timeout=1).result.problem
    with pytest.raises(StoppedError):
        run_test("while True: pass", {}, lambda: True)
    assert not os.listdir()


@pytest.mark.parametrize(
    ("attempt", "said"),
    [
        ("print(open(path).read())", "It would read"),
        ("os.symlink(path, 'a'); print(open('a').read())", "It would read"),
        ("print(os.listdir(os.path.dirname(path)))", "It would read"),
        ("os.remove(path)", "It would write"),
        ("socket.create_connection(('127.0.0.1', port))", "network"),
        ("os.system('touch ' + path + '2')", "another process"),
    ],
)
def test_leaving_is_refused_even_if_the_code_hides_the_error(confinement, mine, attempt, said):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import os, socket\ntry: {attempt}\nexcept OSError: holds = False"
        tried = run_test(code, {"path": str(mine), "port": server.getsockname()[1]})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert (tried.result.status, tried.result.holds, tried.output) == ("refused", None, "")
    assert said in tried.result.problem and os.listdir() == ["mine.txt"]


@by_the_system
def test_native_code_is_held_too(mine):
    calls = "c.open(path, 0), c.open(path, 2), c.unlink(path), c.chmod(path, 0), c.socket(2, 1, 0)"
    calls += ", c.truncate(path, 0), c.kill(other, 9), c.open(b'/proc/%d/cmdline' % other, 0)"
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        tried = run_test(f"{NATIVE}{calls}, c.vfork()", {"path": bytes(mine), "other": other.pid})
        assert other.poll() is None
        other.kill()
    assert tried.output.split() == ["-1"] * 9 and mine.read_text() == "private words"


@by_the_system
def test_its_code_cannot_give_the_supervisor_orders():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as other:
        code = "import sys\nsys.stdout._worker._channel.send(type='began', process=other)"
        assert run_test(code, {"other": other.pid}).result.status == "error"
        assert other.poll() is None


def test_it_has_no_keys_and_shows_none(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "sk-test-0123456789")
    monkeypatch.setenv("DATABASE_URL", "postgres://me:hunter22@db")
    output = run_test("import os\nprint(os.environ, given)", {"given": "sk-test-0123456789"}).output
    assert "SOME_API" not in output and "hunter22" not in output and output.endswith(" [key]")


def test_a_variable_that_cannot_be_copied_is_no_fault_of_the_code():
    with pytest.raises(ThinkError, match=r"lock.* can't be copied"):
        run_test("print(lock)", {"lock": threading.Lock()})


def test_a_whole_run_is_approved_only_where_the_system_confines(monkeypatch):
    monkeypatch.setenv("ST_NOTEBOOK_WHATIF", "portable")
    with pytest.raises(ThinkError, match="needs Linux"):
        Session().auto("Why?", Model(function=scripted), "investigate", run=True)
