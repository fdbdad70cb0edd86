"""Builds changes and the grids of their four-way runs in memory, for the rules that judge them."""

from depone.core.change import Change
from depone.core.evidence import Subject
from depone.core.rule import EvidenceFactory
from depone.core.runs import Case, Conditions, Grid, Packages, Problem, Run
from depone.languages.edits import Edits
from depone.languages.roles import role_of
from depone.testrun.collect.change import describe
from depone.testrun.rules.cells import Crossing

FACTORY = EvidenceFactory(Subject(type="change", repo="shop", tree="7" * 40), "2027-01-01T00:00:00Z", None)
FILE = "tests/test_rates.py"
KEY = (FILE, "test_price")
ID = f"{FILE}::test_price"
CHECK = "assert price(1) == 3"
TIMEOUT = Problem(kind="timeout", detail="The tests ran out of time.", remedy="Give them more time.")


def changed(path, old, new, old_path=None, **fields):
    """A changed file. None for a text says that the file is added or deleted."""
    status = "renamed" if old_path else "modified"
    if old is None:
        status = "added"
    if new is None:
        status = "deleted"
    blobs = [None if text is None else (text.encode(), len(text)) for text in (old, new)]
    return describe(path, old_path, status, "text", *blobs, role_of).model_copy(update=fields)


def function(name, body=CHECK):
    return f"def {name}():\n    " + body.replace("\n", "\n    ") + "\n\n\n"


def module(body=CHECK, head="from rates import price"):
    """A Python test file with the one test `test_price`."""
    return f"{head}\n\n\n{function('test_price', body)}"


def edited(new, old=CHECK):
    """The test file, with another body for `test_price`."""
    return changed(FILE, module(old), module(new))


def edits_of(*files):
    return Edits(Change(files=files))


SOURCE = changed("rates.py", "def price(g):\n    return 3\n", "def price(g):\n    return 4\n")
SETTINGS = changed("pytest.ini", "[pytest]\n", "[pytest]\naddopts = -k cheap\n")
DATA = changed("tests/data/prices.json", "[3]\n", "[4]\n")
TEST_DELETED = changed(FILE, module(), "from rates import price\n")


def result(outcome, name="test_price", file=FILE):
    return Case(file=file, name=name, outcome=outcome)


def passed(name="test_price", file=FILE):
    return result("passed", name, file)


def skipped(name="test_price", file=FILE):
    return result("skipped", name, file)


def failed(name="test_price", file=FILE, *, cause="assertion", message="assert 4 == 3"):
    return Case(file=file, name=name, outcome="failed", cause=cause, message=message)


def raised(message="ValueError: too light", name="test_price", file=FILE):
    return failed(name, file, cause="exception", message=message)


def unloadable(file=FILE, message="ImportError: cannot import name 'price'"):
    return failed("", file, cause="load", message=message)


def run(*cases, **fields):
    is_green = not any(case.outcome == "failed" for case in cases)
    return Run(**{"tree": "new", "cases": cases, "green": is_green, **fields})


def conditions(old=None, new=None, **fields):
    """What the two sides ran with. `old` and `new` are the fields of their packages."""
    return Conditions(old=Packages(**old or {}), new=Packages(**new or {}), **fields)


def crossing(*files, now=(), before=(), old_tests=(), base=(), control=(), **fields):
    """One suite's grid for a change of `files`. A cell is a case, a list of cases, a run, or a list of runs."""
    grid = Grid(
        **{"root": "", "runner": "pytest", "command": "pytest", "conditions": conditions(), **fields},
        new_new=_runs(now),
        old_new=_runs(before),
        new_old=_runs(old_tests),
        old_old=_runs(base),
        control=_runs(control),
    )
    return Crossing(grid, edits_of(*files))


def _runs(cell):
    if isinstance(cell, Case | Run):
        cell = [cell]
    if cell and isinstance(cell[0], Case):
        return (run(*cell),)
    return tuple(cell)
