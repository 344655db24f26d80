"""`%think review`, with a scripted model. Its forks are tried on real roads."""

import os
from pathlib import Path
from textwrap import indent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from st_notebook import ThinkError, current
from st_notebook.cli import main
from st_notebook.engine.grammar.cells import read_cell
from st_notebook.files.keys import blanked
from st_notebook.model.reviewing import findings_in
from st_notebook.notebook.state import kernel_state
from st_notebook.page import typed
from st_notebook.page.forking import Finding, fork_of
from st_notebook.workbench.controls import as_sent

from ..support import eventually
from ..support.chat import Says

DATA = 'api_key = "hunter2-secret"\nages = [20, 30, 85, 95]'
CUT = "kept = [age for age in ages if age < 80]  # a guess\ntypical = sum(kept) / len(kept)"
REPLY = """1. **Question:** Which ages count?
   **Now:** `kept = [age for age in ages if age < 80]`
   **Instead:** `kept = [age for age in ages if age < 90]  # Under 90`

Question: How is the typical age measured?
Now: sum(kept)/len(kept)
Instead: max(kept)  # Oldest
Instead: median(kept)  # Median

Question: Is this here?
Now: nothing = 1
Instead: nothing = 2
"""


def shown():
    return [*kernel_state().reviews._shown.values()][-1]


def commands():
    return {name: its for name, _, its in shown()._view._panel["cards"]}


def tried(name):
    shown().start_trying(name)
    eventually(lambda: commands()[name] != ["stop"])
    return commands()[name]


@pytest.fixture
def reviewed(page, chat):
    def review(*cells, reply=REPLY, **options):
        chat.script = [Says(reply)]
        return page(f"%think model m --url {chat.url}", *cells, "%think review", **options)

    return review


def test_review_try_accept_and_what_if(reviewed, chat):
    book = reviewed(DATA, CUT)
    assert commands() == {"ages_count": ["try"], "typical_age": ["try"]}
    assert "hunter2" not in chat.prompts[0] + str(book.cells[-1].outputs)
    assert "What was sent" in str(book.cells[-1].outputs) and "%think" not in chat.prompts[0]
    with pytest.raises(ThinkError, match="verified"):
        shown().accept("ages_count", True)

    assert tried("ages_count") == tried("typical_age") == ["accept"]
    assert "Under 90: Runs: typical 25 → 45" in book.shown(-1)
    assert "FAILS Median: NameError" in book.shown(-1)
    for name in ("ages_count", "typical_age"):
        book.apply(as_sent(shown().accept(name, True)))
    assert [p.label for p in current()["typical_age"].proposals] == ["As written", "Oldest"]
    assert "median" not in book.sources[-2] and "# a guess" in book.sources[-2]
    assert "typical_age: Oldest   30" in book.add("%think whatif --show typical")
    book.again()
    assert (book.shell.names["typical"], len(chat.requests), book.trouble()) == (25, 1, {})
    assert book.shown(-2).count("Accepted.") == 2


def test_accept_can_be_taken_back_and_an_edit_needs_a_new_trial(reviewed):
    book = reviewed(DATA, CUT)
    before = book.sources
    assert tried("ages_count") == ["accept"]
    book.apply(as_sent(shown().accept("ages_count", True)))
    book.apply(as_sent(shown().take_back("ages_count")))
    assert book.sources == before and not current().thoughts
    book.edit(2, "ages = [1]")
    assert commands()["ages_count"] == ["try"]
    book.edit(3, "kept = ages")
    assert commands() == {"ages_count": [], "typical_age": []}


@pytest.mark.parametrize(
    ("code", "now", "instead", "said"),
    [
        (
            "n = 1\nif n:\n    text = '''\n5'''\nsize = len(text)",
            "text = '\\n5'",
            "text = str(n)",
            "size 2 → 6",
        ),
        ("import os\nn = os.urandom(4)[0:4].hex()", "4)[0", "5)[0", "nothing can be compared"),
        (
            "n = 1",
            "n = 1",
            "n = open('mine', 'w').write(__import__('os').environ['MY_KEY'])",
            "KeyError",
        ),
    ],
)
def test_an_edit_that_fails_cannot_be_accepted(reviewed, monkeypatch, code, now, instead, said):
    monkeypatch.setenv("MY_KEY", "sk-0123456789")
    book = reviewed(code, reply=f"Question: Which size?\nNow: {now}\nInstead: {instead}")
    assert tried("size_pick") == ["try"] and said in book.shown(-1) and not Path("mine").exists()
    with pytest.raises(ThinkError):
        shown().accept("size_pick", True)


@pytest.mark.parametrize("host", ["vscode", "nbconvert"])
def test_with_no_companion_the_cells_are_given_to_paste(reviewed, chat, host):
    book = reviewed(DATA, "import time\nbegan = time.time_ns()", CUT, host=host)
    assert tried("ages_count") == ["accept"] and "began, which vary" in book.shown(-1)
    assert shown().accept("ages_count", False)[0].startswith("%%think --delegate --name ages_count")
    book.again()
    assert len(chat.requests) == 1


def test_only_review_or_code_sends_the_code(page, chat):
    book = page(f"%think model m --url {chat.url}", DATA, "%%think --auto challenge\nSure?")
    said = book.add("%%think --auto challenge --code\nReally?")
    assert ["ages = [20" in prompt for prompt in chat.prompts] == [False, True]
    assert 'api_key = "[key]"' in said and "hunter2" not in said + chat.prompts[1]


@pytest.mark.parametrize(
    "code",
    [
        "password = 's3cr3t'",
        "FRED_KEY = 's3cr3t'",
        "%%writefile .env\nDB_PASSWORD=s3cr3t\nPORT=1",
        "user, password = 'me', 's3cr3t'",
        "!PGPASSWORD=s3cr3t psql",
        "db:\n  password: s3cr3t",
        "password = os.getenv('X') or 's3cr3t'",
        "x = SecretStr('s3cr3t')",
        "get(url, auth=HTTPBasicAuth('me', 's3cr3t'))",
        "ftp.login('me', 's3cr3t')",
        "!upload --token s3cr3t",
        "connect(user='me', passwd='s3cr3t')",
        "os.environ['OPENAI_API_KEY'] = 's3cr3t'",
        'headers = {"X-Api-Key": "s3cr3t"}',
        'DB_PASS: str = """s3cr3t"""',
        "get(url, auth=('me', 's3cr3t'))",
        "create_engine('postgresql://me:s3cr3t@db/x')",
        "connect('UID=me;PWD=s3cr3t;')",
        "connect('user=me password=s3cr3t')",
        "get('https://x.example/?q=1&key=s3cr3t')",
        "%env HF_TOKEN=s3cr3t",
        "# password: s3cr3t",
        "h = 'Bearer s3cr3t'",
        "Client('sk-proj-s3cr3tAAAAAAAAAAAAAAAAAAAA')",
        "Client('9f8a7s3cr3t6d5c4b3a2f1e0d9c8b7a6')",
    ],
)
def test_what_looks_like_a_key_is_blanked(code):
    assert "s3cr3t" not in blanked(code) and "[key]" in blanked(code)


def test_plain_code_is_not():
    code = "df.sort_values(key='age', by=['passengers', 'tokens'])\nx = read('sales_2024_q1.csv')"
    code += "\ndf[['token', 'count']].rename(columns={'author': 'who'})"
    code += "\nsort_key = 'age'"
    assert blanked(code) == code


def test_a_line_with_a_secret_or_one_of_twins_is_no_finding():
    cells = ["x = 1\nx = 1", "y = f(80, token='abc')"]
    assert not [*findings_in("Now: x = 1\nInstead: x = 2\nNow: 80\nInstead: 90", cells)]


@pytest.mark.parametrize(
    ("reply", "question"),
    [
        ("**a = f('x', size=0.2)**\nQuestion: How?\nInstead: a = f('x', size=0.3)", "How?"),
        (
            "Line 1: a = f('x', size=0.2)\nQuestion: How?\nNow: splits\n"
            "Instead: a = f('x', size=0.3)",
            "How?",
        ),
        ("Question: How?\nNow: size=0.2\nInstead: size=0.3", "How?"),
        ("**Question:** How?\n**Now:**\n```python\n0.2\n```\n**Instead:**\n```\n0.3\n```", "How?"),
        (
            '1. Splits it.\n   a = f("x",\n size=0.2)\n\n   Instead: a = f("x", size=0.3)',
            "Splits it. Or otherwise?",
        ),
        (
            "2. The line decides to split.\n2. a = f('x', size=.2)\n2. a = f('x', size=.3)",
            "Split. Or otherwise?",
        ),
    ],
)
def test_findings_as_small_models_write_them(reply, question):
    (found,) = findings_in(reply, ['a = f("x", size=0.2)'])
    assert (found.question, found.others) == (question, (("0.3", "a = f('x', size=0.3)"),))


def test_a_cells_last_value_is_still_shown(reviewed):
    book = reviewed(
        "ages = [20, 30]", "max(ages)", reply="Question: Which end?\nNow: max\nInstead: min"
    )
    assert tried("end_pick") == ["accept"] and "changes the output of cell 4" in book.shown(-1)


def test_with_no_companion_an_edit_that_has_run_voids_a_trial(reviewed):
    book = reviewed(DATA, CUT, host="vscode")
    assert tried("ages_count") == ["accept"]
    book.edit(3, f"{CUT}\nmine = 42")
    book.run(3)
    assert commands()["ages_count"] == ["try"]


@given(st.text(), st.lists(st.text(), min_size=2, max_size=2), st.sampled_from(["2", "abs(-2)"]))
def test_a_models_words_stay_words_in_the_cells_that_we_write(question, labels, other):
    finding = Finding(
        "n", question, "x = len('é') * 1", tuple((its, f"x = len('é') * {other}") for its in labels)
    )
    fork = fork_of(finding, ["for _ in 'a':\n\tx = (len('é') *\n  1)  # why"])
    step = read_cell(*typed.thought_cell(fork.new_cells[1])).step
    assert tuple(text.partition(":")[0] for text in step.proposals) == fork.labels
    assert len({label.casefold() for label in fork.labels}) == 3
    for label, value in zip(fork.labels, (1, 2, 2), strict=True):
        names = {"picked": lambda _, values=None, label=label: values[label] if values else label}
        exec(fork.source.partition(os.linesep)[2], names)
        assert names["x"] == value


def test_accepting_above_a_models_work_keeps_its_answers(page, chat):
    chat.script = [Says("```python\nholds = len(ages) > 9\n```"), Says(REPLY)]
    asking = ["%%think --auto test --with ages\nThere are many.", "%think try 2"]
    function = f"def cut():\n{indent(CUT, '    ')}\n    return typical"
    book = page(
        f"%think model m --url {chat.url}", DATA, function, *asking, "n = cut()", "%think review"
    )
    assert tried("ages_count") == tried("typical_age") == ["accept"]
    for name in ("ages_count", "typical_age"):
        book.apply(as_sent(shown().accept(name, True)))
    book.again()
    assert (current()[1].verdict, len(chat.requests), book.trouble()) == ("refuted", 2, {})
    assert book.sources.count("%think new") == 1
    for name in ("typical_age", "ages_count"):  # which a restart has made code like any other
        assert commands()[name] == []


@pytest.mark.parametrize("is_run_first", [False, True])
def test_what_ran_before_a_fork_ran_under_its_first_option(reviewed, is_run_first):
    book = reviewed(DATA, CUT, "n = typical", '%%think --done --holds "n < 30"\nThey are young.')
    tried("ages_count")
    book.apply(as_sent(shown().accept("ages_count", True)))
    assert "--over ages_count --show n typical" in book.shown(-1)
    reader = next(at for at, source in enumerate(book.sources) if "picked(" in source)
    book.run(*[reader] * is_run_first)
    assert book.trouble() == {}
    book.click("1b")
    for _ in range(2):
        assert "Ran under another pick" in book.mark(-2) and current().check()
        assert main(["check", str(book.save())]) == 2
        book.run(reader)
    book.again()
    assert current()[2].state == "failed"


def test_take_back_is_offered_just_where_it_restores_the_page(page, chat):
    chat.script = [Says("```python\nholds = len(ages) > 9\n```"), Says(REPLY)]
    asking = "%%think --auto test --with ages\nThere are many."
    book = page(f"%think model m --url {chat.url}", DATA, CUT, asking, "%think review")
    before = book.sources
    assert tried("ages_count") == tried("typical_age") == ["accept"]
    book.apply(as_sent(shown().accept("ages_count", True)))
    assert "typical_age, in cell 6" in str(book.cells[-1].outputs)
    book.apply(as_sent(shown().accept("typical_age", True)))
    assert commands() == {"ages_count": ["again"], "typical_age": ["again", "back"]}
    for name in ("typical_age", "ages_count"):
        book.apply(as_sent(shown().take_back(name)))
    assert book.sources == before
