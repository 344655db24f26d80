import json
import warnings
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from st_notebook import Session, ThinkError, current, load, load_all
from st_notebook.cli import main

from ..support import SAMPLES, command
from ..support.logs import (
    BY_LINE,
    CHAIN,
    FORMATS,
    TOOL,
    call,
    claude_code,
    desktop,
    hooks,
    lines,
    openai,
    said,
    tree_of_thoughts,
    used,
)
from ..support.stories import parents

PARENTS = {"1": [], "2": ["1"], "3": ["1"], "4": ["3"]}


def saved(text, name="log", **options):
    Path(name).write_text(text, **{"encoding": "utf-8"} | options)
    return name


@pytest.fixture
def stats(capsys):
    def run(*arguments):
        assert main(["stats", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize("envelope", FORMATS)
@pytest.mark.parametrize(
    "saving",
    [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}, {"encoding": "utf-16"}, {"newline": "\r"}],
)
def test_each_format_is_known_by_its_content(envelope, saving):
    session = load(saved("\n" + envelope(CHAIN).replace("\n", "\n\n"), **saving))
    assert parents(session.to_records()) == PARENTS
    assert [t.text for t in session.thoughts] == [made["thought"] for made in CHAIN]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("envelope", BY_LINE)
def test_a_half_written_last_line_changes_nothing(envelope):
    log = envelope(CHAIN)
    last = log.rstrip("\n").rpartition("\n")[2]
    assert parents(load(saved(log + last[:-9])).to_records()) == PARENTS


@pytest.mark.parametrize("envelope", BY_LINE)
def test_a_damaged_line_is_skipped_and_reported(envelope):
    rows = envelope(CHAIN).split("\n")
    rows.insert(2, rows[2][:-9])
    with pytest.warns(UserWarning, match=r"skipped 1 damaged line \(3\)"):
        assert parents(load(saved("\n".join(rows))).to_records()) == PARENTS


@pytest.mark.parametrize("envelope", FORMATS)
@pytest.mark.parametrize(
    "spoilt", [call("n/a"), call(4) | {"thought": None}, {"thoughtNumber": 4}], ids=str
)
def test_a_call_that_cannot_be_read_is_reported(envelope, spoilt):
    with pytest.warns(UserWarning, match="skipped 1 call that can't be read. The first.*thought"):
        assert len(load(saved(envelope([*CHAIN[:3], spoilt]))).thoughts) == 3


@pytest.mark.parametrize(
    "garble", [lambda row: f"\x1b[32m{row}", lambda row: row.replace(" ", "\xa0")]
)
def test_a_garbled_desktop_message_is_reported_and_a_servers_chatter_is_not(garble):
    rows = desktop(CHAIN).split("\n")
    rows[7:8] = ["Server running on stdio", garble(rows[7])]
    with pytest.warns(UserWarning, match=r"skipped 1 damaged line \(9\)"):
        assert len(load(saved("\n".join(rows))).thoughts) == 3


def test_a_messy_transcript(stats):
    def subagent(name, number):
        after = {"parentUuid": f"{name}{number - 1}" if number > 1 else None}
        record = used(f"{name}{number}", call(number), isSidechain=True, **after)[0]
        return record | {"uuid": f"{name}{number}"}

    records = [
        said("user", "Think."),
        *used("a", call(1)),
        *used("b", call(2), failed=True),
        *(subagent(name, number) for number in (1, 2) for name in "xy"),
        said("user", "No, the other way. " * 500_000),
        *used("c", call(2, more=False)),
        *used("a", call(1)),
        said("user", "Next task."),
        *used("d", call(1, more=False, proposals=["A", "B"])),
    ]
    figures = stats(saved(lines(records)))
    assert figures.pop("estimated_tokens") > 0
    assert figures == {
        "conversations": 1,
        "conversations_using_tool": 1,
        "chains": 4,
        "thoughts": 7,
        "branch_thoughts": 0,
        "revision_thoughts": 0,
        "single_thought_chains": 1,
        "mean_chain_length": 1.75,
        "max_chain_length": 2,
        "interrupted_chains": 1,
        "failed_calls": 1,
        "proposals": 2,
        "picks": 0,
    }


def test_a_folder_with_a_resumed_transcript_an_idle_one_and_a_stranger(stats):
    saved(claude_code(CHAIN[:2]), "a.jsonl")
    saved(claude_code(CHAIN), "b.jsonl")
    saved(lines([said("user", "Hello.", sessionId="idle")]), "c.jsonl")
    saved("Milk, eggs", "list.txt")
    figures = stats(".")
    keys = ("conversations", "conversations_using_tool", "chains", "thoughts", "branch_thoughts")
    assert [figures[key] for key in keys] == [2, 1, 1, 4, 1]
    table = command("stats", ".")
    assert table.stderr == "Skipped 1 file in no format that st-notebook reads:\n  list.txt\n"
    assert command("check", ".").stderr == table.stderr
    assert "25.0% of thoughts" in table.stdout
    assert load_all("c.jsonl") == []


def test_our_servers_replies_say_which_chain_a_call_is_in():
    a, b = "a" * 12, "b" * 12
    turns = [(a, call(1)), (b, call(1)), (a, call(2, False, sessionId=a))]
    turns += [(b, call(2, sessionId=b)), (a, call(3, sessionId=a))]
    records = []
    for at, (chain, made) in enumerate(turns):
        records += used(f"t{at}", made | {"thought": chain[0]})
        reply = [{"type": "text", "text": json.dumps({"sessionId": chain})}]
        records[-1]["message"]["content"][0]["content"] = reply
    chains = load_all(saved(lines(records)))
    assert ["".join(t.text for t in chain.thoughts) for chain in chains] == ["aaa", "bb"]


def test_finished_chains_do_not_crowd_out_one_that_goes_on():
    others = [call(1, more=False, sessionId=f"s{n}") for n in range(12)]
    calls = [call(1, sessionId="long"), *others, call(2, sessionId="long")]
    assert [len(chain.thoughts) for chain in load_all(saved(lines(calls)))] == [2] + [1] * 12


def test_desktop_writes_each_call_to_two_logs(stats):
    log = desktop(CHAIN)
    saved(log, "mcp-server-thinking.log")
    saved("\n" + log.replace("678Z [thinking] [info]", "679Z [info] [thinking]"), "mcp.log")
    figures = stats(".")
    assert [figures[key] for key in ("conversations", "chains", "thoughts")] == [1, 1, 4]
    assert stats(saved(log + log))["chains"] == 2


def test_overlapping_hooks_and_an_error_in_parts(stats):
    first, after_first, second, after_second = json.loads(hooks(CHAIN[:2]))
    assert stats(saved(lines([first, second, after_first, after_second])))["thoughts"] == 2
    chat = json.loads(openai(CHAIN))
    chat["messages"][-1]["content"] = [{"type": "text", "text": "Error: no."}]
    assert stats(saved(lines([chat])))["failed_calls"] == 1


def test_a_search_wider_than_the_limit_is_refused_by_name():
    wide = {"ys": [""], "new_ys": list(map(str, range(101))), "values": [0] * 101}
    with pytest.raises(ThinkError, match="101 candidates; the limit is 100"):
        load(saved(lines([{"steps": [wide | {"x": "1 2", "select_new_ys": []}]}])))


def test_an_unknown_file_is_refused_with_the_formats():
    with pytest.raises(ThinkError, match=r"Claude Code transcripts.*Tree of Thoughts"):
        load(saved('{"name": "package"}'))


def test_hand_ins_get_a_row_each(stats):
    for author, options in (("Group 1", ["A", "B", "C"]), ("Group 2", ["A"])):
        session = Session(author=author)
        session.explore("Which?", options)
        session.export(f"{author}.json")
    rows = stats(".", "--each")
    assert [(row["author"], row["proposals"]) for row in rows] == [("Group 1", 3), ("Group 2", 1)]


def test_check_fails_on_a_rule_and_not_on_a_hint():
    hinted = command("check", saved(lines(map(call, range(1, 6)))))
    assert (hinted.returncode, "thought 4: hint linear" in hinted.stdout) == (0, True)
    broken = command("check", saved(lines([*CHAIN, call(1), call(3)])), "--json")
    (finding,) = json.loads(broken.stdout)
    assert broken.returncode == 1
    assert [finding[k] for k in ("file", "chain", "thought", "code")] == ["log", 2, 2, "counter"]


def test_several_chains_are_offered_to_choose_from(shell):
    saved(lines([*CHAIN, call(1)]))
    with pytest.raises(ThinkError, match=r"2 chains\. Use load_all"):
        load("log")
    assert "Add --chain N" in shell.run("%think load log")
    shell.run("%think load log --chain 2")
    assert len(current().thoughts) == 1


def test_a_tree_of_thoughts_log_keeps_scores_twins_and_picks():
    session = load(saved(tree_of_thoughts()))
    options = [(p.ref, p.score, p.state) for t in session.thoughts for p in t.proposals]
    assert options == [
        ("1a", 0.1, "picked"),
        ("1b", 20, "picked"),
        ("1c", 0, "passed"),
        ("2a", 60, "picked"),
        ("3a", 1, "open"),
    ]
    assert parents(session.to_records()) == {"1": [], "2": ["1b"], "3": ["1a"], "4": ["2a"]}
    assert session[4].mode == "done"


LOGS = [
    *(envelope(CHAIN) for envelope in FORMATS),
    tree_of_thoughts(),
    (SAMPLES / "session-v1.json").read_text("utf-8"),
]
STRANGERS = [
    None,
    True,
    0,
    -1,
    2,
    1e300,
    10**30,
    "",
    "x",
    "1a",
    "\ud800",
    [],
    [[]],
    [0],
    {},
    {"": 1},
]


def survives(content):
    Path("log").write_bytes(content)
    try:
        with warnings.catch_warnings(action="ignore"):
            sessions = load_all("log")
    except ThinkError:
        sessions = []
    for session in sessions:
        for extension in ("json", "md", "svg", "html", "ipynb", "jsonl"):
            Path(f"out.{extension}").unlink(missing_ok=True)
            session.export(f"out.{extension}")
        assert load("out.json").to_records() == session.to_records()
    assert main(["stats", "log"]) in (0, 2)
    return sessions


@pytest.mark.parametrize("log", LOGS, ids=range(len(LOGS)))
def test_each_log_makes_the_round_trip(log):
    assert survives(log.encode())


@settings(max_examples=max(300, settings().max_examples))
@given(st.sampled_from(LOGS), st.randoms(use_true_random=True))
def test_mutated_bytes_give_a_result_or_a_refusal(log, dice):
    content = bytearray(log.encode())
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(content) + 1)
        content[at : at + dice.choice([0, 1, 1, 9, 9999])] = dice.randbytes(dice.randint(0, 2))
    survives(bytes(content))


def slots(value):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from slots(value[key])


@settings(max_examples=max(500, settings().max_examples))
@given(st.sampled_from([log for log in LOGS if log[0] in "[{"]), st.randoms(use_true_random=True))
def test_mutated_values_give_a_result_or_a_refusal(log, dice):
    whole = log[1] == "\n"
    records = [json.loads(row) for row in ([log] if whole else log.split("\n")[:-1])]
    holder, key = dice.choice(list(slots(records)))
    holder[key] = dice.choice(STRANGERS)
    survives("".join(json.dumps(record) + "\n" for record in records).encode())


@pytest.mark.parametrize("verb", ["show", "stats", "check"])
@pytest.mark.parametrize(
    ("log", "why"),
    [
        (
            '2026-07-22T20:23:53.331Z [a] [info] Message from client: method="initialize" id=0\n'
            '2026-07-22T20:23:54.331Z [a] [info] Message from client: method="tools/call" id=1\n',
            "1 tool call with no name or arguments",
        ),
        (
            lines([{"role": "assistant", "content": "", "uses": [[TOOL, json.dumps(CHAIN[0])]]}]),
            "in a form that st-notebook can't read",
        ),
    ],
)
def test_a_log_that_is_not_understood_is_never_counted_as_no_calls(log, why, verb, capsys):
    assert main([verb, saved(log)]) == 2 and why in capsys.readouterr().err


def test_a_conversation_that_only_mentions_the_tool_has_no_calls(stats):
    about = said("assistant", f"Call sequentialthinking with {json.dumps(CHAIN[0])}")
    assert stats(saved(lines([about])))["thoughts"] == 0


@pytest.mark.parametrize("in_xml", [True, False])
@pytest.mark.parametrize(
    "refusal",
    [
        "The tool execution failed with the following error:\n<error>\nInvalid JSON\n</error>",
        '{"status":"error","message":"The tool execution failed","error":"Invalid JSON"}',
        "The user denied this operation.",
    ],
)
def test_a_call_that_cline_or_roo_refused_is_no_thought(in_xml, refusal):
    messages, heading = [], "[use_mcp_tool for 'thinking'] Result:"
    for at, reply in enumerate([refusal, "{}"]):
        made = {"thought": f"Try {at}", "thoughtNumber": 1, "totalThoughts": 1}
        made["nextThoughtNeeded"] = True
        xml = f"<tool_name>sequentialthinking</tool_name><arguments>{json.dumps(made)}</arguments>"
        asked = {"type": "tool_use", "id": f"c{at}", "name": "sequentialthinking", "input": made}
        answer = [
            {"type": "tool_result", "tool_use_id": f"c{at}", "content": f"{heading}\n{reply}"}
        ]
        if in_xml:
            asked, answer = {"text": xml}, [{"text": heading}, {"text": reply}]
        messages += [{"role": "assistant", "content": [asked]}, {"role": "user", "content": answer}]
    Path("history.json").write_text(json.dumps(messages))
    assert [thought.text for thought in load("history.json").thoughts] == ["Try 1"]
    assert json.loads(command("stats", "history.json", "--json").stdout)["failed_calls"] == 1


@pytest.mark.parametrize("indent", [None, 1])
def test_a_log_in_windows_1252_is_refused_by_name(indent):
    made = {
        "thought": "The café",
        "thoughtNumber": 1,
        "totalThoughts": 1,
        "nextThoughtNeeded": True,
    }
    Path("old.jsonl").write_text(json.dumps(made, ensure_ascii=False, indent=indent), "cp1252")
    with pytest.raises(ThinkError, match="not UTF-8"):
        load("old.jsonl")
