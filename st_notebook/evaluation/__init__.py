"""Runs several solvers on many problems, and compares them.

running.py    `evaluate`: which trials to run, where, and what came of each
trials.py     one trial, as a worker runs it and a folder keeps it
table.py      the records, and each solver's rate with its interval
report.py     the same as HTML, with a plot
"""
