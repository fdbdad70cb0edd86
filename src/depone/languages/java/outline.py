"""Outlines a Java or Kotlin test file, for JUnit, TestNG and kotlin.test."""

import re

from depone.languages import classes
from depone.languages.classes import ClassSyntax
from depone.languages.outline import SKIP, Outline

_SKIP = re.compile(r"@(?:[\w.]+\.)?(?:Disabled|Enabled|Ignore)\w*|\benabled\s*=\s*false|\bassume[A-Z]\w*\(")
MARKERS = {SKIP: _SKIP}

_TEST = re.compile(r"@([\w.]+\.)?(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate|Theory)\b")
_JUNIT3_TEST = re.compile(r"\s*public\s+void\s+test\w*\s*\(\s*\)")
_HOOK = re.compile(r"@([\w.]+\.)?(Before|After|Parameters|Override)|\boverride\b")


def _is_test(_name: str, head: str) -> bool:
    return bool(_TEST.search(head) or _JUNIT3_TEST.match(head))


def _is_hook(name: str, head: str) -> bool:
    return name in ("setUp", "tearDown") or bool(_HOOK.search(head))


# The two grammars give their nodes names that do not clash, so one table serves both.
_SYNTAX = ClassSyntax(
    classes=("class_declaration", "interface_declaration", "object_declaration"),
    methods=("method_declaration", "function_declaration"),
    bodies=("class_body", "interface_body", "block", "function_body"),
    imports=("import_declaration", "import"),
    is_test=_is_test,
    is_hook=_is_hook,
    skip=_SKIP,
)


def outline(path: str, text: str) -> Outline:
    """Return the methods and other statements of a file."""
    return classes.outline(path, text, _SYNTAX)
