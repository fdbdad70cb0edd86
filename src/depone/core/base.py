"""The base of every value that Depone stores or prints."""

from collections.abc import Callable, Collection
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin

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


def _never_null(schema: dict[str, Any]) -> None:
    for field in schema["properties"].values():
        if "default" in field and field["default"] is None:
            field |= next(choice for choice in field.pop("anyOf") if choice != {"type": "null"})


class Sparse(Value):
    """A value whose JSON leaves out the fields that do not apply to it, and keeps the null of a required one."""

    model_config = ConfigDict(json_schema_extra=_never_null)

    @model_serializer(mode="wrap")
    def _without_unset(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        optional = {field.alias for field in type(self).model_fields.values() if field.default is None}
        return {key: value for key, value in handler(self).items() if value is not None or key not in optional}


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
    return any(get_origin(part) is Literal for part in (get_args(kind) if get_origin(kind) is Union else [kind]))
