"""Verbs that ask a model about one node, and that try its tests."""

from dataclasses import replace
from functools import partial

from ...engine.errors import RefError, ThinkError
from ...engine.events import Plan
from ...engine.grammar.cells import FOR_A_MODEL, plan_in, sight_in
from ...engine.grammar.flags import Flag
from ...engine.runs.code import code_in
from ...engine.runs.plans import Act
from ...engine.runs.trying import check_approval, digest_of_test, plan_behind
from ...model import Run
from ...page import typed
from ...page.references import resolved
from ...page.steps import More
from ...whatif.trying import TIMEOUT
from ..cells import attend, prepare, show, try_again, wait_for
from ..given import try_code, variables_of
from ..inside import Inside
from ..state import KernelState
from .verb import Request, Verb


def _errand(act: Act, request: Request) -> None:
    state, log = request.state, request.state.log
    ref, hint = typed.ref_and_text(request.given.lead)
    if not ref:
        raise ThinkError(f"Something is missing. Write: {request.usage}")
    plan = plan_in(request.given, "test") if request.given.flags else None
    if plan:
        prepare(state, request.names, plan)
    with log.lock:
        node = resolved(log.tree_here(), ref)
        basis = state.runs.basis_for(node, plan)
        number = log.ask(More(ref=ref, hint=hint, act=act, plan=plan), basis).number
        cell, run = state.page.touch(), None
        result = state.page.here().cells[-1].steps[-1]
        wanted, thought = result.request, log.tree.thoughts.get(number or 0)
        root = log.tree.thoughts.get(thought.wording.run or 0) if thought else None
        is_again = getattr(result.step, "act", "") == "again"
        if wanted and not (cell.will_be_undone or wanted.is_stopped or Inside.road):
            run = state.runs.send(log, wanted.errand)
    if is_again and root:
        try_again(state, root.plan)
    if plan and plan.runs_tests:
        plan = replace(plan, topic=getattr(result.step, "topic", ""))
        run = _as_far_as_approved(state, plan, run)
    elif thought and is_again and not (run or cell.repeats or Inside.road):
        with log.lock:
            run = state.runs.ask_again(log, thought)
    if run:
        attend(state, [run])
    elif wanted and wanted.is_stopped:
        show(state, number, ["This was stopped before the model answered. %think resume asks."])
    else:
        notes = ["This answer is remembered. For another, use another cell."]
        show(state, number, notes if result.end > result.own.start else [])


def _as_far_as_approved(state: KernelState, plan: Plan, writing: Run | None) -> Run | None:
    """Once the test is written, a run of its own tries it, and mends it."""
    log = state.log
    state.runs.approve(plan)
    if writing and wait_for(state, [writing]):
        raise ThinkError("Interrupted, before the test was written.")
    if writing and writing.state != "done":
        return writing
    with log.lock:
        plans = (root.plan for root in log.tree_here().handed if root.plan)
        whole = next((each for each in plans if each.topic == plan.topic), None)
    try_again(state, whole)
    with log.lock:
        root = next((t for t in log.tree.handed if t.plan == whole), None)
        if root:
            state.runs.go_on_from(log, root)
        return next(iter(state.runs.going(log)), writing)


def _try(request: Request) -> None:
    state, log, given = request.state, request.state.log, request.given
    (ref,), sight, timeout = request.words(1, 1), sight_in(given), given.decimal("timeout")
    with log.lock:
        try:
            test, cell = log.test_for(ref), state.page.touch()
        except RefError as error:
            advice = " If the test that it approved has gone, delete this line." * bool(sight)
            raise RefError(f"{error}{advice}") from None
        saw = sight.digest if sight else cell.approved(ref, digest_of_test(test))
        check_approval(test, saw)
        variables = variables_of(plan_behind(log.tree_here(), test), request.names)
    try:
        step = try_code(
            code_in(test.text), variables, timeout=TIMEOUT if timeout is None else timeout
        )
    except KeyboardInterrupt:
        raise ThinkError("Interrupted, so that test has no result.") from None
    with log.lock:
        number = state.take(replace(step, ref=ref)).number
        if thought := log.tree.thoughts.get(number or 0):
            state.runs.go_on_from(log, thought)
        runs = state.runs.going(log)
        notes = (
            [] if sight or cell.cell.is_listed else [f"To approve only this code, add --saw {saw}."]
        )
        if not runs and state.runs.unfinished(log):
            notes.append("The model's run is unfinished. With a model, %think resume goes on.")
    if runs:
        attend(state, runs, notes)
    else:
        show(state, number, notes)


_ERRANDS: dict[Act, str] = {
    "more": "Ask the model for more options, or for a thought of its own again",
    "deepen": "Have the model go deeper into a thought or an option",
    "challenge": "Have the model branch with the strongest objection",
}
VERBS = (
    *(
        Verb(typed.ERRANDS[act], "REF [HINT]", help, partial(_errand, act), verbatim=True)
        for act, help in _ERRANDS.items()
    ),
    Verb(
        "test",
        "REF [HINT]",
        "Have the model write a test of it. The code is not run until you say so",
        partial(_errand, "test"),
        FOR_A_MODEL,
        prose=True,
    ),
    Verb(
        "try",
        "REF",
        "Run a model's test, confined, on copies of its variables",
        _try,
        (
            Flag("saw", "one", "DIGEST", "The code that you approved; written for you"),
            Flag("timeout", "one", "SECONDS", f"The longest that it may run ({TIMEOUT})"),
        ),
    ),
)
