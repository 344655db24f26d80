"""The Markdown record lets nothing live through, keeps thoughts apart, and leaves code alone."""

import random
import re
from html import escape
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from st_notebook import Session

VIEWERS = [MarkdownIt("commonmark").enable("table"), MarkdownIt("commonmark")]
VIEWERS.append(MarkdownIt("commonmark").enable("table").use(dollarmath_plugin))
for each in VIEWERS:
    each.validateLink = lambda url: True
TAG = "<img src=x onerror=alert(1)>"
PIECES = [
    *[TAG, "<script>", "<div>", "<!--", "![i](u)", "![i]", "[i]: u", "<http://a.b>", "!", "<"],
    *["`", "`", "``", "```", "~~~", "\\", "|", "-|-", "[", "]", "](", ")", "]:", "$", "x"],
    *["\n", "\n", "\n", "\n\n", "\r", " ", "  ", "    ", "\t", "- ", "1. ", "> ", "# "],
    *["[l](javascript:x)", "[l](java&#115;cript:x)", "[l](<data:x>)", "[l]( VBScript\\:x)", "[l]("],
    *["<javascript:x>", "![i](file:x)", "[i]: javascript:x", "[l](//host)", "[l](http://a.b)"],
    *["javascript:x)", "$", "$$", "\n$$\n", "\n$$\na\n$$\n", "\n```", "\n===", "\n---", "**"],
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
            for link in (t for t in block.children or () if t.type == "link_open"):
                scheme, host, *_ = urlsplit(link.attrs["href"].partition("%")[0])
                assert scheme == "http" or not (scheme or host), record


@pytest.mark.parametrize("seed", range(20))
def test_no_field_lets_a_tag_an_image_or_an_unsafe_link_through(seed):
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


def around(text):
    """For each viewer, the record's headings, and what it shows before and after one thought."""
    session = Session("Title")
    session.think("False.", holds=False)
    session.done(text)  # so it follows a list of doubts
    session.think("Then *this*, `that` and\n\n$$\nz\n$$\n\n```\ncode\n```")
    record = record_of(session)
    assert_inert(record)
    for viewer in VIEWERS:
        tokens, html = viewer.parse(record), viewer.render(record)
        fences = [t for t in tokens if t.type == "fence"]
        assert all(t.map[1] - t.map[0] == t.content.count("\n") + 2 for t in fences), record
        headings = [t.tag for t in tokens if t.type == "heading_open" and not t.level]
        yield headings, html.partition("</ul>")[0], html.partition("<p><strong>Step 3")[2]


@pytest.mark.parametrize("seed", range(20))
def test_no_thought_changes_how_the_rest_is_shown(seed):
    dice, expected = random.Random(seed), list(around("Plain."))
    assert all("<em>this</em>" in after for _, _, after in expected)
    for _ in range(15):
        text = "".join(dice.choices(PIECES, k=dice.randint(1, 16))) + "x"
        assert list(around(text)) == expected, text


@pytest.mark.parametrize(
    "text",
    [
        "```py\nx = 1",
        "- a\n  ~~~\n  x",
        "$$\n```\n$$",
        "## Heading\n\n$$\na\n$$",
        "$$\na\n=\nb\n$$",
        "- $$\n  a\n  $$",
        "  $$\n  a\n  $$",
        "$$\na\n$$\n\n$$ open",
        "$[l](javascript:x)$",
    ],
    ids=ascii,
)
def test_text_that_could_spill(text):
    assert list(around(text)) == list(around("Plain."))


def test_an_open_fence_is_closed_and_only_safe_links_stay_links():
    html = shown("[a](https://a.b/c) [d](notes/e.md#f) [g](javascript:h)\n```py\nx = 1")
    assert set(re.findall('href="(.*?)"', html)) == {"https://a.b/c", "notes/e.md#f"}
    assert "[g](javascript:h)" in html and '"language-py">x = 1\n</code>' in html
    assert "> ```py\n> x = 1\n> ```\n" in Path("out.md").read_text("utf-8")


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
