"""Prints the figures of docs/performance.md. Name groups to run only those."""

import os
import sys
from compileall import compile_dir
from pathlib import Path
from tempfile import TemporaryDirectory

from . import cells, compare, engine, evidence, find, logs, notebook, page, search, server, what_if
from .figures import ROOT

GROUPS = {
    "notebook": notebook.measure,
    "page": page.measure,
    "cells": cells.measure,
    "engine": engine.measure,
    "evidence": evidence.measure,
    "search": search.measure,
    "what-if": what_if.measure,
    "peers": what_if.beside_peers,
    "server": server.measure,
    "logs": logs.measure,
    "find": find.measure,
    "compare": compare.measure,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(GROUPS):
        sys.exit(f"There is no group {unknown.pop()}. Choose from {', '.join(GROUPS)}.")
    compile_dir(ROOT / "st_notebook", quiet=1)  # as installing it would, and as its peers are
    for name in names or GROUPS:
        print(
            f"\n## {name.replace('-', ' ').capitalize()}\n\n"
            f"| Measure | Ours | Beside | Ratio | Target | Holds |"
        )
        print("| --- " * 6 + "|")
        with TemporaryDirectory() as folder:
            os.environ["ST_NOTEBOOK_STORE"] = str(Path(folder, "store.sqlite3"))
            for figure in GROUPS[name](Path(folder)):
                print(figure, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
