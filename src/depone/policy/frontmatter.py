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
    """The front matter, on the lines that it has in the file, and the body."""
    match = _FRONT.match(text)
    return ("\n" * match[1].count("\n") + match[2], text[match.end() :]) if match else (None, text)


def join(fields: Mapping[str, Any], body: str) -> str:
    """Each value is written as JSON, which every YAML reader takes the same way."""
    lines = []
    for key, value in fields.items():
        if isinstance(value, list) and value:
            lines += [f"{key}:", *(f"  - {spelt(item)}" for item in value)]
        elif value is not None:
            lines.append(f"{key}: {spelt(value)}")
    return "\n".join(["---", *lines, "---", "", body])


def read(path: str, text: str, model: type[M], remedy: str) -> M:
    """For the files that Depone itself writes."""
    front = split(text)[0]
    if front is None:
        raise DeponeError(f"{path} has no front matter between two lines of '---'.", remedy)
    try:
        tree = yamltree.parse(front, depth=limits.POLICY_DEPTH, values=2 * limits.CHANGED_FILES, aliases=0)
        return model.model_validate(tree.data)
    except yamltree.YamlError as error:
        raise DeponeError(f"{path}:{error.line or 1}: {error}.", remedy) from None
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise DeponeError(f"{path}:{tree.line(first['loc']) or 1}: {where}: {first['msg']}.", remedy) from None


def spelt(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)
