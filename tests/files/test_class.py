"""No hand-in is dropped, doubled, misnamed, or credited with work that it doesn't hold."""

import json
import shutil
import zipfile
from pathlib import Path
from random import Random

import pytest

from st_notebook import current
from st_notebook.cli import main

from ..support import ROOT
from ..support.hand_ins import decided, picks_in

FIRST = ROOT / "notebooks/01-a-first-tree.ipynb"
ASK = "%%think --delegate --name rows\nWhich rows?\n- All\n- Some"


@pytest.fixture
def hand_in(page):
    """Lesson 1 as a learner saves it, with the example outputs of the cells that never ran."""

    def save(path, author, cells_run, click=None):
        lesson = json.loads(FIRST.read_text("utf-8"))
        places = [at for at, cell in enumerate(lesson["cells"]) if cell["cell_type"] == "code"]
        sources = ["".join(lesson["cells"][at]["source"]) for at in places]
        sources[0] = sources[0].partition("\n")[2] + (author and f" --author {author}")
        if click:
            sources[3] = f"%think pick look.{click[0]} --reason {click[1]}"
        ran = json.loads(page(*sources[:cells_run]).save().read_text("utf-8"))["cells"][1:]
        Path("notebook.ipynb").write_text(json.dumps(lesson))
        for at, cell in zip(places, ran, strict=False):
            lesson["cells"][at] = cell
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(json.dumps(lesson))
        return lesson

    return save


def test_each_is_credited_with_just_their_own(compare, hand_in, capsys):
    hand_in("class/a.ipynb", "Stopped", 3)
    hand_in("class/b.ipynb", "Clicked", 4, ("log", "mine"))
    hand_in("class/c.ipynb", "Ran it", 11)
    current().export("class/d.json")  # and someone who signs otherwise hands in only an export
    Path("class/d.json").write_text(Path("class/d.json").read_text().replace("Ran it", "Export"))
    hand_in("class/e.ipynb", "Signed", 1)
    shutil.copy(FIRST, "class/untouched.ipynb")
    data = compare("class", "--json")
    look, fix = data["questions"]
    assert picks_in(data) == {"Clicked": ("log", "mine")}
    assert (look["undecided"], look["given"]) == (["Stopped"], ["Ran it", "Export"])
    assert fix["sessions"] == 2 and data["idle"] == ["Signed", "untouched"]
    assert [(s["author"], s["caveat"], *s["own"].values()) for s in data["sessions"]] == [
        ("Stopped", "Unfinished", 0, 0),
        ("Clicked", "Unfinished", 0, 1),
        ("Ran it", "", 0, 0),
        ("Export", "", 0, 0),
    ]
    alone = compare("class/d.json", "class/b.ipynb", "class/e.ipynb", "--json")
    assert picks_in(alone) == picks_in(data)
    assert "Kept the lesson's pick (Trace)" in compare("class") and "in 6 files" in compare("class")
    assert "Ran it: The lesson's words. Too many queries" in compare("class")
    main(["stats", "class", "--each", "--json"])
    assert [row["picks"] for row in json.loads(capsys.readouterr().out)] == [0, 1, 2, 2]


def test_work_counts_though_its_outputs_were_cleared(compare, hand_in):
    lesson = hand_in("class/a.ipynb", "Tidy", 4, ("replay", "mine"))
    for cell in (cell for cell in lesson["cells"] if cell["cell_type"] == "code"):
        cell |= {"outputs": [], "execution_count": None}
    Path("class/a.ipynb").write_text(json.dumps(lesson))
    data = compare("class", "--json")
    assert picks_in(data) == {"Tidy": ("replay", "mine")} and len(data["questions"]) == 1


def test_a_teachers_own_lesson(compare, page):
    book = page(ASK, "%think pick rows.all --reason an example", "%%think --done\nSo.")
    assert main(["handout", str(book.save()), "out.ipynb"]) == 0
    assert main(["handout", str(book.save()), "out.ipynb"]) == 2
    decided("a.json", "Rent")
    decided("b.json", "Buy")
    assert "Not begun: out" in compare("a.json", "b.json", "out.ipynb")


def test_an_option_counts_for_whoever_added_it(compare, page, capsys):
    book = page(ASK, "%think add rows Few", "%%think --done\nSo.")
    main(["handout", str(book.save()), "out.ipynb"])
    capsys.readouterr()
    given = json.loads(Path("out.ipynb").read_bytes())["metadata"]
    for name in ("ran", "added"):
        saved = json.loads(book.save().read_bytes())
        Path(f"{name}.ipynb").write_text(json.dumps(saved | {"metadata": given}))
        book.add("%think add rows Mine")
    sessions = compare("ran.ipynb", "added.ipynb", "--json")["sessions"]
    assert [session["own"]["thoughts"] for session in sessions] == [0, 1]


def test_one_signature_covers_the_notebook(page):
    book = page(
        "%think new One", ASK, "%think new Two --author Pair 3", ASK, "%think new Three", ASK
    )
    book.click("1a")
    assert current()[1].author == current()[1].choice.author == "Pair 3"
    book.run(2)
    assert (current().title, current()[1].author) == ("One", "Pair 3")


def test_a_second_attempt_is_shown_and_a_copy_is_not(compare):
    decided("class/first.json", "Rent", "cheap", author="Pair 1")
    decided("class/second.json", "Rent", "cheap, and we may move", author="pair 1")
    decided("class/third.json", "Buy", author="Pair 2")
    shutil.copy("class/third.json", "class/third (1).json")
    assert picks_in(compare("class", "--json")) == {
        "Pair 1 (first.json)": ("rent", "cheap"),
        "Pair 1 (second.json)": ("rent", "cheap, and we may move"),
        "Pair 2": ("buy", ""),
    }
    assert "which differ" in compare("class") and "count once" in compare("class")


@pytest.mark.parametrize("is_early", [False, True])
def test_a_notebook_and_its_export_count_once(compare, page, is_early):
    cells = ["%think new Mine --author Pair 3", ASK, "%think pick rows.some --reason why"]
    cells += ["%think export mine.json", "%%think --done\nSo."][:: 1 if is_early else -1]
    decided("other.json", "Rent")
    data = compare(str(page(*cells).save()), "mine.json", "other.json", "--json")
    assert [session["conclusion"] for session in data["sessions"]] == ["So.", "Rent it is."]


@pytest.mark.parametrize("seed", range(4))
def test_a_course_sites_folders_and_its_zip(compare, seed):
    dice, expected = Random(seed), {}
    for at, name in enumerate(["Pair D", "Zoë O'Neil", "Sam", "Sam", "李明"], 101):
        folder = f"site/{name}_{at}_assignsubmission_file_{dice.choice(['/', ''])}"
        pick = dice.choice(["Rent", "Buy"])
        Path("site").mkdir(exist_ok=True)
        decided(f"{folder}Untitled.json", pick)
        if dice.random() < 0.5:
            shutil.copy(f"{folder}Untitled.json", f"{folder}Untitled-Copy1.json")
        expected[f"Sam ({at})" if name == "Sam" else name] = pick.lower(), ""
    Path("site/Pair E_106_assignsubmission_file_essay.docx").write_bytes(b"PK\3\4")
    shutil.make_archive("all", "zip", "site")
    for paths in (["site"], ["all.zip"], ["."]):
        data = compare(*paths, "--json")
        assert picks_in(data) == expected and len(data["sessions"]) == 5
        assert sum("Pair E" in problem for problem in data["problems"]) == 1


def test_a_zip_that_is_damaged_or_too_large(compare):
    decided("a.json", "Rent")
    with zipfile.ZipFile("class.zip", "w") as archive:
        for name in ("../a.json", "b.json", "c.json", "__MACOSX/._a.json", "late.zip"):
            archive.writestr(name, Path("a.json").read_text().replace("Rent it", name))
    Path("class.zip").write_bytes(
        Path("class.zip").read_bytes().replace(b"c.json is", b"c.json IS")
    )
    data = compare("class.zip", "--json")
    assert len(data["sessions"]) == 2 and not Path("../a.json").exists()
    assert ["Bad CRC" in data["problems"][0], "zip within" in data["problems"][1]] == [True] * 2
    Path("cut.zip").write_bytes(Path("class.zip").read_bytes()[:200])
    assert "not a whole zip" in compare("cut.zip", status=2)
    with zipfile.ZipFile("many.zip", "w") as archive:
        for at in range(10_001):
            archive.writestr(f"{at}.json", "")
    assert "up to 10,000 files" in compare("many.zip", status=2)


def test_near_options_are_pointed_out_and_never_joined(compare):
    for name, option in zip("abcd", ["Testing", "testing", "Texting", "ANCOVA"], strict=True):
        decided(f"{name}.json", "1a", options=[option, "Rest" if name == "d" else "ANOVA"])
    assert [pick for pick, _ in picks_in(compare(".", "--json")).values()] == [
        *("testing", "testing", "texting", "ancova")
    ]
    assert "Texting  [listed only by c; is it “Testing”?]" in compare(".")


def test_a_conclusion_stands_under_its_own_title(compare, page):
    for name in "ab":
        cells = [f"%think new Lesson --author {name}", ASK, "%%think --done\nLesson's."]
        shutil.copy(page(*cells, "%think new Mine", ASK).save(), f"{name}.ipynb")
    Path("notebook.ipynb").unlink()
    decided("c.json", "All", options=["All", "Some"], question="Which rows?", title="Mine")
    mine, lesson = compare(".").split("Conclusions: ")[1:]
    assert mine.startswith("Mine") and "c: All it is." in mine and "All it is" not in lesson


def test_each_road_has_the_number_that_it_gave(compare, page):
    code = "from st_notebook import picked\nslope = picked('rows', {'All': -0.085, 'Some': 0.2})"
    for name, pick in zip("abcd", ["all", "some", "all", "all"], strict=True):
        cells = [f"%think new Bills --author {name}", "%%think --holds 3>2\nFirst.", ASK]
        book = page(*cells, f"%think pick rows.{pick}", code, '%%think --holds "slope < 0"\nSo.')
        if name == "d":
            book.click("2b")  # and the code is not run again
        shutil.copy(book.save(), f"{name}.ipynb")
    Path("notebook.ipynb").unlink()
    roads = compare(".", "--json")["roads"]
    assert [(r["author"], r["picks"]["rows"], r["values"]["slope"]) for r in roads] == [
        *(("a", "All", -0.085), ("c", "All", -0.085), ("b", "Some", 0.2), ("d", "Some", None))
    ]
    assert "4 hand-ins took 2 roads. slope runs from -0.085 to 0.2." in compare(".")
