"""Tells the language and the package of a file, for many more languages than have a plug-in.

This is enough to say which code no test reached. Reading or running it takes a plug-in.
"""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass

from depone.languages.roles import in_test_folder, role_of


@dataclass(frozen=True)
class Ecosystem:
    """Languages that share their packages and their test runners, as Java and Kotlin do."""

    name: str
    # The `Suite.language` of its plug-in, or else just a key.
    key: str
    suffixes: tuple[str, ...]
    # Matches the name of a file that makes its folder a package.
    manifest: str
    # Found in a command line that runs its tests.
    test_command: str
    # Whether its code can be compiled into a module that another language loads.
    is_native: bool = False
    # Whether it is the custom to keep a package's tests in another package beside it.
    has_test_packages: bool = False


ECOSYSTEMS = (
    Ecosystem(
        "Python",
        "python",
        (".py",),
        r"pyproject\.toml|setup\.(py|cfg)|pytest\.ini|requirements\.txt",
        r"py\.?test|unittest|tox|nox|manage\.py",
    ),
    Ecosystem(
        "JavaScript",
        "javascript",
        (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"),
        r"package\.json|deno\.jsonc?",
        r"jest|vitest|mocha|ava|playwright|karma|tap|(node|tsx) .*--test|(npm|pnpm|yarn|bun|deno|ng) .*test",
    ),
    Ecosystem("Go", "go", (".go",), r"go\.mod", r"go test|gotestsum|ginkgo"),
    Ecosystem("Rust", "rust", (".rs",), r"Cargo\.toml", r"cargo .*(test|nextest)", is_native=True),
    Ecosystem(
        "Java",
        "java",
        (".java", ".kt", ".scala", ".groovy"),
        r"pom\.xml|build\.(gradle|gradle\.kts|sbt)",
        r"mvnw?|gradlew?|sbt|ant",
    ),
    Ecosystem("Ruby", "ruby", (".rb",), r"Gemfile|.*\.gemspec", r"rspec|rake|rails test|ruby"),
    Ecosystem("PHP", "php", (".php",), r"composer\.json", r"phpunit|pest|(composer|artisan) .*test"),
    Ecosystem(
        "C or C++",
        "cpp",
        (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".cu"),
        # Every folder of a CMake or Meson project has a build file, so none of them marks a package.
        r"vcpkg\.json|conanfile\.txt",
        r"ctest|meson test|make .*(check|test)",
        is_native=True,
    ),
    Ecosystem("C#", "dotnet", (".cs", ".fs", ".vb"), r".*\.(cs|fs|vb)proj", r"dotnet test", has_test_packages=True),
    Ecosystem("Elixir", "elixir", (".ex", ".exs"), r"mix\.exs", r"mix test"),
    Ecosystem("Erlang", "erlang", (".erl", ".hrl"), r"rebar\.config", r"rebar3"),
    Ecosystem("Swift", "swift", (".swift",), r"Package\.swift", r"swift test|xcodebuild"),
    Ecosystem("Dart", "dart", (".dart",), r"pubspec\.yaml", r"(dart|flutter) test"),
    Ecosystem("Clojure", "clojure", (".clj", ".cljs", ".cljc"), r"deps\.edn|project\.clj", r"lein|clojure|clj"),
    Ecosystem("Haskell", "haskell", (".hs",), r".*\.cabal", r"(cabal|stack) test"),
    Ecosystem("OCaml", "ocaml", (".ml", ".mli"), r"dune-project", r"dune (run)?test"),
    Ecosystem("Julia", "julia", (".jl",), r"Project\.toml", r"julia"),
    Ecosystem("R", "r", (".R",), r"DESCRIPTION", r"Rscript|R CMD"),
    Ecosystem("Lua", "lua", (".lua",), r".*\.rockspec", r"busted|lua"),
    Ecosystem("Perl", "perl", (".pm", ".t"), r"Makefile\.PL|cpanfile", r"prove"),
    Ecosystem("Solidity", "solidity", (".sol",), r"foundry\.toml", r"(forge|hardhat|truffle) test", is_native=True),
    Ecosystem("Zig", "zig", (".zig",), r"build\.zig", r"zig .*test", is_native=True),
    Ecosystem("Fortran", "fortran", (".f90", ".F90"), r"fpm\.toml", r"fpm test", is_native=True),
)

# How the tests are run, by `Ecosystem.key`, where nearly all projects agree.
USUAL_COMMANDS = {
    "python": "pytest",
    "javascript": "npm test",
    "go": "go test ./...",
    "rust": "cargo test",
    "dotnet": "dotnet test",
    "elixir": "mix test",
    "swift": "swift test",
    "dart": "dart test",
    "ocaml": "dune test",
    "perl": "prove -l",
    "zig": "zig build test",
}

_BY_SUFFIX = {suffix: ecosystem for ecosystem in ECOSYSTEMS for suffix in ecosystem.suffixes}
_ANY_MANIFEST = re.compile("|".join(ecosystem.manifest for ecosystem in ECOSYSTEMS))
# The endings for which a reader expects another name than that of the ecosystem.
_DIALECTS = {".kt": "Kotlin", ".scala": "Scala", ".groovy": "Groovy", ".fs": "F#", ".vb": "Visual Basic"}
_DIALECTS |= dict.fromkeys((".ts", ".tsx", ".mts", ".cts"), "TypeScript")

_NOT_THE_PRODUCT = re.compile(
    r"(^|/)(_?examples?|samples?|demos?|docs?|website|templates?|bench(es|marks?)?|playground|fuzz|testdata|fixtures"
    r"|node_modules|vendor|third[-_]?party|site-packages|\.[^/]+)/",
    re.I,
)
# From here on, folders spell a namespace such as `com/example/demo`, or name parts of the product.
_START_OF_SOURCES = re.compile(r"(^|/)(src|lib|app|com|org|Sources)/")
# Settings and declarations that are written as code.
_NO_PROGRAM = re.compile(r".*\.(config|conf|d)\.[cm]?[jt]s|\..*|(gulp|grunt)file\..*|(nox|fab)file\.py", re.I)
_ONLY_TYPES = re.compile(
    r"[.-](test|spec)-d\.|\.(tst|d)\.[cm]?ts$|(^|/)(test-d|typing|type[-_]?(tests?|checks?|checking)|test-types)/"
)
_NAMED_LIKE_A_TEST = re.compile(r"(^|[._-])(tests?|spec|SUITE)[._-]|[a-z0-9](Tests?|Specs?|Suite)\.|^runtests\.")


def ecosystem_of(path: str) -> Ecosystem | None:
    """Return the ecosystem of a file of code. A shell script, SQL, a template and data have none."""
    return _BY_SUFFIX.get(posixpath.splitext(path)[1])


def ecosystem_of_manifest(path: str) -> Ecosystem | None:
    """Return the ecosystem whose package a file declares, if it is a manifest."""
    name = posixpath.basename(path)
    if not _ANY_MANIFEST.fullmatch(name):
        return None
    for ecosystem in ECOSYSTEMS:
        if re.fullmatch(ecosystem.manifest, name):
            return ecosystem
    return None


def started_by(command: str) -> set[Ecosystem]:
    """Return the ecosystems whose tests a command line seems to run."""
    return {one for one in ECOSYSTEMS if re.search(rf"\b({one.test_command})\b", command)}


def language_name(ecosystem: Ecosystem, paths: Iterable[str]) -> str:
    """Return what a reader would call the language of some files."""
    names = {_DIALECTS.get(posixpath.splitext(path)[1], ecosystem.name) for path in paths if ecosystem_of(path)}
    if len(names) == 1:
        return names.pop()
    return ecosystem.name


def needs_no_test(path: str) -> bool:
    """Return whether a file is a sample, a tool's settings, a test of types alone, or other people's code."""
    if _NO_PROGRAM.fullmatch(posixpath.basename(path)) or _ONLY_TYPES.search(path):
        return True
    sources = _START_OF_SOURCES.search(path)
    if sources:
        path = path[: sources.end()]
    return bool(_NOT_THE_PRODUCT.search(path))


def may_be_test_file(path: str) -> bool:
    """Return whether a file of code is named and placed like one that holds tests."""
    if ecosystem_of(path) is None or needs_no_test(path):
        return False
    if role_of(path) == "test" or path.endswith(".t"):
        return True
    return in_test_folder(path) and bool(_NAMED_LIKE_A_TEST.search(posixpath.basename(path)))
