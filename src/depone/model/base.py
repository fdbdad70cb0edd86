"""The base of every value that Depone stores or prints."""

from collections.abc import Callable, Collection
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, model_serializer
from pydantic.alias_generators import to_camel

T = TypeVar("T")


class Value(BaseModel):
    """Immutable, snake_case in Python and camelCase in JSON."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        hide_input_in_errors=True,
        defer_build=True,
    )


class Sparse(Value):
    """A value whose JSON leaves out the fields that do not apply to it."""

    @model_serializer(mode="wrap")
    def _without_nulls(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in handler(self).items() if value is not None}


def reworded(value: T, change: Callable[[str], str], keep: Collection[str] = ()) -> T:
    """A copy with `change` applied to every text in it, except in the fields that `keep` names."""

    def visit(part: Any) -> Any:
        if isinstance(part, str):
            return change(part)
        if isinstance(part, BaseModel):
            return part.model_copy(
                update={name: visit(held) for name, held in part if name not in keep and not _is_choice(part, name)}
            )
        if isinstance(part, dict):
            return {key: held if key in keep else visit(held) for key, held in part.items()}
        return type(part)(map(visit, part)) if isinstance(part, tuple | list) else part

    return cast(T, visit(value))


def _is_choice(model: BaseModel, field: str) -> bool:
    kind = type(model).model_fields[field].annotation
    return any(get_origin(part) is Literal for part in (kind, *get_args(kind)))
