"""What Tab offers on a magic's line, and in `picked("`. The kernel answers, in every host."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from glob import escape, glob
from itertools import islice
from typing import Any, get_args

from ..engine import events as ev
from ..engine.grammar.cells import CELL_FLAGS, PLANS
from ..engine.grammar.flags import Flag, literal, words, written
from ..engine.refs import spelling
from ..engine.tree import Tree
from ..page.drafts import place_of
from .state import KernelState, kernel_state
from .verbs import VERBS

_RECENT = 300  # thoughts whose references are offered
_READ = re.compile(r"""\b((?:is_|all_)?picked)\(\s*["']([^"']*)$""")
_WORDS = {
    "REASON": get_args(ev.DoneReason),
    "S": get_args(ev.Strategy),
    "PLAN": PLANS,
    "WINDOW": get_args(ev.Window),
    "WHO": ("human", "model"),
    "VERB": tuple(VERBS),
}


def completions(state: KernelState, line: str) -> list[str]:
    """For the last word of `line`, which ends at the cursor."""
    *before, last = [*words(line), ""] if line[-1:].isspace() else words(line)
    if "--" in before or not before:
        return []
    flags: Sequence[Flag]
    if before[0] == "%%think":
        flags, takes, given = CELL_FLAGS, "", before[1:]
    elif len(before) == 1:
        return [verb for verb in VERBS if verb.startswith(last)]
    elif verb := VERBS.get(before[1]):
        flags, takes, given = verb.flags, verb.takes, before[2:]
    else:
        return []
    slot = "" if last.startswith("-") else _slot(flags, takes, given)
    found = _values(state, slot, last) if slot else [f"--{flag.name}" for flag in flags]
    return [word for word in dict.fromkeys(found) if word.startswith(last) and word not in given]


def _slot(flags: Sequence[Flag], takes: str, given: list[str]) -> str:
    """What the usage calls the value that comes next, such as REF. Nothing, if a flag does."""
    values = given
    for at, word in enumerate(given):
        if flag := next((flag for flag in flags if word == f"--{flag.name}"), None):
            takes, values = flag.value, given[at + 1 :]
            takes = {"branch": "LINE", "merge": "LINE...", "key-env": "ENV"}.get(flag.name, takes)
            if flag.takes in ("prose", "code") and values:
                takes = "TEXT..."
    slots = [slot.strip("[]") for slot in takes.split()]
    if slots and slots[-1].endswith("..."):
        slots[-1:] = [slots[-1].removesuffix("...")] * (len(values) + 1)
    return next(iter(slots[len(values) :]), "")


def _values(state: KernelState, slot: str, start: str) -> Sequence[str]:
    if slot in ("VAR", "EXPR"):
        hidden = ("_", "In", "Out", "exit", "quit", "get_ipython", "open")
        return [name for name in state.names if name[0] != "_" and name not in hidden]
    if slot == "ENV":
        return list(os.environ)
    if slot in ("PATH", "FILE", "FOLDER"):
        return [f"{path}/" if os.path.isdir(path) else path for path in glob(f"{escape(start)}*")]
    if slot not in ("REF", "LINE"):
        return _WORDS.get(slot, ())
    with state.page.lock:
        tree = _tree(state)
        return [literal(name) for name in tree.lines] if slot == "LINE" else [*_refs(tree, start)]


def _tree(state: KernelState) -> Tree:
    page, companion = state.page, state.editor.companion
    key = companion and place_of(page.built, page.order.listed, companion.active)[0]
    return page.session(key or page.latest).tree


def _in_a_read(state: KernelState, function: str, start: str) -> list[str]:
    """The names of questions or, for `is_picked`, of their options."""
    with state.page.lock:
        questions = {name: thought.question for name, thought in _tree(state).names.items()}
        if function == "is_picked":
            found = [f"{name}.{p.label}" for name, its in questions.items() for p in its.proposals]
        else:
            found = [name for name, question in questions.items() if question.proposals]
    return [word for word in found if word.startswith(start)]


def _refs(tree: Tree, start: str) -> Iterator[str]:
    for thought in islice(reversed(tree.thoughts.values()), _RECENT):
        if thought.name or start[:1].isdigit():
            yield written(spelling(thought))
        yield from (written(spelling(proposal)) for proposal in thought.proposals)


def _endings(line: str, symbol: str) -> list[str]:
    """IPython replaces only `symbol`: the end of the word, from its last quote or bracket."""
    if read := _READ.search(line):
        kept = len(read[2]) - len(symbol)
        found = _in_a_read(kernel_state(), read[1], read[2])
        return [symbol[:-kept] + word if kept < 0 else word[kept:] for word in found]
    if line.split()[:1] not in (["%think"], ["%%think"]):
        return []
    kept = len(line.split(" ")[-1]) - len(symbol)
    return [word[kept:] for word in completions(kernel_state(), line)]


def install(shell: Any) -> Callable[[], None]:
    """Returns the way to take it out again."""
    matchers = shell.Completer.custom_matchers

    def matcher(context: Any) -> Any:
        if isinstance(context, str):  # IPython 7, as on Colab
            return _endings(shell.Completer.text_until_cursor, context)
        from IPython.core.completer import SimpleCompletion

        found = _endings(context.text_until_cursor, context.token)
        offered = [SimpleCompletion(word, type="think") for word in found]
        return {"completions": offered, "suppress": bool(found)}

    matcher.__dict__.update(matcher_api_version=2, matcher_priority=200)
    matchers.append(matcher)
    return partial(matchers.remove, matcher)
