"""What Depone needs to know in order to read a language. `languages/registry.py` lists those that it reads."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence

from depone.languages.checkers import Checker, Level
from depone.languages.functions import Function
from depone.languages.idioms import Idioms
from depone.languages.imports import Importer
from depone.languages.outline import Marker, Outline
from depone.languages.recipes import Call
from depone.languages.suites import Suite, TreeFiles


class Language(ABC):
    """Reads the text of one language, and touches nothing else. Running it is the job of a `Runner`."""

    # Patterns that find a marker in one line of a patch, which cannot be parsed.
    markers: Mapping[Marker, re.Pattern[str]]
    # The names of the files whose texts `find_suites` needs.
    manifests: Sequence[str]

    @abstractmethod
    def find_suites(self, files: TreeFiles) -> list[Suite]:
        """Return the test suites of a tree."""

    @abstractmethod
    def parse_call(self, words: Sequence[str]) -> Call | None:
        """Return the call that some words of a command line make, if they begin with one of the language's runners."""

    @abstractmethod
    def outline(self, path: str, text: str) -> Outline:
        """Return the tests and other statements of a test file."""

    def essence(self, path: str, text: str) -> object | None:
        """Return a value that is equal for two texts only if they run alike, or None if that cannot be told."""
        return None

    def may_hold_tests(self, text: str) -> bool:
        """Return whether a source file seems to have tests inside it."""
        return False

    def inline_tests(self, path: str, text: str) -> Counter[str]:
        """Return the tests inside a source file."""
        return Counter()

    def inline_outline(self, path: str, text: str) -> Outline:
        """Return the tests inside a source file, under the names by which a runner reports them."""
        return Outline(whole=False)

    def blend(self, path: str, code: str, tests: str) -> str | None:
        """Return a source file with the code of one version and the inline tests of another, if that can be made."""
        return None

    def test_code(self, path: str, text: str) -> str:
        """Return the parts of a source file that are compiled only for its tests."""
        return ""

    def module_file(self, reported_file: str, test: str) -> list[str]:
        """Return the paths at which a test may lie that a runner reports under another file, the likeliest first."""
        return []

    def functions(self, path: str, text: str) -> list[Function] | None:
        """Return a source file's functions for the recorder, or None if it cannot be watched."""
        return None

    def idioms(self) -> Idioms | None:
        """Return what the heuristics need to know. Without it, they read added lines one by one."""
        return None

    def importer(self) -> Importer | None:
        """Return the language's way of importing."""
        return None

    def checkers(self) -> Sequence[Checker]:
        """Return the language's linters, type checkers and coverage tools."""
        return ()

    def may_set_levels(self, code: str) -> bool:
        """Return whether some lines seem to have a comment that `levels_in_comments` reads."""
        return False

    def levels_in_comments(self, path: str, text: str) -> list[Level]:
        """Return what a file's comments tell the checkers about the whole of it."""
        return []
