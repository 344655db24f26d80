"""The HTTP client that every provider is given. Importing this imports the model libraries."""

import json
import os
import re
from collections.abc import AsyncIterator
from typing import Any

import httpx2

from .faults import NO_STATUS

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_CAN_DO_WITHOUT = ("stream_options", "max_completion_tokens", "max_tokens")
_A_REASON = re.compile(rb'"finish_reason"\s*:\s*"[^"]')
_STOP = b'data: {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}\n\n'


class Client(httpx2.AsyncClient):
    """It follows no redirect, and what is meant for this machine goes past any proxy."""

    def __init__(self, is_for_openai: bool) -> None:
        direct: Any = {f"all://{host}": None for host in _LOOPBACK}
        super().__init__(timeout=None, mounts=direct)  # the caller times the silence
        self._is_for_openai = is_for_openai
        self._refused: set[str] = set()  # fields of a request
        self.key = ""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if not self._is_for_openai:
            self._drop_openais_headers(request.headers)
        options["follow_redirects"] = False
        response = await self._without_what_is_refused(request, options)
        kind = response.headers.get("content-type", "").partition(";")[0]
        if options.get("stream") and response.is_success and kind.endswith(("/json", "/html")):
            await response.aread()
            return _as_a_stream(response)
        if options.get("stream") and response.is_success and _is_a_chat(request):
            headers = {"content-type": "text/event-stream"}
            return httpx2.Response(200, headers=headers, stream=_Chunks(response), request=request)
        return response

    async def _without_what_is_refused(
        self, request: httpx2.Request, options: dict[str, Any]
    ) -> httpx2.Response:
        """Some servers refuse a field that they don't know. We count and cap tokens ourselves."""
        body = json.loads(request.content) if _is_a_chat(request) else {}
        while True:
            if self._refused & body.keys():
                body = {name: value for name, value in body.items() if name not in self._refused}
                headers = [(k, v) for k, v in request.headers.items() if k != "content-length"]
                request = self.build_request("POST", request.url, json=body, headers=headers)
            response = await super().send(request, **options)
            said = await response.aread() if response.status_code in (400, 422) else b""
            if not (named := [n for n in _CAN_DO_WITHOUT if n in body and n.encode() in said]):
                return response
            self._refused.update(named)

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


def _is_a_chat(request: httpx2.Request) -> bool:
    return request.url.path.endswith("/chat/completions")


class _Chunks(httpx2.AsyncByteStream):
    """A stream that reaches `[DONE]` is whole. If it gave no reason for ending, this adds one."""

    def __init__(self, response: httpx2.Response) -> None:
        self._response, self._has_a_reason = response, False

    async def __aiter__(self) -> AsyncIterator[bytes]:
        rest = b""
        async for part in self._response.aiter_bytes():
            *lines, rest = (rest + part).split(b"\n")
            yield b"".join(map(self._mended, lines))
        yield self._mended(rest)

    def _mended(self, line: bytes) -> bytes:
        self._has_a_reason |= bool(_A_REASON.search(line))
        is_done = line.removeprefix(b"data:").strip() == b"[DONE]"
        return (_STOP if is_done and not self._has_a_reason else b"") + line + b"\n"

    async def aclose(self) -> None:
        await self._response.aclose()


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
