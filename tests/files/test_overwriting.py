"""An export replaces only a file that we wrote, that nobody has edited, from the same source."""

import io
from pathlib import Path

import nbformat
import pytest
from matplotlib.figure import Figure
from PIL import Image

from st_notebook import Session, ThinkError, load
from st_notebook.cli import main
from st_notebook.files.exports import EXTENSIONS

from ..support import SAMPLES

TEXT = [extension for extension in EXTENSIONS if extension != ".png"]


def session(*texts, title=""):
    made = Session(title)
    for text in texts:
        made.think(text)
    return made


def refused(made, path, why):
    before = Path(path).read_bytes()
    with pytest.raises(ThinkError, match=f"{why}.*force=True") as caught:
        made.export(path)
    assert (caught.value.code, Path(path).read_bytes()) == ("would-replace", before)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_script_can_run_again_but_not_replace_another(extension):
    path = Path(f"work{extension}")
    session().export(path)
    session("One.").export(path)
    first = path.read_bytes()
    session("One.", "Two.").export(path)
    assert path.read_bytes() != first
    refused(session("Another."), path, "another session")
    refused(session(), path, "session is empty")
    session("Another.", title="Plan").export(path, force=True)
    session("A new start.", title="Plan").export(path)
    refused(session(title="Plan"), path, "session is empty")


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_notebook_can_run_again_but_not_replace_anothers(page, extension):
    line = f"%think export work{extension}"
    book = page("%%think\nOne.", line)
    book.edit(1, "%%think\nAnother start.")
    book.again()
    assert book.trouble() == {}
    assert main(["export", str(book.save()), f"work{extension}"]) == 0
    other = page("%%think\nAnother start.", "%%think\nMine.", line, name="other.ipynb")
    assert "another notebook. To replace it all the same, add --force" in other.trouble()[3]
    assert "Wrote" in other.add(f"{line} --force")


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_file_of_ones_own_is_kept(extension):
    path = Path(f"mine{extension}")
    path.write_text('# Notes\n\n## Reasoning\n\n"format": "st-notebook-session" class="stt"')
    refused(session("One."), path, "not one of our exports")


@pytest.mark.parametrize("extension", TEXT)
def test_an_edited_export_is_kept(extension):
    path, made = Path(f"work{extension}"), session("One.")
    made.export(path)
    text = path.read_text("utf-8")
    for edited in (text.replace("One", "Two"), f"{text}Mine.", f"Mine.\n{text}", f" {text}"):
        path.write_text(edited, "utf-8")
        refused(made, path, "worked on since")


@pytest.mark.parametrize("extension", TEXT)
@pytest.mark.parametrize(
    "saved",
    [
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: content.rstrip(),
        lambda content: content + b"\n\n",
        lambda content: b"\xef\xbb\xbf" + content,
    ],
    ids=["crlf", "no end", "more ends", "bom"],
)
def test_what_git_or_an_editor_does_unasked_is_no_edit(extension, saved):
    path = Path(f"work{extension}")
    session("One.").export(path)
    path.write_bytes(saved(path.read_bytes()))
    session("One.", "Two.").export(path)
    assert b"Two." in path.read_bytes()


def test_a_picture_that_was_drawn_on_is_kept():
    session("One.").export("tree.png")
    Image.open("tree.png").verify()
    Image.open("tree.png").rotate(180).save("tree.png")
    refused(session("One."), "tree.png", "not one of our exports")


def test_an_exported_notebook_is_valid_and_the_users_once_it_is_saved():
    session("One.").export("mine.ipynb")
    book = nbformat.read("mine.ipynb", 4)
    nbformat.validate(book)
    book.cells[1].source += " And my own remark."
    nbformat.write(book, "mine.ipynb")
    refused(session("One."), "mine.ipynb", "worked on since")


def test_an_export_of_an_earlier_release_needs_force():
    path = Path("old.json")
    path.write_bytes((SAMPLES / "session-v2.json").read_bytes())
    refused(load(path), path, "before 0.2")


def test_a_figure_that_was_drawn_on_is_neither_replaced_nor_deleted():
    figure, png = Figure(figsize=(1, 1)), io.BytesIO()
    figure.subplots().plot([1, 2])
    figure.savefig(png)
    made = Session()
    made.think("One.", evidence={"curve": png.getvalue()})
    made.export("record.md")
    (picture,) = Path("record_files").iterdir()
    picture.write_bytes(b"mine")
    refused(made, "record.md", "worked on")
    session("One.").export("record.md")
    assert picture.read_bytes() == b"mine"


@pytest.mark.parametrize("out", ["out.csv", "out.html"])
def test_a_comparison_replaces_only_an_unedited_comparison(out, capsys):
    for name in "ab":
        made = Session()
        made.delegate("Which?", ["Mine", "Yours"])
        made.pick(f"1{name}")
        made.export(f"{name}.json")
    assert main(["compare", "a.json", "--out", out]) == main(["compare", ".", "--out", out]) == 0
    assert ".st-notebook" not in capsys.readouterr().err
    Path(out).write_bytes(Path(out).read_bytes() + b"a mark")
    assert main(["compare", "a.json", "--out", out]) == 2
    made.export("record.html")
    assert main(["compare", "a.json", "--out", "record.html"]) == 2
