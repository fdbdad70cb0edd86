"""Whether something other than the change explains a failure: the base's own failure, a package, or a service.

A grid without `conditions` comes from an older snapshot. There, any failure on the base is an excuse.
"""

import re
from collections.abc import Sequence

from depone.core.runs import Case, Packages, Problem
from depone.core.text import count, listing
from depone.languages import failures
from depone.languages.python.requirements import is_among
from depone.testrun.rules.cells import Cell, Crossing

INSTALL = "Run `depone check --install`, which installs each side's packages outside the work tree."

_MISSING_MODULE = re.compile(
    r"(?:No module named|Cannot find (?:module|package)|Failed to (?:resolve import|load url)) "
    r"""['"]?(@[\w.-]+/[\w.-]+|\w[\w-]*(?:\.js)?)"""
)
_ABOUT_A_SCHEMA = re.compile(
    r"no such (column|table)|has no column|(column|relation|table|type) .{0,80}(does not|doesn't) exist|Unknown column"
    r"|constraint|already exists|duplicate column|Undefined(Column|Table)|(Operational|Programming|Integrity)Error"
    r"|SQLITE_|SQLSTATE|StatementInvalid|PendingMigration|Can't locate revision",
    re.IGNORECASE,
)
_ERROR_KIND = re.compile(r"[\w.]*(Error|Exception)\b")
# What differs between two runs of one failure: temporary paths, ids, and numbers such as times and lines.
_INCIDENTAL = re.compile(r"(…|/tmp|/var)/\S*|\btmp\w+|\b[0-9a-f-]{8,}\b|\d+(\.\d+)?")


def base_failure(crossing: Crossing, failure: Case) -> Case | None:
    """Return how a test fails on the base, by itself or with its whole file."""
    on_base = crossing.base.outcomes(failure.key)
    if "failed" in on_base:
        return crossing.base.own(failure.key)
    container = crossing.base.get(failure.key)
    failed_with_its_file = not on_base and container is not None and container.outcome == "failed"
    if failed_with_its_file and not crossing.edits.edited(failure.key):
        return container
    return None


def objection(crossing: Crossing, failure: Case, on_base: Case) -> str | None:
    """Return why the base's failure does not excuse the change's, as the end of a sentence, or None if it does."""
    conditions = crossing.grid.conditions
    if conditions is None or _lack_the_same_package(failure, on_base, conditions.old):
        return None
    if refusing_service(crossing.now, failure) and refusing_service(crossing.base, on_base):
        return None
    unfit = unfit_for_the_base(crossing, on_base)
    if unfit:
        return unfit
    if _has_one_reason(crossing.now, failure, on_base):
        return None
    return f"for another reason ({on_base.message or 'it gave no message'})"


def unfit_for_the_base(crossing: Crossing, on_base: Case) -> str | None:
    """Return how the change's environment may have made the base fail, as the end of a sentence."""
    conditions = crossing.grid.conditions
    if conditions is None:
        return None
    if conditions.old.unmet:
        return f"with packages that are not its own ({conditions.old.unmet[0]})"
    if not conditions.migrations or failures.lacks_a_package(on_base):
        return None
    migration = conditions.migrations[0]
    if conditions.databases:
        return f"with the ignored {listing(conditions.databases)}, which {migration} may have altered"
    if _ABOUT_A_SCHEMA.search(on_base.message):
        return f"on a database that {migration} may have altered"
    return None


def refusing_service(cell: Cell, failure: Case) -> str | None:
    """Return the service that refused a test's connection in a cell."""
    return cell.refusals.get(failure.key)


def outside_cause(crossing: Crossing, failure: Case) -> str | None:
    """Return the service or the declared package for want of which a test fails in the change's own run.

    A service that served the same test on the base is up, so the change has lost the way to it.
    """
    conditions = crossing.grid.conditions
    if conditions is None:
        return None
    service = refusing_service(crossing.now, failure)
    if service and "passed" not in crossing.base.outcomes(failure.key):
        return service
    return _declared_but_missing(failure, conditions.new.missing)


def outage(crossing: Crossing) -> Problem | None:
    """Return the problem of a run in which tests failed because a service is down."""
    refused = [case for case in crossing.main if refusing_service(crossing.now, case) and outside_cause(crossing, case)]
    if not refused:
        return None
    services = listing(crossing.now.refusals[case.key] for case in refused)
    ids = [case.id for case in refused if case.name]
    detail = f"{services} refused the connection, so the tests could not start."
    if ids:
        detail = f"{services} refused the connection, so {count(len(ids), 'test')} could not run: {listing(ids, 3)}."
    conditions = crossing.grid.conditions
    return service_is_down(services, detail, is_sandboxed=bool(conditions and conditions.is_sandboxed))


def service_is_down(services: str, detail: str, *, is_sandboxed: bool) -> Problem:
    remedy = f"Start {services}, or correct its address, and check again."
    if is_sandboxed:
        remedy = f"The sandbox cannot reach {services}. Let the test command start it, or check without the sandbox."
    return Problem(kind="unavailable", detail=detail, remedy=remedy)


def _missing_module(failure: Case) -> str | None:
    found = _MISSING_MODULE.search(failure.message)
    return found[1] if found else None


def _declared_but_missing(failure: Case, missing: Sequence[str]) -> str | None:
    module = _missing_module(failure)
    for name in missing:
        if module and (module == name or is_among(module, {name})):
            return name
    return None


def _lack_the_same_package(failure: Case, on_base: Case, old: Packages) -> bool:
    module = _missing_module(failure)
    if module is None or module != _missing_module(on_base):
        return False
    # A package that the change drops is missing because of the change.
    return _declared_but_missing(on_base, old.unmet_missing) is None


def _has_one_reason(now: Cell, failure: Case, on_base: Case) -> bool:
    """Return whether two failures have one cause and one message, but for what varies from run to run."""
    if failure.cause != on_base.cause and _kind_of(failure) != _kind_of(on_base):
        return False
    repeats = [case for run in now.runs for case in run.cases if case.key == failure.key]
    if any(_words_of(case) != _words_of(failure) for case in repeats):
        # It says something else each time, so only the kind of error can be compared.
        return _kind_of(failure) == _kind_of(on_base)
    return _words_of(failure) == _words_of(on_base) or _is_cut_from(failure, on_base) or _is_cut_from(on_base, failure)


def _kind_of(failure: Case) -> str:
    kind = _ERROR_KIND.match(failure.message)
    return kind[0] if kind else str(failure.cause)


def _words_of(failure: Case) -> list[str]:
    # What follows these is pytest's account of the expression, or a stack, and names the code and not the fault.
    gist = re.split(r" \+ +where | at \S+ \(| Require stack:", failure.message)[0]
    return _INCIDENTAL.sub("#", gist).removesuffix(" …").split()


def _is_cut_from(short: Case, long: Case) -> bool:
    """Return whether one message is the start of another. Long ones are cut, and not always at the same word."""
    if not short.message.endswith("…"):
        return False
    start = _words_of(short)
    return _words_of(long)[: len(start)] == start
