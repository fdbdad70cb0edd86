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
# A line's number, if it is known, and what is wrong there.
LineError = tuple[int | None, str]

# What Chinese input methods and word processors put in: a full-width colon, a wide space, or a no-break space.
_WIDE_CHARACTER = re.compile(r"^[ -]*[A-Za-z_]+：|^ *\u3000|^[^#\n]*\xa0", re.M)
# Plain words for pydantic's kinds of error.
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
) -> tuple[M | None, yamltree.Tree | None, list[LineError]]:
    """Return a file's model and its YAML, or else its errors in the order of their lines.

    `if_empty` is the advice to give for an empty file.
    """
    if document.unread:
        return None, None, [(None, document.unread)]
    problem = mistyped(document.text)
    if problem:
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


def demand(document: Document, model: type[M], remedy: str) -> M:
    """Return a file's model. Raises DeponeError for its first error."""
    value, _, errors = read(document, model, "it needs some settings")
    if value is not None:
        return value
    line, text = errors[0]
    if line:
        raise DeponeError(f"{document.path}:{line}: {text}.", remedy)
    raise DeponeError(f"{document.path}: {text}.", remedy)


def mistyped(text: str) -> tuple[int, str] | None:
    """Return the line and the remedy of a character that YAML would misread, if the text has one."""
    wide = _WIDE_CHARACTER.search(text)
    if wide:
        message = "this line has a full-width colon, or a wide or no-break space; type plain ones"
        return _line_at(text, wide.start()), message
    if "\ufffd" in text:
        return _line_at(text, text.index("\ufffd")), "it is not UTF-8; save it as UTF-8"
    return None


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _explain(error: ErrorDetails, model: type[BaseModel]) -> str:
    """Return one of pydantic's errors in plain words."""
    location = error["loc"]
    kind = error["type"]
    if kind == "extra_forbidden":
        keys = _keys_at(location[:-1], model)
        hint = suggest(str(location[-1]), keys)
        if not hint:
            hint = f"; the keys here are {', '.join(keys)}"
        return f"unknown key '{dotted(location)}'{hint}"

    subject = dotted(location) or f"the {model.__name__.lower()}"
    if kind == "literal_error":
        expected = error["ctx"]["expected"]
        # pydantic gives the choices only as a phrase, such as "'low' or 'high'".
        choices = expected.split("'")[1::2]
        hint = suggest(str(error["input"]), choices)
        return f"{subject}: must be {expected}{hint}"
    if kind in _EXPECTED:
        return f"{subject}: {_EXPECTED[kind]}"
    message = error["msg"].removeprefix("Value error, ")
    return f"{subject}: {message}"


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return the end of a message that proposes the choice nearest to a word, or "" if none is near."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    if not close:
        return ""
    return f"; did you mean '{by_lower_case[close[0]]}'?"


def _keys_at(location: Location, model: Any) -> list[str]:
    """Return the keys that the section at a place in a model takes."""
    for step in location:
        if get_origin(model) is dict:
            model = get_args(model)[1]
        elif isinstance(step, str):
            model = _type_under(step, model)
    return [field.alias for field in model.model_fields.values()]


def _type_under(key: str, model: Any) -> Any:
    """Return the type of a model's field. For `list[X]` and `X | None`, that is X."""
    annotations = {field.alias: field.annotation for field in model.model_fields.values()}
    annotation = annotations[key]
    if get_origin(annotation) in (None, dict):
        return annotation
    return get_args(annotation)[0]


def dotted(location: Location) -> str:
    """Return a place as users read it, such as `riskRules[0].level`."""
    text = ""
    for step in location:
        if isinstance(step, int):
            text += f"[{step}]"
        else:
            text += f".{step}"
    return text.lstrip(".")


def folded(text: str) -> str:
    """Return text in lower case, with full-width and other variant characters as their plain forms."""
    return unicodedata.normalize("NFKC", text).lower()
