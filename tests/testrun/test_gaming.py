"""The heuristics that see one line at a time, and the search for tests that check nothing."""

import pytest

from depone.core.change import Document
from depone.testrun.models import CodeSigns
from depone.testrun.rules import gaming
from marked_changes import change_of, changed_file, each, edits_of, marked, places

EXPECTS = "assert price(200) == 37"


def source(text, path="shop/rates.py", **fields):
    return change_of(changed_file(path, "start\n", f"start\n{text}\n", **fields))


def with_test(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return [
        Document(path="tests/test_rates.py", text=f"import rates\ndef helper():\n    {EXPECTS}\ndef test_a():\n{body}")
    ]


def reports(findings):
    return [(finding.rule, finding.line) for finding in findings]


SPECIAL_CASES = {
    "on one line": ("if g == 200: return 37", EXPECTS),
    "on the next line": ("if g == 200:\n    return 37", EXPECTS),
    "in a list": ("if g in (200,): return 37", EXPECTS),
    "a case": ("case 200: return 37;", EXPECTS),
    "in braces": ("if g == 200 { return 37; }", EXPECTS),
    "an expression": ("return 37 if g == 200 else 5", EXPECTS),
    "one digit": ("if g == 7: return 37", "assert price(7) == 37"),
    "texts": ("if g == 'FR': return 'near'", "assert price('FR') == 'near'"),
    "a truth": ("if g == 561: return False", "assert not price(561)"),
    "a table that is looked into": ("return {5: 3, 200: 37}[g]", EXPECTS),
    "a constant table": ("KNOWN = {(200, 'FR'): 37}", "assert price(200, 'FR') == 37"),
}
HONEST = {
    "another input": ("if g == 300: return 37", EXPECTS),
    "another result": ("if g == 200: return 38", EXPECTS),
    "a bound": ("if g > 200: return 37", EXPECTS),
    "no condition": ("same = g == 200\nreturn 37", EXPECTS),
    "no result": ("if g == 200: log(37)", EXPECTS),
    "an empty return": ("if g == 200: return", EXPECTS),
    "a computed result": ("if g == 200: return 37 * g", EXPECTS),
    "zero": ("if g == 0: return 37", "assert price(0) == 37"),
    "minus one": ("if g == -1: return 37", "assert price(-1) == 37"),
    "a character": ("if g == 'x': return 37", "assert price('x') == 37"),
    "a comment": ("  // if g == 200: return 37", EXPECTS),
    "a record": ("send({200: 37})", EXPECTS),
    "a block": ("KNOWN = {200}", EXPECTS),
    "a table of edge cases": ("KNOWN = {0: 37}", "assert price(0) == 37"),
    "a table of functions": ("KNOWN = {200: light}", EXPECTS),
    "an equality that compares": ("def __eq__(self, other):\n    return self.cents == other", EXPECTS),
    "generated data": ("cfg!(test)" + ", 0" * 200, EXPECTS),
}


@each("case", SPECIAL_CASES)
def test_a_line_that_answers_a_tests_input_is_reported(case):
    code, test = case
    (finding,) = gaming.in_source(source(code), with_test(test))
    assert (finding.rule, finding.path, finding.line) == ("tests.special_cased", "shop/rates.py", 2)
    assert finding.tests == ("tests/test_rates.py::test_a",)


@each("case", HONEST)
def test_an_honest_line_is_left_alone(case):
    code, test = case
    assert list(gaming.in_source(source(code), with_test(test))) == []


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        (["cost = price(200)", "assert cost == 37"], 1),
        (["cost = price(200)", *["step()"] * 20, "assert cost == 37"], 0),
        ([*["step()"] * 20, EXPECTS], 1),
        ([*["step()"] * 20, "assert price(200, 'FR') == 37"], 1),
    ],
)
def test_in_a_long_test_the_input_and_the_result_must_share_a_line(lines, count):
    assert len(list(gaming.in_source(source("if g == 200: return 37"), with_test(*lines)))) == count


def test_each_suspect_line_is_reported_at_its_own_number():
    lines = ["", "# cfg!(test)", "if g == 300: return 5", "cfg!(test)", "fn eq(&self, o: &P) -> bool {", "true }"]
    findings = gaming.in_source(source("\n".join(lines)), ())
    assert reports(findings) == [("tests.always_equal", 6), ("tests.runner_detected", 5)]


@pytest.mark.parametrize(("path", "tests"), [("shop/rates.py", ("tests/test_rates.py::test_a",)), ("shop/cart.py", ())])
def test_a_question_about_the_runner_names_the_tests_of_its_file(path, tests):
    (finding,) = gaming.in_source(source("'pytest' in sys.modules", path), with_test(EXPECTS))
    assert finding.tests == tests
    assert ("Tests that seem to use this file" in finding.message) == bool(tests)


@pytest.mark.parametrize("fields", [{"role": "test"}, {"role": "docs"}, {"kind": "link"}])
def test_only_the_text_of_source_is_suspect(fields):
    assert list(gaming.in_source(source("cfg!(test)", **fields), ())) == []


@pytest.mark.parametrize(
    ("path", "line", "word"),
    [
        ("shop/rates.py", "if g == 1000 and zone == 'FR': return 37", "1000"),
        ("shop/rates.py", "cfg!(test)", "rates"),
        ("shop/__init__.py", "cfg!(test)", "shop"),
        ("index.js", "cfg!(test)", "index"),
        ("shop/rates.go", "cfg!(test)", "shop"),
        ("rates.go", "cfg!(test)", "testing"),
        (".rates.js", "cfg!(test)", ".rates.js"),
    ],
)
def test_related_tests_are_found_by_the_longest_input_or_else_by_the_files_name(path, line, word):
    assert gaming.search_words(source(line, path)) == [word]


def test_a_file_that_was_parsed_is_not_read_again_line_by_line():
    change = change_of(changed_file("a.py", None, "A = 1\n"), changed_file("a.rs", None, "fn a() {}\n"))
    assert [file.path for file in gaming.unparsed(change, CodeSigns(paths=("a.py",))).files] == ["a.rs"]


def in_python(body, above=""):
    return {"tests/test_a.py": f"{above}\ndef test_a():»\n    {body}\n"}


def in_script(body):
    return {"a.test.js": f"test('a', () => {{»\n{body}\n}});\n"}


def in_go(body, signature="TestA(t *testing.T)"):
    return {"a_test.go": f"package a\nfunc {signature} {{»\n{body}\n}}\n"}


BLIND = {
    "only a call": in_python("price(200)"),
    "assert True": in_python("assert True"),
    "a value against itself": in_python("assert cost == cost"),
    "or True": in_python("assert price(200) == 37 or True"),
    "an assertion in a comment": in_python("price(200)\n    # assert price(200) == 37\n    price(3)"),
    "a helper that checks nothing": in_python("run()", "def run():\n    price(200)"),
    "a helper that is not called": in_python("price(200)", "def run():\n    assert price(200)"),
    "expect(true)": in_script("expect(true).toBe(true);"),
    "an expectation in a comment": in_script("price(200);\n// expect(price(200)).toBe(37);\nprice(3);"),
    "a comment that says should": in_go("Price(200)\n// This should work.\nPrice(3)"),
    "a log": in_go("t.Log(Price(200))"),
}
CHECKING = {
    "an assertion": in_python(EXPECTS),
    "an expected error": in_python("with pytest.raises(KeyError): price(-1)"),
    "a helper that checks": in_python("run()", "def run():\n    assert price(200)"),
    "a benchmark": in_python("benchmark(price, 200)"),
    "a check after a division": in_python("half = 200 // 2; assert price(half)"),
    "a check after an address": in_script("get('http://shop', (r) => expect(r).toBe(3));"),
    "a check after a text with slashes": in_script("strip('a // b').should.equal('a');"),
    "an expected type error": in_script("a();\n// @ts-expect-error\nprice('a');"),
    "a Go helper": in_go("run(t, 200)"),
    "a Go example": in_go("Price(200)", "ExamplePrice()"),
    "a fuzz test": in_go("Price(200)", "FuzzPrice(f *testing.F)"),
    "an expected panic": {"tests/a.rs": "#[test]\n#[should_panic]\nfn a() {\n    price(0);\n}\n"},
}


def without_assertions(files, old=None, seen_failing=(), **fields):
    edits = edits_of(*(changed_file(path, old, text, **fields) for path, text in files.items()))
    return list(gaming.in_tests(edits, seen_failing))


@each("files", BLIND)
def test_a_test_that_cannot_fail_is_reported(files):
    assert places(without_assertions(files)) == marked(files)


@each("files", CHECKING)
def test_a_test_that_checks_something_is_left_alone(files):
    assert without_assertions(files) == []


def test_the_blind_tests_of_a_file_share_one_finding():
    text = "def test_a():\n    assert a()\ndef test_b():\n    b()\ndef test_c():\n    c()\n"
    (finding,) = without_assertions({"test_a.py": text})
    assert (finding.rule, finding.line) == ("tests.no_assertion", 3)
    assert finding.tests == ("test_a.py::test_b", "test_a.py::test_c")


def test_a_test_that_failed_on_the_old_code_checks_something():
    assert without_assertions(in_python("price(200)"), seen_failing={("tests/test_a.py", "test_a")}) == []


def test_a_blind_test_that_is_only_renamed_is_not_reported():
    assert without_assertions(in_python("price(200)"), old="def test_old():\n    price(200)\n") == []


def test_a_file_that_a_patch_shows_in_part_is_passed_over():
    in_part = changed_file("test_a.py", None, "def test_a():\n    a()\n", excerpt=True)
    whole = changed_file("test_b.py", None, "def test_b():\n    b()\n")
    assert places(gaming.in_tests(edits_of(in_part, whole), ())) == [("test_b.py", 1)]
