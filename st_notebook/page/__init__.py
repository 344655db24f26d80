"""The notebook is the record.

**The law.** The tree is the page's steps, in page order. After any running, editing, inserting,
moving, deleting and clicking, the tree on the screen is the one that Restart and Run All gives,
provided that every cell has run since it was last edited. The saved notebook gives that tree too.

A *step* is what one run of a cell adds, as plain data. Say that the page reads:

    %%think --delegate      Write("Rent or buy?", proposals=("Rent", "Buy"))
    %think pick rent        Pick(("rent",))
    %%think                 Write("Sign for a year.")

`Builder` takes those three steps in order, and the last thought lands under Rent. Drag the pick to
the bottom, and nothing is patched: the steps are taken again in their new order, and the session's
log gains the difference. A running cell, Run All and the reader of saved notebooks all go through
that one builder, which is why they agree.

Two things are not typed in any cell, and the builder takes them from the *journal*: a model's
answers, and clicks in a host where we can't write a cell.

    steps.py, entries.py    the data: what cells hold, and what the journal holds
    build.py, schedule.py   steps to a tree, and where the journal's clicks fall among them
    cells.py, page.py       the cells and their order, and the one that is running
    log.py, keeper.py    one session of the page, and its row in the store
    earlier.py              how such a session stands to what an earlier kernel stored
    references.py           keeping what "2b" means when the numbers shift
    clicks.py, undo.py      what the workbench's buttons write
    typed.py, saved.py      reading and writing cells' text and outputs
    reading.py, gaps.py     a saved notebook, and where a tree may not be what its cells say
"""
