import pytest
from hypothesis import given
from hypothesis import strategies as st

from st_notebook import Session, ThinkError
from st_notebook.engine.tool.arguments import NAMES, snake_case

from ..support.stories import parents


def numbered(number, **more):
    required = {"thoughtNumber": number, "totalThoughts": 6, "nextThoughtNeeded": True}
    return {"thought": f"Step {number}."} | required | more


def play(calls, strict=False):
    session = Session(strict=strict)
    return session, [session.call(call) for call in calls]


def warnings(reply):
    return [warning["code"] for warning in reply.get("warnings", [])]


@pytest.mark.parametrize("spell", [str, snake_case])
def test_the_numbered_workflow_draws_no_finding(spell):
    side = {"branchFromThought": 2, "branchId": "A1"}
    calls = [
        numbered(1),
        numbered(2),
        numbered(3, **side),
        numbered(4, **side, needsMoreThoughts=True),
        numbered(5, isRevision=True, revisesThought=2),
        numbered(6, nextThoughtNeeded=False),
    ]
    session, replies = play([{spell(k): v for k, v in c.items()} for c in calls], strict=True)
    assert list(parents(session.to_records()).values()) == [[], ["1"], ["2"], ["3"], ["2"], ["5"]]
    assert session.check() == []
    assert [replies[-1][key] for key in ("branches", "nextThoughtNeeded")] == [["A1"], False]


def test_explore_delegate_select_done_draws_no_finding():
    session, replies = play(
        [
            {"thought": "The shop needs search.", "layer": 1},
            {"thought": "How?", "continuation_mode": "explore", "explore_count": 3,
             "thought_number": 2, "proposals": ["Buy: soon", "Build: later", "Rent: now"]},
            {"thought": "Over to you.", "continuation_mode": "delegate", "layer": 1},
            {"thought": "Build on what?", "select_proposal": "2b", "layer": 2,
             "proposals": ["SQL: plain", "Index: quick", "Vectors: fuzzy"]},
            {"thought": "SQL will do.", "continuation_mode": "done", "confidence": 0.9,
             "done_reason": "sufficient"},
        ],
        strict=True,
    )  # fmt: skip
    assert list(parents(session.to_records()).values()) == [[], ["1"], ["2"], ["2b"], ["4"]]
    assert session.check() == []
    assert replies[2]["decision"]["status"] == "pending"
    assert replies[2]["proposals"][1] == {"ref": "2b", "text": "Build: later"}
    assert [item["ref"] for item in replies[3]["context"]] == ["1", "2", "3", "4"]


def test_every_proposed_argument_at_once():
    call = {
        "thought": "Where to host?",
        "thought_number": 1,
        "continuation_mode": "explore",
        "explore_count": 3,
        "layer": 1,
        "confidence": 0.7,
        "proposals": ["Here: cheap", "There: safe", "Both: dear"],
        "delegate_to_next_layer": False,
        "branch_from_thought": None,
        "branch_id": None,
        "branch_strategy": "parallel",
        "context_window": "normal",
        "done_reason": None,
        "_backwards_compat": {"next_thought_needed": True, "total_thoughts": 5},
    }
    session, (reply,) = play([call], strict=True)
    assert (reply["totalThoughts"], len(reply["proposals"]), session.check()) == (5, 3, [])


@pytest.mark.parametrize("unused", [None, 0, "", "null", "0"])
def test_placeholders_read_as_unused(unused):
    optional = ("isRevision", "revisesThought", "branchFromThought", "layer", "proposals")
    words = {} if unused == "0" else dict.fromkeys(("branchId", "doneReason"), unused)
    session, replies = play([numbered(1), numbered(2, **dict.fromkeys(optional, unused), **words)])
    assert (session[2].mode, session[2].revises, warnings(replies[1])) == ("continue", None, [])


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ({"thoughtNumber": "2", "totalThoughts": "4"}, {"thoughtNumber": 2, "totalThoughts": 4}),
        ({"nextThoughtNeeded": "False"}, {"nextThoughtNeeded": False}),
        ({"nextThoughtNeeded": False, "continuationMode": "continue"}, {"nextThoughtNeeded": True}),
        ({"totalThoughts": 1}, {"totalThoughts": 2}),
        ({"totalThoughts": None, "layer": 1}, {"totalThoughts": 6}),
        ({"branchId": "main", "branchFromThought": 2}, {"branches": []}),
        ({"branchId": "constructor", "branchFromThought": 1}, {"branches": ["constructor"]}),
        ({"continuationMode": "branch"}, {"branches": ["alt-1"]}),
        ({"isRevision": False, "revisesThought": 1}, {}),
        ({"proposals": '["Rent"]'}, {"proposals": [{"ref": "2a", "text": "Rent"}]}),
    ],
)
def test_calls_read_as_they_were_meant(extra, expected):
    session, (_, reply) = play([numbered(1), numbered(2, **extra)], strict=True)
    assert {key: reply[key] for key in expected} == expected
    assert (warnings(reply), session[2].revises) == ([], None)


def test_zero_confidence_is_a_value():
    assert play([{"thought": "No idea.", "confidence": 0}])[0][1].confidence == 0


RULES = [
    ("counter", [numbered(5)]),
    ("branch-fields", [numbered(2, branchId="a")]),
    ("branch-fields", [numbered(2, branchFromThought=1)]),
    (
        "branch-fields",
        [numbered(n, branchId="a", branchFromThought=n - 1) for n in (2, 3)],
    ),
    ("revision-fields", [numbered(2, isRevision=True)]),
    ("revision-fields", [numbered(2, revisesThought=1)]),
    (
        "branch-and-revision",
        [numbered(2, branchId="a", branchFromThought=1, isRevision=True, revisesThought=1)],
    ),
    ("bad-reference", [numbered(2, isRevision=True, revisesThought=99)]),
    ("bad-reference", [numbered(2, selectProposal="1a")]),
    ("after-done", [numbered(2, nextThoughtNeeded=False), numbered(3)]),
]


@pytest.mark.parametrize(("code", "calls"), RULES)
def test_a_broken_rule_warns_and_in_strict_mode_refuses(code, calls):
    session, replies = play([numbered(1), *calls])
    assert (warnings(replies[-1]), len(session.thoughts)) == ([code], len(calls) + 1)
    session, _ = play([numbered(1), *calls[:-1]], strict=True)
    with pytest.raises(ThinkError, match=code):
        session.call(calls[-1])
    assert len(session.thoughts) == len(calls)


def test_only_strict_mode_asks_for_the_four_fields():
    assert warnings(play([{"thought": "Hm."}])[1][0]) == []
    with pytest.raises(ThinkError, match=r"missing-field.*totalThoughts"):
        play([{"thought": "Hm.", "thoughtNumber": 1}], strict=True)


@pytest.mark.parametrize("reason", ["blocked", "delegate"])
def test_thinking_may_go_on_after_a_pause(reason):
    pause = numbered(1, continuationMode="done", doneReason=reason)
    assert play([pause, numbered(2)])[0].check() == []


def test_a_misspelt_key_and_a_large_count_only_warn():
    _, (reply,) = play([numbered(1, nextThoughtsNeeded=True, exploreCount=9)], strict=True)
    assert warnings(reply) == ["unknown-argument", "explore-count"]
    assert "nextThoughtNeeded" in reply["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ([], "must be an object"),
        ({"thought": " "}, "thought is required"),
        (numbered("two"), "thoughtNumber must be a whole number"),
        (numbered(-1), "thoughtNumber must be a whole number"),
        (numbered(1, nextThoughtNeeded="perhaps"), "true or false"),
        (numbered(1, continuationMode="ponder"), "one of continue, explore"),
        (numbered(1, proposals=[{"a": 1}]), "list of strings"),
        (numbered(1, confidence=7), "from 0 to 1"),
    ],
)
def test_a_value_with_no_reading_is_an_error(call, message):
    with pytest.raises(ThinkError, match=message):
        play([call])


def test_refs_in_replies_keep_their_meaning_when_numbers_repeat():
    session, replies = play([numbered(1), numbered(7, proposals=["A", "B"]), numbered(7)])
    first, second = (item["ref"] for item in replies[-1]["context"][1:])
    for number, ref in ((8, first), (9, second)):
        session.call(numbered(number, branchId=f"b{number}", branchFromThought=ref))
    assert replies[1]["proposals"][0]["ref"] == "7a"
    assert [session[n].parents[0].ref for n in (4, 5)] == ["2", "3"]


def test_an_agent_hears_of_a_pick_once_and_cannot_override_it():
    session, _ = play([{"thought": "Which?", "proposals": ["A", "B", "C"]}])
    session.pick("1b", reason="Cheaper")
    with pytest.raises(ThinkError, match="A person picked 1b"):
        session.call({"thought": "A is better.", "selectProposal": "1a"})
    assert "Cheaper" in session.call({"thought": "B, then."})["feedback"][0]["message"]
    assert "feedback" not in session.call({"thought": "Onward."})


VALUES = st.sampled_from(
    [None, True, False, 0, 1, 2, 3, -1, 1.5, 1e400, "", "1", "1a", "2b", "a", "b", "main", "²",
     "branch", "merge", "done", "delegate", "converge", "sequential", "\ud83d", [], ["a", "b"], {}]
)  # fmt: skip


@given(
    st.lists(
        st.dictionaries(st.sampled_from([*NAMES[1:], "_backwards_compat"]), VALUES, max_size=4)
    )
)
def test_any_call_is_kept_or_refused_whole(calls):
    session = Session()
    for call in calls:
        before = session.to_records()
        try:
            reply = session.call({"thought": "Hm.", "proposals": ["a", "b"]} | call)
        except ThinkError:
            assert session.to_records() == before
        else:
            assert (
                reply["thoughtHistoryLength"] == len(session.thoughts) == len(parents(before)) + 1
            )


@pytest.mark.parametrize(
    "proposals",
    [
        [{"label": "Rent", "description": "flexible"}, {"id": 2, "Name": "Buy"}],
        '[{"title": "Rent", "text": "flexible"}, "Buy"]',
        "Options:\n1. Rent: flexible\n2. Buy",
    ],
)
def test_options_whose_meaning_is_plain(proposals):
    reply = Session().call({"thought": "Which?", "proposals": proposals})
    assert [option["text"] for option in reply["proposals"]] == ["Rent: flexible", "Buy"]


def test_only_a_near_name_is_suggested_and_a_clients_own_argument_passes():
    extra = {"wait_for_previous": True, "priority": 1, "isRevison": False}
    warnings = Session().call({"thought": "So."} | extra)["warnings"]
    assert [warning["message"] for warning in warnings] == [
        "'priority' was ignored.",
        "'isRevison' was ignored. Did you mean isRevision?",
    ]


def test_an_expanded_reply_has_a_cap():
    session = Session()
    for number in range(300):
        reply = session.call({"thought": f"{number} {'x' * 2000}", "contextWindow": "expanded"})
    assert len(str(reply)) < 25_000 and reply["warnings"][0]["code"] == "context-cut"
    assert reply["context"][-1]["text"] == session.thoughts[-1].text
    assert len(session.context("expanded")) == 300
