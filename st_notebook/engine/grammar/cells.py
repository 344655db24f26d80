"""Reads a `%%think` cell."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast, get_args

from .. import events as ev
from ..errors import ThinkError, quoted
from ..steps import Write
from ..text import checked, label_of, summary
from .confidence import read_confidence
from .flags import Flag, Parsed, parse
from .lists import split_last_list

PLANS: tuple[str, ...] = get_args(ev.PlanName)
TESTING = ("test", "investigate")  # the plans that write code
SAW = Flag("saw", "one", "DIGEST", "The scores and verdicts that a pick saw; written for you")
FOR_A_MODEL = (
    Flag("with", "many", "VAR...", "Show the model these variables, and give its tests copies"),
    Flag("code", "nothing", "", "Also send it the code cells above, with keys blanked"),
    Flag("run", "nothing", "", "Approve its tests beforehand. They run confined, on Linux"),
)
CELL_FLAGS = (
    Flag("explore", "optional", "[N]", "Offer the body's last list as proposals; aim for N (3)"),
    Flag("delegate", "nothing", "", "Ask for a pick from the list, or from the last open one"),
    Flag("done", "optional", "[REASON]", "Finish: complete, sufficient, blocked or delegate"),
    Flag("pick", "one", "REF", "Pick a proposal, and go on from it"),
    SAW,
    Flag("branch", "one", "ID", "Start a line, or continue one that exists"),
    Flag("from", "one", "REF", "Where a new line starts"),
    Flag("strategy", "one", "S", "How a fork's lines relate: parallel, sequential or converge"),
    Flag("merge", "many", "[ID...]", "Join these lines, or all open ones"),
    Flag("revise", "one", "REF", "Correct an earlier thought"),
    Flag("name", "one", "NAME", "Name this thought, to refer to it"),
    Flag("layer", "one", "N", "State the layer: 1 problem, 2 approach, 3 details"),
    Flag("confidence", "one", "X", "How sure you are: 0.9 or 90%"),
    Flag("format", "nothing", "", "Fill {expression} from the notebook's variables"),
    Flag("evidence", "many", "VAR...", "Keep a snapshot of these tables, figures or values"),
    Flag("holds", "code", "EXPR", "The thought's claim, as a test that can fail"),
    Flag("supports", "many", "REF...", "This thought speaks for that hypothesis"),
    Flag("refutes", "many", "REF...", "This thought speaks against it"),
    Flag("auto", "optional", "[PLAN]", f"Hand over to the model: {', '.join(PLANS)}"),
    Flag("rounds", "one", "N", "How many times the model proposes before it concludes (2)"),
    *FOR_A_MODEL,
)
_NAMES = {f"--{flag.name}" for flag in CELL_FLAGS}
_ACTIONS: tuple[ev.Action, ...] = ("explore", "delegate", "done")
_DIRECTIVE = re.compile(r"\s*(?:#\|(?: .*)?|#+ *(?:BEGIN|END) SOLUTION\s*)")
_DASH = re.compile("[-\u2013\u2014]")


@dataclass(frozen=True, slots=True)
class Cell:
    """`evidence` and `holds` are as typed. Only a kernel can put their values in the step."""

    step: Write
    notes: tuple[str, ...]
    evidence: tuple[str, ...] = ()
    holds: str | None = None


def read_cell(line: str, body: str, fill: Callable[[str], str] = str) -> Cell:
    """`fill` is what `--format` does to the text."""
    flags, source = _flags_and_text(line.strip(), body)
    text = checked(fill(source) if "format" in flags else source, "The cell")
    action, auto = _action(flags), _auto(flags)
    notes = []
    proposals: tuple[str, ...] = ()
    question, items = split_last_list(text)
    if action in ("explore", "delegate"):
        text, proposals = question or question_for(items), items
    elif not (action or auto) and len(items) > 1 and question.endswith(("?", "\uff1f")):
        notes.append("That list is only text. Add --delegate to pick from it.")
    if (first := next(iter(text.split(None, 1)), "")) in _NAMES:
        notes.append(f"That {first} is only text. Flags go on the line of %%think.")
    if not text.strip():
        raise ThinkError("The thought is empty. Write it on the lines under %%think.")
    if "strategy" in flags and not (auto or proposals or "branch" in flags or "from" in flags):
        raise ThinkError("--strategy describes a fork. Add --branch ID or --from REF.")
    if "saw" in flags and "pick" not in flags:
        raise ThinkError("--saw belongs to a pick. Delete it, or add --pick REF.")
    merge = flags.flags.get("merge")
    step = Write(
        text=text,
        action=action or ("delegate" if auto and auto.name == "propose" else None),
        proposals=proposals,
        count=flags.number("explore"),
        done_reason=cast(Any, flags.choice("done", get_args(ev.DoneReason))),
        pick=flags.get("pick"),
        branch=flags.get("branch"),
        origin=flags.get("from"),
        strategy=cast(Any, flags.choice("strategy", get_args(ev.Strategy))),
        merge=None if merge is None else tuple(filter(None, (id.strip(",") for id in merge))),
        revise=flags.get("revise"),
        name=flags.get("name"),
        layer=flags.number("layer"),
        confidence=_confidence(flags.get("confidence")),
        source=source if "format" in flags else None,
        plan=auto,
        supports=flags.several("supports", "REF..."),
        refutes=flags.several("refutes", "REF..."),
        seen=sight_in(flags),
    )
    return Cell(step, tuple(notes), _variables(flags, "evidence"), flags.get("holds"))


def sight_in(flags: Parsed) -> ev.Sight | None:
    if (saw := flags.get("saw")) is None:
        return None
    if not re.fullmatch("[0-9a-f]{8}", saw):
        raise ThinkError(f"{quoted(saw)} is not a digest that a pick was given. Delete --saw.")
    return ev.Sight(digest=saw)


def _variables(flags: Parsed, name: str) -> tuple[str, ...]:
    variables = tuple(" ".join(flags.flags.get(name, ())).replace(",", " ").split())
    if name in flags and not variables:
        raise ThinkError(f"--{name} needs the names of variables: --{name} VAR...")
    return variables


def _flags_and_text(line: str, body: str) -> tuple[Parsed, str]:
    checked(line, "The first line")
    if _DASH.match(line) or _NAMES.intersection(line.split()):
        flags = parse(line, CELL_FLAGS, lead_is_prose=True)
        if flags.lead and flags.flags:
            raise ThinkError(
                f"{quoted(flags.lead)} stands before a flag. Put the text in the body, or after --."
            )
        line = line if flags.lead else flags.rest
    else:
        flags = Parsed()
    body = _without_directives(body)
    text = (f"{line}\n{body}" if line else body).replace("\r\n", "\n").rstrip()
    margin = len(text) - len(text.lstrip())
    return flags, text[text.rfind("\n", 0, margin) + 1 :]


def _without_directives(body: str) -> str:
    """Quarto's options and nbgrader's markers, at either edge, are for those programs."""
    lines = body.split("\n")
    own = [at for at, line in enumerate(lines) if line.strip() and not _DIRECTIVE.fullmatch(line)]
    edges = (*lines[: own[0]], *lines[own[-1] + 1 :]) if own else lines
    if not any(line.strip() for line in edges):
        return body
    return "\n".join(lines[own[0] : own[-1] + 1] if own else ())


def _action(flags: Parsed) -> ev.Action | None:
    actions = [action for action in _ACTIONS if action in flags]
    if actions == ["explore", "delegate"]:
        return "delegate"
    if len(actions) > 1:
        raise ThinkError(f"A thought can't both --{actions[0]} and --done. Use two cells.")
    return actions[0] if actions else None


def _auto(flags: Parsed) -> ev.Plan | None:
    if "auto" not in flags:
        if stray := next(
            (name for name in ("rounds", "with", "code", "run") if name in flags), None
        ):
            raise ThinkError(f"--{stray} is for a model's run. Add --auto.")
        return None
    if "done" in flags:
        raise ThinkError("A thought that is --done leaves nothing for --auto. Keep one.")
    return plan_in(flags, cast(Any, flags.choice("auto", PLANS) or "layered"))


def plan_in(flags: Parsed, name: ev.PlanName) -> ev.Plan:
    if "run" in flags and name not in TESTING:
        raise ThinkError(f"--run approves tests, and {name} writes none. Use --auto investigate.")
    return ev.Plan(
        name,
        flags.number("rounds") or 2,
        variables=_variables(flags, "with"),
        runs_tests="run" in flags,
        sees_code="code" in flags,
    )


def _confidence(word: str | None) -> float | None:
    try:
        return None if word is None else read_confidence(word)
    except ValueError:
        raise ThinkError(f"--confidence takes 0.9 or 90%, not {quoted(word)}.") from None


def question_for(items: tuple[str, ...]) -> str:
    """The question that a bare list asks."""
    labels = [summary(label_of(item), 40) for item in items]
    return " or ".join(filter(None, [", ".join(labels[:-1]), *labels[-1:]])) + "?" if items else ""
