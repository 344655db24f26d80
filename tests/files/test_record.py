"""The Markdown record lets no tag or image through, and leaves code alone."""

import random
import re
from html import escape
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from st_notebook import Session

VIEWERS = [MarkdownIt("commonmark").enable("table"), MarkdownIt("commonmark")]
TAG = "<img src=x onerror=alert(1)>"
PIECES = [
    *[TAG, "<script>", "<div>", "<!--", "![i](u)", "![i]", "[i]: u", "<http://a.b>", "!", "<"],
    *["`", "`", "``", "```", "~~~", "\\", "|", "-|-", "[", "]", "](", ")", "]:", "$", "x"],
    *["\n", "\n", "\n", "\n\n", "\r", " ", "  ", "    ", "\t", "- ", "1. ", "> ", "# "],
]


def record_of(session):
    session.export("out.md", force=True)
    return Path("out.md").read_text("utf-8")


def shown(text):
    session = Session("Title")
    session.think(text)
    return VIEWERS[0].render(record_of(session))


def assert_inert(record):
    for viewer in VIEWERS:
        for block in viewer.parse(record):
            kinds = {token.type for token in (block, *(block.children or ()))}
            assert not kinds & {"html_block", "html_inline", "image"}, record


@pytest.mark.parametrize("seed", range(20))
def test_no_field_lets_a_tag_or_an_image_through(seed):
    dice = random.Random(seed)

    def text(most=25):
        return "".join(dice.choices(PIECES, k=dice.randint(1, most))) + "x"

    for _ in range(10):
        session = Session(text(6), author=text(6))
        session.explore(text(), [f"a {text()}", f"b {text()}"])
        session.score({"1a": (1, text()), "1b": (2, text())})
        session.pick("1a", reason=text())
        session.think(text())
        session.done(text())
        assert_inert(record_of(session))


@pytest.mark.parametrize("seed", range(20))
def test_code_keeps_its_characters(seed):
    dice = random.Random(seed)
    pieces = [piece for piece in PIECES if not set(piece) & set("`\n\r")]
    for first, rest in [("", ""), ("- ", "  "), ("1. ", "   "), ("> ", "> "), ("- > ", "  > ")]:
        code = "a < b" + "".join(dice.choices(pieces, k=12))
        for lines in (["```", code, "```"], ["````py", code, "  ````"], [f"    {code}"]):
            html = shown(first + f"\n{rest}".join([*lines, "", f"`{code}.` {TAG}"]))
            spelt = escape(code, quote=False)
            assert re.search(f"<pre><code[^>]*>{re.escape(spelt)}\n</code>", html)
            assert f"<code>{spelt}.</code> {escape(TAG)}" in html


@pytest.mark.parametrize(
    "text",
    [
        f"```\ncode\n  ```\n{TAG}",
        "`a\n<div>`",
        f"a ` | `{TAG}`\n-|-",
        f"[`a]: b\n` `{TAG}`",
        f"[x]: u\n\n[ [x] ](`) `{TAG}`",
        "> " * 200 + TAG,
        "[" * 99_000 + TAG,
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_text_that_only_looks_like_code(text):
    session = Session("Title")
    session.think(text)
    assert_inert(record_of(session))


def test_code_indented_by_a_tab_and_a_pipe_in_a_heading():
    assert "<pre><code>a &lt; b\n" in shown("So:\n\n\ta < b")
    assert record_of(Session("`a|b`")).startswith("# `a|b`\n")
