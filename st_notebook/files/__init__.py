"""Sessions as files: the JSON format, the views exported from it, and other programs' logs."""
