"""The live view of a session. It knows nothing of IPython, so any host can show it."""
