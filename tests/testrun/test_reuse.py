"""A run that leaves tests out finds every failure that a whole run finds."""

import json
import os
import shutil
import threading

import pytest
from traced import failures, traced_run

from depone.testrun.collect import fourway, likeliest
from support import BROKEN, CALC, FIXED, REGRESSION, TESTS, Project, policy

SHOP = """\
import functools

RATE = 2
LIMITS = {"most": 5}
_prices = {}


def plain():
    return "plain"


def doubled(n, by=2):
    return n * by


def at_import():
    return "import"


LOADED = at_import()


def looked_up():
    return "lru"


@functools.lru_cache
def cached():
    return looked_up()


def priced():
    return "dict"


def price():
    if not _prices:
        _prices["a"] = priced()
    return _prices["a"]


def for_fixture():
    return "fixture"


def in_thread():
    return "thread"


def in_process():
    return "process"


def only_read():
    return "source"


def harmless():
    return "harmless"


def numbers():
    yield 1


class Store:
    __one = None

    @classmethod
    def one(cls):
        if cls.__one is None:
            cls.__one = cls()
        return cls.__one

    def __init__(self):
        self.name = "singleton"
"""
FIRST = """\
import os
import shop


def test_fills_the_lru(): shop.cached()
def test_fills_the_dict(): shop.price()
def test_makes_the_singleton(): shop.Store.one()
def test_gets_the_fixture(shared): pass
def test_harmless(): shop.harmless()
def test_reads_the_source_first(): __import__("inspect").getsource(shop.only_read)
"""
SECOND = """\
import glob
import inspect
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import shop

WORD = "word"


def test_plain(): assert shop.plain() == "plain"
def test_default(): assert shop.doubled(1) == 2
def test_constant(): assert shop.RATE == 2
def test_import(): assert shop.LOADED == "import"
def test_lru(): assert shop.cached() == "lru"
def test_dict(): assert shop.price() == "dict"
def test_singleton(): assert shop.Store.one().name == "singleton"
def test_fixture(shared): assert shared == "fixture"
def test_limits(): assert shop.LIMITS["most"] == 5
def test_variable(): assert "SHOP" not in os.environ
def test_no_litter(): assert not os.path.exists("litter")
def test_word(): assert WORD == "word"
def test_data(): assert open("data.json").read() == "1"
def test_prose(): assert open("README.md").read() == "Shop"
def test_exists(): assert os.path.exists("NOTES.md")
def test_listing(): assert len(glob.glob("tests/test_*.py")) == 3
def test_source(): assert '"source"' in inspect.getsource(shop.only_read)
def test_generator(): assert inspect.isgenerator(shop.numbers())
def test_shadowed(): assert __import__("colorsys").ONE_THIRD


def test_thread():
    with ThreadPoolExecutor() as pool:
        assert pool.submit(shop.in_thread).result() == "thread"


def test_process():
    subprocess.run([sys.executable, "-S", "-c", "import shop; assert shop.in_process() == 'process'"], check=True)


@pytest.mark.parametrize("n", [1], ids=["one"])
def test_parameter(n): assert n == 1
"""
FILES = {
    "pyproject.toml": "",
    "shop.py": SHOP,
    "data.json": "1",
    "README.md": "Shop",
    "NOTES.md": "Notes",
    "conftest.py": "import pytest, shop\n@pytest.fixture(scope='session')\ndef shared(): return shop.for_fixture()\n",
    "tests/test_a.py": FIRST,
    "tests/test_b.py": SECOND,
    "tests/test_c.py": "def test_apart(): assert 1 < 2\n",
}


def edited(files, path, old, new):
    assert files[path].count(old) == 1
    return {path: files[path].replace(old, new)}


@pytest.fixture(scope="module")
def traced_shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"))
    project.environment()
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("COVERAGE_PROCESS_START", raising=False)
        assert not failures(traced_run(project.commit(FILES)))
    shutil.copytree(project.root / ".git/depone/reuse", project.root / ".git/traced")
    return project


@pytest.fixture
def shop(traced_shop, unmeasured):
    """The shop as it was just after its first run."""
    traced_shop.git("checkout", "-q", ".")
    traced_shop.git("clean", "-qfd")
    shutil.rmtree(traced_shop.root / ".git/depone")
    shutil.copytree(traced_shop.root / ".git/traced", traced_shop.root / ".git/depone/reuse")
    return traced_shop


def test_a_break_is_found_however_its_function_reaches_a_test(shop):
    source = SHOP
    for word in ("plain", "lru", "dict", "singleton", "fixture", "thread", "process", "source"):
        source = source.replace(f'"{word}"', '"broken"')
    run = traced_run(shop.write({"shop.py": source}))
    names = ("plain", "lru", "dict", "singleton", "fixture", "thread", "process", "source")
    assert failures(run) == {f"test_{name}" for name in names}
    assert run.reused_tests.reused >= 12


@pytest.mark.parametrize(
    ("files", "failing", "reuses"),
    [
        (edited(FILES, "shop.py", "RATE = 2", "RATE = 3"), "test_constant", False),
        (edited(FILES, "shop.py", 'return "import"', "return 0"), "test_import", False),
        (edited(FILES, "shop.py", 'return "harmless"', 'LIMITS["most"] = 6'), "test_limits", True),
        (edited(FILES, "tests/test_a.py", "shop.harmless()", "os.environ['SHOP'] = ''"), "test_variable", False),
        (edited(FILES, "tests/test_a.py", "shop.harmless()", "open('litter', 'w').close()"), "test_no_litter", False),
        (edited(FILES, "tests/test_a.py", "import shop\n", "import shop\nshop.RATE = 3\n"), "test_constant", True),
        (edited(FILES, "tests/test_b.py", 'WORD = "word"', 'WORD = ""'), "test_word", True),
        (edited(FILES, "tests/test_b.py", "[1]", "[2]"), "test_parameter", True),
        ({"data.json": "2"}, "test_data", False),
        ({"README.md": "Store"}, "test_prose", False),
        ({"NOTES.md": None}, "test_exists", False),
        ({"tests/test_d.py": "def test_new(): pass\n"}, "test_listing", True),
        ({"colorsys.py": "ONE_THIRD = 0\n"}, "test_shadowed", False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_break_outside_a_tests_own_functions_is_found(shop, files, failing, reuses):
    run = traced_run(shop.write(files))
    assert (failures(run), bool(run.reused_tests)) == ({failing}, reuses)


def test_only_a_test_that_starts_a_process_runs_again_for_unread_prose(shop):
    run = traced_run(shop.write({"NOTES.md": "More notes"}))
    assert (run.green, run.reused_tests.ran, run.reused_tests.trees) == (True, 1, (shop.git("rev-parse", "HEAD:"),))


def test_a_file_outside_the_checkout_counts_and_a_flaky_test_always_runs(project, tmp_path, unmeasured):
    terms, service = tmp_path / "terms", tmp_path / "service"
    tests = f"import os\n\ndef test_terms(): assert open('{terms}').read()\n"
    tests += f"def test_up(): assert os.path.exists('{service}')\n"
    project.calc({"tests/test_outside.py": tests, terms: "1", "NOTES.md": ""})
    assert failures(traced_run(project)) == {"test_up"}
    assert failures(traced_run(project.write({service: "", "NOTES.md": "1"}))) == set()
    run = traced_run(project.write({service: None, "NOTES.md": "2"}))
    assert (failures(run), run.reused_tests.reused) == ({"test_up"}, 3)
    assert failures(traced_run(project.write({terms: ""}))) == {"test_up", "test_terms"}


def test_asking_about_the_machine_on_import_does_not_stop_reuse(project, unmeasured):
    traced_run(project.calc({"conftest.py": "import platform\n\nplatform.architecture()\n", "NOTES.md": ""}))
    assert traced_run(project.write({"NOTES.md": "More"})).reused_tests.ran == 0


def test_a_test_gets_what_an_earlier_one_leaves_where_no_trace_shows_it(project, unmeasured):
    tests = "import itertools\n\nids = itertools.count()\n\ndef test_one(): next(ids)\n"
    traced_run(project.calc({"tests/test_ids.py": tests}))
    run = traced_run(project.write({"tests/test_ids.py": tests + "def test_two(): assert next(ids) == 1\n"}))
    assert run.green


CASES = """\
import unittest

import calc


class Add(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.five = calc.add(2, 3)

    def test_first(self):
        pass

    def test_five(self):
        self.assertEqual(self.five, 5)
"""
HALVES = "import unittest, calc\nclass Half(unittest.TestCase):\n    def test_half(self): calc.half(4)\n"


def test_unittest_reuses_too_and_counts_a_class_set_up_for_all_its_tests(project, unmeasured):
    project.environment(with_pytest=False)
    files = {"calc.py": CALC, "test_add.py": CASES, "test_b.py": HALVES, "test_half.py": HALVES, "NOTES.md": ""}
    traced_run(project.commit(files))
    run = traced_run(project.write({"NOTES.md": "More"}))
    assert (run.green, run.reused_tests.ran, run.reused_tests.reused) == (True, 0, 4)
    run = traced_run(project.write({"calc.py": BROKEN}))
    assert (failures(run), run.reused_tests.reused) == ({"Add::test_five"}, 2)


def test_a_check_says_what_it_reused_and_gives_the_digest_of_a_fresh_one(project, depone, unmeasured):
    first = project.calc().check({"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION})
    assert "reusedTests" not in first.json
    later = project.check({"calc.py": FIXED.replace("n / 2", "n * 0.5")})
    counts = later["tests:pass"].provenance.reused_tests
    assert (later.verdict, counts.ran, counts.reused) == ("ready", 2, 1)
    assert counts.trees == (first.assessment.subject.tree,)
    depone("check --no-behaviour", f"2 tests ran, and 1 reused a result from tree {counts.trees[0][:12]}")

    enforced = json.loads(depone("check --no-behaviour --enforce --format json"))
    assert enforced["contentDigest"] == later.assessment.content_digest
    assert not {"reusedTests", "cachedAt"} & {field for item in enforced["evidence"] for field in item["provenance"]}
    (project.root.parent / "later.json").write_text(later.json)
    depone("attest keygen --output ../key")
    depone("attest sign ../later.json --key ../key", "depone check --fresh", status=2)


def test_the_policy_may_allow_reuse_in_a_signed_result(project, depone, unmeasured):
    project.calc(policy("tests: {reuse: true}")).check({"calc.py": FIXED})
    project.write({"calc.py": CALC.replace("n // 2", "n * 0.5")})
    depone("check --no-behaviour --enforce --format json --output ../later.json")
    assert "reusedTests" in (project.root.parent / "later.json").read_text()
    depone("attest keygen --output ../key")
    depone("attest sign ../later.json --key ../key")


def test_a_suite_that_needs_all_its_tests_is_run_whole(project, unmeasured):
    floor = "def pytest_sessionfinish(session):\n    session.exitstatus |= session.testscollected < 2\n"
    project.calc({"conftest.py": floor}).check({"calc.py": FIXED})
    for text in ("n * 0.5", "0.5 * n"):
        result = project.check({"calc.py": CALC.replace("n // 2", text)})
        assert (result["tests:pass"].state, "reusedTests" in result.json) == ("verified", False)


def test_a_slow_suite_tells_of_a_failure_first_and_runs_two_cells_at_once(project, monkeypatch, unmeasured):
    monkeypatch.setattr(likeliest, "SLOW_SECONDS", 0)
    monkeypatch.setattr(fourway, "WORTH_A_SECOND_CORE_SECONDS", 0)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    threads = {}
    edit = {"calc.py": FIXED, "tests/test_calc.py": TESTS.replace("half(4) == 2", "half(5) == 2.5")}
    result = project.calc().check(edit, progress=lambda step: threads.setdefault(step, threading.get_ident()))
    assert result["tests:fail-before"].state == "verified"
    assert threads["Running the old tests on the new code"] != threads["Running the new tests on the old code"]

    def stop_at_the_whole_suite(step):
        steps.append(step)
        if step == "Running the new tests on the new code":
            raise InterruptedError

    steps = []
    with pytest.raises(InterruptedError):
        project.check({"calc.py": FIXED.replace("n / 2", "n / 3")}, progress=stop_at_the_whole_suite)
    assert steps[-2].startswith("Failed twice: tests/test_calc.py::test_half: ")


def test_a_doctest_depends_on_the_functions_that_it_calls_and_not_on_its_whole_file(project, unmeasured):
    project.environment(with_pytest=False)
    source = CALC.replace("b):", 'b):\n    """\n    >>> for _ in "a": add(2, 3)\n    5\n    """')
    source = source.replace("n):", 'n):\n    """\n    >>> for _ in "a": half(4)\n    2\n    """')
    tests = "import doctest, unittest\ndef load_tests(*_): return doctest.DocTestSuite('calc')\n"
    traced_run(project.commit({"calc.py": source, "test_calc.py": tests, "test_half.py": HALVES}))
    run = traced_run(project.write({"calc.py": source.replace("a + b", "a - b")}))
    assert (failures(run), run.reused_tests.reused) == ({"calc.add"}, 2)
