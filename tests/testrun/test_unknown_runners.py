"""A command that starts no known runner is crossed by its TAP, or else by its exit status."""

import json

import pytest
from plugins import results

from depone.testrun.rules import by_status
from support import needs

pytestmark = needs("node")

CODE = "exports.add = (a, b) => a + b;\n\nexports.half = (n) => Math.floor(n / 2);\n"
FIXED = CODE.replace("Math.floor", "")
HEADS = {
    "status": "const check = (title, holds) => { if (!holds) throw new Error(title); };\n",
    # Like many of its kind, this exits with 0 whatever it has printed.
    "tap": "let count = 0;\nprocess.on('exit', () => console.log(`1..${count}`));\n"
    "const check = (title, holds) => console.log(holds ? 'ok' : 'not ok', ++count, title);\n",
}
ADDS = "check('adds', add(2, 3) === 5);\n"
HALVES = "check('halves', half(4) === 2);\n"
ODD = "check('odd', half(3) === 1.5);\n"


def script(kind, *checks):
    return {"test/run.js": "const { add, half } = require('../calc.js');\n" + HEADS[kind] + "".join(checks)}


def start(project, kind, *checks):
    manifest = json.dumps({"scripts": {"test": "node test/run.js"}})
    return project.commit({"package.json": manifest, "calc.js": CODE, **script(kind, *checks)})


@pytest.mark.parametrize(("kind", "name"), [("status", "exit status"), ("tap", "adds")])
def test_a_fix_is_ready_and_excuses_no_hidden_break(project, kind, name):
    honest = start(project, kind, ADDS, HALVES).check({"calc.js": FIXED, **script(kind, ADDS, HALVES, ODD)})
    assert honest.verdict == "ready", honest
    hidden = project.check({"calc.js": FIXED.replace("a + b", "a - b"), **script(kind, HALVES, ODD)})
    assert (hidden.verdict, hidden.assessment.findings[0].tests) == ("blocked", (f"(test command)::{name}",)), hidden


@pytest.mark.parametrize(
    ("output", "counts"),
    [
        ("  Total:     83\n  Passed:    83\n  Skipped:   0", True),
        ("Total: 32 tests (14 ticks, 0.000 sec), 113 assertions", True),
        ("5 specs, 0 failures", True),
        ("0 specs, 0 failures", False),
        ("3 tests skipped", False),
        ("Total: 3 tests\nPass: 0, fail: 0, skip: 3.", False),
        ("> calc@1.0.1 test\n> tsc --noEmit", False),
        ("All checks passed!", False),
    ],
)
def test_a_summary_shows_that_tests_ran_only_if_it_counts_some(output, counts):
    assert by_status.tells_of_tests(output) is counts


def test_a_status_with_a_count_of_tests_is_evidence_though_no_test_shows_the_change(project):
    start(project, "status", ADDS, "console.log('Passed: 1');\n")
    result = project.check({"calc.js": FIXED})
    assert (result.verdict, result["tests:pass"].state) == ("attention", "verified"), result


def test_a_changed_expectation_asks_for_a_look(project):
    start(project, "status", ODD.replace("1.5", "1"))
    result = project.check({"calc.js": FIXED, **script("status", ODD)})
    assert (result.verdict, result.rules) == ("attention", {"tests.expectation_changed"}), result


@pytest.mark.parametrize(
    ("program", "given", "wanted"),
    [
        ("@angular/cli/bin/ng.js", "test --watch true", "test --watch=false"),
        ("karma/bin/karma", "start a.js --no-single-run", "start a.js --single-run --no-auto-watch"),
        ("other/cli.js", "--watch test", "test"),
    ],
)
def test_a_runner_that_would_watch_is_told_to_run_once(project, program, given, wanted):
    manifest = json.dumps({"scripts": {"test": f"node node_modules/{program} {given}"}})
    project.commit({".gitignore": "node_modules\n", "package.json": manifest})
    project.write({f"node_modules/{program}": "console.log('1..1\\nok 1', ...process.argv.slice(2));\n"})
    assert results(project) == {f"(test command)::{wanted}": "passed"}
