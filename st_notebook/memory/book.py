"""Which remembered answer belongs to which thought."""

from collections import Counter
from dataclasses import replace
from hashlib import sha256
from typing import Any

from ..engine.nodes import Thought
from ..engine.steps import Step
from ..engine.text import summary
from ..ledger import Ledger
from ..storage.answers import Answer, Shelf

_KNOWN_BY = ("name", "cell", "digest")


class Book:
    def __init__(self, ledger: Ledger, shelf: Shelf) -> None:
        self._ledger = ledger
        self._shelf = shelf
        self._saved = {answer.key: answer for answer in shelf.load()}
        self._keys: dict[tuple[str, str | None], str] = {}  # by name, cell and digest
        for answer in self._saved.values():
            self._index(answer)
        self.bound: dict[int, Answer] = {}  # by thought number, saved or not
        self._numbers: dict[str, int] = {}  # by key
        self._texts: Counter[str] = Counter()

    def move_to(self, shelf: Shelf) -> None:
        shelf.load()
        self._shelf = shelf
        if mine := [answer for key, answer in self._saved.items() if key in self._numbers]:
            shelf.save(mine)

    def identify(self, step: Step) -> Answer:
        """A blank answer for this step. The digest counts repeats, to tell twin cells apart."""
        text = _hash(step.source) if step.source else _hash(step.text, *step.proposals)
        digest = f"{text}-{self._texts[text]}" if self._texts[text] else text
        key = _hash(digest, step.name or "", step.cell or "")
        while key in self._saved or key in self._numbers:
            key = _hash(key)
        return Answer(key, summary(step.text, 60), digest, step.name, step.cell)

    def match(self, blank: Answer) -> Answer | None:
        found = []
        for kind in _KNOWN_BY:
            value = getattr(blank, kind)
            answer = self._saved.get(self._keys.get((kind, value), ""))
            if answer and getattr(answer, kind) == value and not self.thought_of(answer.key):
                found.append(answer)
        # Notebooks that share a folder may share a name: prefer the one that is this very cell.
        return max(found, key=lambda a: (a.name == blank.name, _alike(a, blank)), default=None)

    def thought_of(self, key: str | None) -> Thought | None:
        return self._ledger.tree.thoughts.get(self._numbers.get(key or "", 0))

    def answer_of(self, thought: Thought) -> Answer:
        if thought.number not in self.bound:
            wording = thought.wording
            step = Step(
                text=wording.text, proposals=wording.proposals, name=wording.name, cell=wording.cell
            )
            self.adopt(step, thought.number)
        return self.bound[thought.number]

    def adopt(self, step: Step, number: int) -> Answer | None:
        """Binds a thought to its answer, and returns that as it was stored, if it was."""
        blank = self.identify(step)
        self._texts[blank.digest.partition("-")[0]] += 1
        found = self.match(blank)
        if found is None:
            self._bind(number, blank)
        else:
            answer = _under(blank, found, None if _alike(found, blank) else blank.key)
            self._store([self._bind(number, answer)])
        return found

    def rebind(self, step: Step, number: int) -> None:
        """Follows a cell that ran again, and may have been edited."""
        old, blank = self.bound[number], self.identify(step)
        text = blank.digest.partition("-")[0]
        if old.digest.startswith(text):
            blank = replace(blank, digest=old.digest)
        else:
            self._texts[text] += 1
        answer = self._bind(number, _under(blank, old))
        if answer.key in self._saved:
            self._store([answer])

    def saved_key(self, thought: Thought) -> str:
        self.update(thought)
        return self.bound[thought.number].key

    def update(self, thought: Thought, **changes: Any) -> None:
        self.update_all({thought: changes})

    def update_all(self, changes: dict[Thought, dict[str, Any]]) -> None:
        self._store(
            [self._bind(t.number, replace(self.answer_of(t), **new)) for t, new in changes.items()]
        )

    def _bind(self, number: int, answer: Answer) -> Answer:
        self.bound[number] = answer
        self._numbers[answer.key] = number
        return answer

    def _index(self, answer: Answer) -> None:
        for kind in _KNOWN_BY:
            if value := getattr(answer, kind):
                self._keys[kind, value] = answer.key

    def _store(self, answers: list[Answer]) -> None:
        changed = [answer for answer in answers if self._saved.get(answer.key) != answer]
        for answer in changed:
            self._saved[answer.key] = answer
            self._index(answer)
        if changed:
            self._shelf.save(changed)


def _hash(*texts: str) -> str:
    return sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:12]


def _alike(a: Answer, b: Answer) -> bool:
    return a.digest == b.digest or (a.cell is not None and a.cell == b.cell)


def _under(identity: Answer, answer: Answer, key: str | None = None) -> Answer:
    """`answer`, known from now on as `identity`."""
    return replace(
        answer,
        key=key or answer.key,
        about=identity.about,
        digest=identity.digest,
        name=identity.name,
        cell=identity.cell or (None if key else answer.cell),
    )
