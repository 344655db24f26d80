"""Figures about sessions."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from .events import MAIN
from .text import estimate_tokens
from .tree import Tree


@dataclass(slots=True)
class Totals:
    """The measures that add up over sessions, in the order they are shown."""

    conversations: int = 0
    conversations_using_tool: int = 0
    chains: int = 0
    thoughts: int = 0
    branch_thoughts: int = 0
    revision_thoughts: int = 0
    single_thought_chains: int = 0
    mean_chain_length: float = 0.0
    max_chain_length: int = 0
    interrupted_chains: int = 0
    failed_calls: int = 0
    proposals: int = 0
    picks: int = 0
    estimated_tokens: int = 0

    def add(self, tree: Tree, interrupted: bool = False) -> None:
        length = len(tree.thoughts)
        if not length:
            return
        self.chains += 1
        self.thoughts += length
        self.single_thought_chains += length == 1
        self.mean_chain_length = round(self.thoughts / self.chains, 2)
        self.max_chain_length = max(self.max_chain_length, length)
        self.interrupted_chains += interrupted
        for thought in tree.thoughts.values():
            revises = thought.revises is not None
            self.revision_thoughts += revises
            if thought.branch != MAIN:
                self.branch_thoughts += not revises or thought.wording.placement == "branch"
            self.estimated_tokens += estimate_tokens(thought.text)
            if thought.proposals:
                self.proposals += len(thought.proposals)
                self.picks += len(thought.picks)
                self.estimated_tokens += sum(estimate_tokens(p.text) for p in thought.proposals)


def session_figures(tree: Tree) -> dict[str, Any]:
    totals = Totals()
    totals.add(tree)
    shared = asdict(totals)
    thoughts: Counter[int] = Counter()
    width: Counter[int] = Counter()
    for thought in tree.thoughts.values():
        thoughts[thought.layer] += 1
        # A line that starts at a proposal develops an alternative that is already counted.
        new_road = thought.starts_line and thought.parents[0] is thought.parents[0].thought
        width[thought.layer] += len(thought.proposals) + new_road
    keys = ("thoughts", "branch_thoughts", "revision_thoughts", "proposals", "picks")
    return {key: shared[key] for key in keys} | {
        "alternatives": width.total(),
        "layers": [
            {"layer": layer, "thoughts": thoughts[layer], "alternatives": width[layer]}
            for layer in sorted(thoughts)
        ],
        "estimated_tokens": totals.estimated_tokens,
        "model_requests": tree.usage.requests,
        "model_prompt_tokens": tree.usage.prompt,
        "model_completion_tokens": tree.usage.completion,
        "model_tokens_estimated": tree.usage.estimated,
    }
