"""Secrets are named by the environment variable that holds them, and never repeated."""

import os
import re
from itertools import filterfalse
from urllib.parse import urlsplit

from ..engine.errors import ThinkError

_SECRET = re.compile("(KEY|TOKEN|SECRET|PASSWORD)$")
_PLACEHOLDER = re.compile(r"[A-Za-z]{,7}|[\d.]{,7}|.{,3}")  # such as EMPTY, true or 1
BLANK = "[key]"
_NAME = (
    r"(?:\w*(?:secret|passw(?:or)?d|passphrase|credential)\w*"
    r"|(?:\w*[_-])?(?:pwd|pw|pass|token|auth|authorization|sig|signature)"
    r"|(?-i:KEY)|(?!(?:sort|group|join|merge|primary|foreign|partition|index|cache|row)_)\w+[_-]key"
    r"|\w*(?:api|access|private|account|license|app|client|subscription)[_-]?(?:key|token)\w*)"
)
_STRING = r"""(?P<quote>\"\"\"|\'\'\'|["'])(?P<it>(?:\\.|(?!(?P=quote)).){1,4000})(?P=quote)"""
_LOOKS_SECRET = [  # each has it in the group "it"
    re.compile(pattern, re.I | re.S)
    for pattern in (
        r"(?P<it>-----BEGIN [A-Z ]*PRIVATE KEY-----.{,20000}?-----END [A-Z ]*-----)",
        rf"""\b{_NAME}["']?\]?(?: *: *str)? *[=:] *[rbfu]{{,2}}{_STRING}""",
        rf"""\(["']{_NAME}["'], *{_STRING}""",
        r"""\b(?:password|pwd)=(?P<it>[^\s"'&;{,)]+)(?=[^\n"']*["'])""",
        rf"""\bauth *= *\(\s*["'][^"']*["'], *{_STRING}""",
        rf"""(?:[?&;"']|%(?:set_)?env +|export +|--|# *)(?:{_NAME}|key)(?:=|(?<=word) |: )"""
        r"""(?P<it>[^\s"'&;{]+)""",
        rf"""(?m:^[ \t!-]*{_NAME}(?:=|: +)(?!(?:str|bytes|int|None)\b)"""
        rf"""(?P<it>[^\s"'(\[{{,]+)(?=\s|$))""",
        rf"""--{_NAME} +(?P<it>[^\s"'{{$-]\S*)""",
        r"""://[^\s/:@"']*:(?P<it>[^\s/"']+)@""",
        r"\b(?:Bearer|Basic) +(?P<it>[\w.+/=-]*\d[\w.+/=-]*)",
        r"\b(?P<it>(?:[sprg]s?k[-_]|gh[pousr]_|github_pat_|glpat-|hf_|xox.-|AIza|eyJ)[\w.-]{16,})",
        r"(?-i:\b(?P<it>A[KS]IA[A-Z0-9]{16}))",
        r"(?P<it>\b(?=[a-z]*\d[a-z\d]*[a-z]\d)[a-z\d+]{24,}={,2})",
    )
]


# On a line that sets a secret or signs in, any string may be it, but for a variable's name.
_ABOUT_A_SECRET = re.compile(
    rf"^(?:[\w ,.*]{{,200}}\b{_NAME}\b[\w ,.:]{{,200}}=(?!=)"
    rf"|.{{,200}}(?:secret\w*|auth|login)\().*",
    re.I | re.M,
)
_NO_VARIABLE = re.compile(r"""(["'])(?![A-Z_]+\1)(?:\\.|(?!\1).)+\1|["'][A-Z_]*["']""")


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
        text = text.replace(key, BLANK).replace(key.replace("/", "\\/"), BLANK)
    return text


def blanked(code: str) -> str:
    """Without what looks like a key or a password, by its name or by its shape."""

    def blank(found: re.Match[str]) -> str:
        start, end = (at - found.start() for at in found.span("it"))
        return found[0][:start] + BLANK + found[0][end:]

    def blank_strings(line: re.Match[str]) -> str:
        return _NO_VARIABLE.sub(lambda its: its[1] + BLANK + its[1] if its[1] else its[0], line[0])

    for pattern in _LOOKS_SECRET:
        code = pattern.sub(blank, code)
    return masked(_ABOUT_A_SECRET.sub(blank_strings, code), *secrets_in_environment())


def is_secret(name: str, value: str) -> bool:
    """Of an environment variable."""
    is_named = re.search(rf"(?i)KEY|TOKEN|^{_NAME}$", name)
    return bool(is_named) or (
        not os.path.exists(value.split(os.pathsep)[0]) and blanked(value) != value
    )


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
