import json
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pygraphviz
import pytest
from markdown_it import MarkdownIt

from st_notebook import Session, current, load
from st_notebook.files.exports import EXTENSIONS
from st_notebook.render.outline import to_text
from st_notebook.render.view import view_of
from st_notebook.session.api import log_of

from ..support import SAMPLES, command
from ..support.analyses import grow
from ..support.generated import random_session
from ..support.stories import AWKWARD, shape

SAMPLE = SAMPLES / "session-v1.json"


def exported(session, extension):
    session.export(f"out{extension}", force=True)
    return Path(f"out{extension}").read_text("utf-8")


def squeezed(pieces):
    return re.sub(r"\s", "", "".join(pieces))


def tags_in(html):
    found, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.add(tag)
    parser.feed(html)
    return found


@pytest.mark.parametrize("text", AWKWARD[:-1], ids=ascii)
def test_text_is_drawn_as_text(text):
    session = Session()
    session.think(text)
    graph = pygraphviz.AGraph(string=exported(session, ".dot"))
    for svg in (exported(session, ".svg"), graph.draw(format="svg", prog="dot")):
        drawn = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
        assert squeezed(text) in squeezed(element.text for element in drawn)
    (label,) = re.findall(r'n1\("([^"]*)"\)', exported(session, ".mmd"))
    assert not set(label.replace("<br>", "")) & set("<>`[]{}|")
    spelt = re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label.replace("<br>", ""))
    assert squeezed(text) in squeezed(spelt)


def test_markup_in_any_field_stays_text():
    text = "<script>x</script><img src=x> ![i](http://x/i.png) [l](javascript:x) \x1b[2J | `"
    session = Session(text, author=text)
    session.explore(text, [text, "Other"])
    session.score(lambda proposal: (1, text))
    session.branch(text, text, origin="1a")
    session.pick("1a", reason=text)
    session.done(text)
    record = MarkdownIt("commonmark").enable("table").render(exported(session, ".md"))
    for html in (record, exported(session, ".html"), exported(session, ".svg")):
        assert not tags_in(html) & {"script", "img"}
        assert 'href="javascript' not in html
    session.export("s.json", force=True)
    assert "\x1b" not in command("show", "s.json").stdout + command("stats", ".", "--each").stdout


def test_the_decision_record():
    session = Session("Where to meet", author="Team")
    session.delegate("Which city?", ["Oslo: near", "Rome: warm"])
    session.score({"oslo": (120, "by train"), "Rome": 340}, lower=True)
    session.pick("1a", reason="Cheapest")
    session.done("Book Oslo.", confidence=0.8)
    record = exported(session, ".md")
    assert record.startswith("# Where to meet\n\n## Question\n\n> Which city?")
    assert "> Book Oslo.\n\nEnded as *complete*, with 80% confidence, by Team." in record
    assert "| 1a | Oslo: near | **120** | by train | **Picked**; see step 2 |" in record
    assert "| 1b | Rome: warm | 340 |  | Not taken |" in record
    assert "**Why:** Cheapest" in record


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_every_format_from_the_command_and_of_an_empty_session(extension):
    Session().export(f"empty{extension}")
    done = command("export", SAMPLE, f"out{extension}")
    assert (done.returncode, done.stderr) == (0, "")
    expected = b"\x89PNG" if extension == ".png" else b"Where does the time go?"
    assert expected in Path(f"out{extension}").read_bytes()


@pytest.mark.parametrize("extension", [".svg", ".dot", ".html"])
def test_pictures_fold_past_a_thousand_nodes_and_say_so(extension):
    session = Session()
    for number in range(1000):
        session.think(f"Step {number}.")
    assert "folded" not in exported(session, extension)
    for number in range(20):
        session.think(f"More {number}.")
    assert "folded" in exported(session, extension)


def rebuilt(records):
    """An exported notebook numbers its thoughts without the gaps that undo leaves."""
    thoughts = [row["ref"] for row in records if row["kind"] == "thought"]

    def new(ref):
        return ref and re.sub(r"\d+", lambda number: str(thoughts.index(number[0]) + 1), ref)

    keys = ("text", "layer", "state", "score", "branch")
    return [
        (new(r["ref"]), [*map(new, r["parents"])], new(r["revises"]), *(r[key] for key in keys))
        for r in records
    ]


@pytest.mark.parametrize("seed", range(40))
def test_an_exported_notebook_rebuilds_the_tree(shell, seed):
    session = random_session(seed)
    book = nbformat.reads(exported(session, ".ipynb"), 4)
    nbformat.validate(book)
    shell.run_all([cell.source for cell in book.cells])
    assert rebuilt(current().to_records()) == rebuilt(session.to_records())


def test_an_exported_notebook_runs_in_a_kernel(kernel):
    session = load(SAMPLE)
    for cell in json.loads(exported(session, ".ipynb"))["cells"]:
        kernel.run(cell["source"])
    assert rebuilt(kernel.value("current().to_records()")) == rebuilt(session.to_records())


def test_exported_calls_load_as_the_same_tree():
    session = Session()
    session.explore("Which?", ["A", "B", "C"])
    session.think("B, then.", pick="1b")
    session.branch("Or not.", "doubt", origin=1)
    session.merge("Still B.")
    session.revise("B, mostly.", 2)
    session.done("B.")
    session.export("calls.jsonl")
    assert shape(load("calls.jsonl").to_records()) == shape(session.to_records())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "missing.json"], "Can't read"),
        (["show", "abc123"], "No stored session"),
        (["show", "."], "Can't read"),
        (["export", SAMPLE, "out.docx"], "not a format"),
        (["export", SAMPLE, "no/out.md"], "Can't write"),
        (["export", SAMPLE, "out.md", "--chain", "2"], "holds 1 chain"),
        (["stats", "missing"], "Can't read"),
    ],
)
def test_the_command_fails_in_one_line(arguments, cause):
    done = command(*arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert cause in done.stderr


def test_show_prints_an_outline():
    assert "  2b  Database: a new query misses an index  [picked" in command("show", SAMPLE).stdout


def test_a_reader_is_told_the_answer_what_was_scored_and_what_was_picked_before():
    session = Session()
    session.delegate("Which laptop?", ["Air", "Framework"])
    rows = {"Air": {"<i>price": 1099}, "Framework 13": {"<i>price": 1400}}
    session.score(rows, by="<i>price", lower=True)
    session.pick("1a")
    session.pick("1b")
    session.done("Buy the <b>Framework.")
    for name in ("r.md", "r.html"):
        session.export(name)
    record, page = Path("r.md").read_text(), Path("r.html").read_text()
    assert "Score (&lt;i>price; lower is better)" in record and "Picked earlier: Air" in record
    assert "the nearest is 'framework 13'" in record
    assert "<small>&lt;i&gt;price; lower is better</small>" in page
    assert "Buy the &lt;b&gt;Framework." in page.partition("Decisions")[0]


def test_counting_a_stored_id_says_to_export_it_first():
    assert "st-notebook export feae" in command("stats", "feae").stderr


def test_an_outline_names_a_parent_that_is_not_the_line_above():
    session = Session()
    session.think("One.")
    session.explore("Two?", ["A", "B"])
    session.branch("Three.", "risk", origin=1)
    assert "3  Three.  [from 1, branch risk]" in to_text(view_of(log_of(session).tree))


def test_graphviz_prints_nothing_of_its_own_for_a_large_tree(capfd):
    grow(session := Session(), 900, 60)
    session.export("large.svg")
    assert capfd.readouterr().err == ""
