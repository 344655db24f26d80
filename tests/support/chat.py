"""A scripted model behind a loopback server that speaks the chat-completions protocol."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

_serial = count(1)


def scripted(messages, schema):
    """A valid answer to any of the runner's forms. No two proposals are the same."""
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


class Says(NamedTuple):
    content: str
    finish: str = "stop"


class Fails(NamedTuple):
    status: int
    message: str = "No."


class Chat:
    """Each request takes the next of `script`: a Says, a Fails, or a function of the request that
    returns one. None, or an empty script, is a valid answer."""

    def __init__(self):
        self.script, self.requests, self.usage = [], [], True
        self.before = lambda request: None
        self.flying = self.most_flying = 0
        self._lock = threading.Lock()
        chat = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                request["headers"] = {key.lower(): value for key, value in self.headers.items()}
                status, body = chat._answer(request)
                with suppress(ConnectionError):  # the client gave up
                    self.send_response(status)
                    self.send_header("Content-Type", "application/json")
                    self.send_header("Retry-After-Ms", "1")
                    self.send_header("Location", "/moved")
                    self.end_headers()
                    self.wfile.write(json.dumps(body).encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def _answer(self, request):
        with self._lock:
            self.requests.append(request)
            move = self.script.pop(0) if self.script else None
            self.flying += 1
            self.most_flying = max(self.most_flying, self.flying)
        self.before(request)
        move = move(request) if callable(move) else move
        with self._lock:
            self.flying -= 1
        if isinstance(move, Fails):
            return move.status, {"error": {"message": move.message}}
        move = move or Says(json.dumps(scripted(request["messages"], schema_of(request))))
        message = {"role": "assistant", "content": move.content}
        usage = {"prompt_tokens": 100, "completion_tokens": 10} if self.usage else None
        return 200, {
            "choices": [{"message": message, "finish_reason": move.finish}],
            "usage": usage,
        }

    @property
    def prompts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def schema_of(request):
    return request["response_format"]["json_schema"]["schema"]
