"""A learner in a browser, who never takes the suggested option, and errs in each exercise."""

import re

from playwright.sync_api import expect

from st_notebook import load_all
from st_notebook.engine.doubts import doubts_of

# For each lesson: the clicks, each after the first cell that holds its words, and then what the
# conclusion must say.
LESSONS = {
    "01-a-first-tree": ([("name look", "2c", "Replay"), ("name fix", "7b", "Cache")], "that fix"),
    "02-wide-before-deep": (
        [("name approach", "1b", "Workers"), ("name trial", "2c", "Shadow")],
        "Workers.*Shadow",
    ),
    "03-let-the-data-choose": ([("score method", "2c", "Seasonal")], "Seasonal"),
    "04-game-of-24": ([("def hunch", "1ac", "7 - 6 = 1")], "Solved"),
    "05-a-connected-model": (
        [("%%think --auto", "2c", "Reuse"), ("%think challenge", "3b", "Steady")],
        "croutons",
    ),
    "06-steer-an-agent": ([("Agent()", "2b", "Redis")], "Redis"),
    "07-would-it-hold-otherwise": ([("name rows", "1b", "Complete")], "slope is -0.082"),
}


def do_the_lesson(book, name):
    """It is open in `book`, and has not been touched."""
    expect(book.page.locator(".stn-dock:visible")).to_have_count(1)
    book.edit(1, book.sources[1] + " --author Pair 3")
    clicks, ending = LESSONS[name]
    _go_through(book, list(clicks))
    assert book.trouble() == {}
    made = {
        (t.picks[0].label, t.choice.reason): session
        for session in load_all(book.save())
        for t in session.thoughts
        if t.choice and t.choice.reason.startswith("I trust")
    }
    assert list(made) == [(label, f"I trust {label}") for *_, label in clicks]
    (session,) = set(made.values())
    conclusion = [thought for thought in session.thoughts if thought.mode == "done"][-1]
    assert re.search(ending, conclusion.text) and not doubts_of(conclusion)

    assert "to go" in _marks(book)
    book.activate(_at(book, "exercises."))
    _EXERCISES[name[:2]](book)
    assert "All done." in (marks := _marks(book)), (marks, book.sources, book.trouble())
    book.restart()
    book.run_all()
    assert "All done." in _marks(book) and book.trouble() == {}
    assert {t.author for t in load_all(book.save())[-1].thoughts} & {"user"} == set()


def _go_through(book, clicks):
    book.activate(0)
    book.command("notebook:enter-command-mode")
    while "Hand it in" not in (source := book.sources[book.active]):
        book.next()
        if clicks and clicks[0][0] in source:
            _, ref, label = clicks.pop(0)
            if "Agent()" in source:
                dock = book.page.locator(".stn-dock")
                dock.get_by_label("Reason (optional)").fill(f"I trust {label}")
                dock.get_by_role("button", name=label).click()
                expect(dock).to_contain_text("has concluded")
                book.next()
            else:
                book.click(ref, f"I trust {label}")
    assert not clicks


def _at(book, words):
    return max(at for at, source in enumerate(book.sources) if words in source)


def _marks(book):
    book.settle()
    return book.printed(_at(book, "exercises."))


def _change(book, words, old, new):
    at = _at(book, words)
    book.edit(at, book.sources[at].replace(old, new))
    book.run(at)
    book.settle()


def _write(book, ref, button, text, flags=""):
    book.select(ref)
    book.button(button, exact=True).click()
    expect(book.page.locator(".jp-mod-editMode .cm-focused")).to_contain_text("%%think")
    book.page.keyboard.insert_text(text)
    if flags:
        book.edit(book.active, book.sources[book.active].replace("\n", f" {flags}\n", 1))
    book.next()


def _first_tree(book):
    _write(book, "1", "Continue", "The starter is dead.")
    _write(book, "2", "Revise", "It bubbles, so it lives.")
    _write(book, "1", "Branch", "The kitchen was cold.")
    _write(book, "4", "Merge", "It was the cold.")
    _write(book, "5", "Conclude", "Prove it for longer.")
    assert "Add --confidence" in _marks(book) and "1 to go" in _marks(book)
    _change(book, "for longer", "--done", "--done --confidence 0.8")


def _wide(book):
    book.click("1a")
    assert "type a reason" in _marks(book)
    _change(book, "New colleagues", "- Docs", "- Small tasks\n- Docs")
    book.click("1b", "a fix on day one")
    _write(book, "1", "Ask", "Which?\n- Typos\n- Tests\n- Logs")
    book.click("2b", "they teach the code")
    _write(book, "2", "Conclude", "Start with a test.", "--confidence 0.7")


def _forecast(book):
    _change(book, "Which method forecasts", "- Growing", "- Flat\n- Seasonal\n- Growing")
    book.run(_at(book, "score mine"))
    book.click("1a", "simple")
    assert "1a is beaten" in _marks(book)
    book.click("1c", "least error")
    _write(book, "1", "Conclude", "Growing.", '--confidence 0.7 --holds "totals[1960] > 0"')


def _game(book):
    book.click("1b", "why not")
    assert "Run game.resume()" in _marks(book)
    _change(book, "My game", "value=hunch", "value=exact")
    book.delete(_at(book, "why not"))
    book.run(_at(book, "My game"))


def _model(book):
    _change(book, "My run", "scripted", "scripted --chooser saving --keep 2")
    book.run(_at(book, "%%think --auto"))
    assert "Add --strategy converge" in _marks(book)
    _change(book, "%%think --auto", "--auto", "--auto --strategy converge")


def _agent(book):
    _change(book, "A better agent", 'up?"}', 'up?", "proposals": ["Split", "Cache", "Prune"]}')
    assert "selectProposal" in _marks(book)
    _change(book, "A better agent", 'machines."', 'machines.", "selectProposal": "1a"')
    _change(book, "A better agent", 'database?"', 'database?", "continuationMode": "branch"')
    old = '"thoughtNumber": 7, "nextThoughtNeeded": False'
    _change(book, "A better agent", old, '"continuationMode": "done", "confidence": 0.8')


def _fork(book):
    _change(book, "name mine", "- Everyone", "- Everyone\n- Males")
    book.click("1a", "the question is about all of them")
    for birds, left in (("penguins", 1), ('penguins[penguins.sex == "male"]', 0)):
        at = _at(book, 'picked("mine"')
        book.edit(
            at, re.sub("{.*}", f'{{"Everyone": penguins, "Males": {birds}}}', book.sources[at])
        )
        book.run(at, at + 1, at + 2)
        assert _marks(book).count("✗") == left


_EXERCISES = {
    "01": _first_tree,
    "02": _wide,
    "03": _forecast,
    "04": _game,
    "05": _model,
    "06": _agent,
    "07": _fork,
}
