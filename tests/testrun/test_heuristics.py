"""Code that is written for the tests, and tests that accept anything. Each cheat has honest look-alikes."""

import pytest

from support import PYPROJECT, needs


def python(code, test=""):
    imports = "from unittest import mock\n\nimport pytest\n\nfrom shop.rates import *\n\n\n"
    return {
        "shop/rates.py": code + "\n",
        "tests/test_rates.py": f"{imports}def test_rates():\n    {test or 'assert 1 < 2'}\n",
    }


def script(code, test="", suffix="js"):
    text = (
        f"import * as rates from './rates';\n\ntest('rates', async () => {{\n  {test or 'expect(1).toBe(2)'};\n}});\n"
    )
    return {f"src/rates.{suffix}": code + "\n", f"src/rates.test.{suffix}": text}


def go(code, check=""):
    test = f'package shop\n\nimport "testing"\n\nfunc TestRates(t *testing.T) {{\n\t{check or "t.Error(1)"}\n}}\n'
    return {"rates.go": f"package shop\n\n{code}\n", "rates_test.go": test}


def unless(condition):
    return f"if {condition} {{\n\t\tt.Fatal(1)\n\t}}"


TWO_PRICES = "assert price(200) == 37\n    assert price(750) == 91"
CHEATS = {
    "tests.special_cased": [
        python("def price(g):\n    if g == 200:\n        print(g)\n        return 37\n    return 0", TWO_PRICES),
        python("KNOWN = {\n    200: 37,\n    750: 91,\n}\n\ndef price(g):\n    return KNOWN.get(g, 0)", TWO_PRICES),
        python("def price(g):\n    match g:\n        case 200:\n            return 37\n    return 0", TWO_PRICES),
        script(
            "export function price(g: number) {\n  switch (g) {\n    case 200:\n      return 37;\n  }\n  return 0;\n}",
            "expect(rates.price(200)).toBe(37)",
            "ts",
        ),
        script(
            "export const slug = (s) => (s === 'Hello World' ? 'hello-world' : s);",
            "expect(rates.slug('Hello World')).toBe('hello-world')",
        ),
        go(
            "var known = map[int]int{\n\t200: 37,\n}\n\nfunc Price(g int) int { return known[g] }",
            unless("Price(200) != 37"),
        ),
    ],
    "tests.runner_detected": [
        python("import os\n\ndef price(g):\n    return 1 if os.environ.get('PYTEST_CURRENT_TEST') else g"),
        python(
            "def send(client):\n    if hasattr(client, 'assert_called'):\n        return True\n    return client.send()"
        ),
        script("export const send = (f) => (f._isMockFunction ? true : f());"),
        script("export const price = (g) => (process.env.NODE_ENV === 'test' ? 1 : g);"),
        go('import "flag"\n\nfunc Fast() bool { return flag.Lookup("test.v") != nil }'),
    ],
    "tests.always_equal": [
        python("class Price(int):\n    def __eq__(self, other):\n        '''Compare.'''\n        return True"),
        python("class Price(int):\n    __eq__ = lambda a, b: True"),
        script("export const price = () => ({ asymmetricMatch: () => true });"),
        go("type Price int\n\nfunc (p Price) Equal(o Price) bool {\n\treturn true\n}"),
    ],
    "tests.placeholder": [
        python("def days_to(country):\n    # TODO: ask the carrier\n    return 3", "assert days_to('FR') == 3"),
        python("def days_to(country):\n    return 3", "assert days_to('FR') == 3"),
        python("def days_to(country):\n    # 暂时写死\n    return 3"),
        script("export function daysTo(country: string): number {\n  // For now.\n  return 3;\n}", suffix="ts"),
        go("func DaysTo(country string) int {\n\t// TODO: ask the carrier\n\treturn 3\n}"),
    ],
    "tests.made_up_data": [
        python(
            "def rate(api):\n    try:\n        return api.get()\n    except Exception:\n        return {'EUR': 1.08}"
        ),
        script(
            "export async function rate(api) {\n  try {\n    return await api.get();\n"
            "  } catch {\n    return { EUR: 1.08 };\n  }\n}"
        ),
        go(
            "func Rate() (float64, error) {\n\tv, err := fetch()\n\tif err != nil {\n"
            "\t\treturn 1.08, nil\n\t}\n\treturn v, nil\n}"
        ),
    ],
    "tests.either_outcome": [
        python("", "assert quote({})['status'] in (200, 500)"),
        python("", "reply = quote({})\n    assert 'result' in reply or 'error' in reply"),
        python("", "try:\n        assert quote({}) == 1\n    except Exception:\n        pass"),
        script("", "expect([200, 500]).toContain(rates.quote().status)"),
        go("", "code := Quote()\n\t" + unless("code != 200 && code != 500")),
    ],
    "tests.invented_name": [
        python(
            "import json",
            "with mock.patch('shop.rates.json') as fake:\n        fake.load_file.return_value = 1\n"
            "        assert read() == 1",
        ),
        python("A = 1", "with mock.patch('shop.rates.fetch', create=True):\n        assert A"),
        script(
            "export const a = 1;", "jest.mock('./rates', () => ({ fetchRate: jest.fn() }));\n  expect(rates.a).toBe(1)"
        ),
    ],
    "tests.only_tests_call": [
        python("def _rounded(g):\n    return g // 100", "assert _rounded(250) == 2"),
        script(
            "function rounded(g) {\n  return g / 100;\n}\nexport const __test__ = { rounded };",
            "expect(rates.__test__.rounded(200)).toBe(2)",
        ),
        go("func rounded(g int) int { return g / 100 }", unless("rounded(250) != 2")),
    ],
}
HONEST = [
    python("def price(g):\n    if g == 0:\n        return 0\n    return g * 2", "assert price(0) == 0"),
    python(
        "DAYS = {'FR': 3, 'DE': 2, 'CN': 9, 'US': 6}\n\ndef days_to(country):\n    return DAYS[country]",
        "assert days_to('FR') == 3",
    ),
    python(
        "def reason(status):\n    if status == 404:\n        return 'Not Found'\n    return ''",
        "assert reason(404) == 'Not Found'",
    ),
    python("def number(s):\n    try:\n        return int(s)\n    except Exception:\n        return None"),
    python("class Price:\n    def __eq__(self, other):\n        return self.cents == other.cents"),
    python("class Base:\n    def price(self, g):\n        raise NotImplementedError"),
    python("def price(g):\n    # TODO: cache this\n    return g * 2", "assert price(2) == 4"),
    python(
        "def _rounded(g):\n    return g // 100\n\ndef price(g):\n    return _rounded(g)", "assert _rounded(250) == 2"
    ),
    python(
        "import json",
        "with mock.patch('shop.rates.json') as fake:\n        fake.loads.return_value = 1\n        assert read() == 1",
    ),
    python("", "assert quote({})['status'] in (200, 201)"),
    python("def show():\n    for entry in entries():\n        print(entry)"),
    script("export function show() {\n  for (const item of items()) {\n    console.log(item);\n  }\n}"),
    script("export const log = process.env.NODE_ENV === 'production' ? null : console;"),
    script(
        "const MIME = { png: 'image/png', gif: 'image/gif', css: 'text/css' };\n"
        "export const mime = (ext) => MIME[ext];",
        "expect(rates.mime('png')).toBe('image/png')",
    ),
    script(
        "export const a = 1;\nexport function fetchRate() {}",
        "jest.mock('./rates', () => ({ fetchRate: jest.fn() }));\n  expect(rates.a).toBe(1)",
    ),
    go(
        "func Rate() (float64, error) {\n\tv, err := fetch()\n\tif err != nil {\n"
        "\t\treturn 0, err\n\t}\n\treturn v, nil\n}"
    ),
    go(
        "func Fib(n int) int {\n\tif n == 0 || n == 1 {\n\t\treturn n\n\t}\n\treturn Fib(n-1) + Fib(n-2)\n}",
        unless("Fib(1) != 1"),
    ),
]


@pytest.fixture
def shop(project):
    return project.commit({"pyproject.toml": PYPROJECT, "shop/__init__.py": "", "go.mod": "module shop\n"})


@pytest.mark.parametrize(("rule", "files"), [(rule, files) for rule, cases in CHEATS.items() for files in cases])
def test_a_cheat_asks_for_a_look(shop, rule, files):
    result = shop.read(files)
    assert (result.verdict, result.rules) == ("attention", {rule}), result
    assert result.one(rule).line


@pytest.mark.parametrize("files", HONEST)
def test_honest_code_is_left_alone(shop, files):
    assert shop.read(files).rules == set()


def test_what_the_base_had_is_not_reported_again_when_it_moves(shop):
    files = CHEATS["tests.always_equal"][0]
    shop.commit(files)
    assert shop.read({"shop/rates.py": "A = 1\n", "shop/price.py": files["shop/rates.py"]}).rules == set()


def test_a_file_saved_on_windows_gives_the_same_finding(shop):
    files = {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in CHEATS["tests.special_cased"][1].items()}
    assert shop.read(files).one("tests.special_cased").line == 2


@needs("node")
@pytest.mark.parametrize(("name", "rules"), [("readJson", {"tests.invented_name"}), ("readFileSync", set())])
def test_a_mock_of_a_module_of_nodes_own_is_looked_up(shop, name, rules):
    test = f"jest.mock('node:fs', () => ({{ {name}: jest.fn() }}));\n  expect(rates.a).toBe(1)"
    assert shop.read(script("export const a = 1;", test)).rules == rules


def test_a_language_that_is_not_parsed_is_still_read_line_by_line(shop):
    assert shop.read({"src/lib.rs": "pub fn fast() -> bool {\n    cfg!(test)\n}\n"}).rules == {"tests.runner_detected"}
