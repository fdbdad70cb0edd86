"""Mocks that supply a name which the project's real module lacks."""

from depone.testrun.rules.heuristics import invented_name
from marked_changes import each, judged, marked, places

RATES = "def price(): pass\nclass Cart:\n def total(self): pass\n"
RATES_JS = "export function price() {}\n"


def python(test, code=RATES, signature="def test_a():"):
    imports = "import sys\nfrom unittest.mock import Mock, patch\nfrom shop import rates\n"
    return {"shop/rates.py": code, "tests/test_rates.py": f"{imports}{signature}\n {test}\n"}


def script(test, code=RATES_JS):
    return {"src/rates.ts": code, "src/rates.test.ts": f"{test}\n"}


SET_ON_THE_MODULE = "const rates = require('./rates');\nrates.cost = jest.fn();"
INVENTED = {
    "a patch that need not find it": python("monkeypatch.setattr(rates, 'cost', 1, raising=False)»"),
    "a mock that is made with it": python("patch('shop.rates', Mock(price=1, cost=2))»"),
    "a mock that is kept first": python("fake = Mock()\n patch('shop.rates', fake)\n fake.cost()»"),
    "a module in a patched table": python("patch.dict(sys.modules, {'shop.rates': Mock(cost=1)})»"),
    "a module that is put in place": python("sys.modules['shop.rates'] = Mock(cost=1)»"),
    "a decorator's mock": python(
        "second.cost()»", signature="@patch('shop.rates')\n@patch('shop.tax')\ndef test_a(first, second):"
    ),
    "a method of a class": python("patch('shop.rates.Cart.weigh', create=True)»"),
    "a name that is imported from next door": python("patch('shop.rates.tax.vat', create=True)»", "from . import tax\n")
    | {"shop/tax.py": "def duty(): pass\n"},
    "a method of a factory": script("vi.mock('./rates.js', () => ({ cost() {} }));»"),
    "Node's named exports": script("mock.module('./rates', { namedExports: { cost: () => 1 } });»"),
    "a function that is set on a required module": script(f"{SET_ON_THE_MODULE}»"),
    "beside exports that are listed": script(f"{SET_ON_THE_MODULE}»", "module.exports = { price: 1 };\n"),
}
REAL_OR_UNKNOWN = {
    "a name that is there": python("patch('shop.rates', Mock(price=1, return_value=2))"),
    "a patch that fails by itself": python("monkeypatch.setattr(rates, 'cost', 1, raising=True)"),
    "a name of another system": python("if sys.platform == 'win32': patch('shop.rates.cost', create=True)"),
    "an object that is no module": python("patch.object(cart, 'cost', create=True)"),
    "a key of a dictionary": python("monkeypatch.setitem(rates.TABLE, 'cost', Mock(x=1))"),
    "a target that is computed": python("patch(TARGET, create=True)"),
    "a request that patches": python("client.patch('/rates/cost', create=True)"),
    "a module that makes its names": python("patch('shop.rates.cost', create=True)", "def __getattr__(name): pass\n"),
    "a method that may be inherited": python("patch('shop.rates.Cart.weigh', create=True)", "class Cart(Base): pass\n"),
    "a package that is not installed": python("patch('carrier.cost', create=True)"),
    "what a factory exports for the test": script("vi.mock('./rates', () => ({ __esModule: true, mockCost: 1 }));"),
    "a module that passes exports on": script("vi.mock('./rates', () => ({ cost: 1 }));", "export * from './old';\n"),
    "exports that are computed": script(SET_ON_THE_MODULE, "module.exports = make();\n"),
    "exports that are set by name": script(SET_ON_THE_MODULE, "exports[name] = 1;\n"),
    "a default export that is any object": script(SET_ON_THE_MODULE, "export default make();\n"),
    "an object of the test's own": script("const rates = make();\nrates.cost = jest.fn();"),
    "a package that is missing": script("vi.mock('@shop/carrier', () => ({ cost: 1 }));"),
}


@each("files", INVENTED)
def test_a_mocked_name_that_does_not_exist_is_reported(files):
    assert places(judged(invented_name, files)) == marked(files)


@each("files", REAL_OR_UNKNOWN)
def test_a_mocked_name_that_exists_or_may_is_left_alone(files):
    assert judged(invented_name, files) == []
