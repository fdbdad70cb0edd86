"""When the base's own failure, a package or a service explains a failure."""

import pytest

from depone.core.runs import Refusal
from depone.testrun.rules import excuses
from four_way import ID, conditions, crossing, edited, failed, passed, raised, run, unloadable

NO_YAML = raised("ModuleNotFoundError: No module named 'yaml'")
NO_COLUMN = raised("OperationalError: no such column: name")
UNMET = {"unmet": ["yaml 6 is installed", "toml is missing"]}
MIGRATIONS = ["migrations/002.sql", "migrations/003.sql"]
NOT_ITS_OWN = "with packages that are not its own (yaml 6 is installed)"


def objection(failure, on_base, **fields):
    return excuses.objection(crossing(**{"now": failure, "base": on_base, **fields}), failure, on_base)


def refused(*cases):
    return run(*cases, refusals=[Refusal(file=case.file, name=case.name, service="Redis") for case in cases])


@pytest.mark.parametrize(
    ("files", "base", "expected"),
    [
        ([], failed(), failed()),
        ([], passed(), None),
        ([], (), None),
        ([], unloadable(), unloadable()),
        ([], [unloadable(), passed()], None),
        ([], passed(""), None),
        ([edited("assert 0")], unloadable(), None),
        ([edited("assert 0")], failed(), failed()),
    ],
)
def test_an_unedited_test_also_fails_on_the_base_with_its_whole_file(files, base, expected):
    assert excuses.base_failure(crossing(*files, base=base), failed()) == expected


@pytest.mark.parametrize(
    ("failure", "on_base"),
    [
        (raised("OSError: took 1.5 s at line 12"), raised("OSError: took 20 s at line 9")),
        (raised("OSError: /tmp/a/b deadbeefcafe tmpab_c"), raised("OSError: /var/c 0badf00d-aa tmpxy")),
        (failed(message="assert 4 == 3 + where 4 = price(1)"), failed(message="assert 4 == 3 + where 4 = cost(1)")),
        (raised("Error: closed at price (a.js)"), raised("Error: closed at cost (b.js)")),
        (raised("OSError: the disk is …"), raised("OSError: the disk is full")),
        (raised("OSError: the disk is full"), raised("OSError: the disk …")),
        (raised("OSError: closed"), failed(cause="setup", message="OSError: closed")),
    ],
)
def test_two_failures_are_one_if_they_differ_only_in_what_varies(failure, on_base):
    assert objection(failure, on_base) is None


@pytest.mark.parametrize(
    ("failure", "on_base"),
    [
        (raised("OSError: closed"), raised("OSError: full")),
        (raised("OSError: closed"), raised("KeyError: closed")),
        (raised("OSError: closed twice"), raised("OSError: closed")),
        (raised("OSError: the disk is …"), raised("OSError: the pipe is closed")),
        (raised("OSError: cannot open …/a.db for writing"), raised("OSError: cannot open …/a.db")),
        (raised("ValueError: too light to …"), raised("ValueError: too light")),
        (raised("closed"), failed(message="closed")),
        (NO_YAML, raised("ModuleNotFoundError: No module named 'toml'")),
    ],
)
def test_a_failure_of_another_kind_on_the_base_is_no_excuse(failure, on_base):
    assert objection(failure, on_base) == f"for another reason ({on_base.message})"
    assert objection(failure, on_base, conditions=None) is None


def test_a_silent_failure_on_the_base_is_said_to_be_so():
    assert objection(raised(), raised("")) == "for another reason (it gave no message)"


def test_only_the_kind_of_error_is_compared_where_a_tests_own_message_varies():
    first = raised("OSError: red")
    varying = [run(first), run(raised("OSError: green"))]
    assert objection(first, raised("OSError: blue"), now=varying) is None
    assert objection(first, raised("KeyError: red"), now=varying) is not None
    assert objection(first, raised("OSError: blue"), now=[first, raised("OSError: green", "test_other")]) is not None


@pytest.mark.parametrize(
    ("failure", "ran_with", "expected"),
    [
        (failed(), conditions(UNMET), NOT_ITS_OWN),
        (NO_YAML, conditions(UNMET), None),
        (NO_YAML, conditions({**UNMET, "unmet_missing": ["yaml"]}), NOT_ITS_OWN),
        (NO_COLUMN, conditions(), None),
        (failed(), conditions(databases=["app.db"]), None),
        (failed(), conditions(migrations=MIGRATIONS), None),
        (NO_COLUMN, conditions(migrations=MIGRATIONS), "on a database that migrations/002.sql may have altered"),
        (
            failed(),
            conditions(migrations=MIGRATIONS, databases=["app.db"]),
            "with the ignored app.db, which migrations/002.sql may have altered",
        ),
    ],
)
def test_the_same_failure_is_no_excuse_if_the_change_may_have_caused_it_on_the_base(failure, ran_with, expected):
    assert objection(failure, failure, conditions=ran_with) == expected


@pytest.mark.parametrize("ran_with", [None, conditions(migrations=MIGRATIONS, databases=["app.db"])])
def test_no_migration_is_blamed_for_a_missing_package(ran_with):
    assert excuses.unfit_for_the_base(crossing(conditions=ran_with), NO_YAML) is None


def test_a_service_excuses_a_failure_only_if_it_refused_both_sides():
    one, other = raised("OSError: one"), raised("KeyError: other")
    assert objection(one, other, now=refused(one), base=refused(other)) is None
    assert objection(one, other, now=refused(one)) is not None
    assert objection(one, other, base=refused(other)) is not None


@pytest.mark.parametrize(
    ("message", "missing", "expected"),
    [
        (NO_YAML.message, ["toml", "yaml"], "yaml"),
        (NO_YAML.message, ["pyyaml"], "pyyaml"),
        (NO_YAML.message, ["toml"], None),
        ("Cannot find module '@shop/rates/air'", ["@shop/rates"], "@shop/rates"),
        ("Cannot find module './yaml'", ["yaml"], None),
        ("KeyError: yaml", ["yaml"], None),
    ],
)
def test_a_missing_package_is_an_outside_cause_only_if_the_project_declares_it(message, missing, expected):
    assert excuses.outside_cause(crossing(conditions=conditions(new={"missing": missing})), raised(message)) == expected


@pytest.mark.parametrize("fields", [{"base": passed()}, {"conditions": None}])
def test_a_service_that_served_the_base_is_not_down(fields):
    assert excuses.outage(crossing(now=refused(raised()), **fields)) is None


@pytest.mark.parametrize(
    ("case", "is_sandboxed", "ending", "remedy"),
    [
        (raised(), False, f"1 test could not run: {ID}.", "Start Redis"),
        (unloadable(), False, "the tests could not start.", "Start Redis"),
        (unloadable(), True, "the tests could not start.", "The sandbox cannot reach Redis"),
    ],
)
def test_an_outage_names_the_service_and_the_tests(case, is_sandboxed, ending, remedy):
    problem = excuses.outage(crossing(now=refused(case), conditions=conditions(is_sandboxed=is_sandboxed)))
    assert (problem.kind, problem.detail) == ("unavailable", f"Redis refused the connection, so {ending}")
    assert problem.remedy.startswith(remedy)
