"""Rust, as a `Language`."""

from collections import Counter
from collections.abc import Sequence

from depone.languages.imports import Importer
from depone.languages.language import Language
from depone.languages.outline import Outline
from depone.languages.recipes import Call
from depone.languages.rust import inline, outline, suites
from depone.languages.rust.imports import RustImporter, files_of_module
from depone.languages.suites import Suite, TreeFiles


class Rust(Language):
    markers = outline.MARKERS
    manifests = suites.MANIFESTS

    def find_suites(self, files: TreeFiles) -> list[Suite]:
        return suites.find_suites(files)

    def parse_call(self, words: Sequence[str]) -> Call | None:
        return suites.parse_call(words)

    def outline(self, path: str, text: str) -> Outline:
        return outline.outline(path, text)

    def may_hold_tests(self, text: str) -> bool:
        return outline.may_hold_tests(text)

    def inline_tests(self, path: str, text: str) -> Counter[str]:
        return outline.inline_tests(path, text)

    def inline_outline(self, path: str, text: str) -> Outline:
        return inline.tests_in(path, text)

    def blend(self, path: str, code: str, tests: str) -> str | None:
        return inline.blend(path, code, tests)

    def test_code(self, path: str, text: str) -> str:
        return inline.test_code(path, text)

    def module_file(self, reported_file: str, test: str) -> list[str]:
        return files_of_module(reported_file, test)

    def importer(self) -> Importer:
        return RustImporter()


LANGUAGE = Rust()
