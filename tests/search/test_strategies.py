"""The four strategies, one's own, and all that a person's functions can do wrong."""

import itertools
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from st_notebook import Model, Session, ThinkError, load, search

from ..support.chat import Says, scripted
from ..support.puzzles import STRATEGIES, solve


def texts(found):
    return [(row["ref"], row["text"], row["score"]) for row in found.session.to_records()]


def picked(session):
    return [row["text"] for row in session.to_records() if row["state"] == "picked"]


@pytest.mark.parametrize("strategy", STRATEGIES[1:])
def test_game_of_24(strategy):
    found = solve(strategy, "3 3 8 8", budget=5000)
    assert (found.solved, found.answer, found.path[2]) == (True, "24", "1/3 8")
    assert found.session.thoughts[-1].text == "Solved: 24" and found.session.check() == []
    hopeless = solve(strategy, "1 1 1 1", budget=5000)
    assert (hopeless.solved, hopeless.reason) == (False, "Nothing is left to try.")
    assert hopeless.expansions < 100


def test_the_same_seed_gives_the_same_tree():
    trees = [texts(solve("mcts", "3 3 8 8", budget=30, seed=seed)) for seed in (1, 1, 2)]
    assert trees[0] == trees[1] != trees[2]


def test_a_beam_keeps_distinct_paths_in_order_and_tests_only_those():
    tested, expanded = [], []

    def expand(path):
        expanded.append(path[-1])
        return [path[-1] + letter for letter in "abac"] if len(path) < 3 else None

    found = search("", expand, value=lambda p: 1, goal=lambda p: tested.append(p[-1]), width=2)
    assert expanded == tested == ["", "a", "b", "aa", "ab"]
    assert (found.expansions, found.evaluations, found.answer) == (5, 9, "aa")


@pytest.mark.parametrize(
    ("strategy", "order"), [("dfs", "r b bx by a ax"), ("best-first", "r b a ax bx by")]
)
def test_the_order_of_expanding(strategy, order):
    tree = {"r": ["a", "b"], "a": ["ax"], "b": ["by", "bx"]}
    values, seen = {"a": 5, "b": 6, "ax": 9, "bx": 2, "by": 1}, []

    def expand(path):
        seen.append(path[-1])
        return tree.get(path[-1], [])

    found = search("r", expand, value=lambda path: values[path[-1]], strategy=strategy)
    assert (" ".join(seen), found.path) == (order, ("r", "a", "ax"))
    assert picked(found.session) == ["a", "ax"]


def test_mcts_leans_to_the_better_side_and_shows_its_visits():
    def expand(path):
        return [path[-1] + "0", path[-1] + "1"]

    found = search("", expand, value=lambda p: int(p[1]), strategy="mcts", budget=200)
    poor, good = found.session[1].proposals
    assert (poor.visits + good.visits, poor.score, good.score) == (199, 0, 1)
    assert good.visits > 10 * poor.visits > 0


@given(
    st.sampled_from(STRATEGIES),
    st.lists(st.lists(st.integers(0, 7), max_size=4), min_size=8, max_size=8),
    st.lists(st.none() | st.floats(), min_size=8, max_size=8),
    st.integers(0, 12),
)
def test_any_graph_in_one_go_or_in_pieces(strategy, edges, values, budget):
    problem = {"value": lambda p: values[p[-1]], "goal": lambda p: p[-1] == 7, "width": 10**4}

    def start(**options):
        return search(0, lambda path: edges[path[-1]], strategy=strategy, **problem, **options)

    reached, todo = {0}, [0]
    while todo:
        fresh = {n for n in edges[todo.pop()] if values[n] is not None and values[n] == values[n]}
        todo += fresh - reached
        reached |= fresh
    pieces = start(budget=budget, session=Session(strict=True))
    assert pieces.expansions <= budget
    for found in (start(budget=10**5), pieces.resume(10**5)):
        assert found.solved == (7 in reached)
        assert all(b in edges[a] for a, b in itertools.pairwise(found.path))
        last = found.session.thoughts[-1]
        assert last.mode == "done" and last.parents[0].text == str(found.answer)
        assert last.parents[0].state != "passed" and found.session.check() == []


def test_a_strategy_of_ones_own():
    def last_child(start, width, random):
        node = start
        while node:
            yield [node]
            node = next(reversed(node.children), None)

    found = search(
        1, lambda p: [p[-1] * 2, p[-1] * 3], goal=lambda p: p[-1] == 27, strategy=last_child
    )
    assert found.path == (1, 3, 9, 27)


def test_a_search_exports_and_loads():
    session = solve("mcts", "4 5 6 10").session
    for name in ("s.json", "s.jsonl", "s.html", "s.md", "s.svg", "s.ipynb"):
        session.export(name)
    assert load("s.json").to_records() == session.to_records()
    assert picked(load("s.ipynb")) == picked(session)


# Steering


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_an_interrupt_keeps_the_tree_and_a_pick_steers_it(strategy):
    calls = itertools.count(1)

    def expand(path):
        if next(calls) == 9:
            raise KeyboardInterrupt
        return [path[-1] + digit for digit in "123"]

    def value(path):
        return int(path[1])

    found = search(
        "", expand, value=value, goal=lambda p: p[-1][:3] == "111", strategy=strategy, width=4
    )
    assert "Interrupted" in found.reason and found.session.thoughts[-1].mode != "done"
    found.session.pick("1a", reason="a hunch")
    assert found.resume().solved and found.path == ("", "1", "11", "111")
    assert found.session[1].choice.reason == "a hunch" and found.session.check() == []


def test_a_pick_after_the_end_a_change_of_mind_and_ones_own_option():
    found = solve("dfs", "4 5 6 10")
    session, first = found.session, found.path
    other = next(p for p in session[1].proposals if p.text == "4 5 60")
    session.pick(other)
    assert not found.resume().solved and "left to try under “" in found.reason
    session.undo()
    assert found.resume().path == first
    session.append(
        {"type": "offer", "author": "me", "thought": 1, "proposals": ["2 12"], "picks": True}
    )
    assert found.resume().path == ("4 5 6 10", "2 12", "24")


# Bad input


def test_an_error_stops_it_with_its_traceback_and_keeps_the_tree():
    broken = [True]

    def fragile(path):
        return [path[-1] + 1 // (len(path) < 4 or not broken)]

    with pytest.raises(ZeroDivisionError) as raised:
        search(0, fragile, goal=lambda path: path[-1] == 6, session=(session := Session()))
    assert traceback.extract_tb(raised.tb)[-1].name == "fragile" and len(session.thoughts) == 3
    broken.clear()
    assert raised.value.found.resume().solved


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_more_next_states_than_a_thought_holds(strategy):
    def expand(path):
        return range(1, 251) if len(path) == 1 else [-path[-1]] * (len(path) == 2)

    found = search(
        0, expand, goal=lambda p: p[-1] == -250, strategy=strategy, width=250, budget=999
    )
    assert found.path == (0, 250, -250) and picked(found.session)[-2:] == ["250", "-250"]
    assert {p.text for t in found.session.thoughts[:3] for p in t.proposals} == {
        *map(str, range(1, 251))
    }


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    ("expand", "options", "why"),
    [
        (lambda path: itertools.count(), {}, "may be endless"),
        (lambda path: [(path[-1] + 1) % 3], {"budget": 10**9}, "led back to one on the same path"),
        (lambda path: [0], {"revisit": True, "budget": 5}, "budget of 5 expansions"),
        (lambda path: [1], {"budget": 0}, "budget of 0 expansions"),
        (lambda path: [path[-1] + 1], {"value": lambda path: float("nan")}, "Nothing is left"),
    ],
)
def test_it_ends_and_says_why(strategy, expand, options, why):
    found = search(0, expand, goal=lambda path: False, strategy=strategy, **options)
    assert not found.solved and why in found.reason and why in found.session.thoughts[-1].text


class Opaque:
    __hash__ = None

    def __str__(self):
        return "<b>the same</b>"


@pytest.mark.parametrize(
    ("start", "expand", "expansions"),
    [
        ([0], lambda path: [[(path[-1][0] + 1) % 3]] * 2, 3),
        (np.zeros(2), lambda path: [(path[-1] + 1) % 3, (path[-1] + 1) % 3], 3),
        (Opaque(), lambda path: [Opaque(), Opaque()] * (len(path) < 3), 7),
    ],
)
def test_states_need_not_be_hashable(start, expand, expansions):
    found = search(start, expand, strategy="dfs")
    assert found.expansions == expansions and "<b>" not in found._repr_html_()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"strategy": "best_first"}, "Did you mean best-first"),
        ({"width": 0}, "width is a whole number from 1"),
        ({"budget": 1e3}, "budget"),
        ({"expand": lambda path: "abc"}, "a list of next states"),
        ({"value": lambda path: "high"}, "a number or None"),
        ({"goal": 24}, "goal must be a function"),
    ],
)
def test_mistakes(options, said):
    with pytest.raises(ThinkError, match=said):
        search(0, **{"expand": lambda path: [1]} | options)


# With a model


def test_a_depths_requests_go_to_a_model_together(chat):
    together, serial = threading.Barrier(3, timeout=60), itertools.count()

    def answer(request):
        prompt = request["prompt"]
        if "Score: N" in prompt:
            return Says("Fair.\n\n**Score:** 7/10")
        if "Steps so far" in prompt:
            together.wait()
        return Says("".join(f"\n- Step {next(serial)}" for _ in range(3)))

    chat.script, model = [answer] * 99, Model("m", url=chat.url)
    found = search("How?", model, value=model, width=3, budget=4)
    assert (found.expansions, found.evaluations, found.tokens) == (4, 12, 16 * 110)
    assert found.session["1a"].score == 0.7


def test_ones_own_prompts_go_together_too_and_are_metered(chat):
    together, model = threading.Barrier(2, timeout=60), Model("m", url=chat.url)
    chat.before = lambda request: request["prompt"] == "go" or together.wait()

    def expand(path):
        return [f"{at}{text}" for at, text in enumerate(model.ask(path[-1]) * 2)]

    assert search("go", expand, width=2, budget=3).tokens == 330


def test_a_function_model_and_an_executor():
    model = Model(function=scripted)
    with ThreadPoolExecutor() as pool:
        found = search("How?", model, value=model, budget=4, executor=pool)
    assert (found.evaluations, found.session["1a"].score) == (12, 0.8) and found.tokens
