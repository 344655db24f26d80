"""A call to our MCP server, beside a bare SDK server and the reference.

The client is a pipe and `json`. An SDK client would add its own time to every server alike, and
so flatter the ratios.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import Any

from st_notebook import Session
from tests.support import COMMAND, REFERENCE

from .figures import Figure, in_turns, timed
from .trees import chains

_BATCH = 400


class _Pipe:
    def __init__(self, *program: object) -> None:
        start = perf_counter()
        self._process = subprocess.Popen(
            [str(word) for word in program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"DISABLE_THOUGHT_LOGGING": "true"},
        )
        self._io: Any = self._process
        self._calls, self._id = chains(), 0
        hello = {"name": "benchmark", "version": "1"}
        self._ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=hello)
        self.start_up = perf_counter() - start
        self._send({"method": "notifications/initialized"})

    def _send(self, message: dict[str, Any]) -> None:
        self._io.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self._io.stdin.flush()

    def _ask(self, method: str, **params: object) -> None:
        self._id += 1
        self._send({"id": self._id, "method": method, "params": params})
        reply = json.loads(self._io.stdout.readline())
        if "error" in reply or reply["result"].get("isError"):
            raise RuntimeError(reply)

    def call(self, count: int = _BATCH) -> float:
        batch = list(islice(self._calls, count))
        start = perf_counter()
        for call in batch:
            self._ask("tools/call", name="sequentialthinking", arguments=call)
        return (perf_counter() - start) / count

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


def _in_memory() -> float:
    batch = list(islice(chains(_BATCH), _BATCH))
    session = Session()
    return timed(lambda: [session.call(call) for call in batch]) / _BATCH


def measure(folder: Path) -> Iterator[Figure]:
    programs: list[list[object]] = [
        [*COMMAND, "serve"],
        [sys.executable, Path(__file__).with_name("bare_server.py")],
        ["node", REFERENCE],
    ]
    with ExitStack() as stack:
        ours, bare, node = (stack.enter_context(closing(_Pipe(*words))) for words in programs)
        mine, least, theirs, direct = in_turns(21, ours.call, bare.call, node.call, _in_memory)
        yield Figure("A call with the store on, beside a bare SDK server", "s", mine, least, 1.5)
        yield Figure("The same, beside the reference on Node", "s", mine, theirs)
        yield Figure("`Session.call`, beside a call to the reference", "s", direct, theirs)
        yield Figure("Starting, beside the reference", "s", ours.start_up, node.start_up)
