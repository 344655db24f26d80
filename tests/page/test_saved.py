"""The saved notebook stands alone."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from st_notebook import current, load, load_all
from st_notebook.notebook.editor import Editor
from st_notebook.page.saved import MIME
from st_notebook.storage.store import Store

from ..support import SAMPLES, command
from ..support.person import SETUP, live_trees, saved_trees
from .cells import AUTO, QUESTION, A, B, picked


def work(page, host):
    """A notebook with a click, an option of one's own, and a model's run."""
    book = page(SETUP, QUESTION, A, host=host)
    book.click("1b", "the slow log")
    book.add(AUTO)
    book.click("4c", "cheapest")
    book.offer("5", "Mine: none of those")
    assert current()[6].mode == "done"
    return book


def change(path, edit):
    book = json.loads(path.read_text())
    edit(book["cells"])
    path.write_text(json.dumps(book))
    return path


@pytest.mark.parametrize("host", ["lab", "vscode"])
@pytest.mark.parametrize("runs_in", ["lab", "vscode", "nbconvert"])
def test_a_colleague_needs_only_the_file(page, monkeypatch, host, runs_in):
    book = work(page, host)
    trees = live_trees(book)
    Path("../hers").mkdir()
    shutil.copy(book.save(), "../hers")
    monkeypatch.chdir("../hers")
    monkeypatch.setenv("ST_NOTEBOOK_STORE", str(Path("empty.sqlite3").absolute()))
    assert saved_trees("notebook.ipynb") == trees
    hers = page(*book.sources[1:], host=runs_in)
    assert (live_trees(hers), hers.python("print(requests)")) == (trees, "[]\n")


def test_a_colleagues_own_clicks_give_way_to_the_file(page, monkeypatch, store):
    monkeypatch.setenv("ST_NOTEBOOK_STORE", str(store.with_name("his.sqlite3")))
    his = page(QUESTION, host="vscode", name="his.ipynb")
    his.click("1b", "his")
    his.save()
    monkeypatch.setenv("ST_NOTEBOOK_STORE", str(store))
    page(QUESTION, host="vscode").click("1a", "hers")
    shutil.copy("his.ipynb", "notebook.ipynb")
    page(QUESTION, host="vscode")
    assert picked() == ("Database", "his")


def test_every_command_reads_a_notebook_and_runs_none_of_it(page):
    book = page("%think new One", QUESTION, "%think pick 1b --reason the slow log")
    book.add("%think new Two", "%%think --format\n{open('MARKER', 'w').name}")
    Path("MARKER").unlink()
    path = book.save()
    assert [session.title for session in load_all(path)] == ["One", "Two"]
    assert "1b  Database  [picked" in command("show", path).stdout
    assert json.loads(command("stats", path, "--json").stdout)["chains"] == 2
    assert command("check", path).returncode == 0
    assert command("export", path, "one.md", "--chain", "1").returncode == 0
    page("%think load notebook.ipynb --chain 2", name="other.ipynb")
    assert (current()[1].text, Path("MARKER").exists()) == ("MARKER", False)


def test_without_outputs_the_plain_cells_are_read_and_the_rest_are_named(page):
    book = page(QUESTION, "%think pick 1b --reason why not", "%%think --format\n{1 + 1}")
    path = change(book.save(), lambda cells: [cell["outputs"].clear() for cell in cells])
    with pytest.warns(UserWarning, match="cell 4 .*: Needs a run"):
        session = load(path)
    assert (session[1].choice.reason, session[2].text) == ("why not", "{1 + 1}")


def test_an_output_holds_only_the_current_wording(page):
    book = page("%%think\nA rude remark.", B)
    book.edit(1, A)
    book.run(1)
    assert "rude" not in str([data[MIME] for cell in book.cells for _, data in cell.outputs])


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        ("text", "are damaged"),
        ({"version": 1, "cell": {"key": "k"}}, "are damaged"),
        ({"version": 1, "cell": {"key": "k", "digest": ""}, "steps": [{"step": 5}]}, "are damaged"),
        ({"version": 99, "anything": []}, "are from a newer st-notebook"),
    ],
)
def test_a_bad_payload_is_ignored_with_a_note(page, payload, cause):
    book = page(A, B)
    book.cells[2].outputs[0][1][MIME] = payload
    with pytest.warns(UserWarning, match=f"cell 3 .*: The saved steps {cause}"):
        assert load(book.save())[2].text == "Step B."
    book.restart()
    book.run(0)
    assert cause in book.mark(2)
    book.run(2)
    assert (len(current().thoughts), book.trouble()) == (2, {})


def test_a_notebook_has_one_row_however_often_it_runs(page):
    book = page("%think new Lunch", A, B)
    book.again()
    book.edit(2, "%%think\nAnother start.")
    book.again()
    rows = [line for line in command("list").stdout.splitlines() if "Lunch" in line]
    assert len(rows) == 1 and "notebook.ipynb" in rows[0] and " 2 " in rows[0]
    assert "Another start." in command("show", "Lunch").stdout


def test_version_1_steps_still_give_their_tree():
    session = load(SAMPLES / "steps-v1.ipynb")
    reasons = [thought.choice.reason for thought in session.thoughts if thought.choice]
    assert reasons == ["the slow log", "cheapest", ""]
    assert [parent.label for parent in session[6].parents] == ["Mine"]


def test_a_greeting_that_overtakes_the_first_cell_finds_the_same_page(monkeypatch):
    """Otherwise the saved cells would be put back on a page that is then thrown away."""
    editor, pool, asked = Editor(Store(None), None, None), ThreadPoolExecutor(1), []

    def slowly(*_):
        if not asked:
            asked.append(pool.submit(lambda: editor.page))
            wait(asked, timeout=0.2)
        return ""

    monkeypatch.setattr("st_notebook.notebook.editor.notebook_file", slowly)
    with pool:
        assert editor.page is asked[0].result()


def test_a_number_in_a_saved_file_never_goes_to_a_cell_that_has_not_run(page):
    book = page(QUESTION, "%think pick 1b --reason the slow log")
    book.insert(1, "%%think --delegate\nTea?\n- Yes\n- No")
    with pytest.warns(UserWarning, match="What 1b meant is now 2b"):
        assert [bool(thought.choice) for thought in load(book.save()).thoughts] == [False, True]


def test_a_number_that_could_not_be_rewritten_is_a_gap_in_the_file(page):
    book = page(SETUP, AUTO, QUESTION, "%%think --from 3b\nOn.", host="vscode")
    book.click("2a")
    with pytest.warns(UserWarning, match="What 3b meant is now 4b"):
        load(book.save())
