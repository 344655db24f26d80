"""Notebooks for what-ifs, and what is left of one afterwards."""

import os
from pathlib import Path

import nbformat
import psutil

TOP = "%load_ext st_notebook\nfrom st_notebook import all_picked, is_picked, picked, rule_out"


def question(name, options, *picks):
    """Its cell and, with picks, theirs. A pick of "" is none of them."""
    listed = "".join(f"\n- {option}" for option in options)
    refs = " ".join(f'{name}."{pick}"' if pick else f"{name} --none" for pick in picks)
    cell = f"%%think --delegate --name {name}\nWhich {name}?{listed}"
    return [cell, f"%think pick {refs}"] if picks else [cell]


def claim(test, name="big"):
    return f'%%think --name {name} --holds "{test}"\nIt is {name}.'


# x is 1, 2 or 3, times 1 or 10.
SMALL = [
    *question("size", ["One", "Two", "Three"], "two"),
    *question("scale", ["Plain", "Tenfold"], "tenfold"),
    'x = picked("size", {"One": 1, "Two": 2, "Three": 3})',
    'x *= picked("scale", {"Plain": 1, "Tenfold": 10})',
    claim("x > 15"),
]


def grid(sizes):
    """Questions q0, q1, … with so many options, and code whose x differs on every road."""
    cells, code = [], ["x = 0"]
    for at, size in enumerate(sizes):
        cells += question(f"q{at}", [f"v{n}" for n in range(size)], "v0")
        code.append(f'x = x * {size} + int(picked("q{at}")[1:])')
    return [*cells, "\n".join(code)]


def write(*cells, name="analysis.ipynb"):
    """Unrun. Its first cell loads us, so the first of these is cell 2."""
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    sources = [nbformat.v4.new_code_cell(source) for source in (TOP, *cells)]
    nbformat.write(nbformat.v4.new_notebook(cells=sources), path)
    return path


def files_under(folder):
    """All that could change of them."""
    return {
        str(path): (
            (state := path.lstat()).st_mode,
            state.st_mtime_ns,
            path.read_bytes() if path.is_file() else None,
        )
        for path in [Path(folder), *Path(folder).rglob("*")]
    }


def leftovers(temporary):
    """The folders of what-ifs that were given this TMPDIR, and their processes."""
    found = [path.name for path in Path(temporary).glob("st-whatif-*")]
    for process in psutil.process_iter(["environ", "cmdline", "status"]):
        is_ours = (process.info["environ"] or {}).get("TMPDIR", "").startswith(str(temporary))
        is_a_road = "PYTHONHASHSEED" in (process.info["environ"] or {})
        is_a_supervisor = "st_notebook.whatif.supervisor" in (process.info["cmdline"] or ())
        if is_ours and (is_a_road or is_a_supervisor) and process.pid != os.getpid():
            found.append(process.info["cmdline"])
    return found
