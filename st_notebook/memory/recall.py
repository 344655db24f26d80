"""Applies remembered answers to cells as they run."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.nodes import Node, Proposal, Thought
from ..engine.placement import Pin
from ..engine.refs import find, find_proposal
from ..engine.steps import Step, known_as
from ..engine.text import label_of, summary
from ..ledger import Ledger
from ..storage.answers import Answer, Click, Shelf
from .book import Book
from .recorder import Recorder
from .runs import replay_run


class Memory:
    """`cell` gives the id of the cell that is running. A `fresh` memory only records."""

    def __init__(
        self, ledger: Ledger, shelf: Shelf, fresh: bool, cell: Callable[[], str | None]
    ) -> None:
        self._ledger, self._fresh, self._cell = ledger, fresh, cell
        self._book = Book(ledger, shelf)
        self._recorder = Recorder(ledger, self._book)
        self._to_skip: Counter[tuple[int, object]] = Counter()
        ledger.recall = self

    def move_to(self, shelf: Shelf) -> None:
        with self._ledger.lock:
            self._book.move_to(shelf)

    def before(self, step: Step) -> Step:
        if known_as(self._ledger.tree, step):
            return step
        if step.pick is not None:
            with suppress(ThinkError):
                picks = [find_proposal(self._ledger.tree, step.pick)]
                step = replace(step, pick_overruled=self.overruled(picks))
        answer = None if self._fresh else self._book.match(self._book.identify(step))
        if answer is None or answer.place is None:
            return step
        place, question = answer.place, self._book.thought_of(answer.place.question)
        under = _proposal(question, place.proposal) if question and place.proposal else None
        if place.proposal and under is None:
            return step
        stands_for = self._book.thought_of(place.stands_for)
        return replace(step, pin=Pin(under, stands_for, early=not place.after_click))

    def has_run(self, step: Step) -> bool:
        """Whether a model's work is waiting to be laid down again under this step."""
        blank = self._book.identify(step)
        answer = None if self._fresh else self._book.match(blank)
        return answer is not None and bool(answer.run) and answer.digest == blank.digest

    def after(self, step: Step, number: int, new: bool) -> list[str]:
        thought = self._ledger.tree.thoughts[number]
        notes: list[str] = []
        if number in self._book.bound:
            self._book.rebind(step, number)
            if thought.undecided and thought.choices:
                self._apply_clicks(thought, self._book.bound[number].clicks[-1:], notes)
        elif (found := self._book.adopt(step, number)) and new and not self._fresh:
            self._apply(thought, found, notes)
        if new:
            self._recorder.wrote(thought)
        refs = [ref for ref in (step.pick, step.origin, step.revise) if ref]
        return notes + self.check_references(thought, refs)

    def _apply(self, thought: Thought, answer: Answer, notes: list[str]) -> None:
        same_text = answer.digest == self._book.bound[thought.number].digest
        options = [o for o in answer.options if same_text or o.via != "model"]
        with suppress(ThinkError):
            for option in options:
                if not any(proposal.text == option.text for proposal in thought.proposals):
                    self._ledger.add(
                        ev.Offered(
                            thought=thought.number,
                            proposals=(option.text,),
                            author=option.author,
                            via=option.via,
                            remembered=True,
                        )
                    )
        self._apply_clicks(thought, answer.clicks, notes)
        self._to_skip.update((thought.number, item) for item in (*answer.overruled, *answer.verbs))
        if answer.run and same_text:
            if not replay_run(self._ledger, thought.number, answer.run):
                notes.append("Part of the model's remembered work no longer fits, and is left out.")
        elif answer.run:
            self._book.update(thought, run=(), options=tuple(options), verbs=())

    def _apply_clicks(self, thought: Thought, clicks: Sequence[Click], notes: list[str]) -> None:
        if not clicks:
            return
        resolved = [
            tuple(dict.fromkeys(p.ref for text in c.proposals if (p := _proposal(thought, text))))
            for c in clicks
        ]
        labels = ", ".join(summary(label_of(text), 40) for text in clicks[-1].proposals)
        if not resolved[-1]:
            if not thought.choices:
                notes.append(f"The remembered pick, {labels}, is no longer listed. Pick again.")
            return
        for click, refs in zip(clicks, resolved, strict=True):
            if refs:
                self._ledger.add(
                    ev.Picked(
                        proposals=refs,
                        reason=click.reason,
                        seen=click.seen,
                        author=click.author,
                        via=click.via,
                        remembered=True,
                    )
                )
        notes.append(f"Remembered pick: {labels}.")

    def overruled(self, picks: Sequence[Proposal]) -> bool:
        """Whether this is a cell's pick, run again, that a remembered click had changed."""
        question = picks[0].thought
        labels = tuple(pick.label.casefold() for pick in picks)
        self._recorder.cell_picks(question, labels, self._cell())
        standing = question.choice is not None and question.choice.remembered
        return standing and self._skips((question.number, labels))

    def already_done(self, verb: str) -> bool:
        """True once for each time that the remembered answers took in this line's effect."""
        cell = self._cell()
        return any(
            isinstance(what, str)
            and what.partition(" ")[0] == verb
            and (cell is None or what.partition(" ")[2] in ("", cell))
            and self._skips((number, what))
            for number, what in self._to_skip
        )

    def _skips(self, key: tuple[int, object]) -> bool:
        if self._to_skip[key] <= 0:
            return False
        self._to_skip[key] -= 1
        return True

    def check_references(self, thought: Thought, refs: Iterable[str]) -> list[str]:
        """Notes on numbered references near `thought` that have come to mean other text."""
        now = {}
        for ref in refs:
            if ref[0].isdigit() or (len(ref) > 2 and ref[-2] == "."):
                with suppress(ThinkError):
                    now[ref] = _gist(find(self._ledger.tree, ref))
        if not now:
            return []
        then = dict(self._book.answer_of(thought).meant)
        self._book.update(thought, meant=tuple((then | now).items()))
        return [
            f"{ref} now means “{text}”; last time it was “{then[ref]}”."
            for ref, text in now.items()
            if then.get(ref, text) != text and not self._fresh
        ]

    def did(self, thought: Thought, verb: str) -> None:
        """Records a verb that changed the answers, so that running its cell afresh does nothing."""
        root = self._ledger.tree.thoughts.get(thought.wording.run or 0, thought)
        self._book.update(
            root, verbs=(*self._book.answer_of(root).verbs, f"{verb} {self._cell() or ''}".rstrip())
        )


def _gist(node: Node) -> str:
    return summary(node.label if isinstance(node, Proposal) else node.text, 40)


def _proposal(thought: Thought, text: str) -> Proposal | None:
    label = label_of(text).casefold()
    alike = [p for p in thought.proposals if p.label.casefold() == label]
    return next((p for p in alike if p.text == text), alike[0] if alike else None)
