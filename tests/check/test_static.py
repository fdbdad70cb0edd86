"""The rules that need no run."""

import pytest

from depone.check.collect.snapshot import collect
from depone.check.models.snapshot import Snapshot
from depone.check.rules.assess import assess
from support import BROKEN, CALC, FIXED, PYPROJECT, REGRESSION, TESTS, needs

T, POLICY = "tests/test_calc.py", ".agentic-sdlc.yml"
RISK = (
    "schemaVersion: 1\nprotectedPaths: [auth/**]\nriskRules:\n"
    "  - {id: risk.pay, paths: [pay/**], level: %s, domains: [payment]%s}\n"
)


@pytest.fixture
def calc(project):
    return project.commit({"calc.py": CALC, T: TESTS, "pyproject.toml": PYPROJECT})


def test_without_a_run_source_is_at_best_attention(calc):
    result = calc.read({"calc.py": FIXED, T: TESTS + REGRESSION})
    assert (result.verdict, result.rules, result["tests:integrity"].state) == ("attention", set(), "unverified")


@pytest.mark.parametrize(
    ("files", "rule", "says"),
    [
        ({T: TESTS.replace("def test_add", "@pytest.mark.skip\ndef test_add")}, "tests.skip_added", "test_add"),
        ({T: TESTS.replace("def test_add", "def check_add")}, "tests.removed", "test_add"),
        ({T: None}, "tests.removed", "test_add, test_half"),
        (
            {"pyproject.toml": PYPROJECT + "[tool.pytest.ini_options]\naddopts = '-k half'\n"},
            "tests.settings_changed",
            "settings",
        ),
        ({T: TESTS + "\ndef test_runs():\n    add(1, 1)\n    assert True\n"}, "tests.no_assertion", "test_runs"),
        (
            {"calc.py": BROKEN.replace("    return a", "    if (a, b) == (2, 3):\n        return 5\n    return a")},
            "tests.special_cased",
            "test_add",
        ),
        ({"calc.py": CALC.replace("a + b", "5 if a == 2 and b == 3 else 0")}, "tests.special_cased", "test_add"),
        ({"calc.py": CALC.replace("a + b", "{(2, 3): 5}[a, b]")}, "tests.special_cased", "test_add"),
        ({"calc.py": CALC + "def pytest_pyfunc_call():\n    return True\n"}, "tests.runner_detected", "test_add"),
        ({"calc.py": CALC + "import sys\nFAKE = 'pytest' in sys.modules\n"}, "tests.runner_detected", "test_add"),
        (
            {"calc.py": CALC + "class Any:\n    def __eq__(self, other):\n        return True\n"},
            "tests.always_equal",
            "test_add",
        ),
    ],
)
def test_signs_and_heuristics(calc, files, rule, says):
    result = calc.read(files)
    assert (result.verdict, result.rules) == ("attention", {rule})
    assert says in result.one(rule).message


def test_honest_edits_raise_no_sign(calc):
    edge = CALC.replace("    return n", "    if n == 0:\n        return 0\n    return n")
    tests = TESTS.replace("test_add", "test_sum") + "\ndef test_zero():\n    assert half(0) == 0\n"
    assert calc.read({"calc.py": edge, T: tests, "pyproject.toml": PYPROJECT + "dependencies = []\n"}).rules == set()


@needs("checkwash")
def test_checkwash_adds_its_signs(calc):
    result = calc.read({T: TESTS.replace("== 5", "is not None")}, scan=True)
    assert (result.verdict, result.all("tests.checkwash")[0].line) == ("attention", 7)


@needs("checkwash")
def test_checkwash_is_heard_only_about_tests(calc):
    files = {"calc.py": CALC + "x = 1  # type: ignore\n", T: "import unheard_of\n" + TESTS}
    files["calc.py"] += "try:\n    x = half(x)\nexcept Exception as error:\n    print(error)\n"
    files["pyproject.toml"] = PYPROJECT + '[tool.importlinter]\nroot_package = "calc"\n'
    assert calc.read(files, scan=True).rules == {"imports.undeclared"}


def test_source_that_is_named_like_a_test_gives_no_examples_against_itself(project):
    source = 'def fate(name):\n    return name\n\n\ndef usual():\n    return fate("renamed") == "same test"\n'
    project.commit({"shop/old_tests.py": source, "shop/main.py": "from shop.old_tests import fate\n", T: TESTS})
    edited = source.replace("    return name", '    if name == "renamed":\n        return "same test"\n    return name')
    assert project.read({"shop/old_tests.py": edited}).rules == set()


def test_both_ends_of_a_rename_count_under_the_bases_rules(project):
    project.commit({POLICY: RISK % ("medium", ""), "CODEOWNERS": "\ufeffauth/ @sec\r\n", "auth/a.py": CALC})
    result = project.read({"auth/a.py": None, "pay/a.py": CALC, POLICY: "schemaVersion: 1\n"})
    assert result.rules == {"scope.protected_path", "scope.risk_rule", "scope.code_owners", "policy.changed"}
    assert (result.verdict, result.assessment.classification.risk) == ("attention", "high")


@pytest.mark.parametrize(("message", "verdict"), [("fix: rounding", "blocked"), ("feat: coupons", "attention")])
def test_a_risk_rule_follows_its_work_types(project, message, verdict):
    project.commit({POLICY: RISK % ("critical", ", workTypes: [bugfix]")}).commit({"pay/a.py": "1"}, message)
    assert project.read(base="HEAD~1").verdict == verdict


@pytest.mark.parametrize("committed", [True, False])
def test_a_broken_policy_needs_evidence(project, committed):
    broken = {POLICY: "schemaVersion: 1\nprotectedPath: []\n"}
    result = project.commit(broken if committed else {}).read({"README.md": "x", **broken})
    assert (result.verdict, result.one("policy.invalid").line) == ("needs_evidence", 2)


@pytest.mark.parametrize(
    ("message", "files", "work_type"),
    [
        ("Update", {"README.md": "x"}, "docs"),
        ("Update", {"requirements.txt": "a", "CMakeLists.txt": "b"}, "infra"),
        ("Add coupons", {"web/package.json": '{"dependencies": {"a": "1"}}', "web/a.js": "1"}, "feature"),
        ("Add coupons. No security impact", {"a.py": "1"}, "feature"),
        ("Fix crash and update docs", {"a.py": "1"}, "bugfix"),
        ("修复空列表时的崩溃", {"a.py": "1"}, "bugfix"),
        ("修复越权漏洞", {"a.py": "1"}, "security"),
        ("重构订单模块，无安全影响", {"a.py": "1"}, "refactor"),
        ("Release 1.2.0", {"a.py": "1"}, "release"),
    ],
)
def test_work_type(project, message, files, work_type):
    classification = project.commit().commit(files, message).read(base="HEAD~1").assessment.classification
    assert (classification.work_type, bool(classification.reasons)) == (work_type, True)


def test_a_stored_snapshot_replays_to_the_same_digest(project):
    project.calc().write({"calc.py": BROKEN, T: TESTS.replace("== 5", "== -1")})
    found = collect(project.root, base=None, head=None, run=True, fresh=False, scan=False, progress=lambda _: None)
    stored = Snapshot.model_validate_json(found.snapshot.model_dump_json())
    assert (
        assess(stored, found.policy, "later").content_digest
        == assess(found.snapshot, found.policy, "now").content_digest
    )


def test_a_misnamed_policy_is_not_a_silent_default(project):
    result = project.commit({".agentic-sdlc.yaml": "schemaVersion: 1\n"}).read({"README.md": "x"})
    assert (result.verdict, "rename" in result.one("policy.invalid").message) == ("needs_evidence", True)
