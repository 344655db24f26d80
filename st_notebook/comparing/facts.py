"""All that a record says of one thought or option, as named lines of text.

Two records are the same just when these are, so anything that a record shows belongs here. Numbers
of thoughts don't, since one inserted cell shifts them all, and nor do authors.
"""

from ..engine.identity import digest
from ..engine.nodes import Node, Proposal, Thought
from ..engine.text import summary
from ..engine.tree import Tree
from ..files.account import picked_earlier

Facts = dict[str, str]


def key_of(option: Proposal) -> str:
    return option.label.casefold()


def name_of(node: Node) -> str:
    return summary(node.label if isinstance(node, Proposal) else node.text, 60)


def of_thought(thought: Thought) -> Facts:
    """But for its wording, its options and its pick."""
    wording, claim, choice = thought.wording, thought.claim, thought.choice
    lower = [criterion.name for criterion in thought.criteria if criterion.lower]
    if thought.lower_is_better:
        lower.append("score")
    facts = {
        "Kind": " ".join(filter(None, [wording.action, wording.done_reason])),
        "Name": thought.name,
        "Branch": thought.branch,
        "Strategy": wording.strategy,
        "Layer": wording.layer,
        "Confidence": None if thought.confidence is None else repr(float(thought.confidence)),
        "State": thought.state if thought.state in ("revised", "stale") else None,
        "Verdict": thought.verdict,
        "Lower is better": ", ".join(lower),
        "Scored by": thought.scored_by,
        "Picked earlier": choice and picked_earlier(thought),
    }
    if claim:
        seen = "".join(f"; {name} = {value}" for name, value in claim.values)
        facts["Claim"] = (
            f"{'holds' if claim.holds else 'fails'}{claim.test and ': '}{claim.test}{seen}"
        )
    for item in wording.evidence:
        name = f"Evidence {item.name}"
        if item.kind == "image":
            facts[name] = f"a figure ({digest(item.text)[:6]})"
        elif item.kind == "text":
            facts[name] = item.text or "empty"
        else:
            facts[name] = f"{' by '.join(map(str, item.shape))}: {', '.join(item.columns)}"
            facts |= {f"{name}, row {at}": ", ".join(row) for at, row in enumerate(item.rows, 1)}
    return {name: str(value) for name, value in facts.items() if value}


def of_option(option: Proposal) -> Facts:
    numbers = {"score": option.score} | {f"column {k}": v for k, v in option.values.items()}
    facts = {
        "text": option.text if option.text.strip() != option.label else "",
        **{name: repr(float(value)) for name, value in numbers.items() if value is not None},
        "evidence": option.evidence or option.error,
        "verdict": option.verdict,
    }
    return {name: value for name, value in facts.items() if value}


def links_of(thought: Thought) -> dict[str, list[Node]]:
    return {
        "Follows": thought.parents,
        "Revises": [thought.revises] if thought.revises else [],
        "Supports": [node for node, supports in thought.judged if supports],
        "Refutes": [node for node, supports in thought.judged if not supports],
    }


def fingerprint(tree: Tree) -> str:
    """The same for two trees only if a reader would find no difference."""
    said: list[object] = []
    for thought in tree.thoughts.values():
        links = {name: [node.ref for node in nodes] for name, nodes in links_of(thought).items()}
        said += [
            thought.text,
            of_thought(thought),
            links,
            (choice := thought.choice) and (choice.reason, choice.outdated),
            [pick.ref for pick in thought.picks],
        ]
        said += [(p.label, p.state, of_option(p)) for p in thought.proposals]
    return digest(*map(repr, said))
