"""Markdown with YAML front matter."""

import json
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from depone.core import limits
from depone.core.errors import DeponeError
from depone.policy import yamltree

M = TypeVar("M", bound=BaseModel)
_FRONT = re.compile(r"(\s*---[ \t]*\n)(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S)


def split(text: str) -> tuple[str | None, str]:
    """Return the front matter, or None if there is none, and the body."""
    match = _FRONT.match(text)
    if not match:
        return None, text
    opening, front = match.groups()
    # Blank lines stand in for the opening, so that a YAML error names its line in the file.
    padding = "\n" * opening.count("\n")
    return padding + front, text[match.end() :]


def join(fields: Mapping[str, Any], body: str) -> str:
    """Return a document with `fields` as its front matter. A field that is None is left out."""
    lines = ["---"]
    for key, value in fields.items():
        if isinstance(value, list) and value:
            lines.append(f"{key}:")
            for item in value:
                lines.append(f"  - {spelt(item)}")
        elif value is not None:
            lines.append(f"{key}: {spelt(value)}")
    lines.extend(["---", "", body])
    return "\n".join(lines)


def read(path: str, text: str, model: type[M], remedy: str) -> M:
    """Return the front matter of a file that Depone itself writes. Raises DeponeError for its first error."""
    front, _ = split(text)
    if front is None:
        raise DeponeError(f"{path} has no front matter between two lines of '---'.", remedy)
    try:
        tree = yamltree.parse(front, depth=limits.POLICY_DEPTH, values=2 * limits.CHANGED_FILES, aliases=0)
        return model.model_validate(tree.data)
    except yamltree.YamlError as error:
        raise DeponeError(f"{path}:{error.line or 1}: {error}.", remedy) from None
    except ValidationError as invalid:
        first = invalid.errors()[0]
        line = tree.line(first["loc"]) or 1
        field = ".".join(map(str, first["loc"]))
        raise DeponeError(f"{path}:{line}: {field}: {first['msg']}.", remedy) from None


def spelt(value: Any) -> str:
    """Return a value as JSON, which every YAML reader takes the same way, with unprintable characters escaped."""
    characters = []
    for character in json.dumps(value, ensure_ascii=False):
        if character.isprintable():
            characters.append(character)
        else:
            characters.append(f"\\U{ord(character):08x}")
    return "".join(characters)
