"""Reaching a server from what the user typed: a command, or a URL."""

import os
import re
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import urlsplit

import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from ..engine.errors import ThinkError, quoted
from ..engine.flags import words
from ..keys import read_key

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
        tether = str(Path(__file__).with_name("tether.py"))
        program, arguments = sys.executable, ["-IS", tether, str(os.getpid()), program, *arguments]
    env = {key: value for key, value in os.environ.items() if _PASSED_ON.fullmatch(key)}
    return stdio_client(StdioServerParameters(command=program, args=arguments, env=env), errors)


def over_http(url: str, token_env: str | None) -> Transport:
    """ST_NOTEBOOK_TOKEN goes only to this machine; any other address needs its variable named."""
    try:
        local = urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
    except ValueError:
        raise ThinkError("That is not a valid URL.") from None
    if token_env is None and local and os.environ.get("ST_NOTEBOOK_TOKEN"):
        token_env = "ST_NOTEBOOK_TOKEN"
    token = read_key(token_env, "--token-env")
    return _http(url, {"Authorization": f"Bearer {token}"} if token else {})


@asynccontextmanager
async def _http(url: str, headers: dict[str, str]) -> AsyncIterator[Any]:
    refused = False

    async def notice(response: httpx2.Response) -> None:
        nonlocal refused
        refused |= response.status_code == 401

    hooks: Any = {"response": [notice]}
    try:
        async with (
            httpx2.AsyncClient(headers=headers, timeout=None, event_hooks=hooks) as http,
            streamable_http_client(url, http_client=http) as streams,
        ):
            yield streams
    except Exception:
        if refused:
            raise ThinkError("it wants another token; name its variable with --token-env") from None
        raise
