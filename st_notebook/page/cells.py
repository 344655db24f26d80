"""A cell of the page, and the steps that it holds."""

from dataclasses import dataclass, field

from ..engine import events as ev
from ..engine.likeness import digest
from .entries import Meant, Seen, Sights, Version
from .steps import Begin, PageStep, text_of

NAMELESS = "~"  # starts the key of a cell that its host gave no id


@dataclass(eq=False, slots=True)
class Item:
    """A step, in its place on the page."""

    cell: "Cell"
    step: PageStep
    key: str  # what its thought, or the session that it begins, is known by
    via: ev.Via = "user"
    into: str | None = None  # its session, if that is not the one begun above it
    meant: dict[str, Meant] = field(default_factory=dict)  # by reference, as the step now has it
    typed: dict[str, str] = field(default_factory=dict)  # how the cell still spells such a one
    mark: str = ""
    follows: str = ""  # what its thought hung from when it was taken, in a few words


@dataclass(slots=True)
class Text:
    """A cell's text as it gave its steps, and all that holds only until that is edited."""

    digest: str = ""
    source: str = ""  # unless it was last run before this kernel started, and since edited
    turn: int = 0  # when it came to read so, among all of the person's acts
    edited_from: Version | None = None  # if that was by an edit
    clicked: tuple[Version, ...] = ()  # if it was by a click
    told_agent: bool = False
    opened: int | None = None
    saw: Sights = ()

    @classmethod
    def as_seen(cls, seen: Seen, source: str) -> "Text":
        source = source if digest(source.strip()) == seen.digest else ""
        kept = seen.clicked, seen.told_agent, seen.opened, seen.saw
        return cls(seen.digest, source, seen.turn, None, *kept)


@dataclass(eq=False, slots=True)
class Cell:
    key: str
    source: str = ""  # as we last saw it
    listed: bool = False  # the companion tells us where it is, and can write to it
    text: Text = field(default_factory=Text)
    items: list[Item] = field(default_factory=list)
    has_run: bool = False  # in this kernel
    raised: bool = False  # when it last ran
    is_for_a_click: bool = False  # its latest run was begun by the workbench
    last_time: Seen | None = None  # if it had run before with this very source
    repeats: bool = False  # and that was before this kernel started
    earlier: list[Item] = field(default_factory=list)  # while it runs: old steps not yet retaken
    _thoughts: int = 0

    @property
    def will_be_undone(self) -> bool:
        """Whether Run All is going over it again, on its way to the step that takes it back."""
        return self.repeats and self.last_time is not None and self.last_time.undone

    def clear(self) -> None:
        self.earlier, self.items, self._thoughts = self.items, [], 0

    def next_item(self, step: PageStep, into: str | None = None, via: ev.Via = "user") -> Item:
        """A cell's first thought goes by the cell's key, so an edit leaves it the same thought."""
        key = f"{self.key}/{self._thoughts}" if self._thoughts else self.key
        before = next((i for i in self.earlier[:1] if type(i.step) is type(step)), None)
        if isinstance(step, Begin):
            key = f"{self.key}/{sum(isinstance(i.step, Begin) for i in self.items)}/{step.id}"
            key = before.key if before and before.key.partition("+")[0] == key else key
        elif self.key.startswith(NAMELESS):
            key += f"/{digest(text_of(step) or '')[:6]}"
        return Item(self, step, key, via, into, mark=before.mark if before else "")

    def add(self, item: Item) -> None:
        self.items.append(item)
        self._thoughts += text_of(item.step) is not None
        del self.earlier[:1]
