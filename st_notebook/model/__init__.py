"""A connected model builds the tree. Only an endpoint in use imports `openai`."""

from .run import Run
from .settings import Model

__all__ = ["Model", "Run"]
