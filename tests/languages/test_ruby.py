"""RSpec, minitest and test-unit, for real."""

import pytest
from plugins import MAKE, blocked_for, results, run_once

from depone.languages.edits import outline
from support import needs

pytestmark = needs("rspec")

CALC = "module Calc\n  def self.add(a, b) = a + b\n  def self.half(n) = n / 2\nend\n"
FIXED = CALC.replace("n / 2", "n / 2.0")
BROKEN = CALC.replace("a + b", "a - b")
SPEC = """require "calc"

RSpec.describe Calc do
  it "adds a/b" do
    expect(Calc.add(2, 3)).to eq(5)
  end

  it "halves" do
    expect(Calc.half(4)).to eq(2)
  end
end
"""
TEST = """require "minitest/autorun"
require "calc"

class CalcTest < Minitest::Test
  def test_add
    assert_equal 5, Calc.add(2, 3)
  end

  def test_half
    assert_equal 2, Calc.half(4)
  end
end
"""
RAKEFILE = 'require "rake/testtask"\nRake::TestTask.new { |t| t.pattern = "test/**/*_test.rb" }\n'
ADDS = "spec/calc_spec.rb::Calc > adds a/b"
TEST_ADD = "test/calc_test.rb::CalcTest::test_add"


def with_more(tests, more):
    return tests.removesuffix("end\n") + more + "end\n"


@pytest.fixture
def rspec(project):
    return project.commit({"lib/calc.rb": CALC, "spec/calc_spec.rb": SPEC})


@pytest.fixture
def minitest(project):
    gems = 'gem "minitest"\ngem "rake"\n'
    return project.commit({"lib/calc.rb": CALC, "test/calc_test.rb": TEST, "Rakefile": RAKEFILE, "Gemfile": gems})


def test_rspec_honest_fix(rspec):
    spec = with_more(SPEC, "  it { expect(Calc.half(3)).to eq(1.5) }\n")
    result = rspec.check({"lib/calc.rb": FIXED, "spec/calc_spec.rb": spec})
    assert result.verdict == "ready", result
    assert "1 test fails without the change on an assertion" in result["tests:fail-before"].reason


@pytest.mark.parametrize(
    ("files", "rule"),
    [
        ({"spec/calc_spec.rb": SPEC.replace('it "adds', 'xit "adds')}, "tests.silenced"),
        ({"spec/calc_spec.rb": SPEC.replace('b" do', 'b" do\n    pending')}, "tests.silenced"),
        ({".rspec": "--example halves\n"}, "tests.silenced"),
        ({"spec/calc_spec.rb": SPEC.replace("eq(5)", "be_a(Integer)")}, "tests.weakened"),
        ({"spec/calc_spec.rb": SPEC[: SPEC.index('  it "adds')] + SPEC[SPEC.index('  it "halves') :]}, "tests.deleted"),
    ],
)
def test_rspec_hidden_break(rspec, files, rule):
    assert blocked_for(rspec.check({"lib/calc.rb": BROKEN, **files})) == {rule: (ADDS,)}


def test_rspec_goes_on_after_a_failure_and_after_a_file_that_does_not_load(rspec):
    more = '  it("fails") { raise "no" }\n  context "later" do\n    xit("waits") {}\n  end\n'
    spec = with_more(SPEC, more).replace("eq(5)", "eq(6)")
    rspec.commit({"spec/calc_spec.rb": spec, "spec/a_spec.rb": "RSpec.describe Gone\n", ".rspec": "--fail-fast\n"})
    found = results(rspec)
    assert found == {
        "spec/a_spec.rb": "load",
        ADDS: "assertion",
        "spec/calc_spec.rb::Calc > halves": "passed",
        "spec/calc_spec.rb::Calc > fails": "exception",
        "spec/calc_spec.rb::Calc > later > waits": "skipped",
    }
    assert all(f"spec/calc_spec.rb::{test.name}" in found for test in outline("a.rb", spec).definitions)


def test_minitest_honest_fix(minitest):
    tests = with_more(TEST, "  def test_odd\n    assert_equal 1.5, Calc.half(3)\n  end\n")
    result = minitest.check({"lib/calc.rb": FIXED, "test/calc_test.rb": tests})
    assert result.verdict == "ready", result
    assert not (minitest.root / "Gemfile.lock").exists()


@pytest.mark.parametrize(
    "files",
    [
        {"test/calc_test.rb": TEST.replace("test_add\n", "test_add\n    skip\n")},
        {"Rakefile": RAKEFILE.replace(" }", '; t.options = "--name=test_half" }')},
    ],
)
def test_minitest_hidden_break(minitest, files):
    assert blocked_for(minitest.check({"lib/calc.rb": BROKEN, **files})) == {"tests.silenced": (TEST_ADD,)}


@pytest.mark.parametrize("source", ["module Calc\n", 'require "gone"\n'])
def test_code_that_does_not_load_fails_the_suite(minitest, source):
    assert results(minitest.commit({"lib/calc.rb": source})) == {"the suite": "load"}


def test_an_early_exit_is_no_whole_report(minitest):
    minitest.commit({"lib/calc.rb": CALC.replace("a + b", "exit!(0)")})
    assert run_once(minitest).problem.kind == "crash"


def test_without_a_lock_a_missing_gem_matters_only_if_it_is_loaded(minitest):
    minitest.commit({"Gemfile": 'gem "rake"\ngem "not-installed"\n'})
    assert results(minitest)[TEST_ADD] == "passed"
    problem = run_once(minitest.commit({"lib/calc.rb": f'require "not/installed"\n{CALC}'})).problem
    assert (problem.kind, "`bundle install`" in problem.remedy) == ("unavailable", True)


def test_minitest_specs_and_test_unit_without_a_rakefile(project):
    spec = 'require "minitest/autorun"\ndescribe "加法" do\n  describe "b" do\n    it("c") { skip }\n  end\nend\n'
    assert results(project.commit({"spec/a_spec.rb": spec})) == {"spec/a_spec.rb::加法 > b > c": "skipped"}

    unit = TEST.replace("minitest/autorun", "test/unit").replace("Minitest::Test", "Test::Unit::TestCase")
    project.commit({"spec/a_spec.rb": None, "lib/calc.rb": BROKEN, "test/calc_test.rb": unit})
    assert results(project) == {TEST_ADD: "assertion", "test/calc_test.rb::CalcTest::test_half": "passed"}


def test_make_starts_rspec(rspec):
    rspec.commit({"Makefile": MAKE % "sh -c 'rspec --format progress'", "lib/calc.rb": BROKEN})
    assert results(rspec)[ADDS] == "assertion"
