"""A thought's claim and evidence, in words and as HTML. All of it is built here from plain data."""

import re
from base64 import b64decode

from ..engine import events as ev
from ..engine.numerals import shown_rows, shown_values
from ..engine.text import plural
from .prose import breakable, plain

_NUMBER = re.compile(r"[-+]?[\d,.]+(?:e[-+]?\d+)?|nan|-?inf|None|<NA>|")


def claim_words(claim: ev.Claim) -> tuple[str, str]:
    """Its outcome, and the numbers that it saw."""
    seen = "; ".join(shown_values(claim))
    return "The claim holds" if claim.holds else "The claim fails", seen


def claim_html(claim: ev.Claim) -> str:
    outcome, seen = claim_words(claim)
    test = claim.test and f" <code>{plain(claim.test)}</code>"
    kind = "stn-good" if claim.holds else "stn-bad"
    return f'<div class="stn-section {kind}"><b>{outcome}</b>{test}<p>{plain(seen)}</p></div>'


def extent(table: ev.Evidence) -> str:
    """Says what a table's snapshot leaves out."""
    sizes = zip((len(table.rows), len(table.columns)), table.shape, ("row", "column"), strict=False)
    cut = [f"{kept} of {plural(whole, noun)}" for kept, whole, noun in sizes if kept < whole]
    return f"the first {' and '.join(cut)}" if cut else ""


def numeric(table: ev.Evidence) -> list[bool]:
    return [
        all(_NUMBER.fullmatch(row[at]) for row in table.rows) for at in range(len(table.columns))
    ]


def png_of(image: ev.Evidence) -> bytes:
    return b64decode(image.text)


def evidence_html(item: ev.Evidence) -> str:
    name = plain(item.name)
    if item.kind == "image":
        body = f'<img alt="The figure {name}" src="data:image/png;base64,{item.text}">'
    elif item.kind == "table":
        sides = [
            ' align="right"' if is_numeric else ' align="left"' for is_numeric in numeric(item)
        ]
        heads = map(breakable, item.columns)
        rows = [
            "".join(f"<{tag}{side}>{c}</{tag}>" for side, c in zip(sides, row, strict=True))
            for tag, row in (("th", heads), *(("td", map(plain, r)) for r in shown_rows(item)))
        ]
        body = f'<div tabindex="0"><table><tr>{"</tr><tr>".join(rows)}</tr></table></div>'
        name += f", {more}" if (more := extent(item)) else ""
    else:
        body = f'<div tabindex="0"><pre>{plain(item.text)}</pre></div>'
    return f'<figure class="stn-evidence"><figcaption>{name}</figcaption>{body}</figure>'
