"""Traces the results of the change's own runs back to test files and packages."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Sequence

from depone.core.runs import COMMAND_OUTPUT, Case, Grid
from depone.guard.paths import inside
from depone.languages import ecosystems, makefile
from depone.languages.ecosystems import ECOSYSTEMS, Ecosystem
from depone.languages.edits import bare_of
from depone.languages.javascript.package import read_package, scripts_of
from depone.languages.registry import TRAITS
from depone.languages.roles import unit_of
from depone.languages.suites import Suite
from depone.testrun.collect.account.tree import Package, Tree

_MOST_NAMESAKES_READ = 20
_COMMENT = re.compile(r"(^|\s)#.*", re.MULTILINE)


class Results:
    """What gave a result on the new code.

    A result that cannot be traced to a file may have come from any test that its suite could have run. The doubt
    counts in the change's favour, since a report that names no files is no fault of the change.
    """

    def __init__(self, tree: Tree, runs: Sequence[tuple[Suite, Grid]]) -> None:
        self._tree = tree
        # The packages in which a test passed or failed.
        self.tested: set[Package] = set()
        # The changed files whose code the recorder saw running.
        self.seen_running: set[str] = set()
        self._cases_by_file: dict[str, list[Case]] = defaultdict(list)
        self._cases_by_name: dict[str, list[Case]] = defaultdict(list)
        # Ecosystems and folders where there is no telling which tests ran.
        self._untraced: list[tuple[Ecosystem, str]] = []
        self._without_evidence: list[Suite] = []
        # The command of each suite, as it would be typed at the repository's root.
        self.commands = [as_typed(suite, grid.command) for suite, grid in runs]
        for suite, grid in runs:
            if grid.new_new:
                self._add(suite, grid)

    def is_tested(self, package: Package) -> bool:
        """Return whether some test of a package passed or failed, or may have."""
        if package in self.tested:
            return True
        return any(package.ecosystem == one and inside(package.root, root) for one, root in self._untraced)

    def is_reported(self, package: Package, path: str) -> bool:
        """Return whether a file lies in a suite that passed no test at all, which `tests:pass` already says."""
        for suite in self._without_evidence:
            is_elsewhere = not inside(path, suite.root) or any(inside(path, other) for other in suite.nested)
            if suite.language in ("command", package.ecosystem.key) and not is_elsewhere:
                return True
        return False

    def cases_of(self, path: str) -> list[Case] | None:
        """Return the results of the tests in a file, or None if there is no telling."""
        if path in self._cases_by_file:
            return self._cases_by_file[path]
        ecosystem = ecosystems.ecosystem_of(path)
        if any(ecosystem == one and inside(path, root) for one, root in self._untraced):
            return None

        cases = [case for case in self._cases_by_file.get(unit_of(path), ()) if _failed_whole(case)]
        for test in self._tree.tests_in(path):
            namesakes = self._cases_by_name.get(test.bare, [])[:_MOST_NAMESAKES_READ]
            cases.extend(case for case in namesakes if self._may_stem_from(case, path, test.bare))
        return cases

    def _may_stem_from(self, case: Case, path: str, name: str) -> bool:
        """Return whether a result may be that of a test in another file than the one it is reported under."""
        if case.file not in self._tree.paths:
            # Go reports a test under its folder.
            return case.file == unit_of(path)
        # An inherited or included test is reported under a file that does not spell its name.
        return name not in self._tree.text(case.file)

    def _add(self, suite: Suite, grid: Grid) -> None:
        run = grid.new_new[0]
        if run.problem or not any(case.outcome == "passed" for case in run.cases):
            self._without_evidence.append(suite)
        for footprint in run.recording.footprints if run.recording else ():
            self.seen_running.update(path for path, _ in footprint.functions)
            self.seen_running.update(footprint.lines)

        traced: set[Ecosystem] = set()
        untraced = []
        for case in run.cases:
            path = self._file_of(case)
            self._cases_by_file[path or case.file].append(case)
            self._cases_by_name[bare_of(case.key)].append(case)
            if case.outcome not in ("passed", "failed"):
                continue
            package = self._package_of(path or case.file, suite)
            if package:
                self.tested.add(package)
                traced.add(package.ecosystem)
            elif case.name:
                untraced.append(case)

        for ecosystem in self._run_without_trace(suite, grid.command, traced, untraced):
            self._untraced.append((ecosystem, suite.root))

    def _run_without_trace(
        self, suite: Suite, command: str, traced: set[Ecosystem], untraced: Sequence[Case]
    ) -> set[Ecosystem]:
        """Return the ecosystems whose tests a suite ran, without results that lead to their files."""
        steps = [self._spelt_out(suite, step.strip()) for step in re.split(r"&&|;|\n", command)]
        # A step that gives only an exit status still counts.
        started = ecosystems.started_by(_COMMENT.sub("", "\n".join(steps))) - traced
        if suite.junit:
            if untraced and not started:
                return set(ECOSYSTEMS)
            return started

        # Had a runner that Depone observes been started, it would have given results. C has many that it does not.
        found = {ecosystem for ecosystem in started if ecosystem.key not in TRAITS or ecosystem.key == "cpp"}
        languages = {suite.language, *(inner.language for inner in suite.inner)}
        for place in {case.file for case in untraced}:
            # A compiled test is no file of the tree, and yet its ending tells the language.
            of_place = ecosystems.ecosystem_of(place)
            if place == COMMAND_OUTPUT:
                # The suites inside it speak for their own languages. C has no manifest that would give it a suite.
                own = "cpp" if suite.language == "command" else suite.language
                found.update(ecosystem for ecosystem in ECOSYSTEMS if ecosystem.key == own)
            elif of_place:
                found.add(of_place)
            else:
                found.update(ecosystem for ecosystem in ECOSYSTEMS if ecosystem.key in languages)
        return found

    def _spelt_out(self, suite: Suite, command: str) -> str:
        """Return what a command runs, with the lines of its Makefile target, package script or shell script."""
        words = command.split()
        lines: list[str] = []
        if words[:1] == ["make"]:
            texts = self._tree.texts(posixpath.join(suite.root, name) for name in makefile.NAMES)
            parsed = makefile.Makefile("\n".join(texts.values()))
            for target in words[1:]:
                lines.extend(parsed.commands(target))
        elif words[:1] in (["npm"], ["pnpm"], ["yarn"], ["bun"]):
            scripts = scripts_of(read_package(self._tree.text(posixpath.join(suite.root, "package.json"))))
            lines.extend(_with_scripts_called(scripts))
        lines = lines or [command]

        shell_scripts = re.findall(r"[\w./-]+\.(?:ba)?sh\b|\b(?:scripts?|bin)/test\b", "\n".join(lines))
        paths = [posixpath.normpath(posixpath.join(suite.root, name)) for name in shell_scripts]
        return "\n".join([*lines, *self._tree.texts(paths).values()])

    def _file_of(self, case: Case) -> str | None:
        """Return the file of a result, which a JUnit report may give as the name of a class."""
        if case.file in self._tree.paths:
            return case.file
        class_name = case.file.replace("\\", ".").rpartition(".")[2]
        return self._tree.test_file_named(class_name)

    def _package_of(self, place: str, suite: Suite) -> Package | None:
        """Return the package of the file, or for Go the folder, under which a test is reported."""
        if place in self._tree.paths:
            return self._tree.package_of(place) or _own_package(suite)
        if place in self._tree.go_tests:
            return self._tree.package_of(self._tree.go_tests[place][0])
        return None


def in_folder(command: str, folder: str) -> str:
    """Return a command line that runs a command in one of the repository's folders."""
    if folder:
        return f"(cd {shlex.quote(folder)} && {command})"
    if "cd" in command.split():
        # The next command has to start at the root again.
        return f"({command})"
    return command


def as_typed(suite: Suite, command: str) -> str:
    """Return a suite's command as it would be typed at the repository's root."""
    return in_folder(_for_a_shell(suite, command), suite.root)


def _for_a_shell(suite: Suite, command: str) -> str:
    """Return a command for a shell that starts a bare runner the way Depone does."""
    if suite.script or suite.junit:
        return command
    if command.startswith(("pytest", "unittest")):
        # This puts the working folder on Python's path.
        return f"python -m {command}"
    if command.startswith(("jest", "vitest", "mocha", "ava")):
        return f"npx --no -- {command}"
    return command


def _own_package(suite: Suite) -> Package | None:
    """Return a suite's package, to which a test in a file of another kind belongs, such as a doctest in a README."""
    for ecosystem in ECOSYSTEMS:
        if ecosystem.key == suite.language:
            return Package(ecosystem, suite.root)
    return None


def _failed_whole(case: Case) -> bool:
    return not case.name and case.outcome == "failed"


def _with_scripts_called(scripts: dict[str, str]) -> list[str]:
    """Return a package's test script, and the scripts that it names."""
    own = [scripts[name] for name in ("pretest", "test", "posttest") if name in scripts]
    words = " ".join(own).split()
    return own + [scripts[word] for word in words if word in scripts]
