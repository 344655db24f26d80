"""The tree as an image that survives in a saved notebook, trusted or not."""

from base64 import b64encode

from ..engine.text import summary
from .details import plain
from .svg import draw
from .view import View


def picture(view: View) -> str:
    """An `img`, since Jupyter strips inline SVG from a notebook that is not trusted."""
    drawing = draw(view)
    data = b64encode(drawing.standalone().encode()).decode()
    focus = view.focus
    about = f"Thought tree around {focus.ref}: {summary(focus.text)}" if focus else "An empty tree"
    return (
        f'<img alt="{plain(about)}" width="{drawing.width}" style="max-width:100%;height:auto" '
        f'src="data:image/svg+xml;base64,{data}">'
    )
