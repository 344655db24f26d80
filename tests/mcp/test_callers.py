"""Several clients of one server, and asking a person in the agent's own app."""

import random
import threading
from contextlib import ExitStack, contextmanager

import anyio
import pytest
from mcp import types

from st_notebook.storage.store import Store

from ..support import command
from ..support.peers import DELEGATION, ours, over_http, through

MODES = ["auto", "legacy"]


@pytest.mark.parametrize(
    ("mode", "names", "keeps"),
    [("legacy", "aa", False), ("auto", "ab", False), ("auto", "aa", True), ("auto", "aa", False)],
)
def test_no_reply_holds_another_clients_thought(mode, names, keeps):
    with over_http() as server, ExitStack() as stack:
        peers = [stack.enter_context(through(*server, keeps, mode=mode, name=n)) for n in names]
        dice, numbers, warned = random.Random(0), [0, 0], 0
        for who in [0, 1, 0, 1, *(dice.randrange(2) for _ in range(30))]:
            numbers[who] += 1
            step = {"thought": f"By {who}", "thoughtNumber": numbers[who], "totalThoughts": 99}
            reply = peers[who].call(step | {"nextThoughtNeeded": True})
            assert {item["text"] for item in reply["context"]} == {f"By {who}"}
            warned += "ambiguous-chain" in str(reply)
            assert warned or reply["thoughtHistoryLength"] == numbers[who]
    can_be_told_apart = mode == "legacy" or names == "ab" or keeps
    assert bool(warned) != can_be_told_apart


@pytest.mark.parametrize("keeps", [True, False])
@pytest.mark.parametrize("number", [None, 7])
def test_a_newcomer_never_joins_the_only_open_chain(keeps, number, store):
    with over_http() as server, through(*server, keeps) as first, through(*server, keeps) as second:
        id = first.call({"thought": "Private."})["sessionId"]
        assert command("say", id, "For the first.").returncode == 0
        reply = second.call({"thought": "New here.", "thoughtNumber": number})
        assert [item["text"] for item in reply["context"]] == ["New here."]
        assert "feedback" not in reply and "ambiguous-chain" in str(reply["warnings"])
        reply = first.call({"thought": "More."} | ({} if keeps else {"sessionId": id}))
        assert (reply["sessionId"], reply["feedback"][0]["message"]) == (id, "For the first.")


def test_a_numbered_chain_goes_on_over_new_connections():
    with over_http() as server, through(*server, keeps_connections=False) as agent:
        replies = [agent.call({"thought": "A step.", "thoughtNumber": n}) for n in (1, 2, 3)]
    assert replies[-1]["thoughtHistoryLength"] == 3 and "warnings" not in replies[-1]


def test_a_number_out_of_step_never_leads_into_another_callers_chain():
    with over_http() as server, through(*server) as one, through(*server) as other:
        id = one.call({"thought": "Mine.", "thoughtNumber": 1})["sessionId"]
        one.call({"thought": "Mine.", "thoughtNumber": 2})
        other.call({"thought": "Not mine.", "thoughtNumber": 1})
        assert one.call({"thought": "Skipped.", "thoughtNumber": 5})["sessionId"] == id
        assert "Not mine." not in str(one.call({"thought": "Once more.", "thoughtNumber": 2}))


def test_conversations_that_share_a_connection_are_kept_apart():
    def step(thread, number):
        async def call():
            arguments = {"thought": thread, "thoughtNumber": number}
            return await peer.client.call_tool(
                "sequentialthinking", arguments, meta={"threadId": thread}
            )

        return peer._portal.call(call).structured_content["context"]

    with ours() as peer:
        step("one", 1), step("other", 1)
        assert [item["text"] for item in step("one", 2)] == ["one", "one"]


@contextmanager
def asked_in_its_app(answer, mode, way="stdio", *flags):
    forms = []

    async def elicit(context, params):
        forms.append(params)
        return await anyio.to_thread.run_sync(answer) if callable(answer) else answer

    options = {"mode": mode, "elicitation_callback": elicit}
    with ExitStack() as stack:
        if way == "http":
            client = through(*stack.enter_context(over_http(None, *flags)), **options)
        else:
            client = ours(*flags, **options)
        yield stack.enter_context(client), forms


def accepting(**content):
    return types.ElicitResult(action="accept", content=content)


SQLITE = accepting(choice="1b SQLite: one file", reason="no new service")
ANSWERS = [
    (SQLITE, "picked", ["1b"], "no new service"),
    (accepting(choice="None of these: my own option", own="Flat files"), "picked", ["1d"], ""),
    (accepting(choice="None of these: my own option"), "unattended", [], "selectProposal"),
    (types.ElicitResult(action="decline"), "unattended", [], "selectProposal"),
    (types.ElicitResult(action="cancel"), "unattended", [], "selectProposal"),
    (types.ErrorData(code=-32603, message="No forms."), "unattended", [], "selectProposal"),
]


@pytest.mark.parametrize("way", ["stdio", "http"])
@pytest.mark.parametrize("mode", MODES)
def test_elicitation(mode, way, store):
    script = ANSWERS if mode == "legacy" else ANSWERS[:-1]  # the newer client would raise it itself
    answers = (answer for answer, *_ in script)
    with asked_in_its_app(answers.__next__, mode, way) as (agent, forms):
        for at, (_, status, picks, reason) in enumerate(script, 1):
            reply = agent.call(DELEGATION | {"thoughtNumber": 1})
            decision = reply["decision"]
            assert (decision["status"], decision["picks"]) == (status, picks)
            assert reason in decision["reason"] and "feedback" not in reply
            assert agent.call(reply, "await_decision")["decision"] == decision
            kinds = [event.type for event in Store(store).events(reply["sessionId"])]
            assert (kinds.count("thought"), reply["thoughtHistoryLength"], len(forms)) == (1, 1, at)
    fields = forms[0].requested_schema["properties"]
    assert forms[0].message == "Which store?" and list(fields) == sorted(fields)


def test_a_form_stays_open_past_the_wait_and_is_shown_once():
    decided = threading.Event()
    flags = "legacy", "stdio", "--wait", "0.2"
    with asked_in_its_app(lambda: decided.wait(60) and SQLITE, *flags) as (agent, forms):
        reply = agent.call(DELEGATION)
        assert agent.call(reply, "await_decision")["decision"]["status"] == "pending"
        decided.set()
        while (decision := agent.call(reply, "await_decision")["decision"])["status"] == "pending":
            pass
    assert (decision["picks"], len(forms)) == (["1b"], 1)


@pytest.mark.parametrize("mode", MODES)
def test_nobody_is_asked_with_no_ask_or_while_someone_watches(mode, shell):
    with asked_in_its_app(SQLITE, mode, "stdio", "--no-ask") as (agent, forms):
        assert (agent.call(DELEGATION)["decision"]["status"], forms) == ("unattended", [])
    shell.run("%think watch")
    with asked_in_its_app(SQLITE, mode, "stdio", "--wait", "0") as (agent, forms):
        assert (agent.call(DELEGATION)["decision"]["status"], forms) == ("pending", [])
