"""Finds the test suites of a tree: those that the policy names, or one for each package that has tests."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from depone.guard.paths import inside
from depone.languages import makefile, own_command, task_files
from depone.languages.recipes import Call, call_in, steps
from depone.languages.registry import all_languages, parse_call
from depone.languages.roles import in_test_folder
from depone.languages.suites import Suite
from depone.policy.schema import Policy, TestSuite
from depone.system.git.repository import Repository, shown

_FOREIGN = re.compile(r"(^|/)(node_modules|vendor|third_party|site-packages|\.[^/]+)/")
_STARTS_A_TASK_RUNNER = re.compile(r"\b(tox|nox|hatch)\b")


def names_suites(policy: Policy) -> bool:
    """Return whether a policy says how the tests are run."""
    return bool(policy.tests.command or policy.tests.suites)


def from_policy(repo: Repository, tree: str, policy: Policy) -> list[Suite]:
    """Return the suites that a policy names. Those with no JUnit report are observed, like the ones that are found."""
    named = list(policy.tests.suites)
    if policy.tests.command:
        named.append(TestSuite.model_construct(command=policy.tests.command, junit=policy.tests.junit))
    found = []
    if not all(one.junit for one in named):
        found = _found_by_languages(_TreeFiles(repo, tree))
    return [_named_suite(one, found) for one in named]


def _named_suite(named: TestSuite, found: Sequence[Suite]) -> Suite:
    root = (named.folder or "").strip("/")
    if root == ".":
        root = ""
    paths = tuple(named.paths)
    if named.junit:
        call = Call("command", (named.command,))
        return Suite(root, "command", (call,), declared=True, junit=named.junit, paths=paths)

    spelt_out = [call_in(step, parse_call) for step in steps(named.command)]
    below = [replace(suite, script="") for suite in found if inside(suite.root, root)]
    own = [suite for suite in below if suite.root == root]
    suite = Suite(root, "command")
    if len(own) == 1:
        # The language brings its recorder and its builds. Its bare calls stay out, since the user chose this command.
        suite = replace(own[0], calls=(), task_runner="", environments=(), not_run="")
        below.remove(own[0])
    suite = replace(suite, inner=tuple(below), paths=paths, may_install=True, declared=any(spelt_out))
    return suite.through(named.command)


def discover(repo: Repository, tree: str) -> list[Suite]:
    """Return the suites of a tree. One whose own command may run others has those as its `inner` ones."""
    files = _TreeFiles(repo, tree)
    suites = _with_one_owner_for_each_script(_found_by_languages(files))
    suites += _suite_around_the_others(files, suites)
    return [_with_inner(suite, suites) for suite in suites]


def _found_by_languages(files: "_TreeFiles") -> list[Suite]:
    suites = []
    for language in all_languages():
        suites += language.find_suites(files)
    return suites


def _with_one_owner_for_each_script(suites: list[Suite]) -> list[Suite]:
    """Where several languages find one `make test`, leave it to the first whose runner it names."""
    owners: dict[tuple[str, str], Suite] = {}
    for suite in sorted(suites, key=lambda suite: not suite.declared):
        owners.setdefault((suite.root, suite.script), suite)
    kept = []
    for suite in suites:
        if owners[suite.root, suite.script] is suite or not suite.script:
            kept.append(suite)
        elif suite.runner != "script":
            kept.append(replace(suite, script=""))
    return kept


def _suite_around_the_others(files: "_TreeFiles", suites: Sequence[Suite]) -> list[Suite]:
    """Return a suite for the root's own command, where no language has found a suite at the root."""
    if any(not suite.root for suite in suites):
        return []
    target = own_command.test_target(files, "")
    if target and any(suite.task_runner for suite in suites) and _STARTS_A_TASK_RUNNER.search("\n".join(target.lines)):
        # It hands the tests on to a tool that would install, and each package's suite runs that tool's steps.
        return []
    suite = own_command.applied_to(Suite("", "command"), files)
    return [suite] if suite.script else []


def _with_inner(suite: Suite, suites: Sequence[Suite]) -> Suite:
    if not suite.script:
        return suite
    inner = [other for other in suites if other is not suite and inside(other.root, suite.root)]
    return replace(suite, inner=tuple(inner))


class _TreeFiles:
    """A Git tree, as `languages.suites.TreeFiles` describes it."""

    def __init__(self, repo: Repository, tree: str) -> None:
        self._repo = repo
        self._tree = tree
        entries = {shown(entry.path): entry for entry in repo.entries(tree)}
        self.paths = dict.fromkeys(path for path in entries if not _FOREIGN.search(path)).keys()

        names = {*makefile.NAMES, *task_files.NAMES, *own_command.SCRIPT_NAMES}
        for language in all_languages():
            names.update(language.manifests)
        wanted = []
        for path in self.paths:
            is_manifest = posixpath.basename(path) in names and not in_test_folder(path)
            if is_manifest or path.endswith(makefile.PART_SUFFIXES):
                wanted.append(entries[path])
        self.texts = {document.path: document.text for document in repo.documents(wanted)}

    def matching(self, pattern: str, paths: Sequence[str]) -> list[str]:
        return self._repo.matching(self._tree, pattern, paths)
