"""Pairs the suites of the base with those of the change, and keeps the ones that the change can affect."""

import re
from collections.abc import Callable, Sequence

from depone.core.change import Change
from depone.core.runs import Grid
from depone.guard.paths import Globs, inside
from depone.languages.registry import folder_of
from depone.languages.roles import role_of
from depone.languages.suites import Suite
from depone.policy.schema import Policy
from depone.system.git.repository import Repository
from depone.testrun.collect import discovery
from depone.testrun.collect.fourway import Pair
from depone.testrun.rules import by_status

_SHOWCASE = re.compile(r"(^|/)(examples?|samples?|demos?|docs?|website|templates?|benchmarks?)(/|$)")
_SAMPLES_OF_A_PACKAGE = re.compile(r"(examples?|samples?|demos?|docs?|bench(marks?)?)/")
_TOOLING = re.compile(r"(^|/)(profil(er|ing)|fuzz(er|ing)?|perf|executor(es)?|playground)(/|$)")
_FUZZING = re.compile(r"(^|/)fuzz(er|ing)?(/|$)")
_INERT_ROLES = ("docs", "meta", "workflow")


def pairs(repo: Repository, old_tree: str, new_tree: str, policy: Policy, proposed: Policy) -> list[Pair]:
    """Return each suite as the base and the change have it, the outermost first.

    `proposed` is the change's own policy. Its commands are used only if the base has no runner that Depone knows.
    """
    if discovery.names_suites(policy):
        return [Pair(suite, suite) for suite in discovery.from_policy(repo, new_tree, policy)]
    old = discovery.discover(repo, old_tree)
    if discovery.names_suites(proposed) and all(suite.runner == "script" for suite in old):
        return [Pair(None, suite) for suite in discovery.from_policy(repo, new_tree, proposed)]

    new = old if new_tree == old_tree else discovery.discover(repo, new_tree)
    before = {(suite.root, suite.language): suite for suite in old}
    after = {(suite.root, suite.language): suite for suite in new}
    found = [Pair(before.get(key), after.get(key)) for key in sorted(before.keys() | after.keys())]
    return sorted(found, key=lambda pair: (pair.for_new_tests.root, not pair.for_new_tests.inner))


def affected(repo: Repository, tree: str, found: list[Pair], change: Change) -> list[Pair]:
    """Return the suites that a change can affect.

    A package is affected by its own files, by files that belong to no package, and by any package that it names.
    """
    suites = [pair.for_new_tests for pair in found]
    changed = [path for file in change.files for path in file.paths]
    roots = _affected_roots(repo, tree, suites, change)
    chosen = []
    for pair, suite in zip(found, suites, strict=True):
        if suite.paths:
            own_paths = Globs(suite.paths)
            is_affected = any(own_paths.matches(path) or (suite.root and inside(path, suite.root)) for path in changed)
        else:
            is_affected = any(one.root in roots for one in (suite, *suite.inner))
        if is_affected:
            chosen.append(pair)
    return chosen


def _affected_roots(repo: Repository, tree: str, suites: Sequence[Suite], change: Change) -> set[str]:
    innermost_first = sorted({suite.root for suite in suites}, key=len, reverse=True)
    chosen = set()
    spreading = set()
    for file in change.files:
        for path in file.paths:
            home = _home_of(path, innermost_first)
            is_inert = file.role in _INERT_ROLES
            if not home and not is_inert:
                return set(innermost_first)
            if home is not None:
                chosen.add(home)
            if home and not is_inert:
                spreading.add(home)

    while spreading and len(chosen) < len(innermost_first):
        names = set()
        for suite in suites:
            if suite.root in spreading:
                names |= _names(suite, change)
        users = [path for path in repo.mentioning(tree, sorted(names)) if _may_use(path, innermost_first)]
        homes = [_home_of(path, innermost_first) for path in users]
        spreading = {home for home in homes if home is not None} - chosen
        chosen |= spreading
        spreading.discard("")
    return chosen


def _may_use(path: str, innermost_first: Sequence[str]) -> bool:
    """Return whether a file that names a package shows that its own package depends on it. Prose and samples do not."""
    if role_of(path) == "docs":
        return False
    below_its_home = path.removeprefix(f"{_home_of(path, innermost_first)}/")
    return _SAMPLES_OF_A_PACKAGE.match(below_its_home) is None


def _home_of(path: str, innermost_first: Sequence[str]) -> str | None:
    for root in innermost_first:
        if inside(path, root):
            return root
    return None


def _names(suite: Suite, change: Change) -> set[str]:
    """Return the package's own names, and those under which its changed Python is imported."""
    names = set(suite.names) or {suite.root.rpartition("/")[2]}
    for file in change.files:
        if file.role == "source" and file.path.endswith(".py") and inside(file.path, suite.root):
            below = file.path.removeprefix(f"{suite.root}/").removeprefix("src/")
            names.add(below.partition("/")[0].removesuffix(".py"))
    return names


def without_bystanders(chosen: list[Pair], change: Change, can_run: Callable[[Suite], bool]) -> list[Pair]:
    """Leave out untouched examples, fuzzers and packages without tests.

    An example stays if the project's own command runs it.
    Side tools and other languages are left out too, if their tools are missing.
    """
    paths = [path for file in change.files for path in file.paths]

    def stands_by(suite: Suite) -> bool:
        if suite.root and any(inside(path, suite.root) for path in paths):
            return False
        is_a_sideshow = _SHOWCASE.search(suite.root) or _FUZZING.search(suite.root)
        if (is_a_sideshow and not suite.is_started_from_above) or (suite.root and not suite.has_tests):
            return True
        is_in_its_language = any(path.endswith(suite.suffixes) for path in paths)
        if is_in_its_language and not _TOOLING.search(suite.root):
            return False
        return not can_run(suite)

    needed = [pair for pair in chosen if not stands_by(pair.for_new_tests)]
    return needed or chosen


def was_run_by(outer: Suite, grid: Grid, suite: Suite) -> bool:
    """Return whether an outer suite's command has run the tests of another suite too."""
    if (suite.root, suite.language) not in [(inner.root, inner.language) for inner in outer.inner]:
        return False
    for case in grid.new_new[0].cases:
        is_in_its_folder = inside(case.file, suite.root) and not any(inside(case.file, one) for one in suite.nested)
        # Go reports a test under its package, which has no ending.
        language = folder_of(case.file) or "go"
        if case.name and is_in_its_folder and language == suite.language:
            return True
    return False


def only_hands_on(outer: Suite, grid: Grid) -> bool:
    """Return whether a command passed without a test to show, so that the suites inside it have to speak for it."""
    main = grid.new_new[0]
    shows_no_test = not main.cases or by_status.shows_nothing(grid)
    return bool(outer.inner) and not outer.may_install and main.green and shows_no_test
