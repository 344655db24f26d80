"""The plans, the choosers and the branch strategies. Sessions are strict, so no rule is broken."""

import asyncio
import itertools
import json
import random
import re
import threading
import time
from fractions import Fraction

import pandas as pd
import polars as pl
import pytest

from st_notebook import Model, Session, ThinkError
from st_notebook.engine.verdict import standing_conclusions
from st_notebook.render.outline import to_text
from st_notebook.render.view import view_of
from st_notebook.session.api import log_of

from ..support.chat import Says, kind_of, scripted
from ..support.stories import parents

QUESTION = "How do we halve the build time?"
STRATEGIES = ["parallel", "sequential", "converge"]


@pytest.fixture
def session():
    made = Session(strict=True)
    yield made
    assert [finding for finding in made.check() if finding.kind == "rule"] == []


def modes(session):
    return [thought.mode for thought in session.thoughts]


def picks(session):
    return [row["ref"] for row in session.to_records() if row["state"] == "picked"]


def test_layered_waits_for_each_pick_and_drills_into_it(session, chat):
    run = session.auto(QUESTION, Model("m", url=chat.url), variables={"minutes": [38, 41]})
    assert (run.state, len(chat.requests)) == ("waiting", 1)
    session.pick("2b", reason="cheapest")
    assert run.wait().state == "waiting"
    session.pick("3a")
    assert run.wait().state == "done"
    assert parents(session.to_records()) == {"1": [], "2": ["1"], "3": ["2b"], "4": ["3a"]}
    assert (session[4].mode, session[4].confidence, session[4].author) == ("done", None, "m")
    for seen in (
        QUESTION,
        session["2b"].text,
        "cheapest",
        session["3a"].text,
        "minutes = [38, 41]",
    ):
        assert seen in chat.prompts[-1]
    assert session["2a"].text not in chat.prompts[-1]
    assert run.tokens == 330


def test_a_changed_pick_sends_a_finished_run_down_the_other_road(session):
    run = session.auto(QUESTION, Model(function=scripted, chooser="model"), rounds=1)
    session.pick("2a")
    assert run.wait().state == "done"
    assert parents(session.to_records()) == {"1": [], "2": ["1"], "3": ["2c"], "4": ["2a"]}


def test_propose_only_fills_in_the_thought(session):
    run = session.auto(QUESTION, Model(function=scripted), plan="propose", count=5)
    assert (run.state, len(session.thoughts), len(session[1].proposals)) == ("waiting", 1, 5)
    session.pick("1e")
    assert (run.wait().state, len(session.thoughts)) == ("done", 1)


def test_a_stronger_model_chooses(session, chat):
    session.auto(QUESTION, Model("small", url=chat.url, chooser="model:large"), rounds=1)
    asked = [(request["model"], kind_of(request)) for request in chat.requests]
    assert asked == [("small", "proposals"), ("large", "choice"), ("small", "conclusion")]
    assert (picks(session), session[2].choice.author) == (["2c"], "large")


def test_a_function_scores_and_an_async_function_proposes(session):
    async def later(messages, schema):
        await asyncio.sleep(0)
        return json.dumps(scripted(messages, schema))

    model = Model(function=later, chooser=lambda proposal: proposal.ref.endswith("b"))
    assert session.auto(QUESTION, model, rounds=3).state == "done"
    assert picks(session) == ["2b", "3b", "4b"]
    assert [proposal.score for proposal in session[2].proposals] == [0, 1, 0]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_keep_3_under_each_strategy(session, chat, strategy):
    together = threading.Barrier(3, timeout=60)

    def slowly(request):
        if kind_of(request) == "thought":
            time.sleep(0.05) if strategy == "sequential" else together.wait()

    chat.before = slowly
    model = Model("m", url=chat.url, chooser="model", keep=3)
    assert session.auto(QUESTION, model, rounds=1, strategy=strategy).state == "done"
    assert chat.most_flying == (1 if strategy == "sequential" else 3)
    assert [parents(session.to_records())[ref] for ref in "345"] == [["2a"], ["2b"], ["2c"]]
    assert len({session[number].branch for number in (3, 4, 5)}) == 3
    assert (modes(session)[-2] == "merge") == (strategy == "converge")
    third = next(p for p in chat.prompts if f"Go deeper into: {session['2c'].text}" in p)
    assert (session["2a"].label in third) == (strategy == "sequential")


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("plan", ["layered", "free"])
def test_whatever_a_model_answers_the_run_keeps_the_rules(plan, strategy):
    seen = set()
    for seed in range(40):
        dice = random.Random(seed)

        def erratic(messages, schema, dice=dice):
            answer = scripted(messages, schema)
            for name, kind in schema["properties"].items():
                if "enum" in kind:
                    answer[name] = dice.choice(kind["enum"])
                elif name == "picks":
                    answer[name] = dice.sample(kind["items"]["enum"], kind["minItems"])
            return answer

        session, chooser = Session(strict=True), dice.choice(["human", "model"])
        model = Model(function=erratic, chooser=chooser, keep=dice.randint(1, 3), max_steps=12)
        run = session.auto(QUESTION, model, plan, dice.randint(1, 3), strategy=strategy)
        while run.wait().state == "waiting":
            question = session[run.message.rstrip(".").split()[-1]]
            session.pick(*(p.ref for p in dice.sample(question.proposals, dice.randint(1, 2))))
        assert run.state in ("done", "blocked"), (seed, run)
        assert modes(session)[-1] == "done"
        assert [finding for finding in session.check() if finding.kind == "rule"] == []
        seen |= set(modes(session))
        for _ in range(3):
            if questions := [thought for thought in session.thoughts if thought.proposals]:
                session.pick(*dice.sample(dice.choice(questions).proposals, dice.randint(1, 2)))
                run.wait()
                if dice.random() < 0.3:
                    session.undo()
            assert run.resume().wait().state != "failed", (seed, run)
    assert seen >= {"delegate", "branch", "done"}


@pytest.mark.parametrize("budget", [{"max_steps": 2}, {"max_tokens": 400}])
def test_a_spent_budget_blocks_and_resume_goes_on(session, chat, budget):
    run = session.auto(QUESTION, Model("m", url=chat.url, chooser="model", **budget))
    assert run.state == "blocked" and "budget" in session.thoughts[-1].text
    assert session.thoughts[-1].wording.done_reason == "blocked"
    assert run.resume().wait().state == "done"
    assert session.thoughts[-1].text.startswith("Scripted conclusion.")


def moves(numbers):
    for (i, a), (j, b) in itertools.permutations(enumerate(numbers), 2):
        rest = [n for at, n in enumerate(numbers) if at not in (i, j)]
        for result in (a + b, a - b, a * b, *([a / b] if b else [])):
            yield tuple(sorted([*rest, result]))


def solvable(numbers):
    return numbers == (24,) or any(map(solvable, moves(numbers)))


def left(text):
    return tuple(map(Fraction, text.split()))


@pytest.mark.parametrize("puzzle", ["4 5 6 10", "1 5 5 5", "3 3 8 8", "1 3 4 6", "3 5 7 7"])
def test_beam_search_with_an_exact_scorer_solves_game_of_24(session, puzzle):
    def generator(messages, schema):
        lines = dict(
            line.split(": ", 1) for line in messages[-1]["content"].split("\n") if ": " in line
        )
        state = lines.get("Go deeper into", lines["Question"])
        options = sorted({" ".join(map(str, move)) for move in moves(left(state))})
        return {"thought": state, "proposals": options, "confidence": 1}

    model = Model(function=generator, chooser=lambda move: solvable(left(move.text)), keep=2)
    assert session.auto(puzzle, model, rounds=3).state == "done"
    assert (session.thoughts[-1].parents[0].text == "24") == (puzzle != "3 5 7 7")


def test_going_back_to_an_earlier_pick_ends_on_that_pick(session):
    run = session.auto(QUESTION, Model(function=scripted, max_steps=2), rounds=1)
    for ref in ("2a", "2b", "2a"):
        session.pick(ref)
        assert run.wait().state == "done"
        sound = standing_conclusions(log_of(session).tree)
        assert ([thought.parents[0].ref for thought in sound], session.check()) == ([ref], [])
    assert modes(session).count("done") == 2


def test_the_model_sees_late_several_and_merged_picks_but_not_a_rival_beams(session):
    prompts = []

    def listening(messages, schema):
        prompts.append(messages[-1]["content"].partition("Thoughts so far")[0])
        return scripted(messages, schema)

    session.explore("Where?", ["Net", "Disk", "Lock"])
    session.think("Going on.")
    session.pick("1b", "1c")
    session.explore("When?", ["Day", "Night"], branch="side")
    session.pick("3b")
    session.merge("Both.", ["main", "side"])
    session.auto("So?", Model(function=listening, chooser="model", keep=2), rounds=1)
    assert "Picked so far:\n- Disk\n- Lock\n- Night" in prompts[0]
    assert [prompt.count("- Option") for prompt in prompts[2:4]] == [1, 1]


def test_a_step_needs_only_the_fields_that_its_mode_uses(session):
    answer = {"mode": "done", "thought": "Use </think> tags.", "confidence": 0.9}
    assert session.auto(QUESTION, Model(function=lambda *_: answer), "free").state == "done"
    assert session.thoughts[-1].text == answer["thought"]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda s: s.auto("Why?", scripted),
        lambda s: s.auto("Why?", Model(function=scripted), plan=None),
        lambda s: s.auto("Why?", Model(function=scripted, max_steps=1e3)),
        lambda s: s.think("Why?", merge=True),
        lambda s: s.revise("Why?", None),
    ],
)
def test_a_wrong_kind_of_argument_writes_nothing(session, mistake):
    with pytest.raises(ThinkError):
        mistake(session)
    assert session.thoughts == []


@pytest.mark.parametrize("options", [["Only"], ["Same", "same.", "Same"]])
def test_one_option_is_enough(session, options):
    asked = []

    def stubborn(messages, schema):
        asked.append(schema["title"])
        return {"thought": "So.", "proposals": options, "confidence": 1}

    run = session.auto(QUESTION, Model(function=stubborn, chooser="model"), rounds=1)
    assert (run.state, picks(session)) == ("done", ["2a"])
    assert asked == ["proposals", "proposals", "conclusion"]


def test_every_option_that_a_person_picks_is_followed(session, chat):
    run = session.auto(QUESTION, Model("m", url=chat.url), rounds=1)
    session.pick("2a")
    run.wait()
    session.pick("2a", "2c")
    assert run.wait().state == "done" and session["2c"].children
    assert session["2a"].text in chat.prompts[-1] and session["2c"].text in chat.prompts[-1]


def test_undoing_the_last_pick_takes_its_conclusion_too(session):
    run = session.auto(QUESTION, Model(function=scripted), rounds=1)
    session.pick("2a")
    run.wait()
    session.undo()
    assert (run.state, modes(session)) == ("waiting", ["continue", "delegate"])


@pytest.mark.parametrize(
    ("answers", "asked", "verdict", "share"),
    [
        ("7 7 7 9 9", 3, "Answer: 7\n\nOf 3 answers, 3 agreed.", 1),
        ("9 7 7 8 7 9 9", 5, "Answer: 7\n\nOf 5 answers, 3 agreed. The rest: ", 0.6),
        ("1 2 3 4 5 6 7 8", 7, "No answer won among 7", 1 / 7),
    ],
)
def test_a_vote_stops_as_soon_as_enough_agree(session, chat, answers, asked, verdict, share):
    chat.script = [Says(f"Worked out.\nAnswer: {answer}") for answer in answers.split()]
    session.auto(QUESTION, Model("m", url=chat.url, context="expanded"), "vote")
    *votes, last = session.thoughts[1:]
    assert len(chat.requests) == len({vote.branch for vote in votes}) == asked
    assert len(set(chat.prompts)) == 1
    assert verdict in last.text and (last.mode, last.confidence) == ("done", share)
    assert set(votes) <= set(last.parents)
    assert re.search(r"Answer: \d — Worked out", to_text(view_of(log_of(session).tree)))


def test_votes_do_not_agree_by_repeating_the_question(session, chat):
    chat.script = [Says(f"Answer: ${cost} in 30 days.") for cost in (10, 75, 20, 75, 75)]
    session.auto("What do 30 days cost?", Model("m", url=chat.url), "vote")
    assert session.thoughts[-1].text.startswith(
        "Answer: $75 in 30 days.\n\nOf 5 answers, 3 agreed."
    )


def test_free_asks_for_a_conclusion_if_the_model_never_offers_one(session, chat):
    chat.script = [Says("And another thing.")] * 3
    assert session.auto(QUESTION, Model("m", url=chat.url), "free").state == "done"
    assert modes(session) == ["continue"] * 4 + ["done"]


def test_the_model_sees_tables_evidence_verdicts_and_scores(chat):
    session = Session()
    columns = {"step": ["link", "test"] * 500, "minutes": [1.5, 30.0] * 500}
    session.explore("Where?", ["Disk", "Lock"])
    session.score({"Disk": 12, "Lock": 410})
    session.think("Seen in the trace.", supports="1b")
    session.think("Waits are long.", pick="1b", evidence={"waits": 97}, holds=False)
    for _ in range(8):
        session.think("Going on.")
    variables = {"a": pd.DataFrame(columns), "b": pl.DataFrame(columns), "c": pd.Series([1, 2])}
    session.auto(QUESTION, Model("m", url=chat.url), variables=variables)
    for seen in (
        "Lock [score 410; supported]",
        "Seen in the trace.\n  It supports: Lock",
        "Its claim FAILS",
        "Evidence waits = 97",
        "a = pandas DataFrame, 1,000 rows by 2 columns",
        "minutes (float64)\n  link | 1.5\n  test | 30",
        "step (String) | minutes (Float64)",
        "(int64)",
    ):
        assert seen in chat.prompts[0]
