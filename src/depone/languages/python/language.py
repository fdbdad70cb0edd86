"""Python, as a `Language`."""

import ast
import re
from collections import Counter
from collections.abc import Sequence

from depone.languages import doctests
from depone.languages.checkers import Checker, Level
from depone.languages.functions import Function
from depone.languages.idioms import Idioms
from depone.languages.imports import Importer
from depone.languages.language import Language
from depone.languages.outline import Outline
from depone.languages.python import checkers, docstrings, functions, outline, source, suites, task_runners
from depone.languages.python.idioms import PythonIdioms
from depone.languages.python.imports import PythonImporter
from depone.languages.recipes import Call
from depone.languages.suites import Suite, TreeFiles

_DOCUMENTED = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
# Among the first two lines, these comments choose the interpreter or the encoding.
_ACTIVE_COMMENT = re.compile(r"#!|\s*#.*coding[:=]")
_TYPE_MODULES = ("typing", "collections.abc")
_IDIOMS = PythonIdioms()


class Python(Language):
    markers = outline.MARKERS
    manifests = (*suites.MANIFESTS, *task_runners.MANIFESTS)

    def find_suites(self, files: TreeFiles) -> list[Suite]:
        return suites.find_suites(files)

    def parse_call(self, words: Sequence[str]) -> Call | None:
        return suites.parse_call(words)

    def outline(self, path: str, text: str) -> Outline:
        return outline.outline(text)

    def essence(self, path: str, text: str) -> object | None:
        module = source.parse(text)
        if module is None:
            return None
        _drop_version(module)
        _drop_docstrings(module)
        words = _words_in(module)
        _drop_idle_annotations(module)
        _drop_types(module, words - _words_in(module))
        first_lines = text.split("\n", 2)[:2]
        return [line for line in first_lines if _ACTIVE_COMMENT.match(line)], ast.dump(module)

    def may_hold_tests(self, text: str) -> bool:
        return doctests.PROMPT in text

    def inline_tests(self, path: str, text: str) -> Counter[str]:
        return doctests.examples_in(text)

    def inline_outline(self, path: str, text: str) -> Outline:
        return docstrings.tests_in(path, text)

    def blend(self, path: str, code: str, tests: str) -> str | None:
        return docstrings.blend(code, tests)

    def functions(self, path: str, text: str) -> list[Function] | None:
        return functions.functions(text)

    def idioms(self) -> Idioms:
        return _IDIOMS

    def importer(self) -> Importer:
        return PythonImporter()

    def checkers(self) -> Sequence[Checker]:
        return checkers.CHECKERS

    def may_set_levels(self, code: str) -> bool:
        return bool(checkers.DIRECTIVE_HINT.search(code))

    def levels_in_comments(self, path: str, text: str) -> list[Level]:
        return checkers.levels_in_comments(path, text)


def _drop_version(module: ast.Module) -> None:
    for statement in module.body:
        match statement:
            case ast.Assign([ast.Name("__version__")], ast.Constant(str()) as number):
                number.value = ""


def _drop_idle_annotations(module: ast.Module) -> None:
    """Drop the annotations of functions that no decorator reads, and `if TYPE_CHECKING:` blocks of imports.

    Those of fields stay, since dataclasses and their kin act on them.
    """
    module.body = [statement for statement in module.body if not _only_imports_for_checkers(statement)]
    statements = list(module.body)
    for statement in module.body:
        if isinstance(statement, ast.ClassDef) and not statement.decorator_list:
            statements += statement.body

    for function in statements:
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef) or function.decorator_list:
            continue
        # A framework tells what to pass from a parameter's `Annotated` or from a default such as `Depends()`.
        if any(isinstance(node, ast.Call) for node in ast.walk(function.args)):
            continue
        function.returns = None
        for node in ast.walk(function.args):
            if isinstance(node, ast.arg):
                node.annotation = None


def _words_in(module: ast.Module) -> set[str]:
    """Return the names that a module uses. A text may hold one too, as an annotation in quotes does."""
    words = set()
    for node in ast.walk(module):
        if isinstance(node, ast.Name):
            words.add(node.id)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            words.update(re.findall(r"\w+", node.value))
    return words


def _drop_types(module: ast.Module, names: set[str]) -> None:
    """Drop the imports of some names from the standard library's modules of types."""
    kept = []
    for statement in module.body:
        if isinstance(statement, ast.ImportFrom) and statement.level == 0 and statement.module in _TYPE_MODULES:
            statement.names = [alias for alias in statement.names if alias.asname or alias.name not in names]
            if not statement.names:
                continue
        kept.append(statement)
    module.body = kept


def _only_imports_for_checkers(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.If) or statement.orelse:
        return False
    is_for_checkers = ast.unparse(statement.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING")
    return is_for_checkers and all(isinstance(inner, ast.Import | ast.ImportFrom) for inner in statement.body)


def _drop_docstrings(module: ast.Module) -> None:
    for node in ast.walk(module):
        if not isinstance(node, _DOCUMENTED):
            continue
        docstring = ast.get_docstring(node, clean=False)
        if docstring is not None and doctests.PROMPT not in docstring:
            del node.body[0]


LANGUAGE = Python()
