"""From a task to its prompt. All is read from the tree here, so that asking needs no lock."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from ..engine.context import visible_from
from ..engine.events import Window
from ..engine.findings import DEFAULT_COUNT
from ..engine.nodes import Node, Proposal, Thought
from ..engine.runs.code import code_in, fault_in, words_before_code
from ..engine.runs.plans import Planner, Task
from ..engine.runs.results import has_run, name_of, output_of, subject_of
from ..engine.text import cut, summary
from .situation import option_text, situation
from .spec import MODES, ParsedReply, Prompt, RequestSpec, UnusableError, listed

_LONGEST_STREAK = 3  # plain steps in a row, after which a free run is asked to conclude
_OUTPUT_ROOM = 600  # characters


@dataclass(frozen=True, slots=True)
class Prompter:
    planner: Planner
    window: Window
    variables: Mapping[str, object]
    hint: str
    is_last_step: bool

    def prompt(self, task: Task, keep: int) -> Prompt:
        tree, root = self.planner.tree, self.planner.root
        node = tree.node(task.at)
        if task.kind in ("test", "repair", "findings"):
            return self._of_results() if task.kind == "findings" else self._of_a_test(task, node)
        others = [tree.node(ref).thought for ref in task.others]
        spec = self._spec(task, node, keep)
        # A vote is independent, so it must not see the others even through the widest window.
        window = "normal" if task.kind == "vote" and self.window == "expanded" else self.window
        seen, notes = situation(tree, root, node, others, window, self.variables)
        parts = [seen]
        if task.kind == "vote":
            parts.append(listed("Options", [option_text(p) for p in root.question.proposals]))
        if task.kind == "challenge":
            text = option_text(node) if isinstance(node, Proposal) else node.text
            parts.append(f"Challenge this: {cut(text, 8000)}")
        elif isinstance(node, Proposal):
            parts.append(f"Go deeper into: {cut(node.text, 8000)}")
        parts.append(listed("Options already listed", [cut(text, 200) for text in spec.known]))
        parts.append(self.hint and f"Bear in mind: {self.hint}")
        about = summary(node.label, 40) if isinstance(node, Proposal) else ""
        return Prompt("\n\n".join(filter(None, parts)), spec, about, notes, option=_option(node))

    def _of_a_test(self, task: Task, node: Node) -> Prompt:
        """Tests are independent, so none is shown another. A repair is shown what it mends."""
        planner, failed = self.planner, node.thought if task.kind == "repair" else None
        subject = subject_of(failed) if failed else node
        start = planner.root if planner.plan.name == "investigate" else subject.thought
        seen, notes = situation(planner.tree, start, start, (), self.window, self.variables)
        text = cut(subject.text, 8000)
        parts = [
            seen,
            f"A method to try, if it suits: {text}" if planner.are_ways else f"Test this: {text}",
        ]
        parts.append(self.hint and f"Bear in mind: {self.hint}")
        if failed and failed.test:
            parts += [f"This failed:\n{failed.text.removeprefix(words_before_code(failed.text))}"]
            parts.append(f"{failed.test.problem}\nMend it.")
        given = tuple(filter(str.isidentifier, self.variables))
        spec = RequestSpec(task.kind, given=given, is_a_way=planner.are_ways)
        about, check = summary(name_of(subject), 40), partial(_check_a_test, spec)
        return Prompt("\n\n".join(filter(None, parts)), spec, about, notes, check, _option(subject))

    def _of_results(self) -> Prompt:
        """It is not shown the data again, so it has only the results to go by."""
        planner, root = self.planner, self.planner.root
        seen, notes = situation(planner.tree, root, root, (), self.window, {})
        results = tuple(map(_result, planner.tests))
        parts = [seen, listed("Results", [*results])]
        return Prompt(
            "\n\n".join(parts),
            RequestSpec("findings", is_a_way=planner.are_ways),
            notes=(*notes, *results),
        )

    def _spec(self, task: Task, node: Node, keep: int) -> RequestSpec:
        planner = self.planner
        spec = RequestSpec(task.kind, count=planner.root.wording.count or DEFAULT_COUNT)
        if task.kind == "leads":
            return replace(spec, is_a_way=planner.are_ways)
        if task.kind == "conclusion":
            return replace(spec, question=cut(planner.root.text, 1000))
        if task.kind == "offer":
            return replace(spec, known=tuple(p.text for p in node.thought.proposals))
        if task.kind == "choice":
            questions = (planner.tree.node(ref).thought for ref in task.others)
            options = tuple(
                (p.ref, p.label, option_text(p)) for q in questions for p in q.proposals
            )
            return replace(spec, count=min(keep, len(options)), options=options)
        return self._step(spec, node) if task.kind == "step" else spec

    def _step(self, spec: RequestSpec, node: Node) -> RequestSpec:
        """Offers only the modes and targets that keep the rules from here."""
        planner, thought = self.planner, node.thought
        seen = visible_from(planner.tree, thought, "normal")
        barred = {"merge": not planner.open_lines, "done": planner.must_merge}
        if isinstance(node, Proposal):
            barred |= dict.fromkeys(("branch", "revise", "merge"), True)
        modes = tuple(mode for mode in MODES if not barred.get(mode))
        streak = min(thought.streak, len(planner.own))
        can_end = "done" in modes or "merge" in modes
        return replace(
            spec,
            modes=modes,
            about=tuple(other.ref for other in seen if other.branch == thought.branch),
            is_overdue=can_end and (self.is_last_step or streak >= _LONGEST_STREAK),
        )


def _option(node: Node) -> str:
    return node.text if isinstance(node, Proposal) else ""


def _result(test: Thought) -> str:
    subject, output = summary(subject_of(test).text, 120), output_of(test)[-_OUTPUT_ROOM:]
    if not (test.test and has_run(test)):
        return f"{subject}\n  Its code failed, so it shows nothing."
    if test.test.holds is False:  # a small model would repeat the bare claim as its answer
        return f"REFUTED. It is false that: {subject}\n  Output: {output}"
    return f"{subject}\n  {'SUPPORTED. ' * bool(test.test.holds)}Output: {output}"


def _check_a_test(spec: RequestSpec, reply: ParsedReply) -> None:
    """With no data, there may be nothing to judge by."""
    needs_a_verdict = bool(spec.given) and not spec.is_a_way
    if fault := (code := code_in(reply.text)) and fault_in(code, spec.given, needs_a_verdict):
        raise UnusableError(fault)
