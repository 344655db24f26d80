"""From a model's name to pydantic-ai's model of it, with its address and its key."""

import inspect
import os
import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from ..engine.errors import ThinkError, missing_extra, nearest, quoted
from ..files.keys import read_key
from .window import Window

if TYPE_CHECKING:
    from pydantic_ai.models import Model

_BEST_KNOWN = ("ollama", "openai", "anthropic", "google", "azure", "openrouter")
# Plain "openai" is its Responses API, which few of the servers behind OPENAI_BASE_URL have.
_KINDS = {"openai": "openai-chat", "gemini": "google"}
_STREAMS: Any = {
    # Otherwise a connection that closes in mid-sentence looks like the end of the answer.
    "openai_chat_streaming_requires_finish_reason": True,
    # Usage comes once, or as running totals. Either way the last figure counts.
    "openai_chat_streaming_repeats_usage_totals": True,
}
_OLDER_CAP: Any = {"openai_chat_supports_max_completion_tokens": False}  # Ollama ignores the newer


class Connection(NamedTuple):
    model: "Model"
    window: Window | None = None


@dataclass(frozen=True, slots=True)
class Address:
    """A model at a provider, or else at a URL."""

    name: str
    provider: str = ""
    url: str = ""
    key_env: str | None = None

    def sibling(self, name: str) -> "Address":
        """Another model: here, unless both names start with a provider."""
        prefix, slash, _ = name.partition("/")
        if not (self.provider and slash and _provider_class(prefix)):
            return replace(self, name=name)
        return address_of(name, None, self.key_env if prefix == self.provider else None)


def address_of(name: str, url: str | None, key_env: str | None) -> Address:
    if name and url is not None:
        return Address(name, url=_checked_url(url), key_env=key_env)
    provider, _, rest = name.partition("/")
    if rest and _provider_class(provider):
        return Address(rest, provider, key_env=key_env)
    start, *others = re.split("[/:]", name, maxsplit=1)
    if others and (near := nearest(start, _BEST_KNOWN, cutoff=0.75)):
        raise ThinkError(f"{quoted(name)} names no provider. Did you mean {near}/{others[0]}?")
    raise ThinkError(
        f"Name a model as PROVIDER/NAME ({', '.join(_BEST_KNOWN)} and others), "
        "or as NAME --url URL."
    )


def _provider_class(provider: str) -> Any:
    """None if there is no such provider."""
    try:
        from pydantic_ai.providers import infer_provider_class
    except ImportError:
        raise missing_extra("A provider's model", "model") from None
    try:
        return infer_provider_class(_KINDS.get(provider, provider))
    except ValueError:
        return None
    except ImportError as error:
        line = re.search("pip install [^`]+", str(error))
        advice = f"Run: {line[0]}" if line else str(error)
        raise ThinkError(f"{provider} needs a package that is not installed. {advice}") from None


def connect(address: Address) -> Connection:
    """Reads the key, and any other variable, as they now stand. It makes no request."""
    _provider_class("openai")  # says so, if the extra is missing
    kind = _KINDS.get(address.provider, address.provider)
    from pydantic_ai.exceptions import UserError
    from pydantic_ai.models import infer_model
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    from .transport import Client

    client = Client(is_for_openai=kind.startswith("openai"))
    given: dict[str, Any] = {"http_client": client}
    if key := read_key(address.key_env, "--key-env"):
        given["api_key"] = key
    if kind == "ollama":
        given["base_url"] = _ollama_url()
    try:
        if address.url:
            provider = OpenAICompatibleProvider("server", base_url=address.url, **given)
            model: Model = OpenAIChatModel(address.name, provider=provider)
        else:
            making = _provider_class(address.provider)
            takes = inspect.signature(making).parameters
            if key and "api_key" not in takes:
                raise ThinkError(f"{address.provider} takes no --key-env. Use its own variables.")
            provider = making(**{name: given[name] for name in given.keys() & takes.keys()})
            model = infer_model(f"{kind}:{address.name}", lambda _: provider)
    except UserError as error:
        raise ThinkError(_without_python_advice(str(error))) from None
    client.key = key_of(model)
    if not isinstance(model, OpenAIChatModel):
        return Connection(model)
    profile = _STREAMS | (_OLDER_CAP if address.url else {})
    is_ollama = None if address.url else kind == "ollama"
    window = Window(client, model.base_url, address.name, is_ollama)
    return Connection(type(model)(address.name, provider=provider, profile=profile), window)


def key_of(model: "Model") -> str:
    key = getattr(getattr(model.provider, "client", None), "api_key", None)
    return key if isinstance(key, str) else ""


def _without_python_advice(message: str) -> str:
    first = message.partition("\n")[0]
    return re.sub(r" or pass (it|them) via `[^`]*`|(?<=\.) .*", "", first).replace("`", "")


def _ollama_url() -> str:
    """OLLAMA_HOST as Ollama reads it: the scheme, the host and the port may each be left out."""
    host = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/")
    if not host and (url := os.environ.get("OLLAMA_BASE_URL")):
        return _checked_url(url)
    if "://" not in host:
        name, _, port = host.rpartition(":") if re.search(r":\d+$", host) else (host, "", "11434")
        host = f"http://{name or 'localhost'}:{port}"
    return _checked_url(host.replace("//0.0.0.0", "//localhost").removesuffix("/v1") + "/v1")


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not (valid and url.isprintable()):
        raise ThinkError("The address must be a URL, as in http://localhost:8080/v1.")
    if "@" in parts.netloc or parts.query:
        raise ThinkError("An address holds no password or query. Name a key with --key-env VAR.")
    return url.rstrip("/").removesuffix("/chat/completions")
