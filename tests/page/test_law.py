"""The live tree, Restart and Run All, and the saved file agree, whatever a person has done."""

import os
from contextlib import ExitStack, chdir
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from ..support.page import SimulatedPage
from ..support.person import SETUP, Person

ANYWHERE = (
    "run_again",
    "edit",
    "click",
    "click",
    "offer",
    "undo",
    "undo_and_redo",
    "restart",
    "keep",
    "save",
    *["write"] * 6,
)
WITH_THE_COMPANION = (
    *ANYWHERE,
    "move",
    "move",
    "delete",
    "come_back",
    "leave_unrun",
    "tidy",
    "tidy",
)


def machine(host, acts, vouched):
    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.stack = ExitStack()
            self.stack.enter_context(chdir(self.stack.enter_context(TemporaryDirectory())))
            store = {"ST_NOTEBOOK_STORE": os.path.abspath("store.sqlite3")}
            self.stack.enter_context(patch.dict(os.environ, store))
            page = SimulatedPage([SETUP], host)
            self.stack.callback(page.close)
            self.person = Person(page, in_order=host != "lab")

        @rule(act=st.sampled_from(acts), dice=st.randoms(use_true_random=True))
        def act(self, act, dice):
            getattr(self.person, act)(dice)

        def teardown(self):
            with self.stack:
                note("\n\n".join(self.person.page.sources[2:]))
                vouched.append(self.person.check_the_law())

    return Machine


@pytest.mark.filterwarnings("ignore:.*ipynb. cell ")
@pytest.mark.parametrize(
    ("host", "acts"),
    [("lab", WITH_THE_COMPANION), ("vscode", ANYWHERE)],
    ids=["companion", "journal"],
)
def test_the_law(host, acts):
    options = settings(stateful_step_count=25, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(machine(host, acts, vouched := []), settings=options)
    assert sum(vouched) > len(vouched) / 4  # or a page that always cried gap would pass
