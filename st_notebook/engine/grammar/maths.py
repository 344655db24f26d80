"""Teaches a Markdown parser where maths is, so that nothing in it is read as a list or emphasis.

A `$` opens maths only before a non-space, and closes it only after one and before a non-digit. So
"$5 or $10" is money.
"""

from bisect import bisect_right
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

MATHS = ("math_inline", "math_inline_double", "math_block")  # the types of its tokens


def with_maths(parser: "MarkdownIt") -> "MarkdownIt":
    from mdit_py_plugins.dollarmath.index import math_block_dollar, math_inline_dollar

    read_block = math_block_dollar(allow_labels=False)

    def block(state: "StateBlock", line: int, end: int, silent: bool) -> bool:
        """The plugin's own rule can't end a paragraph, and searches afresh for each open `$$`."""
        text = _text(state, line)
        if not text.startswith("$$") or not ("$$" in text[2:] or _closes(state, line, end)):
            return False
        if silent:  # asked from the paragraph above, where this line may be closing a formula
            above = state.src[state.bMarks[state.line] : state.bMarks[line]]
            return "$$" not in text[2:] and above.count("$$") % 2 == 0
        return read_block(state, line, end, silent)

    inline = math_inline_dollar(allow_space=False, allow_digits=False, allow_double=True)
    parser.inline.ruler.before("escape", "math_inline", inline)
    parser.block.ruler.before("fence", "math_block", block, {"alt": ["paragraph"]})
    return parser


def _text(state: "StateBlock", line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].strip()


def _closes(state: "StateBlock", line: int, end: int) -> bool:
    """Whether a later line ends in `$$`, before any blank one."""
    if "stops" not in state.env:
        texts = (_text(state, at) for at in range(len(state.bMarks)))
        state.env["stops"] = [at for at, t in enumerate(texts) if not t or t.endswith("$$")]
    stops = state.env["stops"]
    stop: int = stops[bisect_right(stops, line)]  # the parser adds an empty line at the end
    return stop < end and bool(_text(state, stop))
