"""The released manual's examples and the released lessons give the trees that they gave."""

import os
import re
import shlex
import sys
import sysconfig

import pytest

from st_notebook import Session, current

from ..support import command
from . import RELEASED, cut_to, recorded, tree

PROGRAMS = sorted((RELEASED / "programs").glob("*.md"))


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


def _take_course():
    names = [name for name in sys.modules if name.partition(".")[0] == "course"]
    return {name: sys.modules.pop(name) for name in names}


@pytest.fixture(autouse=True)
def released_course(monkeypatch):
    """Today's lessons have a `course` package too, which other tests import."""
    todays = _take_course()
    monkeypatch.syspath_prepend(RELEASED)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    yield
    _take_course()
    sys.modules.update(todays)


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_a_released_program_gives_its_trees(program, shell):
    old = recorded(f"programs/{program.stem}.json")
    if program.stem == "manual-python":  # it picks and then scores, which the release let pass
        old["s"]["choices"][0]["outdated"] = True
    assert old and cut_to(old, trees_of(program, shell)) == old
