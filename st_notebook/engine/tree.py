"""The tree that a log of events describes.

Invariants, given events that passed `validity.verify`:

- The first thought is the only one with no parent, it is on `main`, and there is no cycle.
- Numbers only rise. A line lists its thoughts by number, and its tip is the last.
- A new thought costs the same however large the tree is. Only moving thoughts costs more.
"""

import re
from bisect import insort
from dataclasses import dataclass, replace

from . import events as ev
from .errors import RefError, quoted
from .identity import counterparts, labels_of
from .likeness import corrections
from .nodes import Choice, Fork, Line, Node, Proposal, Thought, below, path_up, with_ancestors
from .sight import completed, relabelled
from .staleness import Staleness
from .text import letter_index

PLAIN_REF = re.compile(r"([0-9]{1,9})([a-z]{0,2})")


@dataclass(slots=True)
class Usage:
    requests: int = 0
    prompt: int = 0
    completion: int = 0
    estimated: bool = False


class Tree:
    def __init__(self) -> None:
        self.thoughts: dict[int, Thought] = {}
        self.root: Thought | None = None
        self.newest: Thought | None = None
        self.last_number = 0  # counts undone thoughts too
        self.estimate = 0
        self.names: dict[str, Thought] = {}
        self.cells: dict[str, Thought] = {}
        self.stated: dict[int, Thought] = {}
        self.lines: dict[str, Line] = {}
        self.open_lines: dict[str, Line] = {}
        self.forks: dict[Thought, Fork] = {}
        self.undecided: dict[Thought, None] = {}  # a set that keeps its order
        self.handed: dict[Thought, None] = {}  # those that a model works on
        self.last_decided: Thought | None = None
        self.unheard: list[ev.Noted | Choice] = []
        self.steered = False  # a person has picked, or a test has run, since the newest thought
        self.usage = Usage()
        self._staleness = Staleness()

    def thought(self, number: int) -> Thought:
        if number not in self.thoughts:
            raise RefError(f"There is no thought {number}.")
        return self.thoughts[number]

    def node(self, ref: str) -> Node:
        """The node with a plain reference such as "2" or "2b"."""
        if self.newest and ref == self.newest.ref:  # the usual parent, found without parsing
            return self.newest
        match = PLAIN_REF.fullmatch(ref)
        if not match:
            raise RefError(f"{quoted(ref)} is not a reference such as 2 or 2b.")
        thought = self.thought(int(match[1]))
        if not match[2]:
            return thought
        if (index := letter_index(match[2])) >= len(thought.proposals):
            raise RefError(f"There is no proposal {ref}.")
        return thought.proposals[index]

    def proposal(self, ref: str) -> Proposal:
        node = self.node(ref)
        if isinstance(node, Thought):
            raise RefError(f"{ref} is a thought, where a proposal such as {ref}a is needed.")
        return node

    def fork_of(self, line: Line) -> Fork | None:
        origin = line.origin
        return self.forks.get(origin.thought) if origin else None

    @property
    def finished(self) -> bool:
        return self.newest is not None and self.newest.wording.action == "done"

    def apply(self, event: ev.Event) -> None:
        match event:
            case ev.Wrote():
                self._add(event)
            case ev.Edited():
                self._edit(event)
            case ev.Picked():
                picks = tuple(map(self.proposal, event.proposals))
                question = self.thoughts[ev.subject(event) or 0]
                self._choose(question, picks, event, event.reason, event.seen, event.moves)
            case ev.Offered():
                self._offer(event)
            case ev.Scored():
                self._score(event)
            case ev.Confirmed():
                self._confirm(self.thoughts[event.thought])
            case ev.Flagged():
                caveats = self.thoughts[event.thought].caveats | {event.caveat: event.message}
                self.thoughts[event.thought].caveats = {k: v for k, v in caveats.items() if v}
                self.steered |= event.caveat == "asked-again"
            case ev.Noted():
                self.unheard.append(event)
            case ev.Told():
                self.unheard.clear()
            case ev.Waived():
                self.thoughts[event.thought].waived = True
            case ev.Echoed():
                self.thoughts[event.thought].echo = event
            case ev.Handed():
                self._hand(self.thoughts[event.thought], event.plan)
            case ev.Spent():
                self.usage.requests += 1
                self.usage.prompt += event.prompt
                self.usage.completion += event.completion
                self.usage.estimated |= event.estimated

    # Thoughts

    def _add(self, event: ev.Wrote) -> None:
        thought = Thought(event, event.number, event.line)
        parents = [self.node(ref) for ref in event.parents]
        self._pick_parent(event, parents)
        if event.revises:
            self._staleness.sweep(self.thoughts[event.revises])
        self._attach(thought, parents)
        self._settle(thought)
        if event.proposals:
            thought.proposals = [
                Proposal(thought, index, text, event.author)
                for index, text in enumerate(event.proposals)
            ]
            _label(thought)
            self.undecided[thought] = None
        elif event.placement == "continue" and not (event.revises or event.action):
            thought.streak = self.newest.streak + 1 if self.newest else 1
        self._link(thought)
        line = self._join_line(thought)
        if line.turns:
            # In version 1, a remembered thought was written before the pick changed.
            line.turns = [p for p in line.turns if event.remembered and p not in parents]
        self.thoughts[event.number] = self.stated[thought.stated] = self.newest = thought
        self.root = self.root or thought
        self.last_number = event.number
        self.steered = False
        self.estimate = event.estimate or self.estimate

    def remove(self, newest: Thought) -> None:
        """For `reversal.py`, which sees to the rest."""
        self._unlink(newest)
        self._attach(newest, [])
        self.undecided.pop(newest, None)
        del self.thoughts[newest.number], self.stated[newest.number]

    def _attach(self, thought: Thought, parents: list[Node]) -> None:
        for parent in thought.parents:
            parent.children.remove(thought)
            self._staleness.branching_from(parent.thought)
        thought.parents = parents
        for parent in parents:
            insort(parent.children, thought, key=_number)
            self._staleness.branching_from(parent.thought)

    def _settle(self, start: Thought) -> None:
        """Works out a thought's layer and depth, and goes on down as far as they change."""
        todo: list[Node] = [start]
        while todo:
            node = todo.pop()
            if isinstance(node, Thought):
                before, node.layer = (node.layer, node.depth), 1
                if node.parents:
                    parent = node.parents[0]
                    node.depth = parent.thought.depth + 1
                    node.layer = parent.thought.layer + isinstance(parent, Proposal)
                node.layer = node.wording.layer or node.layer
                if node is not start and before == (node.layer, node.depth):
                    continue
            todo += below(node)

    def _link(self, thought: Thought) -> None:
        """Enters a thought wherever its wording says that it can be found."""
        wording = thought.wording
        if wording.name:
            self.names[wording.name] = thought
        if wording.cell:
            self.cells[wording.cell] = thought
        if wording.revises:
            thought.revises = self.thoughts[wording.revises]
            thought.revises.revisions += 1
        if wording.stands_for:
            thought.stands_for = self.thoughts[wording.stands_for]
            thought.stands_for.handed_on_by += (thought,)
        for refs, supports in ((wording.supports, True), (wording.refutes, False)):
            for node in map(self.node, refs):
                node.judges += ((thought, supports),)
                thought.judged += ((node, supports),)

    def _unlink(self, thought: Thought) -> None:
        for index, key in ((self.names, thought.name), (self.cells, thought.wording.cell)):
            if key and index.get(key) is thought:
                del index[key]
        if thought.revises:
            thought.revises.revisions -= 1
        if question := thought.stands_for:
            question.handed_on_by = tuple(t for t in question.handed_on_by if t is not thought)
        for node, _ in thought.judged:
            node.judges = tuple(pair for pair in node.judges if pair[0] is not thought)
        thought.revises, thought.stands_for, thought.judged = None, None, ()

    def _confirm(self, thought: Thought) -> None:
        """To confirm a conclusion is to confirm what it rests on; a revision, what it revises."""
        held = with_ancestors(thought) if thought.mode == "done" else {thought, thought.revises}
        for each in filter(None, held):
            if each.stale or each in (thought, thought.revises):
                each.confirmed = self.last_number
        thought.caveats.pop("old-pick", None)
        self._staleness.recompute(self.root or thought)

    def _hand(self, thought: Thought, plan: ev.Plan) -> None:
        if thought.plan is None:
            thought.led_by = tuple(n.label for n in path_up(thought) if isinstance(n, Proposal))
        thought.plan = plan
        self.handed[thought] = None

    # Lines

    def _join_line(self, thought: Thought) -> Line:
        wording = thought.wording
        line = self.lines.get(thought.branch)
        if line:
            line.thoughts.append(thought)
        else:
            line = self.lines[thought.branch] = Line(thought.branch, [thought])
            if line.origin:
                self.forks.setdefault(line.origin.thought, Fork()).lines.append(line)
        self.open_lines[line.name] = line
        for parent in thought.parents[1:]:
            merged = self.lines.get(parent.thought.branch)
            if merged and merged is not line and merged.tip is parent:
                self.open_lines.pop(merged.name, None)
        if wording.strategy:
            fork = self.fork_of(line) if wording.placement == "branch" else None
            fork = fork or self.forks.setdefault(thought, Fork())
            fork.strategy = fork.strategy or wording.strategy
        return line

    def _regroup(self) -> None:
        turns = {name: line.turns for name, line in self.lines.items()}
        self.lines, self.open_lines, self.forks = {}, {}, {}
        for thought in self.thoughts.values():
            self._join_line(thought)
        for name, line in self.lines.items():
            line.turns = [p for p in turns.get(name, []) if p.thought.branch == name]

    # Edits

    def _edit(self, event: ev.Edited) -> None:
        thought = self.thoughts[event.number]
        old = thought.wording
        if (old.text, old.proposals) != (event.text, event.proposals):
            thought.history += (old,)
        parents = [self.node(ref) for ref in event.parents]
        self._pick_parent(event, parents)
        moved = (parents, event.line, event.revises) != (
            thought.parents,
            thought.branch,
            old.revises,
        )
        self._unlink(thought)
        thought.wording = event
        self._link(thought)
        self._relist(thought, event.exact)
        self.steered |= event.test is not None
        if moved:
            self._attach(thought, parents)
            self._change_line(thought, event.line)
        if moved or (old.strategy, old.placement) != (event.strategy, event.placement):
            self._regroup()
        if moved and self.root:
            self._staleness.recompute(self.root)
        if moved or (old.layer, old.proposals) != (event.layer, event.proposals):
            self._settle(thought)
        if event.picks:
            self.lines[event.line].turns.clear()

    def _change_line(self, start: Thought, name: str) -> None:
        old = start.branch
        todo: list[Node] = [start]
        while todo:
            node = todo.pop()
            if isinstance(node, Thought):
                if node.branch != old:
                    continue
                node.branch = name
            todo += below(node)

    def _relist(self, thought: Thought, exact: bool) -> None:
        """Gives a thought its edited proposals. Those that keep their label keep all else."""
        wording, before = thought.wording, thought.proposals
        pair_up = counterparts if exact else corrections
        places = pair_up([proposal.text for proposal in before], wording.proposals)
        kept = {index: before[was] for index, was in places.items()}
        spare = [proposal for proposal in before if proposal.index not in places.values()]
        listed = []
        for index, text in enumerate(wording.proposals):
            proposal = kept.get(index) or Proposal(thought, index, text, wording.author)
            proposal.text, proposal.added = text, None
            listed.append(proposal)
        thought.proposals = listed + [proposal for proposal in spare if proposal.added]
        for index, proposal in enumerate(thought.proposals):
            proposal.index = index
        _label(thought)
        for proposal in spare:
            if not proposal.added:
                self._drop(proposal)
        if thought.undecided:
            self.undecided[thought] = None
        else:
            self.undecided.pop(thought, None)

    def _drop(self, proposal: Proposal) -> None:
        thought = proposal.thought
        for child in list(proposal.children):
            parents = [thought if parent is proposal else parent for parent in child.parents]
            self._attach(child, list(dict.fromkeys(parents)))
        if (choice := thought.choice) and proposal in choice.proposals:
            left = tuple(p for p in choice.proposals if p is not proposal)
            thought.choice = replace(choice, proposals=left) if left else None
        line = self.lines[thought.branch]
        line.turns = [turn for turn in line.turns if turn is not proposal]

    # Picks and scores

    def _pick_parent(self, event: ev.Wording, parents: list[Node]) -> None:
        if event.picks and isinstance(parent := parents[0], Proposal):
            self._choose(parent.thought, (parent,), event, "", event.seen)

    def _choose(
        self,
        question: Thought,
        picks: tuple[Proposal, ...],
        act: ev.Act,
        reason: str,
        seen: ev.Sight | None,
        moves: bool = False,
    ) -> None:
        before, among = question.choice, tuple(question.proposals)
        seen = question.sight if seen is None else completed(seen, question.sight)
        question.choice = Choice(question, among, picks, act.author, act.via, reason, seen)
        first = question.choice.start
        question.choices += (question.choice,)
        self.undecided.pop(question, None)
        self.last_decided = question
        if question.choice.by_person:
            self.unheard.append(question.choice)
            self.steered = True
        if before is None or moves:
            for waiting in _moved_under(before.start) if before else waiting_for(question):
                self._attach(waiting, [first])
                self._settle(waiting)
        if before and before.start is not first:
            line = self.lines[question.branch]
            line.turns = [turn for turn in line.turns if turn.thought is not question]
            via = next((n for n in path_up(line.tip) if n.thought is question), None)
            if via is not first:
                line.turns.append(first)

    def _offer(self, event: ev.Offered) -> None:
        thought = self.thoughts[event.thought]
        added = [
            Proposal(thought, index, text, event.author, added=event.via)
            for index, text in enumerate(event.proposals, len(thought.proposals))
        ]
        thought.proposals += added
        _label(thought)
        if event.picks:
            self._choose(thought, (added[0],), event, event.reason, event.seen)
        elif thought.undecided:
            self.undecided[thought] = None

    def _score(self, event: ev.Scored) -> None:
        thought = self.thoughts[event.thought]
        thought.lower_is_better, thought.scored_by = event.lower, event.by
        thought.criteria = event.criteria
        marks = {mark.proposal: mark for mark in event.marks}
        for proposal in thought.proposals:
            mark = marks.get(proposal.ref) or ev.Mark(proposal.ref)
            proposal.score, proposal.evidence = mark.score, mark.evidence
            proposal.error, proposal.numbers = mark.error, mark.values
            proposal.visits = mark.visits


def waiting_for(question: Thought) -> list[Thought]:
    """The thoughts written while this question's delegation was open."""
    return [
        child
        for asker in (question, *question.handed_on_by)
        if asker.wording.action == "delegate"
        for child in asker.children
        if child.branch == question.branch
        and child.parents == [asker]
        and child.stands_for is not question
        and (asker is question or not any(node is child for node in path_up(question)))
    ]


def _moved_under(start: Node) -> list[Thought]:
    """The thoughts that waited for the pick of this, and were not written for it."""
    if isinstance(start, Thought):
        return waiting_for(start)
    return [child for child in start.children if child.wording.parents[0].isdigit()]


def _label(question: Thought) -> None:
    labels = labels_of([proposal.text for proposal in question.proposals])
    pairs = list(zip(question.proposals, labels, strict=True))
    if choice := question.choice:
        seen = relabelled(choice.seen, {proposal.label: label for proposal, label in pairs})
        question.choice = choice if seen == choice.seen else replace(choice, seen=seen)
    for proposal, label in pairs:
        proposal.label = label


def _number(thought: Thought) -> int:
    return thought.number
