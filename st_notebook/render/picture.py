"""The tree as an image that survives in a saved notebook, trusted or not."""

from base64 import b64encode
from collections.abc import Iterable
from itertools import chain

from ..engine.text import summary
from .prose import plain
from .svg import Sketch
from .view import View

_READABLE_WIDTH = 1150  # a notebook's column shrinks anything wider until its text is too small


def picture(view: View, closer: Iterable[View] = (), tallest: int = 0) -> str:
    """An `img`, since Jupyter strips inline SVG from a notebook that is not trusted.

    If `view` is too wide to read, or too tall, it is the first of `closer` that is not.
    """
    for candidate in chain([view], closer):
        drawing = Sketch(candidate).draw()
        if drawing.width <= _READABLE_WIDTH and (drawing.height <= tallest or not tallest):
            break
    data = b64encode(drawing.standalone().encode()).decode()
    focus = view.focus
    about = f"Thought tree around {focus.ref}: {summary(focus.text)}" if focus else "An empty tree"
    return (
        f'<img alt="{plain(about)}" width="{drawing.width}" style="max-width:100%;height:auto" '
        f'src="data:image/svg+xml;base64,{data}">'
    )
