"""The connected model, and when a notebook asks it anything.

Remembered answers are laid out by the page, with no run. A run is for those that are missing. So
that Run All makes no request, a cell that merely repeats itself after a restart doesn't start one
that had been left unfinished.
"""

from collections.abc import Callable, Mapping
from typing import Any
from weakref import WeakSet

from ..engine.errors import ThinkError
from ..engine.events import Plan
from ..engine.nodes import Node, Thought
from ..engine.runs.plans import Errand
from ..model import Model, Run
from ..model.run import runs_of, shown_run, wake, work_of
from ..model.situation import CODE
from ..model.work import basis_of, work_on
from ..page.answers import plan_of_an_errand
from ..page.records import Basis
from ..storage.session_log import SessionLog
from .given import try_code, variables_of
from .page_session import PageSession
from .topics import NO_MODEL


class Runs:
    def __init__(self, names: Callable[[], Mapping[str, Any]]) -> None:
        self.model: Model | None = None
        self.code = ""  # the notebook's, as the latest `--code` took it
        self._names = names
        self._approved: set[str] = set()  # the topics whose cells said `--run`, in this kernel
        self._started: WeakSet[Run] = WeakSet()

    def require_model(self) -> Model:
        if self.model is None:
            raise ThinkError(NO_MODEL)
        return self.model

    @staticmethod
    def going(log: SessionLog) -> list[Run]:
        return [run for run in runs_of(log) if run.state == "running"]

    def shown_by(self, plan: Plan | None) -> dict[str, Any]:
        names, code = self._names(), {CODE: self.code} if plan and plan.sees_code else {}
        return {
            name: names[name] for name in (plan.variables if plan else ()) if name in names
        } | code

    def basis_for(self, node: Node | None, plan: Plan | None = None) -> Basis:
        """Of an errand."""
        return basis_of(self.model, self.shown_by(plan_of_an_errand(node, plan)))

    def _new(self, log: SessionLog, node: Node, errand: Errand | None = None) -> Run:
        plan = plan_of_an_errand(node, errand.plan) if errand else node.thought.plan
        tester = try_code if plan and plan.topic in self._approved else None
        return Run(work_on(log, node, errand), self.require_model(), self.shown_by(plan), tester)

    def approve(self, plan: Plan) -> None:
        self._approved.add(plan.topic)

    def try_again(self, log: PageSession, plan: Plan | None) -> None:
        """Call it without the lock, since a test takes a while."""
        if plan and plan.runs_tests and plan.topic in self._approved:
            log.try_again(
                plan.topic, lambda code: try_code(code, variables_of(plan, self._names()))
            )

    def _start(self, run: Run) -> Run:
        self._started.add(run)
        return run.resume()

    def hand_over(self, log: PageSession, root: Thought) -> Run:
        run = self._new(log, root)
        planner, cell = work_of(run).planner(), log.page.touch()
        is_settled = cell.will_be_undone or (cell.repeats and planner and planner.has_begun)
        return run.review() if is_settled else self._start(run)

    def ask_again(self, log: SessionLog, thought: Thought) -> Run | None:
        """For a thought of a run, once the page has set it aside."""
        root = log.tree.thoughts.get(thought.wording.run or 0)
        planner = root and work_on(log, root).planner()
        return self._start(self._new(log, root)) if root and planner and planner.tasks else None

    def go_on_from(self, log: PageSession, question: Thought) -> None:
        """After a person's pick, or a test's result."""
        cell = log.page.run if log.page.started else None
        for root in list(log.tree.handed):
            if not work_on(log, root).goes_on_from(question):
                continue
            own = (r for r in runs_of(log) if work_of(r).root is root and not work_of(r).errand)
            run = next(own, None) or (self._new(log, root) if self.model else None)
            if run and cell and cell.repeats and not run.tokens and run not in self._started:
                run.review()
            elif run:
                self._started.add(run)
                wake(run)

    def send(self, log: SessionLog, errand: Errand) -> Run:
        with log.lock:
            if any(work_of(run).errand == errand for run in self.going(log)):
                raise ThinkError("The model is still working on that.")
            return self._start(self._new(log, log.tree.node(errand.ref), errand))

    def resume(self, log: SessionLog) -> Run | None:
        """Goes on with the latest run that has something left to do, if there is one."""
        with log.lock:
            runs = runs_of(log)
            for run in filter(None, [shown_run(log), *reversed(runs)]):
                if run.state in ("stopped", "failed", "blocked", "running"):
                    self._started.add(run)
                    return run.resume(self.require_model())
            wanted = log.on_page.built.session(log.on_page.key).requests if log.on_page else {}
            for errand in reversed(wanted):
                return self.send(log, errand)
            for root in reversed(log.tree.handed):
                planner = work_on(log, root).planner()
                if planner and (planner.tasks or (planner.awaits and self.model)):
                    return self._start(self._new(log, root))
            if not (runs or log.tree.handed):
                raise ThinkError("There is no run to resume. Start one with %%think --auto.")
            return None

    @staticmethod
    def unfinished(log: SessionLog) -> bool:
        planners = (work_on(log, root).planner() for root in log.tree.handed)
        return any(planner and planner.tasks for planner in planners)
