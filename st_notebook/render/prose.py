"""Parses people's Markdown, within a bound on the work that it takes.

The parser's time grows with length times depth, and it drops whatever is nested past its own limit.
So a rule of ours runs before all of its rules, and gives up on text that no one writes by hand.
"""

from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

from ..engine.grammar.maths import MATHS, with_maths
from ..engine.text import printable
from .code import highlighted
from .maths import typeset

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

_DEEPEST = 32  # a list in a list is two deeper, and a quote or an open bracket one
_MOST_STEPS = 50_000  # a step is about one line, mark or run of plain text
_MOST_IN_LINKS = 1_000_000  # characters; each use of a reference repeats its address


class TangledError(Exception):
    """The text is to be shown as it was typed."""


def plain(text: str) -> str:
    """Text as HTML, with no Markdown read in it."""
    return escape(printable(text))


def _step(state: "StateBlock | StateInline", *_: object) -> bool:
    state.env["steps"] += 1
    if state.level > _DEEPEST or state.env["steps"] > _MOST_STEPS:
        raise TangledError
    return False


def _formula(_: object, tokens: list["Token"], at: int, *__: Any) -> str:
    return typeset(tokens[at].content.strip(), display=tokens[at].markup == "$$")


def _highlight(code: str, language: str, _: str) -> str:
    return highlighted(code) if language.lower() in ("python", "python3", "py") else ""


@cache
def parser(html: bool = False, tables: bool = True) -> "MarkdownIt":
    """Without `html`, tags stay text and images stay links, so showing text makes no request.

    With it, this stands for another program's viewer, which may know nothing of maths.
    """
    from markdown_it import MarkdownIt

    made = MarkdownIt("js-default", {"breaks": True, "html": html, "highlight": _highlight})
    if not tables:
        made.disable("table")
    if not html:
        made.disable("image")
        with_maths(made)
        for kind in MATHS:
            made.add_render_rule(kind, _formula)
    made.block.ruler.before("table", "step", _step, {"alt": ["paragraph", "blockquote"]})
    made.inline.ruler.before("text", "step", _step)
    return made


def parse(
    reader: "MarkdownIt", text: str, references: dict[str, object] | None = None
) -> list["Token"]:
    """`references` receives the links that the text defines."""
    tokens = reader.parse(
        text, {"steps": 0, "references": {} if references is None else references}
    )
    linked = (value for token in flattened(tokens) for value in token.attrs.values())
    if sum(len(str(value)) for value in linked) > _MOST_IN_LINKS:
        raise TangledError
    return tokens


def flattened(tokens: list["Token"]) -> list["Token"]:
    return [each for token in tokens for each in (token, *(token.children or ()))]


def breakable(name: str) -> str:
    """As `plain`, but a name like `monthly_cost_eur` may go on to a new line after each word."""
    return plain(name).replace("_", "_<wbr>")
