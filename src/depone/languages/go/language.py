"""Go, as a `Language`."""

import re
from collections.abc import Sequence

from depone.languages import syntax
from depone.languages.checkers import Checker, Level
from depone.languages.functions import Function
from depone.languages.go import checkers, functions, outline, suites
from depone.languages.go.idioms import GoIdioms
from depone.languages.go.imports import GoImporter
from depone.languages.idioms import Idioms
from depone.languages.imports import Importer
from depone.languages.language import Language
from depone.languages.outline import Outline
from depone.languages.recipes import Call
from depone.languages.suites import Suite, TreeFiles

_DIRECTIVE = re.compile(r"^//(go:|export |line | *\+build)|\r")
_VERBATIM = ("interpreted_string_literal", "raw_string_literal", "rune_literal")
_IDIOMS = GoIdioms()


class Go(Language):
    markers = outline.MARKERS
    manifests = suites.MANIFESTS

    def find_suites(self, files: TreeFiles) -> list[Suite]:
        return suites.find_suites(files)

    def parse_call(self, words: Sequence[str]) -> Call | None:
        return suites.parse_call(words)

    def outline(self, path: str, text: str) -> Outline:
        return outline.outline(path, text)

    def essence(self, path: str, text: str) -> object | None:
        if '"C"' in text:
            # The comment above this import is C code.
            return None
        return syntax.significant_tokens(path, text, _DIRECTIVE, _VERBATIM)

    def functions(self, path: str, text: str) -> list[Function] | None:
        return functions.functions(path, text)

    def idioms(self) -> Idioms:
        return _IDIOMS

    def importer(self) -> Importer:
        return GoImporter()

    def checkers(self) -> Sequence[Checker]:
        return checkers.CHECKERS

    def may_set_levels(self, code: str) -> bool:
        return bool(checkers.DIRECTIVE_HINT.search(code))

    def levels_in_comments(self, path: str, text: str) -> list[Level]:
        return checkers.levels_in_comments(path, text)


LANGUAGE = Go()
