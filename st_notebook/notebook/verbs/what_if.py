"""The verb that runs the roads not taken."""

from pathlib import Path

from ...engine.errors import ThinkError, quoted
from ...engine.grammar.flags import Flag
from ...engine.text import plural
from ...files import roads
from ...whatif.job import TIMEOUT, Asked
from ..output import say
from .verb import Request, Verb


def _seconds(word: str | None) -> float:
    try:
        return float(word or TIMEOUT)
    except ValueError:
        raise ThinkError(f"--timeout takes seconds, not {quoted(word)}.") from None


def _what_if(request: Request) -> None:
    given, state = request.given, request.state
    asked = Asked(
        refs=[word.removesuffix(",") for word in request.words(0, 1000)],
        all="all" in given,
        sample=given.number("sample"),
        over=given.several("over", "NAME..."),
        show=given.several("show", "EXPR..."),
        workers=given.number("workers"),
        timeout=_seconds(given.get("timeout")),
        network="network" in given,
        unconfined="unconfined" in given,
    )
    out, notebook = given.get("out"), Path(state.page.storage.notebook).name
    insist = None if "force" in given else "--force"
    if out:
        roads.check_name(Path(out).expanduser(), notebook, insist)
    try:
        result = state.what_ifs.run(asked, request.names)
    except KeyboardInterrupt:
        raise ThinkError("Interrupted, before your own road had ended.") from None
    if result.is_interrupted:
        raise ThinkError(f"Interrupted, after {plural(len(result.roads), 'road')}. They are kept.")
    if out:
        roads.write(result, notebook, Path(out).expanduser(), insist)
        say(f"Wrote {out}.")


VERBS = (
    Verb(
        "whatif",
        "[REF...]",
        "Run the cells above on other roads: each single change, or the one with these picks",
        _what_if,
        (
            Flag("all", "nothing", "", "Every combination of picks"),
            Flag("sample", "one", "N", "Your road, and N others drawn with a fixed seed"),
            Flag("over", "many", "NAME...", "Vary only these questions"),
            Flag("show", "many", "EXPR...", "Numbers to keep from each road. The first is drawn"),
            Flag("workers", "one", "N", "How many roads run at once (all cores)"),
            Flag("timeout", "one", "SECONDS", f"The most for one road ({TIMEOUT})"),
            Flag("network", "nothing", "", "Let the roads use the network"),
            Flag("unconfined", "nothing", "", "Let them change your real files too"),
            Flag("out", "one", "FILE", "Also write a .html page, a .csv or .json"),
            Flag("force", "nothing", "", "Replace that file, even if it loses work"),
        ),
    ),
)
