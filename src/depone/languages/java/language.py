"""Java and Kotlin, as a `Language`."""

import re
from collections.abc import Sequence

from depone.languages import syntax
from depone.languages.java import outline, suites
from depone.languages.language import Language
from depone.languages.outline import Outline
from depone.languages.recipes import Call
from depone.languages.suites import Suite, TreeFiles

# The compiler reads a Unicode escape before it looks for the end of a comment.
_DIRECTIVE = re.compile(r"\\u|\r.|@deprecated")
_VERBATIM = ("string_literal", "character_literal")


class Java(Language):
    markers = outline.MARKERS
    manifests = suites.MANIFESTS

    def find_suites(self, files: TreeFiles) -> list[Suite]:
        return suites.find_suites(files)

    def parse_call(self, words: Sequence[str]) -> Call | None:
        return suites.parse_call(words)

    def outline(self, path: str, text: str) -> Outline:
        return outline.outline(path, text)

    def essence(self, path: str, text: str) -> object | None:
        if not path.endswith(".java"):
            return None
        return syntax.significant_tokens(path, text, _DIRECTIVE, _VERBATIM)


LANGUAGE = Java()
