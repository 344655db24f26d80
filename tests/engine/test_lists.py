"""Which lines of a cell are its options."""

import random
import subprocess
import sys

import pytest

from st_notebook.engine.grammar.lists import split_last_list

MARKERS = ["- ", "* ", "+ ", "• ", "1. ", "2) ", "10. ", "-\t", "•\xa0"]
# What may follow an item's first line, and how it reads in the option.
TAILS = [
    ([], ""),
    ([""], ""),
    (["lazy"], "\nlazy"),
    (["> 5 kg"], "\n> 5 kg"),
    (["", " more"], "\n\nmore"),
    (["  - nested"], "\n- nested"),
    (["  ```", "  - code", "", "  ```"], "\n```\n- code\n\n```"),
]


@pytest.mark.parametrize("seed", range(20))
def test_lists_are_read_as_people_type_them(seed):
    dice = random.Random(seed)
    for _ in range(50):
        margin = dice.choice(["", " ", "  ", "    ", "\t", "        "])
        question = dice.choice(["Q?", "Facts:\n- x\n\nQ?", "```\n- code\n```\nQ?", "# Q?"])
        lines, options = [question, *[""] * dice.randint(0, 2)], []
        for number in range(dice.randint(1, 5)):
            tail, read = dice.choice(TAILS)
            lines += [margin + line for line in (f"{dice.choice(MARKERS)}o{number}", *tail)]
            options.append(f"o{number}{read}")
        assert split_last_list("\n".join(lines).rstrip()) == (question, tuple(options))


@pytest.mark.parametrize(
    ("body", "rest", "options"),
    [
        ("Q?\n- a\n---\nAfter.", "Q?\n\n---\nAfter.", ("a",)),
        ("Q?\n- a\n# After", "Q?\n\n# After", ("a",)),
        ("Q?\n- a\rb\n-\n- c", "Q?", ("a\rb", "c")),
        ("Q?\n- ```\n  - x\n  ```\n- b", "Q?", ("```\n- x\n```", "b")),
        ("Q?\n- ~~~ about\n- b", "Q?", ("~~~ about", "b")),
        ("```\n```py\n- code\n```", "```\n```py\n- code\n```", ()),
    ],
)
def test_where_a_list_and_a_fence_end(body, rest, options):
    assert split_last_list(body) == (rest, options)


@pytest.mark.parametrize("piece", ["- ", "[", "> ", "`", " ", "x\n", "- ```\n"])
def test_the_longest_hostile_body_keeps_its_last_option(piece):
    body = f"- {piece * (99_000 // len(piece))}\n- last"
    assert split_last_list(body)[1][-1] == "last"


def test_a_thought_with_no_list_does_not_import_the_parser():
    code = (
        "import sys, st_notebook.notebook.magics;"
        "from st_notebook.engine.grammar.cells import read_cell;"
        "read_cell('', 'A well-made point.'); assert 'markdown_it' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
