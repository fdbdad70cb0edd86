"""Rust's modules. A file is compiled only if another declares it with `mod`, or Cargo starts from it."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.imports import Import, Importer, Project, folders_above

_OWNS_ITS_FOLDER = ("lib.rs", "main.rs", "mod.rs", "build.rs")
_TARGET = re.compile(r"(^|/)((lib|main|build)|(bin|tests|examples|benches)/[^/]+)\.rs$")
_PATH_ATTRIBUTE = re.compile(r'#\[\s*path\s*=\s*"([^"]+)"')


class RustImporter(Importer):
    """An import's `module` is a declared module below the file's own, such as `a/b`, or the file that `path` names."""

    declares_every_file = True

    def imports(self, path: str, text: str) -> list[Import]:
        tree = syntax.parse(path, text)
        if tree is None:
            return []
        found = []
        for node in syntax.walk(tree.root_node, skip=("function_item", "impl_item")):
            if node.type == "mod_item" and node.child_by_field_name("body") is None:
                found.append(Import(_named_file(node) or _module_path(node), syntax.line_of(node)))
        return found

    def package_of(self, imported: Import) -> str:
        return ""

    def manifest_lacking(self, imported: Import, path: str, project: Project) -> str | None:
        return None

    def files_wanted(self, imported: Import, path: str, project: Project) -> Iterator[list[str]]:
        folder = posixpath.dirname(path)
        if imported.module.endswith(".rs"):
            yield [posixpath.normpath(posixpath.join(folder, imported.module))]
            return
        if not (posixpath.basename(path) in _OWNS_ITS_FOLDER or _TARGET.search(path)):
            folder = path.removesuffix(".rs")
        stem = posixpath.join(folder, imported.module)
        yield [f"{stem}.rs", f"{stem}/mod.rs"]

    def is_entry_point(self, path: str, project: Project) -> bool:
        return bool(_TARGET.search(path))

    def only_importers(self, path: str, project: Project) -> list[str]:
        name = posixpath.basename(path)
        folders = folders_above(path)[1:3] if name == "mod.rs" else folders_above(path)[:2]
        candidates = []
        for folder in folders:
            candidates.append(f"{folder}.rs")
            candidates.extend(posixpath.join(folder, owner) for owner in _OWNS_ITS_FOLDER)
        # `#[path = "rates_tests.rs"]` stands in the file that those tests are named after.
        candidates.append(re.sub(r"_tests?\.rs$", ".rs", path))
        return [file for file in candidates if file in project.paths and file != path]


def files_of_module(crate_root: str, test: str) -> list[str]:
    """Return the files that may hold a test such as `rates::tests::heavy`, the innermost module's first."""
    if not _TARGET.search(crate_root) or " " in test:
        return []
    modules = [name.removeprefix("r#") for name in test.split("::")[:-1]]
    files = []
    for depth in range(len(modules), 0, -1):
        stem = posixpath.join(posixpath.dirname(crate_root), *modules[:depth])
        files += [f"{stem}.rs", f"{stem}/mod.rs"]
    return files


def _named_file(declaration: Node) -> str:
    """Return the file that a `path` attribute of a module names, if it has one."""
    previous = declaration.prev_named_sibling
    while previous is not None and previous.type == "attribute_item":
        named = _PATH_ATTRIBUTE.match(syntax.text_of(previous))
        if named:
            return named[1]
        previous = previous.prev_named_sibling
    return ""


def _module_path(declaration: Node) -> str:
    modules = [node for node in (declaration, *syntax.ancestors(declaration)) if node.type == "mod_item"]
    return "/".join(syntax.field_text(module, "name").removeprefix("r#") for module in reversed(modules))
