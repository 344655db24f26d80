"""The commands that run a notebook: `whatif`, and `check --run`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..engine.codec import parse_json
from ..engine.errors import ThinkError
from ..engine.roads.analysis import Analysis
from ..engine.roads.words import alarms
from ..engine.verdict import Gap
from ..files import roads, session_json
from ..files.logs.collector import Collector
from ..files.notebooks import runnable
from ..render.roads import as_text
from ..whatif import rounds
from ..whatif.api import run_file
from ..whatif.job import Asked
from .terminal import warn

_ERASE = "\r\x1b[K"


@contextmanager
def _progress() -> Iterator[rounds.Progress]:
    def say(done: int, total: int, seconds: float | None) -> None:
        if sys.stderr.isatty():
            words = rounds.progress_words(done, total, seconds)
            print(_ERASE + words, end="", file=sys.stderr, flush=True)

    try:
        yield say
    finally:
        print(_ERASE if sys.stderr.isatty() else "", end="", file=sys.stderr, flush=True)


def what_if(file: Path, as_json: bool, out: Path | None, force: bool, **flags: Any) -> int:
    asked, insist = Asked(**flags), None if force else "--force"
    if out:
        roads.check_name(out := out.expanduser(), file.name, insist)
    with _progress() as progress:
        result = run_file(file, asked, progress=progress).result
    if as_json:
        print(json.dumps(roads.as_data(result), indent=2))
        for alarm in alarms(Analysis(result)):
            warn(alarm)
    else:
        print(as_text(result))
    if out:
        roads.write(result, file.name, out, insist)
        warn(f"Wrote {out}.")
    return 130 if result.is_interrupted else 0


def run_for_a_check(path: Path, sink: Collector, asked: Asked) -> bool:
    """Gives `sink` its sessions, as its own road leaves them. False if it is not one of ours."""
    if path.suffix.lower() != ".ipynb" or not runnable(path).is_ours:
        return False
    sink.begin(path)
    try:
        done = run_file(path, replace(asked, only_own=True))
        if done.result.is_interrupted:
            raise KeyboardInterrupt
        if error := done.result.roads[0].error:
            raise rounds.own_failure(error, done.first)
        for text in done.first.get("sessions", ()):
            if (document := session_json.from_data(parse_json(text))).log.tree.thoughts:
                sink.whole(document)
    except ThinkError as error:
        sink.note([Gap("raised", str(error))])
    finally:
        sink.end()
    return True
