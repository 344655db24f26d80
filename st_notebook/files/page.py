"""One HTML file to browse a session in. It has no script, and makes no request."""

from ..engine.records import nodes_of
from ..engine.text import summary
from ..render.details import details, plain
from ..render.diagrams import fold_notice
from ..render.gist import gist_html
from ..render.svg import adaptive_styles, draw_for_a_file
from ..render.view import whole_view
from .session_json import Document

_STYLE = """
:root{color-scheme:light dark;font:15px/1.5 system-ui,sans-serif}
body{margin:0;display:grid;grid-template:auto 1fr/minmax(0,3fr) minmax(18rem,2fr);height:100vh}
header{grid-column:1/-1;padding:.8rem 1.2rem;border-bottom:1px solid #8884}
h1{font-size:1.2rem;margin:0}header p{margin:.1rem 0}header a{color:inherit}
header small{opacity:.75}
nav,main{overflow:auto;padding:1.2rem}
nav svg{display:block;margin:auto;max-width:100%;height:auto}
nav a:hover rect,nav a:focus rect{stroke-width:3}main{border-left:1px solid #8884}
section{padding:.1rem 1rem;margin-bottom:.6rem;border:1px solid #8884;border-radius:10px;
overflow-wrap:anywhere;scroll-margin:1rem}section.proposal{margin-left:1.5rem}
section:target{border-color:#3b76d6;box-shadow:0 0 0 2px #3b76d6}
p{margin:.5rem 0}pre{white-space:pre-wrap}.stn-facts{font-size:.85rem}.stn-facts span{opacity:.75}
.stn-section{margin:.6rem 0;padding-left:.7rem;border-left:3px solid #8886;font-size:.9rem}
math[display=block]{margin:.5rem 0;overflow-x:auto;padding:2px}
table{display:block;overflow-x:auto;overflow-wrap:normal}td,th{padding:.1rem .5rem}
.stn-warn{border-color:#cf8e0a}
@media(max-width:800px){body{display:block;height:auto}nav{max-height:60vh}}
"""


def to_page(document: Document) -> str:
    tree = document.log.tree
    view = whole_view(tree)
    title = plain(document.title or (summary(tree.root.text) if tree.root else "Untitled"))
    drawing = draw_for_a_file(view, linked=True)
    answer = ""
    if tree.finished and (last := tree.newest):
        answer = f'<p><a href="#n{last.ref}">Conclusion</a>: {gist_html(last.text, 240)}</p>'
    sections = "\n".join(
        f'<section id="n{node.ref}" class="{type(node).__name__.lower()}">{details(node)}</section>'
        for node in nodes_of(tree)
    )
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{_STYLE}{adaptive_styles()}nav svg{{min-width:{drawing.width * 0.8:.0f}px}}</style>
<header><h1>{title}</h1>{answer}
<small>Click a node to read it. {fold_notice(view)}</small></header>
<nav aria-label="Thought tree">{drawing.markup()}</nav>
<main tabindex="0">
{sections}
</main>
</html>
"""
