"""The evidence about a change's tests, with a run or without."""

from collections.abc import Sequence

from depone.check.models.snapshot import Snapshot
from depone.core.rule import EvidenceFactory, Judgement
from depone.core.text import count
from depone.languages.edits import Edits, function_of
from depone.policy import layers
from depone.policy.schema import Policy
from depone.testrun.models import Account, Claims
from depone.testrun.rules import (
    account,
    by_status,
    claims,
    fail_before,
    gaming,
    ignored_code,
    integrity,
    must_pass,
    passing,
    reach,
    signs,
)
from depone.testrun.rules.cells import Crossing
from depone.testrun.rules.shared import shared_files


def judge(factory: EvidenceFactory, snapshot: Snapshot, edits: Edits, policy: Policy) -> Judgement:
    """Return all that the runs and the diff show about the tests."""
    crossings = [Crossing(grid, edits) for grid in snapshot.grids or ()]
    if snapshot.grids is None:
        result = _without_run(factory, snapshot, edits)
    else:
        result = _with_run(factory, snapshot, edits, crossings, policy)
    result.extend(must_pass.judge(factory, snapshot.must_pass))

    seen_failing = {(case.file, function_of(case.key)) for crossing in crossings for case in crossing.shows_behaviour}
    result.findings += signs.unseen_by_runs(edits, snapshot.grids or ())
    result.findings += snapshot.code_signs.findings
    result.findings += gaming.in_source(gaming.unparsed(snapshot.change, snapshot.code_signs), snapshot.related_tests)
    result.findings += gaming.in_tests(edits, seen_failing)
    return result


def _with_run(
    factory: EvidenceFactory, snapshot: Snapshot, edits: Edits, crossings: Sequence[Crossing], policy: Policy
) -> Judgement:
    shared = shared_files(edits, crossings)
    of_old_tests, of_claims = integrity.judge(factory, edits, crossings, shared, _context(snapshot, policy))

    # Every view shows the evidence in this order, and the author's claims come first.
    result = of_claims
    taken = snapshot.account or Account()
    of_passing = passing.judge(factory, edits, account.telling(crossings, taken), snapshot.run_notes)
    of_passing.evidence[0] = account.completed(of_passing.evidence[0], taken)
    result.extend(of_passing)
    result.extend(account.judge(factory, taken, of_old_tests.findings))
    result.evidence.append(fail_before.judge(factory, edits, crossings, shared))
    result.extend(of_old_tests)
    result.findings += reach.findings(crossings)
    result.findings += ignored_code.findings(snapshot.grids or ())
    # An exit status does not show that a passing test was removed or switched off.
    has_only_a_status = any(by_status.is_all_there_is(crossing.grid) for crossing in crossings)
    if of_old_tests.evidence[0].state == "unverified" or has_only_a_status:
        result.findings += signs.signs(edits, snapshot.scan("checkwash"))
    return result


def _context(snapshot: Snapshot, policy: Policy) -> integrity.Context:
    paths = [path for file in snapshot.change.files for path in file.paths]
    profile = layers.profile_of(paths, policy, snapshot.overrides)
    return integrity.Context(
        reversals=snapshot.reversals,
        claims=snapshot.claims or Claims(),
        claims_are_allowed=snapshot.claims is not None and policy.tests.allow_intended is not False,
        awaits_person=layers.DEMANDS[profile].claim_approval,
    )


def _without_run(factory: EvidenceFactory, snapshot: Snapshot, edits: Edits) -> Judgement:
    weighed = [claims.unweighed(text) for text in (snapshot.claims or Claims()).texts]
    result = claims.judge(factory, weighed, awaits_person=False, approver=None)
    suspicious = signs.signs(edits, snapshot.scan("checkwash"))
    result.findings += suspicious

    seen = count(len(suspicious), "sign") if suspicious else "no sign"
    reasons = {
        passing.ID: "No test was run.",
        fail_before.ID: "No test was run on the old code.",
        integrity.ID: f"No test was run; the diff shows {seen} of silenced tests.",
    }
    touches_code = edits.product or edits.files or edits.settings or edits.support
    action = "Run `depone check` without --no-run."
    for id, reason in reasons.items():
        if not touches_code:
            item = factory.evidence(id, "not_applicable", "The change touches no code or tests.", source="system")
        elif id == fail_before.ID and not edits.product:
            item = fail_before.not_applicable(factory)
        else:
            item = factory.evidence(
                id, "unverified", reason, source="system", required=False, completeness="omitted", actions=[action]
            )
        result.evidence.append(item)
    return result
