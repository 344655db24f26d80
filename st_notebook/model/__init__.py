"""A connected model builds the tree. Only a provider's model, once named, imports pydantic-ai.

settings.py                     `Model`: who is asked, and how
situation.py, spec.py           what the model is shown, and what is wanted of it
prose.py, forms.py, schemas.py  how that is asked and read: Markdown, or a function's JSON
asking.py, exchange.py          asking until the answer can be used; one request, live
backend.py, chat.py             a function or a provider's stream
looping.py, window.py           a reply that repeats itself; a request that must fit
providers.py, transport.py      from a name to an address and its key
work.py, run.py                 where an answer goes, and the loop over all of this
reviewing.py                    a review of code, which is in no run

What to ask next, and the events that an answer comes to, are in `engine/runs/`.
"""

from .run import Run
from .settings import Model

__all__ = ["Model", "Run"]
