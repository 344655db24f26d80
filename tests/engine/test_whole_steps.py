"""A step happens whole or not at all, and whatever is accepted can be written and read again."""

import json
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from st_notebook import Session, ThinkError, load
from st_notebook.session.api import session_of
from st_notebook.storage.session_log import SessionLog, new_header
from st_notebook.storage.store import Store

from ..support import SAMPLES

STEPS = {
    "explore": lambda s: s.explore("Next?", ["D", "E"], pick="1b"),
    "pick": lambda s: s.pick("1c"),
    "edit": lambda s: s.delegate("Which now?", ["C", "Z"], name="q"),
    "undo": lambda s: s.undo(),
}


def interrupted(work, line):
    """Raises KeyboardInterrupt before that many lines of our own have run. False if it ran out."""
    left = count(line, -1)

    def trace(frame, event, _):
        if "st_notebook" not in frame.f_code.co_filename:
            return None
        if event == "line" and next(left) == 0:
            raise KeyboardInterrupt
        return trace

    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
    return False


def state(session):
    children = [[c.ref for c in n.children] for t in session.thoughts for n in t.with_proposals()]
    return session.to_records(), children


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_an_interrupt_at_any_line_leaves_the_step_whole_or_undone(store, step, stored):
    def begun():
        session = session_of(SessionLog(new_header(), store=kept if stored else None))
        session.delegate("Which?", ["A", "B", "C"], name="q")
        session.think("Meanwhile.")
        return session

    with closing(Store(store)) as kept:
        session = begun()
        before = state(session)
        step(session)
        after = state(session)
        for line in count():
            session = begun()
            if not interrupted(lambda: step(session), line):  # noqa: B023 - called at once
                break
            assert state(session) in (before, after)
            session.think("Onward.")
            session.export("s.json", force=True, history=True)
            assert state(load("s.json")) == state(session)
            if stored:
                assert state(session_of(SessionLog.stored(kept, session.id))) == state(session)
    assert line > 50


def test_half_a_character_in_any_field_is_mended(shell):
    data = json.loads((SAMPLES / "session-v1.json").read_bytes())
    for event in data["events"]:
        for key in {"text", "author", "reason", "cell"} & event.keys():
            event[key] += "\ud83d"
        for mark in event.get("marks", ()):
            mark["evidence"] = "\ud83d"
    Path("s.json").write_text(json.dumps(data))
    shell.run_all(["%think load s.json", "%%think\nOnward.", "%think export again.json"])
    assert load("again.json")[1].text.endswith("\ufffd")
    session = Session()
    session.append({"type": "thought", "number": 1, "text": "a\ud83d", "author": "\ud83d"})
    assert (session[1].text, session[1].author) == ("a\ufffd", "\ufffd")


LONG = "x" * 1_000_000


@pytest.mark.parametrize(
    "event",
    [
        {"type": "note", "text": "x", "author": "x" * 201},
        {"type": "echo", "thought": 1, "text": LONG},
        {"type": "offer", "thought": 1, "proposals": ["C"], "reason": LONG},
        {"type": "pick", "proposals": ["1a"], "seen": [[LONG, 1]]},
        {"type": "score", "thought": 1, "marks": [{"proposal": "1a", "evidence": LONG}]},
        {"type": "score", "thought": 1, "marks": [], "by": LONG},
        {"type": "edit", "number": 1, "text": "x", "cell": LONG},
        {"type": "edit", "number": 1, "text": "x", "breaches": [{"code": "", "message": LONG}]},
    ],
    ids=lambda event: event["type"],
)
def test_every_field_has_a_limit(event):
    session = Session()
    session.explore("Which?", ["A", "B"])
    with pytest.raises(ThinkError, match="the limit is"):
        session.append({"author": "me"} | event)


def test_export_refuses_what_load_would(monkeypatch):
    monkeypatch.setattr("st_notebook.files.session_json.MAX_FILE_BYTES", 2**20)
    session = Session()
    for _ in range(4):
        session.think("思" * 100_000)
    with pytest.raises(ThinkError, match=r"Export it as \.jsonl"):
        session.export("s.json")
    session.export("s.jsonl")
    assert (Path("s.json").exists(), len(load("s.jsonl").thoughts)) == (False, 4)
