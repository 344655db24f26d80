"""References as people type them: 2, 2b, where, where.b, where.database.

An option of a search goes by its path, since how far a search got decides the numbers:
"START > STATE > STATE".
"""

import re
from contextlib import suppress

from .errors import RefError, ThinkError, completion, nearest, quoted, suggest
from .identity import folded
from .nodes import Line, Node, Proposal, Thought, path_up
from .text import label_of, letter_index, summary
from .tree import PLAIN_REF, Tree

Ref = str | int | Thought | Proposal
MISSING = "missing:"  # put before a reference that would otherwise come to mean something else
_LONGEST_LABEL = 200
_THEN = " > "
_LETTERS = re.compile("[a-z]{1,2}")


def as_text(ref: Ref) -> str:
    return ref.ref if isinstance(ref, Thought | Proposal) else str(ref).strip()


def spelling(node: Node) -> str:
    """The reference to a node that is least likely to shift: by name and label, where it can."""
    thought = node.thought
    head = thought.name or thought.ref
    if isinstance(node, Thought):
        return head
    if thought.is_searched and len(_labelled(thought, node.label)) == 1:
        return _path_to(node)
    label = node.label.lower() if node.label.isascii() else node.label
    if len(label) <= _LONGEST_LABEL and _labelled(thought, label) == [node]:
        return f"{head}.{label}"
    letter = node.ref.removeprefix(thought.ref)
    return f"{head}.{letter}" if thought.name and not _labelled(thought, letter) else node.ref


def find(tree: Tree, ref: Ref) -> Node:
    text = as_text(ref)
    if state := _along_a_search(tree, text):
        return state
    head, dot, tail = text.partition(".")
    if not (match := PLAIN_REF.fullmatch(head.removeprefix("#").lower())):
        thought = _named(tree, head)
    else:
        thought = _numbered(tree, int(match[1]))
        if match[2] and dot:
            raise RefError(f"{quoted(text)} names two proposals. Write {match[0]}.")
        if match[2]:
            return _lettered(thought.question, match[2]) or _no_proposal(thought, match[2])
    return option(thought, tail) if dot else thought


def _path_to(state: Proposal) -> str:
    labels = []
    for node in path_up(state):
        if isinstance(node, Proposal):
            labels.append(node.label)
        elif node.wording.via != "search":
            return _THEN.join([label_of(node.text), *reversed(labels)])
    return state.ref


def _along_a_search(tree: Tree, path: str) -> Proposal | None:
    """A label may itself hold " > ", so the path is matched against the tree, and not split."""
    rest = folded(path) + _THEN
    if rest.count(_THEN) < 2:
        return None
    for root in reversed(tree.thoughts.values()):
        start = folded(label_of(root.text)) + _THEN if root.is_searched else ""
        if start and root.wording.via != "search" and rest.startswith(start):
            todo = [(root, rest.removeprefix(start))]
            while todo:
                thought, left = todo.pop()
                todo += [(more, left) for more in thought.children if more.is_searched]
                for state in thought.proposals:
                    if left == (step := folded(state.label) + _THEN):
                        return state
                    if left.startswith(step):
                        todo += [(below, left.removeprefix(step)) for below in state.children]
            raise RefError(f"The search above has not come to {quoted(path.split(_THEN)[-1])}.")
    return None


def find_thought(tree: Tree, ref: Ref) -> Thought:
    node = find(tree, ref)
    if isinstance(node, Proposal):
        raise RefError(f"{node.ref} is a proposal. Name a thought, such as {node.thought.ref}.")
    return node


def find_question(tree: Tree, ref: Ref | None) -> Thought:
    """The thought whose proposals `ref` is about; by default, the latest that has any."""
    question = latest_question(tree) if ref is None else find(tree, ref).thought.question
    if question is None:
        raise RefError("No thought has proposals yet. Explore or delegate first.")
    if not question.proposals:
        other = latest_question(tree)
        hint = f"Thought {other.ref} does." if other else "Explore or delegate first."
        raise RefError(f"Thought {question.number} has no proposals. {hint}")
    return question


def find_proposal(tree: Tree, ref: Ref) -> Proposal:
    """A proposal by reference, or by its label or letter alone under the latest it can mean."""
    text = as_text(ref)
    if state := _along_a_search(tree, text):
        return state
    head = text.partition(".")[0]
    numbered = PLAIN_REF.fullmatch(head.removeprefix("#").lower())
    if not (numbered or head in tree.names or head.startswith(MISSING)):
        questions = (t for t in reversed(tree.thoughts.values()) if _labelled(t, text))
        latest = next((t for t in reversed(tree.undecided) if t.is_open), None) or latest_question(
            tree
        )
        if question := next(questions, None if "." in text else latest):
            return option(question, text)
    node = find(tree, text)
    if isinstance(node, Thought):
        question = find_question(tree, node)
        raise RefError(f"{text} is a thought. Pick one of its proposals: {listing(question)}.")
    return node


def find_node(tree: Tree, ref: Ref) -> Node:
    """A thought or a proposal. As in a pick, a proposal may go by its label alone."""
    try:
        return find(tree, ref)
    except ThinkError as error:
        with suppress(ThinkError):
            return find_proposal(tree, ref)
        raise error from None


def find_line(tree: Tree, name: str) -> Line:
    if name not in tree.lines:
        raise RefError(f"There is no branch {quoted(name)}. {suggest(name, tree.lines)}")
    return tree.lines[name]


def latest_question(tree: Tree) -> Thought | None:
    return next((t for t in reversed(tree.thoughts.values()) if t.proposals), None)


def listing(question: Thought) -> str:
    shown = [f"{p.ref} {summary(p.label, 24)}" for p in question.proposals[:7]]
    return ", ".join(shown) + (", …" if len(question.proposals) > 7 else "")


def option(thought: Thought, word: str) -> Proposal:
    """A thought's proposal by label, else by letter: in a list of languages, "c" is C."""
    question = thought.question
    matches = _labelled(question, word)
    if len(matches) > 1:
        refs = " or ".join(match.ref for match in matches)
        raise RefError(f"More than one proposal is labelled {quoted(word)}. Write {refs}.")
    if matches:
        return matches[0]
    return _lettered(question, word.lower()) or _no_proposal(thought, word)


def _labelled(question: Thought, word: str) -> list[Proposal]:
    spellings = {folded(text) for text in (word, word.strip("\"'“”"))}
    return [p for p in question.proposals if p.label.casefold() in spellings]


def _lettered(question: Thought, word: str) -> Proposal | None:
    if _LETTERS.fullmatch(word) and (index := letter_index(word)) < len(question.proposals):
        return question.proposals[index]
    return None


def _no_proposal(thought: Thought, word: str) -> Proposal:
    question = thought.question
    if not question.proposals:
        raise RefError(f"Thought {thought.number} has no proposals. Write {thought.number}.")
    labels = {summary(p.label, 40): p for p in question.proposals}
    near = nearest(word, labels) or (completion(word, labels) if len(word) > 2 else None)
    advice = (
        f"Did you mean {labels[near].ref} ({near})?" if near else f"It has {listing(question)}."
    )
    raise RefError(f"Thought {question.number} has no proposal {quoted(word)}. {advice}")


def _numbered(tree: Tree, number: int) -> Thought:
    if number in tree.thoughts:
        return tree.thoughts[number]
    if not tree.thoughts:
        raise RefError(f"There is no thought {number}: the session is empty.")
    closest = min(tree.thoughts, key=lambda other: abs(other - number))
    raise RefError(f"There is no thought {number} before this step. The nearest is {closest}.")


def _named(tree: Tree, name: str) -> Thought:
    if name in tree.names:
        return tree.names[name]
    if name.startswith(MISSING):
        was = name.removeprefix(MISSING)
        raise RefError(
            f"What {quoted(was)} referred to is no longer above this cell. Name another."
        )
    if name in tree.lines:
        advice = f"{name} is a branch, whose tip is {tree.lines[name].tip.number}."
    elif tree.names:
        advice = suggest(name, tree.names)
    else:
        advice = "No thought has a name yet; use a number, as in 2 or 2b."
    raise RefError(f"No thought is named {quoted(name)}. {advice}")
