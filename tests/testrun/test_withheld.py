"""Tests that lack a variable which the user has set, and Depone withheld."""

import json

import pytest

from depone.testrun.collect.account import gates
from support import BROKEN, FIXED, REGRESSION, TESTS, needs, noise, policy

FIX = {"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION}
VALUE = noise(12)
HEAD = "import os\n\nimport pytest\n\n"
BODY = "def test_pay():\n    assert 1 == 1\n"
UNRELATED = {"tests/test_other.py": HEAD + "@pytest.mark.skipif(os.name != 'nt', reason='Windows')\n" + BODY}
SKIPS = {
    "decorator": {"tests/test_pay.py": HEAD + "@pytest.mark.skipif(not os.getenv('PAY_API_KEY'), reason='')\n" + BODY},
    "module": {
        "tests/test_pay.py": HEAD
        + "KEY = os.getenv('PAY_API_KEY')\n\npytestmark = pytest.mark.skipif(\n    not KEY,\n    reason='',\n)\n\n"
        + BODY
    },
    "fixture": {
        "tests/conftest.py": HEAD + "@pytest.fixture\ndef client():\n    key = os.getenv('PAY_API_KEY')\n"
        "    if not key:\n        pytest.skip()\n",
        "tests/test_pay.py": BODY.replace("()", "(client)"),
    },
    "hook": {
        "conftest.py": HEAD + "def pytest_runtest_setup(item):\n"
        "    if 'pay' in item.name and 'test_pay.py' in item.nodeid and not os.getenv('PAY_API_KEY'):\n"
        "        pytest.skip()\n",
        "tests/test_pay.py": BODY,
    },
    "settings": {
        "config.py": "import os\n\nPAY_KEY = os.getenv('PAY_API_KEY')\n",
        "tests/test_pay.py": HEAD + "import config\n\n@pytest.mark.skipif(not config.PAY_KEY, reason='')\n" + BODY,
    },
}


@pytest.fixture(autouse=True)
def _keys(monkeypatch):
    monkeypatch.setenv("PAY_API_KEY", VALUE)
    monkeypatch.setenv("UNRELATED_TOKEN", VALUE)


@pytest.mark.parametrize("how", SKIPS)
def test_the_skipped_test_and_its_variable_are_named(project, how):
    result = project.calc(SKIPS[how] | UNRELATED).check(FIX)
    finding = result.one("tests.variable_withheld")
    assert (result.verdict, finding.tests) == ("attention", ("tests/test_pay.py::test_pay",))
    assert "PAY_API_KEY" in finding.message
    assert VALUE not in result.json
    assert "UNRELATED_TOKEN" not in result.json


def test_both_remedies_work(project, monkeypatch):
    remedy = project.calc(SKIPS["decorator"]).check(FIX).one("tests.variable_withheld").remedy
    assert "DEPONE_PASS_ENV=PAY_API_KEY depone check" in remedy
    with monkeypatch.context() as once:
        once.setenv("DEPONE_PASS_ENV", "PAY_API_KEY")
        result = project.check()
    assert (result.verdict, result["tests:pass"].reason) == ("ready", "4 tests passed.")
    assert "DEPONE_PASS_ENV" in result["tests:pass"].limitations[0]

    project.git("checkout", ".")
    assert project.commit(policy("tests: {passEnv: [PAY_API_KEY]}")).check(FIX).verdict == "ready"


def test_the_user_cannot_add_to_the_list_of_the_organisation(project, monkeypatch, tmp_path):
    managed = tmp_path / "managed.yml"
    managed.write_text("schemaVersion: 1\ntests: {passEnv: [OTHER_TOKEN]}\n")
    monkeypatch.setenv("DEPONE_ORG_POLICY", str(managed))
    monkeypatch.setenv("DEPONE_PASS_ENV", "PAY_API_KEY")
    finding = project.calc(SKIPS["decorator"]).check(FIX).one("tests.variable_withheld")
    assert "organisation" in finding.remedy
    assert "DEPONE_PASS_ENV" not in finding.remedy


def test_a_variable_that_is_unset_or_decides_no_skip_is_no_alarm(project, monkeypatch):
    project.calc({"deploy.py": "import os\n\nTOKEN = os.getenv('UNRELATED_TOKEN')\n", **SKIPS["fixture"], **UNRELATED})
    monkeypatch.delenv("PAY_API_KEY")
    assert project.check(FIX).verdict == "ready"


def test_a_new_test_that_fails_without_the_variable_is_not_blocked(project, monkeypatch):
    new_test = {"tests/test_pay.py": "import os\n\n\ndef test_pay():\n    assert os.environ['PAY_API_KEY']\n"}
    result = project.calc().check(FIX | new_test)
    assert result.verdict == "needs_evidence", result
    assert "PAY_API_KEY" in result["tests:pass"].reason
    assert project.check({"calc.py": BROKEN}).verdict == "blocked"
    monkeypatch.setenv("DEPONE_PASS_ENV", "PAY_API_KEY")
    assert project.check(FIX).verdict == "ready"


@needs("node")
def test_node(project):
    text = (
        "const test = require('node:test');\nconst key = process.env.PAY_API_KEY;\n\n"
        "test('pays', { skip: !key }, () => {});\n\ntest('later', { skip: true }, () => {});\n\n"
        "test('adds', () => {});\n"
    )
    project.commit({"package.json": json.dumps({"scripts": {"test": "node --test"}}), "pay.test.js": text})
    assert project.check({"pay.js": "1;\n"}).one("tests.variable_withheld").tests == ("pay.test.js::pays",)


@needs("go")
def test_go(project):
    head = 'package m\n\nimport (\n\t"os"\n\t"testing"\n)\n\n'
    helper = 'func needKey(t *testing.T) {\n\tif os.Getenv("PAY_API_KEY") == "" {\n\t\tt.Skip()\n\t}\n}\n'
    tests = "func TestPay(t *testing.T) {\n\tneedKey(t)\n}\n\nfunc TestAdd(t *testing.T) {\n\tos.Getpid()\n}\n"
    project.commit({"go.mod": "module m\n\ngo 1.20\n", "helper_test.go": head + helper, "pay_test.go": head + tests})
    finding = project.check({"pay.go": "package m\n"}).one("tests.variable_withheld")
    assert (finding.path, finding.tests) == ("pay_test.go", ("TestPay",))


@pytest.mark.parametrize(
    "text",
    [
        '@EnabledIfEnvironmentVariable(named = "PAY_API_KEY", matches = ".+")\nvoid pays() {}',
        'assumeTrue(System.getenv("PAY_API_KEY") != null);',
        "skip 'no key' unless ENV['PAY_API_KEY']",
        "if (!getenv('PAY_API_KEY')) {\n    $this->markTestSkipped();\n}",
        "const live = process.env.PAY_API_KEY ? describe : describe.skip;",
        "it.runIf(process.env.PAY_API_KEY)('pays', () => {",
        'if (!getenv("PAY_API_KEY")) GTEST_SKIP();',
    ],
)
def test_gates_of_other_languages(text):
    assert gates.has_gate_on(text, ["PAY_API_KEY"])
    assert not gates.has_gate_on(text, ["API_KEY"])


def test_a_title_or_an_argument_that_speaks_of_skipping_is_no_gate():
    assert gates.gates_in("it('skips a page', () => {\n  list(skip=10)\n})") == []


@pytest.mark.parametrize(
    ("text", "stops"),
    [
        ('let Ok(key) = std::env::var("PAY_API_KEY") else { return };', True),
        ("if (process.env.PAY_API_KEY) {\n  test('pays', () => {});\n}", True),
        ("describe 'pay', if: ENV['PAY_API_KEY'] do", True),
        ("if not os.getenv('PAY_API_KEY'):\n    return\n", True),
        ("key = os.getenv('PAY_API_KEY', 'dummy')\nreturn Client(key)\n", False),
    ],
)
def test_tests_that_stop_without_a_word(text, stops):
    assert gates.stops_quietly(text, "PAY_API_KEY") == stops
