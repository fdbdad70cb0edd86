"""Finds the tests whose stored snapshot is gone. Jest and Vitest then write a new one, and pass whatever they see."""

import posixpath
import re

from depone.core.runs import Case
from depone.languages.edits import Edits

_COMPARISON = re.compile(r"Match(ing)?Snapshot")


def was_removed(edits: Edits, test: Case) -> bool:
    """Return whether a change removes the snapshots with which a test still compares."""
    folder, name = posixpath.split(test.file)
    path = posixpath.join(folder, "__snapshots__", f"{name}.snap")
    for file in edits.support:
        if path not in file.paths:
            continue
        located = edits.new.find(test.key)
        if located and not _COMPARISON.search(located.definition.text):
            return False
        if file.path != path:
            # The file was renamed, and only a test that has moved too can still find it.
            has_stayed = located is not None or test.file not in edits.units
            return has_stayed and (file.old is None or _has_entry(file.old, test))
        if file.old is None:
            # The file is too large to be kept, so its entries are not known.
            return file.status == "deleted"
        return _has_entry(file.old, test) and not _has_entry(file.new or "", test)
    return False


def was_left_behind(edits: Edits, old: Case, new: Case) -> bool:
    """Return whether a test has a new file or title, while its snapshot is still stored under the old one."""
    if new.key == old.key:
        return False
    if any(file.path.endswith(".snap") for file in edits.support):
        # A project can keep its snapshots anywhere, so any of these may be the test's.
        return False
    before = edits.old.find(old.key)
    after = edits.new.find(new.key)
    if before is None or after is None:
        return False
    return all(_COMPARISON.search(located.definition.text) for located in (before, after))


def _has_entry(snapshots: str, test: Case) -> bool:
    # The key is a template string, so these signs are escaped in it.
    name = re.sub(r"[`\\]|\$\{", r"\\\g<0>", test.name)
    # Vitest joins a test's groups as Depone does, and Jest with spaces. A hint may follow after a colon.
    titles = "|".join(re.escape(title) for title in (name, name.replace(" > ", " ")))
    return re.search(rf"^exports\[`({titles})((:| >) .*)? \d+`\] = ", snapshots, re.MULTILINE) is not None
