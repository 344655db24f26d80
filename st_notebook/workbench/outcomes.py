"""What picking each option would do, by the latest what-if that has tried it."""

from contextlib import suppress
from functools import lru_cache

from ..engine.errors import ThinkError
from ..engine.roads.analysis import Analysis, count
from ..engine.roads.result import Road, unpacked
from ..engine.roads.words import number, outcome, rounded
from ..engine.text import plural, summary
from ..page.roads import questions_in
from ..render.map import Outcomes
from ..storage.session_log import SessionLog

Outcome = dict[str, str]  # its text, and its tone
_MOST_CLAIMS = 3


def outcomes_of(log: SessionLog) -> Outcomes:
    if (page := log.on_page) is None or not (results := page.fresh_what_ifs()):
        return {}
    known = questions_in(page.built).items()
    numbers = {key: its.number for key, (session, its) in known if session == page.key}
    found: Outcomes = {}
    for packed in results:
        with suppress(ThinkError):
            each = _outcomes(packed).items()
            found |= {(numbers[key], label): its for (key, label), its in each if key in numbers}
    return found


@lru_cache(maxsize=16)
def _outcomes(packed: str) -> dict[tuple[str, str], Outcome]:
    analysis = Analysis(unpacked(packed))
    roads: dict[tuple[str, str], tuple[str, list[Road]]] = {}
    for question, option, road in analysis.changes:
        lead = "If picked"
        if question.takes_several:
            lead = "Without it" if option in (question.pick or ()) else "With it too"
        roads.setdefault((question.key, option), (lead, []))[1].append(road)
    for ranked in analysis.ranking:
        for row in ranked.rows:
            if analysis.own and row.is_own and not ranked.question.takes_several:
                if ranked.question.key in analysis.own.picks:
                    roads[ranked.question.key, row.option] = "Your road", [analysis.own]
            elif ranked.question.pick is None:
                roads[ranked.question.key, row.option] = "If picked", row.roads
    found: dict[tuple[str, str], Outcome] = {}
    for (key, option), (lead, its) in roads.items():
        if words := _words(analysis, its):
            tones = {outcome(road, analysis.claim) for road in its}
            tone = tones.pop() if len(tones) == 1 else ""
            found[key, option] = {"text": f"{lead}: {words}", "tone": tone}
    return found


def _words(analysis: Analysis, roads: list[Road]) -> str:
    if all(road.status == "ruled out" for road in roads):
        return "ruled out"
    roads, parts = [road for road in roads if road.status != "ruled out"], []
    claims = analysis.result.claims
    for key in (claim.key for claim in claims[:_MOST_CLAIMS]):
        said = f"holds on {count(roads, key).held:,} of {plural(len(roads), 'road')}"
        said = said if roads[1:] else outcome(roads[0], key)
        name = summary(key, 20) if claims[1:] else "the claim"
        parts.append(f"{name} {said}" if said.startswith(("holds", "fails")) else said)
    if (middle := analysis.middle(roads)) is not None:
        parts.append(
            f"{'median ' if roads[1:] else ''}{summary(analysis.measure, 20)} "
            f"{(rounded if roads[1:] else number)(middle)}"
        )
    return " · ".join(dict.fromkeys(parts)) or outcome(roads[0], None)
