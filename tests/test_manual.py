"""The manual's examples run, its links lead somewhere, and its generated parts are current."""

import inspect
import json
import re
import shlex
import tomllib
from types import FunctionType

import pytest

import st_notebook
from tools.generate import generated

from .support import COMMAND, ROOT, command
from .support.peers import spawned

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAM = "/path/to/st-notebook"


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [body for language, body in found if language in languages]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python", "ipython")], ids=lambda p: p.name
)
def test_examples_run(page, shell):
    shell.run_all(blocks(page, "python", "ipython"))
    lines = "".join(blocks(page, "sh")).splitlines()
    for line in (line for line in lines if line.startswith("st-notebook ")):
        result = command(*shlex.split(line, comments=True)[1:])
        assert result.returncode == 0, result.stderr


def test_each_client_configuration_starts_the_server():
    page = ROOT / "docs" / "agents.md"
    commands = [shlex.split(block.partition(" -- ")[2]) for block in blocks(page, "sh")]
    settings = [*map(json.loads, blocks(page, "json")), *map(tomllib.loads, blocks(page, "toml"))]
    for (servers,) in map(dict.values, settings):
        for server in servers.values():
            program = server["command"]
            commands.append([program, *server["args"]] if "args" in server else program)
    assert len(commands) == 7
    for program, *arguments in set(map(tuple, commands)):
        assert program == PROGRAM
        with spawned([*COMMAND, *arguments]) as peer:
            assert peer.call({"thought": "Hello."})["thoughtNumber"] == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_generated_parts_are_current():
    for path, content in generated().items():
        assert path.read_text("utf-8") == content, "Run make docs."


@pytest.mark.parametrize("name", st_notebook.__all__)
def test_every_public_name_has_a_docstring(name):
    public = getattr(st_notebook, name)
    members = vars(public).items() if inspect.isclass(public) else ()
    own = {k: v for k, v in members if isinstance(v, property | FunctionType) and k[0] != "_"}
    assert [key for key, value in (own | {name: public}).items() if not value.__doc__] == []
