"""A folder's trials are used again exactly while the problem, solver and marker are the same."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from st_notebook import Model, ThinkError, evaluate, load

from ..support import SAMPLES
from ..support.kernel import Kernel

IMPORTS = """
import enum, functools, logging, random, re, threading
from dataclasses import dataclass, make_dataclass
from random import choice
import numpy as np, pandas as pd, pydantic
from st_notebook import Model, Session, evaluate
problem, correct = 0, lambda problem, answer: True
"""
# In each, an edit turns the @@ from 1 into 2.
PROGRAMS = {
    "body": "def solve(p): return @@",
    "default": "def solve(p, k=@@): return k",
    "keyword default": "def solve(p, *, k=@@): return k",
    "closure": "solve = (lambda k: lambda p: k)(@@)",
    "partial": "solve = functools.partial(max, @@)",
    "named partial": "solve = functools.update_wrapper(functools.partial(max, @@), max)",
    "global": "K = {'k': [@@]}\ndef solve(p): return [K['k'][0] for _ in 'a']",
    "set": "K = {'a', 'b', ('c', @@), frozenset('def')}\ndef solve(p): return p in {'x', 'y'}, K",
    "callee": "def b(): return @@\ndef a(): return b()\ndef solve(p): return a()",
    "recursion": "def a(n): return n and solve(n) or @@\ndef solve(p): return a(p)",
    "by name": "def a(): return @@\ndef solve(p): return globals()['a']()",
    "cached": "@functools.cache\ndef a(): return @@\ndef solve(p): return a()",
    "dispatch": "solve = functools.singledispatch(lambda p: 0)\nsolve.register(int, lambda p: @@)",
    "method": "class A:\n def f(self): return @@\nclass B(A):\n def g(self, p): return self.f()\n"
    "solve = B().g",
    "property": "class A:\n k = property(lambda self: @@)\nsolve = lambda p: A().k",
    "static": "class A:\n k = staticmethod(lambda: @@)\nsolve = lambda p: A.k()",
    "instance": "@dataclass\nclass A:\n k: int\n def __call__(self, p): return self.k\n"
    "solve = A(@@)\nsolve.lock = threading.Lock()",
    "made class": "A = make_dataclass('A', [('k', int, @@)])\nsolve = lambda p: A().k",
    "enum": "class A(enum.Enum):\n K = @@\nsolve = lambda p: A.K.value",
    "pydantic": "class A(pydantic.BaseModel):\n k: int = @@\nsolve = lambda p: A().k",
    "array": "K = np.r_[np.zeros(5000), @@, np.zeros(5000)]\nsolve = lambda p: K.sum()",
    "table": "K = pd.DataFrame({'a': ['x', None], 'k': [0, @@]})\nsolve = lambda p: K.k.sum()",
    "pattern": "K = re.compile('@@')\nsolve = lambda p: K.pattern",
    "seed": "K = np.random.default_rng(@@), random.Random(0)\nsolve = lambda p: K[0].random()",
    "random": "L = logging.getLogger('a')\nsolve = lambda p: (choice([@@]), random.random(), L)",
    "deep": "K = [@@]\nfor _ in range(5000): K = [K]\nsolve = lambda p: len(K)",
    "model": "m = Model(function=lambda *_: '@@')\nsolve = lambda p: m.ask('?')",
    "setting": "m = Model(function=lambda *_: 'a', instructions='@@')\nsolve = lambda p: m.name",
    "session": "s = Session()\ns.think('@@')\nsolve = lambda p: s[1].text",
    "correct": "solve = int\ndef correct(p, a): return a == @@",
    "problem": "class A:\n def f(self): return @@\nproblem = A()\nproblem.n = 0\n"
    "solve = lambda p: p.f()",
}
IS_KEPT = "'from the folder' in repr(evaluate([problem], {'s': solve}, correct=correct, folder=%r))"


def kept_in_a_new_process(programs, seed):
    """The names of those programs whose trial came from the folder."""
    script = f"""
for name, program in {programs!r}.items():
    exec({IMPORTS!r} + program, names := {{"__name__": "__main__"}})
    if eval({IS_KEPT!r} % name, names):
        print(name)
"""
    env = os.environ | {"PYTHONHASHSEED": str(seed), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.check_output([sys.executable, "-c", script], env=env, text=True).splitlines()


def test_an_edit_is_run_again_and_a_restart_is_not():
    def version(value, above=""):
        Path("mine.py").write_text(f"{above}def a(): return b()\ndef b(): return {value}")
        programs = PROGRAMS | {
            "module": "import mine\nsolve = lambda p: mine.a()",
            "imported": "from mine import a\nsolve = lambda p: a()",
            "imported inside": "def solve(p):\n import json\n from mine import a\n return a()",
        }
        return {name: above + code.replace("@@", value) for name, code in programs.items()}

    assert kept_in_a_new_process(version("1"), seed=1) == []
    assert kept_in_a_new_process(version("2"), seed=1) == []
    moved = version("1", above="# A comment.\n\n")
    assert kept_in_a_new_process(moved, seed=2) == list(moved)


def test_in_a_kernel_that_restarts(kernel, chat):
    setting = f"{IMPORTS}model = Model('m', url={chat.url!r})"
    solver = "def solve(p): return model.ask(prompt())[0]"
    for cell in (setting, "def prompt(): return 'One?'", solver):
        kernel.run(cell)
    assert [kernel.value(IS_KEPT % "runs") for _ in range(2)] == [False, True]
    kernel.run("def prompt(): return 'Two?'")
    assert kernel.value(IS_KEPT % "runs") is False
    restarted = Kernel()
    try:
        restarted.run("\n".join([setting, solver, "def prompt(): return 'Two?'"]))
        assert restarted.value(IS_KEPT % "runs") is True
    finally:
        restarted.close()
    assert len(chat.requests) == 2


def test_a_model_is_known_by_what_decides_its_answers(chat):
    def requests(name="m", **settings):
        before, model = len(chat.requests), Model(name, url=chat.url, **settings)
        evaluate(["?"], {"s": model.ask}, correct=lambda *_: True, folder="runs")
        return len(chat.requests) - before

    assert [requests(), requests(timeout=5), requests("n"), requests(temperature=1)] == [1, 0, 1, 1]


def test_a_solvers_own_cache_is_no_change_but_an_edit_to_it_is():
    known = {}

    def run(count):
        solvers = {"s": lambda n: known.setdefault(n, True)}
        return evaluate(range(count), solvers, folder="runs")

    run(2)
    assert "2 of these came from the folder" in repr(run(3))
    assert "3 of these came from the folder" in repr(run(3))
    known[0] = False
    assert [record["correct"] for record in run(2).records] == [False, True]


def test_a_changed_solver_leaves_the_others_trials_alone():
    evaluate([1, 2], {"a": bool, "b": lambda n: True}, folder="runs")
    table = evaluate([1, 2], {"a": bool, "b": lambda n: False}, folder="runs")
    assert [row["rate"] for row in table.summary] == [1, 0] and "2 of these came" in repr(table)


def test_a_folder_of_version_1_opens_whole_and_then_belongs_to_its_solver():
    shutil.copytree(SAMPLES / "trials-v1", "runs")
    (tree,) = (SAMPLES / "trials-v1").glob("*-2b66d671e793-1.tree.json")
    evaluate(["1 1 1 1"], {"dfs": bool}, folder="runs")
    assert evaluate(["4 5 6 10"], {"dfs": lambda p: True}, folder="runs").records[0]["correct"]
    table = evaluate(["4 5 6 10", "1 1 1 1"], {"dfs": bool}, folder="runs")
    assert table.records[0] == {
        "problem": "4 5 6 10",
        "solver": "dfs",
        "correct": False,
        "expansions": 2,
        "tokens": 0,
        "seconds": 0.001541,
        "answer": "10 15",
        "error": None,
    }
    assert table.session(0).to_records() == load(tree).to_records()
    assert "2 are from version 0.1" in repr(table)


@pytest.mark.parametrize("version", [1, 2])
def test_a_trial_of_each_version_opens_and_a_damaged_one_is_named(version):
    evaluate(["4 5 6 10"], {"dfs": bool}, folder="runs")
    (file,) = Path("runs").iterdir()
    assert json.loads(file.read_text())["version"] == 2
    shutil.copy(SAMPLES / f"trial-v{version}.json", file)
    (record,) = evaluate(["4 5 6 10"], {"dfs": bool}, folder="runs").records
    assert [record[key] for key in ("answer", "expansions", "seconds")] == ["24", 3, 0.25]
    file.write_text("{")
    with pytest.raises(ThinkError, match=file.name):
        evaluate(["4 5 6 10"], {"dfs": bool}, folder="runs")
