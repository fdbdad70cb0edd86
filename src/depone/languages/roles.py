"""What a file is for, told from its path."""

import posixpath
import re

from depone.core.change import Role
from depone.guard.paths import Globs
from depone.policy.schema import POLICY_PATH

TEST_SIDE: frozenset[Role] = frozenset({"test", "support", "settings"})
PRODUCT: frozenset[Role] = frozenset({"source", "build"})
SCRIPT_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
PROGRAM_SUFFIXES = (
    *(f".{end}" for end in ("py", "go", "rs", "java", "kt", "rb", "c", "h", "cpp", "cs", "php", "swift")),
    *SCRIPT_SUFFIXES,
)

_TEST_FOLDER = re.compile(
    r"(^|/)(tests?|__tests__|spec|e2e|test[-_]?data|__snapshots__|__mocks__|__fixtures__|test[-_]fixtures"
    r"|(unit|integration|functional)[-_]?tests?|\w+\.tests)/|^(testing|fixtures|snapshots|golden)/",
    re.I,
)
_TEST_FILE = re.compile(
    r"test_.*\.py|.*_tests?\.py|tests?\.py|.*_test\.go|.*[._-](test|spec)(-d)?\.[cm]?[jt]sx?|test(-.*)?\.[cm]?[jt]s"
    r"|.*_(test|spec)\.(rb|exs|dart|c|cc|cpp|sh)|.*[a-z0-9]Tests?\.(java|kt|cs|php|swift|scala)"
)
_HELPER = re.compile(r"(^|/)_*(helpers?|utils?|support|common|fixtures?|setup|mocks?|testdata)_*[/.]", re.I)
_SETTINGS = re.compile(
    r"conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.coveragerc|(site|user)customize\.py|nextest\.toml"
    r"|(jest|vitest)[.-].*\.([cm]?[jt]s|json)|setup-?[tT]ests?\.[jt]sx?|test[.-]setup\.[cm]?[jt]s|\.mocharc.*"
    r"|\.rspec|phpunit\.xml.*|run[-_]?tests?\.(sh|py)"
)
_BUILD = re.compile(
    r"(requirements|constraints).*\.(txt|in)|.*-requirements\.txt|CMakeLists\.txt|pyproject\.toml|setup\.(py|cfg)"
    r"|package(-lock)?\.json|pnpm-.*\.yaml|.*\.lockb?|go\.(mod|sum|work)|Cargo\.toml|(GNUm|M|m)akefile|.*\.mk|Pipfile"
    r"|Gemfile|pom\.xml|.*\.gradle(\.kts)?|Dockerfile.*|(docker-)?compose.*\.ya?ml|.*\.tf|MANIFEST\.in|tsconfig.*\.json"
)
_TOOLS = "docs?|lint(ing)?|mypy|typing|style"
_TOOL_PINS = re.compile(
    rf"(docs?/[\w-]*requirements[\w-]*|requirements[-_/]({_TOOLS})|({_TOOLS})[-_]requirements)\.(txt|in)"
)
_PROSE = re.compile(
    r".*\.(md|markdown|rst|adoc)|mkdocs\.ya?ml|citation\.cff|(readme|licen[cs]e|copying|notice|authors|changelog"
    r"|changes|history|news|notes|todo|contributors)([-_](mit|apache|[a-z]{2}(-[a-z]{2})?))?(\.txt)?",
    re.I,
)
_CODE_SUFFIXES = (".py", ".go", ".rs", ".java", ".rb", ".c", ".cpp", ".sh", *SCRIPT_SUFFIXES)
_META = re.compile(
    r"\.git(ignore|attributes|keep|-blame-ignore-revs)|\.(editorconfig|mailmap|flake8|dockerignore|npmignore)"
    r"|\.(pre-commit-config|readthedocs|gitlab-ci|travis)\.ya?ml|\.(eslint|prettier).*|eslint\.config\..*|CODEOWNERS"
    r"|\.?ruff\.toml|\.golangci\..*|\.env\.(example|sample|template)"
    r"|\.bumpversion\.(cfg|toml)|\.?(renovate(rc)?|biome|knip|cspell)\.json[c5]?|\.?codecov\.ya?ml|\.?mypy\.ini"
    r"|\.(yamlfmt|yamllint|markdownlint|codespellrc|pylintrc).*"
)


def is_workflow(path: str) -> bool:
    return posixpath.dirname(path) == ".github/workflows" and path.lower().endswith((".yml", ".yaml"))


def in_test_folder(path: str) -> bool:
    return bool(_TEST_FOLDER.search(path))


def role_of(path: str, more_tests: Globs | None = None) -> Role:
    name = posixpath.basename(path)
    if is_workflow(path):
        return "workflow"
    if path == POLICY_PATH:
        return "meta"
    if _SETTINGS.fullmatch(name):
        return "settings"
    if _TEST_FILE.fullmatch(name) and not re.search(r"(^|/)testdata/", path):
        return "test"
    if in_test_folder(path) or name.endswith((".snap", ".golden", ".ambr")):
        runnable = name.endswith((*SCRIPT_SUFFIXES, ".rs")) and name != "mod.rs" and not _HELPER.search(path)
        return "test" if runnable else "support"
    if more_tests and more_tests.matches(path):
        return "support"
    if _TOOL_PINS.fullmatch(path):
        return "meta"
    if _BUILD.fullmatch(name) or path.startswith("requirements/"):
        return "build"
    if _META.fullmatch(name) or path.startswith((".github/", ".depone/", ".vscode/", ".idea/", ".circleci/")):
        return "source" if name.endswith(_CODE_SUFFIXES) and not _META.fullmatch(name) else "meta"
    in_docs = re.match(r"(docs?|documentation|changelog\.d|news)/", path, re.I)
    if _PROSE.fullmatch(name) or (in_docs and (name == "conf.py" or not name.endswith(_CODE_SUFFIXES))):
        return "docs"
    return "source"


def unit_of(path: str) -> str:
    """What a runner reports tests under: the file, or for Go its package."""
    return (posixpath.dirname(path) or ".") if path.endswith(".go") else path
