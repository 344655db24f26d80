"""What a `%think` verb is."""

from collections.abc import Callable
from typing import NamedTuple

from ...engine.errors import ThinkError, quoted
from ...engine.grammar.flags import Flag, Parsed, prose, words
from ..given import Names
from ..state import KernelState


class Request(NamedTuple):
    state: KernelState
    names: Names
    given: Parsed
    usage: str

    @property
    def text(self) -> str:
        """All that is not a flag, as prose."""
        return prose(f"{self.given.lead} {self.given.rest}")

    def words(self, least: int, most: int) -> list[str]:
        found = words(f"{self.given.lead} {self.given.rest}")
        if len(found) > most:
            raise ThinkError(f"{quoted(found[most])} doesn't belong here. Write: {self.usage}")
        if len(found) < least:
            raise ThinkError(f"Something is missing. Write: {self.usage}")
        return found

    def required_text(self) -> str:
        if not self.text:
            raise ThinkError(f"Something is missing. Write: {self.usage}")
        return self.text


class Verb(NamedTuple):
    name: str
    takes: str
    help: str
    run: Callable[[Request], None]
    flags: tuple[Flag, ...] = ()
    prose: bool = False  # its text may hold dashes that are not flags
    verbatim: bool = False  # its line is not parsed

    @property
    def usage(self) -> str:
        parts = [self.name, self.takes, *(f"[{flag.usage}]" for flag in self.flags)]
        return " ".join(filter(None, parts))
