"""The HTTP client that every provider is given. Importing this imports the model libraries."""

import json
import os
import re
from typing import Any

import httpx2

from .faults import NO_STATUS

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class Client(httpx2.AsyncClient):
    """It follows no redirect, and what is meant for this machine goes past any proxy."""

    def __init__(self, timeout: float, is_for_openai: bool) -> None:
        direct: Any = {f"all://{host}": None for host in _LOOPBACK}
        super().__init__(timeout=timeout + 600, mounts=direct)  # the caller times the silence
        self._is_for_openai = is_for_openai
        self.key = ""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if not self._is_for_openai:
            self._drop_openais_headers(request.headers)
        options["follow_redirects"] = False
        response = await super().send(request, **options)
        kind = response.headers.get("content-type", "").partition(";")[0]
        if options.get("stream") and response.is_success and kind.endswith(("/json", "/html")):
            await response.aread()
            return _as_a_stream(response)
        return response

    def _drop_openais_headers(self, headers: httpx2.Headers) -> None:
        """Many providers use OpenAI's SDK, which adds headers from the OPENAI_* variables."""
        lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
        for name, _, value in (line.partition(":") for line in lines):
            if value and headers.get(name.strip()) == value.strip():
                del headers[name.strip()]
        for name in ("openai-organization", "openai-project"):
            headers.pop(name, None)
        if self.key and "x-stainless-lang" in headers and not {*headers} & {"x-api-key", "api-key"}:
            headers.setdefault("authorization", f"Bearer {self.key}")


def _as_a_stream(response: httpx2.Response) -> httpx2.Response:
    """A body that came whole, with status 200, would be read as a stream with nothing in it.

    It is either a server that doesn't stream, or an error, as OpenRouter sends them.
    """
    request = response.request
    try:
        body = response.json()
        if not (choices := body.get("choices")):
            code = str(body["error"].get("code")) if isinstance(body["error"], dict) else ""
            status = int(code) if re.fullmatch("[45][0-9]{2}", code) else NO_STATUS
            return httpx2.Response(status, json=body, request=request)
        body["choices"] = [
            {"index": 0, "delta": c["message"], "finish_reason": c.get("finish_reason") or "stop"}
            for c in choices
        ]
    except (ValueError, LookupError, AttributeError, TypeError):
        body = {"error": {"message": "That is not a model's reply. Check the address."}}
        return httpx2.Response(NO_STATUS, json=body, request=request)
    headers = {"content-type": "text/event-stream"}
    events = f"data: {json.dumps(body)}\n\n"
    return httpx2.Response(200, headers=headers, text=events, request=request)
