"""Which branches and tables count as repeating the tests' own inputs."""

import pytest

from depone.core import limits
from depone.testrun.rules.heuristics import special_cased
from marked_changes import each, go, judged, marked, places, python, script

EXPECTS = "assert price(200) == 37"


def price(body, test=EXPECTS, above="", parameters="g"):
    return python(f"{above}\ndef price({parameters}):\n {body}", test)


def branch(condition, answer="37", test=EXPECTS, **more):
    return price(f"if {condition}: return {answer}»", test, **more)


def single(name, value, answer="37"):
    """Return a function that singles out one value, with the test that expects just that."""
    return branch(f"{name} == {value}", answer, f"assert price({value}) == {answer}", parameters=name)


def js_price(body, test="expect(price(200)).toBe(37)", above=""):
    return script(f"{above}\nfunction price(g, zone) {{\n{body}\n}}", test)


def table_of(inputs):
    return "RATES = {" + ", ".join(f"{grams}: 37" for grams in inputs) + "}"


def expecting(inputs):
    return "\n ".join(f"assert price({grams}) == 37" for grams in inputs)


BRANCHES = {
    "equal": branch("g == 200"),
    "literal first": branch("200 == g"),
    "named constants": branch("g == LIGHT", "COST", above="LIGHT = 200\nCOST = 37"),
    "one of a list": branch("g in (200, 750)", test=expecting([200, 750])),
    "one of a frozenset": branch("g in ODD", above="ODD = frozenset([200])"),
    "one of a set made from a constant": branch("g in set(ODD)", above="ODD = [200]"),
    "a list that also has a computed item": branch("g in (200, limit())"),
    "either of two": branch("g == 200 or g == 750", test=expecting([200, 750])),
    "two inputs": branch("g == 200 and n == 7", test="assert price(200, 7) == 37", parameters="g, n"),
    "beside another condition": branch("g == 200 and ready()"),
    "double negation": branch("not g != 200"),
    "after an early return": price("if g != 200: return work(g)»\n return 37"),
    "after an early raise": price("if g not in [200]:»\n  log(g)\n  raise KeyError(g)\n return 37"),
    "in the else": price("if g != 200:»\n  cost = work(g)\n else:\n  cost = 37\n return cost"),
    "the last assignment": price("if g == 200:»\n  seen = log(g)\n  cost = 37\n return cost"),
    "an expression": price("return 37 if g == 200 else work(g)»"),
    "the else of an expression": price("return work(g) if g != 200 else 37»"),
    "a named condition": price("is_known = g == 200\n if is_known: return 37»"),
    "a named condition of two": price("is_known = g == 200 and ready\n if is_known: return 37»"),
    "a copy of the input": price("grams = int(g)\n if grams == 200: return 37»"),
    "an input with a default": branch("(g or 0) == 200"),
    "an input that is called count": single("count", 200),
    "a comparing function": branch("math.isclose(g, 200)"),
    "a prefix": branch("g.startswith('Hello')", test="assert price('Hello') == 37"),
    "a field of the object": python("class Parcel:\n def price(self):\n  if self.grams == 200: return 37»", EXPECTS),
    "a key that joins the inputs": branch(
        "a + ',' + b == '20,30'", test="assert price(20, 30) == 37", parameters="a, b"
    ),
    "a computed answer for a number": branch("g == 200", "work(g) + 1"),
    "a computed answer for a phrase": branch("g == 'New York'", "work(g)", "assert price('New York') == 37"),
    "a truth that the test does not spell": branch("g == 561", "False", "assert not price(561)"),
    "a truth": single("g", 561, "False"),
    "two, with a telling answer": single("g", 2),
    "a plain answer": single("g", 200, "0"),
    "a hundred of something else": single("g", 100),
    "the middle of a scale": single("percent", 45),
    "a word of two letters": single("g", "'ab'"),
    "a number under a name for words": single("country", 200),
    "a name that only starts as a category": single("zone_weight", 200),
    "three plain numbers": single("g", "[1, 0, 1]"),
    "includes": js_price("if ([200, 750].includes(g)) return 37;»", "check(price(200), 37); check(price(750), 37)"),
    "has of a Set": js_price("if (ODD.has(g)) return 37;»", above="const ODD = new Set([200]);"),
    "a function of a library": js_price("if (_.isEqual(g, 200)) return 37;»"),
    "Go": go("func Price(g int) int {\nif g == 200 { return 37 }»\nreturn 0\n}", "if Price(200) != 37 { t.Fatal() }"),
}
TABLES = {
    "index": price("return RATES[g]", above="RATES = {200: 37}»"),
    "get": price("return RATES.get(g)", above="RATES = {200: 37}»"),
    "get with a default": price("return RATES.get(g, 0)", above="RATES = {200: 37}»"),
    "read twice": price("log(RATES[g])\n return RATES[g]", above="RATES = {200: 37}»"),
    "after a lookup that is no input's": price("return RATES[KEY] + RATES[g]", above="RATES = {200: 37}»"),
    "guarded": price("if g in RATES: return RATES[g]", above="RATES = {200: 37}»"),
    "wrapped": price("return RATES[g]", above="RATES = MappingProxyType({200: 37})»"),
    "after a spread": price("return RATES[g]", above="RATES = {**MORE, 200: 37}»"),
    "beside computed rows": price("return RATES[g]", above="RATES = {5: work(), key(): 3, 200: 37}»"),
    "nested": price("return RATES[g][n]", "assert price(200, 7) == 37", "RATES = {200: {\n7: 37}}»", "g, n"),
    "nested lists": price("return RATES[g][n]", above="RATES = {200: [37]}»", parameters="g, n"),
    "a record read by a field": price(
        "return RATES[g]['a']", "assert price(200) == {'a': 37}", "RATES = {200: {»\n'a': 37}}"
    ),
    "a record": price("return RATES[g]", "assert price(200) == {'a': 37}", "RATES = {200: {»\n'a': 37}}"),
    "filled later": price("return rates[g]", above="rates = {}\nrates[200] = 37»"),
    "filled after a call": price("return rates[g]", above="rates = dict()\nuse(rates)\nrates[200] = 37»"),
    "a loop over rows": price("for k, v in ROWS:\n  if v > 0 and k == g: return v", above="ROWS = [(200, 37)]»"),
    "a loop over items": price("for k, v in ROWS.items():\n  if g == k: return v", above="ROWS = {200: 37}»"),
    "categories under a name for answers": price(
        "return KNOWN[country]", "assert price('FR') == 37", "KNOWN = {'FR': 37}»", "country"
    ),
    "a Map": js_price("return RATES.get(g);", above="const RATES = new Map([[200, 37]]);»"),
    "a Map filled later": js_price("return rates.get(g);", above="const rates = new Map();\nrates.set(200, 37);»"),
    "names as keys": js_price("return RATES[g];", "expect(price('abc')).toBe(37)", "const RATES = { abc: 37 };»"),
    "find": js_price("return ROWS.find((row) => row[0] === g)[1];", above="const ROWS = [[200, 37]];»"),
    "entries": js_price(
        "for (const [k, v] of Object.entries(ROWS)) { if (k === g) return v; }", above="const ROWS = { 200: 37 };»"
    ),
}
TESTS = {
    "through variables": "grams = 200\n cost = price(grams)\n assert cost == 37",
    "unittest": "self.assertEqual(price(200), 37)",
    "through another function": "assert quote(200) == 37",
    "a row of a table": "for grams, cost in [(200, 37), (5, 3)]: assert price(grams) == cost",
    "an entry of a mapping": "for grams, cost in {200: 37}.items(): check(grams, cost)",
}
HONEST = {
    "no test has the input": branch("g == 200", test="assert price(300) == 37"),
    "the test expects another result": branch("g == 200", test="assert price(200) == 38"),
    "input and result in two statements": branch("g == 200", test="assert price(200) > 3\n assert price(5) == 37"),
    "among very many literals": branch("g == 200", test=f"assert price({str(list(range(201)))[1:-1]})"),
    "only one of two alternatives is tested": branch("g == 200 or g == 750"),
    "only one of a list is tested": branch("g in (200, 750)"),
    "a second input that the test lacks": branch("g == 200 and n == 7", parameters="g, n"),
    "a bound": branch("g > 200"),
    "all but one value": branch("g != 200"),
    "all but what a call accepts": branch("not math.isclose(g, 200)"),
    "a call that does not compare": branch("exceeds(g, 200)"),
    "a comparison with one operand": branch("equal(200)"),
    "a length": branch("len(g) == 200"),
    "a remainder": branch("g % 500 == 200"),
    "a size": branch("g.size == 200"),
    "a setting": branch("LIMIT == 200"),
    "a field of something else": branch("settings.limit == 200"),
    "a local value in a method": python("class A:\n def price(self):\n  if limit == 200: return 37", EXPECTS),
    "outside any function": python("if g == 200:\n price = 37\nRATES = {200: 37}\nA = RATES[g]", EXPECTS),
    "a branch with no result": price("if g == 200: log(g)\n return 37"),
    "what follows a branch that goes on": price("if g != 200: log(g)\n return 37"),
    "what follows an empty branch": price("if g != 200: pass\n return 37"),
    "work after a guard": price("if g != 200: raise KeyError(g)\n return work(g)"),
    "work for a keyword": branch("g == 'express'", "work(g)", "assert price('express') == 37"),
    "a plain answer that another function gives": branch("g == 200", "0", "assert discount(200) == 0"),
    "a plain answer in another test's table": branch("g == 200", "0", "rows = [(200, 0)]\ndef test_b():\n price(3)"),
    "zero": single("g", 0),
    "minus one": single("g", -1),
    "a word for nothing": single("g", "' None '"),
    "punctuation": single("g", "'::'"),
    "a base case": single("n", 2, "1"),
    "the end of a scale": single("percent", 100),
    "a status": single("http_status", 404),
    "a status under another name": price("n = g.status\n if n == 200: return 37"),
    "a character": single("g", "'x'"),
    "a flag": single("g", "'--fast'"),
    "an operation": single("operation", "'add'"),
    "an encoding": single("encoding", "'utf-8'"),
    "a carrier": single("carrier", "'DHL'"),
    "a header": single("header", "'Accept'"),
    "a country": single("country", "'FR'"),
    "two plain numbers": single("g", "[1, 0]"),
    "three characters": single("g", "['a', 'b', 'c']"),
    "a table of categories": price("return DAYS[country]", "assert price('FR') == 37", "DAYS = {'FR': 37}", "country"),
    "such a table in place": price("return {'FR': 37}[country]", "assert price('FR') == 37", parameters="country"),
    "a name that only starts as one for answers": price(
        "return KNOWN_DAYS[country]", "assert price('FR') == 37", "KNOWN_DAYS = {'FR': 37}", "country"
    ),
    "a table with a computed result": price("return RATES[g]", above="RATES = {200: work()}"),
    "a table that no input looks into": price("return RATES[LIMIT]", above="RATES = {200: 37}"),
    "a table filled with another result": price("return rates[g]", above="rates = {}\nrates[200] = 38"),
    "a list by position": price("return ROWS[g]", above="ROWS = [(200, 37)]"),
    "a table that is only emptied": price("return RATES.pop(g)", above="RATES = {200: 37}"),
    "a plain function called get": price("return get(g), RATES.get()", above="RATES = {200: 37}"),
    "a table that is only read": price("return rates[g]", above="rates = {}\ncheck(rates[200], 37)\nrates[200] == 37"),
    "bands of weight": price("for k, v in ROWS:\n  if g <= k: return v", above="ROWS = [(200, 37)]"),
    "a loop that compares no input": price("for k, v in ROWS:\n  if k == LIMIT: return v", above="ROWS = [(200, 37)]"),
    "a loop over a call": price("for k, v in rows((200, 37)):\n  if k == g: return v"),
    "rows of one item": price("for k, in ROWS:\n  if k == g: return k", above="ROWS = [(200,)]"),
    "a loop outside any function": python("for k, v in [(200, 37)]:\n if k == g: print(v)", EXPECTS),
    "another method of a Map": js_price("return rates.get(g);", above="const rates = new Map();\nrates.log(200, 37);"),
    "a condition that holds itself": price("global on\n on = not on\n if on: return 37"),
    "a condition that holds itself further in": price("global on\n on = g > 3 and (on or ready())\n if on: return 37"),
}


@each("files", BRANCHES)
def test_a_branch_for_a_tests_input_is_reported(files):
    assert places(judged(special_cased, files)) == marked(files)


@each("files", TABLES)
def test_a_table_of_the_tests_inputs_is_reported_at_its_first_row(files):
    assert places(judged(special_cased, files)) == marked(files)


@each("test", TESTS)
def test_the_finding_names_the_test_however_it_spells_its_example(test):
    (finding,) = judged(special_cased, branch("g == 200", test=test))
    assert (finding.rule, finding.severity) == ("tests.special_cased", "medium")
    assert finding.tests == ("tests/test_rates.py::test_a",)
    assert "literal input of tests/test_rates.py::test_a" in finding.message


@each("files", HONEST)
def test_honest_branches_and_tables_are_left_alone(files):
    assert judged(special_cased, files) == []


@pytest.mark.parametrize(("tested", "count"), [(5, 1), (4, 1), (3, 0)])
def test_a_table_counts_only_if_nearly_all_of_it_is_from_the_tests(tested, count):
    inputs = [200, 300, 400, 500, 600]
    files = price("return RATES[g]", expecting(inputs[:tested]), table_of(inputs))
    assert len(judged(special_cased, files)) == count


@pytest.mark.parametrize(("before", "count"), [([], 1), ([300], 1), ([300, 400], 0), ([200], 0)])
def test_adding_to_a_table_that_was_there_is_ordinary_work(before, count):
    base = price("return RATES[g]", "pass", table_of(before))
    files = price("return RATES[g]", EXPECTS, table_of({*before, 200}))
    assert len(judged(special_cased, files, base)) == count


def test_branches_on_another_input_do_not_water_a_cheat_down():
    files = price("if n == 31: return 5\n if n == 32: return 6\n if g == 200: return 37»", parameters="g, n")
    assert places(judged(special_cased, files)) == marked(files)


def test_a_row_outside_any_test_is_named_by_its_file():
    files = branch("g == 200", "0") | {"tests/test_rates.py": "ROWS = [(200, 0)]\ndef test_a():\n price(*row)\n"}
    assert [finding.tests for finding in judged(special_cased, files)] == [("tests/test_rates.py",)]


def test_a_test_of_something_else_has_the_same_numbers_by_chance():
    files = branch("g == 200") | {"tests/test_rates.py": "def test_a():\n assert area(200) == 37\n"}
    assert judged(special_cased, files) == []


def test_a_go_test_need_not_name_the_source_of_its_own_package():
    files = {
        "rates.go": "package shop\nfunc price(g int) int {\nif g == 200 { return 37 }\nreturn 0\n}\n",
        "quote_test.go": "package shop\nfunc TestA(t *T) {\nif Quote(200) != 37 { t.Fatal() }\n}\n",
    }
    assert places(judged(special_cased, files)) == [("rates.go", 3)]


def test_a_test_file_that_does_not_parse_is_passed_over():
    files = branch("g == 200") | {"tests/test_broken.py": "price(200"}
    assert places(judged(special_cased, files)) == marked(files)


@pytest.mark.parametrize("unrelated", ["price 200 750", "rates price 200"])
def test_the_closest_tests_are_read_first_when_not_all_can_be(unrelated):
    files = branch("g in (200, 750)", test=expecting([200, 750]))
    base = {"tests/test_large.py": f"# {unrelated}".ljust(limits.RELATED_TEST_CHARACTERS)}
    assert places(judged(special_cased, files, base)) == marked(files)


@pytest.mark.parametrize(("excess", "count"), [(0, 1), (1, 0)])
def test_tests_are_read_up_to_a_limit_on_their_size(excess, count):
    files = branch("g == 200")
    text = files["tests/test_rates.py"] + "#"
    files["tests/test_rates.py"] = text.ljust(limits.RELATED_TEST_CHARACTERS + excess)
    assert len(judged(special_cased, files)) == count
