import json
import os
from pathlib import Path

import jsonschema
import pytest

from st_notebook import Session, ThinkError, load

from ..support import ROOT, SAMPLES, contents_of
from ..support.generated import random_session
from ..support.stories import parents

SAMPLE = (SAMPLES / "session-v1.json").read_text("utf-8")


def changed(change):
    data = json.loads(SAMPLE)
    change(data)
    return json.dumps(data, indent=2)


def test_version_1_opens_whole():
    session = load(SAMPLES / "session-v1.json")
    session.export("again.json", history=True)
    assert contents_of("again.json") == contents_of(SAMPLES / "session-v1.json")
    expected = {"1": [], "2": ["1"], "3": ["2b"], "4": ["2c"], "5": ["3", "4"], "7": ["5"]}
    assert parents(session.to_records()) == expected
    assert (session["2b"].score, session[3].state, session["2d"].label) == (9, "revised", "缓存")


def test_exports_keep_to_the_published_schema():
    schema = json.loads((ROOT / "docs" / "session.schema.json").read_text())
    validator = jsonschema.Draft202012Validator(schema)
    sample = json.loads((SAMPLES / "session-v5.json").read_bytes())
    validator.validate(sample)
    for seed in range(10):
        random_session(seed).export("s.json", force=True, history=seed % 2)
        validator.validate(json.loads(Path("s.json").read_bytes()))
    del sample["events"][0]["text"]
    assert not validator.is_valid(sample)


def test_a_new_step_only_adds_lines():
    session = Session()
    session.think("One.")
    session.export("a.json")
    session.think("Two.")
    session.export("b.json")
    before, after = (Path(name).read_text().splitlines() for name in ("a.json", "b.json"))
    assert after[: len(before) - 4] == before[:-4]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_loads_the_same_however_it_was_saved(encoding, newline):
    Path("s.json").write_text(SAMPLE, encoding, newline=newline)
    assert load("s.json").to_records() == load(SAMPLES / "session-v1.json").to_records()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (SAMPLE[:900], "cut off"),
        ('[{"thought": "One."},]', "not valid JSON"),
        (json.dumps(json.loads(SAMPLE))[:900], "cut off"),
        (SAMPLE.replace('"events": [', '"events": ' + "[" * 100_000), "too deeply"),
        (changed(lambda d: d.update(version=6)), "version 6, newer"),
        (changed(lambda d: d.update(events=d["events"][1:3])), "no thought 1"),
        (changed(lambda d: d["events"][1].update(parents=["9"])), "Event 2 .* no thought 9"),
        (changed(lambda d: d["events"][1].update(number=1)), "can't follow"),
        (changed(lambda d: d["events"][0].update(text=7)), "Event 1 .*text"),
        (changed(lambda d: d["events"][0].update(type="eval")), "Event 1 is not valid"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_by_name(content, cause):
    Path("s.json").write_text(content, "utf-8")
    with pytest.raises(ThinkError, match=rf"s\.json: .*{cause}"):
        load("s.json")


def test_a_file_that_is_too_big_is_refused_unread():
    Path("s.json").write_text(SAMPLE, "utf-8")
    os.truncate("s.json", 50 * 2**30)
    with pytest.raises(ThinkError, match=r"too big.*256 MB"):
        load("s.json")


def test_a_failed_export_leaves_the_old_file_whole(monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    Path("s.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ThinkError, match="No space left"):
        random_session(1).export("s.json", force=True)
    assert (os.listdir(), Path("s.json").read_text()) == (["s.json"], "old")


def test_a_stray_last_comma_is_not_taken_for_a_cut():
    Path("comma.json").write_text('{\n "format": "st-notebook-session",\n "version": 1,\n}\n')
    with pytest.raises(ThinkError, match="not valid JSON"):
        load("comma.json")
