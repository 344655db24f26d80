"""A process that dies costs only the call that killed it."""

import os
import signal
import sys
import time
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import active_children, get_context
from pathlib import Path

import pytest

from st_notebook import ThinkError, evaluate, search

from ..support import eventually


class OwnPool(ProcessPoolExecutor):
    pass


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def double(number):
    if number == 2 and not Path("mended").exists():
        die()
    return number * 2


def double_after_one_death(number):
    if number == 2 and not Path("mended").exists():
        Path("mended").touch()
        die()
    return number * 2


def is_double(number, answer):
    return answer == number * 2


def marks(table):
    return [record["correct"] for record in table.records]


def children(path):
    return [path[-1] * 10 + digit for digit in range(4)] if path[-1] < 10 else []


def worth(doubling, path):
    return doubling(path[-1] - 10)


@pytest.mark.parametrize(
    "pool",
    [ProcessPoolExecutor, OwnPool, partial(ProcessPoolExecutor, mp_context=get_context("spawn"))],
    ids=["plain", "subclass", "spawn"],
)
def test_a_crash_costs_one_trial_which_is_not_kept(pool):
    run = partial(evaluate, range(40), {"double": double}, correct=is_double, folder="runs")
    with pool(2) as executor:
        table = run(executor=executor)
    assert marks(table) == [number != 2 for number in range(40)]
    assert "died" in table.records[2]["error"] and "39 of 40" in repr(table)
    Path("mended").touch()
    assert "39 of these came from the folder" in repr(table := run()) and all(marks(table))
    assert not active_children()


def test_a_death_that_does_not_recur_costs_nothing_and_the_pool_stays_whole():
    with ProcessPoolExecutor(2) as pool:
        table = evaluate(range(9), {"s": double_after_one_death}, correct=is_double, executor=pool)
        assert marks(table) == [True] * 9 and Path("mended").exists()
        assert pool.submit(abs, -1).result() == 1


def test_a_solver_that_exits_gets_only_that_trial_wrong():
    assert marks(evaluate([0, 1], {"s": lambda n: n == 1 or sys.exit()})) == [False, True]


def test_what_the_executor_loses_is_in_no_rate():
    with ProcessPoolExecutor(2) as pool:
        table = evaluate([1, lambda: 2, 0], {"s": bool}, executor=pool)
    assert marks(table) == [True, None, False] and "pickle" in table.records[1]["error"]
    assert (table.summary[0]["problems"], table.summary[0]["rate"]) == (2, 0.5)
    assert "1 could not be marked" in repr(table)


def test_a_pool_that_cannot_start_scores_nobody():
    with ProcessPoolExecutor(2, initializer=die) as pool, pytest.raises(BrokenExecutor):
        evaluate([1, 2, 3], {"s": bool}, executor=pool, folder="runs")
    assert not os.listdir("runs")


def test_a_solver_is_not_blamed_for_a_pool_that_another_broke():
    with ProcessPoolExecutor(1) as pool:
        solvers = {"s": lambda number: pool.submit(double, number).result()}
        assert marks(evaluate([1, 2, 3], solvers, correct=is_double)) == [True, None, None]


def wait_or_interrupt(number):
    if number:
        eventually(Path("waiting").exists)
        os.kill(os.getppid(), signal.SIGINT)
    Path("waiting").touch()
    time.sleep(60)  # only so that a failure doesn't hang


@pytest.fixture
def stubborn_interrupts():
    """As polars leaves them: a system call that one cuts short starts again."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.siginterrupt(signal.SIGINT, False)
    yield
    signal.signal(signal.SIGINT, before)


def test_an_interrupt_ends_the_workers(stubborn_interrupts):
    with ProcessPoolExecutor(2) as pool:
        table = evaluate([0, 1, 2], {"s": wait_or_interrupt}, executor=pool)
        assert table.untried == 3 and not active_children()


def test_a_search_outlives_a_death():
    with ProcessPoolExecutor(2) as pool:
        found = search(1, children, value=partial(worth, double_after_one_death), executor=pool)
    assert (found.answer, found.evaluations) == (13, 4) and Path("mended").exists()
    assert not active_children()


def test_a_search_names_the_state_that_crashes_and_resumes():
    with ProcessPoolExecutor(2) as pool:
        with pytest.raises(ThinkError, match="The state 12 crashed") as caught:
            search(1, children, value=partial(worth, double), executor=pool)
        Path("mended").touch()
        assert caught.value.found.resume().answer == 13


def test_searches_that_share_a_pool_are_not_failed_by_one_crash():
    def solve(start):
        return search(start, children, value=partial(worth, double), executor=pool)

    with ProcessPoolExecutor(2) as pool, ThreadPoolExecutor(1) as thread:
        table = evaluate(
            [2, 1, 3], {"s": solve}, correct=lambda n, a: a == n * 10 + 3, executor=thread
        )
    assert marks(table) == [True, False, True]
