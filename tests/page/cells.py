"""Cells that the page's tests share, and short ways to ask about the tree."""

from st_notebook import current

from ..support.stories import parents

QUESTION = (
    "%%think --delegate --name where\nWhere does the time go?\n- Network\n- Database\n- Runtime"
)
A, B, C = (f"%%think\nStep {letter}." for letter in "ABC")
AUTO = "%%think --auto --rounds 2\nHow do we halve the build time?"
HOSTS = ["lab", "vscode", "colab"]


def outline():
    """Each thought's text, after its first parent's."""
    return [(t.parents[0].text if t.parents else None, t.text) for t in current().thoughts]


def links():
    return parents(current().to_records())


def picked(ref=1):
    choice = current()[ref].choice
    return choice and (choice.proposals[0].label, choice.reason)
