"""The Mermaid export keeps within what Mermaid 11 reads as it comes."""

import re
from pathlib import Path

import pytest

from st_notebook import Session

from ..support import command


def exported(session):
    session.export("out.mmd")
    return Path("out.mmd").read_text("utf-8")


def chain(count, text):
    session = Session()
    for _ in range(count):
        session.think(text)
    return session


@pytest.mark.parametrize("way", ["TB", "TD", "BT", "LR", "RL"])
def test_a_label_is_never_a_direction_statement(way):
    text = exported(chain(1, f"Redirection {way} it is"))
    assert f"Redirection#32;{way} it is" in text and not re.search(r"direction\s", text)


@pytest.mark.parametrize("text", ["x", "A thought of a usual length. " * 9, "\U00020000" * 99])
def test_it_folds_to_the_limits_and_says_so(text):
    session = chain(600, text)
    source = exported(session)
    characters, edges = len(source.encode("utf-16-le")) // 2, len(re.findall("[-=.]->|==>", source))
    assert 0.9 < max(characters / 50_000, edges / 500) <= 1
    assert 'notice["Part of this tree is folded' in source and "n600(" in source
    session.export("s.json")
    assert "folded" in command("export", "s.json", "out.mmd").stderr


def test_five_hundred_edges_are_not_folded():
    assert "folded" not in exported(chain(501, "x"))
    assert "folded" in exported(chain(502, "x"))
