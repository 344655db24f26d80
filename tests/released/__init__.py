"""What was written for an earlier release, or stored by one, keeps working.

These tests use public names only, and compare with what that release itself recorded. A failure
is a break for its users: mend the code, and leave the samples as they are.
"""

import json

from ..support import SAMPLES

RELEASED = SAMPLES / "released"


def recorded(name):
    return json.loads((RELEASED / name).read_text("utf-8"))


def cut_to(old, new):
    """`new` without the keys that were added since `old`, at any depth."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list):
        return [*map(cut_to, old, new), *new[len(old) :]]
    return new


def tree(session):
    """A session's records, with the picks, reasons and evidence that those leave out."""
    thoughts = session.thoughts
    return {
        "records": session.to_records(),
        "choices": [
            {
                "picks": [proposal.ref for proposal in choice.proposals],
                "reason": choice.reason,
                "author": choice.author,
                "outdated": choice.outdated,
            }
            for thought in thoughts
            if (choice := thought.choice)
        ],
        "evidence": [[p.ref, p.evidence] for t in thoughts for p in t.proposals if p.evidence],
    }
