"""Search logs from princeton-nlp/tree-of-thought-llm.

At each step, every candidate in `new_ys` extends one state in `ys`, and `select_new_ys` are kept.
A state becomes a thought, its extensions become scored proposals, and the kept ones the pick.
"""

from dataclasses import dataclass
from typing import Any

from ...engine import events as ev
from ...engine.codec import validated
from ...engine.errors import MAX_PROPOSALS, ThinkError
from ...engine.log import Log
from ...engine.nodes import Proposal
from ...engine.text import checked, letters, summary
from ..session_json import Document
from .reader import Reader

_BY: dict[str, Any] = {"author": "search", "via": "model"}


@dataclass(frozen=True, slots=True)
class _Step:
    x: str
    ys: list[str]
    new_ys: list[str]
    values: list[float]
    select_new_ys: list[str]


class _TooWideError(ThinkError):
    """A limit, which is refused by name where damage would be skipped."""


class TreeOfThoughts(Reader):
    name = "Tree of Thoughts search logs"

    @staticmethod
    def recognises(record: Any) -> bool:
        match record:
            case {"steps": [{"new_ys": _}, *_]}:
                return True
        return False

    def record(self, record: dict[str, Any]) -> None:
        try:
            steps = validated(list[_Step], record.get("steps"))
            log = Log()
            kept: dict[str, Proposal] = {}
            for step in steps:
                kept = _expand(log, step, kept)
            _conclude(log, steps[-1], kept)
            title = summary(checked(steps[0].x, "The task"))
        except _TooWideError:
            raise
        except (ValueError, IndexError):
            self.sink.damaged()
        else:
            self.sink.whole(Document(self.sink.new_id(), title, log))


def _expand(log: Log, step: _Step, sources: dict[str, Proposal]) -> dict[str, Proposal]:
    """Adds one step, and returns the proposal that stands for each state kept."""
    groups: dict[str, list[tuple[str, float]]] = {state: [] for state in step.ys}
    for candidate, value in zip(step.new_ys, step.values, strict=True):
        groups[max(filter(candidate.startswith, groups), key=len)].append((candidate, value))
    kept: dict[str, Proposal] = {}
    for state, group in groups.items():
        if not group:
            continue
        if len(group) > MAX_PROPOSALS:
            raise _TooWideError(
                f"A state of “{summary(step.x, 40)}” has {len(group):,} candidates; "
                f"the limit is {MAX_PROPOSALS} proposals a thought."
            )
        source, number = sources.get(state), log.tree.last_number + 1
        if source is None and number > 1:
            raise ThinkError("A state was not kept by the step before.")
        branches = source is not None and source is not source.thought.picks[0]
        wrote = ev.Wrote(
            number=number,
            text=_told(state, step),
            parents=(source.ref,) if source else (),
            line=ev.MAIN if not source else f"beam-{number}" if branches else source.thought.branch,
            placement="branch" if branches else "continue",
            action="explore",
            proposals=tuple(
                checked(candidate[len(state) :].strip() or "(a blank line)", "A candidate")
                for candidate, _ in group
            ),
            **_BY,
        )
        refs = [f"{number}{letters(at)}" for at in range(len(group))]
        marks = tuple(ev.Mark(ref, value) for ref, (_, value) in zip(refs, group, strict=True))
        picks: dict[str, str] = {}
        for chosen in step.select_new_ys:
            twins = (r for r, (c, _) in zip(refs, group, strict=True) if c == chosen)
            if ref := next((ref for ref in twins if ref not in picks), None):
                picks[ref] = chosen
        log.extend([wrote, ev.Scored(thought=number, marks=marks, **_BY)])
        if picks:
            log.extend([ev.Picked(proposals=tuple(picks), **_BY)])
        for ref, chosen in picks.items():
            kept.setdefault(chosen, log.tree.proposal(ref))
    return kept


def _told(state: str, step: _Step) -> str:
    return checked(state.strip().replace("\n", " → ") or step.x, "A state")


def _conclude(log: Log, last: _Step, kept: dict[str, Proposal]) -> None:
    """The search's answer is the best state that its last step kept."""
    if best := next((state for state in last.select_new_ys if state in kept), None):
        source = kept[best]
        wrote = ev.Wrote(
            number=log.tree.last_number + 1,
            text=_told(best, last),
            parents=(source.ref,),
            line=source.thought.branch,
            action="done",
            done_reason="complete",
            **_BY,
        )
        log.extend([wrote])
