"""Gives a Go file that was pieced together from two versions the imports that it needs, since no other compiles."""

import re

from depone.languages import syntax


def with_needed_imports(path: str, text: str, versions: tuple[str, str]) -> str:
    """Return `text` with those imports of either version that it uses, and with no others."""
    specs = dict.fromkeys(spec for version in versions for spec in _import_specs(path, version))
    body = without_import_declarations(path, text)
    used = set(re.findall(r"(\w+)\.", re.sub(r"(?m)^\s*//.*", "", body)))
    needed = [spec for spec in specs if _package_names(spec) & (used | {"_", "."})]
    lines = "".join(f"\nimport {spec}" for spec in needed)
    return re.sub(r"(?m)^package .*", lambda clause: clause[0] + lines, body, count=1)


def without_import_declarations(path: str, text: str) -> str:
    """Return a Go file with blank lines in place of its imports."""
    tree = syntax.parse(path, text)
    lines = text.split("\n")
    for node in tree.root_node.named_children if tree else ():
        if node.type == "import_declaration":
            for number in range(syntax.line_of(node), syntax.last_line_of(node) + 1):
                lines[number - 1] = ""
    return "\n".join(lines)


def _import_specs(path: str, text: str) -> list[str]:
    tree = syntax.parse(path, text)
    if tree is None:
        return []
    nodes = syntax.walk(tree.root_node, skip=("function_declaration", "method_declaration"))
    return [syntax.text_of(node) for node in nodes if node.type == "import_spec"]


def _package_names(spec: str) -> set[str]:
    """Return the names under which an import may be used. A path does not always end in its package's name."""
    alias, _, quoted_path = spec.partition('"')
    if alias.strip():
        return {alias.strip()}
    import_path = re.sub(r"[./]v\d+$", "", quoted_path.rstrip('"'))
    return set(re.findall(r"\w+", import_path.rpartition("/")[2]))
