"""The notebook is the record. Here cells go in, and trees and edits come out, with no I/O.

    build(cells, picks, answers)    the trees, each cell's result, the problems, the requests wanted
    edits_for(action, built)        what a click does to the cells, or else to the journal

**The law.** The tree is the page's steps, in page order. A *step* is what one run of a cell adds,
as plain data. Say that the page reads:

    %%think --delegate      Write("Rent or buy?", proposals=("Rent", "Buy"))
    %think pick rent        Pick(("rent",))
    %%think                 Write("Sign for a year.")

`build` takes those three in order, and the last thought lands under Rent. Drag the pick to the
bottom, and nothing is patched: the steps are taken again in their new order. A running cell, Run
All and the reader of saved notebooks all call `build`, which is why they agree.

    steps.py, records.py, built.py      the data: what goes in, and what comes out
    build.py                            the page: sessions, and cells that ran under another pick
    session.py                          one session: its steps, with what each makes due
    clicks.py, answers.py               when the journal's clicks and a model's answers fall due
    references.py                       keeping what "2b" means while the page changes
    problems.py                         where a tree may not be what its cells say
    edits.py, picking.py, undo.py       what each click does
    places.py, drafts.py                where its line, or a new thought's cell, goes
    typed.py, reading.py, saved.py      a cell's text and its saved output
"""
