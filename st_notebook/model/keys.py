"""Secrets are named by the environment variable that holds them, and never repeated."""

import os
import re
from itertools import filterfalse
from urllib.parse import urlsplit

from ..engine.errors import ThinkError

_SECRET = re.compile("(KEY|TOKEN|SECRET|PASSWORD)$")
_PLACEHOLDER = re.compile(r"[A-Za-z]{,7}|[\d.]{,7}|.{,3}")  # such as EMPTY, true or 1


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


def secrets_in_environment(*known: str) -> tuple[str, ...]:
    """The keys that text must not show, longest first."""
    named = (os.environ[name] for name in list(os.environ) if _SECRET.search(name))
    keys = {key.strip() for key in (*known, *named)}
    return tuple(sorted(filterfalse(_PLACEHOLDER.fullmatch, keys), key=len, reverse=True))


def masked(text: str, *keys: str) -> str:
    """`text` without the keys, which a server may quote back, inside JSON or not."""
    for key in filter(None, keys):
        text = text.replace(key, "[key]").replace(key.replace("/", "\\/"), "[key]")
    return text


def masked_so_far(text: str, *keys: str) -> str:
    """For text that is still arriving. It holds back an ending that may become a key."""
    text = masked(text, *keys)
    starts = (size for key in keys for size in range(4, len(key)) if text.endswith(key[:size]))
    return text[: len(text) - max(starts, default=0)]


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


def past_proxies(url: str) -> dict[str, None]:
    """httpx `mounts` that keep what is meant for this machine from going to `http_proxy`."""
    return {f"all://{urlsplit(url).netloc.rpartition('@')[2]}": None} if is_loopback(url) else {}
