"""Finds the test suites of a tree: the policy's own, or one for each package that has tests."""

import posixpath
import re
from collections.abc import Sequence

from depone.languages import makefile
from depone.languages.recipes import Call
from depone.languages.registry import all_languages
from depone.languages.roles import in_test_folder
from depone.languages.suites import Suite
from depone.policy.schema import Policy
from depone.system.git.repository import Repository, shown

_FOREIGN = re.compile(r"(^|/)(node_modules|vendor|third_party|site-packages|\.[^/]+)/")


def from_policy(policy: Policy) -> list[Suite]:
    """Return the suite of the policy's test command, if it has one."""
    if not policy.tests.command:
        return []
    call = Call("command", (policy.tests.command,))
    return [Suite("", "command", (call,), declared=True, junit=policy.tests.junit or "")]


def discover(repo: Repository, tree: str) -> list[Suite]:
    """Return the suites that each language finds in a tree."""
    files = _TreeFiles(repo, tree)
    return [suite for language in all_languages() for suite in language.find_suites(files)]


class _TreeFiles:
    """A Git tree, as `languages.suites.TreeFiles` describes it."""

    def __init__(self, repo: Repository, tree: str) -> None:
        self._repo = repo
        self._tree = tree
        entries = {shown(entry.path): entry for entry in repo.entries(tree)}
        self.paths = {path: None for path in entries if not _FOREIGN.search(path)}.keys()

        names = {*makefile.NAMES, *(name for language in all_languages() for name in language.manifests)}
        wanted = [
            entries[path] for path in self.paths if posixpath.basename(path) in names and not in_test_folder(path)
        ]
        self.texts = {document.path: document.text for document in repo.documents(wanted)}

    def matching(self, pattern: str, paths: Sequence[str]) -> list[str]:
        return self._repo.matching(self._tree, pattern, paths)
