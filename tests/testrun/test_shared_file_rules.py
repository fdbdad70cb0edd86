"""Which files could not be crossed for sure, and whether they may hide a failure."""

import pytest

from depone.testrun.rules.shared import SharedFile, shared_files
from four_way import (
    DATA,
    FILE,
    SETTINGS,
    changed,
    crossing,
    edited,
    edits_of,
    function,
    module,
    passed,
)


def may_hide(*files, now=()):
    """Whether each file that was not surely crossed may hide a failure."""
    return [file.may_hide_a_failure for file in shared_files(edits_of(*files), [crossing(now=now)])]


FACTORIES = changed("tests/factories.py", "A = 1\n", "A = 2\n", doubt="may_be_source")
SCRIPT = "test('a', () => {});\n"
RUST = "pub fn price() -> u8 {{ 3 }}\n#[cfg(test)]\nmod tests {{\n    #[test]\n    fn a() {{ assert!({}); }}\n}}\n"
DOCTEST = 'def price(g):\n    """\n    >>> price(1)\n    {}\n    """\n'
RAN_DOCTESTS = passed("cart.total", "cart.py")


@pytest.mark.parametrize("doubt", ["may_be_material", "joins_the_product"])
def test_a_file_that_may_be_on_the_wrong_side_may_hide_a_failure(doubt):
    assert may_hide(changed("prices.json", "1", "2", doubt=doubt)) == [True]


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([], [False]),
        ([changed(FILE, None, module())], [False]),
        ([changed(FILE, module(), module() + function("test_new"))], [False]),
        ([changed(DATA.path, None, "[3]")], [False]),
        ([DATA.model_copy(update={"doubt": "may_be_source"})], [False, False]),
        ([DATA], [True]),
        ([SETTINGS], [True]),
        ([edited("assert 1")], [True]),
        ([changed(FILE, module(), module(head="from fakes import price"))], [True]),
        ([changed(FILE, None, "patch_all()\n" + module())], [True]),
        ([changed("a.test.js", None, SCRIPT.replace("test", "test.only"))], [True]),
    ],
)
def test_a_helper_that_may_be_source_matters_only_beside_an_edit_to_old_tests(others, expected):
    assert may_hide(FACTORIES, *others) == expected


@pytest.mark.parametrize(
    ("file", "now", "expected"),
    [
        (changed("src/lib.rs", RUST.format("a"), RUST.format("b")), (), [True]),
        (changed("src/lib.rs", RUST.format("a"), RUST.format("a").replace("3", "4")), (), []),
        (changed("src/lib.rs", "pub fn price() {}\n", RUST.format("a")), (), [False]),
        (changed("src/lib.rs", None, RUST.format("a")), (), [False]),
        (changed("src/lib.rs", RUST.format("a"), RUST.format("b"), crosses_inside=True), (), []),
        (changed("tests/rates.rs", RUST.format("a"), RUST.format("b")), (), []),
        (changed("rates.py", DOCTEST.format(3), DOCTEST.format(4)), RAN_DOCTESTS, [True]),
        (changed("rates.py", DOCTEST.format(3), DOCTEST.format(4)), passed(), []),
        (changed("rates.py", DOCTEST.format(3), DOCTEST.format(4)), passed("TestA", "shop"), []),
        (changed("checks.js", SCRIPT, ""), passed("a", "checks.js"), [True]),
        (changed("checks.js", None, SCRIPT), passed("a", "checks.js"), [False]),
        (changed("checks.js", SCRIPT, ""), passed(), []),
    ],
)
def test_a_source_file_whose_tests_were_not_crossed_may_hide_a_failure_if_it_loses_one(file, now, expected):
    assert may_hide(file, now=now) == expected


def test_an_inline_test_that_went_with_its_code_is_named_unless_it_has_moved():
    gone = changed("rates.py", DOCTEST.format(3), "", crosses_inside=True)
    limitation = "The code that held these tests of rates.py is gone, so they cannot be crossed: rates.price."
    assert shared_files(edits_of(gone), [crossing(now=RAN_DOCTESTS)]) == [SharedFile(limitation, True)]
    assert may_hide(gone, changed("cart.py", "", DOCTEST.format(3), crosses_inside=True), now=RAN_DOCTESTS) == []
    assert may_hide(gone, now=passed()) == []
    assert may_hide(changed("src/lib.rs", RUST.format("a"), None, crosses_inside=True)) == [True]
