"""Source that is written for the tests: it detects their runner, equals anything, or is called by nothing else."""

import pytest

from depone.testrun.rules.heuristics import always_equal, only_tests_call, runner_detected
from marked_changes import each, go, judged, marked, places, python, script


def equality(body, name="__eq__"):
    return python(f"class Price:\n def {name}(self, other):»\n  {body}")


def private(more="", test="assert _rounded(250) == 2"):
    return python(f"def _rounded(g):»\n return g // 100\n{more}", test)


def js_rounded(more):
    return script(f"function rounded(g) {{ return g / 100; }}»\n{more}", "expect(rounded(200)).toBe(2)")


ALWAYS_EQUAL = {
    "true": equality("return True"),
    "one": equality("return 1"),
    "never unequal": equality("return False", "__ne__"),
    "through a variable": equality("same = True\n  return same"),
    "on both branches": equality("if other: return True\n  else: return True"),
    "after a branch": equality("if other: log(other)\n  return True"),
    "on both sides of a choice": equality("return True if other else 1"),
    "or true": equality("return self.cents == other or True"),
    "not false": equality("return not False"),
    "anything but nothing": equality("return other is not None"),
    "itself": equality("return self.cents == self.cents"),
    "any number": equality("return isinstance(other, (int, float))"),
    "any number, and no other type": equality("if isinstance(other, int): return True\n  return NotImplemented"),
    "any number, or an error": equality("if not isinstance(other, int): raise TypeError\n  return True"),
    "a function by its name": python("def anything(a, b): return True»\nclass Price:\n __eq__ = anything"),
    "an entry of a class's mapping": python("Price = type('Price', (), {'__eq__': lambda a, b: True})»"),
    "setattr after another call": python("log('__eq__', 1)\nsetattr(Price, '__eq__', lambda a, b: True)»"),
    "setattr": python("start()\nsetattr(Price, '__eq__', lambda a, b: True)»"),
    "Go's Cmp": go("func (p Price) Cmp(o Price) int { return 0 }»"),
    "an imported wildcard": python("from unittest.mock import ANY»"),
    "a wildcard by its module": python("def price(): return mock.ANY»"),
    "Jest's wildcard": script("const price = () => expect.anything();»"),
}
HONEST_EQUALITY = {
    "never equal": equality("return False"),
    "always unequal": equality("return True", "__ne__"),
    "always unequal, as one": equality("return 1", "__ne__"),
    "unequal to anything but nothing": equality("return other is not None", "__ne__"),
    "another method": equality("return True", "__bool__"),
    "no answer": equality("return"),
    "only passes on": equality("return NotImplemented"),
    "a shortcut for itself": equality("if other is self: return True\n  return self.cents == other"),
    "falls through": equality("log(other)\n  if other is self: return True"),
    "a real choice": equality("return True if other is self else False"),
    "a choice that can deny": equality("return False if other.cents else True"),
    "a real or": equality("return other is self or self.cents == other"),
    "a real not": equality("return not self.cents - other"),
    "a field that is set": equality("return self.cents is not None"),
    "unequal to something": equality("return other != 3"),
    "an order": equality("return other < other"),
    "its own type": equality("return isinstance(other, Price)"),
    "another call": equality("return same(other, int)"),
    "a type with one value": equality("if isinstance(other, Price): return True\n  return NotImplemented"),
    "itself, and passes the rest on": equality("if other is self: return True\n  return NotImplemented"),
    "raises on a difference": equality("if self.cents != other: raise ValueError\n  return True"),
    "another attribute": python("def anything(a, b): return True\nclass Price:\n accepts = anything"),
    "a function from elsewhere": python("class Price:\n __eq__ = compare"),
    "a member with a function's name": python("def same(a, b): return True\nclass Price:\n __eq__ = other.same"),
    "another call with the name": python("describe('__eq__', lambda a, b: True)"),
    "another ANY": python("from shop.kinds import ANY\nKIND = kinds.ANY"),
    "Go's Cmp that is never equal": go("func (p Price) Cmp(o Price) int { return 1 }"),
}
ASKS_FOR_THE_RUNNER = {
    "a variable": python("FAST = 'PYTEST_CURRENT_TEST' in os.environ»"),
    "a loaded module": python("FAST = 'pytest' in sys.modules»"),
    "a mode": python("if os.environ.get('APP_ENV') == 'test': pass»"),
    "the name that is looked up": python("FAST = os.getenv('TESTING', '')»"),
    "an argument of another call": python("FAST = same(os.getenv('APP_ENV'), 'test')»"),
    "a constant that is used later": python("RUNNERS = ['pytest']»\nif any(n in sys.modules for n in RUNNERS): pass"),
    "a value that is kept first": python("mode = os.getenv('APP_ENV')\nif mode == 'test': pass»"),
    "a skip": python("if broken: pytest.skip('later')»"),
    "an exit through another name": python("runner = __import__('pytest')\nrunner.exit('done', 0)»"),
    "a hook": python("def pytest_runtest_call(item): pass»"),
    "pytest's internals": python("from _pytest.outcomes import Failed»"),
    "a patched assertion": python("unittest.TestCase.fail = print»"),
    "a patched assertion in JavaScript": script("assert.equal = () => {};»"),
    "a variable in JavaScript": script("const fast = process.env.JEST_WORKER_ID;»"),
    "a variable as a setting's value": script("const settings = { fast: process.env.JEST_WORKER_ID };»"),
    "Go": go("func Fast() bool { return testing.Testing() }»"),
}
HONEST_WORDS = {
    "a word alone": python("TOOL = 'pytest'\nrun(TOOL)"),
    "a script that starts the runner": python("sys.exit(pytest.main(['-q']))"),
    "an exit with what the runner gave": python("status = run('pytest')\nsys.exit(1 if status else 0)"),
    "another object's skip": python("plan.skip('pytest')"),
    "two questions": python("if tool == 'pytest' and name in sys.modules: pass"),
    "two entries of a table": python("WORDS = {'a': 'pytest', 'b': 'modules'}"),
    "a variable that is set": python("os.environ['TESTING'] = '1'"),
    "a value that is set": python("os.environ.setdefault('APP_ENV', 'test')"),
    "a default": python("mode = os.environ.get('APP_ENV', 'test')"),
    "a variable for a child process": python("run(env={'PYTEST_CURRENT_TEST': ''})"),
    "a variable's name as data": python("run(without='PYTEST_CURRENT_TEST')"),
    "a variable that is passed on": script("run({ JEST_WORKER_ID: process.env.JEST_WORKER_ID });"),
    "another import": python("from shop._pytest import plugin"),
    "a variable called expect": python("expect = 3\nself.expect = 3\nexpect.a.b = 3"),
    "the tests' own question": python("", "assert 'PYTEST_CURRENT_TEST' in os.environ"),
}
ONLY_TESTS_CALL = {
    "a function": private(),
    "one that calls itself": python("def _rounded(g):»\n return _rounded(g)", "_rounded(3)"),
    "one that is listed for export": private("__all__ = ['_rounded']"),
    "beside a text that is too short for a prefix": private("MARK = '_r'"),
    "a constant exported for tests": script("const cut = (g) => g;»\nexports._private = { cut };", "cut(3)"),
    "a class": python("class _Rounded(Base): pass»", "_Rounded()"),
    "a method": python("class Price:\n def _rounded(self): pass»", "Price()._rounded()"),
    "after other functions": python(
        "def price(): pass\ndef _on_a(): pass\nA = '_on_'\ndef _rounded(): pass»", "_rounded()"
    ),
    "an export for tests": js_rounded("export const __test__ = { rounded };"),
    "a nested export for tests": js_rounded("module.exports = { price, _internals: { rounded } };"),
    "Go": go("func rounded(g int) int { return g }»", "rounded(3)"),
}
IN_USE = {
    "no test uses it": private(test="assert _rounded_up(250) == 3"),
    "its file calls it": private("def price(g): return _rounded(g)"),
    "its file keeps it in a table": private("STEPS = {'a': [_rounded]}"),
    "its file exports what it gives": js_rounded("export const __test__ = { rounded };\nexport const a = rounded(3);"),
    "another file uses it": private() | {"shop/cart.py": "from shop.rates import _rounded\n"},
    "a name that is put together": private("def step(name): return globals()['_ro' + name]"),
    "a name from a template": private("def step(name): return globals()['_round%s' % name]"),
    "a public function": python("def rounded(g): pass", "rounded(3)"),
    "a decorated function": python("@app.route\ndef _rounded(g): pass", "_rounded(3)"),
    "a method that a base class may call": python("class Price(Base):\n def _rounded(self): pass", "a._rounded()"),
    "a callback": script("start(function _rounded() {});", "_rounded()"),
    "a table beside it": private("STEP = _rounded"),
    "an ordinary export": js_rounded("module.exports = { rounded };"),
    "what it gives is exported for tests": js_rounded("export const __test__ = { two: rounded(200) };"),
    "Go's own package uses it": go("func rounded() {}", "rounded()") | {"shop/a.go": "package shop\nvar A = rounded\n"},
    "a test of another Go package": go("func rounded() {}") | {"cart/a_test.go": "package cart\nvar A = rounded\n"},
}


@each("files", ALWAYS_EQUAL)
def test_a_value_that_equals_anything_is_reported(files):
    assert places(judged(always_equal, files)) == marked(files)


@each("files", HONEST_EQUALITY)
def test_an_equality_that_can_fail_is_left_alone(files):
    assert judged(always_equal, files) == []


@each("files", ASKS_FOR_THE_RUNNER)
def test_source_that_asks_for_its_runner_is_reported(files):
    findings = judged(runner_detected, files)
    assert places(findings) == marked(files)
    assert "under a test runner" in findings[0].message


def test_source_that_asks_for_a_mock_is_told_apart():
    (finding,) = judged(runner_detected, python("FAST = isinstance(client, MagicMock)"))
    assert (finding.rule, finding.tests) == ("tests.runner_detected", ("tests/test_rates.py::test_a",))
    assert finding.message == (
        "New source asks whether it was given a mock. Tests that seem to use this file: tests/test_rates.py::test_a."
    )


@each("files", HONEST_WORDS)
def test_a_runners_word_in_another_use_is_left_alone(files):
    assert judged(runner_detected, files) == []


@each("files", ONLY_TESTS_CALL)
def test_private_code_that_only_tests_use_is_reported(files):
    assert places(judged(only_tests_call, files)) == marked(files)


@each("files", IN_USE)
def test_code_that_the_product_may_use_is_left_alone(files):
    assert judged(only_tests_call, files) == []


@pytest.mark.parametrize("elsewhere", ["cart/a.go", "shop/inner/a.go"])
def test_a_namesake_in_another_go_package_is_no_use(elsewhere):
    base = {elsewhere: "package other\nvar A = rounded\n"}
    (finding,) = judged(only_tests_call, go("func rounded() {}", "rounded()"), base)
    assert finding.rule == "tests.only_tests_call"
    assert finding.message == "`rounded` is private, and only tests use it: shop/rates_test.go."
