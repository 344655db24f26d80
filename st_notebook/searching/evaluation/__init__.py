"""Runs several solvers on many problems, and compares them. `evaluate` itself is in `notebook/`.

running.py       which trials to run, where, and what came of each
trials.py        one trial, as a worker runs it
folder.py        finished trials on disk, and which of them still count
fingerprints.py  whether a solver is the same as before
version_1.py     finds the trials of the first file format
table.py         the records, and each solver's rate with its interval
report.py        the same as HTML, with a plot
"""
