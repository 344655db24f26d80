"""An OpenAI-compatible endpoint. Its key goes to its own address, and nowhere else."""

import re
from typing import Any
from urllib.parse import urlsplit

from ..engine.errors import ThinkError, missing_extra
from ..engine.text import summary
from ..keys import masked, past_proxies, read_key
from .speaker import Messages, Reply, Schema, Speaker

_OPENAI = "https://api.openai.com/v1"
_PREFIXES = {"ollama": ("http://localhost:11434/v1", None), "openai": (_OPENAI, "OPENAI_API_KEY")}
_PLAIN_HEADERS = re.compile("host|accept(-encoding)?|connection|content-(type|length)|user-agent")
_ADVICE = {
    401: "Check the key; --key-env names the variable that holds it.",
    403: "Check what the key may do.",
    404: "Check the model's name, and the address, which usually ends in /v1.",
    429: "Wait a little, or check your quota.",
}


class Endpoint(Speaker):
    def __init__(self, name: str, url: str | None, key_env: str | None, timeout: float) -> None:
        try:
            import openai
        except ImportError:
            raise missing_extra("A model at an endpoint", "model") from None
        self._by_prefix, self._timeout = url is None, timeout
        prefix, _, rest = name.partition("/")
        if url is None and prefix in _PREFIXES:
            name, (url, usual_key) = rest, _PREFIXES[prefix]
            key_env = key_env or usual_key
        if not (name and url):
            raise ThinkError(
                "Name a model and its address: ollama/NAME, openai/NAME, or NAME --url URL."
            )
        self.name, self._url, self._key_env = name, _checked_url(url), key_env
        self._key = read_key(key_env, "--key-env")
        self._takes_schemas = True
        self._client = openai.OpenAI(
            base_url=self._url,
            api_key=self._key or "none",
            timeout=timeout,
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                mounts=past_proxies(self._url),
                event_hooks={"request": [self._vet]},
            ),
        )

    def __str__(self) -> str:
        return f"{self.name} at {self._url}"

    def sibling(self, name: str) -> "Endpoint":
        """Another model: here, unless its name has a prefix that stands for an address."""
        if self._by_prefix and (usual := _PREFIXES.get(name.partition("/")[0])):
            key_env = self._key_env if usual[0] == self._url else None
            return Endpoint(name, None, key_env, self._timeout)
        return Endpoint(name, self._url, self._key_env, self._timeout)

    def _vet(self, request: Any) -> None:
        """The SDK adds headers from OPENAI_* variables, which are meant for OpenAI alone."""
        if self._url != _OPENAI:
            for header in [name for name in request.headers if not _PLAIN_HEADERS.fullmatch(name)]:
                del request.headers[header]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def answer(self, messages: Messages, schema: Schema, room: int) -> Reply:
        import openai

        # Local servers take any key, and people give them words such as "ollama".
        secret = self._key if len(self._key) >= 8 else ""
        try:
            completion = self._complete(messages, schema, room)
            choice, usage = completion.choices[0], completion.usage
            counts = (usage.prompt_tokens, usage.completion_tokens) if usage else (None, None)
            return Reply(
                masked(choice.message.content or "", secret),
                choice.finish_reason == "length",
                counts if all(isinstance(count, int) for count in counts) else None,  # type: ignore[arg-type]
            )
        except openai.APITimeoutError:
            problem = f"{self} did not answer in time."
        except openai.APIConnectionError:
            problem = f"Can't reach {self._url}. Is the server running?"
        except openai.APIStatusError as error:
            said = error.body.get("message") if isinstance(error.body, dict) else error.body
            detail = f" ({summary(masked(str(said), self._key), 160)})" if said else ""
            advice = _ADVICE.get(error.status_code, "")
            problem = f"{self} answered {error.status_code}{detail}. {advice}".rstrip()
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):
            problem = (
                f"{self._url} doesn't answer as a chat-completions endpoint. Check the address."
            )
        raise ThinkError(problem)

    def _complete(self, messages: Messages, schema: Schema, room: int) -> Any:
        import openai

        limit = "max_completion_tokens" if self._url == _OPENAI else "max_tokens"
        request: dict[str, Any] = {"model": self.name, "messages": messages, limit: room}
        create = self._client.chat.completions.create
        if self._takes_schemas:
            wanted = {"name": schema["title"], "strict": True, "schema": schema}
            request_format: Any = {"type": "json_schema", "json_schema": wanted}
            try:
                return create(**request, response_format=request_format)
            except openai.APIStatusError as error:
                about_schema = re.search("response_format|schema|grammar", str(error), re.I)
                if error.status_code not in (400, 422) and not about_schema:
                    raise
        completion = create(**request)  # the prompt also says what shape to answer in
        self._takes_schemas = False
        return completion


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
