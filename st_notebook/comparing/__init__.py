"""Many sessions side by side, as a teacher's hand-ins are.

papers.py     the files, in folders and zips
hand_ins.py   reading them, and whose each is
credit.py     which part is the learner's own
results.py    each one's road, and the number that it gave
lineup.py     the same question across sessions, with who picked what
changes.py    what differs, where there are just two
facts.py      all that could differ
reports.py    as text, JSON and a spreadsheet
slides.py     as a page to project
"""
