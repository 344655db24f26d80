"""Remembers what cells don't hold, and applies it again when the cells are run afresh.

A question's clicks are applied as soon as its cell runs. Cells that were written before a click
would then land in the wrong place, so each click also pins those that follow on its line.
Only a live event overwrites an answer, which is why a partial run forgets nothing.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from itertools import takewhile
from typing import Any

from .engine import events as ev
from .engine.errors import ThinkError
from .engine.nodes import Node, Proposal, Thought
from .engine.placement import Pin
from .engine.refs import find, find_proposal
from .engine.steps import Step, known_as
from .engine.text import label_of, summary
from .ledger import Ledger
from .runs import portable_run, replay_run
from .storage.answers import Answer, Click, Option, Place, Shelf


class Memory:
    def __init__(self, ledger: Ledger, shelf: Shelf, fresh: bool = False) -> None:
        self._ledger = ledger
        self._shelf = shelf
        self._fresh = fresh
        self._answers = {answer.key: answer for answer in shelf.load()}
        self._keys: dict[tuple[str, str | None], str] = {}  # by name, cell and digest
        for answer in self._answers.values():
            self._index(answer)
        self._bound: dict[int, Answer] = {}  # by thought number, saved or not
        self._numbers: dict[str, int] = {}  # by key
        self._texts: Counter[str] = Counter()
        self._to_skip: Counter[tuple[int, object]] = Counter()
        ledger.recall = self
        ledger.subscribers.append(self._observe)

    def move_to(self, shelf: Shelf) -> None:
        with self._ledger.lock:
            shelf.load()
            self._shelf = shelf
            if mine := [answer for key, answer in self._answers.items() if key in self._numbers]:
                shelf.save(mine)

    # Recognising cells

    def _index(self, answer: Answer) -> None:
        for kind in ("name", "cell", "digest"):
            if value := getattr(answer, kind):
                self._keys[kind, value] = answer.key

    def _identify(self, step: Step) -> Answer:
        """A blank answer for this step. The digest counts repeats, to tell twin cells apart."""
        text = _hash(step.source) if step.source else _hash(step.text, *step.proposals)
        digest = f"{text}-{self._texts[text]}" if self._texts[text] else text
        key = _hash(digest, step.name or "", step.cell or "")
        while key in self._answers or key in self._numbers:
            key = _hash(key)
        return Answer(key, summary(step.text, 60), digest, step.name, step.cell)

    def _match(self, blank: Answer) -> Answer | None:
        found = []
        for kind in ("name", "cell", "digest"):
            value = getattr(blank, kind)
            answer = self._answers.get(self._keys.get((kind, value), ""))
            if answer and getattr(answer, kind) == value and self._is_free(answer.key):
                found.append(answer)
        # Notebooks that share a folder may share a name: prefer the one that is this very cell.
        return max(found, key=lambda a: (a.name == blank.name, _alike(a, blank)), default=None)

    def _is_free(self, key: str) -> bool:
        return self._numbers.get(key) not in self._ledger.tree.thoughts

    def _bind(self, number: int, answer: Answer) -> Answer:
        self._bound[number] = answer
        self._numbers[answer.key] = number
        return answer

    def _answer_of(self, thought: Thought) -> Answer:
        if thought.number not in self._bound:
            wording = thought.wording
            step = Step(
                text=wording.text, proposals=wording.proposals, name=wording.name, cell=wording.cell
            )
            self._adopt(step, thought.number)
        return self._bound[thought.number]

    def _adopt(self, step: Step, number: int) -> Answer | None:
        """Binds a thought to its answer, and returns that as it was stored, if it was."""
        blank = self._identify(step)
        self._texts[blank.digest.partition("-")[0]] += 1
        found = self._match(blank)
        if found is None:
            self._bind(number, blank)
        else:
            answer = (
                _under(blank, found) if _alike(found, blank) else _under(blank, found, blank.key)
            )
            self._bind(number, answer)
            self._store([answer])
        return found

    # Applying answers

    def before(self, step: Step) -> Step:
        if self._fresh or known_as(self._ledger.tree, step):
            return step
        if step.pick is not None:
            with suppress(ThinkError):
                picks = [find_proposal(self._ledger.tree, step.pick)]
                step = replace(step, pick_overruled=self.overruled(picks))
        answer = self._match(self._identify(step))
        if answer is None or answer.place is None:
            return step
        place, question = answer.place, self._thought_of(answer.place.question)
        under = _proposal(question, place.proposal) if question and place.proposal else None
        if place.proposal and under is None:
            return step
        return replace(step, pin=Pin(under, self._thought_of(place.stands_for)))

    def has_run(self, step: Step) -> bool:
        """Whether a model's work is waiting to be laid down again under this step."""
        blank = self._identify(step)
        answer = None if self._fresh else self._match(blank)
        return answer is not None and bool(answer.run) and answer.digest == blank.digest

    def _thought_of(self, key: str | None) -> Thought | None:
        return self._ledger.tree.thoughts.get(self._numbers.get(key or "", 0))

    def after(self, step: Step, number: int, new: bool) -> list[str]:
        thought = self._ledger.tree.thoughts[number]
        notes: list[str] = []
        if number in self._bound:
            self._rebind(step, number)
            if thought.undecided and thought.choices:
                self._apply_clicks(thought, self._bound[number].clicks[-1:], notes)
        elif (found := self._adopt(step, number)) and new and not self._fresh:
            self._apply(thought, found, notes)
        refs = [ref for ref in (step.pick, step.origin, step.revise) if ref]
        return notes + self.check_references(thought, refs)

    def _rebind(self, step: Step, number: int) -> None:
        old, blank = self._bound[number], self._identify(step)
        text = blank.digest.partition("-")[0]
        if old.digest.startswith(text):
            blank = replace(blank, digest=old.digest)
        else:
            self._texts[text] += 1
        answer = self._bind(number, _under(blank, old))
        if answer.key in self._answers:
            self._store([answer])

    def _apply(self, thought: Thought, answer: Answer, notes: list[str]) -> None:
        same_text = answer.digest == self._bound[thought.number].digest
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
            self._update(thought, run=(), options=tuple(options), verbs=())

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
        standing = question.choice is not None and question.choice.remembered
        return standing and self._skips((question.number, _labels(picks)))

    def already_done(self, verb: str, cell: str | None) -> bool:
        """True once for each time that the remembered answers took in this line's effect."""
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
        then = dict(self._answer_of(thought).meant)
        self._update(thought, meant=tuple((then | now).items()))
        return [
            f"{ref} now means “{text}”; last time it was “{then[ref]}”."
            for ref, text in now.items()
            if then.get(ref, text) != text and not self._fresh
        ]

    # Recording answers

    def did(self, thought: Thought, verb: str, cell: str | None) -> None:
        """Records a verb that changed the answers, so that running its cell afresh does nothing."""
        root = self._ledger.tree.thoughts.get(thought.wording.run or 0, thought)
        self._update(root, verbs=(*self._answer_of(root).verbs, f"{verb} {cell or ''}".rstrip()))

    def _observe(self, events: Sequence[ev.Event]) -> None:
        for event in events:
            if isinstance(event, ev.Undid):
                for at in event.events:
                    self._record(self._ledger.log.events[at], undone=True)
            elif not event.remembered:
                self._record(event)

    def _record(self, event: ev.Event, undone: bool = False) -> None:
        thoughts = self._ledger.tree.thoughts
        thought = thoughts.get(ev.subject(event) or 0)
        if undone and isinstance(event, ev.Wrote) and event.run in thoughts:
            thought = thoughts[event.run]
        if thought is None or isinstance(event, ev.Echoed):
            return
        root = thoughts.get(thought.wording.run or 0, thought)
        if event.via == "model" or root is not thought:
            self._update(root, run=portable_run(self._ledger.log, root))
        if isinstance(event, ev.Wording) and event.picks:
            thought = thought.parents[0].thought
        elif not isinstance(event, ev.Picked | ev.Offered):
            return
        if event.via in ("click", "model") or any(c.via == "click" for c in thought.choices):
            if not thought.wording.run:
                self._record_choices(thought)
            if event.via == "click":
                self._pin_followers(thought)

    def _record_choices(self, thought: Thought) -> None:
        choices = thought.choices
        held = [at for at, choice in enumerate(choices) if choice.via in ("click", "model")]
        earlier = choices[: held[-1]] if held else ()
        overruled = [_labels(c.proposals) for c in earlier if c.via == "user"]
        if any(choice.remembered for choice in choices):
            overruled = [*self._answer_of(thought).overruled, *overruled]
        self._update(
            thought,
            options=tuple(Option(p.text, p.author, p.added) for p in thought.proposals if p.added),
            clicks=tuple(
                Click(tuple(p.text for p in c.proposals), c.author, c.reason, c.via, c.seen)
                for c in (choices[at] for at in held)
            ),
            overruled=tuple(dict.fromkeys(overruled)),
        )

    def _pin_followers(self, question: Thought) -> None:
        line = self._ledger.tree.lines[question.branch]
        changed = []
        for thought in takewhile(lambda t: t is not question, reversed(line.thoughts)):
            if thought.wording.run or not thought.parents:
                continue
            parent, place = thought.parents[0], Place()
            if isinstance(parent, Proposal):
                if parent.thought.wording.run:
                    continue
                place = Place(self._saved_key(parent.thought), parent.text)
            if thought.stands_for:
                place = replace(place, stands_for=self._saved_key(thought.stands_for))
            changed.append(
                self._bind(thought.number, replace(self._answer_of(thought), place=place))
            )
        self._store(changed[::-1])

    def _saved_key(self, thought: Thought) -> str:
        self._update(thought)
        return self._bound[thought.number].key

    def _update(self, thought: Thought, **changes: Any) -> None:
        self._store([self._bind(thought.number, replace(self._answer_of(thought), **changes))])

    def _store(self, answers: list[Answer]) -> None:
        changed = [answer for answer in answers if self._answers.get(answer.key) != answer]
        for answer in changed:
            self._answers[answer.key] = answer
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


def _labels(proposals: Iterable[Proposal]) -> tuple[str, ...]:
    return tuple(proposal.label.casefold() for proposal in proposals)


def _gist(node: Node) -> str:
    return summary(node.label if isinstance(node, Proposal) else node.text, 40)


def _proposal(thought: Thought, text: str) -> Proposal | None:
    label = label_of(text).casefold()
    alike = [p for p in thought.proposals if p.label.casefold() == label]
    return next((p for p in alike if p.text == text), alike[0] if alike else None)
