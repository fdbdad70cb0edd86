"""The shell parser."""

import re
from importlib.machinery import PathFinder

from tree_sitter import Language, Node, Parser

_NOT_INSTALLED = "tree-sitter-bash is not installed"


def _grammar() -> Language:
    """Return the grammar of Bash. Raises ImportError if it is not installed.

    Its package imports importlib.resources, which costs more than all the rest. So only its binding is loaded.
    """
    package = PathFinder.find_spec("tree_sitter_bash")
    if package is None:
        raise ImportError(_NOT_INSTALLED)
    spec = PathFinder.find_spec("tree_sitter_bash._binding", package.submodule_search_locations)
    if spec is None or spec.loader is None:
        raise ImportError(_NOT_INSTALLED)
    binding = spec.loader.create_module(spec)
    if binding is None:
        raise ImportError(_NOT_INSTALLED)
    spec.loader.exec_module(binding)
    return Language(binding.language())


_PARSER = Parser(_grammar())


def parse(text: str) -> Node:
    """Return the root of a command line's syntax tree."""
    text = text.replace("\r\n", "\n")
    root = _root_of(text)
    if in_doubt(root):
        return _root_of(_respelt(text))
    return root


def _root_of(text: str) -> Node:
    return _PARSER.parse(text.encode("utf-8", "replace") + b"\n").root_node


def _respelt(text: str) -> str:
    """Return a line with the same effects, without some valid forms that the grammar does not know."""
    here_document = r"""(?<!<)<<-? ?(?:\w{1,99}|'[\w .-]{1,99}'|"[\w .-]{1,99}")"""
    redirections = r"""(?: {1,9}[\d&]?>>?(?:&\d| ?(?:[\w./~$-]{1,999}|"[^"\n]{1,999}"))(?=[\s;|&])){1,9}"""
    # `python - <<EOF 2>&1 | tail`
    text = re.sub(f"({here_document})({redirections})", r"\2 \1", text)
    # `cat > a <<EOF; ls`. After `||` too, a command is followed whether or not the one before it worked.
    text = re.sub(f"{here_document}[^\\n'\"\\\\]*", lambda match: match[0].replace(";", " || "), text)
    # `python@3.12 -V`
    return re.sub(r"(^|[\n;&|(])( {0,99}\w{1,99})@", r"\1\2\\@", text)


def text_of(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def in_doubt(node: Node) -> bool:
    """Return whether a syntax tree has an error that could hide a command.

    The grammar also stumbles on a `$` that starts nothing, and on an empty assignment. Neither hides one.
    """
    if node.is_error:
        return text_of(node) != "$"
    if node.is_missing:
        return node.type not in ("word", "$")
    return node.has_error and any(map(in_doubt, node.children))
