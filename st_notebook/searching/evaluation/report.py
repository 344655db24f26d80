"""A comparison as people see it: a table, and a plot of rate against cost."""

from base64 import b64encode
from collections.abc import Sequence
from math import floor, log10
from typing import Any

from ...engine.text import printable, summary
from ...render.prose import plain
from ...render.tables import RenderedTable, simple_table

Summary = Sequence[dict[str, Any]]
_COLOURS = ("#3b76d6", "#d1620a", "#2a9487", "#9a66dd", "#d9457f", "#8a8f2a")
_GREY = "#808a99"  # which reads on a light page and on a dark one
_LEFT, _RIGHT, _TOP, _BOTTOM, _WIDTH, _HEIGHT = 52, 470, 14, 234, 640, 280


def _costs(rows: Summary) -> list[str]:
    return [name for name in ("tokens", "expansions") if any(row[name] for row in rows)]


def _table(rows: Summary) -> RenderedTable:
    costs = [*_costs(rows), "seconds"]
    errors = ["errors"] if any(row["errors"] for row in rows) else []
    head = ["Solver", "Right", "Rate", "95% interval", *(f"Mean {cost}" for cost in costs)]
    cells = (
        [
            summary(row["solver"], 40),
            f"{row['correct']:,} of {row['problems']:,}",
            f"{row['rate']:.0%}" if row["problems"] else "",
            f"{row['low']:.0%} to {row['high']:.0%}" if row["problems"] else "",
            *("" if row[cost] is None else f"{float(f'{row[cost]:.3g}'):,.12g}" for cost in costs),
            *(row[name] for name in errors),
        ]
        for row in rows
    )
    return simple_table([*head, *map(str.title, errors)], cells)


def as_text(rows: Summary, notes: Sequence[str]) -> str:
    return "\n".join([_table(rows).text, *map(printable, notes)])


def as_html(rows: Summary, notes: Sequence[str]) -> str:
    said = "".join(f"<p><i>{plain(note)}</i></p>" for note in notes)
    return f'<div class="stn-out tex2jax_ignore">{_table(rows).html}{said}{_plot(rows)}</div>'


def _plot(rows: Summary) -> str:
    """An `img`, since Jupyter strips inline SVG from a notebook that is not trusted."""
    if not (rows := [row for row in rows if row["problems"]]):
        return ""
    cost = next((c for c in _costs(rows) if all(row[c] is not None for row in rows)), "seconds")
    step = _step(max(row[cost] for row in rows))
    ticks = int(max(row[cost] for row in rows) / step) + 1

    def x(value: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * value / (step * ticks)

    def y(rate: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * rate

    parts = [_text((_LEFT + _RIGHT) / 2, _HEIGHT - 6, f"Mean {cost} for a problem", "middle")]
    parts += [
        _text(x(n * step), _BOTTOM + 18, f"{n * step:,.12g}", "middle") for n in range(ticks + 1)
    ]
    for rate in (0, 0.25, 0.5, 0.75, 1):
        parts.append(f'<path d="M{_LEFT} {y(rate)}H{_RIGHT}" stroke="{_GREY}" opacity=".3"/>')
        parts.append(_text(_LEFT - 8, y(rate) + 4, f"{rate:.0%}", "end"))
    floor_y = 0.0  # each label goes at its rate's height, or just under the one above
    for at, row in sorted(enumerate(rows), key=lambda pair: -pair[1]["rate"]):
        colour, left, top = _COLOURS[at % len(_COLOURS)], x(row[cost]), y(row["rate"])
        floor_y = max(top, floor_y + 16 if floor_y else top)
        bar = f"M{left - 4:.1f} {y(row['low']):.1f}h8m-4 0V{y(row['high']):.1f}m-4 0h8"
        parts += [
            f'<g stroke="{colour}" fill="none"><path d="{bar}" stroke-width="1.5"/>',
            f'<path d="M{left:.1f} {top:.1f}H{_RIGHT}L{_RIGHT + 10} {floor_y:.1f}" opacity=".5" '
            'stroke-dasharray="2 3"/></g>',
            f'<circle cx="{left:.1f}" cy="{top:.1f}" r="4.5" fill="{colour}"/>',
            _text(_RIGHT + 14, floor_y + 4, summary(row["solver"], 22), "start", colour),
        ]
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" '
        f'height="{max(_HEIGHT, floor_y + 12):.0f}" font-family="system-ui,Arial,sans-serif" '
        f'font-size="12">{"".join(parts)}</svg>'
    )
    return (
        f'<img alt="Rate against {cost}, with 95% intervals" style="max-width:100%;height:auto" '
        f'src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'
    )


def _step(most: float) -> float:
    """A round number that cuts the axis into at most five parts."""
    unit = 10.0 ** floor(log10((most or 1) / 4))
    return next(unit * times for times in (1, 2, 5, 10) if most / (unit * times) < 5)


def _text(x: float, y: float, text: str, anchor: str, colour: str = _GREY) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{plain(text)}</text>'
