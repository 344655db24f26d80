"""Secrets are named by the environment variable that holds them, and never repeated."""

import os
import re
from urllib.parse import urlsplit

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


def masked(text: str, key: str) -> str:
    """`text` without the key, which a server may quote back, inside JSON or not."""
    for spelling in (key, key.replace("/", "\\/")) if key else ():
        text = text.replace(spelling, "[key]")
    return text


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


def past_proxies(url: str) -> dict[str, None]:
    """httpx `mounts` that keep what is meant for this machine from going to `http_proxy`."""
    return {f"all://{urlsplit(url).netloc.rpartition('@')[2]}": None} if is_loopback(url) else {}
