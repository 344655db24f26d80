"""A what-if's result as HTML and as text. A notebook, the workbench and the records share these."""

from base64 import b64encode
from collections.abc import Iterator, Sequence

from ..engine.roads import words
from ..engine.roads.analysis import Analysis, count
from ..engine.roads.result import Result, Road
from ..engine.roads.words import number, outcome, road_words, rounded, told_apart
from ..engine.text import named, printable, summary
from .curve import WIDTH, Curve
from .exhibits import evidence_html
from .look import DARK
from .prose import plain

STALE = "This what-if is stale: the code or the picks above it have changed. Run it again."
_LEAST_FOR_A_CURVE = 7
_MOST_ROWS = 100
_MOST_COLUMNS = 4  # of claims, and of values
_S = ".stn-roads.stn-roads"  # twice, to outweigh Jupyter's own rules for tables
STYLE = (
    f"{_S}{{--held:light-dark(#14793f,#4fd083);--failed:light-dark(#b3261e,#ff9c94);"
    "--odd:light-dark(#b35206,#f29b54);--own:light-dark(#2a63c0,#7aaefb);"
    "--dim:light-dark(#566174,#a3adbd);display:grid;grid-template-columns:minmax(0,1fr);gap:12px;"
    "max-width:880px;font:13px/1.45 system-ui,-apple-system,'Segoe UI',Arial,sans-serif}"
    f"{_S} :is(p,ul,figure){{margin:0;padding:0;text-align:start}}"
    f"{_S} :is(small,figcaption){{font-size:12px;color:var(--dim)}}"
    f"{_S} .alarm{{padding:6px 10px;border-left:3px solid #d1620a;background:#d1620a22}}"
    f"{_S} .lead{{display:flex;flex-wrap:wrap;align-items:center;gap:0 14px;font-size:20px}}"
    f"{_S} .share{{display:flex;gap:1px;width:180px;height:10px;border-radius:5px;overflow:clip}}"
    f"{_S} .share i{{min-width:2px;background:currentColor}}"
    f"{_S} .share .fails{{color:#8886}}"
    f"{_S} .holds{{color:var(--held)}}{_S} .fails{{color:var(--failed)}}"
    f"{_S} :is(.error,.no){{color:var(--odd)}}{_S} .ruled{{color:var(--dim)}}"
    f"{_S} .chips{{display:flex;flex-wrap:wrap;gap:4px;margin-top:4px;list-style:none}}"
    f"{_S} .chips li{{padding:1px 9px;border-radius:10px;background:#8882}}"
    f"{_S} .wide{{overflow-x:auto}}"
    f"{_S} table{{margin:0;border:0;border-collapse:collapse;table-layout:auto;font-size:13px;"
    "color:inherit;font-variant-numeric:tabular-nums}"
    f"{_S} tbody tr{{background:none}}{_S} thead{{border:0}}"
    f"{_S} :is(td,th){{max-width:none;padding:3px 12px 3px 6px;border-bottom:1px solid #8883;"
    "text-align:left;vertical-align:middle}"
    f"{_S} th{{font-weight:400}}{_S} thead th{{font-size:12px;color:var(--dim)}}"
    f"{_S} .number{{text-align:right;white-space:nowrap}}"
    f"{_S} .yours th{{color:var(--own);font-weight:600}}"
    f"{_S} .scale{{position:relative;width:220px;min-width:120px;padding:0}}"
    f"{_S} .scale>*{{position:absolute;top:0;bottom:0;margin:auto 0}}"
    f"{_S} .scale i{{width:1px;background:var(--own)}}"
    f"{_S} .scale u{{height:2px;background:#8886}}"
    f"{_S} .scale b{{width:9px;height:9px;margin-left:-4px;border-radius:5px;"
    "background:currentColor}"
    f"{_S} .beside table{{width:100%;table-layout:fixed}}"
    f"{_S} .differs{{font-weight:600}}{_S} .same{{color:var(--dim)}}"
    f"{_S} :is(svg,img){{display:block;max-width:100%;height:auto}}"
    f"{_S} svg{{min-width:460px}}"
    f"{_S} figure>div{{max-height:260px;overflow:auto}}"
    f"{_S} .beside figure table{{width:auto;table-layout:auto}}"
    f"{_S} [align=right]{{text-align:right}}{_S} .exhibits td{{vertical-align:top}}"
    f"{_S} pre{{margin:0;padding:6px 10px;background:#8881;white-space:pre-wrap;font-size:12px}}"
)
THEMED = f".stn-roads{{color-scheme:light}}{DARK} .stn-roads{{color-scheme:dark}}"


def has_a_curve(analysis: Analysis) -> bool:
    return not analysis.is_by_change and len(analysis.roads) >= _LEAST_FOR_A_CURVE


def as_html(analysis: Analysis, is_stale: bool = False, as_image: bool = False) -> str:
    """With `as_image`, the curve survives in a notebook that is not trusted."""
    alarms = [*([STALE] if is_stale else []), *words.alarms(analysis)]
    parts = [f'<p class="alarm" role="alert">{plain(alarm)}</p>' for alarm in alarms]
    parts += (_sentence(analysis, sentence) for sentence in words.sentences(analysis))
    parts += (f"<p>{plain(said)}</p>" for said in [words.range_of(analysis)] if said)
    if not has_a_curve(analysis):
        parts.append(table_of(analysis, analysis.result.roads, _MOST_ROWS))
    elif as_image:
        data = b64encode((curve := Curve(analysis)).svg(stands_alone=True).encode()).decode()
        source = f"data:image/svg+xml;base64,{data}"
        parts.append(f'<img alt="{plain(curve.about)}" width="{WIDTH}" src="{source}">')
    else:
        parts.append(f'<div class="wide curve">{Curve(analysis).svg()}</div>')
    return "".join(parts)


def notes_html(analysis: Analysis) -> str:
    notes = [*words.notes(analysis), *([words.CAUTION] if analysis.result.claims else [])]
    return f"<div>{''.join(f'<p><small>{plain(note)}</small></p>' for note in notes)}</div>"


def whole_html(result: Result, is_stale: bool = False, as_image: bool = False) -> str:
    analysis = Analysis(result)
    other = result.roads[1:2] if result.kind == "chosen" else ()
    parts = [as_html(analysis, is_stale, as_image), *(beside(analysis, road) for road in other)]
    return f'<div class="stn-roads">{"".join(parts)}{notes_html(analysis)}</div>'


def for_a_notebook(result: Result, is_stale: bool = False, more_style: str = "") -> str:
    body = whole_html(result, is_stale, as_image=True)
    return (
        f'<div class="stn-out tex2jax_ignore mathjax_ignore"><style>{more_style}{STYLE}{THEMED}'
        f'</style><div class="stn-picture">{body}</div></div>'
    )


def _sentence(analysis: Analysis, sentence: words.Sentence) -> str:
    claim, tally = sentence.claim, count(analysis.roads, sentence.claim.key)
    shares = zip(("holds", "fails", "no"), tally, strict=True)
    bar = "".join(f'<i class="{kind}" style="flex:{n}"></i>' for kind, n in shares if n)
    items = "".join(f"<li>{plain(each)}</li>" for each in words.listed(sentence.overturning))
    chips = items and f'<ul class="chips">{items}</ul>'
    return (
        f'<div><p class="lead"><b>{sentence.lead}</b><span class="share">{bar}</span></p>'
        f'<p dir="auto">“{plain(claim.text)}” <small>{plain(_claim_name(claim.key))}'
        f"{plain(claim.test and f' · {summary(claim.test, 80)}')}</small></p>"
        f"<p>{plain(sentence.rest)}</p>{chips}</div>"
    )


def _claim_name(key: str) -> str:
    return f"thought {key}" if key[0].isdigit() else key


def _tone(said: str) -> str:
    return said.partition(" ")[0]


def rows_of(analysis: Analysis, roads: Sequence[Road]) -> list[list[str]]:
    """A table of roads, with its head."""
    result = analysis.result
    claims = [claim.key for claim in result.claims[:_MOST_COLUMNS]]
    needs_a_status = not claims and any(road.status != "ran" for road in roads)
    columns: list[str | None] = [*claims, *([None] if needs_a_status else [])]
    more = result.show[1:_MOST_COLUMNS]
    names = [summary(name, 30) for name in (*filter(None, [analysis.measure]), *more)]
    rows = [["Road", *(_claim_name(key) if key else "" for key in columns), *names]]
    table = [[analysis.value(road), *map(road.values.get, more)][: len(names)] for road in roads]
    digits = [*map(words.digits_for, zip(*table, strict=True))]
    for road, values in zip(roads, table, strict=True):
        numbers = ("" if v is None else number(v, n) for v, n in zip(values, digits, strict=True))
        rows.append(
            [road_words(analysis, road), *(outcome(road, key) for key in columns), *numbers]
        )
    return rows


def table_of(analysis: Analysis, roads: Sequence[Road], most: int) -> str:
    places = {id(road): at for at, road in enumerate(analysis.result.roads)}
    shown = _in_reading_order(analysis, roads)[:most]
    head, *rows = rows_of(analysis, shown)
    first = len(head) - bool(analysis.measure) - len(analysis.result.show[1:_MOST_COLUMNS])
    values = [value for value in map(analysis.value, shown) if value is not None]
    span = (min(values), max(values)) if len({*values}) > 1 else None
    lines = []
    for road, row in zip(shown, rows, strict=True):
        cells = [f'<td class="{_tone(said)}">{said}</td>' for said in row[1:first]]
        cells += (f'<td class="number">{said}</td>' for said in row[first:])
        if span:
            cells.insert(first, _scale(analysis, road, *span))
        kind = "yours" if road is analysis.own else ""
        name = f'<th scope="row" dir="auto">{plain(row[0])}</th>'
        lines.append(
            f'<tr class="{kind}" data-road="{places[id(road)]}">{name}{"".join(cells)}</tr>'
        )
    titles = [f"<th>{plain(title)}</th>" for title in head[:first]]
    titles += (f'<th class="number">{plain(title)}</th>' for title in head[first:])
    titles[first + 1 : first + 1] = ["<td></td>"] if span else []
    rest = f"<small>And {len(roads) - most:,} more.</small>" if roads[most:] else ""
    return (
        f'<div class="wide"><table><thead><tr>{"".join(titles)}</tr></thead>'
        f"<tbody>{''.join(lines)}</tbody></table>{rest}</div>"
    )


def _in_reading_order(analysis: Analysis, roads: Sequence[Road]) -> list[Road]:
    """One's own first, and then by the question that differs, as the page has them."""
    order = {key: at for at, key in enumerate(analysis.questions)}
    return sorted(roads, key=lambda road: [order[key] for key in analysis.differences(road)])


def _scale(analysis: Analysis, road: Road, low: float, high: float) -> str:
    """Its value as a dot, joined to a line at one's own."""
    own, value = analysis.value(analysis.own) if analysis.own else None, analysis.value(road)
    start, end = (
        None if each is None else 4 + 92 * (each / 2 - low / 2) / (high / 2 - low / 2)
        for each in (own, value)
    )
    marks = "" if start is None else f'<i style="left:{start:.1f}%"></i>'
    if start is not None and end is not None:
        marks += f'<u style="left:{min(start, end):.1f}%;width:{abs(end - start):.1f}%"></u>'
    if end is not None:
        marks += f'<b class="{_tone(outcome(road, analysis.claim))}" style="left:{end:.1f}%"></b>'
    return f'<td class="scale">{marks}</td>'


def beside(analysis: Analysis, road: Road, traceback: str = "") -> str:
    """One road beside one's own. What differs is bold."""
    roads = [*([analysis.own] if analysis.own and analysis.own is not road else []), road]
    titles = ("Your road" if each is analysis.own else "This road" for each in roads)
    lines = []
    for name, *sides in _compared(analysis, roads):
        kind = "" if len(sides) == 1 else "same" if sides[0] == sides[1] else "differs"
        cells = "".join(f'<td class="{_TONES.get(side, "")}">{plain(side)}</td>' for side in sides)
        lines.append(f'<tr class="{kind}"><th scope="row">{plain(name)}</th>{cells}</tr>')
    evidence = analysis.result.evidence
    for at in range(max(len(each.evidence) for each in roads) if road.evidence else 0):
        places = [each.evidence[at : at + 1] for each in roads]
        if len({*places}) == len(places):
            cells = "".join(
                f"<td>{(its and evidence_html(evidence[its[0]])) or ''}</td>" for its in places
            )
            lines.append(f'<tr class="exhibits"><th scope="row">Evidence</th>{cells}</tr>')
    head = "".join(f"<th>{title}</th>" for title in titles)
    said = f"{'Ruled out: ' if road.status == 'ruled out' else ''}{road.error}"
    return (
        f'<div class="beside"><table><thead><tr><td style="width:22%"></td>{head}</tr></thead>'
        f"<tbody>{''.join(lines)}</tbody></table></div>"
        + (f'<p class="alarm">{plain(said)}</p>' if road.error else "")
        + (f"<pre>{plain(traceback)}</pre>" if traceback else "")
    )


_TONES = {"it holds": "holds", "it fails": "fails"}


def _compared(analysis: Analysis, roads: Sequence[Road]) -> Iterator[Sequence[str]]:
    first, last = roads[0], roads[-1]
    for key in (key for key in analysis.questions if key in first.picks or key in last.picks):
        yield [key, *(named(r.picks[key]) if key in r.picks else "not read" for r in roads)]
    for key in (claim.key for claim in analysis.result.claims):
        said = (outcome(road, key) for road in roads)
        yield [_claim_name(key), *(f"it {w}" if w in ("holds", "fails") else w for w in said)]
        ours, theirs = first.numbers.get(key, {}), last.numbers.get(key, {})
        for name in ours | theirs:
            if name not in analysis.result.show or ours.get(name) != first.values.get(name):
                yield [name, *told_apart(ours.get(name), theirs.get(name))[: len(roads)]]
    for name in analysis.result.show:
        yield [name, *told_apart(first.values.get(name), last.values.get(name))[: len(roads)]]


def ranking_of(analysis: Analysis) -> list[list[str]]:
    """What the curve says, as a table with its head."""
    name, claim = summary(analysis.measure, 30), analysis.claim
    rows = [["Question", "Option", "Holds on", f"Median {name}", "Moves it by"]]
    for ranked in analysis.ranking:
        for at, row in enumerate(ranked.rows):
            held = f"{count(row.roads, claim or '').held:,} of {len(row.roads):,}"
            option = summary(row.option, 40) + (" (yours)" if row.is_own else "")
            key, moves = ("", "") if at else (ranked.question.key, rounded(ranked.moves, 2))
            rows.append([key, option, held, rounded(row.middle), moves])
    kept = [0, 1, *([2] if claim else []), *([3, 4] if name else [])]
    return [[row[at] for at in kept] for row in rows]


def summary_table(analysis: Analysis) -> list[list[str]]:
    if has_a_curve(analysis):
        return ranking_of(analysis)
    return rows_of(analysis, _in_reading_order(analysis, analysis.result.roads))


def as_text(result: Result, is_stale: bool = False) -> str:
    analysis = Analysis(result)
    lines = [*([STALE] if is_stale else []), *words.alarms(analysis)]
    for claim, lead, rest, overturning in words.sentences(analysis):
        lines += [f"{lead}: “{claim.text}”", f"{rest} {'; '.join(overturning)}".strip(), ""]
    rows = summary_table(analysis)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    lines += [*filter(None, [words.range_of(analysis)]), *table, "", *words.notes(analysis)]
    return printable("\n".join([*lines, *([words.CAUTION] if result.claims else [])])).strip()
