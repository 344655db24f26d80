"""What-ifs, beside a loop written by hand and beside other tools, on the same cores."""

import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import perf_counter, sleep

import nbformat
import psutil

from st_notebook import what_if
from st_notebook.engine.roads.result import packed
from st_notebook.render.roads import for_a_notebook
from st_notebook.workbench.roads import RoadsView
from tests.support import roads

from .figures import Figure, in_turns, pair, timed

_BIN = Path(sys.executable).parent
_LOAD = """import numpy as np, pandas as pd, statsmodels.formula.api as smf
draw = np.random.default_rng(0)
df = pd.DataFrame(draw.normal(size=(500, 17)), columns=["y", "x", *(f"c{n}" for n in range(15))])"""
_FIT = """terms = [f"c{n}" for n, its in enumerate(used) if its == "In"]
effect = smf.ols("y ~ " + " + ".join(["x", *terms]), df).fit().params["x"]"""


def _fits(folder: Path, questions: int) -> Path:
    asked = (roads.question(f"c{n}", ["In", "Out"], "in") for n in range(questions))
    cells = (cell for its in asked for cell in its)
    used = f'used = [picked(f"c{{n}}") for n in range({questions})]'
    name = folder / f"fits-{questions}.ipynb"
    return Path(roads.write(_LOAD, *cells, f"{used}\n{_FIT}", roads.claim("effect > 0"), name=name))


def _command(folder: Path, program: str, *arguments: object) -> float:
    command = [str(_BIN / program), *map(str, arguments)]
    return timed(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))


def _by_hand(folder: Path) -> float:
    body = "".join(f"\n    {line}" for line in _FIT.splitlines())
    loop = f'import itertools\nfor used in itertools.product(["In", "Out"], repeat=8):{body}'
    return _command(folder, "python", "-c", f"{_LOAD}\n{loop}")


def _boba(folder: Path) -> float:
    decisions = [{"var": f"c{n}", "options": ["In", "Out"]} for n in range(8)]
    used = ", ".join(f'"{{{{c{n}}}}}"' for n in range(8))
    config = json.dumps({"decisions": decisions})
    (folder / "template.py").write_text(
        f"# --- (BOBA_CONFIG)\n{config}\n# --- (END)\n"
        f"{_LOAD}\nused = [{used}]\n{_FIT}\nprint(effect)\n"
    )
    seconds = _command(folder, "boba", "compile")
    seconds += _command(folder, "boba", "run", "--all", "--jobs", psutil.cpu_count())
    if len([*folder.glob("multiverse/boba_logs/log_*")]) != 256:
        raise RuntimeError("Boba did not run every road.")
    return seconds


def _multiversum(folder: Path, extension: str) -> float:
    """It starts a kernel for each road of a notebook. A script's roads share their processes."""
    (folder := folder / f"multiversum-{extension}").mkdir()
    dimensions = {f"c{n}": ["In", "Out"] for n in range(8)}
    (folder / "multiverse.json").write_text(json.dumps({"dimensions": dimensions}))
    settings = "settings = {'dimensions': {}}"
    code = (
        f"from multiversum import Universe\n{_LOAD}\n"
        "universe = Universe(settings=settings)\n"
        f"used = [universe.dimensions[f'c{{n}}'] for n in range(8)]\n{_FIT}\n"
        "universe.save_data(pd.DataFrame({'effect': [effect]}))\n"
    )
    if extension == "py":
        (folder / "universe.py").write_text(f"{settings}\n{code}")
    else:
        first = nbformat.v4.new_code_cell(settings, metadata={"tags": ["parameters"]})
        kernel = {"kernelspec": {"name": "python3", "display_name": "", "language": "python"}}
        cells = [first, nbformat.v4.new_code_cell(code)]
        book = nbformat.v4.new_notebook(cells=cells, metadata=kernel)
        nbformat.write(book, folder / "universe.ipynb")
    seconds = _command(folder, "multiversum", "--njobs", psutil.cpu_count())
    if len([*folder.glob("output/runs/*/data/d_*.csv")]) != 256:
        raise RuntimeError("multiversum did not run every road.")
    return seconds


def _all(folder: Path, notebook: Path) -> float:
    return _command(folder, "st-notebook", "whatif", notebook, "--all", "--show", "effect")


def beside_peers(folder: Path) -> Iterator[Figure]:
    (ours,) = in_turns(3, partial(_all, folder, _fits(folder, 8)))
    yield Figure("256 fits, beside Boba", "s", ours, _boba(folder), most=1 / 25)
    for kind, extension in (("notebook", "ipynb"), ("script", "py")):
        theirs = _multiversum(folder, extension)
        yield Figure(f"The same, beside multiversum on a {kind}", "s", ours, theirs, most=1 / 25)


def _sized(folder: Path, sizes: list[int]) -> tuple[float, float, float, float]:
    """The time, the peak memory of all its processes, the saved output, and a click's time."""
    path = roads.write(*roads.grid(sizes), roads.claim("x > 500"), name=folder / "grid.ipynb")
    peak, is_done = 0, False

    def watch() -> None:
        nonlocal peak
        while not is_done:
            with suppress(psutil.Error):
                children = psutil.Process().children(recursive=True)
                peak = max(peak, sum(child.memory_full_info().pss for child in children))
            sleep(0.5)

    (watcher := threading.Thread(target=watch)).start()
    began, found = perf_counter(), what_if(path, all=True, show="x")
    result = found._result
    view = RoadsView(result, found.tracebacks, lambda *_: ())
    saved = len(packed(result)) + len(for_a_notebook(result)) + len(json.dumps(view.get_state()))
    seconds, is_done = perf_counter() - began, True
    watcher.join()
    return seconds, peak, saved, timed(lambda: view._selected(rank=len(result.roads) // 2))


def measure(folder: Path) -> Iterator[Figure]:
    notebook = _fits(folder, 8)
    times = pair(3, partial(_all, folder, notebook), partial(_by_hand, folder))
    yield Figure("256 statsmodels fits, beside a loop by hand", "s", *times, most=3)
    single = partial(_command, folder, "st-notebook", "whatif", notebook := _fits(folder, 15))
    times = pair(3, single, partial(_command, folder, "jupyter", "execute", notebook))
    yield Figure("15 single changes, beside one Run All", "s", *times, most=2)
    load = "import time\ntime.sleep(10)\nloaded = time.time()"
    slow = roads.write(load, *roads.grid([4, 4, 4]), name=folder / "slow.ipynb")
    began, records = perf_counter(), what_if(slow, all=True, show="loaded").records
    loads = len({record["values"]["loaded"] for record in records})
    what = f"A 10 s load, then {len(records)} roads, beside the load. Loads: {loads}"
    yield Figure(what, "s", perf_counter() - began, 10)
    small, large = _sized(folder, [10] * 3), _sized(folder, [10] * 4)
    yield Figure("10,000 roads, beside 1,000", "s", large[0], small[0], most=11)
    yield Figure("The memory of their processes", "B", large[1], small[1])
    yield Figure("The saved output of 10,000, with the widget's state", "B", large[2], most=2e6)
    yield Figure("The kernel's time for a click on their curve", "s", large[3], most=0.1)
