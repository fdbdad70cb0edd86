"""YAML with line numbers and budgets. `on` stays a word, and a repeated key is an error."""

import re
from dataclasses import dataclass
from typing import Any

import yaml

# The keys and list indexes that lead to a value.
Location = tuple[str | int, ...]

_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_NUMBER = re.compile(r"[-+]?([0-9]{1,200}\.?[0-9]{0,200}|\.[0-9]{1,200})([eE][-+]?[0-9]{1,2})?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_TEXT_TAGS = (None, "!", "tag:yaml.org,2002:str")


class YamlError(Exception):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Tree:
    """A document's data, and the line of each value."""

    data: Any
    lines: dict[Location, int]

    def line(self, location: Location) -> int | None:
        """Return the line of a value, or of the nearest value around it."""
        for length in range(len(location), -1, -1):
            if location[:length] in self.lines:
                return self.lines[location[:length]]
        return None


def parse(text: str, *, depth: int, values: int, aliases: int, floats: bool = False) -> Tree:
    """Return the one document in a text. Raises YamlError if it is not valid, or is past a limit.

    Without `floats`, a number with a point stays text, as a version should.
    """
    try:
        return _Builder(text, depth, values, aliases, floats).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text) from None
    except yaml.YAMLError:
        raise YamlError("it holds control characters or is not UTF-8; save it as UTF-8") from None


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> YamlError:
    """Return the parser's error as a YamlError, with a hint if its line has a tab."""
    detail = " ".join(part for part in (error.problem, error.context) if part)
    message = f"not valid YAML: {detail}"
    mark = error.problem_mark or error.context_mark
    if not mark:
        return YamlError(message)
    lines = text.splitlines()
    # The mark can lie behind the last line.
    if mark.line < len(lines) and "\t" in lines[mark.line]:
        message += "; this line has a tab, and YAML needs spaces"
    return YamlError(message, mark.line + 1)


class _Builder:
    """Builds data from the parser's events, so that it can stop as soon as a limit is passed."""

    def __init__(self, text: str, depth: int, values: int, aliases: int, floats: bool) -> None:
        self._floats = floats
        self._events: Any = yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self._max_depth = depth
        self._max_values = values
        self._max_aliases = aliases
        self._values = 0
        self._aliases = 0
        # For each anchor, its data and the number of values in that.
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._lines: dict[Location, int] = {}

    def document(self) -> Tree:
        """Return the one document that is not empty."""
        document = None
        for event in self._events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            data = self._node(event, ())
            if data is None:
                continue
            if document is not None:
                raise YamlError("it holds more than one YAML document", _line(event))
            document = data
        return Tree(document, self._lines)

    def _node(self, event: Any, at: Location) -> Any:
        """Return the value that begins with an event."""
        # A value under a key already has the key's line.
        self._lines.setdefault(at, _line(event))
        if len(at) > self._max_depth:
            raise YamlError(f"it is nested deeper than {self._max_depth} levels", _line(event))
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        values_before = self._values
        self._count_values(1, event)
        if event.tag not in _TEXT_TAGS:
            raise YamlError("YAML tags are not supported; quote a value that begins with '!'", _line(event))
        data: Any
        if isinstance(event, yaml.ScalarEvent):
            data = _scalar(event, self._floats)
        elif isinstance(event, yaml.SequenceStartEvent):
            data = self._sequence(at)
        else:
            data = self._mapping(at)
        if event.anchor:
            self._anchors[event.anchor] = data, self._values - values_before
        return data

    def _sequence(self, at: Location) -> list[Any]:
        """Return the list that has just begun."""
        items: list[Any] = []
        for event in self._events:
            if isinstance(event, yaml.SequenceEndEvent):
                break
            items.append(self._node(event, (*at, len(items))))
        return items

    def _mapping(self, at: Location) -> dict[str, Any]:
        """Return the mapping that has just begun."""
        data: dict[str, Any] = {}
        for key in self._events:
            if isinstance(key, yaml.MappingEndEvent):
                break
            if not isinstance(key, yaml.ScalarEvent):
                raise YamlError("a key must be plain text", _line(key))
            if key.value in data:
                raise YamlError(f"the key '{key.value}' is repeated", _line(key))
            location = (*at, key.value)
            self._lines[location] = _line(key)
            data[key.value] = self._node(next(self._events), location)
        if isinstance(data.get("<<"), dict):
            # YAML's merge key brings in another mapping's keys, and this one's own win.
            inherited = data.pop("<<")
            return {**inherited, **data}
        return data

    def _alias(self, event: Any) -> Any:
        """Return the value that an alias names."""
        self._aliases += 1
        if self._aliases > self._max_aliases:
            raise YamlError(f"it uses more than {self._max_aliases} aliases", _line(event))
        if event.anchor not in self._anchors:
            raise YamlError(f"'*{event.anchor}' names no anchor; quote a value that begins with '*'", _line(event))
        data, size = self._anchors[event.anchor]
        # Each use counts in full, or a few nested aliases could stand for billions of values.
        self._count_values(size, event)
        return data

    def _count_values(self, count: int, event: Any) -> None:
        self._values += count
        if self._values > self._max_values:
            raise YamlError(f"it holds more than {self._max_values:,} values", _line(event))


def _scalar(event: Any, floats: bool) -> Any:
    """Return a scalar as a Boolean, None, a number or text. One that is quoted or tagged is always text."""
    text = event.value
    if event.style or event.tag:
        return text
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if floats and _NUMBER.fullmatch(text):
        if text.lstrip("+-").isdigit():
            return int(text)
        return float(text)
    if _INTEGER.fullmatch(text):
        return int(text)
    return text


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
