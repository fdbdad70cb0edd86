"""Reads a YAML file that users write into a model, or says what is wrong at which line."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from depone.core import limits
from depone.core.change import Document
from depone.core.errors import DeponeError
from depone.policy import yamltree
from depone.policy.yamltree import Location

M = TypeVar("M", bound=BaseModel)
_EXPECTED = {
    "model_type": "must be a section with 'key: value' lines",
    "list_type": "must be a list",
    "string_type": "must be text; put it in quotes",
    "bool_type": "must be true or false",
    "int_type": "must be a whole number",
    "missing": "is required",
}


def read(
    document: Document, model: type[M], if_empty: str, *, values: int = limits.POLICY_VALUES, floats: bool = False
) -> tuple[M | None, yamltree.Tree | None, list[tuple[int | None, str]]]:
    if document.unread:
        return None, None, [(None, document.unread)]
    if problem := mistyped(document.text):
        return None, None, [problem]
    try:
        tree = yamltree.parse(
            document.text, depth=limits.POLICY_DEPTH, values=values, aliases=limits.POLICY_ALIASES, floats=floats
        )
    except yamltree.YamlError as error:
        return None, None, [(error.line, str(error))]
    if tree.data is None:
        return None, None, [(1, f"it is empty; {if_empty}")]
    try:
        return model.model_validate(tree.data), tree, []
    except ValidationError as invalid:
        errors = [(tree.line(error["loc"]), _explain(error, model)) for error in invalid.errors()]
        return None, None, sorted(errors, key=lambda error: error[0] or 0)


def mistyped(text: str) -> tuple[int, str] | None:
    if wide := re.search(r"^[ -]*[A-Za-z_]+：|^ *\u3000|^[^#\n]*\xa0", text, re.M):
        line = text.count("\n", 0, wide.start()) + 1
        return line, "this line has a full-width colon, or a wide or no-break space; type plain ones"
    if "\ufffd" in text:
        return text.count("\n", 0, text.index("\ufffd")) + 1, "it is not UTF-8; save it as UTF-8"
    return None


def demand(document: Document, model: type[M], remedy: str) -> M:
    value, _, errors = read(document, model, "it needs some settings")
    if value is None:
        line, text = errors[0]
        raise DeponeError(f"{document.path}{f':{line}' if line else ''}: {text}.", remedy)
    return value


def _explain(error: ErrorDetails, model: type[BaseModel]) -> str:
    location, kind = error["loc"], error["type"]
    if kind == "extra_forbidden":
        keys = _keys(location[:-1], model)
        hint = suggest(str(location[-1]), keys) or f"; the keys here are {', '.join(keys)}"
        return f"unknown key '{dotted(location)}'{hint}"
    text = _EXPECTED.get(kind) or error["msg"].removeprefix("Value error, ")
    if kind == "literal_error":
        expected = error["ctx"]["expected"]
        text = f"must be {expected}{suggest(str(error['input']), expected.split(chr(39))[1::2])}"
    return f"{dotted(location) or 'the ' + model.__name__.lower()}: {text}"


def suggest(word: str, choices: Iterable[str]) -> str:
    lowered = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), lowered, n=1)
    return f"; did you mean '{lowered[close[0]]}'?" if close else ""


def _keys(location: Location, model: Any) -> list[str]:
    for step in location:
        if get_origin(model) is dict:
            model = get_args(model)[1]
        elif isinstance(step, str):
            kind = next(field.annotation for field in model.model_fields.values() if field.alias == step)
            model = kind if get_origin(kind) in (None, dict) else get_args(kind)[0]
    return [field.alias for field in model.model_fields.values()]


def dotted(location: Location) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()
