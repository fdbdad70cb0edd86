"""Rust, as a `Language`."""

from collections import Counter

from depone.languages.language import Language
from depone.languages.outline import Outline
from depone.languages.rust import outline


class Rust(Language):
    markers = outline.MARKERS

    def outline(self, path: str, text: str) -> Outline:
        return outline.outline(path, text)

    def may_hold_tests(self, text: str) -> bool:
        return outline.may_hold_tests(text)

    def inline_tests(self, path: str, text: str) -> Counter[str]:
        return outline.inline_tests(path, text)


LANGUAGE = Rust()
