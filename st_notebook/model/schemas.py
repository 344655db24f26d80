"""The forms that a function fills in. Importing this imports pydantic.

People's functions read these titles and fields, so they stay as they are. The schemas keep to
OpenAI's strict mode: every field is required, and no other is allowed. Reading is more forgiving.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, create_model
from pydantic.json_schema import GenerateJsonSchema

from ..engine.errors import MAX_PROPOSALS, MAX_TEXT
from ..engine.grammar.confidence import read_confidence
from ..engine.text import mended
from .spec import RequestSpec

_CONFIG = ConfigDict(json_schema_extra={"additionalProperties": False})


class Untitled(GenerateJsonSchema):
    """Only a form has a title."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or len(value) > MAX_TEXT:
        raise ValueError("needed plain text")
    return mended(value.strip())


def _confidence(value: Any) -> float:
    try:
        return read_confidence(value)
    except (ValueError, TypeError, OverflowError):
        raise ValueError("was not a number from 0 to 1") from None


def _items(value: object) -> list[object]:
    if not isinstance(items := [value] if isinstance(value, str) else value, list):
        raise ValueError("was not a list")
    return [item for item in items[:MAX_PROPOSALS] if item != ""]


Text = Annotated[str, BeforeValidator(_text)]
Confidence = Annotated[float, Field(ge=0, le=1), BeforeValidator(_confidence)]


def _one_of(choices: Sequence[str]) -> Any:
    """A `Literal` of one would lose its `enum`, which functions read."""

    def chosen(value: object) -> str:
        if (word := str(value).strip().lower()) not in choices:
            raise ValueError(f"was not one of {', '.join(choices[:20])}")
        return word

    schema = WithJsonSchema({"type": "string", "enum": list(choices)})
    return Annotated[str, BeforeValidator(chosen), schema]


def _several(item: Any, count: int) -> Any:
    wished = Field(json_schema_extra={"minItems": count, "maxItems": count})
    return Annotated[list[item], BeforeValidator(_items), wished]


def _form(title: str, **fields: Any) -> type[BaseModel]:
    return create_model(title, __config__=_CONFIG, **fields)


@lru_cache(maxsize=64)
def form_for(spec: RequestSpec) -> type[BaseModel]:
    if spec.wants_options:
        return _form("proposals", thought=Text, proposals=_several(Text, spec.count))
    if spec.kind == "choice":
        refs = _one_of([ref for ref, _, _ in spec.options])
        return _form("choice", reason=Text, picks=_several(refs, spec.count))
    if spec.kind == "step":
        modes, about = _one_of(spec.modes), _one_of(spec.about)
        return _form("step", mode=modes, thought=Text, about=about, confidence=Confidence)
    if spec.kind in ("conclusion", "vote", "findings"):
        return _form("conclusion", thought=Text, confidence=Confidence)
    return _form("thought", thought=Text)
