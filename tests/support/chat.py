"""Stand-ins for providers: a scripted model behind a loopback server.

It speaks the streaming protocols of OpenAI's chat completions, Anthropic's messages and Gemini,
and tells them apart by the path. No real model is behind it.
"""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

_serial = count(1)
_KINDS = {
    "different options or approaches": "proposals",
    'Start with "Option"': "choice",
    "Now answer the question": "conclusion",
    "from these results alone": "conclusion",
    "Number them": "proposals",
    "You may start your reply": "step",
    "Compare the branches": "merge",
    "strongest objection": "challenge",
    "block of Python": "test",
    "Work it out step by step": "vote",
}


def scripted(messages, schema):
    """A valid answer to any form that a function is given. No two proposals are the same."""
    answer = {}
    for name, kind in schema["properties"].items():
        if kind["type"] == "array":
            size = kind["minItems"]
            made = [f"Option {next(_serial)}: a way" for _ in range(size)]
            answer[name] = kind["items"].get("enum", made)[-size:]
        elif kind["type"] == "number":
            answer[name] = 0.8
        else:
            answer[name] = kind.get("enum", [f"Scripted {schema['title']}."])[-1]
    return answer


def kind_of(request):
    return next((kind for words, kind in _KINDS.items() if words in request["prompt"]), "thought")


def _in_prose(request):
    prompt, kind = request["prompt"], kind_of(request)
    if kind == "proposals":
        ways = range(int(re.search(r"(?:[Ll]ist|Name) (\d)", prompt)[1]))
        return "\n- ".join(["Which way?", *(f"Way {next(_serial)}: a way" for _ in ways)])
    if kind == "choice":
        keep = int(next(iter(re.findall(r"Which (\d) options", prompt)), 1))
        options = re.findall(r"^(Option [A-Z]+)\.", prompt, re.M)[-keep:]
        return f"{', '.join(options)}, as scripted."
    if kind == "test":
        return "It must be quick.\n\n```python\nopen('was-run', 'w')\n```"
    return f"Scripted {kind}." + "\n\nAnswer: 42" * (kind in ("vote", "step", "conclusion"))


class Says(NamedTuple):
    """Among `content` and `reasoning`, a function is called in passing, as to pause there."""

    content: object
    finish: str | None = "stop"  # or "refused"; "" gives none, and None just closes the connection
    reasoning: object = ()


class Fails(NamedTuple):
    status: int
    message: str = "No."


class Raw(NamedTuple):
    status: int
    body: object
    kind: str = "application/json"


def _pieces(move):
    for kind, part in (("reasoning", move.reasoning), ("text", move.content)):
        for piece in re.findall(r"\S+\s*|\s+", part) if isinstance(part, str) else part:
            if callable(piece):
                piece()
            else:
                yield kind, piece


def _openai(move, usage):
    def chunk(delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return {"id": "1", "object": "chat.completion.chunk", "created": 1, "choices": [choice]}

    counts = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    field = "refusal" if move.finish == "refused" else "content"
    for kind, piece in _pieces(move):
        so_far = {"usage": counts | {"completion_tokens": 3}} if usage == "running" else {}
        yield chunk({"reasoning_content" if kind == "reasoning" else field: piece}) | so_far
    if move.finish is not None:
        yield chunk({}, "stop" if move.finish == "refused" else move.finish or None)
        if usage:
            yield chunk({}) | {"choices": [], "usage": counts}
        yield "[DONE]"


def _anthropic(move, usage):
    message = {"id": "1", "type": "message", "role": "assistant", "content": []}
    message |= {"model": "claude-sonnet-5-5", "usage": {"input_tokens": 100, "output_tokens": 1}}
    yield {"type": "message_start", "message": message}
    blocks = []
    for kind, piece in _pieces(move):
        name = "thinking" if kind == "reasoning" else "text"
        if name not in blocks:
            if blocks:
                yield {"type": "content_block_stop", "index": 0}
            block = {"type": name, name: ""} | ({"signature": ""} if name == "thinking" else {})
            yield {"type": "content_block_start", "index": len(blocks), "content_block": block}
            blocks.append(name)
        delta = {"type": f"{name}_delta", name: piece}
        yield {"type": "content_block_delta", "index": len(blocks) - 1, "delta": delta}
    if move.finish:
        why = {"length": "max_tokens", "refused": "refusal"}.get(move.finish, "end_turn")
        yield {"type": "content_block_stop", "index": len(blocks) - 1}
        yield {
            "type": "message_delta",
            "delta": {"stop_reason": why},
            "usage": {"output_tokens": 10},
        }
        yield {"type": "message_stop"}


def _gemini(move, usage):
    for kind, piece in _pieces(move):
        part = {"text": piece, "thought": kind == "reasoning"}
        yield {"candidates": [{"content": {"role": "model", "parts": [part]}}]}
    if move.finish:
        why = {"length": "MAX_TOKENS", "refused": "SAFETY"}.get(move.finish, "STOP")
        last = {"content": {"role": "model", "parts": [{"text": ""}]}, "finishReason": why}
        counts = {"promptTokenCount": 100, "candidatesTokenCount": 10}
        yield {"candidates": [last], "usageMetadata": counts}


def _prompt_of(request):
    last = (request.get("messages") or request["contents"])[-1]
    content = last.get("content") or last["parts"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


class Chat:
    """Each request takes the next of `script`: a Says, Fails or Raw, or a function of the request
    that returns one. None, or an empty script, is a valid answer."""

    def __init__(self):
        self.script, self.requests, self.usage = [], [], True
        self.before = lambda request: None
        self.headers = {"Retry-After-Ms": "1"}
        self.loaded = None  # with a list, it is Ollama, and these are the models that it has loaded
        self.flying = self.most_flying = 0
        self._lock = threading.Lock()
        chat = self

        class Handler(BaseHTTPRequestHandler):
            disable_nagle_algorithm = True

            def do_GET(self):
                is_known = self.path == "/api/ps" and chat.loaded is not None
                self._whole(Raw(200, {"models": chat.loaded}) if is_known else Fails(404))

            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                request["headers"] = {key.lower(): value for key, value in self.headers.items()}
                request["path"], request["prompt"] = self.path, _prompt_of(request)
                move = chat._next(request)
                with suppress(ConnectionError):  # the client gave up
                    self._stream(move) if isinstance(move, Says) else self._whole(move)

            def _start(self, status, kind):
                self.send_response(status)
                self.send_header("Content-Type", kind)
                for name, value in chat.headers.items():
                    self.send_header(name, value)
                self.send_header("Location", "/moved")
                self.end_headers()

            def _whole(self, move):
                if isinstance(move, Fails):
                    move = Raw(move.status, {"error": {"message": move.message}})
                self._start(move.status, move.kind)
                body = move.body if isinstance(move.body, str) else json.dumps(move.body)
                self.wfile.write(body.encode())

            def _stream(self, move):
                self._start(200, "text/event-stream")
                speak = _anthropic if "/messages" in self.path else _openai
                for data in (_gemini if ":stream" in self.path else speak)(move, chat.usage):
                    name = f"event: {data['type']}\n" if "type" in data else ""
                    text = data if isinstance(data, str) else json.dumps(data)
                    self.wfile.write(f"{name}data: {text}\n\n".encode())

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 64

        self._server = Server(("127.0.0.1", 0), Handler)
        self.root = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def _next(self, request):
        with self._lock:
            self.requests.append(request)
            move = self.script.pop(0) if self.script else None
            self.flying += 1
            self.most_flying = max(self.most_flying, self.flying)
        self.before(request)
        move = move(request) if callable(move) else move
        with self._lock:
            self.flying -= 1
        return move or Says(_in_prose(request))

    @property
    def prompts(self):
        return [request["prompt"] for request in self.requests]

    def close(self):
        self._server.shutdown()
        self._server.server_close()
