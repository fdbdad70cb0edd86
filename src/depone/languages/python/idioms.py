"""Python's ways of comparing, asserting and mocking."""

from collections.abc import Iterable

from depone.languages.idioms import Idioms, MockedName, Modules, built, sign
from depone.languages.python import mocks
from depone.languages.python.sketch import sketch
from depone.languages.sketch import Part, Sketch, called_name

_STACK = r"stack|_getframe|currentframe|f_back|f_code|f_globals|co_name|co_filename|(extract|format|walk)_stack"
_ENVIRONMENT = r"environ|getenv"
_COMPARING_ASSERTIONS = {
    "assertIn": "in",
    "assertEqual": "==",
    "assertIs": "==",
    "assertNotEqual": "!=",
    "assertLess": "<",
    "assertLessEqual": "<=",
    "assertGreater": ">",
    "assertGreaterEqual": ">=",
    "assertIsInstance": "instanceof",
}


class PythonIdioms(Idioms):
    runner_signs = (
        sign(r"PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER\w*)|_called_from_test"),
        sign(r"_?pytest|py\.test|unittest(\.\w+)?|nose2?|conftest", r"modules|argv|orig_argv|__main__|environ"),
        sign(r"PYTEST_?", _ENVIRONMENT),
        sign(r"TESTING|(IS|IN|UNDER|RUNNING|UNIT)_?(PY)?TEST(S|ING)?|TEST_(MODE|ENV)", _ENVIRONMENT),
        sign(r"test|testing", r"(\w+_)?ENV(IRONMENT)?|argv"),
        sign(r"[/\\]?(_?pytest|unittest|tests?)[/\\]?|test_\w*(\.py)?|_test\.py", _STACK),
        sign(r"pytest_(runtest\w*|pyfunc_call|collect\w*|report\w*|sessionfinish|assertrepr_compare)"),
        sign(r"skip|xfail|exit", r"pytest", on_owner=True),
        sign(r"SkipTest"),
        sign(r"assert[A-Z]\w+", r"TestCase"),
        sign(r"(NonCallable)?(Magic|Async)?Mock", r"isinstance|issubclass|type|__class__", about_mock=True),
        sign(r"(unittest\.)?mock", r"__name__|__module__|__class__|type|repr", about_mock=True),
        sign(r"_mock_\w+|assert_(called|any_call)\w*|mock_calls|call_args\w*", r"hasattr|getattr|dir", about_mock=True),
        sign(r"return_value|side_effect|call_count", r"hasattr", about_mock=True),
    )
    equality_methods = {"__eq__": "true", "__ne__": "false"}
    wildcards = ("mock.ANY", "unittest.mock.ANY")

    def sketch(self, path: str, text: str) -> Sketch | None:
        return sketch(path, text)

    def claim(self, part: Part) -> Part | None:
        if part.kind == "assert":
            return part.parts[0]
        if part.kind != "call" or not called_name(part).startswith("assert"):
            return None
        name, arguments = called_name(part), part.parts[1:]
        if name in _COMPARING_ASSERTIONS and len(arguments) >= 2:
            return built(_COMPARING_ASSERTIONS[name], part, *arguments[:2])
        if name == "assertTrue" and arguments:
            return arguments[0]
        if name == "assertFalse" and arguments:
            return built("not", part, arguments[0])
        return part

    def fails_the_test(self, part: Part) -> bool:
        if part.kind == "raise":
            return True
        if part.kind == "call" and called_name(part) in ("fail", "xfail", "skip", "skipTest"):
            return True
        claim = self.claim(part)
        return claim is not None and claim.text in ("false", "0") and not claim.parts

    def mocked_names(self, test: Sketch) -> Iterable[MockedName]:
        return mocks.mocked_names(test)

    def lacks(self, mocked: MockedName, test: Sketch, modules: Modules) -> bool:
        return mocks.lacks(f"{mocked.module}.{mocked.name}", test.path, modules)
