"""Pairs the suites of the base with those of the change, and keeps the ones that the change can affect."""

import re
from collections.abc import Callable

from depone.core.change import Change
from depone.guard.paths import inside
from depone.languages.suites import SUFFIXES, Suite
from depone.policy.schema import Policy
from depone.system.git.repository import Repository
from depone.testrun.collect import discovery
from depone.testrun.collect.fourway import Pair

_SHOWCASE = re.compile(r"(^|/)(examples?|samples?|demos?|docs?|website|templates?|benchmarks?)(/|$)")
_TOOLING = re.compile(r"^(profil(er|ing)|fuzz(er|ing)?|perf|executor(es)?|playground)(/|$)")


def pairs(repo: Repository, old_tree: str, new_tree: str, policy: Policy, proposed: Policy) -> list[Pair]:
    """`proposed` is the change's own policy. Its command is used only if the base has none at all."""
    if own := discovery.from_policy(policy):
        return [Pair(own[0], own[0])]
    old = discovery.discover(repo, old_tree)
    if (first := discovery.from_policy(proposed)) and not any(suite.calls for suite in old):
        return [Pair(None, first[0])]
    new = old if new_tree == old_tree else discovery.discover(repo, new_tree)
    before, after = ({(suite.root, suite.language): suite for suite in side} for side in (old, new))
    return [Pair(before.get(key), after.get(key)) for key in sorted(before.keys() | after.keys())]


def affected(repo: Repository, tree: str, found: list[Pair], change: Change) -> list[Pair]:
    """A package is affected by its own files, by files that belong to no package, and by any package that it names."""
    everything = [pair.for_new_tests for pair in found]
    roots = sorted({suite.root for suite in everything}, key=len, reverse=True)

    def home(path: str) -> str | None:
        return next((root for root in roots if inside(path, root)), None)

    homes = {(home(path), file.role in ("docs", "meta", "workflow")) for file in change.files for path in file.paths}
    if any(not root and not inert for root, inert in homes):
        return found
    chosen = {root for root, _ in homes if root is not None}
    spreading = {root for root, inert in homes if root and not inert}
    while spreading and len(chosen) < len(roots):
        names = {name for suite in everything if suite.root in spreading for name in _names(suite, change)}
        spreading = {root for path in repo.mentioning(tree, sorted(names)) if (root := home(path)) is not None} - chosen
        chosen |= spreading
        spreading.discard("")
    return [pair for pair in found if pair.for_new_tests.root in chosen]


def without_bystanders(chosen: list[Pair], change: Change, can_run: Callable[[Suite], bool]) -> list[Pair]:
    """Leaves out untouched examples and, if their tools are not installed, side tools and other languages."""
    paths = [path for file in change.files for path in file.paths]

    def stands_by(suite: Suite) -> bool:
        if suite.root and any(inside(path, suite.root) for path in paths):
            return False
        if _SHOWCASE.search(suite.root) or (_TOOLING.search(suite.root) and not can_run(suite)):
            return True
        return not (any(path.endswith(SUFFIXES[suite.language]) for path in paths) or can_run(suite))

    return [pair for pair in chosen if not stands_by(pair.for_new_tests)] or chosen


def _names(suite: Suite, change: Change) -> set[str]:
    """The package's own names, and those under which its changed Python is imported."""
    below = (
        file.path[len(suite.root) + 1 :]
        for file in change.files
        if file.role == "source" and inside(file.path, suite.root)
    )
    modules = {
        path.removeprefix("src/").partition("/")[0].removesuffix(".py") for path in below if path.endswith(".py")
    }
    return {*suite.names, *modules}
