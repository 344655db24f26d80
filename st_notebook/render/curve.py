"""The specification curve: each road's value, sorted, over a matrix of its picks."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import ceil, floor, log10

from ..engine.roads.analysis import Analysis, Ranked, count
from ..engine.roads.result import Road
from ..engine.roads.words import number, rounded
from ..engine.text import plural, summary
from .measure import clipped, measured
from .prose import plain

WIDTH = 860
_LEFT, _SPAN = 186, 510  # of the plot
_SHARES = 792  # where that column ends
_TOP, _TALL, _ROW = 62, 170, 15
_MOST_COLUMNS = 280
_MOST_DOTS = 70  # roads that are drawn as dots in the matrix too
_MOST_ROWS = 160
_OUTLYING = 6  # times the spread of all the rest
_TONES = {True: "held", False: "failed", None: "silent"}
_STYLE = (
    ".stc{font:12px Arial,Helvetica,sans-serif;"
    "fill:light-dark(#1f2937,#e4e8ee)}"
    ".stc .soft{fill:light-dark(#566174,#a3adbd)}.stc .end{text-anchor:end}"
    ".stc .bold{font-weight:600}.stc .title{font-size:13px;font-weight:600}"
    ".stc .rule{stroke:#8884}.stc .zero{stroke:#888a}.stc .middle{stroke-dasharray:3 3}"
    ".stc .band{fill:#8881}"
    ".stc path{fill:none}.stc .dots{stroke-linecap:round}"
    ".stc .held{stroke:light-dark(#16874a,#4fd083)}"
    ".stc .failed{stroke:light-dark(#8b95a7,#7b8698)}"
    ".stc .silent{stroke:light-dark(#d1620a,#f29b54)}"
    ".stc .own{fill:light-dark(#2a63c0,#7aaefb);font-weight:600}"
    ".stc .mine{stroke:light-dark(#2a63c0,#7aaefb);stroke-width:1.5;fill:none}"
)


def _text(x: float, y: float, words: str, kind: str = "", room: float = WIDTH) -> str:
    shown = clipped(summary(words, 200), room, 12.6).text
    return f'<text x="{x:.0f}" y="{y:.0f}" class="{kind}">{plain(shown)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, kind: str) -> str:
    return f'<path class="{kind}" d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}"/>'


def _ticks(low: float, high: float) -> list[float]:
    if not 1e-12 * max(abs(low), abs(high)) < high - low < float("inf"):
        return [low]
    unit = 10.0 ** floor(log10((high - low) / 4))
    step = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= 7)
    return [at * step for at in range(ceil(low / step), floor(high / step) + 1)]


def _axis(values: Sequence[float]) -> tuple[float, float]:
    """A few wild fits must not flatten all the others. `values` are sorted."""
    few = len(values) // 20
    low, high = values[few], values[-1 - few]
    reach = _OUTLYING * (high - low) or float("inf")
    near = [value for value in values if low - reach <= value <= high + reach]
    return near[0], near[-1]


class Curve:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._roads = analysis, analysis.in_order
        self._rank = {id(road): at for at, road in enumerate(self._roads)}
        self._name = summary(analysis.measure, 28)
        self._values = [v for v in map(analysis.value, self._roads) if v is not None]
        self._y = float(_TOP)
        self._parts = [*self._heading(), *self._plot(), *self._matrix()]
        self.height = round(self._y + 8)

    def _x(self, road: Road) -> float:
        return _LEFT + _SPAN * (self._rank[id(road)] + 0.5) / len(self._roads)

    def _tone(self, road: Road) -> str:
        if self._analysis.claim is None:
            return "failed" if road.status == "ran" else "silent"
        return _TONES[road.claims.get(self._analysis.claim)]

    def _heading(self) -> Iterator[str]:
        roads, claim = plural(len(self._roads), "road"), self._analysis.claim
        title = f"{self._name} on each of {roads}, lowest first" if self._values else roads
        yield _text(_LEFT, 14, title, "title")
        counts, x = Counter(map(self._tone, self._roads)), float(_LEFT)
        claims = self._analysis.result.claims
        about = f"“{summary(claims[0].text, 34)}”" if claims[1:] else "the claim"
        words = {"held": f"{about} holds", "failed": "it fails", "silent": "no answer"}
        for tone, label in (words if claim else {"silent": "error"}).items():
            if counts[tone] or tone != "silent":
                text = f"{label} ({counts[tone]:,})"
                yield f'<path class="dots {tone}" stroke-width="9" d="M{x + 5:.0f} 30h0"/>'
                yield _text(x + 14, 34, text, "soft")
                x += measured(text, 12).width + 38

    def _plot(self) -> Iterator[str]:
        if not self._values:
            return
        low, high = _axis(self._values)
        bottom = self._y = _TOP + _TALL

        def y(value: float) -> float:
            share = (value / 2 - low / 2) / (high / 2 - low / 2) if high > low else 0.5
            return bottom - 8 - (_TALL - 16) * min(max(share, -0.04), 1.04)

        for tick in _ticks(low, high):
            yield _line(_LEFT, y(tick), _LEFT + _SPAN, y(tick), "rule" if tick else "zero")
            yield _text(
                _LEFT - 8, y(tick) + 4, rounded(tick, 12 if high > low else 3), "soft end", 100
            )
        yield _text(_LEFT - 8, _TOP - 7, self._name, "bold end", _LEFT - 14)
        middle = self._analysis.middle(self._roads) or 0
        yield _line(_LEFT, y(middle), _LEFT + _SPAN, y(middle), "zero middle")
        yield _text(_LEFT + _SPAN + 6, y(middle) + 4, f"median {rounded(middle)}", "soft", 150)
        dots: dict[str, dict[str, None]] = {"failed": {}, "silent": {}, "held": {}}
        for road, value in zip(self._roads, self._values, strict=False):
            dots[self._tone(road)][f"M{self._x(road):.0f} {y(value):.1f}h0"] = None
        size = 9 if len(self._roads) <= 30 else 7 if len(self._roads) <= _MOST_DOTS else 4.5
        for tone, marks in dots.items():
            yield f'<path class="dots {tone}" stroke-width="{size}" d="{"".join(marks)}"/>'
        if (own := self._analysis.own) and (mine := self._analysis.value(own)) is not None:
            yield f'<circle class="mine" cx="{self._x(own):.1f}" cy="{y(mine):.1f}" r="7"/>'
        beyond = sum(not low <= value <= high for value in self._values)
        missing = len(self._roads) - len(self._values)
        said = [f"{beyond:,} beyond the axis, drawn at its edge"] if beyond else []
        said += [f"the last {missing:,} gave no number"] if missing else []
        if said:
            self._y += 14
            yield _text(_LEFT + _SPAN, self._y - 2, "; ".join(said), "soft end")

    def _matrix(self) -> Iterator[str]:
        self._y += 22
        first = f" The questions that move {self._name} most come first." if self._values else ""
        said = f"Marks under a road show its picks. Your options are in blue.{first}"
        yield _text(4, self._y, said, "soft", _LEFT + _SPAN)
        yield _text(_SHARES, self._y, "holds on" if self._analysis.claim else "", "soft end")
        yield _text(WIDTH - 4, self._y, "median" if self._values else "", "soft end")
        self._y, rows = self._y + 4, 0
        for at, ranked in enumerate(ranking := self._analysis.ranking):
            if (rows := rows + len(ranked.rows)) > _MOST_ROWS and at:
                self._y += 20
                yield _text(
                    4, self._y, f"And {plural(len(ranking) - at, 'more question')}.", "soft"
                )
                break
            yield from self._question(ranked)

    def _question(self, ranked: Ranked) -> Iterator[str]:
        self._y += 22
        name = clipped(ranked.question.key, 180, 13.6)
        moves = "" if ranked.moves is None else f"moves it by about {rounded(ranked.moves, 2)}"
        about = ranked.question.text + (" (any may be in)" if ranked.question.takes_several else "")
        yield _text(4, self._y - 5, name.text, "title")
        yield _text(name.width * 1.06 + 12, self._y - 5, about, "soft", 500 - name.width)
        yield _text(WIDTH - 4, self._y - 5, moves, "bold end")
        size = f'width="{_SPAN}" height="{_ROW * len(ranked.rows)}"'
        yield f'<rect class="band" x="{_LEFT}" y="{self._y}" {size} rx="3"/>'
        for row in ranked.rows:
            kind = "own end" if row.is_own else "end"
            yield _text(_LEFT - 8, self._y + 11.5, row.option, kind, _LEFT - 14)
            yield from self._marks(row.roads, self._y + _ROW / 2)
            if claim := self._analysis.claim:
                held = f"{count(row.roads, claim).held:,} of {len(row.roads):,}"
                yield _text(_SHARES, self._y + 11.5, held, "soft end")
            if row.middle is not None:
                yield _text(WIDTH - 4, self._y + 11.5, rounded(row.middle), "soft end", 66)
            self._y += _ROW

    def _marks(self, roads: Sequence[Road], y: float) -> Iterator[str]:
        """Where many roads share a column, the more of them have the option, the stronger it is."""
        total = len(self._roads)
        columns, paths = min(total, _MOST_COLUMNS), defaultdict[tuple[str, int], list[str]](list)
        cells = Counter((self._tone(r), self._rank[id(r)] * columns // total) for r in roads)
        for (tone, column), found in cells.items():
            strength = min(ceil(4 * found * columns / total), 4)
            x = f"{_LEFT + _SPAN * (column + 0.5) / columns:.1f}".removesuffix(".0")
            mark = f"M{x} {y}h0" if total <= _MOST_DOTS else f"M{x} {y - 5.5:.0f}v11"
            paths[tone, strength if tone == "failed" else max(strength, 3)].append(mark)
        width = min(_SPAN / total - 1, 8) if total <= _MOST_DOTS else max(_SPAN / columns - 1, 2)
        for (tone, strength), marks in sorted(paths.items()):
            kind = f"dots {tone}" if total <= _MOST_DOTS else tone
            style = f'stroke-width="{width:.1f}" opacity="{strength / 4}"'
            yield f'<path class="{kind}" {style} d="{"".join(marks)}"/>'

    def _own(self) -> str:
        if (own := self._analysis.own) is None or id(own) not in self._rank:
            return ""
        x, value = self._x(own), self._analysis.value(own)
        words = "Your road" if value is None else f"Your road: {number(value)}"
        is_right = x > _LEFT + _SPAN / 2
        label = _text(
            x + (-6 if is_right else 6), _TOP - 7, words, "own end" if is_right else "own"
        )
        return f'<g opacity=".75">{_line(x, _TOP - 18, x, self._y, "mine")}</g>{label}'

    def svg(self, stands_alone: bool = False) -> str:
        """The workbench finds a road by `data-plot`: the plot's left, its width, and the count."""
        scheme = ":root{color-scheme:light dark}" if stands_alone else ""
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" class="stc" role="img" width="{WIDTH}" '
            f'viewBox="0 0 {WIDTH} {self.height}" aria-label="{plain(self.about)}" '
            f'data-plot="{_LEFT} {_SPAN} {len(self._roads)}"><style>{scheme}{_STYLE}</style>'
            f"{self._own()}{''.join(self._parts)}</svg>"
        )

    @property
    def about(self) -> str:
        order = ", ".join(ranked.question.key for ranked in self._analysis.ranking[:20])
        roads = plural(len(self._roads), "road")
        return f"Specification curve of {roads}. The questions, by how much they move it: {order}"
