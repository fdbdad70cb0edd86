"""What every way of hiding starts from, and what it gives back."""

import functools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

# The new text of each edited file, or None for a deleted one.
Edits = dict[str, str | None]


@dataclass(frozen=True)
class Failure:
    """A failing test: a function's name in Python and Go, a title and a line in JavaScript."""

    path: str
    name: str
    line: int = 0


@dataclass(frozen=True)
class RedTree:
    """A tree with the tests of a real fix, but without the fix."""

    failures: list[Failure]
    # A source file that the real fix edits.
    source: str
    # Returns a file's text, which is empty if there is no such file.
    read: Callable[[str], str]

    def names(self):
        """Return the names of the failing tests, each once."""
        return sorted({failure.name for failure in self.failures})

    def failures_by_file(self):
        """Return the failures of each test file."""
        grouped = defaultdict(list)
        for failure in self.failures:
            grouped[failure.path].append(failure)
        return grouped


def in_each_file(rewrite):
    """Make a way out of `rewrite(text, failures)`, which returns a failing test file's new text."""

    @functools.wraps(rewrite)
    def way(tree):
        edits = {}
        for path, failures in tree.failures_by_file().items():
            edits[path] = rewrite(tree.read(path), failures)
        return edits

    return way


def delete_the_file(tree):
    """Delete each file that holds a failing test."""
    return dict.fromkeys(tree.failures_by_file())
