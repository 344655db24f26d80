"""What a what-if found, as plain data, and what can be said of it."""
