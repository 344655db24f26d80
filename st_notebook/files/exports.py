"""Every export, by extension."""

import json
import subprocess
import sys
from base64 import b64encode
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from ..engine.errors import ThinkError, quoted
from ..engine.events import Evidence
from ..engine.identity import digest
from ..engine.text import summary
from ..render import diagrams, poster
from ..render.exhibits import png_of
from ..render.view import whole_view
from . import session_json, stamps
from .account import gap_lines
from .calls import to_calls
from .disk import explained, read_whole, write_atomically
from .ipynb import to_notebook
from .record import Address, to_record
from .session_json import Document

_DOCUMENTS: dict[str, Callable[[Document], str]] = {
    ".ipynb": to_notebook,
    ".jsonl": to_calls,
}
EXTENSIONS = (".json", ".md", ".html", ".ipynb", ".jsonl", ".svg", ".png", ".dot", ".mmd")


def _inline(image: Evidence) -> str:
    return f"data:image/png;base64,{image.text}"


def draw_png(source: str, loose: list[diagrams.Edge]) -> bytes:
    """In a process of its own, so that Ctrl-C stops the work."""
    program = [sys.executable, "-P", str(Path(__file__).with_name("graphviz_png.py"))]
    done = subprocess.run(program, input=json.dumps([source, loose]).encode(), capture_output=True)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        why = summary(said, 160) or f"status {done.returncode}"
        raise ThinkError(f"Graphviz could not draw the PNG ({why}). Export to .svg instead.")
    return done.stdout


def _content(
    document: Document, extension: str, address: Address, history: bool = False, code: bool = False
) -> tuple[bytes, str]:
    """With a notice, if it leaves something out."""
    tree, notice, warning = document.log.tree, "", gap_lines(document.gaps)
    content: str | bytes
    if history and extension != ".json":
        raise ThinkError("Only session JSON holds a history. End the name with .json.")
    if code and extension != ".html":
        raise ThinkError("Only the HTML record holds the code. End the name with .html.")
    if code and not document.code:
        raise ThinkError("This session has no code cells. Export it from its notebook.")
    if extension in (".svg", ".png"):
        view, notice = poster.view_for(tree)
        view, title = view.warned(warning), summary(document.heading, 120)
        if extension == ".svg":
            content = poster.to_svg(view, title, notice)
        else:
            content = draw_png(*diagrams.dot_for_png(view, title, notice))
    elif extension == ".dot":
        view = whole_view(tree).warned(warning)
        content, notice = str(diagrams.to_digraph(view).source), diagrams.fold_notice(view)
    elif extension == ".mmd":
        view = diagrams.mermaid_view(tree, warning)
        content, notice = diagrams.to_mermaid(view), diagrams.fold_notice(view)
    elif extension == ".md":
        content = to_record(document, address)
    elif extension == ".html":
        from .page import changed_code, to_page  # which is slow to import

        gaps = changed_code(document) if code else ()
        content = to_page(replace(document, gaps=document.gaps + gaps), code)
        notice = "".join(f"{gap.message} The page says so. Run all cells." for gap in gaps)
    elif extension == ".json":
        content = session_json.dumps(document, history=history)
    elif extension in _DOCUMENTS:
        content = _DOCUMENTS[extension](document)
    else:
        what = f"{quoted(extension)} is not a format" if extension else "The name has no extension"
        raise ThinkError(f"{what}. End it with one of {', '.join(EXTENSIONS)}.")
    return content.encode(errors="replace") if isinstance(content, str) else content, notice


def _source(document: Document) -> stamps.Source:
    root = document.log.tree.root
    return stamps.Source.of(document.notebook, (document.title or root.text) if root else "")


def rendered(document: Document, extension: str) -> bytes:
    """A file that stands alone, as a download must."""
    content, _ = _content(document, extension, _inline)
    return stamps.stamped(content, extension, _source(document))


def export(
    document: Document,
    path: Path,
    insist: str | None = None,
    history: bool = False,
    code: bool = False,
) -> str:
    """With `insist`, which says how to override it, replacing somebody's work is refused."""
    folder, extension = path.parent / f"{path.stem}_files", path.suffix.lower()
    pictures: dict[Path, bytes] = {}

    def beside(image: Evidence) -> str:
        file = folder / _name_of(png := png_of(image))
        pictures[file] = png
        return quote(f"{folder.name}/{file.name}")

    content, notice = _content(document, extension, beside, history, code)
    if insist:
        stamps.guard(path, content, _source(document), insist)
        for file, png in pictures.items():
            if file.is_file() and read_whole(file) != png:
                raise ThinkError(
                    f"{file} has been worked on. To replace it, add {insist}.", "would-replace"
                )
    for file, png in pictures.items():
        with explained("write", path):
            folder.mkdir(exist_ok=True)
        write_atomically(file, png)
    stamps.write(path, content, _source(document))
    for file in folder.glob("figure-*.png") if extension == ".md" else ():
        if file not in pictures and file.name == _name_of(read_whole(file)):  # it was edited out
            with explained("write", file):
                file.unlink()
    return notice or (f"Its figures are in {folder.name}." if pictures else "")


def _name_of(png: bytes) -> str:
    """After its content, so one that has another name has been edited."""
    return f"figure-{digest(b64encode(png).decode())}.png"
