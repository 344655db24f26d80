"""Maths is typeset, its characters are never changed, and money is not maths."""

import re
from html import unescape
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from st_notebook import Session
from st_notebook.engine.grammar.lists import split_last_list
from st_notebook.render.details import markdown
from st_notebook.render.gist import gist, gist_html


def formulas(html):
    return [unescape(tex) for tex in re.findall("<annotation[^>]*>(.*?)</annotation>", html, re.S)]


def exported(text, name):
    session = Session("Title")
    session.think(text)
    session.export(name)
    return Path(name).read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("So $a*b + c*d$ holds.", ["a*b + c*d"]),
        ("$x_1 < y_1$ and $$z^2$$", ["x_1 < y_1", "z^2"]),
        ("Then:\n$$\na\n- b\n$$\nas shown.", ["a\n- b"]),
        ("Then $$a\n+b\n$$\nand\n$$\nc\n$$", ["a\n+b", "c"]),
        ("$5 or $10", []),
        ("From $5-$10.", []),
        ("20$ and 30$.", []),
        ("It costs $5, and $n$ of them more.", ["n"]),
        (r"\$a\$ and `$b$`", []),
    ],
)
def test_what_is_maths(text, expected):
    assert formulas(markdown(text)) == expected
    assert formulas(gist_html(text, 200)) == expected


def test_a_formula_is_typeset_in_the_page_and_untouched_on_its_card():
    page = exported("So $a*b + c*d$ holds.", "out.html")
    assert "<mi>a</mi>" in page and ">So $a*b + c*d$ holds.</text>" in page


def test_the_record_leaves_formulas_as_typed():
    text = "If $a < b$, then\n\n$$\nx < y\n\\\\ z\n$$\n\nand a <b>tag</b>."
    record = exported(text, "out.md")
    assert "If $a < b$, then\n\n$$\nx < y\n\\\\ z\n$$\n" in record and "&lt;b>tag" in record


def test_a_tag_in_a_formula_is_not_live_in_a_viewer_that_knows_no_maths():
    assert "```\n> $a <img src=x> b$\n```" in exported("$a <img src=x> b$", "out.md")


def test_a_minus_in_a_formula_is_no_option():
    body = "Which?\n- One\n- Two\n\n$$\na\n- b\n$$"
    assert split_last_list(body) == ("Which?\n\n$$\na\n- b\n$$", ("One", "Two"))


_PIECES = [r"\text{", r"\href{javascript:x}", r"\style{color:red}", r"\class{c}", r"\color{", "}"]
_PIECES += ["{", "<img src=x>", '"', "&#x3c;", "&", r"\frac", r"\def\a{\a\a}\a", "^", "x", "\\"]


@given(st.lists(st.sampled_from(_PIECES), max_size=8).map("".join))
def test_a_formula_holds_only_maths(tex):
    html = markdown(f"$$ {tex} $$")
    assert all(
        re.fullmatch("m[a-z]+|semantics|annotation|code|div|p", tag)
        for tag in re.findall(r"</?([^\s>]*)", html)
    )
    assert not re.search(r'<m[^>]* (href|style|class|on\w+)="', html)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See [the log](http://example.com/a_b) **now**.", "See the log now."),
        ("Sizes:\n\n| a | b |\n| - | - |\n| 1 | 2 |", "Sizes: a, b; 1, 2"),
        ("# Plan\n\n1. *One*\n2. `Two`", "Plan 1. One 2. Two"),
        ("3 * 4 * 5 <b>x</b>", "3 * 4 * 5 <b>x</b>"),
        ("***", "***"),
    ],
)
def test_a_card_shows_words_and_no_markup(text, expected):
    assert gist(text) == expected
