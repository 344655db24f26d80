"""One task of a run, as something that can be called without the log's lock."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from heapq import nlargest

from ..engine.errors import ThinkError
from ..engine.marks import Candidate, candidates_of, marks_of, results_of
from ..engine.runs.moves import Answer, targets_of
from ..engine.runs.plans import Planner, Task
from ..engine.runs.results import digest_of_results
from ..engine.runs.tally import Tally
from ..engine.steps import Score
from ..engine.text import summary
from .asking import NoAnswerError, ask
from .backend import Backend
from .exchange import Exchange, Requests
from .prompts import Prompter
from .settings import Model, Scorer, backends_of, name_of


def who_does(model: Model, planner: Planner, task: Task) -> Backend | Scorer:
    backend, chooser = backends_of(model)
    own_choice = planner.plan.name == "free" and not planner.tree.node(task.at).thought.delegated
    return chooser if task.kind == "choice" and chooser and not own_choice else backend


def job_for(
    who: Backend | Scorer,
    prompter: Prompter,
    task: Task,
    requests: Requests,
    history: list[Exchange],
) -> Callable[[], Answer]:
    """Reads all that it needs from the tree now, and leaves the slow part to be called."""
    planner = prompter.planner
    others = [planner.tree.node(ref).thought for ref in task.others]
    keep = planner.plan.keep if planner.plan.name != "free" else 1
    if not isinstance(who, Backend):
        return partial(_scored, who, [c for q in others for c in candidates_of(q)], keep)
    if task.kind == "tally":
        tally = Tally.of([thought.text for thought in others], planner.root.text)
        return partial(Answer, author=who.name, text=str(tally), confidence=tally.share)
    refs = [node.ref for node in targets_of(planner.tree, task)]
    if task.kind == "choice" and len(refs) == 1:
        return partial(Answer, author=who.name, text="the only option", targets=(0,))
    prompt = prompter.prompt(task, keep)

    results = digest_of_results(planner.tests) if task.kind == "findings" else ""
    heading = "Ways to the answer" if planner.are_ways else "Hypotheses to test"
    is_one_of_several = planner.plan.name == "investigate" and task.kind in ("test", "repair")

    def job() -> Answer:
        try:
            reply = ask(who, prompt, requests, history)
        except NoAnswerError as error:
            if not is_one_of_several:
                raise
            return Answer(author=who.name, text=str(error))  # a thought with no code
        if task.kind == "leads":
            reply = replace(reply, text=heading)
        return Answer(
            author=who.name,
            text=reply.text,
            mode=reply.mode,
            proposals=reply.proposals,
            targets=tuple(map(refs.index, dict.fromkeys(reply.refs)))[:keep],
            confidence=reply.confidence,
            results=results,
        )

    return job


def _scored(scorer: Scorer, options: list[Candidate], keep: int) -> Answer:
    name, marks = name_of(scorer), marks_of(options, results_of(scorer, options), Score())
    scores = {at: mark.score for at, mark in enumerate(marks) if mark.score is not None}
    if not scores:
        raise ThinkError(f"{name} scored nothing: {summary(marks[0].error, 200)}")
    kept = tuple(nlargest(keep, scores, key=scores.__getitem__))  # ties keep their order
    why = f"among the {len(kept)} highest scores" if kept[1:] else "the highest score"
    unnamed = tuple(replace(mark, proposal="") for mark in marks)
    return Answer(author=name, text=why, targets=kept, marks=unnamed)
