"""Registers `%think` and `%%think`, and keeps IPython from tidying their text."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand

from ..engine.errors import ThinkError
from ..engine.text import printable
from ..model.sampling import Memory
from ..page.typed import thought_cell
from . import completion
from .cells import ShownError, run_cell
from .host import execution, is_within_a_cell
from .state import close_kernel_state, kernel_state
from .verbs import run_line

_QUESTION = re.compile(r"([ \t]*)%think[ \t]+(.*\?)\s*")
_HELP = ("pinfo", "pinfo2", "psearch")


@magics_class
class ThinkMagics(Magics):
    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._names = shell.user_ns
        self.stop_completing = completion.install(shell)
        self._help: dict[str, Callable[..., object]] = {}  # IPython's, while ours stand in

    def catch_questions(self, source: str) -> None:
        """For a line that ends in `?`, where `keep_text` came too late or couldn't be sure.

        IPython has turned it into a call for help on its last word. That is so in the very cell
        that loads us, as in `%think new Are they heavier?`.
        """
        lines = [ask[2] for ask in map(_QUESTION.fullmatch, source.split("\n")) if ask]
        shell: Any = self.shell
        table = shell.magics_manager.magics["line"]
        table.update(self._help)
        self._help = {name: shell.find_line_magic(name) for name in _HELP if lines}

        def answer(name: str, word: str, **more: object) -> object:
            if line := next((line for line in lines if line.rstrip("?").endswith(word)), None):
                lines.remove(line)
                return shell.run_line_magic("think", line)
            return self._help[name](word, **more)

        table.update((name, no_var_expand(partial(answer, name))) for name in self._help)

    @no_var_expand
    @line_cell_magic
    def think(self, line: str, cell: str | None = None) -> None:
        """%%think writes a thought, and %think VERB does all else. See %think help."""
        state = kernel_state()
        line = state.editor.as_rewritten(line)
        try:
            if cell is None:
                run_line(state, self._names, line)
            else:
                run_cell(state, self._names, line, cell)
        except ThinkError as error:
            if isinstance(error, ShownError):
                _say_nothing_once(self.shell)
            raise UsageError(printable(str(error))) from None

    def before_cell(self, info: Any) -> None:
        editor = kernel_state().editor
        editor.is_nested = is_within_a_cell()
        if not editor.is_nested:
            source = info.raw_cell or ""
            self.catch_questions(source if _has_long_strings(source) else "")
            editor.start(execution(getattr(info, "cell_id", None), source))

    def after_cell(self, result: Any) -> None:
        editor = kernel_state().editor
        editor.is_nested = False
        if not is_within_a_cell():
            self.catch_questions("")
            error = getattr(result, "error_in_exec", None)
            awaits_a_pick = isinstance(error, ThinkError) and error.code == "required"
            number = getattr(result, "execution_count", None)
            editor.finish(result is None or not result.success, awaits_a_pick, number)


def _say_nothing_once(shell: Any) -> None:
    """The error still stops Run All. What IPython prints of it could never be taken back."""
    shell.show_usage_error = lambda error: delattr(shell, "show_usage_error")


def _has_long_strings(source: str) -> bool:
    """A line of one may look like ours."""
    return '"""' in source or "'''" in source


def keep_text(lines: list[str]) -> list[str]:
    """IPython would strip `>>>`, refuse an empty body, and read a final `?` as a call for help."""
    source = "".join(lines)
    if cell := thought_cell(source):
        line, body = cell
        return [f"get_ipython().run_cell_magic('think', {line!r}, {body or chr(10)!r})\n"]
    if source.lstrip().startswith("%%") or _has_long_strings(source):
        return lines
    return [
        f"{ask[1]}get_ipython().run_line_magic('think', {ask[2]!r})\n"
        if (ask := _QUESTION.fullmatch(line))
        else line
        for line in lines
    ]


# So that a terminal, deciding whether a cell is complete, still waits for the body.
keep_text.has_side_effects = True  # type: ignore[attr-defined]


def install(shell: Any) -> None:
    magics = ThinkMagics(shell)
    shell.register_magics(magics)
    shell.events.register("pre_run_cell", magics.before_cell)
    shell.events.register("post_run_cell", magics.after_cell)
    shell.input_transformers_cleanup.insert(0, keep_text)
    state = kernel_state()
    state.names, state.is_loaded, Memory.recall = shell.user_ns, True, state.recall
    state.editor.as_run.begin_with(shell)
    if running := kernel_state().editor.running:  # which notices the cell that is loading us
        magics.catch_questions(running.source)


def uninstall(shell: Any) -> None:
    magics = shell.magics_manager.registry.pop("ThinkMagics")
    magics.stop_completing()
    magics.catch_questions("")
    shell.events.unregister("pre_run_cell", magics.before_cell)
    shell.events.unregister("post_run_cell", magics.after_cell)
    with suppress(ValueError):
        shell.input_transformers_cleanup.remove(keep_text)
    for table in shell.magics_manager.magics.values():
        table.pop("think", None)
    Memory.recall = None
    close_kernel_state()
