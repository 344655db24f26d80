"""A failed request in one line, with the provider's own words."""

import re
from collections.abc import Sequence
from html import unescape

from ..engine.text import summary
from ..files.keys import masked

NO_STATUS = 499  # stands for an error that came with status 200, and named no other
_ADVICE = {
    401: "Check the key; --key-env names the variable that holds it.",
    403: "Check what the key may do.",
    404: "Check the model's name, and the address, which usually ends in /v1.",
    429: "Wait a little, or check your quota.",
}


def may_pass(error: Exception) -> bool:
    """Whether the same request may work in a moment."""
    from pydantic_ai import exceptions as kinds

    if isinstance(error, kinds.ModelQuotaExceededError) or _is_unreachable(error):
        return False
    status = getattr(error, "status_code", 0)
    passing = (kinds.ModelConnectionError, kinds.ModelEmptyResponseError, ConnectionError)
    return status in (408, 429) or status >= 500 or isinstance(error, passing)


def is_outage(error: Exception) -> bool:
    """Whether any other request would have failed too."""
    from pydantic_ai.exceptions import ModelQuotaExceededError

    is_closed = isinstance(error, ModelQuotaExceededError) or _is_unreachable(error)
    return is_closed or may_pass(error) or getattr(error, "status_code", 0) in (401, 402, 403, 404)


def described(error: Exception, who: str, secrets: Sequence[str]) -> str:
    from pydantic_ai.exceptions import ModelConnectionError

    if _is_unreachable(error):
        return f"Can't reach {who.rpartition(' at ')[2]}. Is the server running?"
    if isinstance(error, ModelConnectionError | ConnectionError):
        return f"{who} broke off before the end of its answer."
    status = getattr(error, "status_code", None)
    body = getattr(error, "body", None) or ("" if status else str(error) or repr(error))
    said = summary(masked(_words(body), *secrets), 240)
    start = f"{who} answered {status}" if status not in (None, NO_STATUS) else f"{who} failed"
    return f"{start}{f': “{said}”' if said else '.'} {_ADVICE.get(status or 0, '')}".rstrip()


def _is_unreachable(error: Exception) -> bool:
    return getattr(error, "phase", None) == "connect"


def _words(body: object) -> str:
    """The message in an error's body, however deep. Of a web page, its title."""
    if isinstance(body, dict):
        inner = next((body[key] for key in ("error", "message", "detail") if body.get(key)), None)
        return str(body) if inner is None else _words(inner)
    text = str(body)[:20_000]
    if not text.lstrip().startswith("<"):
        return text
    title = re.search("<(?:title|h1)[^<>]*>([^<]+)", text, re.I)
    return unescape(title[1]) if title else "a web page"
