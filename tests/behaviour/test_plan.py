"""Which functions are called for a change, and what of it no call can show."""

from dataclasses import replace

import pytest

from code_versions import versions
from depone.behaviour.rules import plan


def define(name, result, head=""):
    return f"{head}def {name}(n):\n    return {result}\n"


def edited(text, **more):
    """Return the versions of a file in which `?` is 1 before the change, and 2 after it."""
    return versions(text.replace("?", "1"), text.replace("?", "2"), **more)


def called(*files):
    """Return each target, with the changed functions that it reaches."""
    lines = []
    for target in plan.targets(files):
        reached = " ".join(function.routine.name for function in target.reaches)
        role = "fallback " if target.is_fallback else ""
        lines.append(f"{role}{target.routine.name}: {reached}".strip())
    return lines


FEE = define("fee", "n")
HELPER = define("_rate", "?")
USER = define("fee", "_rate(n)")


def test_only_the_statements_that_differ_have_to_run():
    old = "def fee(n):\n    a = 1\n    b = 2\n    c = 3\n    return a\n"
    new = "def fee(n):\n    z = 0\n    a = 1\n    b = 5\n    c = 3\n    return a\n"
    (function,) = versions(old + "    d = 4\n", new).changed
    assert [[step.line for step in steps] for steps in function.changed_steps] == [[3, 6], [2, 4]]


def test_comments_docstrings_and_the_order_of_imports_and_functions_are_no_change():
    old = "import a\nimport b\nX = 1\n" + FEE + define("tax", "n")
    new = "import b\nX = 1\nimport a\n" + define("tax", "n") + 'def fee(n):\n    "Doc."\n    return (n)  # Why.\n'
    file = versions(old, new)
    assert (file.changed, called(file), list(plan.blind_spots(file))) == ([], [], [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (define("fee", "?") + define("total", "fee(n)"), ["fee: fee"]),
        (HELPER + USER + define("other", "n"), ["fee: _rate", "fallback _rate: _rate"]),
        (HELPER + define("fee", "_rate(?)"), ["fee: fee _rate", "fallback _rate: _rate"]),
        (HELPER + USER + define("total", "fee(n)"), ["fee: _rate", "fallback _rate: _rate"]),
        (HELPER + define("_mid", "_rate(n)") + define("fee", "_mid(n)"), ["fee: _rate", "fallback _rate: _rate"]),
        (HELPER + USER + define("tax", "?"), ["tax: tax", "fee: _rate", "fallback _rate: _rate"]),
        ("def _rate(n, by=?):\n    return n\n" + USER, ["fee: _rate"]),
        (HELPER + USER + "TABLE = [_rate]\n", ["_rate: _rate"]),
        (define("_rate", "?", head="@route\n") + USER, ["_rate: _rate"]),
        ("RATE = ?\n" + define("fee", "RATE") + define("other", "n"), ["fee:"]),
        ("RATE = ?\n" + define("_rate", "RATE") + USER, ["fee:"]),
    ],
)
def test_a_public_function_is_called_itself_and_a_private_one_through_its_users(text, expected):
    assert called(edited(text)) == expected


def test_a_private_name_that_another_file_uses_is_called_like_a_public_one():
    assert called(edited(HELPER + USER, shared=["_rate"])) == ["_rate: _rate"]


def test_a_private_namesake_in_another_file_is_not_taken_for_a_caller():
    other = edited(define("_rate", "n") + define("tax", "_rate(n)"), path="tax.py")
    assert called(other, edited(HELPER + USER)) == ["fee: _rate", "fallback _rate: _rate"]


@pytest.mark.parametrize("name", ["rate", "_rate"])
def test_a_function_that_is_added_or_removed_is_reached_through_its_callers_in_any_file(name):
    texts = [("", define(name, "n")), (define("fee", "n"), define("fee", f"{name}(n)"))]
    assert called(*(versions(old, new) for old, new in texts)) == [f"fee: fee {name}"]
    assert called(*(versions(new, old) for old, new in texts)) == [f"fee: fee {name}"]


def test_the_constants_of_the_change_are_kept_apart_from_those_of_the_code_that_it_uses():
    text = "LOW = 30\nUNUSED = 40\nHIGH = 5?\n" + define("_cap", "60") + define("other", "70")
    text += "def _rate(n):\n    n += 80\n    return _cap(n) + LOW + ?\n" + define("fee", "_rate(n) + 90")
    changed, around = plan.constants(plan.targets([edited(text)])[0])
    assert (set(changed), set(around)) == ({1, 2, 51, 52}, {1, 2, 30, 60, 80, 90})


METHOD = "class Cart:\n    def total(self):\n        return 1\n"
OUTSIDE = "may change what is neither its result nor an argument, and that is not compared."
LOGGING = "def fee(n):\n    log.info(n)\n    return n\n"
LOG = "def _log(n):\n    log.info(n)\n"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (FEE, "", "fee was removed, and others may call it."),
        (FEE, "@cache\n" + FEE, "fee has other decorators."),
        (FEE, FEE.replace("(n)", "(n=1)"), "fee has other parameters or defaults."),
        ("", "@route\n" + FEE, "fee has a decorator, which may act when it is defined."),
        (
            METHOD,
            METHOD + "    def __len__(self):\n        return 1\n",
            "Cart.__len__ is a new method, which may take the place of an inherited one.",
        ),
        (FEE, define("fee", "date.today()"), "fee depends on the clock."),
        (define("fee", "date.today()"), FEE, "fee depends on the clock."),
        (FEE, LOGGING, f"fee {OUTSIDE}"),
        (LOGGING, FEE, f"fee {OUTSIDE}"),
        (LOG + FEE, LOG + define("fee", "_log(n)"), f"fee {OUTSIDE}"),
        (FEE, FEE + "setup()\n", "shop.py:3 changes what lies outside the functions."),
        (FEE, "import plugin\n" + FEE, "shop.py:1 changes what lies outside the functions."),
        (FEE, "A = load()\n" + define("fee", "A"), "shop.py:1 changes what lies outside the functions."),
        (define("fee", "max(n)"), "from a import max\n" + define("fee", "max(n)"), "shop.py:1 changes what"),
        ("A = 1\n" + define("fee", "A"), FEE, "shop.py changes what lies outside the functions, at its old line 1."),
        ("import plugin\n" + FEE, FEE, "shop.py changes what lies outside the functions, at its old line 1."),
        ("_SHARED = 1\n" + define("fee", "_SHARED"), FEE, "shop.py changes what lies outside the functions, at its"),
    ],
)
def test_what_no_call_can_show_is_named(old, new, expected):
    (spot,) = plan.blind_spots(versions(old, new, shared=["_SHARED"]))
    assert spot.startswith(expected)


@pytest.mark.parametrize(
    ("old", "new"),
    [("A = 1\nB = 2\n", "A = 3\nB = 2\n"), ("A = 1\nB = 2\n", "B = 2\nA = 1\n"), ("_A = 1\n", "_A = 2\n")],
)
def test_a_constant_that_changes_or_moves_is_a_blind_spot_in_both_versions(old, new):
    user = define("fee", "A + B + _A")
    assert len(list(plan.blind_spots(versions(old + user, new + user)))) == 2


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (FEE, "import math\nLOW = 1\n" + define("fee", "math.floor(LOW)")),
        ("import math\n_LOW = 1\n" + define("fee", "math.floor(_LOW)"), FEE),
        (define("_rate", "n") + USER, FEE),
        (define("_rate", "n") + USER, "from rates import _rate\n" + USER),
        (define("_rate", "n") + USER, "def _rate(n, by=1):\n    return n\n" + USER),
        (FEE, FEE + define("tax", "n")),
        (METHOD, METHOD + "    def _sum(self):\n        return 1\n"),
        (METHOD, METHOD.replace("1", "2")),
        ("@cache\n" + FEE, "@cache\n" + define("fee", "+n")),
        (LOG + FEE, LOG + define("fee", "fee(n - 1)")),
    ],
)
def test_an_ordinary_refactor_has_no_blind_spot(old, new):
    assert list(plan.blind_spots(versions(old, new))) == []


def test_a_private_function_is_a_blind_spot_if_no_probe_can_find_its_public_caller():
    file = edited(HELPER + USER)
    helper, user = file.new.routines
    file = replace(file, new=replace(file.new, routines=(helper, replace(user, address=""))))
    assert called(file) == ["fallback _rate: _rate"]
    assert list(plan.blind_spots(file)) == ["_rate is used by a function that cannot be called."]


def test_a_target_is_known_to_the_recorder_by_the_number_of_its_probe():
    (target,) = plan.targets([edited(FEE + define("tax", "n or ?"))])
    assert target.number == target.routine.probe.number
