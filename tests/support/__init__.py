"""Real kernels, browsers and servers for the tests and the benchmarks."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from st_notebook.files import session_json

ROOT = Path(__file__).parents[2]
JS = ROOT / "js"
SAMPLES = ROOT / "tests" / "samples"
COMMAND = [sys.executable, "-m", "st_notebook"]
REFERENCE = JS / "node_modules/@modelcontextprotocol/server-sequential-thinking/dist/index.js"


def require(found, reason):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def command(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )


def eventually(condition):
    """Waits for something to come true. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never came true."
        time.sleep(0.02)
    return result


def contents_of(path):
    """All that a session file holds, whatever its version."""
    document = session_json.from_data(json.loads(Path(path).read_bytes()))
    return document.id, document.title, document.strict, document.log.events
