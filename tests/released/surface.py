"""Reads the public surface as a user can: by calling it, and by asking it for help."""

import inspect
import os
import re

import st_notebook
from st_notebook import Model, Session, ThinkError, Workbench

from ..support import command
from ..support.chat import scripted
from ..support.peers import ours

CALLABLES = ["Model", "Session", "Workbench", "current", "load", "load_all"]
STEPS = {
    "think": (),
    "explore": (["A", "B", "C"],),
    "delegate": (["A", "B", "C"],),
    "branch": (),
    "revise": (1,),
    "merge": (),
    "done": (),
    "auto": (Model(function=scripted),),
}
OPTIONS = {
    "name": "last",
    "layer": 3,
    "confidence": 0.5,
    "pick": "2a",
    "branch": "side",
    "origin": 1,
    "strategy": "converge",
    "merge": ["main", "side"],
    "revise": 2,
}
ATTRIBUTES = {
    "session": "title thoughts",
    "thought": "number ref text name author mode state layer branch confidence parents children "
    "revises proposals picks",
    "proposal": "ref label text state score evidence thought children",
    "choice": "proposals author reason outdated",
    "finding": "code thought kind",
    "run": "state",
}


def _run():
    return Session().auto("How?", Model(function=scripted))


def signatures():
    exported = [name for name in st_notebook.__all__ if name in CALLABLES]
    found = {name: getattr(st_notebook, name) for name in exported}
    methods, run = inspect.getmembers(Session(), inspect.ismethod), _run()
    found |= {f"Session.{name}": method for name, method in methods if name[0] != "_"}
    found |= {f"run.{name}": getattr(run, name) for name in ("resume", "stop", "wait")}
    found["thought.ranked"] = Session().think("Why?").ranked
    found["Workbench.close"] = Workbench.close
    return {name: parameters(function) for name, function in found.items()}


def parameters(function):
    """What `**keywords` take is no part of this: `steps` tries each."""
    return [
        {"name": p.name, "kind": p.kind.name}
        | ({} if p.default is p.empty else {"default": repr(p.default)})
        for p in inspect.signature(function).parameters.values()
        if p.kind is not p.VAR_KEYWORD and not p.name.startswith("_")
    ]


def _plain(value):
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return getattr(value, "ref", value)


def _read(kind, value):
    return {name: _plain(getattr(value, name)) for name in ATTRIBUTES[kind].split()}


def steps():
    """The thought that each step writes with each keyword option, where it takes that option."""
    found = {}
    for step, arguments in STEPS.items():
        for option, value in OPTIONS.items():
            s = Session()
            s.think("Why?")
            s.explore("Which?", ["Tea", "Coffee", "Water"])
            s.branch("Or else?", "side", origin=1)
            try:
                getattr(s, step)("Next.", *arguments, **{option: value})
            except ThinkError:
                continue
            found[f"{step}({option}=)"] = _read("thought", s[4])
    return found


def attributes():
    s = Session("Latency", author="on call")
    s.explore("Where?", ["Network: hops", "Database: an index", "Runtime"], count=4, name="where")
    s.score(lambda p: ({"Network": 1, "Database": 9}[p.label], f"measured {p.ref}"))
    s.pick("where.database", reason="the slow log")
    s.revise("There are 41.", s.think("There are 14 queries."))
    s.done("Eager-load them.", confidence=0.9)
    run, proposals = _run(), s[1].proposals
    return {
        "session": _read("session", s),
        "thoughts": [_read("thought", thought) for thought in s.thoughts],
        "proposals": [_read("proposal", p) | {"failed": bool(p.error)} for p in proposals],
        "ranked": _plain(s[1].ranked()),
        "choice": _read("choice", s[1].choice),
        "findings": [_read("finding", finding) for finding in s.check()],
        "run": _read("run", run),
        "types": [type(v).__name__ for v in (s.id, s.check()[0].message, run.message, run.tokens)],
        "stats": s.stats(),
        "context": s.context(),
    }


def _rows(text):
    """A help table's rows, as the first word, what follows it, and the description."""
    for line in text.splitlines():
        usage, about = [*re.split(r"\s{2,}", line.strip(), maxsplit=1), ""][:2]
        name, _, takes = usage.removesuffix(" …").partition(" ")
        yield name, takes, about


def _flags(text):
    found = {}
    for name, takes, about in _rows(text):
        if name.startswith("--"):
            stated = re.search(r"\((\d+|none)\)|(\w+) \(default\)", about)
            found[name] = {"takes": takes} | ({"default": stated[1] or stated[2]} if stated else {})
    return found


def magics(shell):
    text = shell.run("%think help")
    found = {"%%think": {"takes": ""}} | {f"%%think {k}": v for k, v in _flags(text).items()}
    for verb, takes, _ in _rows(text):
        if re.fullmatch("[a-z][a-z-]*", verb) and shell.accepts(f"%think help {verb}"):
            flags = _flags(shell.run(f"%think help {verb}"))
            found[f"%think {verb}"] = {"takes": takes}
            found |= {f"%think {verb} {name}": flag for name, flag in flags.items()}
    return found


def command_line(names):
    found = {}
    for name in names:
        result = command(*name.split(), "--help", env=os.environ | {"COLUMNS": "500"})
        if result.returncode == 0:
            program = f"st-notebook {name}".strip()
            usage = result.stdout.splitlines()[0].partition(program)[2]
            # A flag that has become required has no brackets, so it stays, as a word to give.
            takes = re.sub(r"\[-(?:[^][]|\[[^][]*\])*\]", "", usage)
            found[program] = {"takes": " ".join(takes.split())}
            found |= {f"{program} {k}": v for k, v in _flags(result.stdout).items()}
    return found


def _unworded(schema):
    if not isinstance(schema, dict):
        return schema
    return {key: _unworded(value) for key, value in schema.items() if key != "description"}


def tools():
    with ours("--no-store") as peer:
        return {tool.name: _unworded(tool.input_schema) for tool in peer.ask("list_tools").tools}
