"""Every export, by extension."""

from collections.abc import Callable
from pathlib import Path

from ..engine.errors import ThinkError, quoted
from ..engine.tree import Tree
from ..render import diagrams
from ..render.svg import Drawing, draw_for_a_file
from ..render.view import View, whole_view
from . import session_json
from .calls import to_calls
from .disk import write_atomically
from .ipynb import to_notebook
from .overwriting import loss_by_replacing, sealed
from .page import to_page
from .record import to_record
from .session_json import Document


def _svg(view: View) -> str:
    drawing = draw_for_a_file(view)
    if notice := diagrams.fold_notice(view):
        caption = f'<g class="passed"><text y="{drawing.height + 6}">{notice}</text></g>'
        size = (max(drawing.width, 500), drawing.height + 24)
        drawing = Drawing(drawing.body + caption, *size, drawing.anchor)
    return drawing.standalone()


_PICTURES: dict[str, Callable[[View], str | bytes]] = {
    ".svg": _svg,
    ".png": diagrams.to_png,
    ".dot": lambda view: str(diagrams.to_digraph(view).source),
    ".mmd": diagrams.to_mermaid,
}
_VIEWS: dict[str, Callable[[Tree], View]] = {".mmd": diagrams.mermaid_view}
_DOCUMENTS: dict[str, Callable[[Document], str]] = {
    ".json": session_json.dumps,
    ".md": lambda document: sealed(to_record(document)),
    ".html": to_page,
    ".ipynb": to_notebook,
    ".jsonl": to_calls,
}
EXTENSIONS = (*_DOCUMENTS, *_PICTURES)


def rendered(document: Document, extension: str) -> tuple[bytes, str]:
    """The file's content, and a notice if it leaves something out."""
    notice = ""
    if extension in _PICTURES:
        view = _VIEWS.get(extension, whole_view)(document.log.tree)
        content, notice = _PICTURES[extension](view), diagrams.fold_notice(view)
    elif extension in _DOCUMENTS:
        content = _DOCUMENTS[extension](document)
    else:
        what = f"{quoted(extension)} is not a format" if extension else "The name has no extension"
        raise ThinkError(f"{what}. End it with one of {', '.join(EXTENSIONS)}.")
    return content.encode(errors="replace") if isinstance(content, str) else content, notice


def export(document: Document, path: Path, insist: str | None = None) -> str:
    """With `insist`, which says how to override it, replacing somebody's work is refused."""
    content, notice = rendered(document, path.suffix.lower())
    if insist and (loss := loss_by_replacing(path, content, not document.log.tree.thoughts)):
        raise ThinkError(f"{loss} To replace it all the same, add {insist}.")
    write_atomically(path, content)
    return notice
