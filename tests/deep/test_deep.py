"""`check --deep` on real projects. Each false result that other mutation tools give is a test here."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from depone.api import check_change
from depone.core import limits
from depone.deep.collect import measure
from depone.system import pool
from support import CALC, NODE_MODULES, TESTS, Result, needs, policy

FREE = "\n\ndef free(total):\n    return total >= 50\n"
LOOSE = "\n\ndef test_free():\n    from calc import free\n    assert free(80) and not free(20)\n"
TIGHT = LOOSE + "    assert free(50)\n"
QUICK = {"deep": True, "scan": False, "behaviour": False}


def deep(project, code, tests="", base=None, **options):
    return project.calc(base).check({"calc.py": CALC + code, "tests/test_calc.py": TESTS + tests}, deep=True, **options)


def counts(result):
    return {fate: number for fate, number in result["tests:mutants"].counts.items() if number}


def test_a_missed_boundary_survives_and_the_checks_own_run_gives_the_coverage(project, tmp_path):
    starts = tmp_path / "starts"
    counting = {"conftest.py": f"open({str(starts)!r}, 'a').write('x')\n"}
    never = "\n\ndef never(n):  # pragma: no cover\n    return (\n        n + 1\n    )\n"
    code = FREE + never + "\n\ndef fee(n):\n    return n * 2 + 1\n"
    tests = LOOSE + "\n\ndef test_fee():\n    from calc import fee\n    assert fee(3) == 7\n"
    project.calc(counting).write({"calc.py": CALC + code, "tests/test_calc.py": TESTS + tests})
    steps = []
    result = Result(check_change.check(check_change.CheckRequest(path=project.root, **QUICK), steps.append, print))

    assert (result.verdict, counts(result)) == ("attention", {"killed": 3, "survived": 2, "uncovered": 2})
    assert (result.one("tests.line_uncovered").line, result["tests:changed-lines"].counts["covered"]) == (14, 5)
    found = [(f.path, f.line, f.before, f.after, f.confidence) for f in result.all("tests.mutant_survived")]
    assert ("calc.py", 10, "return total >= 50", "return total > 50", "high") in found
    assert (project.root / "calc.py").read_text() == CALC + code
    assert project.git("status", "--porcelain", "--ignored").count("\n") == 2  # The two edits and .venv.
    # Besides the check's own runs, the runner starts once on each core, and once for each survivor of the line.
    checks_own = [step for step in steps if step.startswith("Running") and "mutant" not in step]
    assert len(starts.read_text()) == len(checks_own) + min(pool.cores(), 5) + 2, steps


def test_constants_attributes_properties_closures_and_decorated_functions_are_reached(project):
    code = (
        "\nimport functools\nLIMIT = 3\n\n\nclass Box:\n    size: int | None = 4\n\n    @property\n"
        "    def full(self):\n"
        "        return True\n\n\n@functools.cache\ndef empty(n: int | None) -> bool | None:\n    return not n\n"
        "\n\ndef maker():\n    def made():\n        try:\n            return int('x')\n        except ValueError:\n"
        "            return False\n    return made\n\n\nmade = maker()\n"
    )
    tests = (
        "\n\ndef test_box():\n    import calc\n"
        "    assert (calc.LIMIT, calc.Box.size, calc.Box().full, calc.empty(0)) == (3, 4, True, True)\n"
        "    assert calc.made() is False\n"
    )
    result = deep(project, code, tests)
    assert (result.verdict, counts(result)) == ("ready", {"killed": 6})


def test_a_statement_that_is_changed_below_its_first_line_is_measured_by_the_tests_of_its_function(project):
    old = "\n\ndef fee(n):\n    if n:\n        return (\n            n\n        )\n    return (\n        n\n    )\n"
    tests = "\n\ndef test_fee():\n    from calc import fee\n    assert fee(3) == -3\n"
    result = deep(project, old.replace("  n\n", "  -n\n"), tests, base={"calc.py": CALC + old})
    assert (counts(result), result.one("tests.line_uncovered").line) == ({"killed": 1, "uncovered": 1}, 14)


def test_a_red_suite_and_no_mutants_are_no_evidence(project):
    result = deep(project, FREE, TIGHT, base={"tests/test_old.py": "def test_old():\n    assert 0\n"})
    assert [result[id].state for id in ("tests:mutants", "tests:changed-lines")] == ["unverified"] * 2
    assert (counts(result), "red" in result["tests:mutants"].reason) == ({}, True)
    project.commit({"tests/test_old.py": None})
    result = project.check({"calc.py": CALC + FREE + "\nNAME = str()\n"}, deep=True)
    assert (result["tests:mutants"].state, result["tests:changed-lines"].state) == ("unverified", "verified")


def test_a_mutant_that_loops_or_eats_memory_is_stopped_and_is_no_kill(project, monkeypatch):
    monkeypatch.setattr(limits, "MUTANT_GRACE_SECONDS", 2)
    code = (
        "\n\ndef wait(go=False):\n    while go:\n        __import__('time').sleep(1)\n\n\ndef grow(go=False):\n"
        "    return bytearray(go * BIG)\n"
    )
    tests = "\n\ndef test_both():\n    import calc\n    assert not calc.wait() and not calc.grow()\n"
    project.calc({"calc.py": "BIG = 2**34\n" + CALC + code.replace("go=False", "go=0")})
    result = project.check({"calc.py": "BIG = 2**34\n" + CALC + code, "tests/test_calc.py": TESTS + tests}, deep=True)
    assert counts(result) == {"timedOut": 2}
    assert result["tests:mutants"].state == "unverified"


def test_state_between_tests_gives_no_false_kill_and_no_false_survivor(project):
    code = "\n\nimport functools\n\n\n@functools.cache\ndef rate():\n    return 7\n\n\ndef unseen():\n    return 9\n"
    tests = (
        "\nimport calc\nSEEN = []\n\n\ndef test_warm():\n    SEEN.append(calc.rate())\n    assert SEEN\n\n\n"
        "def test_rate():\n    assert calc.rate() == 7\n\n\ndef test_leans():\n    calc.unseen()\n    assert SEEN\n"
    )
    result = deep(project, code, tests)
    assert (counts(result), result.one("tests.mutant_survived").after) == ({"killed": 1, "survived": 1}, "return 10")


def test_what_a_run_leaves_on_the_disk_or_in_an_open_file_kills_no_later_mutant(project):
    code = "\n\ndef one():\n    return 1 + 2 + 3\n\n\ndef two():\n    return 4 + 5 + 6\n"
    tests = (
        "\nimport calc, os\nOPENED = os.open(__file__, os.O_RDONLY)\n\n\n"
        "def test_toggles():\n    calc.one()\n    if os.path.exists('trace'):\n        os.remove('trace')\n"
        "        assert False\n    open('trace', 'w').close()\n\n\n"
        "def test_reads_once():\n    calc.two()\n    assert os.read(OPENED, 99999)\n"
    )
    assert counts(deep(project, code, tests)) == {"survived": 6}


def test_tests_that_disturb_each_other_run_one_at_a_time(project, tmp_path):
    held = (
        f"\n\ndef test_free():\n    import calc, os, time\n    os.mkdir({str(tmp_path / 'held')!r})\n"
        "    time.sleep(1)\n"
    )
    held += f"    os.rmdir({str(tmp_path / 'held')!r})\n    assert calc.free(80)\n"
    assert counts(deep(project, FREE, held)) == {"survived": 2}


def test_a_line_that_only_a_child_process_runs_is_mutated_under_unittest_too(project):
    project.environment(with_pytest=False)
    test = (
        "import subprocess, sys, unittest\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n"
        "        said = subprocess.check_output([sys.executable, '-c', 'import calc; print(calc.free(50))'])\n"
        "        self.assertEqual(said.strip(), b'True')\n"
    )
    project.commit({"calc.py": CALC, "test_calc.py": test.replace("calc.free(50)", "True")})
    result = project.check({"calc.py": "\ufeff" + (CALC + FREE).replace("\n", "\r\n"), "test_calc.py": test}, deep=True)
    assert (result.verdict, counts(result)) == ("ready", {"killed": 2})


def test_survivors_block_only_under_the_policys_floor_and_a_short_budget_is_no_pass(project):
    result = deep(project, FREE, LOOSE, base=policy("deep: {minMutationScore: 60, minChangedLineCoverage: 100}"))
    assert (result.verdict, "0%, and the policy asks for 60%" in result["tests:mutants"].reason) == ("blocked", True)
    result = project.check(deep=True, budget=0.001)
    assert (result.verdict, counts(result)) == ("needs_evidence", {"notRun": 2})


def test_a_missing_engine_is_unverified_with_its_install_command(project, monkeypatch):
    monkeypatch.setattr(measure, "find_spec", lambda name: name == "coverage")
    result = deep(project, FREE, TIGHT)
    assert (result.verdict, result["tests:mutants"].state, result["tests:changed-lines"].state) == (
        "attention",
        "unverified",
        "verified",
    )
    assert "pip install '.[deep]'" in result["tests:mutants"].recommended_next_actions[0]


def test_an_interrupt_leaves_no_mutant_running(project, tmp_path):
    code = "\n\ndef wait(go=False):\n    import os\n    while go:\n"
    code += (
        f"        open({str(tmp_path / 'pid')!r}, 'a').write(f'{{os.getpid()}} ')\n"
        "        __import__('time').sleep(60)\n"
    )
    project.calc().write(
        {
            "calc.py": CALC + code,
            "tests/test_calc.py": TESTS + "\n\ndef test_w():\n    assert not __import__('calc').wait()\n",
        }
    )
    command = [sys.executable, "-m", "depone", "check", "--deep", "--no-scan"]
    with subprocess.Popen(command, cwd=project.root, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        while not (tmp_path / "pid").exists() or not (tmp_path / "pid").read_text():
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.1)
        process.terminate()
    assert [pid for pid in (tmp_path / "pid").read_text().split() if Path("/proc", pid).exists()] == []


@needs("go")
@pytest.mark.parametrize("command", [None, "go test ./..."])
def test_go_lines_come_from_its_profile_and_a_mutant_that_does_not_compile_is_no_kill(project, command):
    code = 'package calc\n\nfunc Sign(n int) string {\n\tif /* 负 */ n == 0 {\n\t\treturn "-" + "1"\n\t}\n'
    code += '\treturn "+" + "1"\n}\n'
    test = 'package calc\n\nimport "testing"\n\nfunc TestSign(t *testing.T) {\n\tif Sign(2) != "+1" {\n'
    test += "\t\tt.Fatal()\n\t}\n}\n"
    project.commit({"go.mod": "module example.test/calc\n\ngo 1.20\n"})
    result = project.check({"calc.go": code, "calc_test.go": test}, test_command=command, **QUICK)
    assert counts(result) == {"killed": 1, "survived": 1, "uncovered": 1}
    survivor = result.one("tests.mutant_survived")
    assert (result.one("tests.line_uncovered").line, survivor.after) == (5, "if /* 负 */ n == 1 {")
    assert survivor.confidence == "high"


@needs("jest")
def test_jest_lines_come_from_lcov(project):
    project.commit({"package.json": '{"scripts": {"test": "jest"}}', ".gitignore": "node_modules\n"})
    (project.root / "node_modules").symlink_to(NODE_MODULES)
    files = {
        "a.js": "exports.a = (n) => {\n  if (n)\n    return 1;\n  return 0;\n};\n",
        "unused.js": "exports.b = 1;\n",
    }
    result = project.check(
        {**files, "a.test.js": "test('a', () => expect(require('./a').a(0)).toBe(0));\n"}, deep=True, budget=0.01
    )
    assert [(f.path, f.line) for f in result.all("tests.line_uncovered")] == [("a.js", 3), ("unused.js", 1)]


def test_any_language_can_name_its_report_and_a_committed_one_is_not_believed(project):
    junit = 'tests: {command: "echo \'<testsuite><testcase name=\\"a\\"/></testsuite>\' > j.xml", junit: j.xml}\n'
    report = (
        '<coverage><class filename="lib/a.rb"><line number="1" hits="1"/><line number="2" hits="0"/></class></coverage>'
    )
    project.commit(
        {**policy(junit + "deep: {coverage: {command: cp fresh out.xml || true, report: out.xml}}"), "fresh": report}
    )
    assert project.check({"lib/a.rb": "a\nb\n"}, deep=True).one("tests.line_uncovered").line == 2
    assert project.check({"fresh": None, "out.xml": report}, deep=True)["tests:changed-lines"].state == "unverified"


def test_a_whole_package_has_a_stored_score_and_an_alarm_when_it_falls(project, depone):
    project.calc({"calc.py": CALC + FREE, "tests/test_calc.py": TESTS + TIGHT})
    depone("verify mutants", "The score is 80.0%")
    project.write({"tests/test_calc.py": TESTS})
    depone("verify mutants --format=json", "tests.mutation_score_fell", status=1)
    depone("verify mutants ..", status=2)


def test_a_candidate_is_admitted_only_if_it_applies_compiles_and_differs(project, depone, tmp_path):
    edits = [
        ("a + b", "a * b"),
        ("a + b", "a*b"),
        ("a + b", "a +"),
        ("a + b", "(a + b)  # x"),
        ("nowhere", ""),
        ("return", ""),
    ]
    proposed = [{"path": "calc.py", "before": before, "after": after, "killed": True} for before, after in edits]
    proposed += [
        {"path": "calc.py", "line": 6, "before": "n // 2", "after": "2"},
        {"path": "tests/test_calc.py", "before": "5", "after": "6"},
    ]
    (tmp_path / "c.json").write_text(json.dumps(proposed))
    project.calc()
    item = json.loads(depone(f"verify mutants --candidates '{tmp_path}/c.json' --format=json"))["evidence"][0]
    assert (item["counts"]["killed"], item["counts"]["survived"]) == (1, 1)
    assert [note.split()[1] for note in item["limitations"]] == ["2", "3", "4", "5", "6", "8"]


def test_a_property_must_hold_and_kill_something_even_if_the_suite_kills_it_too(project, depone):
    project.environment(more=("hypothesis", "_hypothesis*", "sortedcontainers"))
    laws = {"undoes": "add(n, n) - n == n", "is_whole": "isinstance(add(n, n), int)", "grows": "add(n, n) >= n"}
    head = "from hypothesis import given, strategies as st\nfrom calc import add\n"
    body = "".join(f"\n@given(st.integers())\ndef test_{name}(n):\n    assert {law}\n" for name, law in laws.items())
    project.commit({"calc.py": CALC, "tests/test_calc.py": TESTS, "tests/test_laws.py": head + body})
    evidence = json.loads(depone("verify properties tests/test_laws.py --format=json", status=1))["evidence"]
    said = [item["reason"].partition("::")[2] for item in evidence[1:4]]
    assert said[0].startswith("test_grows is rejected: it fails on the real code")
    assert said[1:] == [
        "test_is_whole is rejected as trivial: it kills none of 3 mutants.",
        "test_undoes kills 1 mutant: calc.py:2 return a - b",
    ]


@needs("@stryker-mutator")
def test_the_projects_stryker_makes_the_mutants_of_javascript(project):
    project.commit({"package.json": '{"scripts": {"test": "node --test"}}', ".gitignore": "node_modules\n"})
    code = "// Stryker disable all\r\nexports.free = function (total) {\r\n  /* 😀 */ return total >= 50;\r\n};\r\n"
    test = (
        "require('node:test')('free', () => require('assert')(require('./a').free(80) && !require('./a').free(2)));\n"
    )
    result = project.check({"a.js": code, "a.test.js": test}, deep=True)
    assert (result["tests:mutants"].state, "npm install" in result.json) == ("unverified", True)
    (project.root / "node_modules").symlink_to(NODE_MODULES)
    result = project.check(deep=True)
    survivor = result.one("tests.mutant_survived")
    assert (counts(result), survivor.line, survivor.after) == (
        {"killed": 3, "survived": 1},
        3,
        "/* 😀 */ return total > 50;",
    )
