"""Secrets are named by the environment variable that holds them, and never repeated."""

import os
import re

from .engine.errors import ThinkError


def read_key(variable: str | None, flag: str) -> str:
    if variable is None:
        return ""
    key = os.environ.get(variable, "").strip()
    if key and key.isascii() and key.isprintable():
        return key
    # What was given may be the key itself, so only what looks like a name is repeated.
    if re.fullmatch("[A-Z][A-Z0-9]{0,15}(_[A-Z0-9]{1,15})*", variable):
        raise ThinkError(f"The environment variable {variable} holds no key. Set it first.")
    raise ThinkError(f"{flag} takes the name of an environment variable that is set, not a key.")
