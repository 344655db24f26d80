"""A scripted model for real agents: it explores, branches, delegates, waits, and concludes.

It speaks OpenAI's Responses API for Codex, chat completions for OpenCode, and Gemini's API.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

STEPS = [
    {"thought": "Where is the risk?", "proposals": ["Data", "Downtime", "Cost"]},
    {"thought": "What if it is cost?", "branchId": "cost", "branchFromThought": 1},
    {
        "thought": "How do we migrate? It is hard to undo.",
        "continuationMode": "delegate",
        "proposals": ["Dual write: both for a month", "Big bang: one night", "Replicate: then cut"],
    },
]
_ids = count(1)


def next_move(result):
    """A tool's name and arguments, or the last words. `result` is the latest tool's reply."""
    plain = result.replace("\\", "").replace(" ", "")

    def field(name):
        return re.search(rf'"{name}":\[?"?(\w+)', plain)[1]

    if not result:
        return "sequentialthinking", STEPS[0]
    if '"status":' not in plain:
        done = int(field("thoughtHistoryLength"))
        return ("sequentialthinking", STEPS[done]) if done < len(STEPS) else "Finished."
    if field("status") == "pending":
        return "await_decision", {"sessionId": field("sessionId")}
    heard = field("picks") if field("status") == "picked" else "nothing"
    return "sequentialthinking", {"thought": f"I heard {heard}.", "continuationMode": "done"}


def _responses(request):
    outputs = [i["output"] for i in request["input"] if i.get("type") == "function_call_output"]
    move, id = next_move(json.dumps(outputs[-1]) if outputs else ""), next(_ids)
    if isinstance(move, str):
        text = [{"type": "output_text", "text": move}]
        item = {"type": "message", "role": "assistant", "id": f"m{id}", "content": text}
    else:
        item = next(
            {"name": tool["name"]} | ({"namespace": group["name"]} if "tools" in group else {})
            for group in request["tools"]
            for tool in group.get("tools", [group])
            if tool.get("name", "").endswith(move[0])
        )
        item |= {"type": "function_call", "call_id": f"c{id}", "arguments": json.dumps(move[1])}
    yield {"type": "response.created", "response": {"id": f"r{id}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"r{id}"}}


def _chat(request):
    outputs = [m["content"] for m in request["messages"] if m["role"] == "tool"]
    names = [tool["function"]["name"] for tool in request.get("tools", ())]
    move = next_move(json.dumps(outputs[-1]) if outputs else "") if names else "A title"
    delta, finish = {"role": "assistant", "content": move}, "stop"
    if not isinstance(move, str):
        name = next(name for name in names if name.endswith(move[0]))
        call = {"name": name, "arguments": json.dumps(move[1])}
        calls = [{"index": 0, "id": f"c{next(_ids)}", "type": "function", "function": call}]
        delta, finish = {"role": "assistant", "tool_calls": calls}, "tool_calls"
    yield {"choices": [{"index": 0, "delta": delta}]}
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}


def _gemini(request):
    parts = [part for content in request["contents"] for part in content["parts"]]
    outputs = [part["functionResponse"] for part in parts if "functionResponse" in part]
    names = [f["name"] for tool in request.get("tools", ()) for f in tool["functionDeclarations"]]
    move = next_move(json.dumps(outputs[-1]) if outputs else "") if names else "{}"
    part = {"text": move}
    if not isinstance(move, str):
        name = next(name for name in names if name.endswith(move[0]))
        part = {"functionCall": {"name": name, "args": move[1] | {"wait_for_previous": True}}}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        speak = _responses if "input" in request else _chat if "messages" in request else _gemini
        events = list(speak(request))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def serve(port):
    server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
