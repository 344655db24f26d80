"""The Python API: `Session`, with its scores, claims and evidence."""
