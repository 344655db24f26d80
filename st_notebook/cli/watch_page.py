"""The workbench as a page of its own. Frames and replies go out on one stream, so they keep order.

Every request must carry the token, and name this very address as its Host and any Origin.
"""

import asyncio
import json
import secrets
from base64 import b64encode
from collections.abc import AsyncIterator
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from ..mcp.inbox import Inbox
from ..workbench.assets import all_styles, static
from ..workbench.painter import Painter
from ..workbench.watching import AgentView

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Agents</title>
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<style>{styles}
html{{background:#eef1f5}}html[theme=dark]{{background:#0d0f12}}
body{{max-width:1180px;margin:0 auto;padding:16px}}</style>
<body><main></main><script type="module" nonce="{nonce}">{script}</script></html>"""
_POLICY = (
    "default-src 'none'; script-src 'nonce-{}'; style-src 'unsafe-inline'; img-src data:; "
    "connect-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
)


class Tab:
    """Each has a view of its own."""

    def __init__(self, inbox: Inbox) -> None:
        self._loop, self.queue = asyncio.get_running_loop(), asyncio.Queue[str]()
        self._view = view = AgentView(inbox)
        self._painter = Painter(view.log, view.host, self.send)
        view.on_move, view.on_news = self._painter.attach, self._painter.request
        self._painter.attach(view.log)

    def send(self, **parts: Any) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self.queue.put_nowait, f"data: {json.dumps(parts)}\n\n")

    def obey(self, message: dict[str, Any]) -> None:
        reply, files = self._painter.obey(message)
        self.send(reply=reply, files=[b64encode(file).decode() for file in files])

    def close(self) -> None:
        self._view.close()
        self._painter.detach()


def make_app(inbox: Inbox, port: int, token: str) -> ASGIApp:
    tabs: dict[str, Tab] = {}

    async def page(request: Request) -> Response:
        nonce = secrets.token_urlsafe(12)
        html = _PAGE.format(styles=all_styles(), script=static("watch.js"), nonce=nonce)
        headers = {"Content-Security-Policy": _POLICY.format(nonce), "Cache-Control": "no-store"}
        return HTMLResponse(html, headers=headers | {"Referrer-Policy": "same-origin"})

    async def frames() -> AsyncIterator[str]:
        tabs[id := secrets.token_hex(8)] = tab = Tab(inbox)
        tab.send(tab=id)
        try:
            while True:
                yield await tab.queue.get()
        finally:
            tabs.pop(id).close()

    async def stream(request: Request) -> Response:
        return StreamingResponse(frames(), media_type="text/event-stream")

    async def command(request: Request) -> Response:
        try:
            tab, message = tabs[request.query_params["tab"]], dict(await request.json())
        except (KeyError, ValueError, TypeError):
            return PlainTextResponse("That is no command of an open page.", 400)
        await asyncio.to_thread(tab.obey, message)
        return Response(status_code=204)

    routes = [Route("/", page), Route("/frames", stream), Route("/do", command, methods=["POST"])]
    return _guarded(Starlette(routes=routes), port, token)


def _guarded(app: ASGIApp, port: int, token: str) -> ASGIApp:
    hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        request = Request(scope)
        host, given = request.headers.get("host"), request.query_params.get("token", "")
        answer: ASGIApp = app
        if host not in hosts:
            answer = PlainTextResponse("This page is served only at its loopback address.", 421)
        elif request.headers.get("origin") not in (None, f"http://{host}"):
            answer = PlainTextResponse("Another site may not use this page.", 403)
        elif not secrets.compare_digest(given.encode(), token.encode()):
            answer = PlainTextResponse("Open the address that st-notebook watch printed.", 401)
        return await answer(scope, receive, send)

    return guard
