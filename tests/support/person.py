"""A simulated person, who does whatever a page allows, in any order, and then checks the law."""

import json
import re
from contextlib import contextmanager, suppress
from itertools import count

from st_notebook import ThinkError, load_all
from st_notebook.files.sources import read_chains

# A scripted model. It never says the same thing twice, so an answer that was asked for again shows.
SETUP = """\
import os
from st_notebook import all_picked, current
requests = []
def scripted(messages, schema):
    requests.append(schema["title"])
    said = os.urandom(4).hex()
    options = [f"Way {said} {n}: scripted" for n in (1, 2, 3)]
    return {"thought": f"Scripted {said}.", "proposals": options, "confidence": 0.5}
def length(option):
    return len(option.text)
%think model --callable scripted"""
FIXED = 2  # cells at the top that are left alone: the one that loads us, and SETUP
_LABELS = ("Apples", "Bread", "Cheese", "Dates", "Eggplant", "Fennel")
# A model may be at work in the background, and what it writes renumbers the thoughts below.
_AT_REST = """\
import json
from st_notebook.notebook.state import kernel_state
from st_notebook.session.api import session_of
from st_notebook.model.run import runs_of
_all = list(map(kernel_state().page.session, kernel_state().page.built.sessions))
_ = [run.wait() for log in _all for run in runs_of(log)]
"""
_TREES = f"""{_AT_REST}\
_why = lambda s: [t.choice and [t.choice.reason, t.choice.outdated] for t in s.thoughts]
print(json.dumps([[s.title, s.to_records(), _why(s)] for s in map(session_of, _all) if s.thoughts]))
"""
_QUESTIONS = "print(json.dumps([t.name for t in current().thoughts if t.name and t.choice]))"
_GAPS = f"{_AT_REST}print(len(kernel_state().page.current().document.gaps))"
_PICKS = f"""{_AT_REST}_picks = {{}}
for _t in (t for s in map(session_of, _all) for t in s.thoughts if t.name):
    _picks.setdefault(_t.name, []).append([p.label for p in _t.proposals if p.state == "picked"])
print(json.dumps(_picks))
"""
_RECORDS = f"{_AT_REST}print(json.dumps(current().to_records()))"


def live_trees(page):
    return json.loads(page.python(_TREES))


def saved_trees(path):
    return [
        [
            s.title,
            s.to_records(),
            [t.choice and [t.choice.reason, t.choice.outdated] for t in s.thoughts],
        ]
        for s in load_all(path)
    ]


@contextmanager
def _unless_code_reads_it():
    try:
        yield
    except ThinkError as error:
        assert "Code reads" in str(error)


class Person:
    """Each act takes a `random.Random`. With `in_order`, new cells go only at the bottom."""

    def __init__(self, page, in_order=False):
        self.page, self.in_order = page, in_order
        self._serial = count(1)
        page.run_all()

    def _refs(self, kind=None):
        rows = json.loads(self.page.python(_RECORDS))
        return [row["ref"] for row in rows if kind in (None, row["kind"])]

    def _any_cell(self, dice):
        size = len(self.page.sources)
        at = dice.randrange(FIXED, size) if size > FIXED else None
        # Running an earlier `new` says that the next cell is under it, which is out of order.
        return None if at and self.in_order and "%think new" in self.page.sources[at] else at

    def _cell(self, dice):
        n = next(self._serial)
        thought = dice.choice(self._refs("thought") or ["1"])
        option = dice.choice(self._refs("proposal") or ["1a"])
        name = dice.choice(json.loads(self.page.python(_AT_REST + _QUESTIONS)) or [None])
        reader = f"got_{n} = all_picked('{name}')" if name else f"got_{n} = []"
        listed = "".join(f"\n- {label}: for {n}" for label in dice.sample(_LABELS, 3))
        return dice.choice(
            [
                *[f"%%think\nPlain step {n}."] * 4,
                f"%%think --delegate\nWhich question {n}?{listed}",
                *[f"%%think --delegate --name q{n}\nWhich question {n}?{listed}"] * 3,
                *[f"{reader}\n_ = current().think(f'Code {n} got {{got_{n}}}.')"] * 3,
                reader,
                f"%%think --explore\nSome options {n}.{listed}",
                f"%%think --from {dice.choice([thought, option])}\nAnother step {n}.",
                f"%%think --pick {option}\nPicking step {n}.",
                f"%%think --revise {thought}\nBetter step {n}.",
                f"%%think --merge\nJoining step {n}.",
                f"%%think --done\nLast step {n}.",
                f"%%think --auto --rounds 2\nAsking question {n}?",
                f"%think pick {option} --reason typed {n}",
                f"%think score {option.rstrip('abcdefgh')} length",
                f"%think retry {option.rstrip('abcdefgh')}",
                "%think undo",
                f"%%think --supports {option} --holds {n} % 3 > 0\nTest step {n}.",
                f"%%think --refutes {dice.choice([thought, option])}\nDoubting step {n}.",
                f"%think confirm {thought}",
                f"_ = current().think('Python step {n}.')",
                f"%think new Session {n}",
            ]
        )

    # Acts

    def write(self, dice):
        size = len(self.page.sources)
        at = size if self.in_order or dice.random() < 0.6 else dice.randint(FIXED, size)
        self.page.insert(at, self._cell(dice))
        self.page.run(at)
        if self.in_order and self.page.cells[at].failed:
            self.page.delete(at)

    def run_again(self, dice):
        if at := self._any_cell(dice):
            self.page.run(at)

    def edit(self, dice):
        if not (at := self._any_cell(dice)):
            return
        source = self.page.sources[at]
        lines = source.split("\n")
        ways = [
            source.replace("question", "qeustion").replace("step", "stpe"),
            source.replace("Cheese", "Cheeese").replace("Apples", "Aples"),
            source.replace("Dates", "Figs").replace("Bread", "Beans"),
            re.sub(r"(step|question|options) \d+", rf"\1 {next(self._serial)}", source),
            "\n".join([*lines[:2], *reversed(lines[2:])]),
            "\n".join(lines[:-1]) if len(lines) > 4 else source,
        ]
        self.page.edit(at, dice.choice(ways if self.in_order else [*ways, self._cell(dice)]))
        self.page.run(at)
        if at in self.page.trouble() and dice.random() < 0.8:
            self.page.edit(at, source)
            self.page.run(at)

    def leave_unrun(self, dice):
        """Types a cell, and goes on without running it."""
        source = dice.choice([f"%think new Unrun {next(self._serial)}", self._cell(dice)])
        self.page.insert(dice.randint(FIXED, len(self.page.sources)), source)

    def keep(self, dice):
        for ref in dict.fromkeys(option.rstrip("abcdefgh") for option in self._refs("proposal")):
            with suppress(ThinkError):
                self.page.keep(ref)

    def tidy(self, dice):
        """Runs the page, and deletes the cells that then show trouble."""
        self.page.run_all()
        for at in sorted(self.page.trouble(), reverse=True):
            if not self.in_order and "another pick" not in self.page.mark(at):
                self.page.delete(at)

    def save(self, dice):
        """So that the file is behind at the next restart."""
        self.page.save()

    def move(self, dice):
        if at := self._any_cell(dice):
            self.page.move(at, self._any_cell(dice))

    def delete(self, dice):
        if at := self._any_cell(dice):
            self.page.delete(at)

    def click(self, dice):
        if options := self._refs("proposal"):
            with _unless_code_reads_it():
                self.page.click(
                    dice.choice(options), dice.choice(["", f"why {next(self._serial)}"])
                )

    def offer(self, dice):
        if options := self._refs("proposal"):
            question = dice.choice(options).rstrip("abcdefgh")
            with _unless_code_reads_it():
                self.page.offer(question, f"Own {next(self._serial)}: mine")

    def undo(self, dice):
        try:
            self.page.undo()
        except ThinkError as error:
            assert "nothing of yours" in str(error)

    def undo_and_redo(self, dice):
        before = live_trees(self.page)
        self.undo(dice)
        if live_trees(self.page) != before:
            self.page.redo()
            assert live_trees(self.page) == before

    def restart(self, dice):
        self.page.restart()
        self.page.run_all()

    def come_back(self, dice):
        """Restarts, and runs only the top of the page."""
        self.page.restart()
        self.page.run(*range(FIXED))

    # The law

    def check_the_law(self):
        """Nothing is mended first. The oracle is Restart and Run All of the cells as they read.

        The saved file and the screen must each either give its trees, or say that they may not.
        """
        live, is_vouched_for = live_trees(self.page), self.page.python(_GAPS) == "0\n"
        saved, has_no_gaps = saved_trees(path := self.page.save()), _has_no_gaps(path)
        self.page.restart()
        self.page.run_all()
        oracle = live_trees(self.page)
        assert live == oracle or not is_vouched_for
        assert saved == oracle or not has_no_gaps
        assert self.page.python("print(requests)") == "[]\n" or not is_vouched_for
        # Now every cell has run, so they must agree, and a gap must be a cell that shows trouble.
        assert saved_trees(self.page.save()) == oracle
        assert self.page.trouble() or _has_no_gaps(path)
        self._check_what_code_got()
        return is_vouched_for

    def _check_what_code_got(self):
        """It is what the record says was picked."""
        picks = json.loads(self.page.python(_PICKS))
        for at, source in enumerate(self.page.sources):
            read = re.match(r"got_(\d+) = all_picked\('(\w+)'\)", source)
            if read and at not in self.page.trouble() and len(picks.get(read[2], ())) == 1:
                assert self.page.python(f"print(got_{read[1]})") == f"{picks[read[2]][0]}\n"


def _has_no_gaps(path):
    return not read_chains(path)[1].problems()
