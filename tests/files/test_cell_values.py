"""Whatever we write into a cell reads back as exactly that value, and nothing in it runs."""

import json
from pathlib import Path

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from st_notebook import Session, ThinkError, current, load
from st_notebook.engine.grammar.flags import literal, words, written
from st_notebook.engine.refs import spelling

MARKER = "{open('MARKER','w')}"
PIECES = [
    *"\"'“”\\ .=,?!$#%;{}-\u2014\n\r\t\x0c\x85\u2028ab2😀",
    *("'''", '"""', '$"', " --format ", " --auto", " --reason ", " -- ", "--with ", "\n- ", MARKER),
    *("\n%think ", ">>> ", "\\u0041", "main"),
]
awkward = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), min_size=1, max_size=6).map(
    "".join
)
PLAIN = list("tuvwxyzab")
in_one_shell = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def run_export(shell, session):
    session.export("out.ipynb", force=True)
    for cell in json.loads(Path("out.ipynb").read_bytes())["cells"]:
        shell.run(cell["source"])
    assert not Path("MARKER").exists()


def fields(session):
    return [
        session.title,
        [{**row, "author": None} for row in session.to_records()],
        [(t.name, t.wording.strategy, t.choice and t.choice.reason) for t in session.thoughts],
    ]


def test_a_logs_branch_id_is_not_run(shell):
    odd = 'b" --format --auto --with "x'
    calls = [
        {"thought": "One."},
        {"thought": "Two.", "branchId": odd, "branchFromThought": 1},
        {"thought": "Three.", "branchId": "b", "branchFromThought": 2},
        {"thought": MARKER, "mergeBranches": [odd, "b"]},
    ]
    Path("log.jsonl").write_text("".join(json.dumps(call) + "\n" for call in calls))
    session = load("log.jsonl")
    run_export(shell, session)
    assert fields(current()) == fields(session)


@in_one_shell
@given(st.lists(awkward, min_size=9, max_size=9))
@example(PLAIN)
def test_every_field_of_an_exported_notebook_reads_back(shell, values):
    title, text, first, second, reason, name, line, other, last = values
    session = Session(title, author=line)
    for step in (
        lambda: session.think("Root."),
        lambda: session.delegate(text, [first, second]),
        lambda: session.pick("2b", reason=reason),
        lambda: session.think(last, name="n" + name),
        lambda: session.branch(text, line, origin=1, strategy="converge"),
        lambda: session.branch(first, other, supports="2a", refutes=["2b"], holds=False),
        lambda: session.merge(MARKER + last, [line, other]),
        lambda: session.done(second, confidence=1e-7),
    ):
        try:
            step()
        except ThinkError:
            assert values != PLAIN
    run_export(shell, session)
    assert fields(current()) == fields(session)
    assert fields(load("out.ipynb")) == fields(session)


@settings(max_examples=500)
@given(awkward, awkward)
def test_a_literal_is_one_word(first, second):
    assert words(f"{literal(first)} {literal(second)}") == [first, second]


@given(st.lists(awkward | st.sampled_from("abc"), min_size=3, max_size=3), st.none() | awkward)
def test_a_written_reference_finds_its_node(texts, name):
    session = Session()
    try:
        question = session.delegate("Which?", texts, name=name and "n" + name)
    except ThinkError:
        question = session.delegate("Which?", ["b", "a: one", "a: two"], name="q")
    for node in question.with_proposals():
        (word,) = words(written(spelling(node)))
        assert session[word] is node


def test_a_verbs_flags_may_come_first(shell):
    calls = [{"thought": text, "thoughtNumber": 1} for text in ("One.", "Two.")]
    Path("my log.jsonl").write_text("".join(json.dumps(call) + "\n" for call in calls))
    shell.run("%think load --chain 2 my log.jsonl")
    assert current()[1].text == "Two."
    shell.run("%think new --fresh Second try")
    assert current().title == "Second try"
    assert "doesn't belong" in shell.refused("%think new Third --fresh try")
