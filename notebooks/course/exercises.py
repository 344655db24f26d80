"""Each lesson's exercise: what it looks for in your tree, and what to try if that is missing."""

from itertools import pairwise
from typing import Any

from st_notebook import Session, current

from . import game24

Goal = tuple[object, str, str]  # whether it is met, what it is, and the advice


def _report(*goals: Goal) -> None:
    for met, goal, advice in goals:
        print(f"✓ {goal}" if met else f"✗ {goal}. {advice}")
    left = sum(not met for met, _, _ in goals)
    print(f"\n{left} to go. Change your cells, and check again." if left else "\nAll done.")


def _records(session: Session, **wanted: object) -> list[dict[str, Any]]:
    return [row for row in session.to_records() if wanted.items() <= row.items()]


def _merged(session: Session, advice: str) -> Goal:
    return any(len(t.parents) > 1 for t in session.thoughts), "A merge", advice


def _finished(session: Session, advice: str = "End with --done --confidence 0.8.") -> Goal:
    done = [t for t in session.thoughts[-1:] if t.mode == "done" and t.confidence is not None]
    return done, "A conclusion, with a confidence", advice


def first_tree() -> None:
    session = current()
    figures = session.stats()
    _report(
        (figures["branch_thoughts"], "A branch", "Try another explanation: --branch ID --from 1."),
        (figures["revision_thoughts"], "A revision", "Correct a thought: --revise 2."),
        _merged(session, "Weigh your lines against each other with --merge."),
        _finished(session),
    )


def wide_before_deep() -> None:
    session = current()
    questions = [thought for thought in session.thoughts if thought.proposals]
    narrow = ", ".join(question.ref for question in questions if len(question.proposals) < 3)
    choices = [question.choice for question in questions]
    _report(
        (
            len({question.layer for question in questions}) >= 2,
            "Options on two layers",
            "Pick an option, then --delegate again under it.",
        ),
        (
            questions and not narrow,
            "Three or more options each time",
            f"Widen thought {narrow}." if narrow else "List some under --delegate.",
        ),
        (
            choices and all(choice and choice.reason for choice in choices),
            "A pick and a reason each time",
            "Type the reason before you click, or use %think pick REF --reason TEXT.",
        ),
        _finished(session),
    )


def let_the_data_choose() -> None:
    session = current()
    scored = next((t for t in reversed(session.thoughts) if t.ranked()), None)
    ranked, choice = (scored.ranked(), scored.choice) if scored else ([], None)
    best = choice and choice.proposals[0].score == ranked[0].score
    _report(
        (len(ranked) >= 3, "Three scored options", "Add methods, list them, and score again."),
        (scored and scored.lower_is_better, "Less error counts as better", "Score with --lower."),
        (
            choice and not choice.outdated and (best or choice.reason),
            "A pick that the scores support",
            "Pick the best after scoring, or give your reason for another.",
        ),
        _finished(session),
    )


def game_of_24() -> None:
    states = game24.played(current())
    turns = pairwise(states)
    lost = next((before for before, after in turns if not game24.solvable(after)), None)
    _report(
        (len(states[-1]) == 1, "Three moves", "Click a move, and the next ones appear."),
        (
            lost is None,
            "24 stays within reach",
            f"Your move from {game24.written(lost or ())} is a dead end. Change that pick.",
        ),
    )


def connected_model() -> None:
    session = current()
    kept = max((len(thought.picks) for thought in session.thoughts), default=0)
    _report(
        (session.stats()["model_requests"], "The model has worked", "Add --auto to the question."),
        (kept >= 2, "Two options kept", "Connect the model with --chooser saving --keep 2."),
        _merged(session, "Add --strategy converge to the question."),
        _finished(session, "The model concludes once every pick is made."),
    )


def steer_an_agent(session: Session) -> None:
    findings = " ".join(f"Thought {f.thought}: {f.message}" for f in session.check())
    _report(
        (len(_records(session, kind="proposal")) >= 3, "Three options", 'Send "proposals".'),
        (_records(session, state="picked"), "A pick", 'Send "selectProposal": "1a".'),
        (session.stats()["branch_thoughts"], "A branch", 'Send "continuationMode": "branch".'),
        _finished(session, 'End with "continuationMode": "done" and a "confidence".'),
        (not findings, "No findings", findings),
    )
