"""Remembers what cells don't hold, and applies it again when the cells are run afresh.

A question's clicks are applied as soon as its cell runs. Cells that were written before a click
would then land in the wrong place, so a late click pins those on its line, and the next one too.
Only a live event overwrites an answer, which is why a partial run forgets nothing.
"""

from .recall import Memory

__all__ = ["Memory"]
