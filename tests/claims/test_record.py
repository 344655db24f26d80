"""What a colleague is handed."""

import re
from pathlib import Path
from xml.etree import ElementTree

from matplotlib.figure import Figure

from st_notebook import Session

LONG = "This sentence goes on for longer than a card in the workbench would ever show. " * 5


def test_the_record_holds_no_earlier_wording_and_no_hint(page):
    steps = [f"%%think\nStep {n}." for n in range(5)]
    book = page("%%think --explore\nA rude remark.\n- Fine\n- A rude option", *steps)
    book.edit(1, "%%think --explore\nA question.\n- Fine\n- Good")
    book.run(1)
    assert "linear" in book.add("%think check")
    for name in ("out.html", "out.md", "out.svg", "out.ipynb", "out.json"):
        book.add(f"%think export {name}")
        text = Path(name).read_text("utf-8")
        assert ("rude" in text, "no alternative" in text) == (False, False)


def test_markdown_keeps_its_current_figures_beside_it():
    session = Session()
    for line in ([1, 2], [2, 1]):
        figure = Figure()
        figure.subplots().plot(line)
        session.think("See.", name="see", evidence={"curve": figure})
        session.export("my record.md")
        (address,) = re.findall(r"!\[.*\]\((.*)\)", Path("my record.md").read_text("utf-8"))
        (file,) = Path("my record_files").iterdir()
        assert address == f"my%20record_files/{file.name}"
        assert file.read_bytes().startswith(b"\x89PNG")


def words_in(path):
    texts = ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")
    return " ".join(" ".join(text.itertext()) for text in texts).split()


def test_a_small_trees_picture_holds_every_word():
    session = Session("The title")
    session.delegate(f"{LONG} question?", ["One", "Two"])
    session.pick("1a", reason=f"{LONG} reason")
    for n in range(23):
        session.think(f"{LONG} end{n}")
    session.done(f"{LONG} conclusion")
    session.export("out.svg")
    words = set(words_in("out.svg"))
    assert {"title", "Chosen", "question?", "reason”", "conclusion", "end0", "end22"} <= words
    assert not any("…" in word for word in words)


def test_a_picture_that_cuts_says_so(shell):
    shell.run(f"import st_notebook\nfor n in range(120): st_notebook.current().think({LONG!r})")
    assert "cut short" in shell.run("%think export out.png")
    assert "cut short" in shell.run("%think export out.svg")
    assert "cut short." in " ".join(words_in("out.svg"))
