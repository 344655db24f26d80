"""Turns a `sequentialthinking` call into an event, judging it by the workflow's rules."""

from typing import Any

from .. import events as ev
from ..errors import ThinkError, quoted
from ..findings import refuse, strategy_breaches
from ..nodes import Node, Proposal, Thought
from ..placement import Placer, Spot
from ..refs import find, find_line, find_proposal
from ..text import summary
from ..tree import PLAIN_REF, Tree
from .arguments import REQUIRED_BY_WORKFLOW, ToolCall
from .replies import caller_ref


def next_stated(tree: Tree) -> int:
    return tree.newest.stated + 1 if tree.newest else 1


def action_of(given: dict[str, Any]) -> ev.Action | None:
    mode = given.get("continuationMode")
    if mode == "done" or (mode is None and given.get("nextThoughtNeeded") is False):
        return "done"
    if mode == "delegate" or given.get("delegateToNextLayer"):
        return "delegate"
    return "explore" if mode == "explore" or "proposals" in given else None


class Judge:
    """Places one call as sensibly as it can, noting each rule broken on the way."""

    def __init__(self, tree: Tree, call: ToolCall) -> None:
        self._tree = tree
        self._call = call
        self._given = call.given
        self._placer = Placer(tree)
        self._number: int = call.given.get("thoughtNumber") or next_stated(tree)
        self._breaches: list[ev.Breach] = []

    def plan(
        self, author: str, strict: bool, run: int | None = None, cell: str | None = None
    ) -> ev.Wrote:
        tree, given = self._tree, self._given
        self._judge_sequence(strict)
        pick = self._pick()
        revises = self._revision()
        spot = self._place(pick, revises)
        action = action_of(given)
        breaches = (*self._breaches, *strategy_breaches(tree, spot, action))
        refuse(breaches, strict)
        question = None
        if action == "delegate" and "proposals" not in given:
            question = self._placer.open_question(spot.line, pick)
            if question is None:
                message = "There is nothing to choose from. Send proposals when you delegate."
                self._call.warnings.append(ev.Breach("nothing-to-delegate", message))
        number = tree.last_number + 1
        forks = spot.placement == "branch" or "proposals" in given
        return ev.Wrote(
            number=number,
            text=self._call.text,
            author=author,
            via="model" if run else "tool",
            parents=tuple([parent.ref for parent in spot.parents]),
            line=spot.line,
            placement=spot.placement,
            action=action,
            proposals=given.get("proposals", ()),
            count=given.get("exploreCount"),
            stands_for=question.number if question else None,
            picks=pick is not None and spot.parents[0] is pick and pick.state != "picked",
            revises=revises.number if revises else None,
            layer=given.get("layer"),
            confidence=given.get("confidence"),
            done_reason=given.get("doneReason", "complete") if action == "done" else None,
            strategy=given.get("branchStrategy") if forks else None,
            run=run,
            cell=cell,
            stated=None if self._number == number else self._number,
            estimate=max(given.get("totalThoughts", tree.estimate), self._number),
            needs_more=given.get("needsMoreThoughts", False),
            breaches=breaches,
        )

    def _breach(self, code: str, message: str) -> None:
        self._breaches.append(ev.Breach(code, message))

    def _judge_sequence(self, strict: bool) -> None:
        missing = strict and [name for name in REQUIRED_BY_WORKFLOW if name not in self._given]
        if missing and self._call.classic:
            self._breach("missing-field", f"Send {', '.join(missing)} with every call.")
        if self._number != (expected := next_stated(self._tree)):
            self._breach(
                "counter",
                f"thoughtNumber should be {expected}, not {self._number}: "
                "add one on every call, branches and revisions included.",
            )
        newest = self._tree.newest
        ended = newest and newest.wording.done_reason in ("complete", "sufficient")
        if newest and ended and not self._tree.steered:
            self._breach(
                "after-done",
                f"Thought {newest.stated} ended this chain. Finish only on the last step, "
                "and start a new task at thoughtNumber 1.",
            )

    def _lookup(self, argument: str) -> Node | None:
        """The node that an argument names, by the caller's own numbers."""
        ref: str = self._given[argument]
        try:
            if match := PLAIN_REF.fullmatch(ref.lower()):
                thought = self._tree.stated.get(int(match[1]))
                if thought is None:
                    raise ThinkError(f"There is no thought {match[1]}; name an earlier one.")
                ref = thought.ref + match[2]
            return (find_proposal if argument == "selectProposal" else find)(self._tree, ref)
        except ThinkError as error:
            self._breach("bad-reference", f"{argument}: {error}")
            return None

    def _names_another(self, argument: str) -> bool:
        return self._given.get(argument) not in (None, str(self._number))

    def _pick(self) -> Proposal | None:
        pick = self._lookup("selectProposal") if "selectProposal" in self._given else None
        if not isinstance(pick, Proposal):
            return None
        choice = pick.thought.choice
        if choice and choice.by_person and choice.proposals and pick not in choice.proposals:
            chosen = choice.proposals[0]
            ref = caller_ref(self._tree, chosen)
            raise ThinkError(
                f"A person picked {ref} ({summary(chosen.label, 40)}), and that stands. "
                f'Think on from there, with selectProposal "{ref}" or without it.'
            )
        return pick

    def _revision(self) -> Thought | None:
        flag = self._given.get("isRevision")
        if flag is False or (flag is None and not self._names_another("revisesThought")):
            return None
        # A caller who repeats a number and says that it revises it means the earlier one.
        repeated = "revisesThought" in self._given and self._number in self._tree.stated
        if not (self._names_another("revisesThought") or repeated):
            self._breach("revision-fields", "With isRevision, name an earlier revisesThought.")
            return None
        if flag is None:
            self._breach("revision-fields", "With revisesThought, also send isRevision: true.")
            return None
        target = self._lookup("revisesThought")
        return target.thought if target else None

    def _place(self, pick: Proposal | None, revises: Thought | None) -> Spot:
        given = self._given
        mode = given.get("continuationMode")
        if (mode == "merge" or "mergeBranches" in given) and (spot := self._merge()):
            if pick:
                self._breach("bad-reference", "selectProposal: a merge can't pick. Pick first.")
            return spot
        if mode == "branch" or "branchId" in given or self._names_another("branchFromThought"):
            if revises:
                self._breach("branch-and-revision", "Branch or revise, but not both in one call.")
            if self._tree.root:
                return self._branch(pick)
            self._breach("bad-reference", "The first thought has nothing to branch from.")
        anchor = pick.thought if pick else revises
        return self._placer.on_line(anchor.branch if anchor else ev.MAIN, pick)

    def _merge(self) -> Spot | None:
        try:
            names = self._given.get("mergeBranches", ())
            return self._placer.merge([find_line(self._tree, name) for name in names])
        except ThinkError as error:
            self._breach("bad-reference", f"mergeBranches: {error}")
            return None

    def _branch(self, pick: Proposal | None) -> Spot:
        name = self._given.get("branchId")
        known = self._tree.lines.get(name or "")
        has_origin = self._names_another("branchFromThought")
        origin = self._lookup("branchFromThought") if has_origin else None
        if known and known.origin and origin not in (None, known.origin, known.origin.thought):
            start = caller_ref(self._tree, known.origin)
            self._breach(
                "branch-fields",
                f"Branch {quoted(name)} starts at {start}. Send that origin, or a new branchId.",
            )
        defaults = self._given.get("continuationMode") == "branch" or pick is not None
        continuing = known is not None and not self._call.classic
        if not (defaults or continuing or (name and has_origin)):
            self._breach("branch-fields", "To branch, send both branchFromThought and branchId.")
        return self._placer.branch(name, origin, pick)
