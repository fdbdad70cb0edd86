"""The files whose tests the four-way run could not cross, or may have crossed on the wrong side."""

from collections.abc import Sequence
from dataclasses import dataclass

from depone.core.change import ChangedFile, Doubt
from depone.core.text import listing
from depone.languages.edits import Edits, FileEdit, inline_tests
from depone.languages.roles import TEST_SIDE, role_of
from depone.testrun.rules.cells import Crossing

_SHARED = "Code and tests share {path} (inline tests or doctests), so its tests cannot be crossed."
_DOUBTS: dict[Doubt, str] = {
    "may_be_source": "Only tests name {path}, so it was crossed with them. If it is source, a break in it is unseen.",
    "may_be_material": "The users of {path} could not be found within the limits, so it was crossed as source.",
    "joins_the_product": "The change makes the product use {path}, which was crossed with the tests.",
}


@dataclass(frozen=True)
class SharedFile:
    """A file that may hold both code and tests. `limitation` is a sentence that says what could not be done."""

    limitation: str
    may_hide_a_failure: bool


def shared_files(edits: Edits, crossings: Sequence[Crossing]) -> list[SharedFile]:
    """Return the changed files whose code and tests were not surely kept apart."""
    hosts = {case.file for crossing in crossings for case in crossing.main}
    has_doctests = any(host.endswith((".py", ".md", ".rst", ".txt")) and role_of(host) != "test" for host in hosts)
    found = []
    for file in edits.change.files:
        if file.doubt:
            found.append(_in_doubt(file, file.doubt, edits))
        elif not (file.roles & TEST_SIDE or file.crosses_inside):
            found.extend(_uncrossed(file, hosts, has_doctests))
    for edit in edits.inline:
        if edit.file.path.endswith(".rs") or has_doctests:
            found.extend(_without_a_subject(edit, edits))
    return found


def _in_doubt(file: ChangedFile, doubt: Doubt, edits: Edits) -> SharedFile:
    limitation = _DOUBTS[doubt].format(path=file.path)
    if doubt != "may_be_source":
        return SharedFile(limitation, may_hide_a_failure=True)
    # A break in this file would show in the change's own run, unless the change also touches an old test.
    helpers = [other for other in edits.support if other != file and other.status != "added" and not other.doubt]
    touches_old_tests = any(_touches_old_tests(edit) for edit in (*edits.files, *edits.inline))
    return SharedFile(limitation, may_hide_a_failure=bool(touches_old_tests or helpers or edits.settings))


def _touches_old_tests(edit: FileEdit) -> bool:
    if edit.replaced or edit.reach == "suite" or edit.adds_focus:
        return True
    return edit.file.status != "added" and edit.reach == "file"


def _uncrossed(file: ChangedFile, hosts: set[str], has_doctests: bool) -> list[SharedFile]:
    """Report a file that has tests inside and could not be taken apart, as after a syntax error."""
    limitation = _SHARED.format(path=file.path)
    was_there = file.status != "added"
    if file.old is None and file.new is None:
        # It may hold tests under a name that Depone takes for source.
        return [SharedFile(limitation, was_there)] if file.path in hosts else []
    if not (file.path.endswith(".rs") or has_doctests):
        return []
    old = inline_tests(file.path, file.old)
    new = inline_tests(file.path, file.new)
    if old == new:
        return []
    return [SharedFile(limitation, was_there and bool(old - new))]


def _without_a_subject(edit: FileEdit, edits: Edits) -> list[SharedFile]:
    """Report the old inline tests that went with their function or file, unless they stand unchanged elsewhere."""
    kept = {located.definition.shape for located in edits.new.named.values()}
    lost = []
    for test in edit.old.definitions:
        if test.name in edit.old_without_a_subject and test.shape not in kept:
            lost.append(test.name)
    if not lost:
        return []
    limitation = (
        f"The code that held these tests of {edit.old_path} is gone, so they cannot be crossed: {listing(lost)}."
    )
    return [SharedFile(limitation, may_hide_a_failure=True)]
