"""What the lessons import. None of it is part of the st_notebook package."""
