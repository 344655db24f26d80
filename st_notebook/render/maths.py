"""Typesets TeX as MathML, which a browser draws with no script, font or request."""

import re
from functools import lru_cache
from html import escape, unescape
from xml.etree.ElementTree import Element

_LONGEST = 2000
_MACRO = re.compile(r"\\(?:def|let|(?:re)?new[a-z]+|Declare)")  # a few can expand without end
_REFERENCE = re.compile("&#x[0-9A-Fa-f]+;")
# TeX can ask for links, classes and styles too. Those are dropped.
_KEPT = re.compile(
    "accent(under)?|column(align|lines|spacing)|display(style)?|fence|form|largeop|linethickness|"
    "[lr]space|mathvariant|m(ax|in)size|movablelimits|notation|row(lines|spacing)|scriptlevel|"
    "separator|stretchy|width"
)


@lru_cache(maxsize=512)
def typeset(tex: str, display: bool = False) -> str:
    """A formula that can't be typeset is shown as it was typed."""
    from latex2mathml.converter import convert_to_element

    marks = "$" * (1 + display)
    as_typed = f"<code>{escape(marks + tex + marks)}</code>"
    if len(tex) > _LONGEST or _MACRO.search(tex):
        return as_typed
    try:
        math = convert_to_element(tex, display="block" if display else "inline")
        source = f'<annotation encoding="application/x-tex">{escape(tex)}</annotation>'
        body = f"<semantics>{''.join(map(_markup, math))}{source}</semantics>"
    except Exception:  # the converter's errors share no base class
        return as_typed
    return f'<math display="{math.get("display")}">{body}</math>'


def _markup(element: Element) -> str:
    """The converter's own serialiser leaves `<` in a formula's text unescaped."""
    kept = (f' {k}="{escape(v)}"' for k, v in element.attrib.items() if _KEPT.fullmatch(k))
    text = _REFERENCE.sub(lambda match: unescape(match[0]), element.text or "")
    inner = escape(text) + "".join(map(_markup, element))
    return f"<{element.tag}{''.join(kept)}>{inner}</{element.tag}>"
