"""Cells that have been through jupytext, black, Quarto or nbgrader."""

import black
import jupytext
import nbformat
import pytest

from st_notebook import current
from st_notebook.engine.grammar.cells import read_cell
from st_notebook.page.typed import thought_cell

ASK = "%%think --delegate --name rows\nWhich rows count?\n- All\n- Some: the whole ones"


def test_a_paired_script_is_python_that_black_leaves_alone():
    cells = ["%load_ext st_notebook", ASK, "%think pick rows.all --reason it's simpler"]
    book = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    book.metadata.kernelspec = {"name": "python3", "display_name": "Python", "language": "python"}
    book.metadata.jupytext = {"custom_cell_magics": "think"}
    script = black.format_str(jupytext.writes(book, "py:percent"), mode=black.Mode())
    assert [cell.source for cell in jupytext.reads(script, "py:percent").cells] == cells


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("#| label: rows\n#| echo: false\n\n", ""),
        ("### BEGIN SOLUTION\n", "\n### END SOLUTION\n"),
        ("#| echo: false\r\n### BEGIN SOLUTION\r\n", "\r\n\r\n### END SOLUTION"),
    ],
)
def test_directives_at_the_edges_are_not_thought_text(shell, above, below):
    shell.run(ASK.replace("\n", f"\n{above}", 1) + below)
    shell.run("%%think\nQuarto has\n#| echo: false\n# |r| is 0.9")
    assert current()[1].text == "Which rows count?"
    assert [option.text for option in current()[1].proposals] == ["All", "Some: the whole ones"]
    assert current()[2].text.endswith("false\n# |r| is 0.9")


@pytest.mark.parametrize("first", ["%%think One", "%%think --name a -- One"])
def test_windows_line_ends_are_no_part_of_a_thought(first):
    assert read_cell(*thought_cell(f"{first}\r\nTwo\r\n")).step.text == "One\nTwo"
