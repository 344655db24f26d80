"""The law in JupyterLab itself. ST_NOTEBOOK_TEST_SEQUENCES says how many sequences to try."""

import os
import random
from contextlib import closing

import pytest

from ..page.test_law import WITH_THE_COMPANION
from ..support.lab import Notebook
from ..support.person import SETUP, Person
from ..support.stories import LOAD

pytestmark = pytest.mark.tour

_CURRENT = """from st_notebook.notebook.state import kernel_state as _k
from st_notebook.page.drafts import place_of
_p = _k().page
_ = _p.latest = place_of(_p.built, _p.order.listed, _k().editor.companion.active)[0] or _p.latest"""


class InTheDock(Notebook):
    """Run All goes on past an error, and `current()` is the session that the dock shows."""

    def run_all(self):
        self.run(*range(len(self.sources)))

    def run(self, *indices):
        super().run(*indices)
        self.settle()

    def keep(self, ref):
        self.select(ref)
        if (keep := self.button("Keep it as")).count():
            keep.first.click()
            self.settle()

    def python(self, code):
        return super().python(f"{_CURRENT}\n{code}" if "current()" in code else code)


@pytest.mark.filterwarnings("ignore:.*ipynb. cell ")
@pytest.mark.parametrize("seed", range(int(os.environ.get("ST_NOTEBOOK_TEST_SEQUENCES", 3))))
def test_the_law(browser, server, seed):
    with closing(InTheDock(browser, server, [LOAD, SETUP])) as book:
        person, dice = Person(book), random.Random(seed)
        book.dock()
        for act in ["write"] * 2 + dice.choices(WITH_THE_COMPANION, k=16):
            getattr(person, act)(dice)
        person.check_the_law()
