"""Python's imports."""

import ast
import posixpath
import re
import sys
from collections.abc import Iterator

from depone.languages.imports import Import, Importer, Project, Tree, folders_above
from depone.languages.python import requirements, source

# The project's Python may be older or newer than the one that runs Depone.
_STANDARD_LIBRARY = sys.stdlib_module_names | {
    *("annotationlib", "compression", "profiling", "distutils", "imp", "asyncore", "asynchat", "cgi", "telnetlib"),
    *("test", "__main__", "_typeshed"),
}
# Whatever runs or builds a project has these.
_ALWAYS_THERE = frozenset({"pytest", "_pytest", "setuptools", "pip", "nox"})
_CATCHES_A_MISSING_MODULE = re.compile(r"ImportError|ModuleNotFoundError|Exception")
_ASKS_BEFORE_IMPORTING = re.compile(r"TYPE_CHECKING|find_spec|version_info|platform|os\.name|HAS_|HAVE_|_available")
_TEST_LIBRARY = re.compile(r"^(import|from) (pytest|unittest|mock|hypothesis|factory|django\.test)\b", re.MULTILINE)


class PythonImporter(Importer):
    loads_by_name = True

    def imports(self, path: str, text: str) -> list[Import]:
        module = source.parse(text)
        if module is None:
            return []
        probed = set(re.findall(r"(?:importorskip|find_spec)\(\s*['\"](\w+)", text))
        found = []
        pending: list[tuple[ast.AST, bool]] = [(module, False)]
        while pending:
            node, is_optional = pending.pop()
            for name, members, line in _imported_by(node):
                found.append(Import(name, line, members, is_optional or name.partition(".")[0] in probed))
            is_optional = is_optional or _makes_imports_optional(node)
            pending.extend((child, is_optional) for child in ast.iter_child_nodes(node))
        return sorted(found, key=lambda imported: imported.line)

    def package_of(self, imported: Import) -> str:
        top = imported.module.partition(".")[0]
        if top in _STANDARD_LIBRARY or top in _ALWAYS_THERE:
            return ""
        return top

    def manifest_lacking(self, imported: Import, path: str, project: Project) -> str | None:
        if self.package_of(imported) in project.stems:
            return None
        return requirements.manifest_lacking(imported, path, project)

    def files_wanted(self, imported: Import, path: str, project: Project) -> Iterator[list[str]]:
        name = imported.module.lstrip(".")
        levels = len(imported.module) - len(name)
        roots = [*folders_above(path), *(posixpath.join(folder, "src") for folder in folders_above(path))]
        if levels:
            roots = folders_above(path)[levels - 1 : levels]
        elif name.partition(".")[0] in _STANDARD_LIBRARY:
            return

        parts = name.split(".") if name else []
        stems = ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]
        stems += ["/".join([*parts, member]) for member in imported.members if member != "*"]
        for stem in reversed(stems):
            yield [posixpath.join(root, stem + ending) for root in roots for ending in (".py", "/__init__.py")]

    def is_built(self, path: str, project: Project) -> bool:
        return path.endswith(("_pb2.py", "_pb2_grpc.py", "/_version.py"))

    def files_loaded(self, imported: Import, path: str, tree: Tree) -> list[str]:
        loaded = super().files_loaded(imported, path, tree)
        if loaded or not self.package_of(imported):
            return loaded
        # It may belong to another package of the repository, which is installed.
        module = imported.module.replace(".", "/")
        for stem in (module, *(f"{module}/{member}" for member in imported.members)):
            if "/" in stem:
                loaded += tree.ending_with(f"{stem}.py") + tree.ending_with(f"{stem}/__init__.py")
        return loaded

    def is_published(self, path: str, project: Project) -> bool:
        name = re.escape(posixpath.basename(path.removesuffix(".py").removesuffix("/__init__")))
        # An entry point reads `name = package.module:function`, and one of a plug-in has no function.
        entry_point = re.compile(rf"""= *["']?((\w+\.)*{name}:\w|(\w+\.)+{name}["']?,?\s*$)""", re.MULTILINE)
        for folder in folders_above(path):
            for manifest in ("pyproject.toml", "setup.cfg", "setup.py"):
                if entry_point.search(project.text(posixpath.join(folder, manifest))):
                    return True
        return False

    def is_entry_point(self, path: str, project: Project) -> bool:
        return posixpath.basename(path) in ("__main__.py", "setup.py") or self.is_published(path, project)

    def uses_a_test_library(self, text: str) -> bool:
        return bool(_TEST_LIBRARY.search(text))


def _imported_by(node: ast.AST) -> list[tuple[str, tuple[str, ...], int]]:
    if isinstance(node, ast.Import):
        return [(alias.name, (), node.lineno) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        name = "." * node.level + (node.module or "")
        return [(name, tuple(alias.name for alias in node.names), node.lineno)]
    match node:
        case ast.Call(ast.Attribute(attr="import_module") | ast.Name("import_module"), [ast.Constant(str() as name)]):
            return [(name, (), node.lineno)]
    return []


def _makes_imports_optional(node: ast.AST) -> bool:
    if isinstance(node, ast.Try):
        caught = [ast.unparse(handler.type) if handler.type else "Exception" for handler in node.handlers]
        return bool(_CATCHES_A_MISSING_MODULE.search(" ".join(caught)))
    if isinstance(node, ast.With):
        context = ast.unparse(node.items[0])
        return "suppress" in context and bool(_CATCHES_A_MISSING_MODULE.search(context))
    if isinstance(node, ast.If):
        return bool(_ASKS_BEFORE_IMPORTING.search(ast.unparse(node.test)))
    return False
