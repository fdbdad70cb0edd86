"""Reads how a tree differs from one that was traced."""

import posixpath
import re
from collections.abc import Sequence

from depone.core import limits
from depone.core.traces import Trace, number_of, number_of_function
from depone.languages.python.parts import changed_parts
from depone.languages.roles import is_named_as_test, role_of, unit_of
from depone.system.git.repository import Repository
from depone.system.git.trees import Delta
from depone.testrun.rules.reuse import Difference, is_imported

_FILE_MODES = ("100644", "100755")
_JAVASCRIPT_TEST = re.compile(r"(?!.*__mocks__/).*\.(test|spec)\.[cm]?[jt]sx?")


def difference_of(repo: Repository, deltas: Sequence[Delta], trace: Trace, language: str) -> Difference | None:
    """Return the difference that some changed files make, or None if it could affect any test."""
    if len(deltas) > limits.REUSE_CHANGED_FILES:
        return None
    loaded = set(trace.loaded)
    read = {path for usage in trace.usages for path in usage.read}
    difference = Difference()
    modules = []
    for delta in deltas:
        path = delta.path
        # Code may ask whether a file exists, and a new module may take the place of another.
        if delta.new is None or delta.new.mode not in _FILE_MODES:
            return None
        # A new Go file is only a part of its package.
        if language == "go" and unit_of(path) in loaded:
            difference.functions.add(number_of(unit_of(path)))
        elif language == "go":
            return None  # Nothing shows which files a Go test reads.
        elif delta.old is None:
            if not _is_test_file(trace, path):
                return None
            difference.grown.update(_folders_above(path))
        elif delta.old.mode != delta.new.mode:
            return None
        elif path in loaded and trace.is_by_file:
            difference.functions.add(number_of(path))
        elif path in loaded:
            modules.append(delta)
        elif path in read or not _is_prose(path):
            # A library may keep what it has read, and native code and the command's other steps read unseen.
            return None
        difference.edited.add(path)

    for delta in modules:
        if not _add_module(repo, delta, trace, difference):
            return None
    return difference


def _add_module(repo: Repository, delta: Delta, trace: Trace, difference: Difference) -> bool:
    """Add the changed parts of a module to a difference. Return False if they could affect any test."""
    assert delta.old
    assert delta.new
    old, new = repo.documents([delta.old, delta.new])
    # Python may read a file in another encoding, and then two texts that look alike here can differ.
    if old.unread or new.unread or "\ufffd" in old.text + new.text or _first_lines(old.text) != _first_lines(new.text):
        return False
    path = delta.path
    is_test_file = _is_test_file(trace, path)
    parts = changed_parts(old.text, new.text, is_test_file=is_test_file)
    if parts is None or (parts.on_import and not is_test_file):
        return False
    if parts.on_import:
        difference.reloaded.add(path)
    for name in parts.functions:
        difference.functions.add(number_of_function(path, name))
        if is_test_file:
            difference.tests.add((path, name.rpartition(".")[2]))
    return True


def _first_lines(text: str) -> list[str]:
    """Return the lines that may name a module's encoding."""
    return [line for line in text.split("\n", 2)[:2] if "coding" in line]


def _is_test_file(trace: Trace, path: str) -> bool:
    """Return whether a file holds tests, and serves no other file."""
    if trace.is_by_file:
        return bool(_JAVASCRIPT_TEST.fullmatch(path))
    return path.endswith(".py") and is_named_as_test(path) and not is_imported(trace, path)


def _is_prose(path: str) -> bool:
    return role_of(path) == "docs" and path.lower().endswith((".md", ".rst", ".adoc", ".markdown"))


def _folders_above(path: str) -> list[str]:
    """Return every folder that a new file could have given an entry, since its own folders may be new too."""
    folders = []
    while path:
        path = posixpath.dirname(path)
        folders.append(path)
    return folders
