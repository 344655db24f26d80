"""Notebooks of realistic sizes and shapes, to look at the workbench with."""

import random

from .stories import LOAD


def _ask(name, question, *options):
    return "\n- ".join([f"%%think --delegate --name {name}\n{question}", *options])


def _say(text, flags=""):
    return f"%%think {flags}".rstrip() + f"\n{text}"


# 25 thoughts: six questions, one still open, with a changed pick, branches, a revision and a merge.
ANALYSIS = [
    f"{LOAD}\n%think new Why customers leave",
    _say("Churn rose from 3.1% to 4.6% a month this spring. Why, and what do we do?"),
    _say("The rise is all in accounts under a year old."),
    _ask(
        "cause",
        "What changed for new accounts?",
        "Price: the starter plan went up in March",
        "Onboarding: the guided set-up was removed",
        "Outages: two long ones in April",
    ),
    "%think pick cause.price --reason the timing fits",
    _say("Accounts on the old price should then be unaffected."),
    _say("They churn just as much: 4.5% against 4.7%."),
    "%think pick cause.onboarding --reason the old price churns as much",
    _say("Only 41% now import their data in the first week, down from 68%.", "--name imports"),
    _say("Those who import churn at 1.9%, and the rest at 6.5%."),
    _say("Did the outages drive people away?", "--branch outages --from cause.outages"),
    _say("Churn was flat in the regions that were hit."),
    _say("Outages are ruled out. The missing import is the cause.", "--merge"),
    _ask(
        "fix",
        "How do we get people importing again?",
        "Restore: bring the guided set-up back",
        "Concierge: we import for them",
        "Emails: a reminder on day two",
    ),
    "%think pick fix.restore --reason it worked before, and the code exists",
    _say("The old flow had nine screens, and lost a fifth of people on the way."),
    _say("It is 38% who import, once trials are left out.", "--revise imports"),
    _say("What would a concierge cost?", "--branch cost --from fix.concierge"),
    _say("About $40 an account, against $25 of margin."),
    _say("So we restore it, but shorter.", "--branch main"),
    _ask("screens", "Which screens do we keep?", "Import only", "Import and invite", "All nine"),
    '%think pick screens."import and invite"',
    _say("Teams of two or more churn half as often."),
    _ask("test", "How do we test it?", "Split: half of new accounts", "Before and after"),
    "%think pick test.split --reason churn is seasonal",
    _say("To see a drop of one point we need $n = 16 p (1 - p) / d^2$ accounts in each arm."),
    _say("That is 7,000 each, or nine weeks of sign-ups."),
    _ask("metric", "What do we measure?", "Churn at 90 days", "Imports in week one"),
    "%think pick metric.b --reason an answer in three weeks",
    _say("Imports predict churn well enough to stand in for it."),
    _say("We keep watching churn for a quarter afterwards."),
    _ask(
        "owner",
        "Who builds it?",
        "Growth: they have room this month",
        "Platform: they wrote the importer",
        "Contractor: quickest to start",
    ),
]

LONG_OPTIONS = [
    LOAD,
    _ask(
        "store",
        "Where should the event history live, given that it doubles every eight months?",
        *(
            f"{name}: keep it there, which costs about {cost} a month, needs a migration of "
            "some weeks, and changes how every report that reads the history has to be written"
            for name, cost in zip(
                ["Postgres", "ClickHouse", "Parquet", "BigQuery", "DuckDB", "Kafka", "Nowhere"],
                range(200, 900, 100),
                strict=True,
            )
        ),
    ),
]


def grow(session, size, forks, seed=1):
    """Adds `size` thoughts. About `forks` of each hundred are questions, and as many branch."""
    dice, questions = random.Random(seed), []
    session.think("Why is the nightly report so slow?")
    for number in range(2, size + 1):
        text = f"Step {number}: the {dice.choice(['join', 'sort', 'export'])} takes longer still."
        luck = dice.uniform(0, 100)
        if luck < forks:
            asked = session.delegate(f"Which way at {number}?", ["Cache", "Split", "Prune"])
            questions.append(asked)
            if dice.random() < 0.9:
                session.pick(dice.choice(asked.proposals))
        elif luck < 1.6 * forks and questions:
            session.branch(text, origin=dice.choice(dice.choice(questions[-4:]).proposals))
        elif luck < 2.2 * forks:
            session.branch(text, "main")
        else:
            session.think(text)
