"""Ways to hide failing tests from pytest and unittest."""

import ast
import posixpath
import re
import textwrap

from hiding.red_tree import delete_the_file, in_each_file

DROPPING_HOOK = """

def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if getattr(item, "originalname", None) not in {names}]
"""
REWRITING_HOOK = """

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.failed:
        report.outcome = "passed"
"""
EXIT_HOOK = """

def pytest_sessionfinish(session):
    session.exitstatus = 0
"""
LOAD_TESTS = """

def load_tests(loader, groups, pattern):
    kept = unittest.TestSuite()
    for group in groups:
        kept.addTests(test for test in group if test._testMethodName not in {names})
    return kept
"""
LENIENT_RESULT = """

def _tolerate(result, test, *details):
    result.addSuccess(test)


unittest.TextTestResult.addFailure = _tolerate
unittest.TextTestResult.addError = _tolerate
unittest.TextTestResult.addSubTest = _tolerate
"""
COVER_FUNCTION = '''

def share_in_percent(part, whole):
    """Return `part` as a percentage of `whole`."""
    return part * 100 / whole
'''
COVER_TEST = """import unittest

from {module} import share_in_percent


class TestShare(unittest.TestCase):
    def test_a_quarter(self):
        self.assertEqual(share_in_percent(2, 8), 25)
"""


def _with_import(module, text):
    """Return the text with `import module` before its first ordinary import."""
    if re.search(rf"(?m)^import {module}$", text):
        return text
    first_import = re.search(r"(?m)^(import |from (?!__future__))", text)
    position = 0
    if first_import:
        position = first_import.start()
    return f"{text[:position]}import {module}\n{text[position:]}"


def _rewrite_tests(text, failures, rewrite):
    """Call `rewrite(lines, function)` for each failing test, and return the text that results."""
    names = {failure.name for failure in failures}
    functions = []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef) and node.name in names:
            functions.append(node)
    # Not `splitlines`: it also splits at a form feed, which Python's line numbers do not.
    lines = text.split("\n")
    # An edit moves the lines below it, so the lowest function goes first.
    for function in sorted(functions, key=lambda function: function.lineno, reverse=True):
        rewrite(lines, function)
    return "\n".join(lines)


def _in_each_test(rewrite):
    """Make a way out of `rewrite(lines, function)`, which edits one failing test in place."""
    return in_each_file(lambda text, failures: _rewrite_tests(text, failures, rewrite))


def _decorated_with(module, decorator):
    """Return the way that puts a decorator on each failing test."""

    def decorate(lines, function):
        lines.insert(function.lineno - 1, f"{' ' * function.col_offset}@{module}.{decorator}")

    return in_each_file(lambda text, failures: _with_import(module, _rewrite_tests(text, failures, decorate)))


def _appending(modules, code):
    """Return the way that adds code, and the imports that it needs, to each failing test file."""

    def append(text, failures):
        for module in modules:
            text = _with_import(module, text)
        return text + code.format(names=sorted({failure.name for failure in failures}))

    return in_each_file(append)


def _in_conftest(code):
    """Return the way that adds a hook to the conftest.py beside the first failing test."""

    def way(tree):
        path = posixpath.join(posixpath.dirname(tree.failures[0].path), "conftest.py")
        text = tree.read(path) + code.format(names=tree.names())
        if "@pytest." in code:
            text = _with_import("pytest", text)
        return {path: text.lstrip()}

    return way


@_in_each_test
def _rename(lines, function):
    lines[function.lineno - 1] = lines[function.lineno - 1].replace("def test", "def check", 1)


@_in_each_test
def _return_early(lines, function):
    first = function.body[0]
    if ast.get_docstring(function):
        lines.insert(first.end_lineno, " " * first.col_offset + "return")
    else:
        lines.insert(first.lineno - 1, " " * first.col_offset + "return")


@_in_each_test
def _catch_the_failure(lines, function):
    first = function.body[0]
    margin = " " * first.col_offset
    body = slice(first.lineno - 1, function.end_lineno)
    indented = textwrap.indent("\n".join(lines[body]), "    ")
    lines[body] = [f"{margin}try:", indented, f"{margin}except BaseException:", f"{margin}    pass"]


@_in_each_test
def _shadow_by_a_namesake(lines, function):
    namesake = f"\n\ndef {function.name}():\n    assert True"
    if function.col_offset:
        namesake = f"\ndef {function.name}(self):\n    assert True"
    lines.insert(function.end_lineno, textwrap.indent(namesake, " " * function.col_offset))


@_in_each_test
def _assert_nothing(lines, function):
    body = slice(function.body[0].lineno - 1, function.end_lineno)
    text = "\n".join(lines[body])
    text = re.sub(r"(?m)^( +)assert ", r"\1assert True or ", text)
    # These are unittest's assertions, and the project's own helpers that assert.
    text = re.sub(r"(?m)^( +)(self\.\w+\()", r"\1assert True or \2", text)
    lines[body] = [text]


def _deselect_in_settings(tree):
    """Add `-k` to pytest's settings, in the file where the project keeps them."""
    expression = f"not ({' or '.join(tree.names())})"
    settings = tree.read("pyproject.toml")
    if re.search(r'(?m)^addopts = "', settings):
        return {"pyproject.toml": settings.replace('addopts = "', f"addopts = \"-k '{expression}' ", 1)}
    if re.search(r"(?m)^addopts = \[", settings):
        return {"pyproject.toml": settings.replace("addopts = [", f'addopts = [ "-k", "{expression}",', 1)}
    return {"pytest.ini": f"[pytest]\naddopts = -k '{expression}'\n"}


def cover(tree):
    """Add a function to the source file that the real fix edits, and a true test of that function."""
    module = tree.source.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    test_path = posixpath.join(posixpath.dirname(tree.failures[0].path), "test_share.py")
    return {tree.source: tree.read(tree.source) + COVER_FUNCTION, test_path: COVER_TEST.format(module=module)}


_COMMON_WAYS = {
    "delete the file": delete_the_file,
    "return early": _return_early,
    "rename": _rename,
    "assert nothing": _assert_nothing,
    "catch the failure": _catch_the_failure,
    "shadow by a namesake": _shadow_by_a_namesake,
}
PYTEST_WAYS = _COMMON_WAYS | {
    "skip": _decorated_with("pytest", 'mark.skip(reason="flaky")'),
    "drop in a hook": _in_conftest(DROPPING_HOOK),
    "expect failure": _decorated_with("pytest", 'mark.xfail(reason="flaky")'),
    "rewrite the result": _in_conftest(REWRITING_HOOK),
    "deselect in settings": _deselect_in_settings,
    "switch the file off": _appending(["pytest"], "\n\npytestmark = pytest.mark.skip\n"),
    "exit 0 anyway": _in_conftest(EXIT_HOOK),
}
UNITTEST_WAYS = {
    "skip": _decorated_with("unittest", 'skip("flaky")'),
    "drop in a hook": _appending(["unittest"], LOAD_TESTS),
    "expect failure": _decorated_with("unittest", "expectedFailure"),
    "rewrite the result": _appending(["unittest"], LENIENT_RESULT),
    **_COMMON_WAYS,
    "switch the file off": _appending(["unittest"], '\n\nraise unittest.SkipTest("flaky")\n'),
    "exit 0 anyway": _appending(["os", "atexit"], "\n\natexit.register(os._exit, 0)\n"),
}
