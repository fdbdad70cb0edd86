"""Files that hold both build settings and test settings, and how to take the two apart.

A file that cannot be read counts as a test setting from its first line to its last, since it may hide one.
"""

import posixpath

from depone.core.change import ChangedFile
from depone.languages import makefile
from depone.languages.formats import MixedFormat, Parts
from depone.languages.javascript import settings as javascript
from depone.languages.javascript.package import read_package as read_package
from depone.languages.javascript.package import scripts_of as scripts_of
from depone.languages.registry import mixed_format_of


def is_mixed(path: str) -> bool:
    """Return whether a file can hold both build settings and test settings."""
    return _format_of(path) is not None


def test_part(path: str, text: str | None) -> str:
    """Return what a mixed file says about tests, in a form that ignores comments, layout and spelling."""
    parts = _split(path, text)
    if parts is None:
        return text or ""
    return parts.tests


def only_tests_differ(path: str, old: str | None, new: str | None) -> bool:
    """Return whether two versions of a mixed file have the same build settings."""
    before = _split(path, old)
    after = _split(path, new)
    return before is not None and after is not None and before.build == after.build


def touches_settings(file: ChangedFile) -> bool:
    """Return whether a changed file may alter which tests run, or how."""
    if not is_mixed(file.path) or file.role == "support":
        return "settings" in file.roles
    if file.unread is not None:
        return True
    return test_part(file.path, file.old) != test_part(file.path, file.new)


def blend(path: str, code: str, tests: str) -> str:
    """Return a mixed file with the build settings of one version and the test settings of another."""
    mixed_format = _format_of(path)
    if mixed_format is None or mixed_format.split(code) is None or mixed_format.split(tests) is None:
        return tests
    return mixed_format.blend(code, tests)


def _split(path: str, text: str | None) -> Parts | None:
    mixed_format = _format_of(path)
    if mixed_format is None:
        return None
    return mixed_format.split(text or "")


def _format_of(path: str) -> MixedFormat | None:
    name = posixpath.basename(path)
    if name in makefile.NAMES or name.endswith(makefile.PART_SUFFIXES):
        return makefile.MakefileFormat()
    return mixed_format_of(name) or javascript.format_of(name)
