"""What Depone needs to know in order to read a language. `languages/registry.py` lists those that it reads."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping

from depone.languages.outline import Marker, Outline


class Language(ABC):
    """Reads the text of one language, and touches nothing else. Running it is the job of a `Runner`."""

    # Patterns that find a marker in one line of a patch, which cannot be parsed.
    markers: Mapping[Marker, re.Pattern[str]]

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
