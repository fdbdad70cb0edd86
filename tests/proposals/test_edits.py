"""Where in the code a proposal belongs, and the exact text that it leaves in a file."""

import pytest

from depone.proposals.rules import additions, code
from depone.proposals.rules.answers import Refused

BRANCHES = """\
def fee(n, vip):
    if vip:
        n = 0
    while n == 3:
        n -= 1
    m = 1 if n < 5 else 2
    if (
        n + 1 >= 50 and vip
    ):
        return n
    return vip or m
"""


def lines_of(branches):
    return [(branch["line"], branch["changed"]) for branch in branches]


def test_the_conditions_with_the_most_ways_to_be_wrong_come_first():
    branches = code.risky_branches({"a.py": BRANCHES, "broken.py": "if ("}, {})
    assert [branch["line"] for branch in branches] == [8, 6, 4, 11, 2]
    assert branches[0] == {"path": "a.py", "line": 8, "code": "n + 1 >= 50 and vip", "changed": False}


@pytest.mark.parametrize(("changed", "first"), [(2, 2), (3, 2), (4, 4), (11, 11)])
def test_a_branch_whose_condition_or_body_changed_comes_before_all_others(changed, first):
    lines = lines_of(code.risky_branches({"a.py": BRANCHES}, {"a.py": [changed], "b.py": [6]}))
    assert (lines[0], [is_changed for _, is_changed in lines[1:]]) == ((first, True), [False] * 4)


def test_a_line_with_two_conditions_is_listed_once_and_as_changed_if_either_is():
    text = "if (a if b else c):\n    d = 1\n"
    assert lines_of(code.risky_branches({"a.py": text}, {"a.py": [2]})) == [(1, True)]


PATHS = ["src/shop/price.py", "src/shop/__init__.py", "src/myshop/tax.py", "a/util.py", "b/util.py", "top.py"]


@pytest.mark.parametrize(
    ("reference", "path"),
    [
        ("src/shop/price.py:fee", "src/shop/price.py"),
        ("shop.price:Cart.total", "src/shop/price.py"),
        ("shop:fee", "src/shop/__init__.py"),
        ("top:fee", "top.py"),
    ],
)
def test_a_reference_names_a_file_or_a_module(reference, path):
    assert code.file_of(reference, PATHS) == path


@pytest.mark.parametrize("reference", ["price.py:fee", "shop.tax:fee", "util:fee"])
def test_a_reference_to_no_file_or_to_several_is_refused(reference):
    with pytest.raises(Refused, match="does not name one Python source file"):
        code.file_of(reference, PATHS)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("    return n\n", '    """\n    pre: n\n    post: _\n    """\n    return n\n'),
        ('    """Doc."""\n', '    """Doc.\n\n    pre: n\n    post: _\n    """\n'),
        ('    """Doc.\n    """\n', '    """Doc.\n\n    pre: n\n    post: _\n    """\n'),
        ("    @wraps\n    def g(): ...\n", '    """\n    pre: n\n    post: _\n    """\n    @wraps\n    def g(): ...\n'),
    ],
)
def test_a_contract_is_written_at_the_end_of_the_docstring(body, expected):
    assert code.with_contract("def f(n):\n" + body, "a:f", [" n "], ["_"]) == "def f(n):\n" + expected


def test_a_function_keeps_its_own_contract_if_none_is_proposed():
    text = 'def f(n):\n    """post: _"""\n'
    assert code.with_contract(text, "a:f", [], []) == text


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("def g(): ...\n", "is not defined in its file"),
        ("class f: ...\n", "is not defined in its file"),
        ("def f(:\n", "is not defined in its file"),
        ("@icontract.require(bool)\ndef f(n):\n    return n\n", "has a contract already"),
        ('def f(n):\n    """post[n]: _"""\n', "has a contract already"),
        ("def f(n): return n\n", "is on the line of its `def`"),
        ('def f(n):\n    "Doc."\n', "is not in triple quotes"),
    ],
)
def test_a_contract_that_has_no_place_is_refused(text, said):
    with pytest.raises(Refused, match=said):
        code.with_contract(text, "a:f", [], ["_"])


@pytest.mark.parametrize("condition", ["(1 +\n2)", "'\\n'", "'''a'''"])
def test_even_a_valid_expression_is_refused_if_it_could_break_the_docstring(condition):
    with pytest.raises(Refused, match="has to be one line"):
        code.with_contract("def f():\n    pass\n", "a:f", [condition], [])


@pytest.mark.parametrize(
    ("text", "at", "addition", "expected"),
    [
        ("", ("a", "b"), [1], "a:\n  b:\n  - 1\n"),
        ("a:\n- 1  # One.\n\n# Next.\nb: 2\n", ("a",), [2], "a:\n- 1  # One.\n- 2\n\n# Next.\nb: 2\n"),
        ("a:\n    - 1  # One.", ("a",), [2], "a:\n    - 1  # One.\n    - 2\n"),
        ("a:\n- |\n  One.\nb: 2  # Two.\n", ("a",), [2], "a:\n- |\n  One.\n- 2\nb: 2  # Two.\n"),
        ("a: [ ]  # None.\n", ("a",), ["界"], 'a: ["界" ]  # None.\n'),
        ("a: [1, 2,]  # Two.\n", ("a",), [3, 4], "a: [1, 2, 3, 4,]  # Two.\n"),
        ("a: {x: 1, y: 2}  # Two.\n", ("a",), {"z": 3}, 'a: {x: 1, y: 2, "z": 3}  # Two.\n'),
        (
            "a:\n- x: 1  # One.\n- x: 2\n",
            ("a", 0),
            {"z": "界", "y": 2},
            "a:\n- x: 1  # One.\n  z: 界\n  y: 2\n- x: 2\n",
        ),
        ("a:\n  x: 1  # One.\n", ("a", "b", "c"), [1], "a:\n  x: 1  # One.\n  b:\n    c:\n    - 1\n"),
        ("a: []  # None.\n", ("b",), [], "a: []  # None.\n"),
    ],
)
def test_an_addition_follows_the_last_entry_in_the_files_own_style(text, at, addition, expected):
    assert additions.added(text, at, addition) == expected


def test_a_key_without_a_value_has_its_document_written_anew_and_the_text_around_it_kept():
    text = "# Above.\n---\na:\nb: 1\n---\nBelow.\n"
    assert additions.added(text, ("a",), [1]) == "# Above.\n---\na:\n- 1\nb: 1\n---\nBelow.\n"
