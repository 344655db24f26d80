"""A class's hand-ins, of mixed kinds."""

import json
from pathlib import Path
from random import Random

import nbformat

from st_notebook import Session

QUESTION = "How do we get new colleagues shipping sooner?"
OPTIONS = ["Pairing: a partner for a fortnight", "Docs: one page", "Small tasks: a fix on day one"]
REASONS = ["people learn from people", "it costs least", "=1+1", "", '早く慣れる, "really"\nso']


def write_class(folder, size, seed=0):
    """Returns each author's pick and reason. The last is unfinished, and one more is damaged."""
    folder, dice, expected = Path(folder), Random(seed), {}
    folder.mkdir(parents=True)
    for at in range(size - 1):
        options = [dice.choice([str, str.upper, str.lower])(o) for o in dice.sample(OPTIONS, 3)]
        options += ["Mentor hour: each day at ten"] * (at % 10 == 0)
        label, reason = dice.choice(options).partition(":")[0], dice.choice(REASONS)
        question = QUESTION.replace("colleagues", "colleages") if at == 4 else QUESTION
        author, stem = f"Pair {at}" * (at % 3 > 0), f"group-{at}"
        is_finished = at < size - 2
        if is_finished:
            expected[author or stem] = label.lower(), reason
        if at % 2:
            session = Session("Onboarding", author=author or "user")
            session.delegate(question, options)
            if is_finished:
                session.pick(label, reason=reason)
                session.done(f"Try {label.lower()} for a month.")
            session.export(folder / f"{stem}.json")
            continue
        cells = [
            f"%load_ext st_notebook\n%think new Onboarding{author and f' --author {author}'}",
            "\n- ".join([f"%%think --delegate\n{question}", *options]),
            f'%think pick "{label}"' + f" --reason ${json.dumps(reason)}" * bool(reason),
            f"%%think --done\nTry {label.lower()} for a month.",
        ]
        code = map(nbformat.v4.new_code_cell, cells if is_finished else cells[:2])
        (folder / f"{stem}.ipynb").write_text(json.dumps(nbformat.v4.new_notebook(cells=[*code])))
    (folder / "cut-short.ipynb").write_text((folder / "group-0.ipynb").read_text()[:300])
    return expected


def picks_in(data):
    return {
        pick["author"]: (option["label"].lower(), pick["reason"])
        for question in data["questions"]
        for option in question["options"]
        for pick in option["picks"]
    }


def decided(path, pick, reason="", options=("Rent", "Buy"), question="Rent or buy?", **settings):
    session = Session(**settings)
    session.delegate(question, options)
    session.pick(pick, reason=reason)
    session.done(f"{pick} it is.")
    Path(path).parent.mkdir(exist_ok=True)
    session.export(path)
    return session
