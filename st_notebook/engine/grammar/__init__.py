"""What can be typed in a cell, and how we write it ourselves."""
