"""MCP servers in processes of their own, and the SDK's client to call them with."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from tempfile import TemporaryFile

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, types
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from . import REFERENCE

FIVE = ("thoughtNumber", "totalThoughts", "nextThoughtNeeded", "branches", "thoughtHistoryLength")
DELEGATION = {
    "thought": "Which store?",
    "continuationMode": "delegate",
    "proposals": ["Postgres: one more service", "SQLite: one file", "Redis: in memory"],
}

# `st-notebook serve`, in half the time: the collector would walk the SDK's types many times during
# the import, and again at exit. test_server.py and test_manual.py also start the plain command.
_LAUNCHER = """
import gc, runpy
gc.disable()
import mcp
gc.freeze()
gc.enable()
runpy.run_module("st_notebook", run_name="__main__")
"""
_SERVE = [sys.executable, "-c", _LAUNCHER, "serve"]


class Peer:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def ask(self, method, *arguments):
        return self._portal.call(getattr(self.client, method), *arguments)

    def begin(self, arguments, tool="sequentialthinking"):
        """Starts a call, and returns a future of its reply."""

        async def call():
            result = await self.client.call_tool(tool, arguments)
            assert not result.is_error, result.content[0].text
            assert json.loads(result.content[0].text) == result.structured_content
            return result.structured_content

        return self._portal.start_task_soon(call)

    def call(self, arguments, tool="sequentialthinking"):
        return self.begin(arguments, tool).result(120)

    @contextmanager
    def raw_call(self, arguments):
        """Over HTTP, a call on a socket of its own, which can be closed with no word of warning."""
        last = self.requests[-1]
        body = json.loads(last.content)
        body["id"], body["params"]["arguments"] = "raw", arguments
        headers = {k: v for k, v in last.headers.items() if k != "content-length"}
        with closing(HTTPConnection(last.url.host, last.url.port)) as connection:
            connection.request("POST", last.url.path, json.dumps(body), headers)
            yield connection

    def refused(self, arguments, tool="sequentialthinking"):
        result = self.ask("call_tool", tool, arguments)
        assert result.is_error
        return result.content[0].text


@contextmanager
def connected(transport, name="test-agent", **options):
    client = Client(transport, client_info=types.Implementation(name=name, version="1"), **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Peer(portal, client)


@contextmanager
def spawned(program, env=None, cwd=None, **options):
    command, *arguments = map(str, program)
    server = StdioServerParameters(
        command=command, args=arguments, env=os.environ | (env or {}), cwd=cwd
    )
    with TemporaryFile("w+") as errors, connected(stdio_client(server, errors), **options) as peer:
        yield peer


def ours(*flags, **options):
    return spawned([*_SERVE, *flags], **options)


def reference(node, **options):
    return spawned([node, REFERENCE], {"DISABLE_THOUGHT_LOGGING": "true"}, **options)


@contextmanager
def over_http(token=None, *flags):
    """Yields the address and the token of a server on a free port."""
    env = os.environ | {"ST_NOTEBOOK_TOKEN": token or ""}
    program = [*_SERVE, "--http", "0", *flags]
    with subprocess.Popen(program, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stderr.readline().split()[-1]
            yield url, token or process.stderr.readline().split()[-1]
        finally:
            process.terminate()


@contextmanager
def through(url, token, keeps_connections=True, **options):
    """A client over HTTP."""
    requests = []

    async def note(request):
        requests.append(request)

    headers = {"Authorization": f"Bearer {token}"} | (
        {} if keeps_connections else {"Connection": "close"}
    )
    http = httpx2.AsyncClient(headers=headers, event_hooks={"request": [note]}, timeout=120)
    with connected(streamable_http_client(url, http_client=http), **options) as peer:
        peer.requests = requests
        yield peer
