"""Finds the test that a person means, and puts its result on it."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from .. import events as ev
from ..errors import ThinkError
from ..identity import digest
from ..nodes import Thought, with_descendants
from ..refs import find_node
from ..steps import Try
from ..tree import Tree
from .code import code_digest, code_in
from .results import digest_of_results, subject_of

OLD_RESULTS = "The tests' results have changed since the model concluded."


def digest_of_test(test: Thought) -> str:
    return code_digest(code_in(test.text))


def is_untried(thought: Thought) -> bool:
    return thought.test == ev.TestResult() and thought.state != "revised"


def awaiting(untried: Sequence[Thought]) -> str:
    refs = ", ".join(test.ref for test in untried)
    tests = f"tests in thoughts {refs}" if untried[1:] else f"test in thought {refs}"
    return f"Paused for you to read the {tests}."


def test_at(tree: Tree, ref: str) -> Thought:
    """That thought or, for a hypothesis, its latest test."""
    node = find_node(tree, ref)
    if isinstance(node, Thought) and node.test:
        test = node
    else:
        tests = (t for t in reversed(tree.thoughts.values()) if t.test and subject_of(t) is node)
        if (test := next(tests, node.thought)).test is None:
            raise ThinkError(f"{node.ref} has no test to try. Ask for one: %think test {node.ref}")
    if not code_in(test.text):
        raise ThinkError(f"Thought {test.ref} holds no code. Ask again: %think retry {test.ref}")
    return test


def check_approval(test: Thought, saw: str) -> None:
    if (now := digest_of_test(test)) != saw:
        raise ThinkError(
            f"Thought {test.ref} holds other code than was approved, so that was not run. "
            f"Read it. To approve it, write: %think try {test.ref} --saw {now}"
        )


def plan_behind(tree: Tree, test: Thought) -> ev.Plan | None:
    """That of the run which tries it, and mends it. It names the variables."""
    root = tree.thoughts.get(test.wording.run or test.number)
    return root.plan if root else None


def plan_try(tree: Tree, step: Try) -> tuple[int, list[ev.Event]]:
    if step.ref is not None:
        check_approval(test := test_at(tree, step.ref), step.saw)
    else:
        untried = (
            t
            for t in tree.thoughts.values()
            if is_untried(t) and getattr(plan_behind(tree, t), "topic", "") == step.topic
        )
        if (found := next((t for t in untried if digest_of_test(t) == step.saw), None)) is None:
            raise ThinkError("The test that it ran is no longer on the page.")
        test = found
    output = ev.Evidence(name="output", kind="text", text=step.output, key=digest(step.output))
    subject, holds = (subject_of(test).ref,), step.result.holds
    changes: dict[str, Any] = {
        "test": step.result,
        "evidence": (output,) if step.output else (),
        "supports": subject if holds else (),
        "refutes": subject if holds is False else (),
    }
    kept = {field.name: getattr(test.wording, field.name) for field in fields(ev.Wording)}
    if (edit := ev.Edited(**kept | changes, exact=True)) == ev.Edited(**kept, exact=True):
        return test.number, []
    after = Thought(edit, test.number, test.branch)
    is_news = digest_of_results([test]) != digest_of_results([after])
    drawn = (t for t in with_descendants(test) if is_news and t.wording.run and t.mode == "done")
    flags = [
        ev.Flagged(thought=number, caveat="old-results", message=OLD_RESULTS, author="")
        for number in sorted(thought.number for thought in drawn)
    ]
    return test.number, [edit, *flags]
