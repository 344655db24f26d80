"""Reaching a server from what the user typed: a command, or a URL."""

import os
import re
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any, TextIO

import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from ..engine.errors import ThinkError, quoted
from ..engine.grammar.flags import words
from ..files.keys import is_loopback, past_proxies, read_key

Transport = AbstractAsyncContextManager[Any]
# The SDK passes on little but PATH and HOME. These let launchers work, and none is a key.
_PASSED_ON = re.compile(
    r"ST_NOTEBOOK_STORE|XDG_\w+|LANG|LC_\w+|TMPDIR|(https?|no)_proxy|npm_config_(registry|cache)"
    r"|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS",
    re.IGNORECASE,
)


def is_url(target: str) -> bool:
    return target.lower().startswith(("http://", "https://"))


def over_stdio(command: str, errors: TextIO) -> Transport:
    name, *arguments = map(os.path.expanduser, words(command))
    path = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)])
    if not (program := shutil.which(name, path=path)):
        raise ThinkError(f"There is no program {quoted(name)}. Install it, or give its full path.")
    if os.name == "posix":
        wrapper = str(Path(__file__).with_name("kill_with_parent.py"))
        program, arguments = sys.executable, ["-IS", wrapper, str(os.getpid()), program, *arguments]
    env = {key: value for key, value in os.environ.items() if _PASSED_ON.fullmatch(key)}
    return stdio_client(StdioServerParameters(command=program, args=arguments, env=env), errors)


def token_for(url: str, token_env: str | None) -> str:
    """ST_NOTEBOOK_TOKEN goes only to this machine; any other address needs its variable named."""
    try:
        local = is_loopback(url)
    except ValueError:
        raise ThinkError("That is not a valid URL.") from None
    if token_env is None and local and os.environ.get("ST_NOTEBOOK_TOKEN"):
        token_env = "ST_NOTEBOOK_TOKEN"
    return read_key(token_env, "--token-env")


@asynccontextmanager
async def over_http(url: str, token: str) -> AsyncIterator[Any]:
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    refused = False

    async def notice(response: httpx2.Response) -> None:
        nonlocal refused
        refused |= response.status_code == 401

    hooks: Any = {"response": [notice]}
    try:
        async with (
            httpx2.AsyncClient(
                headers=headers, timeout=None, mounts=past_proxies(url), event_hooks=hooks
            ) as http,
            streamable_http_client(url, http_client=http) as streams,
        ):
            yield streams
    except Exception:
        if refused:
            raise ThinkError("it wants another token; name its variable with --token-env") from None
        raise
