"""The Python face of a session."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, cast

from ..engine import events as ev
from ..engine.codec import as_event
from ..engine.context import window_named
from ..engine.errors import ThinkError, quoted, suggest
from ..engine.findings import Finding
from ..engine.grammar.cells import PLANS, TESTING
from ..engine.nodes import Node, Thought
from ..engine.records import nodes_of, record_of
from ..engine.refs import Ref, as_text, find
from ..engine.roads.result import unpacked
from ..engine.runs.code import code_in
from ..engine.runs.trying import test_at
from ..engine.stats import session_figures
from ..engine.steps import Append, Confirm, Pick, Undo, Write
from ..engine.text import checked, plural
from ..engine.tool.arguments import read_call
from ..engine.tool.replies import context_of
from ..engine.verdict import verdict_of
from ..render.view import view_of, whole_view
from ..storage.session_log import SessionLog, new_header
from . import scoring
from .claims import claim_of
from .evidence import snapshots

if TYPE_CHECKING:
    from graphviz import Digraph

    from ..model import Model, Run

StrPath = str | PathLike[str]


class Options(TypedDict, total=False):
    """What any thought may also say: the `%%think` flags, with `origin` for --from."""

    name: str
    layer: int
    confidence: float
    pick: Ref
    branch: str
    origin: Ref
    strategy: ev.Strategy
    merge: Iterable[str]
    revise: Ref
    evidence: Mapping[str, Any]
    holds: bool | Callable[[], bool]
    supports: Ref | Iterable[Ref]
    refutes: Ref | Iterable[Ref]


class Session:
    """A thought tree. Threads can share it, and a refused step changes nothing."""

    def __init__(self, title: str = "", *, strict: bool = False, author: str = "user") -> None:
        self._log = SessionLog(new_header(title, strict), author=author)

    @property
    def id(self) -> str:
        """What the store and the commands know it by."""
        return self._log.header.id

    @property
    def title(self) -> str:
        """As it was given; it may be empty."""
        return self._log.header.title

    @property
    def thoughts(self) -> list[Thought]:
        """In the order of their numbers."""
        with self._log.lock:
            return list(self._log.tree_here().thoughts.values())

    def __getitem__(self, ref: Ref) -> Node:
        with self._log.lock:
            return find(self._log.tree_here(), ref)

    __iter__ = None  # or Python would iterate by asking for thought 0

    def __repr__(self) -> str:
        count = plural(len(self._log.tree_here().thoughts), "thought")
        return f"<Session {self._log.heading!r}: {count}>"

    # Steps

    def think(self, text: str, **options: Unpack[Options]) -> Thought:
        """Continues from the newest thought."""
        return self._write(text, options)

    def explore(
        self,
        text: str,
        proposals: Iterable[str],
        count: int | None = None,
        **options: Unpack[Options],
    ) -> Thought:
        """Lays out proposals that anyone may pick."""
        return self._write(
            text, options, action="explore", proposals=_texts(proposals), count=count
        )

    def delegate(
        self, text: str, proposals: Iterable[str] = (), **options: Unpack[Options]
    ) -> Thought:
        """Asks for a pick among these proposals, or else the latest undecided ones on its line."""
        return self._write(text, options, action="delegate", proposals=_texts(proposals))

    def branch(self, text: str, id: str = "", **options: Unpack[Options]) -> Thought:
        """Starts a line at `origin` (the newest thought by default), or continues a known one."""
        return self._write(text, {"branch": id or "", **options})

    def revise(self, text: str, target: Ref, **options: Unpack[Options]) -> Thought:
        """Corrects an earlier thought."""
        return self._write(text, {**options, "revise": as_text(target)})

    def merge(self, text: str, branches: Iterable[str] = (), **options: Unpack[Options]) -> Thought:
        """Joins these lines, or all open ones."""
        return self._write(text, {"merge": () if branches is None else branches, **options})

    def done(
        self, text: str, reason: ev.DoneReason = "complete", **options: Unpack[Options]
    ) -> Thought:
        """Concludes."""
        return self._write(text, options, action="done", done_reason=reason)

    def _write(self, text: str, options: Mapping[str, Any], **fields: Any) -> Thought:
        return self._take(self._step(text, options, **fields))

    def _take(self, step: Write | Pick | Confirm) -> Thought:
        with self._log.lock:
            outcome = self._log.take(step)
            return outcome.thought or self._log.tree_here().thought(outcome.number or 0)

    def _step(self, text: str, options: Mapping[str, Any], **fields: Any) -> Write:
        for key, value in options.items():
            if key not in Options.__annotations__:
                advice = suggest(key, Options.__annotations__)
                raise ThinkError(f"There is no option {quoted(key)}. {advice}")
            if value is not None:
                fields["claim" if key == "holds" else key] = _read_option(key, value)
        return Write(text=checked(text, "The thought"), **fields)

    def pick(self, *refs: Ref, reason: str = "") -> Thought:
        """Picks proposals of one thought, best first, and returns that thought."""
        return self._take(
            Pick(refs=tuple(map(as_text, refs)), reason=checked(reason, "The reason"))
        )

    def confirm(self, ref: Ref) -> Thought:
        """Clears the mark of an outdated pick, or of a stale thought and what is built on it."""
        return self._take(Confirm(ref=as_text(ref)))

    def undo(self) -> None:
        """Takes back your last step. Thoughts fetched before it no longer follow the tree."""
        self._log.take(Undo())

    def call(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The `sequentialthinking` tool."""
        call = read_call(arguments)
        if (wanted := call.given.get("sessionId", self.id)) != self.id:
            raise ThinkError(f"sessionId is {quoted(wanted)}, but this session is {self.id}.")
        return self._log.call(call)

    def append(self, event: Mapping[str, Any]) -> None:
        """Adds one event, written as in session JSON."""
        self._log.take(Append(event=as_event(event)))

    def score(
        self,
        source: Any,
        ref: Ref | None = None,
        by: str | None = None,
        lower: bool = False,
        executor: Executor | None = None,
        *,
        maximize: Iterable[str] = (),
        minimize: Iterable[str] = (),
    ) -> dict[str, float | None]:
        """Scores a thought's proposals (by default the latest), and returns the scores by ref.

        `source` is a dict, Series or DataFrame keyed by label, or a function of a proposal that
        returns a number or a `(number, evidence)` pair. `maximize` and `minimize` name the
        columns of a grid; a function then returns a dict of them.
        """
        from ..files.progress import progress_bar

        with progress_bar("Scoring") as progress:
            terms = scoring.Terms(by, lower, maximize, minimize)
            question = scoring.score(self._log, source, ref, terms, executor, progress)
        return {proposal.ref: proposal.score for proposal in question.proposals}

    def auto(
        self,
        text: str,
        model: "Model",
        plan: str = "layered",
        rounds: int = 2,
        count: int | None = None,
        variables: Mapping[str, object] | None = None,
        run: bool = False,
        **options: Unpack[Options],
    ) -> "Run":
        """Hands a new thought to a model. Returns when the run ends, or needs you.

        `run=True` approves its tests beforehand. They run confined, on copies of `variables`.
        """
        from ..model import Model, Run
        from ..model.work import hand_over, work_on
        from ..whatif.trying import check_unattended, run_test

        if not isinstance(model, Model):
            raise ThinkError(f"Give a Model, such as Model(function=f), not {quoted(model)}.")
        if plan not in PLANS:
            raise ThinkError(f"{quoted(plan)} is not a plan. {suggest(str(plan), PLANS)}")
        if not isinstance(rounds, int) or rounds < 1:
            raise ThinkError(f"rounds is a whole number from 1, not {quoted(rounds)}.")
        if run is not False:
            if run is not True or plan not in TESTING:
                raise ThinkError('run is True or False, and is for plan="investigate" or "test".')
            check_unattended("run=True")
        shown, log = dict(variables or {}), self._log
        asked = ev.Plan(cast(Any, plan), rounds, variables=tuple(map(str, shown)), runs_tests=run)
        step = self._step(
            text, options, action="delegate" if plan == "propose" else None, count=count
        )
        with log.lock:
            outcome = hand_over(log, replace(step, plan=asked), model, shown)
            root = outcome.thought or log.tree.thought(outcome.number or 0)
        if run and log.on_page and root.plan:
            log.on_page.try_again(root.plan.topic, lambda code: run_test(code, shown))
        with log.lock:
            root = log.tree.cells.get(root.wording.cell or "", root)
            started = Run(work_on(log, root), model, shown, run_test if run else None).resume()
        return started.wait()

    def try_test(self, ref: Ref, variables: Mapping[str, object] | None = None) -> Thought:
        """Approves this thought's test, and runs it confined, on copies of `variables`.

        A run that waited for it goes on; call its `wait()`.
        """
        from ..whatif.trying import run_test

        with self._log.lock:
            test = test_at(self._log.tree_here(), as_text(ref))
        self._log.take(replace(run_test(code_in(test.text), variables or {}), ref=test.ref))
        if self._log.on_page:
            self._log.sync()
        return self._log.tree_here().thought(test.number)

    # Looking

    def check(self) -> list[Finding]:
        """What can't be vouched for, then broken rules and hints, by thought."""
        with self._log.lock:
            return list(verdict_of(self._log.tree_here(), self._log.gaps()).findings)

    def stats(self) -> dict[str, Any]:
        """Counts of thoughts, alternatives, picks and tokens, and the width of each layer."""
        with self._log.lock:
            return session_figures(self._log.tree_here())

    def context(self, window: str = "normal") -> list[dict[str, str]]:
        """What a model would see from the newest thought: `compact`, `normal` or `expanded`."""
        with self._log.lock:
            tree, size = self._log.tree_here(), window_named(window)
            return context_of(tree, tree.newest, size) if tree.newest else []

    def to_records(self) -> list[dict[str, Any]]:
        """A dict for each thought and proposal, ready for `pandas.DataFrame`."""
        with self._log.lock:
            return [record_of(node) for node in nodes_of(self._log.tree_here())]

    def roads(self) -> list[dict[str, Any]]:
        """The records of its last what-if, yours first. There are none if that is stale."""
        with self._log.lock:
            packed, is_stale = (("", True), *self._log.document.what_ifs)[-1]
        return [] if is_stale else unpacked(packed).records()

    def to_graphviz(self, full: bool = False) -> "Digraph":
        """The 100 or so nodes around the newest thought or, with `full`, everything."""
        from ..render.diagrams import to_digraph

        with self._log.lock:
            tree = self._log.tree_here()
            return to_digraph(whole_view(tree, limit=None) if full else view_of(tree))

    def export(
        self, path: StrPath, *, force: bool = False, history: bool = False, code: bool = False
    ) -> None:
        """Writes the session in the format that the extension names.

        Without `force`, it replaces only an unedited export of the same source. With `history`,
        session JSON also holds deleted thoughts and earlier wordings. With `code`, a notebook's
        HTML record holds its code cells.
        """
        from ..files.exports import export

        file, insist = Path(path).expanduser(), None if force else "force=True"
        with self._log.lock:
            self._log.sync()
            export(self._log.for_export(code), file, insist, history, code)

    def _repr_html_(self) -> str:
        from ..render.picture import picture

        with self._log.lock:
            return picture(view_of(self._log.tree_here()))


def _read_option(key: str, value: Any) -> Any:
    match key:
        case "pick" | "origin" | "revise":
            return as_text(value)
        case "supports" | "refutes":
            is_one = isinstance(value, str) or not isinstance(value, Iterable)
            return tuple(map(as_text, [value] if is_one else value))
        case "merge":
            if not isinstance(value, Iterable):
                raise ThinkError("merge takes a list of branch ids, or [] for all open lines.")
            return (value,) if isinstance(value, str) else tuple(map(str, value))
        case "evidence":
            return snapshots(value)
        case "holds":
            return claim_of(value)
    return value


def _texts(proposals: Iterable[str]) -> tuple[str, ...]:
    if isinstance(proposals, str) or not isinstance(proposals, Iterable):
        raise ThinkError('Give the proposals as a list, such as ["Rent", "Buy"].')
    return tuple(proposals)


def log_of(session: Session) -> SessionLog:
    return session._log


def session_of(log: SessionLog) -> Session:
    session = Session.__new__(Session)
    session._log = log
    return session


def _read(path: StrPath) -> list[Session]:
    import warnings

    from ..files.sources import read_chains

    chains, report = read_chains(Path(path).expanduser())
    for problem in report.problems():
        warnings.warn(problem, stacklevel=3)
    return [session_of(SessionLog.of(chain.document)) for chain in chains]


def load_all(path: StrPath) -> list[Session]:
    """A session for each chain in a session file, notebook or log. Any gap draws a warning."""
    return _read(path)


def load(path: StrPath) -> Session:
    """The one session in a file."""
    sessions = _read(path)
    if not sessions:
        raise ThinkError(f"{Path(path).name} holds no thoughts.")
    if len(sessions) > 1:
        raise ThinkError(f"{Path(path).name} holds {plural(len(sessions), 'chain')}. Use load_all.")
    return sessions[0]
