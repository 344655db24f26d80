"""The table of `%think` verbs. The help and the manual's page both come from it."""

from ...engine.errors import ThinkError, nearest, quoted
from ...engine.grammar.cells import CELL_FLAGS
from ...engine.grammar.flags import Parsed, parse
from ...engine.text import checked
from ...page import typed
from ...render.tables import simple_table
from ..cells import show
from ..given import Names
from ..inside import Inside
from ..output import tabulate
from ..state import KernelState
from . import agents, deciding, errands, models, review, sessions, what_if
from .verb import Request, Verb


def _help(request: Request) -> None:
    asked = request.words(0, 1)
    if asked:
        verb = _verb(asked[0])
        rows = [(flag.usage, flag.help) for flag in verb.flags]
        tabulate(simple_table((f"%think {verb.name} {verb.takes}", verb.help), rows))
        return
    tabulate(simple_table(("%%think", "Writes a thought"), ((f.usage, f.help) for f in CELL_FLAGS)))
    verbs = ((f"{v.name} {v.takes}{' …' if v.flags else ''}", v.help) for v in VERBS.values())
    tabulate(simple_table(("%think", "Shows the workbench"), verbs))


VERBS = {
    verb.name: verb
    for verb in (
        *sessions.VERBS,
        *deciding.VERBS,
        *what_if.VERBS,
        *models.VERBS,
        *errands.VERBS,
        *review.VERBS,
        *agents.VERBS,
        Verb("help", "[VERB]", "Show this, or one verb's flags", _help),
    )
}


def _verb(name: str) -> Verb:
    if name in VERBS:
        return VERBS[name]
    if near := nearest(name.lstrip("-"), VERBS, cutoff=0.7):
        raise ThinkError(f"There is no verb {quoted(name)}. Did you mean %think {near}?")
    raise ThinkError(
        f"There is no verb {quoted(name)}. A thought starts with two signs, %%think, "
        "on its cell's first line; %think help lists the verbs."
    )


def run_line(state: KernelState, names: Names, line: str) -> None:
    if not checked(line, "The line").strip():
        show(state)
        return
    name, *rest = line.split(maxsplit=1)
    verb, text = _verb("help" if name in ("-h", "--help") else name), "".join(rest)
    if Inside.road and verb.name in typed.ADD_NOTHING:
        return
    if verb.verbatim:
        given = Parsed(text.strip())
    else:
        given = parse(text, verb.flags, verb.prose, lead_may_follow=True)
    verb.run(Request(state, names, given, f"%think {verb.usage}"))
