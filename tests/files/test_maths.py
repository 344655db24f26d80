"""Maths is typeset, its characters are never changed, and money is not maths."""

import re
from html import escape, unescape
from pathlib import Path

import pytest

from st_notebook import Session
from st_notebook.engine.grammar.lists import split_last_list
from st_notebook.render.details import markdown
from st_notebook.render.excerpt import excerpt, excerpt_html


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
    assert formulas(excerpt_html(text, 200)) == expected


def test_a_formula_is_typeset_in_the_page_and_untouched_on_its_card():
    assert "<mi>a</mi>" in exported("So $a*b + c*d$ holds.", "out.html")
    assert ">So $a*b + c*d$ holds.</text>" in exported("So $a*b + c*d$ holds.", "out.svg")


def test_the_record_leaves_formulas_as_typed():
    text = "If $a < b$, then\n\n$$\nx < y\n\\\\ z\n$$\n\nand a <b>tag</b>."
    record = exported(text, "out.md")
    assert "If $a < b$, then\n\n$$\nx < y\n\\\\ z\n$$\n" in record and "&lt;b>tag" in record


def test_a_tag_in_a_formula_is_not_live_in_a_viewer_that_knows_no_maths():
    assert "```\n> $a <img src=x> b$\n```" in exported("$a <img src=x> b$", "out.md")


def test_a_minus_in_a_formula_is_no_option():
    body = "Which?\n- One\n- Two\n\n$$\na\n- b\n$$"
    assert split_last_list(body) == ("Which?\n\n$$\na\n- b\n$$", ("One", "Two"))


def rows(tex):
    """The characters that are drawn, row by row."""
    drawn = re.sub("<annotation.*", "", markdown(f"$${tex}$$"), flags=re.S)
    texts = (unescape(re.sub("<[^>]*>", "", row)) for row in drawn.split("</mtr>"))
    return [text for text in ("".join(re.findall(r"[!-~≠]", text)) for text in texts) if text]


@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"\begin{gathered} a = b \\ d = e \end{gathered}", ["a=b", "d=e"]),
        (r"\begin{aligned} a &= b \\ &= e \end{aligned}", ["a=b", "=e"]),
        (r"\begin{cases} 1 & x < 0 \\ 2 & \text{<else>} \end{cases}", ["{1x<0", "2<else>"]),
        (r"a = b \\ d = e", ["a=b", "d=e"]),
        (r"\arg\max_x f", ["argmaxxf"]),
        (r"a \not= b", ["a≠b"]),
        (r"5\% \! x", ["5%x"]),
    ],
)
def test_a_formula_is_right(tex, expected):
    assert rows(tex) == expected


@pytest.mark.parametrize(
    "tex",
    [
        r"\unheard{<b>}",
        "5% of x",
        r"\begin{equation} a \\ b \end{equation}",
        r"\eqref{elsewhere}",
        r"\hspace{-90em} x",
        r"\raisebox{9em}{x}",
        r"\def\a#1{\a{#1#1}}\a x",
        r"\operatorname{<}",
        "{" * 999 + "}" * 999,
    ],
    ids=lambda tex: tex[:20],
)
def test_or_it_is_shown_as_typed(tex):
    assert f"<code>$${escape(tex)}$$</code>" in markdown(f"$${tex}$$")


_PIECES = [r"\text{%s}", r"\href{javascript:x}{%s}", r"\style{color:red}{%s}", r"\color{%s}x"]
_PIECES += [r"\operatorname{%s}", r"\begin{align}x\tag{%s}\end{align}", r"\mathrm{%s}", "%s"]
_PIECES += [r"\begin{align}x\label{%s}\end{align}", r"\eqref{%s}", r"\hspace{%s}"]
_INSIDE = ["<img src=x>", '" onclick="x', r"\&\#x3c;", "red;position:fixed", "</math>", "n1", "<"]


@pytest.mark.parametrize("piece", _PIECES)
def test_a_formula_holds_only_maths(piece):
    for inside in _INSIDE:
        html = markdown(f"$$ {piece % inside} $$")
        assert all(
            re.fullmatch("m[a-z]+|semantics|annotation|code|div|p", tag)
            for tag in re.findall(r"</?([^\s>]*)", html)
        )
        assert not re.search(r'<m[^>]*( href=| on\w+=|position:| id="n1")', html)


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
    assert excerpt(text) == expected
