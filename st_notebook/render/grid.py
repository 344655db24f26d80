"""A question's options side by side, with their numbers, verdicts and outcomes.

In HTML a column's heading sorts by it. That takes no script, so it works in a record and a saved
output too: each heading is a radio button, and each row carries its rank in every column.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..engine.nodes import Proposal, Thought
from ..engine.numerals import figures
from ..engine.text import summary
from .excerpt import excerpt, excerpt_html
from .look import better, scale
from .prose import breakable, plain

_NEEDS, _FOR_WORDS = range(12, 73, 3), 19  # ems


class Column(NamedTuple):
    name: str
    sense: str  # how to read it
    lower: bool
    values: Sequence[float | None]

    @property
    def title(self) -> str:
        return f"{self.name} ({self.sense})"

    @property
    def shown(self) -> list[str]:
        known = iter(figures([value for value in self.values if value is not None]))
        return ["" if value is None else next(known) for value in self.values]

    @property
    def ranks(self) -> list[int]:
        """From 0 for the best. Equals share a rank, and what is missing comes last."""
        order = sorted({v for v in self.values if v is not None}, reverse=not self.lower)
        return [len(self.values) if v is None else order.index(v) for v in self.values]


def columns_of(question: Thought) -> list[Column]:
    options, columns = question.proposals, []
    if any(option.score is not None for option in options):
        scores = [p.score for p in options]
        columns.append(Column("Score", scale(question), question.lower_is_better, scores))
    for name, lower in ((c.name, c.lower) for c in question.criteria):
        sense, values = better(lower), [p.values.get(name) for p in options]
        columns.append(Column(summary(name, 40), sense, lower, values))
    return columns


def outcome(option: Proposal) -> list[str]:
    words = {"picked": ["Picked"], "passed": ["Not taken"], "open": []}[option.state]
    if option.came_later:
        words = ["Added after the pick"]
    if verdict := option.verdict:
        judges = ", ".join(judge.ref for judge, _ in option.standing_judges)
        words.append(f"{verdict.title()} by {judges}")
    elif failed := [judge.ref for judge, _ in option.judges if judge.state == "failed"]:
        words.append(f"Its test, {', '.join(failed)}, fails")
    if rival := option.beaten_by:
        words.append(f"Beaten by {excerpt(rival.label, 30)}")
    return words or ["Open"]


def grid_style(columns: int) -> str:
    """Where the numbers leave an option no room, it and its outcome go above them.

    Where even they have none, they go on several lines, each under its own name.
    """
    sorts = "".join(
        f'.stn-grid:has([value="{at}"]:checked) tbody tr{{order:var(--r{at})}}'
        for at in range(columns)
    )
    narrow = "".join(
        f'@container (width<{need + _FOR_WORDS}em){{.stn-grid [data-need="{need}"]'
        "{--first:0px;--last:0px;--all:1/-1;--ends:none;--order:1;--pad:4px}}"
        f'@container (width<{need}em){{.stn-grid [data-need="{need}"]{{--head:none;'
        "--row:repeat(auto-fill,minmax(min(24em,100%),1fr));--second:auto;--names:block;"
        "--whole:100%;--cell:flex}}"
        for need in (_NEEDS if columns else ())
    )
    return (
        ".stn-grid{overflow-x:auto;margin:.5em 0;container-type:inline-size}"
        ".stn-grid.stn-grid table{display:grid;width:auto;max-width:62em;margin:0;"
        "grid-template-columns:var(--whole,var(--first,minmax(9em,5fr)) "
        "repeat(var(--n),minmax(min-content,1.2fr)) var(--last,minmax(6.5em,2fr)))}"
        ".stn-grid :is(thead,tbody){display:contents}"
        ".stn-grid tr{display:grid;grid-column:1/-1;grid-template-columns:var(--row,subgrid);"
        "border-bottom:1px solid #8884}"
        ".stn-grid thead tr{display:var(--head,grid);order:-1;align-items:end}"
        ".stn-grid.stn-grid tr>*{padding:4px var(--pad,7px);border:0;text-align:right;"
        "overflow-wrap:normal;font-variant-numeric:tabular-nums;max-width:none}"
        ".stn-grid.stn-grid tr>:is(:first-child,:last-child){text-align:left;"
        "overflow-wrap:break-word;grid-column:var(--all,auto);order:0}"
        ".stn-grid tr>*{order:var(--order,0)}"
        ".stn-grid tr>:nth-child(2){grid-column:var(--second,2)}"
        ".stn-grid [data-name]::before{content:attr(data-name);display:var(--names,none);"
        "flex:1;text-align:left;font-size:.85em;opacity:.75;overflow-wrap:anywhere}"
        ".stn-grid [data-name]{display:var(--cell,block);align-items:baseline;gap:1em}"
        ".stn-grid thead tr>:is(:first-child,:last-child){display:var(--ends,block)}"
        ".stn-grid thead{font-size:.85em}.stn-grid label{position:relative;cursor:pointer}"
        ".stn-grid input{position:absolute;inset:0;width:100%;margin:0;opacity:0;cursor:pointer}"
        ".stn-grid label:is(:hover,:has(:checked,:focus-visible)){text-decoration:underline}"
        ".stn-grid th small{font-size:.85em;font-weight:400}"
        ".stn-grid small{display:block}.stn-grid.stn-grid .picked{background:#3b76d622}"
        ".stn-grid.stn-grid .shaky{background:#d1620a22}"
        ".stn-grid td>b{margin:-1px -4px;padding:1px 4px;border-radius:5px;background:#278a4e33}"
        f"{sorts}{narrow}"
    )


def _room_for(columns: Sequence[Column]) -> int:
    """About how many ems the numbers take. A single column always has room."""
    heads = (0.55 * max(map(len, re.split("(?<=[_ ])", f"{c.name} better"))) for c in columns)
    numbers = (0.7 * max(map(len, column.shown)) for column in columns)
    need = sum(width + 0.6 for width in map(max, heads, numbers))
    return next((at for at in _NEEDS if at >= need), _NEEDS[-1]) if columns[1:] else 0


def grid(question: Thought, whole: bool = False) -> str:
    """With `whole`, each option has all of its text, and any evidence of its score."""
    columns = columns_of(question)
    cells = [list(zip(column.shown, column.ranks, strict=True)) for column in columns]
    heads = "".join(
        f'<th><label><input type="radio" name="by" value="{at}">{breakable(c.name)}</label>'
        f"<small>{plain(c.sense)}</small></th>"
        for at, c in enumerate(columns)
    )
    rows = []
    for at, option in enumerate(question.proposals):
        own = [column[at] for column in cells]
        ranks = ";".join(f"--r{column}:{rank}" for column, (_, rank) in enumerate(own))
        numbers = "".join(
            f'<td data-name="{plain(column.title)}">'
            + (f'<b title="The best">{text}</b></td>' if text and not rank else f"{text}</td>")
            for column, (text, rank) in zip(columns, own, strict=True)
        )
        name = excerpt_html(option.text) if whole else plain(excerpt(option.label, 40))
        remark = option.error or (option.evidence if whole else "")
        if remark:
            name += f"<small>{plain(remark if whole else summary(remark, 300))}</small>"
        said = " · ".join(map(plain, outcome(option)))
        target = f' id="n{option.ref}"' if whole else ""
        is_shaky = option.failed_tests or option.verdict in ("refuted", "disputed")
        kind = option.state + (" shaky" if is_shaky and option.state == "picked" else "")
        rows.append(
            f'<tr class="{kind}" style="{ranks}"{target}>'
            f"<td>{option.ref} {name}</td>{numbers}<td>{said}</td></tr>"
        )
    template = "" if columns else "grid-template-columns:minmax(0,1fr) fit-content(40%);"
    return (
        f'<form class="stn-grid" tabindex="0">'
        f'<table data-need="{_room_for(columns)}" style="{template}--n:{len(columns)}">'
        f"<thead><tr><th>Option</th>{heads}<th>Outcome</th></tr></thead>"
        f"<tbody>{''.join(rows)}</tbody></table></form>"
    )
