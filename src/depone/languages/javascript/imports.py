"""The imports of JavaScript and TypeScript."""

import json
import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.imports import Import, Importer, Project, Tree, folders_above
from depone.languages.javascript.package import read_package, scripts_of
from depone.languages.javascript.traits import SCRIPT_SUFFIXES

_BUILT_IN = frozenset(
    {"assert", "async_hooks", "buffer", "child_process", "cluster", "console", "constants", "crypto", "dgram", "dns"}
    | {"diagnostics_channel", "domain", "events", "fs", "http", "http2", "https", "inspector", "module", "net", "os"}
    | {"path", "perf_hooks", "process", "punycode", "querystring", "readline", "repl", "stream", "string_decoder"}
    | {"timers", "tls", "trace_events", "tty", "url", "util", "v8", "vm", "wasi", "worker_threads", "zlib"}
    # The runner or the host program provides these.
    | {"@jest/globals", "vitest", "bun", "vscode"}
)
_PACKAGE = re.compile(r"(@[\w.-]+/)?[a-z0-9][\w.-]*(?=/|$)")
_DEPENDENCY_FIELDS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_DEFINES_ALIASES = re.compile(r"[tj]sconfig.*\.json|\w+\.config\.[cm]?[jt]s|\.babelrc")
_OUTPUT_FOLDER = re.compile(r"(^|/)(dist|build|out|\.next|\.nuxt|\.svelte-kit|generated|__generated__)/")
_PUBLISHING_FIELDS = ("main", "module", "browser", "bin", "exports", "source")
_TEST_LIBRARY = re.compile(
    r"""(from|import|require\() ?["'](vitest|@jest/globals|node:test|chai|sinon|supertest|@testing-library/)"""
)


class JavaScriptImporter(Importer):
    loads_by_name = True

    def imports(self, path: str, text: str) -> list[Import]:
        tree = syntax.parse(path, text)
        if tree is None:
            return []
        found = []
        for node in syntax.walk(tree.root_node):
            specifier = _specifier_of(node)
            if specifier is not None and specifier.type == "string":
                module = syntax.text_of(specifier)[1:-1]
                found.append(Import(module, syntax.line_of(node), is_optional=_is_optional(node)))
        return found

    def package_of(self, imported: Import) -> str:
        package = _PACKAGE.match(imported.module)
        if package is None or package[0] in _BUILT_IN:
            return ""
        return package[0]

    def manifest_lacking(self, imported: Import, path: str, project: Project) -> str | None:
        package = self.package_of(imported)
        # With `baseUrl`, the project's own folders are imported by their bare names.
        if package in project.stems and not project.on_disk(f"node_modules/{package}"):
            return None
        manifests = []
        for folder in folders_above(path):
            for file in project.files_in(folder):
                name = posixpath.basename(file)
                if name == "package.json" and _declares(project.text(file), package):
                    return None
                if _DEFINES_ALIASES.fullmatch(name) and _is_alias(package, project.text(file)):
                    return None
                if name == "package.json":
                    manifests.append(file)
        return next(iter(manifests), None)

    def files_wanted(self, imported: Import, path: str, project: Project) -> Iterator[list[str]]:
        if imported.module.startswith(("@/", "~/")):
            roots = [posixpath.join(folder, source) for folder in folders_above(path) for source in ("", "src")]
            targets = [posixpath.join(root, imported.module[2:]) for root in roots]
        elif imported.module.startswith("."):
            targets = [posixpath.normpath(posixpath.join(posixpath.dirname(path), imported.module))]
        else:
            return
        yield [candidate for target in targets for candidate in _resolutions(target)]

    def is_built(self, path: str, project: Project) -> bool:
        for folder in folders_above(path):
            scripts = scripts_of(read_package(project.text(posixpath.join(folder, "package.json"))))
            settings = project.text(posixpath.join(folder, "tsconfig.json"))
            below = path.removeprefix(f"{folder}/")
            if scripts and _OUTPUT_FOLDER.search(below):
                return True
            top = re.escape(below.partition("/")[0])
            writes_there = rf"(outDir|out-dir|outdir|\s-[do])\W+(\./)?{top}\b"
            if re.search(writes_there, " ".join([*scripts.values(), settings])):
                return True
        return False

    def files_loaded(self, imported: Import, path: str, tree: Tree) -> list[str]:
        loaded = super().files_loaded(imported, path, tree)
        if loaded or imported.module.startswith(".") or _is_dependency(self.package_of(imported), path, tree):
            return loaded
        # It may start from `baseUrl`, or with an alias or the name of another package of the repository.
        parts = imported.module.lstrip("@#~$").split("/")
        for start in range(min(3, len(parts) - 1)):
            for tail in _resolutions("/".join(parts[start:])):
                loaded += tree.ending_with(tail)
            if loaded:
                break
        return loaded

    def is_published(self, path: str, project: Project) -> bool:
        for folder in folders_above(path):
            manifest = posixpath.join(folder, "package.json")
            if manifest in project.paths:
                return _publishes(project.text(manifest), path.removeprefix(f"{folder}/"))
        return False

    def uses_a_test_library(self, text: str) -> bool:
        return bool(_TEST_LIBRARY.search(text))


def _is_dependency(package: str, path: str, project: Project) -> bool:
    """Return whether a package comes from a registry, as a version that begins with a number or a range shows."""
    version = re.compile(rf'"{re.escape(package)}"\s*:\s*"[\d^~>]')
    return any(version.search(project.text(posixpath.join(folder, "package.json"))) for folder in folders_above(path))


def _publishes(manifest: str, path: str) -> bool:
    """Return whether a package offers one of its files, or what that file is compiled to."""
    fields = read_package(manifest)
    offered = json.dumps([fields.get("main", "index.js"), *map(fields.get, _PUBLISHING_FIELDS)])
    stem = re.escape(posixpath.splitext(path)[0].removeprefix("src/").removesuffix("/index"))
    return re.search(rf'"(\./)?((src|dist|lib|build|out)/(\w+/)?)?{stem}(/index)?(\.\w+)?"', offered) is not None


def _specifier_of(node: Node) -> Node | None:
    if node.type in ("import_statement", "export_statement"):
        return node.child_by_field_name("source")
    if node.type != "call_expression":
        return None
    callee = node.child_by_field_name("function")
    if callee is not None and callee.type in ("import", "identifier") and callee.text in (b"import", b"require"):
        return next(iter(syntax.parts_of(node.child_by_field_name("arguments"))), None)
    return None


def _is_optional(node: Node) -> bool:
    """Return whether an import is only of types, or has its failure caught."""
    if any(child.type == "type" for child in node.children):
        return True
    if node.parent is not None and syntax.field_text(node.parent, "property") == "catch":
        return True
    return any(holder.type == "try_statement" for holder in syntax.ancestors(node))


def _declares(manifest: str, package: str) -> bool:
    fields = read_package(manifest)
    if fields.get("name") == package:
        return True
    return any(isinstance(fields.get(field), dict) and package in fields[field] for field in _DEPENDENCY_FIELDS)


def _is_alias(package: str, settings: str) -> bool:
    start = re.escape(package.partition("/")[0])
    return bool(re.search(rf"""["'^]{start}(/[^"']*)?\$?["']\s*:|\b{start}\s*:""", settings))


def _resolutions(target: str) -> list[str]:
    # TypeScript imports `rates.ts` as `rates.js`.
    stem = posixpath.splitext(target)[0] if target.endswith(SCRIPT_SUFFIXES) else target
    endings = [*SCRIPT_SUFFIXES, ".json", *(f"/index{suffix}" for suffix in SCRIPT_SUFFIXES)]
    return [target, *(stem + ending for ending in endings)]
