"""One chain of calls, in the envelope of each client's log."""

import json

TOOL = "mcp__thinking__sequentialthinking"


def call(number, more=True, **extra):
    text = f"Step {number},\u2028 in 中文."
    required = {"thoughtNumber": number, "totalThoughts": 4, "nextThoughtNeeded": more}
    return {"thought": text} | required | extra


CHAIN = [
    call(1),
    call(2, branchFromThought=1, branchId="b"),
    call(3, isRevision=True, revisesThought=1),
    call(4, more=False),
]


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def document(value):
    return json.dumps(value, indent=1, ensure_ascii=False)


def said(role, content, **extra):
    return {"type": role, "sessionId": "s", "message": {"role": role, "content": content}} | extra


def used(id, arguments, failed=False, **extra):
    """A call in a Claude Code transcript, and its result."""
    use = {"type": "tool_use", "id": id, "name": TOOL, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": id, "content": "{}", "is_error": failed}
    return [said("assistant", [use], **extra), said("user", [result], **extra)]


def claude_code(calls):
    turns = [record for at, made in enumerate(calls) for record in used(f"t{at}", made)]
    return lines([{"type": "a-new-kind"}, said("user", "Think."), *turns])


def hooks(calls):
    common = {"session_id": "s", "tool_name": TOOL}
    return document(
        [
            common | {"hook_event_name": event, "tool_input": made}
            for made in calls
            for event in ("PreToolUse", "PostToolUse")
        ]
    )


def desktop(calls):
    def line(side, message):
        text = json.dumps({"jsonrpc": "2.0"} | message, ensure_ascii=False)
        return f"2026-01-02T03:04:05.678Z [thinking] [info] Message from {side}: {text}\n"

    log = line("client", {"id": 0, "method": "initialize"})
    for id, made in enumerate(calls, 1):
        params = {"name": "sequentialthinking", "arguments": made}
        log += line("client", {"id": id, "method": "tools/call", "params": params})
        log += line("server", {"id": id, "result": {"content": []}})
    return log


def trae(calls):
    made = [{"call_id": f"c{at}", "name": TOOL, "arguments": c} for at, c in enumerate(calls)]
    steps = [{"tool_calls": [one], "llm_response": {"tool_calls": [one]}} for one in made]
    return document({"llm_interactions": [{"tool_calls": made}], "agent_steps": steps})


def opencode(calls):
    return lines(
        {"sessionID": "s", "part": {"tool": TOOL, "callID": f"c{at}", "state": state}}
        for at, made in enumerate(calls)
        for state in ({"status": "running", "input": made}, {"status": "completed", "input": made})
    )


def openai(calls):
    messages = [{"role": "user", "content": "Think."}]
    for at, made in enumerate(calls):
        function = {"name": TOOL, "arguments": json.dumps(made)}
        asked = [{"id": f"c{at}", "type": "function", "function": function}]
        messages.append({"role": "assistant", "content": None, "tool_calls": asked})
        messages.append({"role": "tool", "tool_call_id": f"c{at}", "content": "{}"})
    return document({"messages": messages})


def opencode_export(calls):
    parts = [json.loads(line)["part"] for line in opencode(calls).split("\n")[:-1]]
    return document(
        {"info": {"id": "s"}, "messages": [{"info": {"role": "assistant"}, "parts": parts}]}
    )


def codex(calls):
    records = [{"type": "session_meta", "payload": {"id": "s"}}]
    for at, made in enumerate(calls):
        asked = {"type": "function_call", "name": TOOL, "arguments": json.dumps(made)}
        item = {
            "type": "McpToolCall",
            "id": f"c{at}",
            "tool": "sequentialthinking",
            "arguments": made,
        }
        records.append({"type": "response_item", "payload": asked})
        records.append({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})
    return lines(records)


def gemini(calls):
    messages = (
        {"id": f"m{at}", "type": "gemini", "toolCalls": [made | {"status": status}]}
        for at, made in enumerate(
            {"id": f"c{n}", "name": TOOL, "args": c} for n, c in enumerate(calls)
        )
        for status in ("scheduled", "success", "success")
    )
    return lines([{"sessionId": "s", "projectHash": "p"}, *messages])


def gemini_stream(calls):
    records = [
        {"type": "init", "session_id": "s"},
        {"type": "message", "role": "user", "content": "Hi"},
    ]
    for at, made in enumerate(calls):
        records.append({"type": "tool_use", "tool_name": TOOL, "tool_id": at, "parameters": made})
        records.append({"type": "tool_result", "tool_id": at, "status": "success"})
    return lines(records)


def roo(calls):
    """Each of the three ways in which it has written a call."""
    messages = []
    for at, made in enumerate(calls):
        wrapped = {"server_name": "thinking", "tool_name": "sequentialthinking", "arguments": made}
        xml = "<tool_name>sequentialthinking</tool_name>\n"
        xml += f"<arguments>\n{json.dumps(made)}\n</arguments>"
        block = [
            {"type": "text", "text": f"<use_mcp_tool>\n{xml}\n</use_mcp_tool>"},
            {"type": "tool_use", "id": f"c{at}", "name": "use_mcp_tool", "input": wrapped},
            {
                "type": "tool_use",
                "id": f"c{at}",
                "name": "mcp--a--sequentialthinking",
                "input": made,
            },
        ][at % 3]
        result = {"type": "tool_result", "tool_use_id": f"c{at}", "content": "{}"}
        if at % 3 == 0:
            result = {"type": "text", "text": "[use_mcp_tool for 'thinking'] Result:"}
        messages += [
            {"role": "assistant", "content": [block]},
            {"role": "user", "content": [result]},
        ]
    return document(messages)


BY_LINE = [claude_code, desktop, opencode, codex, gemini, gemini_stream, lines]
FORMATS = [*BY_LINE, hooks, trae, openai, opencode_export, roo, document]


def tree_of_thoughts():
    add, take, times = "1 + 5 = 6 (left: 4 6)\n", "5 - 4 = 1 (left: 1 1)\n", "4 * 6 = 24\n"
    first = {"ys": [""], "new_ys": [take, add, add], "values": [0.1, 20, 0]}
    second = {"ys": [add, take], "new_ys": [add + times, take + "1 + 1 = 2\n"], "values": [60, 1]}
    steps = [first | {"select_new_ys": [add, take]}, second | {"select_new_ys": [add + times]}]
    return document([{"idx": 1, "steps": [step | {"x": "1 4 5"} for step in steps]}])
