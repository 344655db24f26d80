"""Registers `%think` and `%%think`, and keeps IPython from tidying their text."""

import re
from contextlib import suppress
from textwrap import dedent
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand

from ..engine.errors import ThinkError
from ..engine.text import printable
from .cells import run_cell
from .state import kernel_state
from .verbs import run_line

_CELL = re.compile(r"(?:[ \t]*(?:#.*)?\r?\n)*+([ \t]*)%%think(?!\S)(.*)\n?")
_QUESTION = re.compile(r"([ \t]*)%think[ \t]+(.*\?)\s*")


@magics_class
class ThinkMagics(Magics):
    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._names = shell.user_ns
        self._own_cell: str | None = None

    @no_var_expand
    @line_cell_magic
    def think(self, line: str, cell: str | None = None) -> None:
        """%%think writes a thought, and %think VERB does all else. See %think help."""
        try:
            if cell is None:
                run_line(kernel_state(), self._names, line)
            else:
                run_cell(kernel_state(), self._names, line, cell, self._own_cell)
        except ThinkError as error:
            raise UsageError(printable(str(error))) from None

    def before_cell(self, info: Any) -> None:
        """Only a `%%think` cell is known by its id; a loop that calls the magic writes many."""
        kernel_state().cell = info.cell_id
        self._own_cell = info.cell_id if _CELL.match(info.raw_cell or "") else None


def keep_text(lines: list[str]) -> list[str]:
    """IPython would strip `>>>`, refuse an empty body, and read a final `?` as a call for help."""
    source = "".join(lines)
    if match := _CELL.match(source):
        body = source[match.end() :]
        body = dedent(body) if match[1] else body
        return [f"get_ipython().run_cell_magic('think', {match[2]!r}, {body or chr(10)!r})\n"]
    if source.lstrip().startswith("%%") or '"""' in source or "'''" in source:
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
    shell.input_transformers_cleanup.insert(0, keep_text)


def uninstall(shell: Any) -> None:
    magics = shell.magics_manager.registry.pop("ThinkMagics")
    shell.events.unregister("pre_run_cell", magics.before_cell)
    with suppress(ValueError):
        shell.input_transformers_cleanup.remove(keep_text)
    for table in shell.magics_manager.magics.values():
        table.pop("think", None)
    kernel_state().close()
    kernel_state.cache_clear()
