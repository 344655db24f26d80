"""`%think whatif`: what it runs, where its result shows, and when that goes stale."""

import json
from pathlib import Path

import pytest

from st_notebook import current, load, what_if
from st_notebook.notebook.state import kernel_state
from st_notebook.render.roads import STALE

from ..support import command
from ..support.roads import SMALL, TOP, claim, question, write

CELLS = [TOP, *SMALL, "%%think --done\nSo it is."]
WHAT_IF = len(CELLS) + 1  # the place of the cell after those
HOSTS = ["lab", "vscode", "colab", "nbconvert"]


def outcomes(book, ref):
    book.press("select", ref=ref)
    options = next(each for each in book.panel["questions"] if each["ref"] == ref)["options"]
    return [option["outcome"] and option["outcome"]["text"] for option in options]


def view():
    return kernel_state().what_ifs._shown[-1].view


def ask(command, book=None, **given):
    replies, message = [], {"do": command, "with": given}
    if book and book.host == "lab":
        message["cells"] = [[cell.id, cell.source] for cell in book.cells]
    view().send = replies.append
    view()._handle_custom_msg(message, [])
    return replies[0]


@pytest.mark.parametrize("host", HOSTS)
def test_it_runs_the_cells_above_and_stands_in_the_workbench_and_the_record(page, host):
    book = page(*CELLS, "%think whatif --show x", "x = 'below'", host=host)
    said = book.shown(WHAT_IF)
    assert said.startswith("Holds on 2 of 4 roads") and "stale" not in said
    assert ("as they last ran" in said) == (host != "lab")
    assert outcomes(book, "1") == [
        "If picked: the claim fails · x 10",
        "Your road: the claim holds · x 20",
        "If picked: the claim holds · x 30",
    ]
    for session in (current(), load(book.save())):
        for name in ("record.md", "record.html"):
            session.export(name, force=True)
            text = Path(name).read_text()
            assert text.index("So it is") < text.index("Holds on 2 of 4") < text.index("Decisions")
            assert "what-if is stale" not in text
    assert command("check", book.path).returncode == 0


@pytest.mark.parametrize("host", ["lab", "vscode"])
def test_it_goes_stale_with_the_code_above_it_and_comes_back(page, host):
    book = page(*CELLS, "%think whatif", "below = 1", host=host)
    book.edit(WHAT_IF + 1, "below = 2")
    book.run(WHAT_IF + 1)
    assert STALE not in book.shown(WHAT_IF)
    old = book.sources[7]
    book.edit(7, old.replace("10", "100"))
    book.run(7)
    assert STALE in book.shown(WHAT_IF) and STALE in view()._panel["html"]
    assert outcomes(book, "1") == [None] * 3
    for session in (current(), load(book.save())):
        session.export("record.md", force=True)
        assert STALE in Path("record.md").read_text()
    book.edit(7, old)
    book.run(7)
    assert STALE not in book.shown(WHAT_IF)


def test_after_a_restart_the_saved_result_still_counts_and_still_goes_stale(page):
    book = page(*CELLS, "%think whatif")
    book.restart()
    book.run(*range(WHAT_IF))
    assert outcomes(book, "2")[0] == "If picked: the claim fails · x 2"
    book.click("2a")
    assert book.mark(WHAT_IF) == STALE and outcomes(book, "2") == [None] * 2
    book.delete(book.sources.index("%think whatif"))
    assert current()._log.document.what_ifs == ()


def test_it_says_first_when_your_road_does_not_give_the_pages_numbers(page):
    book = page(*CELLS)
    book.run(7, 8)  # x *= 10, a second time
    said = book.add("%think whatif")
    assert said.startswith("Your own road doesn't give the page's numbers")
    assert "“x = 200”" in said and "“x = 20”" in said
    assert repr(what_if(book.save())).startswith("Your own road doesn't")


def test_so_it_does_of_a_shown_variable_with_no_claim(page):
    book = page(TOP, *SMALL[:6], "import random\ny = random.random()", "%think whatif --show y")
    assert "doesn't give the page's numbers. For --show" in book.shown(-1)


def test_with_no_companion_it_follows_clicks_and_takes_a_road_by_them(page):
    book = page(TOP, *question("size", "ABC"), host="colab")
    book.click("1b")
    book.add('x = "ABC".index(picked("size"))', "%think whatif --show x")
    assert "On your road it is 1." in book.shown(-1)
    assert ask("take", road=2, key="size", reason="more") == {"id": None, "edits": []}
    assert (current()[1].picks[0].label, current()[1].choice.reason) == ("C", "more")
    assert STALE in book.shown(-1)


def test_with_no_companion_a_later_cell_counts_and_one_that_raised_does_not(page):
    book = page(*CELLS, "%think whatif --show x", host="colab")
    book.add("x *= 100", "%think pick nothing")
    said = book.run(WHAT_IF)
    assert "On your road it is 2,000." in said and "It left out those that raised" in said


def test_taking_a_road_writes_its_pick_under_the_old_one_or_shows_the_line(page):
    book = page(*CELLS, "%think whatif")
    (edit,) = ask("take", book, road=1, key="scale", reason="why not")["edits"]
    assert edit["source"].endswith('"tenfold"\n%think pick scale.plain --reason why not')
    assert ask("take", book, road=1, key="size", reason="")["edits"] == []
    book = page(*CELLS, "%think whatif", host="vscode")
    assert "paste: %think pick scale.plain" in ask("take", road=1, key="scale", reason="")["error"]


def test_a_traceback_is_shown_on_selection_and_never_saved(page):
    book = page(TOP, *SMALL, "if x == 2: {}['sec' + 'ret']", "%think whatif")
    assert "KeyError: &#x27;secret" in ask("select", road=1)["result"]["html"]
    saved = book.save().read_text() + json.dumps(view().get_state())
    assert "KeyError in cell 10, line 1" in saved and "secret" not in saved


def test_a_named_road_stands_beside_yours_with_its_evidence(page):
    table = "import pandas as pd\ntable = pd.DataFrame({'x': [x * 1001]})"
    book = page(TOP, *SMALL, table, "%%think --evidence table\nSee.", "%think whatif size.three")
    html = book.cells[-1].outputs[0][1]["text/html"]
    assert html.index("20020") < html.index("30030")


def test_a_models_remembered_options_are_there_on_every_road(page, chat):
    book = page(TOP, f"%think model any --url {chat.url}", *SMALL[:2], SMALL[4])
    book.add("%%think --auto propose --name next\nWhat next?")
    book.click("2a")
    asked, options = len(chat.requests), len(current()[2].proposals)
    said = book.add('x += len(picked("next"))', claim("x > 0"), "%think whatif --all")
    assert f"Holds on {3 * options} of {3 * options} roads" in said
    assert len(chat.requests) == asked


def test_a_real_kernel_gives_the_cells_before_the_load_and_its_first_environment(kernel):
    kernel.run("%unload_ext st_notebook\nimport os\nearly = 5")
    for cell in (TOP, *SMALL[:2], "if is_picked('size.two'): os.environ['STN_X'] = '1'"):
        kernel.run(cell)
    assert not kernel.attempt("a typo").ok
    kernel.run("x = early + int(os.environ.get('STN_X', 0))\nos.chdir('..')")
    kernel.run("%think whatif --show x --out work/roads.json")
    roads = json.loads(Path("roads.json").read_text())["roads"]
    assert [road["values"]["x"] for road in roads] == [6, 5, 5]


def test_check_run_gives_the_verdict_on_todays_data_and_changes_nothing(page):
    Path("x.txt").write_text("20")
    path = page(
        TOP, *SMALL[:2], 'picked("size")\nx = int(open("x.txt").read())', claim("x > 15")
    ).save()
    before = path.read_bytes()
    assert command("check", "--run", path).returncode == 0
    Path("x.txt").write_text("10")
    assert command("check", path).returncode == 0
    done = command("check", "--run", ".")
    assert done.returncode == 1 and "x = 10" in done.stdout
    Path("x.txt").unlink()
    done = command("check", "--run", path)
    assert done.returncode == 2 and "FileNotFoundError in cell 5" in done.stderr
    assert path.read_bytes() == before


def test_check_run_needs_no_outputs_and_sees_that_a_pick_is_outdated(page):
    assert command("check", "--run", write(*SMALL)).returncode == 0
    assert command("check", "--run", write(*SMALL[:1], SMALL[4])).returncode == 2
    Path("a.txt").write_text("3")
    scores = 'scores = {"A": int(open("a.txt").read()), "B": 2}\n%think score size scores'
    path = page(*question("size", "AB"), scores, "%think pick size.a", host="vscode").save()
    assert command("check", "--run", path).returncode == 0
    Path("a.txt").write_text("1")
    assert "outdated" in command("check", "--run", path).stdout


def test_the_command_prints_and_writes_and_replaces_only_its_own_files():
    path = write(
        *question("size", ["=1+1", "<b>"], "<b>"), 'x = -len(picked("size"))', claim("x < 0")
    )
    done = command("whatif", path, "--show", "x", "--json", "--out", "roads.csv")
    assert json.loads(done.stdout)["claims"]["big"]["held"] == 2
    assert Path("roads.csv").read_text("utf-8-sig").splitlines() == [
        '"size","big","x","status","error"',
        '"<b>","True","-3.0","ran",""',
        '"\'=1+1","True","-4.0","ran",""',
    ]
    assert command("whatif", path, "--out", "roads.csv").stdout.startswith("Holds on 2 of 2")
    Path("mine.html").write_text("mine")
    for out, said in (("mine.html", "--force"), ("roads.txt", ".csv"), ("no/a.csv", "no folder")):
        done = command("whatif", path, "--out", out)
        assert done.returncode == 2 and said in done.stderr and not done.stdout
    for file, said in (("mine.html", "mine.html: It is"), ("gone.ipynb", "Can't read")):
        assert said in command("whatif", file).stderr


def test_a_new_pick_keeps_the_old_reason_where_only_another_road_reads_it(page):
    reads = 'x = picked("size") if False else 0'
    book = page(TOP, *question("size", "AB"), "%think pick size.a --reason usual", reads)
    book.click("1b")
    assert book.sources[3] == "%think pick size.a --reason usual\n%think pick size.b"


def test_a_new_reason_leaves_it_fresh(page):
    book = page(*CELLS, "%think whatif --show x")
    book.click("1b", "on second thoughts, for the same")
    assert "second thoughts" in "".join(book.sources) and current().roads()


def test_over_leaves_out_the_claims_that_come_before_its_questions(page):
    second = [*question("late", "PQ", "P"), "y = picked('late')"]
    book = page(*CELLS, "%think new", *second, "%%think --name own --holds \"y == 'P'\"\nIt is P.")
    assert book.add("%think whatif --over late").count("Holds on") == 1
    assert [road["claims"] for road in current().roads()] == [{"own": True}, {"own": False}]
