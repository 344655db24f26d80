"""The `st-notebook` command."""

from .main import main

__all__ = ["main"]
