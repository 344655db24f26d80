"""What is handed on holds the tree as it stands, and nothing that was taken back."""

import json
import random
import re
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from st_notebook import Session, ThinkError, current, load
from st_notebook.cli import main
from st_notebook.comparing.facts import fingerprint
from st_notebook.files.exports import EXTENSIONS
from st_notebook.session.api import log_of

from ..support.generated import random_session


def test_deleted_cells_undone_evidence_and_old_wordings_stay_behind(page):
    book = page("pay = 'SECRET pay'", "%%think\nSECRET wording.", "%%think\nSECRET cell.")
    book.add("%%think --evidence pay\nSECRET undone.")
    book.add("%think undo")
    book.edit(2, "%%think\nPolite.")
    book.run(2)
    book.delete(3)
    for extension in EXTENSIONS:
        book.add(f"%think export out{extension}")
        assert b"SECRET" not in Path(f"out{extension}").read_bytes()
        assert b"SECRET" not in book.press("download", extension=extension)
    assert main(["export", current().id, "stored.json"]) == 0
    assert "SECRET" not in Path("stored.json").read_text()
    book.add("%think export --history all.json")
    assert main(["export", current().id, "stored.json", "--history"]) == 0
    for name in ("all.json", "stored.json"):
        assert {"SECRET wording", "SECRET cell"} <= set(
            re.findall(r"SECRET \w+", Path(name).read_text())
        )
    assert load("out.json").to_records() == load("all.json").to_records()
    assert "Only session JSON" in book.add("%think export --history all.md")


def worked_over(seed):
    """A session in which every text is a word of its own, and many were edited or taken back."""
    session, dice, serial = Session("Title"), random.Random(seed), count(1000)

    def word():
        return f"w{next(serial)}"

    def ask(name):
        kept = [p.label for t in session.thoughts if t.name == name for p in t.proposals]
        labels = [*dice.sample(kept, dice.randint(0, len(kept))), word(), word()]
        session.explore(word(), [f"{label}: {word()}" for label in labels], name=name)

    for _ in range(30):
        options = [p for thought in session.thoughts for p in thought.proposals] or ["1a"]
        option, name = dice.choice(options), dice.choice("xyz")
        claim = {"holds": dice.random() < 0.7, "evidence": {word(): word()}}
        steps = [
            lambda: ask(name),  # noqa: B023
            lambda: session.think(word(), name=name * 2, supports=option, **claim),  # noqa: B023
            lambda: session.think(word(), pick=option, name=name * 3),  # noqa: B023
            lambda: session.pick(option, reason=word()),  # noqa: B023
            lambda: session.score(lambda _: (dice.randint(1, 2), word()), name),  # noqa: B023
            lambda: session.confirm(name),  # noqa: B023
            session.undo,
        ]
        with suppress(ThinkError):
            dice.choice(steps)()
    session.think("Taken back: w9999.")
    session.undo()
    session.think("The end.")
    return session


def words(path):
    return set(re.findall(r"w\d{4}", Path(path).read_text("utf-8")))


@pytest.mark.parametrize("seed", range(60))
def test_json_holds_no_word_that_the_record_does_not_show(seed):
    session = worked_over(seed)
    for name in ("out.json", "out.md", "out.ipynb"):
        session.export(name)
    session.export("all.json", history=True)
    assert words("out.ipynb") <= words("out.json") == words("out.md") < words("all.json")
    tree = log_of(session).tree
    assert fingerprint(log_of(load("out.json")).tree) == fingerprint(tree)
    outdated = [[f.code for f in s.check()].count("outdated") for s in (session, load("out.ipynb"))]
    assert outdated[0] == outdated[1]


@pytest.mark.parametrize("seed", range(60))
def test_json_gives_the_same_tree_without_its_history(seed):
    session = random_session(seed, 40)
    session.export("out.json")
    loaded = load("out.json")
    assert (loaded.to_records(), loaded.check()) == (session.to_records(), session.check())
    events = json.loads(Path("out.json").read_bytes())["events"]
    assert not {event["type"] for event in events} & {"undo", "replace"}
