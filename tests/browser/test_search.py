"""A large search in JupyterLab, and a comparison."""

from playwright.sync_api import expect

from ..support.stories import LOAD

SET_UP = """
import time
from st_notebook import current, evaluate, search

def expand(path):
    global expanded
    expanded += 1
    while expanded == 1001:  # after 5,000 nodes it waits to be interrupted
        time.sleep(0.05)
    time.sleep(2 * (expanded == 1000))  # so that a drawing is due, even on a busy machine
    return [f"{path[-1]}{digit}" for digit in "12345"]

def value(path):
    return sum(map(int, path[-1][5:])) / len(path) / 5

def goal(path):
    return path[-1].startswith("Code 155")

expanded = 0
"""
SEARCH = """
found = search("Code ", expand, value=value, goal=lambda path: expanded > 1000 and goal(path),
               strategy="mcts", budget=2000, session=current())
"""


def test_it_draws_live_and_goes_on_from_a_pick_after_an_interrupt(notebook):
    book = notebook([LOAD, SET_UP, SEARCH])
    book.run(0, 1)
    book.run(2, wait=False)
    expect(book.bench).to_contain_text("1,000 thoughts")
    expect(book.bench).to_contain_text("visits")
    assert book.bench.locator("[data-ref]").count() < 80
    book.command("notebook:interrupt-kernel")
    book.settle()
    assert "interrupted" in book.printed(2) and "resume()" in book.printed(2)
    book.click("1a", "a hunch")
    book.add("found.resume()")
    expect(book.bench).to_contain_text("Solved: Code 155")
    assert book.python("print(found.path[1], current()[1].choice.reason)") == "Code 1 a hunch\n"
    assert book.trouble() == {}


def test_a_comparison_has_a_plot_and_opens_any_tree(notebook):
    compare = """
from functools import partial
def solve(strategy, start):
    return search(start, expand, value=value, goal=goal, strategy=strategy, budget=3)
evaluate(["Code 1", "Code 2"], {name: partial(solve, name) for name in ("beam", "dfs")})
"""
    book = notebook([LOAD, SET_UP, compare])
    book.run_all()
    expect(book.page.get_by_alt_text("Rate against expansions")).to_be_visible()
    for label, text in (
        ("1. right · dfs · Code 1", "Solved"),
        ("2. wrong · beam · Code 2", "Not solved"),
    ):
        book.cell(2).get_by_role("combobox").first.select_option(label=label)
        expect(book.bench).to_contain_text(text)
