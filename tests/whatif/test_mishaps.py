"""A mishap costs only its own roads, and nothing is left behind: see `conftest.temporary`."""

import json
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster

from st_notebook import what_if
from st_notebook.whatif import processes, scheduler
from st_notebook.whatif.job import Asked, Cell, Job
from st_notebook.whatif.wants import Want

from ..support import eventually
from ..support.roads import SMALL, TOP, claim, files_under, grid, question, write

MISHAPS = {
    "Fine": "pass",
    "Raises": "raise KeyError('the secret')",
    "Crashes": "import ctypes; ctypes.string_at(0)",
    "Loops": "\n    while True: pass",
    "Exits": "import os; os._exit(0)",
    "Quits": "raise SystemExit",
    "Asks": "input()",
    "Senseless": "rule_out('it makes no sense')",
    "Undefined": "x = float('nan')",
}


def test_each_mishap_costs_only_its_road(either):
    code = "\n".join(f"if how == {label!r}: {its}" for label, its in MISHAPS.items())
    cells = [
        *question("how", MISHAPS, "fine"),
        'x, how = 1, picked("how")',
        claim("x > 0", "early"),
    ]
    found = what_if(write(*cells, code, claim("x > 0", "late")), timeout=8, show="x")
    assert [(r["status"], r["error"]) for r in found.records] == [
        ("ran", None),
        ("failed", "KeyError in cell 6, line 2"),
        ("failed", "Crash in cell 6"),
        ("failed", "Timeout in cell 6, after 8 s"),
        ("failed", "Crash in cell 6"),
        ("failed", "SystemExit in cell 6, line 7"),
        ("failed", "EOFError in cell 6, line 8"),
        ("ruled out", "it makes no sense"),
        ("ran", None),
    ]
    assert [r["claims"]["early"] for r in found.records] == [True] * 9
    assert [r["claims"]["late"] for r in found.records] == [True, *[None] * 8]
    assert found.records[-1]["values"] == {"x": None}
    assert "Holds on 1 of 8 roads" in repr(found) and "7 roads gave no answer" in repr(found)
    assert "the secret" in found.tracebacks[1]
    for name in ("out.html", "out.csv", "out.json"):
        found.export(name)
        assert "the secret" not in Path(name).read_text() + repr(found) + found._repr_html_()


def test_a_road_that_eats_memory_is_ended_before_the_machine_is(monkeypatch, tmp_path):
    """The scheduler runs here, on what it takes for a machine with 600 MB to spare."""

    def free():
        children = (each.process for each in made.runners.values() if each.since and each.process)
        return 600 * 2**20 - sum(map(processes.memory_of, children))

    eats = (
        "heap = []\nwhile x == 30 and len(heap) < 200: heap.append(b'x' * 2**23); time.sleep(0.01)"
    )
    cells = [Cell(n, None, s) for n, s in enumerate([TOP, "import time", *SMALL, eats], 1)]
    told = []
    job = Job(cells=cells, folder=".", asked=Asked())
    made = scheduler.Scheduler(job, tmp_path, "none", 2, lambda **message: told.append(message))
    made._least_memory = 2**27
    monkeypatch.setattr(processes, "free_memory", free)
    monkeypatch.setattr(processes, "reap", lambda: None)
    made.add([Want({}, "all")], False, None)
    while not (told and told[-1]["type"] == "idle"):
        while not made.events.empty():
            made.events.get()()
        made.watch()
        made.start_what_can()
        threading.Event().wait(0.01)
    ends = [message for message in told if message["type"] == "road"]
    assert len(ends) == 6
    assert [end["picks"] for end in ends if "values" not in end] == [
        {"size": ("Three",), "scale": ("Tenfold",)}
    ]


def _begin(temporary):
    """A what-if whose last road writes a file, starts a daemon and never ends."""
    stall = (
        "import subprocess, time\nif x == 3:\n    open('old.txt', 'w').write('stalled')\n"
        "    subprocess.Popen(['sleep', '600'], start_new_session=True).wait()"
    )
    Path("old.txt").write_text("mine")
    command = [sys.executable, "-m", "st_notebook", "whatif", write(*SMALL, stall), "--all"]
    before = files_under(".")
    caller = subprocess.Popen([*command, "--json", "--workers", "1"], stdout=subprocess.PIPE)
    below = psutil.Process(caller.pid).children
    assert eventually(lambda: any(_name(each) == "sleep" for each in below(recursive=True)))
    return caller, below(recursive=True), before


def _name(process):
    try:
        return process.name()
    except psutil.Error:
        return ""


@pytest.mark.parametrize("whom", ["interrupt", "caller"])
def test_an_interrupt_keeps_what_has_ended_and_a_kill_loses_nothing(whom, system, temporary):
    caller, started, before = _begin(temporary)
    caller.send_signal(signal.SIGINT if whom == "interrupt" else signal.SIGKILL)
    out = caller.communicate(timeout=60)[0]
    if whom == "interrupt":
        found = json.loads(out)
        assert caller.returncode == 130 and found["warnings"][0].startswith("Interrupted")
        assert found["roads"][0]["picks"] == {"size": "Two", "scale": "Tenfold"}
        assert 1 <= len(found["roads"]) <= 5
    assert not psutil.wait_procs(started, 30)[1]
    assert files_under(".") == before


def test_if_the_supervisor_is_killed_its_roads_end_too(system, temporary):
    caller, started, before = _begin(temporary)
    psutil.Process(caller.pid).children()[0].kill()
    assert json.loads(caller.communicate(timeout=60)[0])["warnings"]
    assert eventually(lambda: not any(_name(p) and p.status() != "zombie" for p in started))
    assert files_under(".") == before


def test_if_both_are_killed_a_road_that_is_running_ends_at_once(system, temporary):
    caller, started, before = _begin(temporary)
    daemon, (supervisor,) = (
        [p for p in started if _name(p) == "sleep"],
        psutil.Process(caller.pid).children(),
    )
    supervisor.suspend()
    for process in (caller, supervisor):
        process.kill()
    caller.communicate()
    roads = [process for process in started if process not in daemon]
    assert eventually(lambda: not any(_name(p) and p.status() != "zombie" for p in roads))
    assert files_under(".") == before
    daemon[0].kill()
    shutil.rmtree(next(temporary.glob("st-whatif-*")))


def test_dask_shares_code_within_a_task_and_outlasts_a_killed_worker(system):
    above = "import time\nloaded = time.time_ns() % 10**9"
    path = write(above, *grid([3, 3, 4]), "time.sleep(0.2)")
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        client, killed = Client(cluster), []
        workers = [psutil.Process(id) for id in client.run(lambda: psutil.Process().pid).values()]

        def kill_a_busy_one():
            if eventually(lambda: all(len(each.children(recursive=True)) > 2 for each in workers)):
                workers[0].kill()
                killed.append(True)

        (killer := threading.Thread(target=kill_a_busy_one)).start()
        found = what_if(path, all=True, show=["x", "loaded"], executor=client.get_executor())
        killer.join()
        sampled = what_if(path, sample=5, show="x", executor=client.get_executor())
        client.close()
    assert killed
    assert [record["values"]["x"] for record in found.records] == [*range(36)]
    assert len({record["values"]["loaded"] for record in found.records}) <= 8
    assert sampled.records == what_if(path, sample=5, show="x").records
