"""The one place where Graphviz runs. Its library is not safe to enter from two threads."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Literal

_LOCK = threading.Lock()


def run_dot(source: str, output: Literal["plain", "png"]) -> bytes:
    import pygraphviz

    with _LOCK, _hushed() if output == "png" else nullcontext():
        graph = pygraphviz.AGraph(string=source)
        try:
            return bytes(graph.draw(format=output, prog="dot"))
        finally:
            graph.close()


@contextmanager
def _hushed() -> Iterator[None]:
    """Drawing text loads Fontconfig, which grumbles straight to file descriptor 2."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
