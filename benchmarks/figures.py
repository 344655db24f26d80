"""A measured figure, and the ways of taking one."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Figure(NamedTuple):
    """`most` bounds the ratio to `beside` or, where there is none, the figure itself."""

    what: str
    unit: str  # "s" or "B"
    ours: float
    beside: float | None = None
    most: float | None = None

    def __str__(self) -> str:
        cells = [self.what, self._shown(self.ours), "", "", "", ""]
        if self.beside:
            ratio = self.ours / self.beside
            cells[2:4] = self._shown(self.beside), f"{ratio:.{2 if ratio > 0.1 else 3}f}"
        if self.most:
            cells[4] = f"≤ {self.most:.2g}" if self.beside else f"< {self._shown(self.most)}"
            cells[5] = "yes" if self.ours / (self.beside or 1) <= self.most else "**no**"
        return f"| {' | '.join(cells)} |"

    def _shown(self, value: float) -> str:
        units = {"s": 1, "ms": 1e-3, "µs": 1e-6} if self.unit == "s" else {"MB": 1e6, "KB": 1e3}
        name, size = next(
            (unit for unit in units.items() if value >= unit[1]), [*units.items()][-1]
        )
        return f"{value / size:.3g} {name}"


def timed(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def in_turns(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Each one's median. They take turns, so a busy spell on the machine falls on all alike."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [median(column) for column in zip(*results, strict=True)]


def pair(rounds: int, ours: Callable[[], float], other: Callable[[], float]) -> tuple[float, float]:
    first, second = in_turns(rounds, ours, other)
    return first, second


def python(*arguments: str) -> str:
    """What a fresh interpreter prints."""
    return subprocess.check_output([sys.executable, *arguments], text=True, cwd=ROOT)


def afresh(set_up: str, work: str) -> float:
    """Times `work` in a fresh interpreter, where no earlier import or garbage can bear on it."""
    clock = "from time import perf_counter as clock"
    return float(python("-c", f"{clock}; {set_up}; t = clock(); {work}; print(clock() - t)"))


def peak_memory(*arguments: str) -> int:
    """Bytes resident in a fresh interpreter at its largest. A small parent keeps ours out of it."""
    scale = 1 if sys.platform == "darwin" else 1024
    return int(python("-c", _PEAK, sys.executable, *arguments)) * scale
