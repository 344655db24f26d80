"""Runs a notebook's code again on other roads, away from its kernel.

Three kinds of process take part. The caller decides which roads it wants. A *supervisor* starts
*workers* that run the cells, has them fork where they read a pick, and clears up however it ends.

    job.py                      what is to be run
    wants.py, rounds.py         which roads: your own first, and then the others
    running.py, spreading.py    the caller's side: one supervisor, or one in each of many tasks
    gathering.py, api.py        from ended roads to a result, and `what_if`
    supervisor.py, scheduler.py, processes.py
    worker.py, forking.py       a worker's side. `notebook/road.py` is its program
    trying.py, sealed.py        a model's test: the caller's side, and its worker's program
    verifying.py                tries a fork that a review proposes
    confining/                  what keeps a road from the user's files, and from the network
"""
