"""PHPUnit, for real."""

import json
import subprocess

import pytest
from plugins import MAKE, blocked_for, results, run_once

from support import needs

pytestmark = needs("phpunit")

CALC = """<?php
namespace Shop;

class Calc
{
    public static function add($a, $b) { return $a + $b; }
    public static function half($n) { return intdiv($n, 2); }
}
"""
FIXED = CALC.replace("intdiv($n, 2)", "$n / 2")
BROKEN = CALC.replace("$a + $b", "$a - $b")
ADD = "    public function testAdd(): void\n    {\n        $this->assertSame(5, Calc::add(2, 3));\n    }\n"
TESTS = f"""<?php
namespace Shop\\Tests;

use Shop\\Calc;

class CalcTest extends \\PHPUnit\\Framework\\TestCase
{{
{ADD}
    /** @test */
    public function halves(): void
    {{
        $this->assertEquals(2, Calc::half(4));
    }}
}}
"""
CONFIGURATION = (
    '<phpunit bootstrap="vendor/autoload.php" stopOnFailure="true"><testsuites><testsuite name="all">'
    "<directory>tests</directory></testsuite></testsuites></phpunit>\n"
)
TEST_ADD = "tests/CalcTest.php::CalcTest::testAdd"


def manifest(script="phpunit", **more):
    return json.dumps({"name": "shop/calc", "autoload": {"classmap": ["src"]}, "scripts": {"test": script}, **more})


def with_more(more):
    return TESTS.removesuffix("}\n") + more + "}\n"


@pytest.fixture
def php(project):
    files = {"composer.json": manifest(), "phpunit.xml.dist": CONFIGURATION, ".gitignore": "vendor\n"}
    return project.commit({"src/Calc.php": CALC, "tests/CalcTest.php": TESTS, **files})


def test_honest_fix_with_a_class_that_the_users_autoloader_lacks(php):
    subprocess.run(["composer", "dump-autoload", "-qn"], cwd=php.root, check=True)
    known_classes = (php.root / "vendor/composer/autoload_classmap.php").read_text()
    files = {
        "src/Calc.php": CALC.replace("intdiv($n, 2)", "$n / Two::VALUE"),
        "src/Two.php": "<?php\nnamespace Shop;\nclass Two { const VALUE = 2; }\n",
        "tests/CalcTest.php": with_more("public function testOdd() { $this->assertSame(1.5, Calc::half(3)); }\n"),
    }
    result = php.check(files)
    assert result.verdict == "ready", result
    assert "on an assertion: tests/CalcTest.php::CalcTest::testOdd" in result["tests:fail-before"].reason
    assert (php.root / "vendor/composer/autoload_classmap.php").read_text() == known_classes


@pytest.mark.parametrize(
    ("files", "rule"),
    [
        ({"tests/CalcTest.php": TESTS.replace("$this->", "$this->markTestSkipped(); $this->", 1)}, "tests.silenced"),
        ({"composer.json": manifest("phpunit --filter halves")}, "tests.silenced"),
        ({"tests/CalcTest.php": TESTS.replace("assertSame(5, ", "assertIsInt(")}, "tests.weakened"),
        ({"tests/CalcTest.php": TESTS.replace(ADD, "")}, "tests.deleted"),
    ],
)
def test_hidden_break(php, files, rule):
    assert blocked_for(php.check({"src/Calc.php": BROKEN, **files})) == {rule: (TEST_ADD,)}


def test_each_result_with_a_report_of_the_projects_own(php):
    more = """
    /** @dataProvider rows */
    public function testRow($n) { $this->assertSame(1, $n); }
    public static function rows() { return [[1], "two" => [2]]; }
    public function testRisky() {}
    public function testLater() { $this->markTestIncomplete(); }
    public function testThrows() { Calc::gone(); }
    """
    php.commit({"tests/CalcTest.php": with_more(more), "composer.json": manifest("phpunit --log-junit own.xml")})
    assert {name.partition("CalcTest::")[2]: result for name, result in results(php).items()} == {
        "testAdd": "passed",
        "halves": "passed",
        "testRow[#0]": "passed",
        'testRow["two"]': "assertion",
        "testRisky": "passed",
        "testLater": "skipped",
        "testThrows": "exception",
    }


def test_a_linter_does_not_keep_the_new_tests_from_the_old_code(php):
    linter = "<?php exit(is_file('src/ok') ? 0 : 1);"
    php.commit({"phpstan": linter, "composer.json": manifest(["@php phpstan", "phpunit"])})
    tests = with_more("public function testOdd() { $this->assertSame(1.5, Calc::half(3)); }\n")
    result = php.check({"src/Calc.php": FIXED, "src/ok": "", "tests/CalcTest.php": tests})
    assert "on an assertion" in result["tests:fail-before"].reason, result


def test_a_file_that_does_not_parse_fails_the_suite(php):
    assert results(php.commit({"tests/CalcTest.php": TESTS + "}"})) == {"the suite": "load"}


def test_an_early_exit_is_no_whole_report(php):
    assert run_once(php.commit({"src/Calc.php": CALC.replace("return $a + $b", "exit(0)")})).problem.kind == "crash"


def test_a_missing_package_says_what_to_do(php):
    problem = run_once(php.commit({"composer.json": manifest(require={"php": "*", "psr/log": "*"})})).problem
    assert (problem.detail, problem.remedy) == ("psr/log is not installed.", "Run `composer install`.")


def test_make_starts_phpunit(php):
    php.commit({"Makefile": MAKE % "sh -c phpunit", "src/Calc.php": BROKEN})
    assert results(php)[TEST_ADD] == "assertion"
