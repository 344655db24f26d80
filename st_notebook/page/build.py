"""The one place where cells become trees.

- A step belongs to the session that the nearest `new`, `open` or `load` above it began.
- A step that is refused is left out, with the rest of its cell, as an error would stop that.
- Once code has read a pick, no step below can change it.
- If code got another pick than the one that stands, every cell from there down *ran under* that.

It is one pass down the page. So a `Cache` can go on from where it got to, when all that is new is
at the end, as it is under Run All. Whatever else changes, the pass starts again.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from operator import is_not

from ..engine.identity import folded
from ..engine.verdict import Gap
from . import problems
from .built import FIRST, Built, BuiltSession, CellResult, StepResult, session_begun
from .clicks import Ahead, ahead_of, is_moved_by
from .records import Answered, CellRecord, Click, PickRead, PlacedStep
from .references import change_since
from .session import SessionBuilder
from .steps import Begin, Read, text_of

Picks = Mapping[str, Sequence[Click]]  # by session, as is the next
Answers = Mapping[str, Mapping[str, Answered]]


class Cache:
    """It goes on growing the trees that it last gave, so those hold only until its next use."""

    def __init__(self) -> None:
        self.last: _Pass | None = None


def build(
    cells: Sequence[CellRecord], picks: Picks, answers: Answers, cache: Cache | None = None
) -> Built:
    cache = cache or Cache()
    current, cache.last = cache.last, None  # so that a pass which is interrupted is not kept
    if not (current and current.go_on(cells, picks, answers)):
        current = _Pass(picks, answers)
        current.start(cells)
    cache.last = current
    return current.built()


def by_session(cells: Sequence[CellRecord]) -> dict[str, list[PlacedStep]]:
    grouper, steps = _Grouper(), dict[str, list[PlacedStep]]()
    for placed in (placed for cell in cells for placed in cell.steps):
        steps.setdefault(grouper.session_of(placed), []).append(placed)
    return steps


class _Grouper:
    def __init__(self) -> None:
        self.current = FIRST
        self.titles: dict[str, str] = {}

    def session_of(self, placed: PlacedStep) -> str:
        if isinstance(placed.step, Begin):
            self.current = session_begun(placed, self.titles)
            if self.current == placed.key:
                self.titles[placed.step.title] = placed.key
        return placed.into or self.current


class _Pass:
    def __init__(self, picks: Picks, answers: Answers) -> None:
        self.results: list[CellResult] = []
        self.sessions: dict[str, BuiltSession] = {}
        self.problems: dict[str, Gap] = {}
        self.places: dict[str, int] = {}
        self._picks, self._answers = dict(picks), answers
        self._cells: list[CellRecord] = []
        self._grouper = _Grouper()
        self._builders: dict[str, SessionBuilder] = {}
        self._ahead: dict[str, Ahead] = {}
        self._signature = ""  # the page's first, which covers each session that has none
        self._looked_up: dict[str, dict[str, Answered | None]] = {}  # by session and key
        self._asked: set[tuple[str, str]] = set()  # the questions' texts, in each session
        self._ran_under: tuple[PickRead, Gap] | None = None
        self._steps: list[StepResult] = []  # of the last cell
        self._doubtful: list[StepResult] = []  # the few of those that may need a mark

    def built(self) -> Built:
        titles = self._grouper.titles
        return Built(tuple(self.results), self.sessions, self.problems, self.places, titles)

    def start(self, cells: Sequence[CellRecord]) -> None:
        for key, steps in by_session(cells).items():
            self._ahead[key] = ahead_of(steps, self._picks.get(key, ()))
        self._signature = next((a.author for a in self._ahead.values() if a.author), "")
        for cell in cells:
            self._add(cell, is_foreseen=True)

    def go_on(self, cells: Sequence[CellRecord], picks: Picks, answers: Answers) -> bool:
        """False if anything differs from what it has taken, or a new step reaches back."""
        self._answers, done = answers, self._cells
        if len(cells) < len(done) or picks != self._picks:
            return False
        come = [*self._new_answers()]
        if not done:
            return all(self._add(cell, is_foreseen=False) for cell in cells)
        old, new = done[-1], cells[len(done) - 1]
        done[-1] = new
        if done != (cells if len(cells) == len(done) else cells[: len(done)]):
            return False
        if come or new != old:
            has_grown = new.steps[: len(old.steps)] == old.steps
            if not (has_grown and (new.id, new.under) == (old.id, old.under)):
                return False
            self.results.pop()
            if not ((not come or self._lay(come)) and self._finish(new, is_foreseen=False)):
                return False
        return all(self._add(cell, is_foreseen=False) for cell in cells[len(done) :])

    def _lay(self, answers: Sequence[tuple[str, str]]) -> bool:
        """Those that have just come, if they are what the very last step was left waiting for."""
        last = self._steps[-1] if self._steps else None
        builder = last and self._builders[last.session]
        if not (
            last
            and builder
            and all(s == last.session and builder.awaits(key) for s, key in answers)
        ):
            return False
        self._steps[-1] = builder.lay_more(self._ran_under[1].message if self._ran_under else "")
        return True

    def _new_answers(self) -> Iterator[tuple[str, str]]:
        """This goes through all of a page's answers whenever one comes, so the loop is in C."""
        for session, was in self._looked_up.items():
            now = map(self._answers.get(session, {}).get, was)
            for key in compress(was, map(is_not, now, was.values())):
                yield session, key

    def _builder(self, session: str) -> SessionBuilder:
        def answer(key: str) -> Answered | None:
            found = self._answers.get(session, {}).get(key)
            self._looked_up.setdefault(session, {})[key] = found
            return found

        if session not in self._builders:
            ahead, clicks = self._ahead.get(session, Ahead()), self._picks.get(session, ())
            self._builders[session] = SessionBuilder(session, clicks, ahead, answer, self._source)
            built = self.sessions[session] = self._builders[session].built
            built.author = ahead.author or self._signature or built.author
        return self._builders[session]

    def _source(self, cell: str) -> str:
        return self._cells[self.places[cell]].source

    def _add(self, cell: CellRecord, is_foreseen: bool) -> bool:
        self.places[cell.id] = len(self._cells)
        self._cells.append(cell)
        self._steps, self._doubtful = [], []
        self._compare(cell.under)
        return self._finish(cell, is_foreseen)

    def _finish(self, cell: CellRecord, is_foreseen: bool) -> bool:
        """Takes those of the last cell's steps that it has not yet."""
        for placed in cell.steps[len(self._steps) :]:
            key = self._grouper.session_of(placed)
            if self._reaches_back(key, placed, is_foreseen):
                return False
            builder, error = self._builder(key), self._steps[-1].error if self._steps else None
            ran_under = self._ran_under[1].message if self._ran_under else ""
            self._steps.append(result := builder.take(cell.id, placed, error, ran_under))
            if result.problem or result.respelt or getattr(result.step, "plan", None):
                self._doubtful.append(result)
            if isinstance(step := placed.step, Read) and not result.error:
                self._compare([*cell.under, *(PickRead(step.name, got, key) for got in step.got)])
        pick, behind = self._ran_under or (None, None)
        mark = problems.in_steps(cell, self._doubtful, self.sessions) or behind
        self.results.append(
            CellResult(cell, self._grouper.current, (*self._steps,), mark, pick, behind)
        )
        self.problems.pop(cell.id, None)
        if problem := problems.in_cell(cell, mark):
            self.problems[cell.id] = problem
        return True

    def _reaches_back(self, session: str, placed: PlacedStep, is_foreseen: bool) -> bool:
        """Whether this step changes the `Ahead` that those above it were taken with."""
        step, clicks = placed.step, self._picks.get(session, ())
        asked = session, folded(text_of(step) or "") if clicks else ""
        is_a_twin = asked[1] != "" and asked in self._asked
        self._asked.add(asked)
        if is_foreseen:
            return False
        if isinstance(step, Begin) and step.author:
            return True  # the first author who is named signs what came before
        return is_moved_by(placed, clicks, is_a_twin)

    def _compare(self, reads: Sequence[PickRead]) -> None:
        self._ran_under = self._ran_under or next(self._disagreements(reads), None)

    def _disagreements(self, reads: Sequence[PickRead]) -> Iterator[tuple[PickRead, Gap]]:
        for read in reads:
            session = self.sessions.get(read.session) or self.sessions.get(self._grouper.current)
            named = session.tree.names.get(read.name) if session else None
            question = named.question if named else None
            if (
                session
                and question
                and question.undecided
                and question.number not in session.readers
            ):
                continue  # its pick may be further down
            if change := change_since(read, question):
                yield read, Gap("other-pick", f"Ran under another pick: {change}.")
