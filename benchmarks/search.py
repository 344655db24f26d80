"""Search with free functions, beside TreeQuest's MCTS; and a beam's requests, beside one."""

import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from st_notebook import Model, Session, search
from tests.support.chat import Chat, Says

from .figures import Figure, pair, timed


def _ours(nodes: int, draws: bool = False) -> float:
    """Seconds a node. Each expansion makes two, as TreeQuest's does."""
    serial, dice = count(1), Random(0)
    options: Any = {"value": lambda _: dice.random(), "session": Session() if draws else None}
    expand = lambda _: (next(serial), next(serial))  # noqa: E731
    return timed(lambda: search(0, expand, strategy="mcts", budget=nodes // 2, **options)) / nodes


def _treequest(nodes: int) -> float:
    import treequest

    serial, dice = count(1), Random(0)
    algorithm: Any = treequest.StandardMCTS()
    actions = {"step": lambda _: (next(serial), dice.random())}
    state = algorithm.init_tree()
    return (
        timed(lambda: [algorithm.step(state, actions, inplace=True) for _ in range(nodes)]) / nodes
    )


def _beam(model: Model, width: int) -> float:
    """The start, and four full depths."""
    budget = 1 + width * 4
    return timed(lambda: search("How?", model, width=width, budget=budget))


def measure(_: Path) -> Iterator[Figure]:
    for nodes, most in ((500, 1), (5000, 0.1)):
        times = pair(5 if nodes < 1000 else 3, partial(_ours, nodes), partial(_treequest, nodes))
        yield Figure(f"MCTS, a node of {nodes:,}, beside TreeQuest", "s", *times, most=most)
        times = pair(3, partial(_ours, nodes, draws=True), partial(_treequest, nodes))
        yield Figure("The same, written into a session as it goes", "s", *times, most=most)
    serial = count()

    def slowly(_: object) -> Any:
        time.sleep(0.2)
        return Says(["".join(f"\n- Step {next(serial)}" for _ in range(8))])

    with closing(Chat()) as chat:
        chat.script, model = [slowly] * 1000, Model("stand-in", url=chat.url)
        model.ask("Warm up.")
        times = pair(3, partial(_beam, model, 8), partial(_beam, model, 1))
    yield Figure("A beam of 8 beside one of 1, at 200 ms a request", "s", *times, most=1.5)
