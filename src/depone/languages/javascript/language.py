"""JavaScript and TypeScript, as a `Language`."""

import re
from collections.abc import Sequence

from depone.languages import syntax
from depone.languages.checkers import Checker, Level
from depone.languages.functions import Function
from depone.languages.idioms import Idioms
from depone.languages.imports import Importer
from depone.languages.javascript import checkers, functions, outline, suites
from depone.languages.javascript.idioms import JavaScriptIdioms
from depone.languages.javascript.imports import JavaScriptImporter
from depone.languages.language import Language
from depone.languages.outline import Outline
from depone.languages.recipes import Call
from depone.languages.suites import Suite, TreeFiles

# Compilers and bundlers obey these comments.
_DIRECTIVE = re.compile(r"^/// *<|@(jsx|vite|ts-)|__[A-Z_]+__|webpack|[\r\u2028\u2029]")
# In these, white space and what looks like a comment are text.
_VERBATIM = ("string", "template_string", "regex", "jsx_element", "jsx_self_closing_element")
_IDIOMS = JavaScriptIdioms()


class JavaScript(Language):
    markers = outline.MARKERS
    manifests = (*suites.MANIFESTS, "pnpm-workspace.yaml")

    def find_suites(self, files: TreeFiles) -> list[Suite]:
        return suites.find_suites(files)

    def parse_call(self, words: Sequence[str]) -> Call | None:
        return suites.parse_call(words)

    def outline(self, path: str, text: str) -> Outline:
        return outline.outline(path, text)

    def essence(self, path: str, text: str) -> object | None:
        return syntax.significant_tokens(path, text, _DIRECTIVE, _VERBATIM)

    def functions(self, path: str, text: str) -> list[Function] | None:
        return functions.functions(path, text)

    def idioms(self) -> Idioms:
        return _IDIOMS

    def importer(self) -> Importer:
        return JavaScriptImporter()

    def checkers(self) -> Sequence[Checker]:
        return checkers.CHECKERS

    def may_set_levels(self, code: str) -> bool:
        return bool(checkers.DIRECTIVE_HINT.search(code))

    def levels_in_comments(self, path: str, text: str) -> list[Level]:
        return checkers.levels_in_comments(path, text)


LANGUAGE = JavaScript()
