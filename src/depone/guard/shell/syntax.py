"""The shell parser."""

from importlib.machinery import PathFinder

from tree_sitter import Language, Node, Parser


def _grammar() -> Language:
    """The grammar's package loads importlib.resources, which costs more than all the rest. Its binding needs none."""
    package = PathFinder.find_spec("tree_sitter_bash")
    spec = package and PathFinder.find_spec("tree_sitter_bash._binding", package.submodule_search_locations)
    if not (spec and spec.loader and (binding := spec.loader.create_module(spec))):
        raise ImportError("tree-sitter-bash is not installed")
    spec.loader.exec_module(binding)
    return Language(binding.language())


_PARSER = Parser(_grammar())


def parse(text: str) -> Node:
    return _PARSER.parse(text.replace("\r\n", "\n").encode("utf-8", "replace") + b"\n").root_node


def text_of(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def in_doubt(node: Node) -> bool:
    """The grammar also stumbles on a `$` that starts nothing, and on an empty assignment. Neither hides a command."""
    if node.is_error:
        return text_of(node) != "$"
    if node.is_missing:
        return node.type not in ("word", "$")
    return node.has_error and any(map(in_doubt, node.children))
