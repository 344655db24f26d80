"""Swapping the reference server for ours changes none of its reply fields."""

import json
import random
import subprocess
from pathlib import Path

import pytest

from ..support import COMMAND, JS
from ..support.generated import random_session
from ..support.peers import DELEGATION, FIVE, ours, over_http, reference


def rule_keeping_chain(seed):
    dice = random.Random(seed)
    length, origins, calls = dice.randint(1, 12), {}, []
    finishes = dice.random() < 0.75
    for number in range(1, length + 1):
        call = {
            "thought": f"Step {number} of chain {seed}",
            "thoughtNumber": number,
            "totalThoughts": dice.randint(1, 12),
            "nextThoughtNeeded": not (finishes and number == length),
        }
        kind = dice.choice(["plain", "branch", "revise", "more"]) if number > 1 else "plain"
        if kind == "branch":
            name = dice.choice(["alt", "plan b", "缓存", "Z"])
            origin = origins.setdefault(name, dice.randint(1, number - 1))
            call |= {"branchId": name, "branchFromThought": origin}
        elif kind == "revise":
            call |= {"isRevision": True, "revisesThought": dice.randint(1, number - 1)}
        elif kind == "more":
            call |= {"needsMoreThoughts": True, "isRevision": False}
        calls.append(call)
    return calls


def five(reply):
    return {key: reply[key] for key in FIVE}


def run_node(node, script, *arguments, **options):
    program = [node, JS / "tests" / script, *arguments]
    return json.loads(subprocess.check_output(program, text=True, timeout=120, **options))


def test_300_chains_on_one_server_match_a_fresh_reference_each(node):
    chains = [rule_keeping_chain(seed) for seed in range(300)]
    expected = run_node(node, "references.mjs", input=json.dumps(chains))
    with ours("--strict") as peer:
        replies = [[peer.call(call) for call in chain] for chain in chains]
    assert [[five(reply) for reply in chain] for chain in replies] == expected
    assert not any("warnings" in reply for chain in replies for reply in chain)
    assert len({chain[-1]["sessionId"] for chain in replies}) == 300
    assert sum(len(chain[-1]["branches"]) > 1 for chain in replies) > 30


@pytest.mark.parametrize("seed", [0, 2, 5])
def test_a_chain_matches_the_reference_over_stdio(node, seed):
    with ours() as peer, reference(node) as theirs:
        for call in rule_keeping_chain(seed):
            assert five(peer.call(call)) == theirs.call(call)


def test_the_reference_accepts_exported_calls(node):
    with reference(node) as theirs:
        for seed in range(20):
            session = random_session(seed)
            session.export("calls.jsonl", force=True)
            lines = Path("calls.jsonl").read_text("utf-8").split("\n")[:-1]
            numbers = [theirs.call(json.loads(line))["thoughtNumber"] for line in lines]
            assert numbers == list(range(1, len(session.thoughts) + 1))


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_typescript_client_works(node, transport):
    calls = json.dumps([DELEGATION, {"thought": " "}, {"thought": "So.", "selectProposal": "1b"}])
    if transport == "stdio":
        said = run_node(node, "client.mjs", calls, *COMMAND, "serve")
    else:
        with over_http() as address:
            said = run_node(node, "client.mjs", calls, *address)
    asked, refused, picked = said["results"]
    assert said["tools"] == ["sequentialthinking", "await_decision"]
    assert asked["structuredContent"]["decision"]["status"] == "unattended"
    assert refused["isError"]
    assert picked["structuredContent"]["thoughtHistoryLength"] == 2
