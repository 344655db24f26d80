"""A cell that is started from a node lands on that node."""

import random

import pytest

from st_notebook import current

from ..support.analyses import ANALYSIS
from .cells import QUESTION, A, B


def write(book, ref, way):
    cell = book.press("write", ref=ref, way=way)
    at = book.index(cell["after"]) + 1 if book.host == "lab" else len(book.cells)
    book.insert(at, f"{cell['line']}\nFresh?\n- One\n- Two")
    book.run(at)
    assert book.trouble() == {}
    return cell["line"], next(t for t in current().thoughts if t.text.startswith("Fresh"))


@pytest.mark.parametrize("host", ["lab", "vscode"])
@pytest.mark.parametrize("way", ["continue", "ask", "branch", "conclude"])
def test_it_lands_on_its_node(page, host, way):
    for number in random.Random(way).sample(range(1, 26), 5):
        book = page(*ANALYSIS[1:], host=host)
        node = current()[number]
        wanted = {node.text, *(pick.text for pick in node.picks)}
        _, thought = write(book, node.ref, way)
        assert thought.parents[0].text in wanted
        assert thought.starts_line or way != "branch"


def test_the_plainest_flags_are_used(page):
    book = page(A, "%%think --branch side\nAside.", "%%think --branch main\nOn.")
    assert book.press("write", ref="2", way="continue")["line"] == "%%think"
    assert book.press("write", ref="2", way="conclude")["line"] == "%%think --done --branch side"
    line, thought = write(book, "1", "revise")
    assert (line, thought.revises.text) == ("%%think --revise 1", "Step A.")


def test_only_ways_that_can_work_are_offered(page):
    book = page(QUESTION, "%think pick 1a", B)
    assert "merge" not in book.panel["writing"]["ways"]
    book.press("select", ref="1b")
    assert book.panel["writing"] == {"ref": "1b", "ways": ["branch"], "more": True}
