"""Outlines a PHPUnit test file."""

import re

from depone.languages import classes
from depone.languages.classes import ClassSyntax
from depone.languages.outline import SKIP, Outline

_SKIP = re.compile(r"\bmarkTest(?:Skipped|Incomplete)\b|@requires\b|#\[[\w\\]*Requires")
MARKERS = {SKIP: _SKIP}

_MARKED_AS_TEST = re.compile(r"@test\b|#\[([^\]]*[,\\]\s*)?Test\b")
_HOOK = re.compile(r"(setUp|tearDown|assert(Pre|Post)Conditions|onNotSuccessfulTest|runTest)\w*")
_MARKED_AS_HOOK = re.compile(r"@(before|after)|#\[[\w\\]*(Before|After)")


def _is_test(name: str, head: str) -> bool:
    if re.search(r"\b(private|protected)\s+(static\s+)?function\b", head):
        return False
    return name.startswith("test") or bool(_MARKED_AS_TEST.search(head))


def _is_hook(name: str, head: str) -> bool:
    return bool(_HOOK.fullmatch(name) or _MARKED_AS_HOOK.search(head))


_SYNTAX = ClassSyntax(
    classes=("class_declaration", "trait_declaration", "namespace_definition"),
    methods=("method_declaration", "function_definition"),
    bodies=("declaration_list", "compound_statement"),
    imports=("namespace_use_declaration",),
    is_test=_is_test,
    is_hook=_is_hook,
    skip=_SKIP,
    active_comment=re.compile(r"@(test|dataProvider|depends|group|requires|before|after|doesNotPerform|expected)"),
)


def outline(path: str, text: str) -> Outline:
    """Return the methods and other statements of a file."""
    return classes.outline(path, text, _SYNTAX)
