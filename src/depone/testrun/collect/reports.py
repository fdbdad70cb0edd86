"""Turns the reports of a suite's runner into one Run, which is the same on every machine and holds no secret."""

import re
from collections.abc import Sequence

from depone.core.credentials import redact
from depone.core.runs import BY_STATUS, EXIT_STATUS, Case, Key, Problem, Refusal, Run
from depone.languages import services
from depone.languages.job import Job, Report, last_words, without_colours
from depone.testrun.rules import by_status
from depone.testrun.rules.excuses import service_is_down

_WORST_FIRST = ("failed", "rewritten", "xfailed", "skipped", "passed")
_NO_TESTS = 5  # pytest's and unittest's exit status when nothing ran.
_MESSAGE_LENGTH = 240


def run_of(tree: str, job: Job, reports: Sequence[Report], secrets: set[str], *, main: bool) -> Run:
    """Merge the reports of a job's calls. `main` says that this is the first run of the new tests on the new code."""
    whole = job.selection is None
    problem = _first_problem(reports)
    worst: dict[Key, Case] = {}
    refusals = []
    for report in reports:
        cases = list(report.cases)
        if main and report.finished.code is None:
            # Whichever test was running has not failed; time ran out.
            cases = [case for case in cases if case.cause != "crash"]
        if whole and problem is None:
            cases += _unexplained_exit(report)
        refusals += _refusals(cases, report, secrets)
        for case in cases:
            known = worst.get(case.key)
            if known is None or _WORST_FIRST.index(case.outcome) < _WORST_FIRST.index(known.outcome):
                worst[case.key] = case
    if problem is not None:
        problem = _outage(problem, reports, job) or problem
        problem = problem.model_copy(update={"detail": clean(problem.detail, job, secrets)})
    return Run(
        tree=tree,
        green=all(report.finished.code == 0 for report in reports),
        cases=tuple(_tidied(worst[key], job, secrets) for key in sorted(worst)),
        whole=whole,
        problem=problem,
        refusals=tuple(refusals),
        tells_of_tests=BY_STATUS in worst and any(by_status.tells_of_tests(_end_of(report)) for report in reports),
    )


def _refusals(cases: Sequence[Case], report: Report, secrets: set[str]) -> list[Refusal]:
    """Return the failures that a service caused. They are read from whole messages, before those are cut short."""
    found = []
    has_tests = any(case.name for case in cases)
    for case in cases:
        if case.outcome != "failed":
            continue
        service = services.refusing(without_colours(case.message), report.finished.output)
        if service is None and not has_tests and case.file in ("", EXIT_STATUS):
            service = services.refusing(_end_of(report))
        if service:
            found.append(Refusal(file=case.file, name=public_name(case.name, secrets), service=service))
    return found


def _outage(problem: Problem, reports: Sequence[Report], job: Job) -> Problem | None:
    """Return the problem of a service that is down, if that is why a runner ended before its first test."""
    if problem.kind not in ("crash", "no_report") or any(report.cases for report in reports):
        return None
    for report in reports:
        service = services.refusing(_end_of(report))
        if service:
            detail = f"{service} refused the connection, so the tests could not start."
            return service_is_down(service, detail, is_sandboxed=job.box is not None)
    return None


def _end_of(report: Report) -> str:
    return without_colours(report.finished.output[-4000:])


def clean(text: str, job: Job, secrets: set[str]) -> str:
    """Return one short line that is the same on every run, and holds no secret."""
    text = without_colours(text[:4000])
    text = text.replace(f"{job.copy}/", "")
    text = text.replace(str(job.build_cache.parent), "…")
    text = redact(text, secrets)
    text = re.sub(r" in \d+\.\d+s\b", "", text)
    text = re.sub(r"\b0x[0-9a-f]{6,}\b", "0x…", text)
    line = " ".join(text.split())
    if len(line) <= _MESSAGE_LENGTH:
        return line
    whole_words = line[:_MESSAGE_LENGTH].rpartition(" ")[0]
    return f"{whole_words} …"


def _unexplained_exit(report: Report) -> list[Case]:
    """Return a failure for a runner that failed although no test did, as at a coverage floor."""
    code = report.finished.code
    if code == 0 or any(case.outcome == "failed" for case in report.cases):
        return []
    if code == _NO_TESTS and not report.cases and not report.is_of_whole_command:
        return []
    message = f"exit status {code}: {last_words(report.finished.output)}"
    return [Case(file=EXIT_STATUS, name="", outcome="failed", cause="crash", message=message)]


def _tidied(case: Case, job: Job, secrets: set[str]) -> Case:
    """Return the case with a clean message if it failed, and with none if it did not."""
    name = public_name(case.name, secrets)
    if case.outcome in ("failed", "rewritten"):
        return case.model_copy(update={"name": name, "message": clean(case.message, job, secrets)})
    return case.model_copy(update={"name": name, "message": "", "cause": None})


def public_name(name: str, secrets: set[str]) -> str:
    """Return a test's name without secrets. Its parameters are part of it."""
    if not secrets:
        return name
    return redact(name, secrets)


def _first_problem(reports: Sequence[Report]) -> Problem | None:
    for report in reports:
        problem = _problem(report)
        if problem is not None:
            return problem
    return None


def _problem(report: Report) -> Problem | None:
    """Return why a report cannot be taken as whole, or None if it can."""
    crashed = [case for case in report.cases if case.cause == "crash"]
    when = ""
    if crashed:
        when = f" while running {crashed[0].id}"
    if report.finished.code is None:
        remedy = "Look for a hang. If the suite is only slow, raise tests.timeoutSeconds in .agentic-sdlc.yml."
        return Problem(kind="timeout", detail=f"The tests timed out{when}.", remedy=remedy)
    if report.problem or report.complete:
        return report.problem
    detail = f"The runner ended early{when}, with exit status {report.finished.code} and no whole report: "
    remedy = "Run the test command yourself, and look for a crash or an early exit."
    return Problem(kind="crash", detail=detail + last_words(report.finished.output), remedy=remedy)
