"""Typesets TeX as MathML, which a browser draws with no script, stylesheet or request.

A formula is right, or shown as it was typed. `math-core` refuses what it doesn't know. We also
refuse what it would drop in silence, or draw outside the formula.
"""

import re
from contextlib import suppress
from functools import lru_cache
from html import escape, unescape
from itertools import accumulate
from xml.etree.ElementTree import Element, ParseError, fromstring, tostring

_LONGEST = 2000
_DEEPEST = 50  # the converter recurses in native code, where a full stack ends the process
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|[{}%]", re.S)
_NESTING = {"{": 1, "}": -1}
# A comment would hide the rest of "5% of x", and a macro can expand past both limits.
_REFUSED = re.compile(r"%|\\(?:[egx]?def|(?:future)?let|(?:new|renew|provide)command)")
_BREAKS = ("\\\\", "\\newline")
_ENTITY = re.compile(r"&(?!(?:lt|gt|amp|quot);)\w+;")  # those that XML doesn't know
_TAGS = re.compile("m(?!error)[a-z]+|b|i|code|span")  # so no link to an equation elsewhere
_BACKSPACE = re.compile(r"margin-left:-(?!0\.\d+em)")
_FONTS = "'Latin Modern Math','STIX Two Math','Cambria Math','DejaVu Math TeX Gyre',math"

# Chromium draws no `menclose`, so each becomes a row with one of these styles.
_STRIKE = (
    "linear-gradient(to top {},#0000 calc(50% - .8px),currentcolor 50%,#0000 calc(50% + .8px))"
)
_UP, _DOWN = _STRIKE.format("left"), _STRIKE.format("right")
_ENCLOSURES = {
    "box": "border:1px solid",
    "updiagonalstrike": f"background:{_UP}",
    "downdiagonalstrike": f"background:{_DOWN}",
    "updiagonalstrike downdiagonalstrike": f"background:{_UP},{_DOWN}",
}


@lru_cache(maxsize=512)
def typeset(tex: str, display: bool = False) -> str:
    with suppress(ParseError, RecursionError, UnicodeError):
        if (math := _converted(tex, display)) is not None and all(map(_is_kept, math.iter())):
            return _markup(math, tex)
    marks = "$$" if display else "$"
    return f"<code>{escape(marks + tex + marks)}</code>"


def _converted(tex: str, display: bool) -> Element | None:
    """Parsed, since the converter leaves the odd `<` unescaped."""
    from math_core import LatexError, LatexToMathML

    tokens = _TOKEN.findall(tex[:_LONGEST])
    depth = max(accumulate(_NESTING.get(token, 0) for token in tokens), default=0)
    if len(tex) > _LONGEST or depth > _DEEPEST or any(map(_REFUSED.fullmatch, tokens)):
        return None
    converter = LatexToMathML(fancy_error=False)
    breaks = sum(token in _BREAKS for token in tokens)
    for source in (tex, rf"\begin{{gathered}}{tex}\end{{gathered}}"):  # only a table keeps breaks
        try:
            markup = converter.convert_with_local_state(source, displaystyle=display)
        except LatexError:
            return None
        math = fromstring(_ENTITY.sub(lambda match: unescape(match[0]), markup))
        if sum(len(table) - 1 for table in math.iter("mtable")) >= breaks:
            return math
    return None


def _is_kept(element: Element) -> bool:
    could_cover_text = "voffset" in element.attrib or _BACKSPACE.search(element.get("style", ""))
    can_be_drawn = element.tag != "menclose" or element.get("notation") in _ENCLOSURES
    return bool(_TAGS.fullmatch(element.tag)) and can_be_drawn and not could_cover_text


def _markup(math: Element, tex: str) -> str:
    for element in math.iter():
        element.attrib.pop("id", None)  # a `\label` could take the name of a step in the record
        if element.tag == "menclose":
            lines = _ENCLOSURES[element.attrib.pop("notation")]
            element.tag = "mrow"
            element.set("style", f"{lines};padding:.25em .15em;print-color-adjust:exact")
    body = "".join(tostring(part, "unicode", short_empty_elements=False) for part in math)
    source = f'<annotation encoding="application/x-tex">{escape(tex)}</annotation>'
    return (
        f'<math display="{math.get("display", "inline")}" style="font-family:{_FONTS}">'
        f"<semantics><mrow>{body}</mrow>{source}</semantics></math>"
    )
