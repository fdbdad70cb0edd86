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
        # The input may hold a secret.
        hide_input_in_errors=True,
        # A command pays only for the models that it uses.
        defer_build=True,
    )


def _never_null(schema: dict[str, Any]) -> None:
    """Take null out of the schema of each optional field, since such a field is left out when it is None."""
    for field in schema["properties"].values():
        if "default" in field and field["default"] is None:
            choices = field.pop("anyOf")
            other_choices = [choice for choice in choices if choice != {"type": "null"}]
            field.update(other_choices[0])


class Sparse(Value):
    """A value whose JSON leaves out the fields that do not apply to it, and keeps the null of a required one."""

    model_config = ConfigDict(json_schema_extra=_never_null)

    @model_serializer(mode="wrap")
    def _without_unset(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        optional = {field.alias for field in type(self).model_fields.values() if field.default is None}
        return {key: value for key, value in handler(self).items() if value is not None or key not in optional}


def reworded(value: T, change: Callable[[str], str], keep: Collection[str] = ()) -> T:
    """Return a copy with `change` applied to every text in it, except in the fields and keys that `keep` names."""
    return cast(T, _reworded(value, change, keep))


def _reworded(value: Any, change: Callable[[str], str], keep: Collection[str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, BaseModel):
        fields = {}
        for name, part in value:
            # A choice is Depone's own word, and would be invalid if it were changed.
            if name not in keep and not _is_choice(value, name):
                fields[name] = _reworded(part, change, keep)
        return value.model_copy(update=fields)
    if isinstance(value, dict):
        copy = dict(value)
        for key, part in value.items():
            if key not in keep:
                copy[key] = _reworded(part, change, keep)
        return copy
    if isinstance(value, tuple | list):
        sequence_type = type(value)
        return sequence_type(_reworded(part, change, keep) for part in value)
    return value


def _is_choice(model: BaseModel, field: str) -> bool:
    """Return whether a field's type is a Literal, or a union with one."""
    annotation = type(model).model_fields[field].annotation
    if get_origin(annotation) is Union:
        return any(get_origin(member) is Literal for member in get_args(annotation))
    return get_origin(annotation) is Literal
