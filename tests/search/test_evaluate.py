"""`evaluate`: in turn, in threads, in processes, and on a real Dask cluster."""

import json
import os
import shutil
import signal
import subprocess
import sys
from base64 import b64decode
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from threading import Thread
from xml.etree import ElementTree

import pandas as pd
import pytest

from benchmarks import reasoning
from st_notebook import Model, Session, ThinkError, evaluate, search
from st_notebook.searching.evaluation.table import wilson

from ..support import ROOT, eventually
from ..support.chat import Fails, Says, scripted
from ..support.puzzles import PUZZLES, STRATEGIES, solve, solve_and_tell

SOLVERS = {name: partial(solve, name, budget=16) for name in STRATEGIES}


def outcomes(table):
    return [
        (r["problem"], r["solver"], r["correct"], r["expansions"], r["error"])
        for r in table.records
    ]


@pytest.fixture(scope="module")
def expected():
    table = evaluate(PUZZLES, SOLVERS)
    assert len(table.records) == 400 and len({row["rate"] for row in table.summary}) > 2
    return outcomes(table)


@pytest.fixture
def telling():
    Path("begun").mkdir()
    return {
        name: partial(solve_and_tell, str(Path("begun").absolute()), name) for name in STRATEGIES
    }


@pytest.mark.parametrize(
    "pool", [ThreadPoolExecutor, partial(ProcessPoolExecutor, mp_context=get_context("spawn"))]
)
def test_pools_give_the_same_table(pool, expected):
    with pool(2) as executor:
        table = evaluate(PUZZLES, SOLVERS, executor=executor)
    assert outcomes(table) == expected
    assert table.session(-1).to_records() == SOLVERS["mcts"](PUZZLES[-1]).session.to_records()


def test_a_dask_cluster_that_loses_a_worker(expected, telling, monkeypatch):
    from distributed import Client, LocalCluster

    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    killed = []

    def kill_a_worker():
        eventually(lambda: len(os.listdir("begun")) > 100)
        killed.append(int(os.listdir("begun")[0].split("_")[2]))
        os.kill(killed[0], signal.SIGKILL)

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(**options, host="127.0.0.1") as cluster, Client(cluster) as client:
        Thread(target=kill_a_worker, daemon=True).start()
        table = evaluate(PUZZLES, telling, executor=client.get_executor(), folder="runs")
        assert killed and outcomes(table) == expected
        assert len(evaluate(PUZZLES[:2], SOLVERS, executor=client).records) == 8


def test_after_a_kill_nothing_finished_is_redone(expected, telling):
    code = f"""
from functools import partial
from st_notebook import evaluate
from tests.support.puzzles import *
solvers = {{n: partial(solve_and_tell, os.path.abspath("begun"), n) for n in {STRATEGIES}}}
evaluate(PUZZLES, solvers, folder="runs")
"""
    with subprocess.Popen(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": str(ROOT)}
    ) as run:
        eventually(lambda: len(os.listdir("begun")) > 100)
        run.kill()
    finished = len(list(Path("runs").glob("*[0-9].json")))
    shutil.rmtree("begun")
    Path("begun").mkdir()
    table = evaluate(PUZZLES[::-1], telling, folder="runs")
    assert 100 <= finished == 400 - len(os.listdir("begun")) < 400
    assert Counter(outcomes(table)) == Counter(expected)
    assert table.session(-1)[1].text == PUZZLES[0]


def test_one_failure_spares_the_rest_and_is_tried_again():
    tried = []

    def halve(number):
        tried.append(number)
        return 6 // number

    for _ in range(2):
        table = evaluate([1, 0, 2, 2], {"a/b": halve}, correct=lambda _, a: a == 3, folder="runs")
    assert tried == [1, 0, 2, 2, 0]
    assert [record["correct"] for record in table.records] == [False, False, True, True]
    assert "ZeroDivisionError" in table.records[1]["error"] and "ZeroDivision" in repr(table)
    assert table.summary[0] | {"seconds": 0} == {
        "solver": "a/b",
        "problems": 4,
        "correct": 2,
        "rate": 0.5,
        "expansions": None,
        "tokens": 0,
        "low": pytest.approx(0.15, abs=1e-3),
        "high": pytest.approx(0.85, abs=1e-3),
        "seconds": 0,
        "errors": 1,
    }


def test_an_interrupted_search_is_not_taken_for_finished():
    def expand(path):
        if path[0] == 2:
            raise KeyboardInterrupt

    table = evaluate([1, 2, 3], {"s": lambda n: search(n, expand)}, folder="runs")
    assert (len(table.records), table.untried) == (1, 2) and "Interrupted" in repr(table)


def test_runs_and_plain_answers_are_marked_and_metered(chat):
    model = Model("m", url=chat.url)
    solvers = {
        "plain": lambda row: model.ask(row["q"])[0],
        "vote": lambda row: Session().auto(row["q"], model, "vote"),
        "waits": lambda row: Session().auto(row["q"], Model(function=scripted)),
    }
    problems = pd.DataFrame({"q": ["How many?"], "a": ["42"]})
    with ThreadPoolExecutor() as pool:
        table = evaluate(problems, solvers, correct=lambda row, a: row["a"] in a, executor=pool)
    assert [(r["correct"], r["tokens"]) for r in table.records[:2]] == [(False, 110), (True, 330)]
    assert "Paused for your pick" in table.records[2]["error"]
    assert table.session(1).thoughts[-1].confidence == 1
    with pytest.raises(ThinkError, match="no tree"):
        table.session(0)


@pytest.mark.parametrize(("status", "mark"), [(429, None), (503, None), (401, None), (400, False)])
def test_a_providers_outage_is_not_the_solvers_fault(chat, status, mark):
    model = Model("m", url=chat.url)
    solvers = {"plain": model.ask, "run": lambda text: Session().auto(text, model, "free")}
    chat.script = [Fails(status)] * 6
    table = evaluate(["How many?"], solvers, correct=lambda *_: True, folder="runs")
    assert [record["correct"] for record in table.records] == [mark, mark]
    assert all(str(status) in record["error"] for record in table.records)
    assert not os.listdir("runs")


def test_a_plain_answer_with_no_marker_is_not_called_wrong():
    table = evaluate([1], {"plain": str})
    assert "correct=" in table.records[0]["error"] and table.records[0]["correct"] is None
    assert table.summary[0]["rate"] is None and " 0%" not in repr(table)
    assert "<img" not in table._repr_html_()


def test_problems_are_known_by_their_content():
    class Puzzle:
        def __init__(self, *numbers):
            self.numbers = set(numbers)

    tried = []
    for problems in ([Puzzle("a", "b"), Puzzle("c")], [Puzzle("d"), Puzzle("b", "a")]):
        evaluate(problems, {"s": lambda p: bool(tried.append(p))}, folder="runs")
    assert [p.numbers for p in tried] == [{"a", "b"}, {"c"}, {"d"}]


def test_the_interval_is_wilsons():
    assert wilson(8, 24) == pytest.approx((0.1797, 0.5329), abs=1e-4)
    assert wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4) and wilson(10, 10)[1] == 1


def test_a_solvers_name_stays_text_in_the_table_and_the_plot():
    html = evaluate([1], {"<b>&</b>": bool})._repr_html_()
    plot = ElementTree.fromstring(b64decode(html.partition("base64,")[2].partition('"')[0]))
    assert "<b>" not in html and "<b>&</b>" in plot.itertext()
    assert evaluate([], {"none": bool})._repr_html_().count("<img") == 0


def test_the_reasoning_benchmark_marks_and_resumes(chat, capsys):
    rows = [{"question": "How many?", "answer": f"So.\n#### {n}"} for n in (42, 7)]
    Path("problems.jsonl").write_text("\n".join(map(json.dumps, rows)) + "\n")
    plans = ["plain", "layered", "vote", "free"]
    for is_again in (False, True):
        reasoning.main(["problems.jsonl", "m", "--url", chat.url, "--plans", *plans])
        lines = capsys.readouterr().out.splitlines()
        assert [line.split()[1] for line in lines[1:5]] == ["1", "1", "1", "1"]
        assert ("came from the folder" in lines[-1]) == is_again
        assert len(chat.requests) == 2 * (1 + 5 + 3 + 1)


def test_the_reasoning_benchmark_marks_code_by_what_it_prints(chat):
    problem = {"question": "Mean?", "table": "t.csv", "answers": {"mean": 1.51}}
    Path("t.csv").write_text("x\n1\n2\n")
    chat.script = [Says("```python\nprint('Mean:', df.x.mean())\n```")]
    assert reasoning.is_right(problem, reasoning.plainly(Model("m", url=chat.url), problem))
    assert not reasoning.is_right(problem, "One way gave 1.5.\n\nAnswer: 1.53")


def test_the_table_says_what_came_from_the_folder():
    def run(count):
        return repr(evaluate(range(count), {"same": int}, correct=lambda p, a: True, folder="runs"))

    assert "folder" not in run(2)
    assert "2 of these came from the folder" in run(3)
