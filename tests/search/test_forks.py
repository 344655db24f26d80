"""Workers that a real kernel forks leave its store, page, locks and comms alone."""

import pytest

START = """
import json, os, sqlite3, sys, threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from st_notebook import Model, Session, Workbench, current, evaluate, search
from st_notebook.session.api import log_of

def pool():
    return ProcessPoolExecutor(2, get_context("fork"))

def records(solver, count=1):
    return evaluate(range(count), {"s": solver}, correct=lambda *_: True, executor=pool()).records

def watch(frame, event, called):
    owner = getattr(called, "__self__", None)
    is_sql = isinstance(owner, sqlite3.Connection | sqlite3.Cursor)
    if is_sql or frame.f_code.co_name == "publish_msg":
        with open("touched", "a") as file:
            print(frame.f_code.co_qualname, file=file)

os.register_at_fork(after_in_child=lambda: (sys.setprofile(watch), threading.setprofile(watch)))
"""
HOLD_THE_LOCK = """
held, done = threading.Event(), threading.Event()
def hold():
    with log_of(session).lock:
        held.set()
        done.wait()
threading.Thread(target=hold).start()
held.wait()
try:
    found = records(solver)
finally:
    done.set()
"""


@pytest.fixture
def notebook(kernel):
    kernel.run(START)
    kernel.run("%%think\nFirst.")
    yield kernel
    assert kernel.value("os.path.exists('touched') and open('touched').read()") is False
    kernel.run("%%think\nLast.")
    assert kernel.value("[t.text for t in current().thoughts]") == ["First.", "Last."]


def test_workers_ask_a_model_and_their_tokens_come_back(notebook, chat):
    notebook.run(f"model = Model('m', url={chat.url!r})\nmodel.ask('Warm?')")
    notebook.run("def ask(problem): return model.ask(f'{problem}?')[0]")
    notebook.run("found = records(ask, 6)")
    assert notebook.value("[(r['error'], r['tokens']) for r in found]") == [[None, 110]] * 6
    notebook.run("def expand(path): return model.ask(str(path))")
    assert notebook.value("search('Go', expand, budget=2, executor=pool()).tokens") == 220
    assert notebook.value("model.tokens") == 110 * len(chat.requests) == 990
    assert notebook.value("list(pool().map(ask, [1]))") == ["Scripted thought."]


@pytest.mark.parametrize("write", ["current().think('No.')", "session.think('No.')"])
def test_a_worker_cannot_write_to_the_page(notebook, write):
    notebook.run(f"session = current()\ndef solver(problem): {write}")
    assert "belongs to the kernel" in notebook.value("records(solver)[0]['error']")


def test_a_worker_reads_the_page_though_a_thread_held_its_lock(notebook):
    notebook.run("session = current()\ndef solver(_): return session.to_records()[0]['text']")
    notebook.run(HOLD_THE_LOCK)
    assert notebook.value("found[0]['answer']") == "First."


def test_a_workers_copy_of_a_session_does_not_paint_the_kernels_widget(notebook):
    notebook.run("session = Session()\nsession.think('Mine.')\nwidget = Workbench(session)")
    notebook.run(
        "def solver(_):\n"
        "    session.think('A copy.')\n"
        "    return len(session.thoughts), log_of(session).subscribers"
    )
    notebook.run(HOLD_THE_LOCK)
    assert notebook.value("[found[0]['answer'], len(session.thoughts)]") == ["(2, [])", 1]


def test_a_pool_that_has_been_used_runs_the_solver_as_it_is_now(notebook):
    notebook.run("def solver(_): return False\nused = pool()\nused.submit(solver, 0).result()")
    notebook.run("def solver(_): return True")
    assert notebook.value("evaluate([0], {'s': solver}, executor=used).summary[0]['rate']") == 1
    notebook.run("used.shutdown()")
