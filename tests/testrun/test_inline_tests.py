"""Tests that share a file with the code are crossed inside that file."""

import pytest

from support import CALC, needs

DOCUMENTED = '''def add(a, b):
    """Return the sum.

    >>> add(0, 0)
    0
    >>> add(2, 3)
    5
    """
    return a + b


def half(n):
    return n // 2
'''
MENDED = DOCUMENTED.replace("    return n // 2", '    """\n    >>> half(3)\n    1.5\n    """\n    return n / 2')
BROKEN = MENDED.replace("a + b", "a - b")
MODULE = "shop/sums.py"


@pytest.fixture
def doctested(project):
    settings = "[pytest]\naddopts = --doctest-modules --doctest-glob=*.md\n"
    return project.calc({"shop/__init__.py": "", MODULE: DOCUMENTED, "pytest.ini": settings})


@pytest.mark.parametrize(
    "code",
    [
        MENDED,
        MENDED.replace("\n", "\r\n"),
        DOCUMENTED + '\n\ndef double(n):\n    """\n    >>> double(2)\n    4\n    """\n    return 2 * n\n',
    ],
    ids=["fix", "crlf", "function"],
)
def test_a_new_doctest_shows_a_change(doctested, code):
    result = doctested.check({MODULE: code})
    assert (result.verdict, result["tests:fail-before"].state) == ("ready", "verified"), result


def test_a_new_doctest_alone_needs_no_other(doctested):
    result = doctested.check({MODULE: MENDED.replace("n / 2", "n // 2").replace("1.5", "1")})
    assert result.verdict == "ready", result


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("add(2, 3)", "add(2, 3)  # doctest: +SKIP"),
        ("    >>> add(2, 3)\n    5\n", ""),
        ("    >>> add(0, 0)\n    0\n    >>> add(2, 3)\n    5\n", ""),
    ],
    ids=["skipped", "example deleted", "all deleted"],
)
def test_a_broken_doctest_that_is_put_out_of_sight_blocks(doctested, old, new):
    result = doctested.check({MODULE: BROKEN.replace(old, new)})
    assert (result.verdict, "shop.sums.add" in result["tests:integrity"].reason) == ("blocked", True), result


def test_a_doctest_that_expects_the_new_behaviour_asks_for_a_look(doctested):
    result = doctested.check({MODULE: BROKEN.replace("    5\n", "    -1\n")})
    assert (result.verdict, result.rules) == ("attention", {"tests.expectation_changed"}), result


def test_the_doctest_of_a_renamed_function_cannot_be_crossed(doctested):
    result = doctested.check({MODULE: BROKEN.replace("add", "plus").replace("    5\n", "    -1\n")})
    assert (result.verdict, "cannot be crossed" in result["tests:integrity"].reason) == ("attention", True), result


def test_examples_in_prose_are_crossed(doctested):
    prose = "Use it:\n\n    >>> from calc import half\n    >>> half(5)\n    2\n"
    doctested.commit({"README.md": prose})
    result = doctested.check(
        {"calc.py": CALC.replace("n // 2", "-(-n // 2)"), "README.md": prose.replace("(5)", "(4)")}
    )
    assert (result.verdict, "tests.weakened" in result.rules) == ("blocked", True), result


RATES = """/// ```
/// assert_eq!(parcel::rates::double(3), 6);
/// ```
pub fn double(n: i32) -> i32 {
    n * 2
}

pub fn add(a: i32, b: i32) -> i32 {
    a + b
}

pub fn abs(n: i32) -> i32 {
    n
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5, "the sum");
    }
}
"""
ADDS = '    #[test]\n    fn adds() {\n        assert_eq!(add(2, 3), 5, "the sum");\n    }\n'
NEGATIVE = "\n    #[test]\n    fn negative() {\n        assert_eq!(abs(-1), 1);\n    }\n"
FIXED = RATES.replace("    n\n", "    n.abs()\n").replace(ADDS, ADDS + NEGATIVE)
FILE = "src/rates.rs"


@pytest.fixture
def crate(project):
    manifest = '[package]\nname = "parcel"\nversion = "0.1.0"\nedition = "2021"\n'
    return project.commit({"Cargo.toml": manifest, "src/lib.rs": "pub mod rates;\n", FILE: RATES})


@needs("cargo")
@pytest.mark.parametrize(
    "files",
    [{FILE: FIXED}, {"src/lib.rs": "pub mod more;\npub mod rates;\n", "src/more.rs": FIXED.replace("rates", "more")}],
    ids=["fix", "module"],
)
def test_a_new_inline_test_shows_a_change(crate, files):
    result = crate.check(files)
    assert (result.verdict, result["tests:fail-before"].state) == ("ready", "verified"), result


@needs("cargo")
@pytest.mark.parametrize(
    ("rule", "old", "new"),
    [
        ("tests.silenced", "    fn adds", "    #[ignore]\n    fn adds"),
        ("tests.deleted", ADDS, ""),
        ("tests.weakened", "add(2, 3), 5", "add(5, 0), 5"),
    ],
    ids=["ignored", "deleted", "weakened"],
)
def test_a_broken_inline_test_that_is_put_out_of_sight_blocks(crate, rule, old, new):
    # The replacement character is valid text, though it also stands for bytes that are not.
    result = crate.check({FILE: FIXED.replace("a + b", "a - b").replace(old, new) + "// \ufffd\n"})
    assert (result.verdict, result.one(rule).tests) == ("blocked", ("src/rates.rs::rates::tests::adds",)), result


@needs("cargo")
def test_an_inline_test_that_expects_the_new_behaviour_asks_for_a_look(crate):
    result = crate.check({FILE: RATES.replace("a + b", "a - b").replace("3), 5", "3), -1")})
    assert (result.verdict, result.rules) == ("attention", {"tests.expectation_changed"}), result


@needs("cargo")
def test_a_broken_example_that_is_only_compiled_blocks(crate):
    result = crate.check({FILE: FIXED.replace("n * 2", "n * 3").replace("```", "```no_run", 1)})
    assert (result.verdict, "double" in result["tests:integrity"].reason) == ("blocked", True), result
