"""The one place that runs Graphviz. Its library is not safe to enter from two threads."""

import json
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from ..engine.errors import ThinkError
from ..engine.text import summary

Edge = tuple[str, str, dict[str, str]]  # tail, head and attributes

_LOCK = threading.Lock()


def run_dot(source: str) -> bytes:
    """The layout, in Graphviz's plain format."""
    import pygraphviz

    with _LOCK:
        graph = pygraphviz.AGraph(string=source)
        try:
            return bytes(graph.draw(format="plain", prog="dot"))
        finally:
            graph.close()


def draw_png(source: str, loose: Sequence[Edge] = ()) -> bytes:
    """`loose` edges take no part in the layout, and are drawn straight. Ctrl-C stops the work."""
    import subprocess

    program = [sys.executable, "-P", str(Path(__file__).with_name("graphviz_png.py"))]
    done = subprocess.run(program, input=json.dumps([source, loose]).encode(), capture_output=True)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        why = summary(said, 160) or f"status {done.returncode}"
        raise ThinkError(f"Graphviz could not draw the PNG ({why}). Export to .svg instead.")
    return done.stdout
