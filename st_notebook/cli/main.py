"""The command's arguments, and how it fails: one line on stderr, and a non-zero exit."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from math import isfinite
from pathlib import Path

from ..engine.errors import ThinkError
from ..engine.text import printable
from ..files.exports import EXTENSIONS
from ..mcp.agents import WAIT_SECONDS
from ..whatif.job import TIMEOUT
from . import audit, sessions, steering, what_if

_SOURCE = "a session file, a log, or a stored session's id"
_AGENT = "its session's id, or the start of that"
_CHAIN = "which of a log's chains, from 1"


def _seconds(word: str) -> float:
    if not (isfinite(seconds := float(word)) and seconds >= 0):
        raise argparse.ArgumentTypeError("give a number of seconds, 0 or more")
    return seconds


def _confinement(add: Callable[..., object]) -> None:
    add("--timeout", type=_seconds, default=TIMEOUT, metavar="SECONDS", help="for one road (600)")
    add("--network", action="store_true", help="let the code use the network")
    add("--unconfined", action="store_true", help="let it change your real files too")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "st-notebook", description="Serve, show and audit thought trees.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=version("st-notebook"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[..., int | None], about: str) -> Callable[..., object]:
        sub = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        sub.set_defaults(run=run)
        return sub.add_argument

    add = command("serve", sessions.serve, "Run the MCP sequentialthinking server")
    add("--strict", action="store_true", help="refuse calls that break a rule")
    add("--no-store", action="store_true", help="keep nothing; nobody can watch")
    add("--wait", type=_seconds, default=WAIT_SECONDS, metavar="SECONDS", help="for a pick (45)")
    add("--http", type=int, metavar="PORT", help="serve on loopback, in place of stdio")
    add("--no-ask", action="store_true", help="never ask for a pick in the agent's own app")
    add = command("watch", steering.watch, "Watch and steer agents in a browser")
    add("folder", metavar="FOLDER", nargs="?", type=Path, help="only agents under this folder")
    add("--port", type=int, default=0, metavar="PORT", help="by default, any that is free")
    add = command("pick", steering.pick, "Pick an option for an agent")
    add("id", metavar="ID", help=_AGENT)
    add("refs", metavar="REF", nargs="+", help="such as 2b, or the option's label")
    add("--reason", default="", metavar="TEXT", help="why, in plain words")
    add = command("say", steering.say, "Send an agent a note")
    add("id", metavar="ID", help=_AGENT)
    add("words", metavar="TEXT", nargs="+", help="the note")
    command("list", sessions.list_stored, "List the stored sessions")
    add = command("show", sessions.show, "Print a session as an outline")
    add("source", metavar="SOURCE", help=_SOURCE)
    add("--chain", type=int, metavar="N", help=_CHAIN)
    add = command("export", sessions.export, "Write a session in another format")
    add("source", metavar="SOURCE", help=_SOURCE)
    add("out", metavar="OUT", type=Path, help=f"a file ending in {', '.join(EXTENSIONS)}")
    add("--force", action="store_true", help="replace OUT, even if that loses work")
    add("--history", action="store_true", help="in .json, add deleted thoughts and old wordings")
    add("--code", action="store_true", help="in .html, add a notebook's code cells, folded")
    add("--chain", type=int, metavar="N", help=_CHAIN)
    add = command("check", audit.check, "Give the verdict: exit 1 for a broken rule, 2 if unsure")
    add("paths", metavar="PATH", nargs="+", type=Path, help="files or folders")
    add("--json", dest="as_json", action="store_true", help="print JSON")
    add("--run", dest="runs", action="store_true", help="run each notebook first, confined")
    _confinement(add)
    add = command("whatif", what_if.what_if, "Run a notebook on the roads not taken")
    add("file", metavar="FILE", type=Path, help="a saved notebook")
    add("refs", metavar="REF", nargs="*", help="picks, such as rows.all; by default, each change")
    add("--all", action="store_true", help="every combination of picks")
    add("--sample", type=int, metavar="N", help="your road, and N others")
    many = {"nargs": "+", "action": "extend", "default": []}
    add("--over", **many, metavar="NAME", help="vary only these questions")
    add("--show", **many, metavar="EXPR", help="numbers to keep from each road")
    add("--workers", type=int, metavar="N", help="how many roads run at once (all cores)")
    _confinement(add)
    add("--json", dest="as_json", action="store_true", help="print JSON")
    add("--out", type=Path, metavar="FILE", help="write a .html page, a .csv or .json")
    add("--force", action="store_true", help="replace FILE, even if that loses work")
    add = command("stats", audit.stats, "Count chains, branches, revisions and proposals")
    add("paths", metavar="PATH", nargs="+", type=Path, help="files or folders")
    add("--json", dest="as_json", action="store_true", help="print JSON")
    add("--each", action="store_true", help="a row for each session")
    add = command(
        "find", audit.find, "Find questions, options, reasons and thoughts by their words"
    )
    add("text", metavar="TEXT", help="words that one thought must all hold; quote several")
    add("paths", metavar="PATH", nargs="*", type=Path, help="files or folders (this one)")
    add("--json", dest="as_json", action="store_true", help="print JSON")
    add = command("compare", audit.compare, "Line up the same question across sessions")
    add(
        "paths",
        metavar="PATH",
        nargs="+",
        type=Path,
        help="notebooks, session files, folders or zips",
    )
    add("--json", dest="as_json", action="store_true", help="print JSON")
    add("--out", type=Path, metavar="FILE", help="write a .html page, or a .csv of the picks")
    add("--force", action="store_true", help="replace FILE, even if that loses work")
    add = command("handout", audit.handout, "Copy a lesson of your own, ready to hand out")
    add("lesson", metavar="LESSON", type=Path, help="a notebook")
    add("out", metavar="OUT", type=Path, help="the copy")
    add("--force", action="store_true", help="replace OUT")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        status = options.pop("run")(**options)
        if not sys.stdout.closed:
            sys.stdout.flush()
    except ThinkError as error:
        print(f"st-notebook: {printable(str(error))}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return int(status or 0)
