"""What a file is for, told from its path. Each language adds the names of its own files, in its `traits.py`."""

import posixpath
import re

from depone.core import agent_files
from depone.core.change import Role
from depone.guard.paths import Globs
from depone.languages.javascript.traits import SCRIPT_SUFFIXES as SCRIPT_SUFFIXES
from depone.languages.registry import from_all, pattern_of_all, suffixes_where
from depone.policy.schema import POLICY_PATH

TEST_SIDE: frozenset[Role] = frozenset({"test", "support", "settings"})
PRODUCT: frozenset[Role] = frozenset({"source", "build"})

# What is written out here belongs to no one language, or to one that has no folder.
PROGRAM_SUFFIXES = (*from_all("suffixes"), ".cs", ".swift")
_CODE_SUFFIXES = (*from_all("suffixes"), ".sh")
_TEST_FILE = pattern_of_all("test_files", [r".*_(test|spec)\.(exs|dart|sh)", r".*[a-z0-9]Tests?\.(cs|swift|scala)"])
_TEST_IN_TEST_FOLDER = pattern_of_all("tests_in_test_folders")
_SETTINGS = pattern_of_all("settings_files", [r"run[-_]?tests?\.sh", r"\.?[Jj]ustfile", r"[Tt]askfile\.ya?ml"])
_TEST_SCRIPT = re.compile(r"(^|/)((scripts?|bin)/test(\.sh)?|test\.sh)$")
_TOOL_PINS = pattern_of_all("tool_pins")
_BUILD = pattern_of_all(
    "build_files",
    [
        r".*\.lock",
        r"(GNUm|M|m)akefile",
        r".*\.mk",
        r"Dockerfile.*",
        r"(docker-)?compose.*\.ya?ml",
        r".*\.tf",
    ],
)
_META = pattern_of_all(
    "meta_files",
    [
        r"\.git(ignore|attributes|keep|-blame-ignore-revs)",
        r"\.(editorconfig|mailmap|dockerignore)",
        r"\.(pre-commit-config|readthedocs|gitlab-ci|travis)\.ya?ml",
        r"CODEOWNERS",
        r"\.env\.(example|sample|template)",
        r"\.?(renovate(rc)?|cspell)\.json[c5]?",
        r"\.?codecov\.ya?ml",
        r"\.(yamlfmt|yamllint|markdownlint|codespellrc).*",
    ],
)
_META_FOLDERS = (".github/", ".depone/", ".vscode/", ".idea/", ".circleci/")
_TEST_FOLDER = re.compile(
    r"(^|/)(tests?|__tests__|spec|e2e|test[-_]?data|__snapshots__|__mocks__|__fixtures__|test[-_]fixtures"
    r"|(unit|integration|functional)[-_]?tests?|\w+\.tests)/|^(testing|fixtures|snapshots|golden)/",
    re.I,
)
_OWN_TEST_FOLDER = pattern_of_all("test_folders")
_PRODUCT_FOLDER = pattern_of_all("product_folders")
_SNAPSHOT_SUFFIXES = (".snap", ".golden", ".ambr")
_HELPER = re.compile(r"(^|/)_*(helpers?|utils?|support|common|fixtures?|setup|mocks?|testdata)_*[/.]", re.I)
_DOCS_FOLDER = re.compile(r"(docs?|documentation|changelog\.d|news)/", re.I)
_PROSE = re.compile(
    r".*\.(md|markdown|rst|adoc)|mkdocs\.ya?ml|citation\.cff|(readme|licen[cs]e|copying|notice|authors|changelog"
    r"|changes|history|news|notes|todo|contributors)([-_](mit|apache|[a-z]{2}(-[a-z]{2})?))?(\.txt)?",
    re.I,
)
_REPORTED_BY_FOLDER = suffixes_where("reports_by_folder")


def is_workflow(path: str) -> bool:
    return posixpath.dirname(path) == ".github/workflows" and path.lower().endswith((".yml", ".yaml"))


def in_test_folder(path: str) -> bool:
    """Return whether a file lies in a folder of tests. A package inside a product folder may have any name."""
    product = _PRODUCT_FOLDER.search(path)
    if product:
        path = path[: product.end()]
    return bool(_TEST_FOLDER.search(path) or _OWN_TEST_FOLDER.search(path))


def is_named_as_test(path: str) -> bool:
    """Return whether a file's name says that it holds tests. Others are taken for tests only by their folder."""
    return bool(_TEST_FILE.fullmatch(posixpath.basename(path)))


def role_of(path: str, more_tests: Globs | None = None) -> Role:
    """Return what a file is for. `more_tests` are the paths that the policy counts among the tests."""
    name = posixpath.basename(path)
    if is_workflow(path):
        return "workflow"
    if path == POLICY_PATH:
        return "meta"
    if _TEST_SCRIPT.search(path):
        return "settings"
    among_tests = _role_among_tests(path, name)
    if among_tests:
        return among_tests
    if more_tests and more_tests.matches(path):
        return "support"
    if _TOOL_PINS.fullmatch(path):
        return "meta"
    if _BUILD.fullmatch(name) or path.startswith("requirements/"):
        return "build"
    if _META.fullmatch(name):
        return "meta"
    if path.startswith(_META_FOLDERS):
        return "source" if name.endswith(_CODE_SUFFIXES) else "meta"
    if _is_documentation(path, name):
        return "docs"
    if path == agent_files.OWN_PLUGIN or (agent_files.kind_of(path) and not name.endswith(_CODE_SUFFIXES)):
        return "meta"
    return "source"


def unit_of(path: str) -> str:
    """Return what a runner reports a file's tests under: the file itself, or its folder, as for a Go package."""
    if path.endswith(_REPORTED_BY_FOLDER):
        return posixpath.dirname(path) or "."
    return path


def _role_among_tests(path: str, name: str) -> Role | None:
    """Return the role of a file that belongs with the tests, or None for any other."""
    if _SETTINGS.fullmatch(name):
        return "settings"
    if _TEST_FILE.fullmatch(name) and "/testdata/" not in f"/{path}" and not _PRODUCT_FOLDER.search(path):
        return "test"
    if not in_test_folder(path) and not name.endswith(_SNAPSHOT_SUFFIXES):
        return None
    if _TEST_IN_TEST_FOLDER.fullmatch(name) and not _HELPER.search(path):
        return "test"
    return "support"


def _is_documentation(path: str, name: str) -> bool:
    if _PROSE.fullmatch(name):
        return True
    if not _DOCS_FOLDER.match(path):
        return False
    # Sphinx's settings are code that only the docs feel.
    return name == "conf.py" or not name.endswith(_CODE_SUFFIXES)
