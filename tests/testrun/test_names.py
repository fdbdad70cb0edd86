"""Which tests a name stands for, in the spelling of any runner."""

import pytest

from depone.testrun.rules import names

PYTHON = ("tests/unit/test_rates.py", "TestRates::test_heavy[200]")
SCRIPT = ("src/rates.test.js", "rates > abroad > is dear")
GO = ("shop/rates", "TestPrice/heavy/abroad")
RUST = ("crates/shop/src/rates.rs", "rates::tests::heavy")


@pytest.mark.parametrize(
    ("typed", "tidy"),
    [
        ("\ufeff .\\tests\\test_a.py::test_a[\\n]\r\n", "tests/test_a.py::test_a[\\n]"),
        ("test_a (tests.test_a.Rates)", "tests.test_a.Rates.test_a"),
        ("test_a (tests.test_a.Rates.test_a)", "tests.test_a.Rates.test_a"),
        ("a.test.js > rates › cafe\u0301", "a.test.js::rates::caf\u00e9"),
    ],
)
def test_a_name_has_one_spelling_wherever_it_was_copied_from(typed, tidy):
    assert names.tidy(typed) == tidy


@pytest.mark.parametrize(
    ("name", "key", "expected"),
    [
        ("./tests/unit/test_rates.py::TestRates::test_heavy[200]", PYTHON, True),
        ("tests/unit/test_rates.py::TestRates::test_heavy", PYTHON, False),
        ("TestRates::test_heavy[200]", PYTHON, False),
        ("TestPrice", (".", "TestPrice"), True),
        ("TestPrice", (".", "TestPrice/heavy"), False),
    ],
)
def test_only_a_full_id_is_exact(name, key, expected):
    assert names.is_exactly(name, key) is expected


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("test_heavy", PYTHON),
        ("test_heavy[200]", PYTHON),
        ("TestRates", PYTHON),
        ("TestRates.test_heavy", PYTHON),
        ("test_rates.py", PYTHON),
        ("unit/test_rates.py::test_heavy", PYTHON),
        ("tests.unit.test_rates.TestRates", PYTHON),
        ("rates abroad is dear", SCRIPT),
        ("abroad › is dear", SCRIPT),
        ("abroad", SCRIPT),
        ("rates.test.js > rates", SCRIPT),
        ("+", ("a.test.js", "signs > +")),
        ("caf\u00e9", ("a.test.js", "cafe\u0301")),
        ("TestPrice", GO),
        ("TestPrice/heavy", GO),
        ("rates.TestPrice", GO),
        ("crates/shop/src/lib.rs::rates::tests::heavy", RUST),
        ("src/main.rs::rates::tests::heavy", RUST),
    ],
)
def test_a_test_answers_to_its_function_its_groups_and_its_file(name, key):
    assert names.names_test(name, key)


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("", PYTHON),
        ("test_light", PYTHON),
        ("heavy", PYTHON),
        ("test_heavy[20]", PYTHON),
        ("rates.py", PYTHON),
        ("other/test_rates.py::test_heavy", PYTHON),
        ("test_rates.py::unit", PYTHON),
        ("dear", SCRIPT),
        ("and", ("a.test.js", "and/or")),
        ("TestPrice/hea", GO),
        ("shop/rates", GO),
        ("crates/shop/src/lib.rs", RUST),
        ("crates/cart/src/lib.rs::rates::tests::heavy", RUST),
        ("src/lib.rs::heavy", ("src/rates.test.js", "heavy")),
        ("lib.rs::heavy", ("tests/rates.rs", "heavy")),
    ],
)
def test_a_test_does_not_answer_to_a_name_that_only_resembles_its_own(name, key):
    assert not names.names_test(name, key)


@pytest.mark.parametrize("name", ["shop/rates/price_test.go", "price_test.go::TestPrice"])
def test_a_go_test_answers_to_its_file_once_that_is_known(name):
    assert names.names_test(name, GO, "shop/rates/price_test.go")
    assert not names.names_test(name, GO)


@pytest.mark.parametrize(
    ("name", "key", "expected"),
    [
        ("tests", PYTHON, True),
        (".\\tests\\unit\\", PYTHON, True),
        ("./shop/...", GO, True),
        ("shop/rates", GO, True),
        ("test", PYTHON, False),
        ("unit", PYTHON, False),
        ("/", ("", "a"), False),
    ],
)
def test_a_folder_stands_for_the_tests_below_it(name, key, expected):
    assert names.names_folder_of(name, key) is expected


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("TEST_HEVY", ["a.py::test_light", "a.py::test_heavy"]),
        ("b.py::test_hevy", ["a.py::test_heavy", "b.py::test_heavy"]),
        ("tests/test_rates.py::test_heavy", ["tests/test_rates.py::test_refund", "tests/old.py::test_heavy"]),
        ("test_from_a_to_b", ["test_to_b_from_a", "test_from_a_to_c"]),
        ("test_heavy", ["test_refunds_in_full", "test_heavy_parcel"]),
    ],
)
def test_the_likeliest_test_is_suggested_first(name, ids):
    assert names.nearest(name, ids) == ids[::-1]
