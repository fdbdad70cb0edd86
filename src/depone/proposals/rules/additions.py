"""Adds entries to a YAML file that a person keeps, and leaves their comments and layout as they are."""

import copy
import json
import textwrap
from collections.abc import Sequence
from typing import Any

import yaml

from depone.policy.yamltree import Location

# More items for a list, or more keys for a mapping.
Addition = list[Any] | dict[str, Any]


def added(text: str, at: Location, addition: Addition) -> str:
    """Return a text whose first YAML document has an addition at the end of a list or mapping, which may be new."""
    if not addition:
        return text
    line_end = "\r\n" if "\r\n" in text else "\n"
    root: yaml.Node | None = next(yaml.compose_all(_readable(text), yaml.SafeLoader), None)
    if root is None:
        comments = f"{text.rstrip()}{line_end}".lstrip("\r\n")
        return comments + _dumped(_nested(at, addition)).replace("\n", line_end)
    wanted = _merged(_value_of(text), at, addition)
    node = root
    for depth, step in enumerate(at):
        inner = _child(node, step)
        if inner is None:
            addition = _nested(at[depth:], addition)
            break
        node = inner

    edited = _appended(text, node, addition, line_end)
    try:
        if _value_of(edited) == wanted:
            return edited
    except yaml.YAMLError:
        pass
    # An anchor, or a key without a value, leaves no place to add to. The document is then written anew.
    return text[: root.start_mark.index] + _dumped(wanted).replace("\n", line_end) + text[root.end_mark.index :]


def _value_of(text: str) -> Any:
    return next(yaml.safe_load_all(_readable(text)))


def _readable(text: str) -> str:
    """Return a text of the same length without what YAML refuses, which the Markdown below front matter may hold."""
    return yaml.reader.Reader.NON_PRINTABLE.sub(" ", text)


def _nested(at: Location, addition: Addition) -> Addition:
    for key in reversed(at):
        addition = {str(key): addition}
    return addition


def _merged(value: Any, at: Sequence[Any], addition: Addition) -> Any:
    if value is None:
        return _nested(tuple(at), addition)
    if not at:
        return value + addition if isinstance(addition, list) else value | addition
    merged = copy.copy(value)
    inner = value.get(at[0]) if isinstance(value, dict) else value[at[0]]
    merged[at[0]] = _merged(inner, at[1:], addition)
    return merged


def _child(node: yaml.Node, step: str | int) -> yaml.Node | None:
    children: dict[str | int, yaml.Node] = {}
    if isinstance(node, yaml.SequenceNode):
        children = dict(enumerate(node.value))
    elif isinstance(node, yaml.MappingNode):
        children = {key.value: value for key, value in node.value}
    return children.get(step)


def _appended(text: str, node: yaml.Node, addition: Addition, line_end: str) -> str:
    if not isinstance(node, yaml.CollectionNode):
        return text
    if node.flow_style:
        inside_brackets = json.dumps(addition, ensure_ascii=False)[1:-1]
        if not node.value:
            place = node.start_mark.index + 1
            return text[:place] + inside_brackets + text[place:]
        place = _end_of(_last_child(node))
        return f"{text[:place]}, {inside_brackets}{text[place:]}"

    # The rest of the last entry's line may be a comment.
    place = text.find("\n", _end_of(node) - 1) + 1
    if place == 0:
        text += line_end
        place = len(text)
    block = textwrap.indent(_dumped(addition), " " * node.start_mark.column)
    return text[:place] + block.replace("\n", line_end) + text[place:]


def _last_child(node: yaml.CollectionNode) -> yaml.Node:
    last: yaml.Node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return last


def _end_of(node: yaml.Node) -> int:
    """Return where a node's text ends. The mark of a block lies later, behind any comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end_of(_last_child(node))
    return int(node.end_mark.index)


def _dumped(value: Any) -> str:
    return yaml.safe_dump(value, allow_unicode=True, sort_keys=False, width=120)
