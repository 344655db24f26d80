"""The notebook's code as it goes to a model, and the output that shows what went."""

from collections.abc import Sequence

from ..engine.errors import ThinkError
from ..files.keys import blanked
from ..page.statements import is_code
from ..render.review import sent_html
from ..whatif.job import Cell
from .host import in_notebook
from .output import say
from .outputs import Display

MOST_CODE = 100_000  # characters


def cells_to_send(cells: Sequence[Cell]) -> list[Cell]:
    own = [cell for cell in cells if is_code(cell.source)]
    if (size := sum(len(cell.source) for cell in own)) > MOST_CODE:
        raise ThinkError(
            f"The code above has {size:,} characters, and a model is sent up to {MOST_CODE:,}. "
            "Move this cell further up.",
            "limit",
        )
    if not own:
        raise ThinkError("There is no code above this cell to send.")
    return own


def code_to_send(cells: Sequence[Cell]) -> str:
    return "\n\n".join(blanked(cell.source).strip() for cell in cells_to_send(cells))


def show_what_is_sent(code: str) -> None:
    text = f"The code for the model:\n\n{code}\n"
    if in_notebook():
        Display({"text/plain": text, "text/html": sent_html(code)}).send()
    else:
        say(text)
