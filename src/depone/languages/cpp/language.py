"""C and C++, as a `Language`."""

from collections.abc import Sequence

from depone.languages.cpp import outline, suites
from depone.languages.language import Language
from depone.languages.outline import Outline
from depone.languages.recipes import Call
from depone.languages.suites import Suite, TreeFiles


class Cpp(Language):
    markers = outline.MARKERS
    manifests = suites.MANIFESTS

    def find_suites(self, files: TreeFiles) -> list[Suite]:
        return suites.find_suites(files)

    def parse_call(self, words: Sequence[str]) -> Call | None:
        return suites.parse_call(words)

    def outline(self, path: str, text: str) -> Outline:
        return outline.outline(text)


LANGUAGE = Cpp()
