"""Go's imports. A file also depends on the other files of its package, which it never names."""

import fnmatch
import glob
import posixpath
import re
from collections.abc import Iterator

from depone.languages import syntax
from depone.languages.declarations import declarations
from depone.languages.imports import Import, Importer, Project, Tree, folders_above

_OWN_PACKAGE = "."
_EMBEDDED = "embed:"
_TEST_LIBRARY = re.compile(r'^(import)?\s*"(testing|net/http/httptest|github\.com/stretchr/testify/\w+)"', re.MULTILINE)


class GoImporter(Importer):
    joins_folders = True

    def imports(self, path: str, text: str) -> list[Import]:
        tree = syntax.parse(path, text)
        if tree is None:
            return []
        found = []
        first_uses: dict[str, int] = {}
        for node in syntax.walk(tree.root_node):
            line = syntax.line_of(node)
            if node.type == "import_spec":
                found.append(Import(syntax.field_text(node, "path").strip('"`'), line))
            elif node.type in ("identifier", "type_identifier", "field_identifier"):
                first_uses.setdefault(syntax.text_of(node), line)
            elif syntax.is_comment(node) and syntax.text_of(node).startswith("//go:embed "):
                found += [Import(_EMBEDDED + name, line) for name in syntax.text_of(node).split()[1:]]
        return [*found, Import(_OWN_PACKAGE, 1, members=tuple(first_uses))]

    def package_of(self, imported: Import) -> str:
        # The standard library's paths have no host in front.
        if not re.match(r"[\w-]+\.[\w.-]+/", imported.module):
            return ""
        return imported.module

    def manifest_lacking(self, imported: Import, path: str, project: Project) -> str | None:
        manifest = _manifest_above(path, project)
        if manifest is None:
            return None
        for module in re.findall(r"[\w.-]+/[\w./~-]+", project.text(manifest)):
            if f"{imported.module}/".startswith(f"{module}/"):
                return None
        if any(posixpath.join(folder, "go.work") in project.paths for folder in folders_above(path)):
            return None
        return manifest

    def files_wanted(self, imported: Import, path: str, project: Project) -> Iterator[list[str]]:
        folder = posixpath.dirname(path)
        if imported.module.startswith(_EMBEDDED):
            yield [posixpath.join(folder, imported.module.removeprefix(_EMBEDDED))]
        elif imported.module == _OWN_PACKAGE:
            for sibling in _sources_outside_the_tree(folder, project):
                declared = {one.bare for one in declarations(sibling, project.text_on_disk(sibling))}
                if declared.intersection(imported.members) - {"init", "main"}:
                    yield [sibling]
        else:
            for package in _own_packages(imported.module, path, project):
                yield from ([file] for file in _sources_outside_the_tree(package, project))

    def files_loaded(self, imported: Import, path: str, tree: Tree) -> list[str]:
        folder = posixpath.dirname(path)
        if imported.module.startswith(_EMBEDDED):
            pattern = posixpath.join(folder, imported.module.removeprefix(_EMBEDDED).removeprefix("all:"))
            return fnmatch.filter(tree.paths, pattern) + fnmatch.filter(tree.paths, f"{pattern}/*")
        packages = [folder]
        if imported.module != _OWN_PACKAGE:
            packages = []
            # The package may belong to any module of the repository.
            for manifest in tree.ending_with("go.mod"):
                packages += _own_packages(imported.module, manifest, tree)
        files = [file for package in packages for file in tree.files_in(package)]
        return [file for file in files if file.endswith(".go") and not file.endswith("_test.go")]

    def needs(self, user: str, path: str, project: Project) -> bool:
        """A package is loaded whole, but a file that helps tests is needed only where one of its names is used."""
        text = project.text(path)
        if not self.uses_a_test_library(text):
            return True
        declared = {declaration.bare for declaration in declarations(path, text)}
        return not declared.isdisjoint(re.findall(r"\w+", project.text(user)))

    def is_entry_point(self, path: str, project: Project) -> bool:
        return re.search(r"^func main\(", project.text(path), re.MULTILINE) is not None

    def uses_a_test_library(self, text: str) -> bool:
        return bool(_TEST_LIBRARY.search(text))


def _manifest_above(path: str, project: Project) -> str | None:
    for folder in folders_above(path):
        if posixpath.join(folder, "go.mod") in project.paths:
            return posixpath.join(folder, "go.mod")
    return None


def _own_packages(import_path: str, path: str, project: Project) -> list[str]:
    """Return the folder of an imported package, if it belongs to the importing file's own module."""
    manifest = _manifest_above(path, project)
    if manifest is None:
        return []
    module = re.search(r'^module\s+"?([^\s"]+)', project.text(manifest), re.MULTILINE)
    if module is None or not f"{import_path}/".startswith(f"{module[1]}/"):
        return []
    below = import_path.removeprefix(module[1]).lstrip("/")
    return [posixpath.join(posixpath.dirname(manifest), below).rstrip("/")]


def _sources_outside_the_tree(folder: str, project: Project) -> list[str]:
    files = project.on_disk(posixpath.join(glob.escape(folder), "*.go"))
    return [file for file in files if file not in project.paths and not file.endswith("_test.go")]
