"""The verb that has a model read the code."""

from ...engine.errors import ThinkError
from ...engine.grammar.cells import plan_in
from ...engine.grammar.flags import Flag
from ...whatif.trying import check_unattended
from ..given import variables_of
from .verb import Request, Verb


def _review(request: Request) -> None:
    state, plan = request.state, plan_in(request.given, "test")
    if plan.runs_tests:
        check_unattended("--run")
    findings = state.reviews.run(state.runs.model, request.text, variables_of(plan, request.names))
    try:
        if plan.runs_tests:
            findings.try_all()
    except KeyboardInterrupt:
        raise ThinkError("Interrupted. The findings are kept.") from None
    findings.say()


VERBS = (
    Verb(
        "review",
        "[HINT]",
        "Have the model find the choices that the code above makes silently",
        _review,
        (
            Flag("with", "many", "VAR...", "Also show it these variables"),
            Flag("run", "nothing", "", "Try every finding at once. That reads your files"),
        ),
        prose=True,
    ),
)
