"""Go, as a `Language`."""

import re

from depone.languages import syntax
from depone.languages.go import outline
from depone.languages.language import Language
from depone.languages.outline import Outline

_DIRECTIVE = re.compile(r"^//(go:|export |line | *\+build)|\r")
_VERBATIM = ("interpreted_string_literal", "raw_string_literal", "rune_literal")


class Go(Language):
    markers = outline.MARKERS

    def outline(self, path: str, text: str) -> Outline:
        return outline.outline(path, text)

    def essence(self, path: str, text: str) -> object | None:
        if '"C"' in text:
            # The comment above this import is C code.
            return None
        return syntax.significant_tokens(path, text, _DIRECTIVE, _VERBATIM)


LANGUAGE = Go()
