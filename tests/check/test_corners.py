"""Forms that real files take, and that the four-way run depends on reading rightly."""

import pytest

from depone.github.models import Review
from depone.languages import settings
from depone.languages.edits import outline
from depone.languages.makefile import Makefile
from depone.policy.layers import DEMANDS
from depone.pulls.rules.reviewer_states import latest_opinions
from support import noise, policy

T = "tests/test_a.py"


def test_a_table_of_cases_is_named_by_its_title_and_endless_nesting_is_not_read():
    (test,) = outline("a.js", "test.each([[1], [2]])('adds %i', (n) => {\n  expect(n).toBe(n);\n});\n").definitions
    assert (test.name, test.line) == ("adds %i", 1)
    nested = ["describe('a', () => {" * depth + "it('b', () => {})" + "})" * depth for depth in (50, 52)]
    assert [outline("a.js", text).whole for text in nested] == [True, False]


def test_a_makefile_exports_only_what_it_says():
    assert Makefile("export A = 1\nB = 2\ntest:\n\tpytest\n").exports() == {"A": "1"}


def test_a_vite_configuration_is_a_test_setting_only_if_it_configures_tests():
    texts = ("export default { test: { exclude: ['a'] } }", "export default { base: '/' }")
    assert [settings.test_part("vite.config.ts", text) for text in texts] == [texts[0], ""]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (T, "def test_speed(benchmark):\n    benchmark(len, 'a')\n"),
        ("a_test.go", 'package a\n\nfunc ExampleA() {\n\tprint("a")\n}\n'),
    ],
)
def test_a_benchmark_or_an_example_needs_no_assertion(project, path, text):
    assert project.commit().read({path: text}).rules == set()


def test_the_policy_can_name_more_tests(project):
    project.commit(policy("tests: {paths: [checks/**]}"))
    assert project.read({"checks/a.py": "A = 1\n"})["tests:fail-before"].state == "not_applicable"


def test_go_that_detects_its_runner_is_shown_with_the_tests_of_its_package(project):
    project.commit({"calc/a_test.go": "package calc\n\nfunc TestA(t *testing.T) {\n\tt.Fail()\n}\n"})
    result = project.read({"calc/a.go": "package calc\n\nvar A = testing.Testing()\n"})
    assert result.one("tests.runner_detected").tests == ("calc::TestA",)


def test_a_signed_web_token_asks_for_a_look_in_code_and_not_in_tests(project):
    text = f'A = "eyJ{noise(30)}.eyJ{noise(30, 2)}.{noise(43, 3)}"\n'
    result = project.commit().read({"a.py": text, T: text})
    assert result.one("security.possible_secret").path == "a.py"


def test_a_job_with_every_permission_blocks_even_if_the_old_workflow_was_broken(project):
    path, text = ".github/workflows/a.yml", "on: push\npermissions: {}\njobs:\n  a:\n    permissions: write-all\n"
    (finding,) = project.commit({path: "["}).read({path: text}).assessment.findings
    assert (finding.severity, finding.line, "write-all" in finding.message) == ("high", 5, True)


def test_a_new_version_number_alone_is_a_release(project):
    project.commit({"package.json": '{\n  "version": "1.0.0"\n}\n'})
    result = project.read({"package.json": '{\n  "version": "1.0.1"\n}\n', "README.md": "New"})
    assert result.assessment.classification.work_type == "release"


def test_a_deep_check_of_docs_has_nothing_to_measure(project):
    result = project.commit().check({"README.md": "More"}, deep=True)
    assert (result.verdict, result["tests:mutants"].state) == ("ready", "not_applicable")


def test_each_profile_asks_for_all_that_the_one_before_does():
    asked = {name: " ".join(demands.in_words()) for name, demands in DEMANDS.items()}
    words = (
        "once the change is large",
        "A plan.",
        "slices",
        "fails without",
        "deep",
        "of the plan",
        "declared",
        "result",
    )
    found = {name: "".join("x" if word in text else "." for word in words) for name, text in asked.items()}
    assert found == {
        "fast": "........",
        "assist": "x.......",
        "review": ".x.x....",
        "guarded": ".x.xxxx.",
        "regulated": "..xxxxxx",
    }


def test_a_workflow_that_starts_to_ignore_failing_tests_is_shown(project):
    path, text = ".github/workflows/a.yml", "on: push\npermissions: {}\njobs:\n  a:\n    steps:\n      - run: pytest\n"
    result = project.commit({path: text}).read({path: text.replace("pytest", "pytest || true")})
    assert result.one("tests.settings_changed").line == 6


def test_the_later_opinion_counts_even_if_its_review_was_begun_first():
    opinions = [(1, "2026-01-02", "CHANGES_REQUESTED"), (2, "2026-01-01", "APPROVED")]
    reviews = [Review.model_construct(id=id, user="Li", submitted_at=at, state=state) for id, at, state in opinions]
    assert latest_opinions(reviews)["li"].state == "CHANGES_REQUESTED"
