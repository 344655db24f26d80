"""Every export, by extension."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from ..engine.errors import ThinkError, quoted
from ..engine.events import Evidence
from ..engine.likeness import digest
from ..engine.text import summary
from ..render import diagrams, poster
from ..render.exhibits import png_of
from ..render.view import whole_view
from . import session_json
from .calls import to_calls
from .disk import explained, write_atomically
from .ipynb import to_notebook
from .overwriting import loss_by_replacing, sealed
from .page import to_page
from .record import Address, to_record
from .session_json import Document

_DOCUMENTS: dict[str, Callable[[Document], str]] = {
    ".json": session_json.dumps,
    ".html": to_page,
    ".ipynb": to_notebook,
    ".jsonl": to_calls,
}
EXTENSIONS = (".json", ".md", ".html", ".ipynb", ".jsonl", ".svg", ".png", ".dot", ".mmd")
_OUR_PICTURE = re.compile(r"figure-[0-9a-f]{12}\.png")


def _inline(image: Evidence) -> str:
    return f"data:image/png;base64,{image.text}"


def rendered(document: Document, extension: str, address: Address = _inline) -> tuple[bytes, str]:
    """The file's content, and a notice if it leaves something out."""
    tree, notice = document.log.tree, ""
    if extension in (".svg", ".png"):
        view, notice = poster.view_for(tree)
        draw = poster.to_svg if extension == ".svg" else diagrams.to_png
        content = draw(view, summary(document.heading, 120), notice)
    elif extension == ".dot":
        view = whole_view(tree)
        content, notice = str(diagrams.to_digraph(view).source), diagrams.fold_notice(view)
    elif extension == ".mmd":
        view = diagrams.mermaid_view(tree)
        content, notice = diagrams.to_mermaid(view), diagrams.fold_notice(view)
    elif extension == ".md":
        content = sealed(to_record(document, address))
    elif extension in _DOCUMENTS:
        content = _DOCUMENTS[extension](document)
    else:
        what = f"{quoted(extension)} is not a format" if extension else "The name has no extension"
        raise ThinkError(f"{what}. End it with one of {', '.join(EXTENSIONS)}.")
    return content.encode(errors="replace") if isinstance(content, str) else content, notice


def export(document: Document, path: Path, insist: str | None = None) -> str:
    """With `insist`, which says how to override it, replacing somebody's work is refused."""
    folder, extension = path.parent / f"{path.stem}_files", path.suffix.lower()
    pictures: dict[Path, bytes] = {}

    def beside(image: Evidence) -> str:
        file = folder / f"figure-{digest(image.text)}.png"
        pictures[file] = png_of(image)
        return quote(f"{folder.name}/{file.name}")

    content, notice = rendered(document, extension, beside)
    if insist and (loss := loss_by_replacing(path, content, not document.log.tree.thoughts)):
        raise ThinkError(f"{loss} To replace it all the same, add {insist}.")
    for file, png in pictures.items():
        with explained("write", file):
            folder.mkdir(exist_ok=True)
        write_atomically(file, png)
    write_atomically(path, content)
    for file in folder.glob("*.png") if extension == ".md" else ():
        if _OUR_PICTURE.fullmatch(file.name) and file not in pictures:  # it was edited out
            with explained("write", file):
                file.unlink()
    return notice or f"Its figures are in {folder.name}." * bool(pictures)
