"""Streamable HTTP on loopback, behind a bearer token. The SDK refuses a foreign Host or Origin."""

import os
import secrets
import socket
import sys
from typing import Any

import uvicorn
from mcp.server import Server
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ..engine.errors import ThinkError


def guarded(app: ASGIApp, token: str) -> ASGIApp:
    expected = token.encode()

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, given = dict(scope.get("headers", ())).get(b"authorization", b"").partition(b" ")
        allowed = scheme.lower() == b"bearer" and secrets.compare_digest(given.strip(), expected)
        if allowed or scope["type"] == "lifespan":
            return await app(scope, receive, send)
        advice = "Send the server's token: Authorization: Bearer TOKEN"
        refusal = PlainTextResponse(advice, 401, {"WWW-Authenticate": "Bearer"})
        return await refusal(scope, receive, send)

    return guard


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise ThinkError(f"Can't listen on port {port}: {error}. Choose another.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each call waits 40 ms
    return listener


async def run(app: ASGIApp, listener: socket.socket, log_level: str = "warning") -> None:
    """Connections are kept open for long, since they help to tell callers apart."""
    timeouts: Any = {"timeout_graceful_shutdown": 1, "timeout_keep_alive": 600}
    config = uvicorn.Config(app, log_level=log_level, ws="none", **timeouts)
    await uvicorn.Server(config).serve([listener])


async def serve_http(server: Server[Any], port: int) -> None:
    listener = listen(port)
    print(f"Serving http://127.0.0.1:{listener.getsockname()[1]}/mcp", file=sys.stderr)
    if not (token := os.environ.get("ST_NOTEBOOK_TOKEN", "").strip()):
        token = secrets.token_urlsafe(24)
        print(f"Token: {token}", file=sys.stderr)
    await run(guarded(server.streamable_http_app(), token), listener)
