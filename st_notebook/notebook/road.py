"""The program that runs a notebook's cells on a road: IPython as a kernel has it, showing nothing.

The page keeps its own picks, so that a model's answers and later picks stay where they were. It is
the functions that read a pick which answer with the road's.
"""

import asyncio
import gc
import os
import re
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import astuple, replace
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any, NoReturn, cast

from IPython.core.application import BaseIPythonApplication
from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.shellapp import InteractiveShellApp

from ..engine.errors import ThinkError, quoted
from ..engine.events import as_data
from ..engine.identity import digest
from ..engine.nodes import Proposal, Thought
from ..engine.refs import find_proposal
from ..engine.roads.result import Labels, Question
from ..engine.runs.code import code_digest
from ..engine.steps import Pick, Try
from ..engine.text import summary
from ..files import session_json
from ..files.keys import masked, secrets_in_environment
from ..model.exchange import Requests
from ..model.sampling import Memory
from ..page import roads, typed
from ..page.built import Built
from ..storage.session_log import SessionLog
from ..whatif.api import InARoad
from ..whatif.channel import Message
from ..whatif.job import Cell, recalled
from ..whatif.rounds import as_number
from ..whatif.worker import Worker
from . import forks, magics, picks  # noqa: F401 - so that no road has to import them
from .inside import Inside
from .numbers import Numbers
from .page_session import PageSession
from .state import kernel_state

_LONGEST_TRACEBACK = 4000
_ONLY_FOR_A_SCREEN = ("autosave", "clear", "connect_info", "less", "man", "more", "subshell")
_NAME = re.compile(r'File "<cell (\d+) \w+>"')


class _Compiler(CachingCompiler):
    number = 0

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return f"<cell {self.number} {digest(transformed_code)}>"


class _Hook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def compute_format_data(self, result: Any) -> tuple[Message, Message]:
        if _Publisher.is_heard:
            print(repr(result))
        return {}, {}


class _Publisher(DisplayPublisher):
    is_heard = False  # so that what it is given goes to standard output

    def publish(self, data: Any = None, *given: Any, **named: Any) -> None:
        if self.is_heard and isinstance(data, dict) and data.keys() == {"text/plain"}:
            print(data["text/plain"])


class _Shell(InteractiveShell):
    def enable_gui(self, gui: Any = None) -> None:
        pass

    def showtraceback(self, *given: Any, **named: Any) -> None:
        pass

    def _format_exception_for_storage(self, *given: Any, **named: Any) -> dict[Any, Any]:
        return {}  # it is slow, and only a history would have it


class _Application(BaseIPythonApplication, InteractiveShellApp):
    """It has a kernel's name, and so its settings, its extensions and its startup files."""

    name = "ipython-kernel"

    def init_shell(self) -> None:
        self.config.HistoryManager.enabled = False
        self.shell = _Shell.instance(
            parent=self,
            profile_dir=self.profile_dir,
            ipython_dir=self.ipython_dir,
            compiler_class=_Compiler,
            displayhook_class=_Hook,
            display_pub_class=_Publisher,
        )


class Road:
    def __init__(self) -> None:
        self._worker = Worker(self._around_a_fork)
        self._job = job = self._worker.job
        self.notebook, self.saved = job.notebook, recalled(job.memory)
        self._text = "\n".join(cell.source for cell in job.cells)
        self._picks: dict[str, Labels] = {}
        self._told: dict[str, object] = {}  # the claims
        self._loop: asyncio.AbstractEventLoop | None = None
        application: Any = cast(Any, _Application).instance()
        application.initialize([])
        application.init_shell()
        self._application, self._shell = application, application.shell
        self._shell.display_formatter.active_types = ["text/plain"]

    @property
    def keeps_evidence(self) -> bool:
        return self._worker.wants_details

    @property
    def _built(self) -> Built:
        return kernel_state().page.built

    def run(self) -> NoReturn:
        Inside.road, InARoad.is_so = self, True
        Requests.refusal = "No model is asked inside a what-if, and this answer is not remembered."
        db = self._shell.db if self._worker.is_in_a_copy else None  # %cd and %store write there
        self._worker.confine()
        if db is not None:
            db.root = shutil.copytree(db.root, Path(tempfile.mkdtemp(), "db"))
        for name in _ONLY_FOR_A_SCREEN:
            self._shell.register_magic_function(lambda line: None, "line", name)
        gc.freeze()
        gc.set_threshold(10_000)  # at the default, a large import is much slower
        packages = (at for at, path in enumerate(sys.path) if path.endswith("-packages"))
        sys.path.insert(next(packages, 0), "")  # where a kernel has it
        self._application.init_extensions()
        self._application.init_code()
        numbers = Numbers()
        if self._job.tells_numbers:
            sys.stdout = numbers
            _Publisher.is_heard = True
        for at, cell in enumerate(self._job.cells):
            numbers.cell = cell.number
            self._worker.begin_cell(at, self._new_claims())
            if (error := self._run_cell(cell)) and not cell.may_fail:
                self._end(**_described(error, cell))
        self._worker.begin_cell(len(self._job.cells), self._new_claims())
        names = self._shell.user_ns, self._shell.user_ns_hidden
        self._end(**self._shown(), numbers=self._job.tells_numbers and numbers.of(*names))

    def _run_cell(self, cell: Cell) -> BaseException | None:
        """A kernel runs every cell in an event loop. Ours starts late, since it can't be forked."""
        shell, source = self._shell, cell.source
        shell.compile.number = cell.number
        named = {"store_history": True, "cell_id": cell.id}
        if self._loop is None and (typed.thought_cell(source) or not _may_await(source)):
            result = shell.run_cell(source, **named)
        else:
            self._loop = self._loop or asyncio.new_event_loop()
            asyncio.set_event_loop(self._loop)
            result = self._loop.run_until_complete(self._run_in_the_loop(source, named))
        error: BaseException | None = result.error_before_exec or result.error_in_exec
        return error

    async def _run_in_the_loop(self, source: str, named: Message) -> Any:
        shell = self._shell
        try:
            code = shell.transform_cell(source)
            awaits = shell.should_run_async(source, transformed_cell=code)
        except Exception:  # which `run_cell` reports
            awaits = False
        if not awaits:
            return shell.run_cell(source, **named)
        result = await shell.run_cell_async(source, transformed_cell=code, **named)
        shell.events.trigger("post_execute")
        shell.events.trigger("post_run_cell", result)
        return result

    # Picks

    def read(
        self, session: PageSession, name: str, question: Thought, several: bool
    ) -> list[Proposal]:
        known = roads.questions_in(self._built).items()
        key = next(k for k, (its, _) in known if its == session.key and k.partition(" ")[0] == name)
        if key not in self._picks:
            asked = self._question(key, question, several)
            if asked.pick is None and self._job.asked.only_own:
                raise ThinkError(f"{name} awaits your pick.", "required")
            self._picks[key] = labels = self._worker.read(asked)
            if missing := [label for label in labels if label not in asked.options]:
                raise ThinkError(f"On this road, {name} has no option {quoted(missing[0])}.")
            if labels != asked.pick:
                _show_in_the_tree(session, question, labels)
        return [option for option in question.proposals if option.label in self._picks[key]]

    def _question(self, key: str, question: Thought, several: bool = False) -> Question:
        options = tuple(option.label for option in question.proposals)
        pick = roads.pick_of(question)
        several |= typed.reads_several(self._text, key.partition(" ")[0])
        several |= pick is not None and len(pick) != 1
        return Question(key, summary(question.text, 160), options, pick, several)

    def result_of(self, code: str) -> Try | None:
        """A model's test is no claim, so other roads keep its saved result. `check --run` won't."""
        steps = (placed.step for saved in self.saved for placed in saved.steps)
        same = (s for s in steps if isinstance(s, Try) and s.saw == code_digest(code))
        found = None if self._job.asked.only_own else next(same, None)
        return found and replace(found, ref=None)

    def rule_out(self, reason: str) -> NoReturn:
        self._end(ruled_out=reason or "No reason was given")

    def _around_a_fork(self) -> Callable[[], None]:
        """Other forks are kept from the page. In ours, it goes on."""
        state, recall = kernel_state(), Memory.recall
        forks.Next.is_a_road = True

        def afterwards() -> None:
            forks.Next.is_a_road, state.process, Memory.recall = False, os.getpid(), recall
            for session in state.page.sessions.values():
                session.lock = state.page.lock

        return afterwards

    # What it found

    def _new_claims(self) -> Message:
        found: Message = {}
        built, alike = self._built if kernel_state().is_loaded else Built(), Counter[str]()
        for key, (session, thought) in roads.claims_in(built).items():
            id = f"{session} {_identity(built, thought)}"
            alike[id] += 1
            if (claim := thought.claim) and self._told.get(id := f"{id} {alike[id]}") is not claim:
                self._told[id] = claim
                saw_nan = any(text.lower().endswith("nan") for _, text in claim.values)
                numbers = {name: as_number(text) for name, text in claim.values}
                holds = None if saw_nan else claim.holds
                found[id] = [key, summary(thought.text, 240), claim.test, holds, numbers]
                is_below = not self._picks.keys().isdisjoint(self._job.asked.over)
                found[id] += [thought.mode == "done", is_below]
        return found

    def _shown(self) -> Message:
        values: Message = {}
        problems = []
        for expression in self._job.asked.show:
            values[expression] = None
            try:
                value = eval(expression, self._shell.user_ns)
                value = value.item() if getattr(value, "shape", None) == () else value
            except Exception as error:  # the user's own expression
                problems.append(f"--show {quoted(expression)} raised {_in_brief(error)}.")
                continue
            if isinstance(value, Real | Decimal):
                values[expression] = as_number(value)
            else:
                kind = type(value).__name__
                problems.append(f"--show {quoted(expression)} gives a {kind}, and not a number.")
        where = f" That is after cell {self._job.cells[-1].number}, the last." if problems else ""
        return {"values": values, "problem": next(iter(problems), "") + where}

    def _end(self, **message: Any) -> NoReturn:
        message["claims"] = self._new_claims()
        if self._worker.wants_details and kernel_state().is_loaded:
            message = self._details(message)
        self._worker.end(**message)

    def _details(self, message: Message) -> Message:
        built, page = self._built, kernel_state().page
        questions = roads.questions_in(built)
        trees = (session.tree for session in built.sessions.values())
        evidence = (e for tree in trees for t in tree.thoughts.values() for e in t.wording.evidence)
        shown = {f"--{name}": [f"{name} = {v}"] for name, v in message.get("values", {}).items()}
        message |= {
            "page": roads.numbers_in(built) | shown,
            "evidence": [*map(as_data, evidence)],
            "questions": [astuple(self._question(key, its)) for key, (_, its) in questions.items()],
        }
        if self._job.asked.only_own:
            documents = (page.session(key).document for key in built.sessions)
            message["sessions"] = [session_json.dumps(each, None, False) for each in documents]
        try:
            return message | {"refs": self._refs(built, questions)}
        except ThinkError as error:
            return message | {"problem": str(error)}

    def _refs(self, built: Built, questions: roads.Named) -> dict[str, Labels]:
        chosen: dict[str, list[Proposal]] = {}
        for ref in self._job.asked.refs:
            option = _option(built, ref)
            key = next((k for k, (_, its) in questions.items() if its is option.thought), None)
            if key is None:
                raise ThinkError(f"No code can read {ref}, since its question has no --name.")
            chosen.setdefault(key, []).append(option)
            if chosen[key][1:] and not self._question(key, option.thought).takes_several:
                raise ThinkError(
                    f"Two options of {key} are named, and a road takes one. Use --over {key}."
                )
        return {
            key: tuple(option.label for option in its[0].thought.proposals if option in its)
            for key, its in chosen.items()
        }


def _identity(built: Built, thought: Thought) -> str:
    """What makes a claim the same on another road, where Python may have added more thoughts."""
    cell = built.cell((thought.wording.cell or "").partition("/")[0])
    if thought.name or (cell and typed.thought_cell(cell.cell.source)):
        return thought.name or f"{cell and cell.cell.id}"
    return f"{cell and cell.cell.id} {re.sub(r'[-+]?[0-9][0-9.,e+-]*|nan', '', thought.text)}"


def _may_await(source: str) -> bool:
    return bool(re.search(r"\bawait\b|\basync\s+(for|with)\b|\basyncio\.", source))


def _show_in_the_tree(session: PageSession, question: Thought, labels: Labels) -> None:
    """For code that looks at `current()`. It is no step of the page."""
    refs = tuple(option.ref for option in question.proposals if option.label in labels)
    SessionLog.take(session, Pick(refs=refs or (question.ref,), none=not refs))


def _option(built: Built, ref: str) -> Proposal:
    """In the latest session that has it."""
    errors = []
    for session in reversed([*built.sessions.values()]):
        try:
            return find_proposal(session.tree, ref)
        except ThinkError as error:
            errors.append((ref.partition(".")[0] not in session.tree.names, error))
    raise (
        min(errors, key=lambda pair: pair[0])[1] if errors else ThinkError("There is no question.")
    )


def _in_brief(error: BaseException) -> str:
    """Keys go first, or the start of one might outlast the cut."""
    return f"{type(error).__name__}: {summary(masked(str(error), *secrets_in_environment()), 200)}"


def _described(error: BaseException, cell: Cell) -> Message:
    frames = [*_from_the_cell(traceback.extract_tb(error.__traceback__))]
    line = frames[0].lineno if frames else getattr(error, "lineno", None)
    blank = len(cell.source[: len(cell.source) - len(cell.source.lstrip())].split("\n")) - 1
    lines = [*traceback.format_list(frames), *traceback.format_exception_only(error)]
    keys = secrets_in_environment()
    return {
        "error": type(error).__name__,
        "code": summary(masked(frames[0].line or "", *keys), 80) if frames else "",
        "line": line + blank if isinstance(line, int) else None,
        "message": summary(masked(str(error), *keys), 300),
        "traceback": _NAME.sub(r"Cell \1", masked("".join(lines), *keys))[-_LONGEST_TRACEBACK:],
    }


def _from_the_cell(frames: traceback.StackSummary) -> Iterator[traceback.FrameSummary]:
    first = next((at for at, its in enumerate(frames) if its.filename.startswith("<cell ")), None)
    return iter(() if first is None else frames[first:])


if __name__ == "__main__":
    Road().run()
