"""The public surface may grow. Nothing in it may go, move, become required or change default."""

import math
import re

import pytest
from ipywidgets import DOMWidget

from st_notebook import Session, ThinkError, Workbench, current

from . import cut_to, recorded, surface

COMMANDS = ["", "serve", "list", "show", "export", "check", "stats"]


def _by_position(parameters):
    return [p["name"] for p in parameters if p["kind"] != "KEYWORD_ONLY"]


def test_each_released_call_still_binds_as_it_did():
    now = surface.signatures()
    for name, old in recorded("surface/signatures.json").items():
        assert name in now
        assert _by_position(now[name])[: len(_by_position(old))] == _by_position(old), name
        new = {p["name"]: p for p in now[name]}
        for was in old:
            assert was["name"] in new, name
            found = new.pop(was["name"])
            assert found["kind"] in (was["kind"], "POSITIONAL_OR_KEYWORD"), (name, found)
            assert "default" not in was or found.get("default") == was["default"], (name, found)
        assert all("default" in p or p["kind"] == "VAR_POSITIONAL" for p in new.values()), name


@pytest.mark.parametrize("part", ["steps", "attributes"])
def test_keyword_options_and_attributes_mean_what_they_did(part):
    old = recorded(f"surface/{part}.json")
    assert cut_to(old, getattr(surface, part)()) == old


def test_the_classes_keep_their_bases():
    bench = Workbench(Session(), layout={"height": "9em"})
    assert isinstance(bench, DOMWidget) and bench.layout.height == "9em"
    bench.close()
    assert issubclass(ThinkError, ValueError)


def _counts(takes):
    """The fewest and the most words that a usage such as `REF [HINT]` allows."""
    words = re.findall(r"\[[^]]*\]|\S+", takes)
    return sum(word[0] not in "[." for word in words), math.inf if "..." in takes else len(words)


def _check_usages(old, now):
    for name, was in old.items():
        assert name in now
        (least, most), (new_least, new_most) = _counts(was["takes"]), _counts(now[name]["takes"])
        assert new_least <= least and new_most >= most, name
        before, after = (re.findall("[A-Z]+", usage["takes"]) for usage in (was, now[name]))
        assert [w for w in before if w in after] == [w for w in after if w in before], name
        if "default" in was and "default" in now[name]:  # the help need not state it
            assert now[name]["default"] == was["default"], name


def test_the_magics_keep_their_verbs_and_flags(shell):
    _check_usages(recorded("surface/magics.json"), surface.magics(shell))


def test_the_command_line_keeps_its_commands_and_flags():
    _check_usages(recorded("surface/command-line.json"), surface.command_line(COMMANDS))


@pytest.mark.parametrize(
    "flags",
    [f"--done {reason}" for reason in ("complete", "sufficient", "blocked", "delegate")]
    + [f"--from 1 --strategy {name}" for name in ("parallel", "sequential", "converge")]
    + [f"--auto {plan}" for plan in ("layered", "propose", "free")],
)
def test_a_flag_keeps_its_named_values(shell, flags):
    shell.names["scripted"] = surface.scripted
    shell.run_all(["%think model --callable scripted", "%%think\nWhy?", f"%%think {flags}\nSo."])
    assert current()[2].text == "So."


def test_the_tools_keep_their_arguments():
    now = surface.tools()
    for tool, old in recorded("surface/tools.json").items():
        assert set(now[tool].get("required", ())) <= set(old["required"]), tool
        for name, was in old["properties"].items():
            found, where = now[tool]["properties"][name], (tool, name)
            assert found["type"] == was["type"], where
            assert found.get("items", {}).get("type") == was.get("items", {}).get("type"), where
            assert found.get("default") == was.get("default"), where
            assert found.get("minimum", -math.inf) <= was.get("minimum", -math.inf), where
            assert found.get("maximum", math.inf) >= was.get("maximum", math.inf), where
            if "enum" in was or "enum" in found:
                kept = [value for value in found.get("enum", ()) if value in was.get("enum", ())]
                assert kept == was.get("enum"), where
