"""Text and trees that would keep a parser or Graphviz busy."""

import random
import signal
import subprocess
import sys
from html import escape
from pathlib import Path

import psutil
import pygraphviz
import pytest

from st_notebook import Session
from st_notebook.files import exports
from st_notebook.render.details import markdown

from ..support import COMMAND, eventually


@pytest.mark.parametrize(
    "text",
    [
        "[" * 99_000,
        "![" * 49_000,
        "> " * 200 + "deep",
        "> " * 30 + "a\n" + "b\n" * 49_000,
        "[a]: " + "b" * 50_000 + "\n\n" + "[a] " * 9_000,
    ],
    ids=lambda text: ascii(text[:8]),
)
def test_tangled_markdown_is_shown_whole_as_typed(text):
    assert f"<pre>{escape(text)}</pre>" in markdown(text)


def test_the_longest_ordinary_thought_is_still_markdown():
    part = "## Part\n\nSome **bold** text, a [link](http://a.b) and `code`.\n\n- one\n  - two\n\n"
    count = 100_000 // len(part)
    assert markdown(part * count).count("<strong>") == count


def many_merges():
    dice, session = random.Random(0), Session()
    session.think("Start.")
    for newest in range(1, 300, 3):
        for line in "ab":
            session.branch("An idea.", f"{line}{newest}", origin=dice.randint(1, newest))
        session.merge("Joined.")
    return session


def test_a_png_has_every_merge_but_routes_only_the_shortest(monkeypatch):
    drawn = []
    monkeypatch.setattr(exports, "draw_png", lambda *given: drawn.extend(given) or b"\0\0\0\0IEND")
    session = many_merges()
    session.export("out.png")
    session.export("out.dot")
    routed, loose = pygraphviz.AGraph(string=drawn[0]).edges(), drawn[1]
    assert sorted([*routed, *(edge[:2] for edge in loose)]) == sorted(
        pygraphviz.AGraph("out.dot").edges()
    )
    assert len(loose) > 100


@pytest.mark.skipif(sys.platform == "win32", reason="It sends SIGINT.")
def test_ctrl_c_stops_a_png_and_leaves_nothing():
    many_merges().export("s.json")
    with subprocess.Popen([*COMMAND, "export", "s.json", "out.png"]) as export:
        (drawer,) = eventually(psutil.Process(export.pid).children)
        eventually(lambda: drawer.cpu_times().user > 0.1)
        export.send_signal(signal.SIGINT)
        assert export.wait(60) == 130
    eventually(lambda: not drawer.is_running() or drawer.status() == psutil.STATUS_ZOMBIE)
    assert not Path("out.png").exists()
