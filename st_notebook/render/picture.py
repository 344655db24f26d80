"""The tree as an image that survives in a saved notebook, trusted or not."""

from base64 import b64encode
from collections.abc import Iterable
from itertools import chain

from ..engine.text import summary
from .details import plain
from .svg import draw
from .view import View

_READABLE_WIDTH = 1150  # a notebook's column shrinks anything wider until its text is too small


def picture(view: View, closer: Iterable[View] = ()) -> str:
    """An `img`, since Jupyter strips inline SVG from a notebook that is not trusted.

    If `view` is too wide to read, it is the first of `closer` that is not.
    """
    for candidate in chain([view], closer):
        if (drawing := draw(candidate)).width <= _READABLE_WIDTH:
            break
    data = b64encode(drawing.standalone().encode()).decode()
    focus = view.focus
    about = f"Thought tree around {focus.ref}: {summary(focus.text)}" if focus else "An empty tree"
    return (
        f'<img alt="{plain(about)}" width="{drawing.width}" style="max-width:100%;height:auto" '
        f'src="data:image/svg+xml;base64,{data}">'
    )
