from graphlib import TopologicalSorter
from pathlib import Path
from xml.etree import ElementTree

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from st_notebook import Session, ThinkError, load

from ..support.generated import random_step


def exported(session, name="session.json"):
    session.export(name, force=True, history=name.endswith(".json"))
    return Path(name).read_bytes()


class AnySteps(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.session = Session()
        self.highest = 0

    @rule(dice=st.randoms(use_true_random=True))
    def step(self, dice):
        session = self.session
        before = exported(session), session.to_records()
        numbers = {thought.number for thought in session.thoughts}
        try:
            random_step(session, dice)
        except ThinkError:
            assert (exported(session), session.to_records()) == before
        for number in {thought.number for thought in session.thoughts} - numbers:
            assert number > self.highest
            self.highest = number

    @invariant()
    def one_root_and_no_cycle(self):
        graph = {row["ref"]: row["parents"] for row in self.session.to_records()}
        assert set(TopologicalSorter(graph).static_order()) == set(graph)
        assert sum(not parents for parents in graph.values()) == bool(graph)

    @invariant()
    def layers_follow_first_parents(self):
        for thought in self.session.thoughts[1:]:
            parent = thought.parents[0]
            inherited = parent.thought.layer + (parent is not parent.thought)
            assert thought.layer == (thought.wording.layer or inherited)

    def teardown(self):
        content = exported(self.session)
        loaded = load("session.json")
        assert exported(loaded) == content
        assert loaded.to_records() == self.session.to_records()
        assert (loaded.check(), loaded.context()) == (self.session.check(), self.session.context())
        drawn = ElementTree.fromstring(exported(loaded, "tree.svg")).findall(".//*[@data-ref]")
        assert {node.get("data-ref") for node in drawn} == {r["ref"] for r in loaded.to_records()}


TestAnySteps = AnySteps.TestCase
TestAnySteps.settings = settings(stateful_step_count=40)
