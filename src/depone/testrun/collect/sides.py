"""Decides whether each changed file is crossed as source or with the tests.

A path gives the first guess, and the file's users correct it. A file that the base has is judged in the base, so that a
change cannot move it to the other side.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from depone.core import limits
from depone.core.change import Doubt, Role
from depone.languages.roles import in_test_folder, role_of
from depone.system.git.repository import Repository, shown
from depone.system.git.trees import Delta
from depone.testrun.collect import looks
from depone.testrun.collect.looks import Look
from depone.testrun.collect.usage import Usage, Users


@dataclass(frozen=True)
class Side:
    role: Role
    doubt: Doubt | None = None


def decide(
    repo: Repository, span: tuple[str, str], deltas: Sequence[Delta], guess: Callable[[str], Role]
) -> dict[str, Side]:
    """Return the side of each changed path that was examined. `span` has the base's tree and the change's."""
    base, head = (Usage(repo, tree, guess) for tree in span)
    old_paths = _worth_examining([shown(delta.old.path) for delta in deltas if delta.old], guess)
    added = [delta.path for delta in deltas if delta.new and not (delta.old and delta.old.path == delta.new.path)]
    new_paths = _worth_examining(added, guess)

    sides = {}
    head.load(new_paths)
    for path in new_paths:
        side = _side_in(head, path, guess(path))
        # No old test depends on a new file, so one that may be source counts as that.
        if side.doubt is None:
            sides[path] = side

    base.load(old_paths)
    for path in old_paths:
        side = _side_in(base, path, guess(path))
        if side.role != "source" and _product_uses(head, path, guess(path)):
            side = Side(side.role, "joins_the_product")
        sides[path] = side

    changed = [sides.get(delta.path) or Side(guess(delta.path)) for delta in deltas]
    if all(side.role != "source" for side in changed):
        # A change with no other source is about these files, as in a repository of schemas.
        sides |= {path: Side("source") for path, side in sides.items() if side.doubt == "may_be_source"}
    return sides


def _worth_examining(paths: Sequence[str], guess: Callable[[str], Role]) -> list[str]:
    """Return the paths whose role could be wrong, up to a limit. The likeliest come first."""
    found = []
    for path in paths:
        role = guess(path)
        # Otherwise the policy has decided.
        is_by_path = role == role_of(path)
        is_plainly_a_test = role == "test" and looks.is_named_as_test(path) and in_test_folder(path)
        if role in ("source", "test", "support") and is_by_path and not is_plainly_a_test:
            found.append(path)
    found.sort(key=_is_unsuspicious)
    return found[: limits.SKETCHED_FILES]


def _is_unsuspicious(path: str) -> bool:
    if in_test_folder(path):
        return looks.doubtful_folder(path) is None
    return looks.is_named_as_test(path) or looks.of(path, "") is not Look.MATERIAL


def _side_in(tree: Usage, path: str, guessed: Role) -> Side:
    if guessed != "source":
        return Side("source" if tree.is_product(path) else guessed)

    look = tree.look_of(path)
    if look is Look.PRODUCT:
        return Side("source")
    users = tree.users_of(path)
    if look is Look.DOUBTFUL and users is Users.TESTS:
        return Side("support", "may_be_source")
    if look is Look.DOUBTFUL:
        # Settings name source too, as the target of an alias or of coverage.
        return Side("source")
    if users is Users.SETTINGS:
        return Side("settings")
    if users is Users.TESTS:
        return Side("test" if look is Look.IRRELEVANT and tree.holds_tests(path) else "support")
    if users is Users.UNKNOWN and look is Look.MATERIAL:
        return Side("source", "may_be_material")
    return Side("source")


def _product_uses(tree: Usage, path: str, guessed: Role) -> bool:
    """Return whether the change's product uses a file that the base counts among the tests."""
    if looks.is_named_as_test(path) or path not in tree.paths:
        return False
    if guessed == "source":
        return tree.users_of(path) is Users.PRODUCT
    return tree.is_product(path)
