"""Runs a model's test in a sealed worker, on copies of some variables."""

import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from ..engine.errors import ThinkError, quoted
from ..engine.events import TestResult
from ..engine.runs.code import code_digest
from ..engine.steps import Try
from ..engine.text import mended, printable, summary
from ..files.keys import masked, secrets_in_environment
from .channel import Message
from .confining.sealing import is_enforced
from .job import VARIABLES, Asked, Cell, Job
from .running import Supervised
from .wants import Want

TIMEOUT = 60
_SHOWN = 4000  # characters of output
_NEEDED = re.compile(
    "PATH|HOME|USERPROFILE|APPDATA|SYSTEMROOT|TE?MP|TMPDIR|TZ|LANG|LC_[A-Z]+|(DY)?LD_LIBRARY_PATH|"
    "PYTHON(PATH|HOME|USERBASE)|OPENBLAS_[A-Z2_]+|ST_NOTEBOOK_WHATIF"
)


def check_unattended(flag: str) -> None:
    if not is_enforced():
        raise ThinkError(
            f"{flag} runs code that nobody has read, so it needs Linux with Landlock to confine "
            "that. Leave it out, and read each test before you try it."
        )


def run_test(
    code: str,
    variables: Mapping[str, object],
    is_stopped: Callable[[], bool] = lambda: False,
    timeout: float = TIMEOUT,
) -> Try:
    """Whatever the code does is a result. It raises only for what is not the code's fault."""
    asked = Asked(timeout=timeout, unconfined=True)  # by the supervisor. The worker seals itself
    job = Job(cells=[Cell(0, None, code)], folder="", asked=asked, is_a_test=True)
    environment = {name: value for name, value in os.environ.items() if _NEEDED.fullmatch(name)}
    with closing(Supervised(job, environment)) as supervised:
        _copy({n: v for n, v in variables.items() if n.isidentifier()}, supervised.folder)
        deadline = time.monotonic() + timeout + 30
        ends = supervised.ends(
            [Want({}, "stay")], lambda: is_stopped() or time.monotonic() > deadline
        )
    result, output = _result(ends[-1] if ends else {}, timeout)
    return Try(saw=code_digest(code), result=result, output=output)


def _copy(variables: Mapping[str, object], folder: Path) -> None:
    import cloudpickle

    with open(folder / VARIABLES, "wb") as file:
        try:
            cloudpickle.dump(variables, file)
        except Exception as error:  # the value's own code
            raise _unfit(variables, f"{type(error).__name__}: {error}") from None


def _unfit(variables: Mapping[str, object], why: str) -> ThinkError:
    names = " or ".join(map(quoted, variables)) or "A variable"
    return ThinkError(
        f"{names} can't be copied for a test: {_line(why)}. Give a table or plain data."
    )


def _result(end: Message, timeout: float) -> tuple[TestResult, str]:
    """The code could have written the worker's message itself, so none of it is trusted."""
    said: Any = end.get("result")
    match said:
        case ["unfit", str(why), _, _]:
            raise _unfit({}, why)
        case ["ran" | "error" | "refused" | "stopped", str(why), bool() | None, str(output)]:
            holds = said[2] if said[0] == "ran" else None
            return TestResult(said[0], _line(why), holds), _ends_of(_clean(output).strip("\n"))
    if end.get("crashed"):  # before the code began
        raise ThinkError(f"The test's process could not start: {_line(end['crashed'])}", "io")
    faults = {
        "timed_out": f"It was still running after {timeout:g} s, and was stopped.",
        "out_of_memory": "It took too much memory, and was stopped.",
        "out_of_room": "It wrote too much, and was stopped.",
    }
    if fault := next((words for kind, words in faults.items() if kind in end), ""):
        return TestResult("stopped", fault), ""
    return TestResult("error", "Its process ended before the code did."), ""


def _clean(text: str) -> str:
    return printable(mended(masked(text, *secrets_in_environment()))).rstrip()


def _line(text: str) -> str:
    return summary(_clean(text), 300)


def _ends_of(text: str) -> str:
    return text if len(text) <= _SHOWN else f"{text[: _SHOWN // 2]}\n[…]\n{text[-_SHOWN // 2 :]}"
