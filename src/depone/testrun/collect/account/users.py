"""Tells whether tested code uses a package that has no tests of its own."""

import posixpath
import re
from collections.abc import Sequence

from depone.guard.paths import inside
from depone.languages import ecosystems
from depone.languages.roles import role_of
from depone.testrun.collect.account.results import Results
from depone.testrun.collect.account.tree import Package, Tree

_MOST_FILES_READ = 500
_DECLARED_NAME = re.compile(r'^\s*(?:name\s*=|module\b)\s*"?([\w@/.-]+)|"name"\s*:\s*"([^"]+)"', re.MULTILINE)
_RELATIVE_PATH = re.compile(r"""(?<![\w.])\.\.?/[\w@./-]+""")
_IMPORTS = r"\b(import|from|require|use|extern crate)\b"
# The ways to build native code into a module, and the files that say so.
_BUILDS_NATIVE_CODE = (
    r"ext_modules|ext-modules|Extension\(|maturin|setuptools[-_]rust|mesonpy|scikit[-_]build|cffi_modules|pybind11"
    r"|node-gyp|gypfile|cmake-js|napi|neon|wasm-pack|hardhat|truffle|\.extensions|rustler|cc::Build|cmake::|bindgen"
    r'|^import "C"'
)
_BUILD_FILES = ("*setup.py", "*build.py", "*.toml", "*package.json", "*.gemspec", "*mix.exs", "*build.rs", "*.go")


def is_compiled_in(tree: Tree, results: Results, package: Package, path: str) -> bool:
    """Return whether a file of native code lies in a tested package that builds such code into itself."""
    if not package.ecosystem.is_native:
        return False
    for build_file in tree.matching(_BUILDS_NATIVE_CODE, _BUILD_FILES):
        host = tree.package_of(build_file)
        if host is None or host.ecosystem == package.ecosystem or not results.is_tested(host):
            continue
        # cgo compiles only the folder of the file that asks for it.
        folder = posixpath.dirname(build_file) if build_file.endswith(".go") else host.root
        if inside(path, folder):
            return True
    return False


def is_used(tree: Tree, results: Results, package: Package, changed: Sequence[str]) -> bool:
    """Return whether a tested package imports or depends on this one, or a test names one of its changed files."""
    if package.ecosystem.has_test_packages and any(one.ecosystem == package.ecosystem for one in results.tested):
        return True
    names = _names(tree, package, changed)
    file_names = {posixpath.basename(path) for path in changed if ecosystems.ecosystem_of(path)}
    # A relative path to the package has one of these words in it.
    steps = {posixpath.basename(package.root)} | {_first_step(package, path) for path in changed}

    users = {}
    for path in tree.mentioning(names | file_names | steps):
        user = _tested_package_of(tree, results, path)
        if user and user != package:
            users[path] = user

    for path, text in tree.texts(list(users)[:_MOST_FILES_READ]).items():
        if users[path].ecosystem != package.ecosystem:
            # Code in another language can only be started as a program, or loaded by its file's name.
            if role_of(path) != "build" and _quotes_any(text, file_names):
                return True
        elif ecosystems.ecosystem_of_manifest(path):
            # A workspace lists its members, and that makes it no user of theirs.
            if not inside(package.root, users[path].root) and _quotes_any(text, names):
                return True
        elif _imports_any(text, names) or _has_path_into(tree, path, text, package):
            return True
    return False


def _tested_package_of(tree: Tree, results: Results, path: str) -> Package | None:
    """Return the tested package of a file of code or settings."""
    if role_of(path) in ("docs", "meta", "workflow") or "lock" in posixpath.basename(path).split("."):
        return None
    own = tree.package_of(path)
    if own:
        candidates = [own]
    elif posixpath.basename(path).startswith(("tsconfig", "jsconfig")):
        candidates = tree.packages_around(path)
    else:
        return None
    for package in candidates:
        if results.is_tested(package):
            return package
    return None


def _names(tree: Tree, package: Package, changed: Sequence[str]) -> set[str]:
    """Return the names under which other packages would import this one, or depend on it."""
    names = {posixpath.basename(package.root)}
    for manifest in tree.texts(tree.manifests.get(package, ())).values():
        declared = _DECLARED_NAME.search(manifest)
        if declared:
            names.add(declared[1] or declared[2])
    if package.ecosystem.key == "python":
        names.update(_first_step(package, path) for path in changed)
    names.discard("")
    return names | {name.replace("-", "_") for name in names}


def _first_step(package: Package, path: str) -> str:
    """Return the name of the package's top folder or module that holds a file."""
    below = posixpath.relpath(path, package.root or ".")
    if package.ecosystem.key == "python":
        below = below.removeprefix("src/")
    return posixpath.splitext(below.partition("/")[0])[0]


def _either(words: set[str]) -> str:
    return "|".join(re.escape(word) for word in sorted(words))


def _quotes_any(text: str, words: set[str]) -> bool:
    """Return whether a word ends a quoted text, an XML element or a path, or begins a line as a key."""
    if not words:
        return False
    return bool(re.search(rf"""(^|["'`>/: ])({_either(words)})(["'`<]| *[=>.]| v\d)""", text, re.MULTILINE))


def _imports_any(text: str, names: set[str]) -> bool:
    if not names:
        return False
    name = f"({_either(names)})"
    statement = rf"""{_IMPORTS}[ ("']+{name}(?![\w-])"""
    in_a_go_block = rf'^\s*(\w+ )?"{name}(/[^"]*)?"$'
    rust_path = rf"\b{name}::"
    return bool(re.search(f"{statement}|{in_a_go_block}|{rust_path}", text, re.MULTILINE))


def _has_path_into(tree: Tree, path: str, text: str, package: Package) -> bool:
    for relative in set(_RELATIVE_PATH.findall(text)):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))
        if not target.startswith(".") and tree.package_at(package.ecosystem, target) == package:
            return True
    return False
