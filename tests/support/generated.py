"""Random sessions, built through the public interface."""

import random
from contextlib import suppress

from st_notebook import Session, ThinkError

from .stories import AWKWARD

TEXTS = ["Plain.", "Two\nlines", "A list:\n- one\n- two", "What if not?", *AWKWARD]
OPTIONS = ["Red: warm", "Blue: cold", "Green", "Red: again", "Two\nlines", "it's $5?"]


def random_step(session, dice):
    """Takes a step of any kind, which may well be refused."""
    refs = [row["ref"] for row in session.to_records()] or ["1"]
    proposals = [ref for ref in refs if not ref.isdigit()] or ["1a"]
    number = int(dice.choice([ref for ref in refs if ref.isdigit()]))
    lines = ["main", "a", "b", "two words"]
    text, listed = dice.choice(TEXTS), dice.sample(OPTIONS, dice.randint(1, 6))
    maybe = {
        "name": dice.choice("xyz"),
        "layer": dice.randint(1, 4),
        "confidence": 0.9,
        "pick": dice.choice(proposals),
        "branch": dice.choice(lines),
        "origin": dice.choice(refs),
        "strategy": dice.choice(["parallel", "sequential", "converge"]),
        "revise": number,
    }
    options = {key: value for key, value in maybe.items() if dice.random() < 0.15}
    call = {"thought": text, "thoughtNumber": dice.choice([None, number + 1])}
    steps = [
        lambda: session.think(text, **options),
        lambda: session.think(text, **options | {"name": maybe["name"]}),
        lambda: session.explore(text, listed, **options),
        lambda: session.delegate(text, dice.choice([listed, []]), **options),
        lambda: session.branch(text, maybe["branch"], origin=maybe["origin"]),
        lambda: session.merge(text, dice.sample(lines, dice.randint(0, 2)), **options),
        lambda: session.revise(text, number),
        lambda: session.done(text, **options),
        lambda: session.pick(*dice.choices(proposals, k=dice.choice([1, 1, 2])), reason=text),
        lambda: session.pick(proposals[-1]),
        lambda: session.score(lambda proposal: len(proposal.text), number),
        lambda: session.call(call | {"branchId": maybe["branch"], "branchFromThought": number}),
        lambda: session.call(call | {"proposals": listed, "selectProposal": maybe["pick"]}),
        session.undo,
    ]
    dice.choice(steps)()


def random_session(seed, steps=25):
    session, dice = Session(f"Seed {seed}"), random.Random(seed)
    for _ in range(steps):
        with suppress(ThinkError):
            random_step(session, dice)
    assert len(session.thoughts) > 1, "Nearly every step was refused, so this would test nothing."
    return session
