"""What outlives a kernel: the SQLite store and remembered answers."""
