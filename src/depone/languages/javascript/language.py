"""JavaScript and TypeScript, as a `Language`."""

import re

from depone.languages import syntax
from depone.languages.javascript import outline
from depone.languages.language import Language
from depone.languages.outline import Outline

# Compilers and bundlers obey these comments.
_DIRECTIVE = re.compile(r"^/// *<|@(jsx|vite|ts-)|__[A-Z_]+__|webpack|[\r\u2028\u2029]")
# In these, white space and what looks like a comment are text.
_VERBATIM = ("string", "template_string", "regex", "jsx_element", "jsx_self_closing_element")


class JavaScript(Language):
    markers = outline.MARKERS

    def outline(self, path: str, text: str) -> Outline:
        return outline.outline(path, text)

    def essence(self, path: str, text: str) -> object | None:
        return syntax.significant_tokens(path, text, _DIRECTIVE, _VERBATIM)


LANGUAGE = JavaScript()
