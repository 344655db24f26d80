"""What the HTML record says of its notebook: the code, the day, and the versions."""

import json
import re
from datetime import date
from html import unescape
from pathlib import Path

import pandas as pd
import pytest

from st_notebook import Session, ThinkError, current
from st_notebook.cli import main
from st_notebook.render.map import map_of
from st_notebook.render.view import whole_view
from st_notebook.session.api import log_of

CELLS = (
    "from pandas import Series\ntoken = 'hunter2'",
    "%%think --delegate --name rows\nWhich rows?\n- All\n- Some",
    "%think pick rows.all --reason more data\n%think pick rows.some --reason cleaner",
    "total = Series([1, 2]).sum()  # </pre><script>",
    '%%think --done --holds "total > 2"\nIt is over two.',
    "after = 1",
)


def words(name):
    body = Path(name).read_text().partition("</style>")[2]
    return " ".join(unescape(re.sub("<[^>]*>", "", body)).split())


@pytest.mark.parametrize("host", ["lab", "nbconvert"])
def test_code_stands_above_the_thought_that_it_led_to(page, host):
    book = page(*CELLS, "%think export live.html --code", "%think export bare.html", host=host)
    assert main(["export", str(book.save()), "saved.html", "--code"]) == 0
    for name in ("live.html", "saved.html"):
        assert "vouched" not in words(name)
        steps = words(name).partition("Steps")[2]
        order = ["Cell 2", "Which rows?", "Cell 5", "<script>", "It is over", "after = 1"]
        assert sorted(order, key=steps.index) == order
        assert "hunter2" not in steps and "%think" not in steps
        assert "<script" not in Path(name).read_text()
    assert "Series" not in words("bare.html")
    assert "Picked earlier: All (more data)" in words("bare.html")


def test_the_code_is_what_ran(page):
    book = page(*CELLS)
    book.edit(4, "total = 99")
    book.insert(5, "total *= 1000")
    book.add("%think export live.html --code")
    assert words("live.html").count("not run") == 1 and "Cell 6, not run" in words("live.html")
    assert "Series([1, 2])" in words("live.html") and "= 99" not in words("live.html")


@pytest.mark.parametrize("is_run", [False, True])
def test_code_that_did_not_give_the_numbers_is_not_passed_off(page, is_run):
    book = page(*CELLS, "%think export live.html --code")
    book.edit(4, "total = 0")
    book.run(*[4] * is_run, -1)
    main(["export", str(book.save()), "saved.html", "--code"])
    assert "above thought 2 has changed" in words("saved.html")
    assert ("has changed" in words("live.html")) == ("total = 0" in words("live.html")) == is_run
    book.again()
    assert "has changed" not in words("live.html") and "The claim fails" in words("live.html")


def test_text_evidence_holds_no_key(page):
    book = page("cfg = {'host': 'db', 'password': 'hunter2'}", "%%think --evidence cfg\nSo.")
    assert current()[1].evidence["cfg"].text == "{'host': 'db', 'password': '[key]'}"
    assert book.save().read_text().count("hunter2") == 1


def test_going_back_to_a_pick_keeps_its_first_reason(page):
    page(
        *CELLS[1:3],
        "%think pick rows.all --reason a slip",
        "%think pick rows.all --reason after all",
    )
    current().export("out.html")
    said = "after all Picked earlier: All (more data) Picked earlier: Some (cleaner)"
    assert said in words("out.html") and "slip" not in words("out.html")


@pytest.mark.parametrize("host", ["vscode", "colab"])
def test_an_editor_whose_page_we_cannot_see_exports_no_deleted_code(page, host):
    book = page(*CELLS, host=host)
    book.delete(1)
    assert "Save the notebook" in book.add("%think export live.html --code")
    assert not Path("live.html").exists()


def test_a_variable_with_no_module_is_no_trouble(page):
    odd = "names = {}\nexec(\"T = type('T', (), {})\", names)\nT = names['T']"
    assert page(odd, "%%think --done\nSo.").trouble() == {}


def test_code_needs_a_notebook_and_a_page():
    (session := Session()).think("So.")
    for name, why in (("a.html", "no code cells"), ("a.md", "Only the HTML")):
        with pytest.raises(ThinkError, match=why):
            session.export(name, code=True)


def test_it_says_when_it_ran_and_not_when_it_was_written_out(page):
    saved, today = page(*CELLS).save(), date.today().isoformat()
    current().export("live.html")
    assert f"Run on {today}" in words("live.html")
    assert f"pandas {pd.__version__}" in words("live.html")
    text = saved.read_text().replace(today, "2020-02-03")
    saved.write_text(text.replace(json.dumps(pd.__version__), '"0.9"'))
    main(["export", str(saved), "old.html"])
    assert "Run on 2020-02-03" in words("old.html") and "pandas 0.9" in words("old.html")
    main(["export", str(saved), "old.json"])
    main(["export", "old.json", "plain.html"])
    assert f"Exported on {today}" in words("plain.html") and "Run " not in words("plain.html")


def test_a_pick_whose_test_fails_does_not_look_sound(page):
    page(*CELLS[1:3], '%%think --supports rows.some --holds "1 > 2"\nThey are cleaner.')
    question = map_of(whole_view(log_of(current()).tree))["rows"][0]
    assert (question["flag"], question["options"][1]["tone"]) == (
        "Its pick's test fails",
        "doubted",
    )
    for name in ("out.html", "out.md"):
        current().export(name)
        assert "The test of Some fails, in thought 2." in Path(name).read_text()
