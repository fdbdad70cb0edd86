"""`tests:reach`: what did not run, and so says nothing about the change."""

from collections.abc import Sequence

from depone.core.evidence import Evidence, Finding
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.runs import Grid, Run
from depone.core.text import count, listing
from depone.testrun.models import Account, IdleFile, StepsLeftOut, Unreached, Withheld
from depone.testrun.rules import idle_tests
from depone.testrun.rules.cells import Crossing

ID = "tests:reach"

UNREACHED = Rule(
    "tests.unreached",
    "medium",
    "default",
    "Code changed in a package or language that no test reached. If it has test files, evidence is missing.",
    "Make its tests run, or add some. Tests of other packages do not vouch for it.",
)
FILE_NOT_RUN = Rule(
    "tests.file_not_run",
    "medium",
    "default",
    "A test file that the change edits, or that seems to test a changed file, gave no result in any suite.",
    "Run these tests yourself, or make the project's test command include them.",
)
VARIABLE_WITHHELD = Rule(
    "tests.variable_withheld",
    "medium",
    "default",
    "A test seems to have been skipped, or to fail, for a variable that you have set and Depone withheld.",
    "List the variable under tests.passEnv in .agentic-sdlc.yml, or in DEPONE_PASS_ENV for one check.",
)
STEP_NOT_RUN = Rule(
    "tests.step_not_run",
    "medium",
    "default",
    "A part of the project's own test command did not run, since it starts a container or its program is missing.",
    "Run the command yourself, or install what it lacks.",
)
RULES = (UNREACHED, FILE_NOT_RUN, VARIABLE_WITHHELD, STEP_NOT_RUN)
_MOST_NAMED = 5


def telling(crossings: Sequence[Crossing], account: Account) -> list[Crossing]:
    """Return the runs from which `tests:pass` is judged, without the results that say nothing about the change.

    A test that failed for a withheld variable counts as skipped. An extension needs no tests in its own language.
    """
    excused = {test for withheld in account.withheld for test in withheld.failed}
    kept = []
    for crossing in crossings:
        grid = crossing.grid
        if grid.root in account.extensions and not crossing.main and not crossing.now.problem:
            continue
        if any(case.id in excused for case in crossing.main):
            crossing = Crossing(_as_skipped(grid, excused), crossing.edits)
        kept.append(crossing)
    return kept


def _as_skipped(grid: Grid, ids: set[str]) -> Grid:
    runs: list[Run] = []
    for run in grid.new_new:
        cases = []
        for case in run.cases:
            if case.id in ids:
                case = case.model_copy(update={"outcome": "skipped", "cause": None, "message": ""})
            cases.append(case)
        is_green = not any(case.outcome == "failed" for case in cases)
        runs.append(run.model_copy(update={"cases": tuple(cases), "green": is_green}))
    return grid.model_copy(update={"new_new": tuple(runs)})


def completed(passing: Evidence, account: Account) -> Evidence:
    """Return `tests:pass` with its toolchains, and with what the withheld variables mean for it."""
    provenance = passing.provenance.model_copy(update={"toolchain": "; ".join(account.toolchains) or None})
    item = passing.model_copy(update={"provenance": provenance})
    if account.passed_by_user:
        note = f"DEPONE_PASS_ENV, and not the policy, let the tests see {listing(account.passed_by_user)}."
        item = item.model_copy(update={"limitations": (note, *item.limitations)})

    lacking = [withheld for withheld in account.withheld if withheld.failed]
    if not lacking or item.state == "failed":
        return item
    variables = listing(withheld.variable for withheld in lacking)
    tests = listing((test for withheld in lacking for test in withheld.failed), _MOST_NAMED)
    return item.model_copy(
        update={
            "state": "unverified",
            "required": True,
            "completeness": "partial",
            "reason": f"These fail without {variables}, which Depone withheld: {tests}.",
            "recommended_next_actions": (_how_to_pass(account.withheld),),
        }
    )


def judge(factory: EvidenceFactory, account: Account, earlier: Sequence[Finding]) -> Judgement:
    """Return the findings about what did not run. There is evidence only where some is missing.

    A file that one of the `earlier` findings names as not run is not named again.
    """
    named = {finding.path for finding in earlier if finding.rule == idle_tests.NOT_RUN.id}
    findings = [_of_package(package) for package in account.unreached]
    findings += [_of_file(file) for file in account.idle_files if file.path not in named]
    findings += [_of_variable(withheld, account.withheld) for withheld in account.withheld]
    findings += [_of_steps(steps) for steps in account.steps_left_out]

    with_tests = [package for package in account.unreached if package.test_files]
    if not with_tests:
        return Judgement([], findings)
    reason = f"The tests of this changed code did not run: {listing(map(_title, with_tests))}."
    actions = [_remedy(package) for package in with_tests]
    item = factory.evidence(ID, "unverified", reason, source="local_run", completeness="omitted", actions=actions)
    return Judgement([item], findings)


def _title(package: Unreached) -> str:
    if not package.root:
        return f"the {package.language} code"
    return f"the {package.language} package {package.root}"


def _remedy(package: Unreached) -> str:
    return f"For {_title(package)}: {package.remedy}"


def _of_package(package: Unreached) -> Finding:
    message = f"No test reached {_title(package)}, where the change edits {listing(package.changed, _MOST_NAMED)}."
    if package.test_files:
        files = count(package.test_file_count, "test file")
        message += f" Its tests did not run ({files}, such as {package.test_files[0]})."
    finding = UNREACHED.finding(f"{message} {package.why}", package.changed[0])
    return finding.model_copy(update={"remedy": _remedy(package)})


def _of_file(file: IdleFile) -> Finding:
    if file.subject:
        message = f"This file seems to hold the tests of {file.subject}, and gave no result in any suite."
    else:
        message = "The change edits this test file, and it gave no result in any suite."
    return FILE_NOT_RUN.finding(message, file.path)


def _of_steps(steps: StepsLeftOut) -> Finding:
    message = f"{steps.root}: {steps.why}" if steps.root else steps.why
    return STEP_NOT_RUN.finding(message).model_copy(update={"remedy": steps.remedy})


def _of_variable(withheld: Withheld, all_withheld: Sequence[Withheld]) -> Finding:
    sentences = [f"You have set {withheld.variable}, and Depone withheld it, since it is named like a secret."]
    if withheld.failed:
        sentences.append(f"Fails without it: {listing(withheld.failed)}.")
    if withheld.skipped:
        sentences.append(f"Skipped without it: {listing(withheld.skipped)}.")
    if withheld.cut_short:
        sentences.append(f"Without it, tests end early or are left out in {listing(withheld.cut_short)}.")
    tests = (*withheld.failed, *withheld.skipped)
    finding = VARIABLE_WITHHELD.finding(" ".join(sentences), withheld.path, confidence="medium", tests=tests)
    return finding.model_copy(update={"remedy": _how_to_pass(all_withheld)})


def _how_to_pass(withheld: Sequence[Withheld]) -> str:
    """Return one remedy for all the variables, so that a single new check is enough."""
    permitted = [one.variable for one in withheld if one.may_be_passed]
    forbidden = [one.variable for one in withheld if not one.may_be_passed]
    sentences = []
    if permitted:
        sentences.append(
            f"If the tests may see {listing(permitted)}, run `DEPONE_PASS_ENV={','.join(permitted)} depone check`. "
            "To make that last, set tests.passEnv in .agentic-sdlc.yml, which counts once it is merged."
        )
    if forbidden:
        sentences.append(
            f"Your organisation's tests.passEnv does not list {listing(forbidden)}, so run those tests yourself."
        )
    return " ".join(sentences)
