"""The shell parser."""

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
    source = text.replace("\r\n", "\n").encode("utf-8", "replace")
    return _PARSER.parse(source + b"\n").root_node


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
