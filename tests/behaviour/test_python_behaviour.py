"""The comparison of old and new Python code, through `check`."""

import json
import socket

import pytest

from support import PYPROJECT, policy

FEE = "def fee(total):\n    if total >= 50:\n        return 0\n    return 5\n"
FEE_TESTS = "from shop import *\n\n\ndef test_fee():\n    assert fee(10) == 5\n    assert fee(80) == 0\n"
SAME_FEE = "def fee(total):\n    return 5 if total < 50 else 0\n"
ID = "behaviour:changes"


def started(project, code=FEE, tests=FEE_TESTS, more=None):
    project.environment()
    return project.commit({"shop.py": code, "tests/test_shop.py": tests, "pyproject.toml": PYPROJECT, **(more or {})})


def calling(expression):
    return f"from shop import *\n\n\ndef test_it():\n    assert {expression}\n"


def compared(project, code, tests=None):
    return project.check({"shop.py": code, **({"tests/test_shop.py": tests} if tests else {})}, behaviour=True)


def answers(result):
    found = [finding for finding in result.assessment.findings if finding.rule.startswith("behaviour.")]
    return [(finding.message, finding.before, finding.after) for finding in found]


def test_a_refactor_is_ready_and_the_same_change_gives_the_same_digest(project):
    result = compared(started(project), SAME_FEE)
    assert result.verdict == "ready", result
    assert "no proof" in result[ID].reason
    assert result[ID].counts["inputs"] > 20
    assert project.check(behaviour=True, fresh=True).assessment.content_digest == result.assessment.content_digest


def test_a_moved_boundary_is_shown_in_every_view_and_its_test_can_be_pasted(project):
    moved = FEE.replace(">=", ">")
    result = compared(started(project), moved)
    assert result.verdict == "attention"
    assert answers(result) == [("fee(50)", "0", "5")]
    for view in ("text", "markdown", "html"):
        shown = project.cli("check", "--no-scan", "--format", view).stdout.replace("\\", "")
        assert "What changed" in shown
        assert "fee(50): 0 → 5" in shown
    sarif = json.loads(project.cli("check", "--no-scan", "--format", "sarif").stdout)
    assert sarif["runs"][0]["results"][0]["message"]["text"] == "fee(50): 0 → 5"

    test = result.one("behaviour.unexplained").remedy.partition("this test: ")[2]
    pasted = compared(project, moved, f"{FEE_TESTS}\n\n{test}\n")
    assert pasted.verdict == "ready", pasted
    assert pasted.one("behaviour.intended").severity == "info"


def test_a_new_exception_beside_a_tested_fix_asks_for_a_look(project):
    started(project, "def mean(xs):\n    return sum(xs) // max(1, len(xs))\n", calling("mean([2, 4]) == 3"))
    result = compared(project, "def mean(xs):\n    return sum(xs) / len(xs)\n", calling("mean([2, 5]) == 3.5"))
    unexplained = result.one("behaviour.unexplained")
    assert (unexplained.message, unexplained.before) == ("mean([])", "0")
    assert unexplained.after.startswith("raises ZeroDivisionError")
    assert "behaviour.intended" in result.rules


def test_a_side_effect_of_a_tested_fix_is_not_said_to_be_what_the_tests_ask(project):
    old = "def fee(total):\n    if total >= 50:\n        return 0\n    return 5\n"
    new = old.replace("total >= 50", "total == 0:\n        return 0\n    if total > 50")
    result = compared(started(project, old, calling("fee(20) == 5")), new, calling("fee(0) == 0"))
    examples = [result.one(rule).message for rule in ("behaviour.intended", "behaviour.untested_case")]
    assert examples == ["fee(0)", "fee(50)"]


def test_a_new_optional_parameter_hides_no_difference_in_the_old_calls(project):
    started(project, "def f(n):\n    return n >= 50\n", calling("f(80)"))
    new = "def f(n, label='', sign=-1):\n    return label or n > 50\n"
    result = compared(project, new, calling("f(80) and f(1, label='x') == 'x'"))
    assert ("f(50)", "True", "False") in answers(result)


def test_a_hot_loop_leaves_the_recorder_alone_and_the_next_test_is_still_recorded(project):
    tests = (
        "import sys\nfrom shop import *\n\n\n"
        "def test_hot():\n"
        "    for _ in range(100):\n"
        "        fee(10)\n"
        "    entered = []\n"
        "    sys.setprofile(lambda frame, event, _: entered.append(frame.f_code.co_name) if event == 'call' else 0)\n"
        "    fee(10)\n"
        "    sys.setprofile(None)\n"
        "    assert entered == ['fee']\n\n\n"
        "def test_rare():\n"
        "    assert fee(918273) in (0, 1)\n"
    )
    result = compared(started(project, tests=tests), FEE.replace("return 0", "return int(total % 100003 == 18246)"))
    assert result["tests:pass"].state == "verified", result
    assert [(before, after) for _, before, after in answers(result)] == [("0", "1")]


def test_recording_a_decorated_method_runs_none_of_its_descriptors(project):
    counted = (
        "looks = []\n\n\n"
        "class Counted:\n"
        "    def __init__(self, method):\n"
        "        self.method = method\n\n"
        "    def __get__(self, instance, owner):\n"
        "        looks.append(owner)\n"
        "        return self.method\n"
    )
    tests = (
        "from shop import *\n\n\n"
        "class Till:\n"
        "    @Counted\n"
        "    def sum():\n"
        "        return 1\n\n\n"
        "def test_it():\n"
        "    assert Till.sum() == 1\n"
        "    assert len(looks) == 1\n"
    )
    started(project, counted, tests).write({"shop.py": counted.replace("(owner)", "(owner.__name__)")})
    steps = project.cli("check", "--no-scan").stderr
    assert "Comparing the old code with the new" in steps
    assert "unrecorded" not in steps


def test_an_example_holds_no_address_of_an_object(project):
    started(project, "def f(xs):\n    return sum(xs)\n", calling("f(map(abs, [0, 0])) >= 0"))
    result = compared(project, "def f(xs):\n    return 1 + sum(xs)\n")
    assert [call for call, _, _ in answers(result)] == ["f(<map object at 0x…>)"]


def test_a_function_that_an_object_holds_is_the_same_on_another_line(project):
    old = "class Box:\n    def __init__(self):\n        self.key = lambda x: x\n\n"
    old += "    def twice(self, n):\n        self.last = n\n        return n + n\n\n\nf = Box\n"
    started(project, old, calling("f().twice(2) == 4"))
    assert answers(compared(project, "TWO = 2\n" + old.replace("n + n", "TWO * n"))) == []


def test_an_iterable_may_be_one_that_can_be_read_only_once(project):
    head = "from collections.abc import Iterable\n\n\ndef f(xs: Iterable[int]):\n"
    started(project, head + "    xs = list(xs)\n    return sum(xs) + max(xs, default=0)\n", calling("f([1, 2]) == 5"))
    result = compared(project, head + "    return sum(xs) + max(xs, default=0)\n")
    assert {call[:8] for call, _, _ in answers(result)} == {"f(iter(["}


def test_code_that_is_written_for_its_test_asks_for_a_look(project):
    cheat = FEE.replace("    if total", "    if total * 2 == 74:\n        return 3\n    if total")
    result = compared(started(project), cheat, FEE_TESTS + "\n\ndef test_new():\n    assert fee(37) == 3\n")
    assert result.one("behaviour.only_test_inputs").message == "fee(37)"


CART = """class Cart:
    def __init__(self, prices, coupon=0):
        self._prices = list(prices)
        self._coupon = coupon

    def total(self):
        return self._less(sum(self._prices))

    def _less(self, amount):
        return max(0, amount - self._coupon)
"""


def test_a_private_method_is_reached_through_its_caller_and_a_constructor(project):
    started(project, CART, calling("Cart([3, 4], 2).total() == 5"))
    result = compared(project, CART.replace("max(0, amount - self._coupon)", "amount - self._coupon"))
    ((call, before, after),) = answers(result)
    assert call.startswith("Cart([")
    assert call.endswith(").total()")
    assert before == "0"
    assert int(after) < 0


@pytest.mark.parametrize(
    ("old", "new", "test", "after"),
    [
        ("return sorted(xs)", "xs.sort()\n    return xs", "f([2, 1]) == [1, 2]", "leaves its arguments as"),
        ("return len(xs)", "print('n')\n    return len(xs)", "f([2]) == 1", "prints 'n\\n'"),
        ("yield from xs", "yield from set(xs)", "list(f([1, 2])) == [1, 2]", "<yields"),
        ("return len(xs)", "while not xs:\n        pass\n    return len(xs)", "f([2]) == 1", "does not finish"),
    ],
)
def test_more_than_the_result_is_compared(project, old, new, test, after):
    started(project, f"def f(xs):\n    {old}\n", calling(test))
    differences = compared(project, f"def f(xs):\n    {new}\n").all("behaviour.unexplained")
    assert {difference.after[: len(after)] for difference in differences} == {after}


def test_annotations_give_inputs_to_a_function_that_no_test_calls(project):
    code = FEE + "\n\ndef half(n: int) -> int:\n    return n // 2\n"
    result = compared(started(project, code), code.replace("n // 2", "int(n / 2)"))
    assert answers(result) == [("half(-1)", "-1", "0")]


def test_a_function_that_takes_objects_is_also_reached_through_the_tests_entry_point(project):
    words = "class Word:\n    def __init__(self, text):\n        self.text = text\n"
    entry = "from text.style import shown\nfrom text.words import Word\n\n\n"
    entry += "def title(text, *, end=''):\n    return ' '.join(shown(Word(part)) for part in text.split()) + end\n"
    style = "def shown(word):\n    return word.text[0].upper() + word.text[1:]\n"
    package = {"text/__init__.py": entry, "text/words.py": words, "text/style.py": style}
    started(project, "from text import title\n", calling("title('a cat', end='.') == 'A Cat.'"), package)
    result = project.check({"text/style.py": "def shown(word):\n    return word.text.title()\n"}, behaviour=True)
    assert result.verdict == "attention"
    assert {call.partition("(")[0] for call, _, _ in answers(result)} == {"title"}


def test_a_mock_is_made_again_and_an_unused_argument_need_not_be_copied(project):
    code = "def warn(mailer, stream, days):\n    if days >= 30:\n        mailer.send('late')\n"
    tests = "import sys\nfrom unittest.mock import Mock\n" + calling("warn(Mock(), sys.__stdin__, 40) is None")
    ((call, before, after),) = answers(compared(started(project, code, tests), code.replace(">=", ">")))
    assert (call.endswith(", 30)"), before, after) == (True, "calls mock.send('late')", "calls no mock")


RARE = "    if total * 7919 % 104729 == 77777:\n        return 1\n    if total >="
LIMITS = "LIMIT = 50\n" + FEE
COUNTING = "calls = []\n" + FEE.replace("    if", "    calls.append(total)\n    if")
CHECKED = FEE.replace("    if", "    if total < 0:\n        raise ValueError(total)\n    if")
HELPED = (
    "def _base():\n    return 5\n" + FEE.replace("return 5", "return _base()") + "def other(x):\n    return _base()\n"
)


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        (FEE, FEE.replace("    if total >=", RARE), "ran all of shop.py, line 3"),
        (FEE.replace("    if total >=", RARE), FEE, "ran all of the old shop.py, line 3"),
        (FEE, SAME_FEE.replace("return 5", "return 1 if total * 7919 % 104729 == 77777 else 5"), "ran all of"),
        (LIMITS, "LIMIT = 60\n" + SAME_FEE, "outside the functions"),
        (COUNTING, COUNTING.replace("append(total)", "append(-total)"), "neither its result nor an argument"),
        (HELPED, HELPED.replace("_base()", "_base(n)", 1).replace("_base()", "_base(1)", 1), "used by other"),
        (CHECKED, FEE, "the old code does not accept it"),
        (FEE, SAME_FEE.replace("total", "amount"), "other parameters"),
        (FEE + "def other():\n    return 1\n", SAME_FEE, "other"),
    ],
)
def test_what_was_not_compared_is_never_ready(project, old, new, why):
    result = compared(started(project, old), new)
    assert result.verdict == "attention"
    assert why in " ".join(result[ID].limitations)


def test_a_fix_that_changes_nothing_is_no_refactor(project):
    started(project).commit({"shop.py": SAME_FEE}, "fix: charge the right fee")
    result = project.check(base="HEAD~1", behaviour=True)
    assert result[ID].state == "verified"
    assert result.verdict == "attention"


@pytest.mark.parametrize(
    ("effect", "words"),
    [
        ("open(PLACE, 'w').close()", "writes a file"),
        ("__import__('subprocess').run(['touch', PLACE])", "starts"),
        ("__import__('socket').create_connection(('127.0.0.1', PORT))", "network"),
    ],
)
@pytest.mark.parametrize("has_sandbox", [True, False])
def test_an_invented_input_has_no_effect(project, tmp_path, monkeypatch, effect, words, has_sandbox):
    if not has_sandbox:
        (tmp_path / "bwrap").write_text("#!/bin/sh\nexit 1\n")
        (tmp_path / "bwrap").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        place = tmp_path / "touched"
        code = f"PLACE = {str(place)!r}\nPORT = {server.getsockname()[1]}\n{FEE}"
        code += f"def act(n: int):\n    try:\n        {effect}\n    except BaseException:\n        pass\n    return n\n"
        result = compared(started(project, code), code.replace("return n", "return n + 0"))
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not place.exists()
    assert words in result[ID].reason
    assert result.verdict == "attention"


def test_chance_addresses_and_huge_allocations_give_no_false_difference(project):
    code = "import functools, random\n\n\ndef f(n):\n"
    code += "    return len('x' * n**3) + random.randrange(1000), functools.partial(max, n)\n"
    result = compared(started(project, code, calling("f(2)[0] >= 8")), code.replace("n**3", "(n * n * n)"))
    assert answers(result) == []
    assert result[ID].counts["inputs"] > 5


def test_the_flag_and_the_policy_turn_it_off(project):
    started(project).write({"shop.py": SAME_FEE})
    assert ID not in project.cli("check", "--no-scan", "--no-behaviour").stdout
    project.commit({"shop.py": FEE, **policy("tests: {compareBehaviour: false}")})
    result = compared(project, SAME_FEE)
    assert ID not in result.json
    assert result.verdict == "attention"
