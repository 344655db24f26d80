"""How a provider's model is asked: for Markdown, as a person would write it.

Nothing is wrapped in JSON, so maths and code arrive as they were written. The little structure that
we need is read as forgivingly as small models give it: a last list, an option's letter, a mode.
"""

import re

from ..engine.answers import states_an_answer
from ..engine.errors import MAX_PROPOSALS
from ..engine.grammar.cells import question_for
from ..engine.grammar.lists import split_last_list
from ..engine.runs.code import code_in, fault_in
from ..engine.text import letter_index, letters, mended
from .spec import (
    MODES,
    REVIEW,
    ParsedReply,
    RequestSpec,
    UnusableError,
    wording_of_a_test,
    wording_of_leads,
)

SYSTEM = ""
_TAG = "think|thinking|thought|reasoning"
_TAGGED = re.compile(rf"\s*<({_TAG})>(.*?)(?:</\1>|\Z)", re.S | re.I)
# A chat template may write the opening tag itself, so that only the closing one arrives.
_CLOSED = re.compile(r"(.*?)^[ \t]*</(think)>", re.S | re.M)
_ITEM = r"(?:Option|Approach|Alternative|Method|Hypothesis) \w{1,2}"
_LETTERED = re.compile(rf"^[ #]*(\**)(?:{_ITEM}[.:)]|[A-Z]\))(\**) +", re.M)
_NUMBERED = re.compile(rf"^(\**)(?:(?:{_ITEM}|Label|Name) ?[.:)]|\d{{1,2}}[.)])(\**) +")
_OPTION = re.compile(
    r"(?i:\boptions?)\W+((?:[A-Z]{1,2}\b(?:\W{1,3}(?:and )?)?)+)|\A\W*([A-Z])\b[^ ]"
)
_MODE = re.compile(
    rf"^[^\w\n]*mode\W+({'|'.join(MODES)})[^\w\n]*(?:from |thought )*(\d+)?[^\w\n]*$", re.I | re.M
)

_ANSWER = 'End with one line in the form "Answer: ...", which holds the answer alone.'
_ASKS = {
    "thought": "Work out where this leads, for better and worse.",
    "merge": "Compare the branches, and say what they show together.",
    "conclusion": "Now answer the question itself. Work it out in full, step by step, and check "
    f"whatever you take from the notes. {_ANSWER}",
    "vote": f"Work it out step by step. {_ANSWER}",
    "challenge": "Give the single strongest objection to this, and say what would settle it.",
    "review": REVIEW,
}
_MODES = {
    "explore": '"Mode: explore", if you end with a list of options to choose from yourself',
    "delegate": '"Mode: delegate", if you end with a list of options for me to choose from',
    "branch": '"Mode: branch N", if you try another way from thought N',
    "revise": '"Mode: revise N", if you correct thought N',
    "merge": '"Mode: merge", if you bring the branches together',
}


def wording(spec: RequestSpec) -> str:
    if spec.kind == "leads":
        return f"{wording_of_leads(spec)} Number them, and write nothing else."
    if spec.kind == "findings":
        how = "the result that most of them agree on" if spec.is_a_way else "what they show"
        return (
            f'Answer the question from these results alone. Start with "Answer:", and give '
            f"{how}, in a sentence."
        )
    if spec.kind == "conclusion" and spec.question:  # or it answers what it was last shown
        return f"{_ASKS['conclusion']}\n\nThe question: {spec.question}"
    if spec.kind in ("test", "repair"):
        return f"{wording_of_a_test(spec)} Write nothing else."
    if spec.kind in ("proposals", "offer"):
        new = "new, " if spec.known else ""
        return (
            f"Before answering, list {spec.count} {new}different options "
            "or approaches. Each is a rival to the others, and not a step towards them. "
            "One short line each, with no calculations. "
            "Write nothing after the list."
        )
    if spec.kind == "choice":
        rows = (f"Option {letters(at).upper()}. {o[2]}" for at, o in enumerate(spec.options))
        best = "option is best" if spec.count == 1 else f"{spec.count} options are best"
        each = "for each, best first, " if spec.count > 1 else ""
        return "\n".join(rows) + (
            f'\n\nWhich {best}? Start with "Option" and its letter, '
            f"{each}and say why in one short sentence."
        )
    if spec.kind != "step":
        return _ASKS[spec.kind]
    if spec.is_overdue:
        return _ASKS["conclusion" if "done" in spec.modes else "merge"]
    others = [_MODES[mode] for mode in spec.modes if mode in _MODES]
    ending = f" Once you have the answer: {_ANSWER}" if "done" in spec.modes else ""
    return "\n- ".join(["You may start your reply with one of these lines:", *others]) + (
        f"\n\nWork on the question step by step, as far as you can.{ending}"
    )


def read(content: str, spec: RequestSpec) -> ParsedReply:
    if not (text := mended(content).strip()):
        raise UnusableError("it was empty")
    if spec.wants_options:
        return _options(text)
    if spec.kind == "choice":
        return _choice(text, spec)
    if spec.kind in ("conclusion", "vote", "findings"):
        _check_for_an_answer(text)
    if spec.kind in ("test", "repair") and not code_in(text):
        if fault_in(text, (), needs_a_verdict=False) or "(" not in text:
            raise UnusableError("it held no fenced block of Python")
        return ParsedReply(f"````python\n{text}\n````")  # it is nothing but code
    return _step(text, spec) if spec.kind == "step" else ParsedReply(text)


def _check_for_an_answer(text: str) -> None:
    if not states_an_answer(text):
        raise UnusableError('it did not end with a line that starts "Answer:"')


def _options(text: str, mode: str | None = None) -> ParsedReply:
    before, items = split_last_list(text)
    if len(lettered := _LETTERED.findall(text)) > 1 or (lettered and not items):
        before, items = split_last_list(_LETTERED.sub(_as_item, text))
    if not items:
        raise UnusableError("it did not end with a list")
    items = tuple(_NUMBERED.sub(_without_number, item) for item in items[:MAX_PROPOSALS])
    return ParsedReply(before or question_for(items), mode, items)


def _as_item(marker: re.Match[str]) -> str:
    return "- " + _without_number(marker)


def _without_number(marker: re.Match[str]) -> str:
    """Emphasis that the marker opens, and doesn't close, goes on into the label."""
    return "" if marker[2] else marker[1]


def _choice(text: str, spec: RequestSpec) -> ParsedReply:
    """The options in the order that they are named: by letter, or else by label.

    A reply that starts from a letter we never gave has lost track of the letters, so none of them
    counts.
    """
    named = [re.findall("[A-Z]+", found[1] or found[2]) for found in _OPTION.finditer(text)]
    places = [letter_index(letter.lower()) for group in named for letter in group]
    if not places or places[0] >= len(spec.options):
        starts = [text.casefold().find(label.casefold()) for _, label, _ in spec.options]
        places = [at for start, at in sorted((s, at) for at, s in enumerate(starts)) if start >= 0]
    refs = [spec.options[at][0] for at in dict.fromkeys(places) if at < len(spec.options)]
    if not refs:
        raise UnusableError("it named none of the options")
    return ParsedReply(text, refs=tuple(refs[: spec.count]))


def _step(text: str, spec: RequestSpec) -> ParsedReply:
    """A stated answer ends the run, whatever mode the model gave it."""
    stated = _MODE.search(text)
    mode = stated[1].lower() if stated else ""
    if not (text := _MODE.sub("", text).strip()):
        raise UnusableError("it held only its mode")
    if spec.is_overdue and "done" not in spec.modes:
        return ParsedReply(text, "merge")
    if "done" in spec.modes and (spec.is_overdue or mode == "done" or states_an_answer(text)):
        _check_for_an_answer(text)
        return ParsedReply(text, "done")
    if mode in ("explore", "delegate") and split_last_list(text)[1]:
        return _options(text, mode)
    if mode not in ("branch", "revise", "merge") or mode not in spec.modes:
        return ParsedReply(text, "continue")
    about = stated[2] if stated and stated[2] in spec.about else spec.about[-1]
    return ParsedReply(text, mode, refs=(about,))


def apart_from_reasoning(text: str) -> tuple[str, str]:
    """The reasoning in tags at the start of a reply, and the rest."""
    parts, at = [], 0
    if not _TAGGED.match(text) and (closed := _CLOSED.match(text)):
        parts, at = [closed[1].strip()], closed.end()
    while tagged := _TAGGED.match(text, at):
        parts.append(tagged[2].strip())
        at = tagged.end()
    return "\n\n".join(filter(None, parts)), text[at:].strip()
