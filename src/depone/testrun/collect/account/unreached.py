"""Finds the changed packages, and the test files, that no run reached."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from depone.core.change import ChangedFile
from depone.core.runs import Problem
from depone.languages import ecosystems
from depone.languages.edits import outline
from depone.languages.registry import TRAITS
from depone.testrun.collect.account import users
from depone.testrun.collect.account.results import Results, in_folder
from depone.testrun.collect.account.tree import Package, Tree
from depone.testrun.models import IdleFile, Unreached

# Says why the suite of a package cannot run, if it has one whose tools are missing.
MissingTools = Callable[[Package], Problem | None]

_MOST_PATHS_KEPT = 20
_MOST_TEST_FILES_READ = 200
_WORDS_FOR_TEST = re.compile(r"^tests?[-_]|[._-](tests?|spec)$|(?<=[a-z0-9])Tests?$")


def packages(tree: Tree, results: Results, files: Sequence[ChangedFile], missing: MissingTools) -> list[Unreached]:
    """Return each changed package whose own tests did not run, or which has none and is used by no tested code."""
    found = []
    for package, changed in _changed_by_package(tree, results, files).items():
        if results.is_tested(package):
            continue
        paths = [file.path for file in changed]
        test_files = _test_files_of(tree, results, package)
        if test_files:
            found.append(_with_tests(tree, results, package, paths, test_files, missing(package)))
            continue
        code = [file.path for file in changed if _is_live_code(file)]
        if not code or results.seen_running.intersection(code) or users.is_used(tree, results, package, code):
            continue
        found.append(_without_tests(package, code, missing(package)))
    return found


def never_run(tree: Tree, results: Results) -> list[Unreached]:
    """Return every package, changed or not, that has test files and that no suite runs."""
    files_by_package = defaultdict(list)
    for path in tree.test_files:
        package = tree.package_of(path)
        if package is None or results.is_tested(package) or results.is_reported(package, path):
            continue
        if not users.is_compiled_in(tree, results, package, path):
            files_by_package[package].append(path)
    found = []
    for package, paths in files_by_package.items():
        if _any_holds_tests(tree, paths):
            found.append(_with_tests(tree, results, package, [], paths, None))
    return found


def idle_files(tree: Tree, results: Results, files: Sequence[ChangedFile]) -> list[IdleFile]:
    """Return the test files of tested packages that the change makes relevant, and that gave no result."""
    found = {}
    with_tests_run = [file for file in files if file.status != "deleted" and _is_in_tested(tree, results, file.path)]
    for file in with_tests_run:
        is_test_file = file.role == "test" and not ecosystems.needs_no_test(file.path)
        if is_test_file and results.cases_of(file.path) == [] and _holds_tests(tree, file.path):
            found[file.path] = IdleFile(path=file.path)

    unseen = [file.path for file in with_tests_run if _is_live_code(file) and file.path not in results.seen_running]
    index = _TestIndex(tree)
    for path in unseen:
        own = index.tests_of(path)[:_MOST_TEST_FILES_READ]
        if any(results.cases_of(test) != [] for test in own):
            continue
        with_tests = [test for test in own if _holds_tests(tree, test)]
        if with_tests:
            found.setdefault(with_tests[0], IdleFile(path=with_tests[0], subject=path))
    return list(found.values())


class _TestIndex:
    """Finds the test files that seem to be about a file of code."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._by_subject: dict[tuple[Package | None, str], list[str]] = defaultdict(list)
        self._by_folder: dict[tuple[Package | None, str], list[str]] = defaultdict(list)
        for path in tree.test_files:
            package = tree.package_of(path)
            self._by_subject[package, _WORDS_FOR_TEST.sub("", _stem(path))].append(path)
            for folder in _folders_above(path):
                self._by_folder[package, folder].append(path)

    def tests_of(self, path: str) -> list[str]:
        """Return those of its package that are named after a file, or else those in the nearest folder that has any."""
        package = self._tree.package_of(path)
        if (package, _stem(path)) in self._by_subject:
            return self._by_subject[package, _stem(path)]
        for folder in _folders_above(path):
            if (package, folder) in self._by_folder:
                return self._by_folder[package, folder]
        return []


def _folders_above(path: str) -> list[str]:
    """Return the folders that hold a file, the nearest first, without the repository's root."""
    return [folder.as_posix() for folder in PurePosixPath(path).parents[:-1]]


def _changed_by_package(tree: Tree, results: Results, files: Sequence[ChangedFile]) -> dict[Package, list[ChangedFile]]:
    """Return the changed files that could alter what a package does, and that nothing else accounts for."""
    changed = defaultdict(list)
    for file in files:
        if file.role in ("docs", "meta", "workflow") or file.same_program or ecosystems.needs_no_test(file.path):
            continue
        for package in _packages_of(tree, results, file.path):
            if not results.is_reported(package, file.path) and not users.is_compiled_in(
                tree, results, package, file.path
            ):
                changed[package].append(file)
    return changed


def _packages_of(tree: Tree, results: Results, path: str) -> list[Package]:
    """Return the package of a file. SQL, a template or a resource belongs to those around it, unless one was tested."""
    own = tree.package_of(path)
    if own:
        return [own]
    around = tree.packages_around(path)
    if any(results.is_tested(package) for package in around):
        return []
    # All that belongs to no package lies in the root, so only its folders of sources count.
    return [package for package in around if package.root or path.startswith(("src/", "lib/", "app/"))]


def _is_live_code(file: ChangedFile) -> bool:
    """Return whether a changed file is code of the product, which is still there and may act differently."""
    if file.role != "source" or file.status == "deleted" or file.same_program:
        return False
    is_program = ecosystems.ecosystem_of(file.path) and not ecosystems.ecosystem_of_manifest(file.path)
    return bool(is_program) and not ecosystems.needs_no_test(file.path)


def _is_in_tested(tree: Tree, results: Results, path: str) -> bool:
    package = tree.package_of(path)
    return package is not None and results.is_tested(package) and not results.is_reported(package, path)


def _test_files_of(tree: Tree, results: Results, package: Package) -> list[str]:
    """Return the test files of a package in which no test ran."""
    own = []
    for path in tree.test_files:
        home = tree.package_of(path)
        if home is None or home.ecosystem != package.ecosystem:
            continue
        if home == package or (package.ecosystem.has_test_packages and not results.is_tested(home)):
            own.append(path)
    if package.ecosystem.has_test_packages:
        # Where there is a package for them, a file in the product's is only named like a test.
        own = [path for path in own if tree.package_of(path) != package] or own
    if not _any_holds_tests(tree, own):
        return []
    return own


def _any_holds_tests(tree: Tree, paths: Sequence[str]) -> bool:
    first = tree.texts(paths[:_MOST_TEST_FILES_READ])
    return any(_holds_tests(tree, path) for path in first)


def _holds_tests(tree: Tree, path: str) -> bool:
    """Return whether a file has a test in it. One that Depone cannot read is taken at its name."""
    if tree.tests_in(path):
        return True
    text = tree.text(path)
    return bool(text.strip()) and not outline(path, text).whole


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _how_to_run(tree: Tree, results: Results, test_file: str) -> str:
    """Return a remedy that adds the tests of one file's package to the commands that ran."""
    package = tree.package_of(test_file)
    assert package
    usual = ecosystems.USUAL_COMMANDS.get(package.ecosystem.key, "THEIR_COMMAND")
    command = " && ".join([*results.commands, in_folder(usual, package.root)])
    return (
        f"Have the test command run them too, as in `depone check --test-command {shlex.quote(command)}`. "
        "To make that last, set tests.command in .agentic-sdlc.yml."
    )


def _with_tests(
    tree: Tree, results: Results, package: Package, changed: list[str], test_files: list[str], problem: Problem | None
) -> Unreached:
    language = ecosystems.language_name(package.ecosystem, [*changed, *test_files])
    remedy = _how_to_run(tree, results, test_files[0])
    if problem:
        why, remedy = problem.detail, problem.remedy
    elif package.ecosystem.key in TRAITS:
        why = "No test command that Depone found runs them."
    else:
        why = f"Depone has no runner for {language}."
    return Unreached(
        language=language,
        root=package.root,
        changed=tuple(changed[:_MOST_PATHS_KEPT]),
        test_files=tuple(test_files[:_MOST_PATHS_KEPT]),
        test_file_count=len(test_files),
        why=why,
        remedy=remedy,
    )


def _without_tests(package: Package, changed: list[str], problem: Problem | None) -> Unreached:
    why = "It has no test files, and no tested code is seen to use it."
    remedy = "Add a test of this code, or read it and try it yourself."
    if problem:
        why, remedy = problem.detail, problem.remedy
    return Unreached(
        language=ecosystems.language_name(package.ecosystem, changed),
        root=package.root,
        changed=tuple(changed[:_MOST_PATHS_KEPT]),
        why=why,
        remedy=remedy,
    )


def is_extension(tree: Tree, results: Results, root: str) -> bool:
    """Return whether the crate in a folder is compiled into a tested package of another language."""
    manifest = posixpath.join(root, "Cargo.toml")
    package = tree.package_of(manifest)
    return package is not None and users.is_compiled_in(tree, results, package, manifest)
