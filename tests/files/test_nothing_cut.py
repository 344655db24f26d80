"""What a view leaves out, it counts."""

from pathlib import Path

import pytest

from st_notebook import Session, current
from st_notebook.engine.stats import session_figures
from st_notebook.render.details import details
from st_notebook.render.tables import stats_table

from ..support import command


def merged(lines):
    session = Session()
    session.think("Start.")
    for number in range(lines - 1):
        session.branch("An idea.", f"line{number}", origin=1)
    session.merge("All told. " * 20)
    return session


def exported(session, extension):
    session.export(f"out{extension}")
    return Path(f"out{extension}").read_text("utf-8")


@pytest.mark.parametrize("extension", [".md", ".html", ".svg", ".dot", ".mmd"])
def test_a_merge_names_all_nine_lines(extension):
    assert "merges 1, 2, 3, 4, 5, 6, 7, 8, 9" in exported(merged(9), extension)


def test_a_wide_merge_is_whole_in_text_and_counted_in_a_picture():
    session = merged(40)
    whole = "merges " + ", ".join(map(str, range(1, 41)))
    session.export("s.json")
    assert whole in command("show", "s.json").stdout
    assert whole in exported(session, ".md") and whole in exported(session, ".html")
    for extension in (".svg", ".dot", ".mmd"):
        assert "11, 12 and 28 more" in exported(session, extension)


def test_older_wordings_are_counted(shell):
    for number in range(24):
        shell.run(f"%%think --name first\nWording {number}.")
    assert "And 3 older wordings" in details(current()._log.tree.root)


def test_layers_past_the_table_are_counted():
    figures = session_figures(merged(2)._log.tree)
    figures["layers"] = [{"layer": n, "thoughts": 1, "alternatives": 0} for n in range(35)]
    assert "the first 30 of 35 layers" in stats_table(figures).text
