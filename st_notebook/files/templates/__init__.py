"""Whole pages. Whatever a template is given is escaped, unless it is `Markup` that we made."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from ...engine.text import plural, printable, summary
from ...render.details import markdown
from ...render.excerpt import excerpt_html

if TYPE_CHECKING:
    from jinja2 import Environment


def filled(name: str, **values: Any) -> str:
    return _environment().get_template(name).render(values)


def trusted(**makers: Callable[..., str]) -> dict[str, Callable[..., Markup]]:
    """For the parts that pages share with the workbench. These functions escape what they take."""

    def marked(make: Callable[..., str]) -> Callable[..., Markup]:
        return lambda *given, **named: Markup(make(*given, **named))

    return {name: marked(make) for name, make in makers.items()}


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    made = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    made.filters |= {
        "line": lambda text, length=None: Markup(excerpt_html(text, length)),
        "markdown": lambda text: Markup(markdown(text)),
        "plural": plural,
        "summary": summary,
    }
    return made
