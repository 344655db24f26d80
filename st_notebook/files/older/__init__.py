"""The one importer of journals and saved steps in earlier formats. Nothing else knows of those.

answers_v1.py   release 0.1's first answers, as entries of its journal
journal.py      such entries as today's, and steps in a saved output likewise
"""
