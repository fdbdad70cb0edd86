"""YAML with line numbers and budgets. `on` stays a word, and a repeated key is an error."""

import re
from dataclasses import dataclass
from typing import Any

import yaml

Location = tuple[str | int, ...]

_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_NUMBER = re.compile(r"[-+]?([0-9]{1,200}\.?[0-9]{0,200}|\.[0-9]{1,200})([eE][-+]?[0-9]{1,2})?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


class YamlError(Exception):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Tree:
    data: Any
    lines: dict[Location, int]

    def line(self, location: Location) -> int | None:
        """The line of a value, or of the nearest value around it."""
        for length in range(len(location), -1, -1):
            if location[:length] in self.lines:
                return self.lines[location[:length]]
        return None


def parse(text: str, *, depth: int, values: int, aliases: int, floats: bool = False) -> Tree:
    """Without `floats`, a number with a point stays text, as a version should."""
    try:
        return _Builder(text, depth, values, aliases, floats).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        detail = " ".join(filter(None, (error.problem, error.context)))
        line = mark.line + 1 if mark else None
        if mark and "\t" in "".join(text.splitlines()[mark.line : mark.line + 1]):
            detail += "; this line has a tab, and YAML needs spaces"
        raise YamlError(f"not valid YAML: {detail}", line) from None
    except yaml.YAMLError:
        raise YamlError("it holds control characters or is not UTF-8; save it as UTF-8") from None


class _Builder:
    def __init__(self, text: str, depth: int, values: int, aliases: int, floats: bool) -> None:
        self._floats = floats
        self._events: Any = yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self._most_depth, self._most_values, self._most_aliases = depth, values, aliases
        self._values = self._aliases = 0
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._lines: dict[Location, int] = {}

    def document(self) -> Tree:
        found = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                data = self._node(event, ())
                if data is not None:
                    found.append(data)
                if len(found) > 1:
                    raise YamlError("it holds more than one YAML document", _line(event))
        return Tree(found[0] if found else None, self._lines)

    def _node(self, event: Any, at: Location) -> Any:
        self._lines.setdefault(at, _line(event))
        if len(at) > self._most_depth:
            raise YamlError(f"it is nested deeper than {self._most_depth} levels", _line(event))
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        before = self._values
        self._spend(1, event)
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise YamlError("YAML tags are not supported; quote a value that begins with '!'", _line(event))
        data: Any
        if isinstance(event, yaml.ScalarEvent):
            data = _scalar(event, self._floats)
        elif isinstance(event, yaml.SequenceStartEvent):
            data = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                data.append(self._node(item, (*at, len(data))))
        else:
            data = self._mapping(at)
        if event.anchor:
            self._anchors[event.anchor] = data, self._values - before
        return data

    def _mapping(self, at: Location) -> dict[str, Any]:
        data: dict[str, Any] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise YamlError("a key must be plain text", _line(key))
            if key.value in data:
                raise YamlError(f"the key '{key.value}' is repeated", _line(key))
            self._lines[(*at, key.value)] = _line(key)
            data[key.value] = self._node(next(self._events), (*at, key.value))
        merged = data.pop("<<") if isinstance(data.get("<<"), dict) else {}
        return {**merged, **data}

    def _alias(self, event: Any) -> Any:
        self._aliases += 1
        if self._aliases > self._most_aliases:
            raise YamlError(f"it uses more than {self._most_aliases} aliases", _line(event))
        if event.anchor not in self._anchors:
            raise YamlError(f"'*{event.anchor}' names no anchor; quote a value that begins with '*'", _line(event))
        data, size = self._anchors[event.anchor]
        self._spend(size, event)
        return data

    def _spend(self, values: int, event: Any) -> None:
        self._values += values
        if self._values > self._most_values:
            raise YamlError(f"it holds more than {self._most_values:,} values", _line(event))


def _scalar(event: Any, floats: bool) -> Any:
    text = event.value
    if event.style or event.tag:
        return text
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if floats and _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return int(text) if _INTEGER.fullmatch(text) else text


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
