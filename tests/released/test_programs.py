"""The released manual's examples run, and give the trees that they gave at commit ba324d3."""

import os
import re
import shlex
import sysconfig

import pytest

from st_notebook import Session, current

from ..support import command
from . import RELEASED, cut_to, recorded, tree

FOLDER = RELEASED / "programs"


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [body for language, body in found if language in languages]


def trees_of(program, shell):
    """Runs it, and returns each session that was current, or that a variable holds at the end."""
    sessions = {}
    for at, cell in enumerate(blocks(program, "python", "ipython")):
        shell.run(cell, f"c{at}")
        if current().thoughts:
            sessions[f"titled {current().title!r}"] = current()
    sessions |= {k: v for k, v in shell.names.items() if isinstance(v, Session) and k[0] != "_"}
    for line in "".join(blocks(program, "sh")).splitlines():
        if line.startswith("st-notebook "):
            result = command(*shlex.split(line, comments=True)[1:])
            assert result.returncode == 0, result.stderr
    return {name: tree(session) for name, session in sessions.items()}


@pytest.mark.parametrize("program", sorted(FOLDER.glob("*.md")), ids=lambda path: path.stem)
def test_a_released_program_gives_its_trees(program, shell, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    old = recorded(f"programs/{program.stem}.json")
    assert cut_to(old, trees_of(program, shell)) == old
