"""What a pick saw is in its cell, so "outdated" depends on no host, last save or output."""

import re

import pytest

from st_notebook import current, load

ASK = "%%think --delegate --name model\nWhich?\n- Forest\n- Line"
DATA = "n = {'Forest': 0.9, 'Line': 0.8}"
SCORE = "%think score model n"
TURNED = DATA.replace("0.9", "0.7")


def is_outdated():
    return current()[1].choice.outdated


@pytest.mark.parametrize(
    "pick",
    [
        "%think pick model.forest",
        "%think pick 1a --reason it's best -- by far",
        "%%think --pick 1a --holds 1 < 2\nOn.",
        "%%think --pick 1a -- On.",
        "%think pick 1a\n%think confirm model",
    ],
)
def test_the_companion_adds_it_and_that_is_no_edit(page, pick):
    book = page(DATA, ASK, SCORE, pick)
    written = book.sources[4]
    assert written != pick and re.sub(" --saw [0-9a-f]{8}", "", written) == pick
    assert (current().check(), load(book.save()).check()) == ([], [])
    book.edit(1, TURNED)
    book.again()
    assert (is_outdated(), book.sources[4]) == (True, written)


@pytest.mark.parametrize("host", ["lab", "vscode", "colab", "nbconvert"])
@pytest.mark.parametrize(
    ("data", "outdated"),
    [(TURNED, True), (DATA.replace("0.9", "0.8"), True), (DATA.replace("0.9", "0.9001"), False)],
    ids=["turned", "tied", "digits"],
)
def test_its_text_alone_is_enough(page, monkeypatch, host, data, outdated):
    book = page(DATA, ASK, SCORE)
    book.click("1a", "best")
    monkeypatch.setenv("ST_NOTEBOOK_STORE", "elsewhere.sqlite3")
    page(data, *book.sources[2:], host=host, name="stripped.ipynb")
    assert is_outdated() is outdated


def test_it_is_for_its_own_label(page):
    book = page(DATA, ASK, SCORE, "%think pick 1a")
    book.edit(4, book.sources[4].replace("1a", "1b"))
    assert "Confirm, or delete it" in book.run(4) and is_outdated()


def test_confirm_replaces_it_and_undo_puts_it_back(page):
    book = page(DATA, ASK, SCORE, "%think pick 1a --reason best")
    book.edit(1, TURNED)
    book.again()
    old = book.sources[4:]
    book.press("confirm", ref="1")
    book.again()
    assert (is_outdated(), len(book.sources), current()[1].choice.reason) == (False, 5, "best")
    book.undo()
    assert (is_outdated(), book.sources[4:]) == (True, old)


def test_a_verdict_above_it_counts_and_a_first_one_below_does_not(page):
    judge = "%%think --refutes model.line --holds ok\nIt fails."
    book = page("ok = True", ASK, judge, "%think pick 1a", "%%think --supports 1a\nGood.")
    assert not is_outdated()
    book.edit(1, "ok = False")
    book.again()
    assert is_outdated()


def test_a_pick_is_confirmed_below_a_verdict_that_changed_under_it(page):
    book = page(ASK, "%%think --refutes 1b\nNo.", "%think pick 1a", "%%think --revise 2\nMaybe.")
    assert is_outdated()
    book.press("confirm", ref="1")
    book.again()
    assert not is_outdated()


def test_a_changed_pick_that_was_never_saved_keeps_what_it_saw(page):
    for host in ("lab", "vscode"):
        book = page(DATA, ASK, SCORE, "%think pick 1a", host=host, name=f"{host}.ipynb")
        book.save()
        book.click("1b")
        book.edit(1, TURNED)
        book.again()
        assert is_outdated()


def test_an_exported_notebook_keeps_it(page):
    page(DATA, ASK, SCORE, "%think pick 1a", "%think export out.ipynb")
    with open("out.ipynb") as file:
        assert re.search("%think pick 1a --saw [0-9a-f]{8}", file.read())
    assert load("out.ipynb").check() == []
