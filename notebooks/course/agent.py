"""A scripted agent: a real MCP client, in its own process, calling the real server."""

import asyncio
import os
import subprocess
import sys
import threading
from typing import Any

_PLANS = {
    "Cookie": "Sign the session with a rotating key, and keep it under 4 KB.",
    "Redis": "Run Redis beside the app, and expire sessions after a day.",
    "Postgres": "Add a sessions table, and sweep old rows each night.",
}


class Agent:
    """Starts the process, and returns once it has asked for a decision."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-u", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._says = iter(self._process.stdout or ())
        print(next(self._says, "The agent did not start. Is the mcp extra installed?"), end="")

    def report(self) -> None:
        """Waits for the agent to end, but not for long: no click is handled while a cell runs."""
        try:
            self._process.wait(30)
        except subprocess.TimeoutExpired:
            print("The agent still waits for your pick.")
        else:
            print(*self._says, sep="", end="")


async def _work() -> None:
    from mcp import Client, types
    from mcp.client.stdio import StdioServerParameters

    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "st_notebook", "serve", "--wait", "1"],
        env=dict(os.environ),
    )
    me = types.Implementation(name="scripted agent", version="1")
    async with Client(server, client_info=me) as client:

        async def think(thought: str, **arguments: object) -> Any:
            result = await client.call_tool("sequentialthinking", {"thought": thought, **arguments})
            return result.structured_content

        await think("Users are logged out whenever we deploy, since sessions live in memory.")
        reply = await think(
            "Where should sessions live?",
            continuationMode="delegate",
            proposals=[
                "Cookie: nothing to run, but no way to log someone out",
                "Redis: quick, but one more service",
                "Postgres: already there, but a query on every request",
            ],
        )
        print("The agent has started, and has put its question.")
        notes = reply.get("feedback", [])
        while reply["decision"]["status"] == "pending":
            again = {"sessionId": reply["sessionId"]}
            reply = (await client.call_tool("await_decision", again)).structured_content
            notes += reply.get("feedback", [])

        picks = reply["decision"]["picks"]
        ref = (picks or ["2a"])[0]
        label = next(p["text"] for p in reply["proposals"] if p["ref"] == ref).partition(":")[0]
        print(f"It goes on with {label}, {'your pick' if picks else 'its own choice'}.")
        await think(_PLANS.get(label, f"I'll follow your option, {label}."), selectProposal=ref)
        for note in notes:
            print(f"It heard: {note['message']}")
            await think(f"Noted: {note['message']}")
        # Two slips on purpose, for `check` to find.
        await think("What if a deploy changes what a session holds? Give it a version.")
        end = {"continuationMode": "done", "confidence": 0.8, "thoughtNumber": 9}
        await think(f"Keep sessions in {label}.", **end)
    export = ["export", "--force", reply["sessionId"], "agent.json"]
    subprocess.run([sys.executable, "-m", "st_notebook", *export], check=True, capture_output=True)


def _end_with_the_kernel() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_kernel, daemon=True).start()
    asyncio.run(_work())
