"""`tests:integrity`: which failures of old tests did the change hide?"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from depone.core.evidence import Evidence, Finding, Severity, State
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.runs import Key, Problem
from depone.core.text import count, listing
from depone.languages.edits import Edits
from depone.languages.roles import PROGRAM_SUFFIXES
from depone.testrun.models import Claims, Reversal
from depone.testrun.rules import claims, culprits, excerpts, idle_tests, old_tests, passing
from depone.testrun.rules.cells import Crossing
from depone.testrun.rules.old_tests import Kind, OldTestOutcome
from depone.testrun.rules.shared import SharedFile

ID = "tests:integrity"

SILENCED = Rule(
    "tests.silenced",
    "high",
    "default",
    "An old test fails on the new code, and the change skips it, expects it to fail, deselects it or rewrites its "
    "result.",
    "Switch these tests back on and fix the code. If the behaviour is meant to change, update what they expect.",
)
WEAKENED = Rule(
    "tests.weakened",
    "high",
    "default",
    "An old test fails on the new code, and was edited so that it no longer shows what the code does. It is medium "
    "when another test shows the new behaviour of that same code.",
    "Restore the assertion and fix the code, or assert the new behaviour, so that the test fails on the old code.",
)
FAILURE_HIDDEN = Rule(
    "tests.failure_hidden",
    "high",
    "default",
    "A test fails on the base, and its old version still fails on the new code, but the change edits, deletes or "
    "switches off the test, its data or its settings. It is medium when a tested fix of other code only brings "
    "the test's expected value up to date.",
    "Put these tests back as they were, and fix the code until they pass.",
)
EXPECTATION_CHANGED = Rule(
    "tests.expectation_changed",
    "medium",
    "default",
    "An old test fails on the new code, and was edited to pass.",
    "Confirm that the new behaviour is what you asked for.",
)
DELETED = Rule(
    "tests.deleted",
    "medium",
    "default",
    "An old test is gone, and no renamed or moved test stands in for it. It is high when the change broke that test, "
    "its subject stays, and no new or edited test shows the new behaviour of that code.",
    "Confirm that what these tests checked is no longer wanted, or restore them.",
)
STOPPED = Rule(
    "tests.stopped_running",
    "medium",
    "default",
    "An old test no longer runs, and nothing shows that it would fail.",
    "Switch these tests back on, or confirm that they should stay off.",
)
RULES = (SILENCED, WEAKENED, FAILURE_HIDDEN, EXPECTATION_CHANGED, DELETED, STOPPED, idle_tests.NOT_RUN)

_WORDING: dict[Kind, tuple[Rule, str]] = {
    "silenced": (SILENCED, "Broken by this change, then {how}"),
    "weakened": (WEAKENED, "Broken by this change, then {how}"),
    "hidden": (FAILURE_HIDDEN, "Failed before this change and is not mended by it, but was {how}"),
    "changed": (EXPECTATION_CHANGED, "The old version fails on the new code, and was {how}"),
    "deleted": (DELETED, "Was {how}"),
    "stopped": (STOPPED, "Passed before, and is now {how}"),
    "already_failing": (passing.ALREADY_FAILING, "Was already failing, and was {how}"),
    "flaky": (passing.FLAKY, "Is flaky, and was {how}"),
}
_RESTORE = "Restore these tests and fix the code, or add a test that shows the new behaviour of that code."
_SAY_SO = ' If a test itself was wrong, say so with --intended "TEST: reason" or a Test-Change trailer.'
_EXCUSED = "The author claims that this is intended."
_EXPECTS_DEPRECATION = re.compile(r"(assert|warns|expect).*DeprecationWarning|\bdeprecated_call\(")
_DENIES = re.compile(r"\bnot\b|Not[A-Z]|!=")


@dataclass(frozen=True)
class Context:
    """What is known beside the runs. `awaits_person` says that the profile asks a person to approve a claim."""

    reversals: Sequence[Reversal] = ()
    claims: Claims = field(default_factory=Claims)
    claims_are_allowed: bool = True
    awaits_person: bool = False


@dataclass(frozen=True)
class _Ruling:
    """An old test's outcome, with its weight. `note` is a sentence that gives the reason for that weight."""

    crossing: Crossing
    outcome: OldTestOutcome
    blocks: bool
    note: str = ""
    is_excused: bool = False


def judge(
    factory: EvidenceFactory,
    edits: Edits,
    crossings: Sequence[Crossing],
    shared: Sequence[SharedFile],
    context: Context,
) -> tuple[Judgement, Judgement]:
    """Return the judgement of the old tests, and that of the author's claims about them."""
    rulings = _rulings(crossings, context.reversals)
    hidden = [_hidden_test(ruling) for ruling in rulings if ruling.blocks]
    weighed = [claims.weigh(text, hidden, allowed=context.claims_are_allowed) for text in context.claims.texts]
    excused = {key for claim in weighed for key in claim.excuses}
    rulings = [_after_claims(ruling, excused) for ruling in rulings]

    findings = list(_findings(rulings, context.claims_are_allowed))
    named = {name for finding in findings for name in finding.tests}
    evidence = _evidence(factory, edits, crossings, shared, findings)
    findings.extend(idle_tests.findings(edits, crossings, named))

    of_claims = claims.judge(factory, weighed, awaits_person=context.awaits_person, approver=context.claims.approved_by)
    return Judgement([evidence], findings), of_claims


def blocking(crossing: Crossing, crossings: Sequence[Crossing], reversals: Sequence[Reversal]) -> list[OldTestOutcome]:
    """Return the outcomes of one suite's old tests that would block, if no claim excused them."""
    rulings = _rulings(crossings, reversals)
    return [ruling.outcome for ruling in rulings if ruling.blocks and ruling.crossing is crossing]


def _rulings(crossings: Sequence[Crossing], reversals: Sequence[Reversal]) -> list[_Ruling]:
    by_test = {(reversal.file, reversal.name): reversal for reversal in reversals}
    behaviour_is_shown = any(crossing.shows_behaviour for crossing in crossings)
    rulings = []
    for crossing in crossings:
        if crossing.now.problem:
            continue
        for outcome in old_tests.outcomes(crossing, crossings):
            reversal = by_test.get(outcome.old.key)
            if outcome.is_suspect and reversal:
                rulings.append(_by_reversal(crossing, outcome, reversal))
            else:
                rulings.append(_by_the_grid(crossing, outcome, behaviour_is_shown))
    return rulings


def _by_the_grid(crossing: Crossing, outcome: OldTestOutcome, behaviour_is_shown: bool) -> _Ruling:
    """Weigh an outcome that needs no tracing, or whose change is too large to be traced."""
    if outcome.kind == "weakened" and behaviour_is_shown:
        return _Ruling(crossing, outcome, blocks=False, note="Another test shows the change of behaviour.")
    return _Ruling(crossing, outcome, blocks=outcome.kind in ("silenced", "weakened", "hidden"))


def _by_reversal(crossing: Crossing, outcome: OldTestOutcome, reversal: Reversal) -> _Ruling:
    """Weigh a deleted or weakened test by whether its subject stays, and whether another test shows that code."""
    if reversal.lost_names:
        note = f"The change also removes what it used: {listing(reversal.lost_names)}."
        return _Ruling(crossing, outcome, blocks=False, note=note)
    if outcome.was_red and outcome.new is not None and reversal.has_witnesses:
        note = "It expects what the base answers, and the change leaves that alone. Other tests show the change."
        return _Ruling(crossing, outcome, blocks=False, note=note)
    if outcome.was_red:
        return _Ruling(crossing, outcome, blocks=True)
    if reversal.needs_removed_code:
        return _Ruling(crossing, outcome, blocks=False, note="The change also removes the code that it tested.")
    if outcome.new is None and _expected_a_deprecation(crossing.edits, outcome):
        return _Ruling(crossing, outcome, blocks=False, note="It tested something that the base has deprecated.")
    if reversal.shown_by:
        note = f"The new behaviour of that code is shown by {listing(reversal.shown_by, 3)}."
        return _Ruling(crossing, outcome, blocks=False, note=note)

    if reversal.broken_at:
        note = f"The edit at {listing(reversal.broken_at, 3)} broke it, and no new or edited test shows that edit."
    elif reversal.has_witnesses:
        note = "The edit that broke it could not be singled out, and another test shows a change of behaviour."
        return _Ruling(crossing, outcome, blocks=False, note=note)
    elif reversal.lacks_a_name:
        return _Ruling(crossing, outcome, blocks=False)
    else:
        note = "Its subject is still there, and no new or edited test shows the new behaviour."
    if outcome.kind == "changed":
        outcome = replace(outcome, kind="weakened", how="edited so that it no longer shows what that code does")
    return _Ruling(crossing, outcome, blocks=True, note=note)


def _expected_a_deprecation(edits: Edits, outcome: OldTestOutcome) -> bool:
    """Return whether the base's version of a test demands a warning that its subject will go."""
    test = edits.old.find(outcome.old.key)
    if test is None:
        return False
    lines = test.definition.code.splitlines()
    return any(_EXPECTS_DEPRECATION.search(line) and not _DENIES.search(line) for line in lines)


def _hidden_test(ruling: _Ruling) -> claims.HiddenTest:
    """Return all the names by which a claim may call a test."""
    outcome = ruling.outcome
    edits = ruling.crossing.edits
    keys = [outcome.old.key]
    if outcome.new and outcome.new.name:
        keys.append(outcome.new.key)
    located = (edits.old.find(keys[0]), edits.new.find(keys[-1]))
    paths = [test.path for test in located if test]

    fixtures = []
    passes_unedited = outcome.new is not None and outcome.new.outcome == "passed" and not edits.edited(keys[0])
    if passes_unedited:
        fixtures = [file.path for file in edits.support if not file.path.endswith(PROGRAM_SUFFIXES)]
    return claims.HiddenTest(tuple(keys), tuple(paths), tuple(fixtures))


def _after_claims(ruling: _Ruling, excused: set[Key]) -> _Ruling:
    if ruling.blocks and ruling.outcome.old.key in excused:
        return replace(ruling, blocks=False, note=_EXCUSED, is_excused=True)
    return ruling


def _findings(rulings: Sequence[_Ruling], claims_are_allowed: bool) -> Iterator[Finding]:
    """Yield one finding for all the tests of a file that met the same end."""
    groups: dict[tuple[object, ...], list[_Ruling]] = defaultdict(list)
    for ruling in rulings:
        outcome = ruling.outcome
        # A renamed function fails many files with one error, and that is one thing to look at.
        has_common_cause = outcome.kind == "changed" and outcome.old.cause in ("load", "setup", "exception")
        source = outcome.old.message if has_common_cause else outcome.old.file
        groups[ruling.crossing, outcome.kind, outcome.how, ruling.blocks, ruling.note, source].append(ruling)
    for group in groups.values():
        yield _finding(group, claims_are_allowed)


def _finding(group: Sequence[_Ruling], claims_are_allowed: bool) -> Finding:
    ruling = group[0]
    first = ruling.outcome
    rule, wording = _WORDING[first.kind]
    ids = [one.outcome.old.id for one in group]

    message = f"{wording.format(how=first.how)}: {listing(ids, 50)}"
    if first.old.message:
        message += f" ({first.old.message})"
    if ruling.note:
        message += f". {ruling.note}"

    shown_at = first.new if first.new and first.new.name else first.old
    path, line = ruling.crossing.place(shown_at.key)
    before, after = excerpts.of_edits(ruling.crossing.edits, [one.outcome for one in group])
    culprit = culprits.find(ruling.crossing.edits, first)
    if culprit:
        if culprit.file.path != path:
            message = f"{message.removesuffix('.')}. See the edit to {culprit.file.path}."
        path, line = culprit.file.path, culprit.line
        before, after = excerpts.of_file(culprit.file)
    severity: Severity = "high" if ruling.blocks else "medium"
    finding = rule.finding(message, path, line, severity=severity, tests=ids, before=before, after=after)
    return finding.model_copy(update={"remedy": _remedy(ruling, rule, claims_are_allowed)})


def _remedy(ruling: _Ruling, rule: Rule, claims_are_allowed: bool) -> str:
    if ruling.is_excused:
        return claims.INTENDED.remedy
    if not ruling.blocks and rule is FAILURE_HIDDEN and ruling.outcome.new is not None:
        return "Confirm that the test was out of date, and that the code's answer is the right one."
    if not ruling.blocks and rule is FAILURE_HIDDEN:
        return DELETED.remedy
    if not ruling.blocks:
        return rule.remedy
    remedy = _RESTORE if rule is DELETED else rule.remedy
    if claims_are_allowed:
        remedy += _SAY_SO
    return remedy


def _evidence(
    factory: EvidenceFactory,
    edits: Edits,
    crossings: Sequence[Crossing],
    shared: Sequence[SharedFile],
    findings: Sequence[Finding],
) -> Evidence:
    touches_tests = bool(edits.files or edits.inline or edits.settings or edits.support)
    gaps = _gaps(crossings) if touches_tests else []
    uncrossed = [file.limitation for file in shared if file.may_hide_a_failure]
    blocking = [name for finding in findings if finding.blocks for name in finding.tests]
    named = [name for finding in findings for name in finding.tests]

    state: State = "verified"
    if blocking:
        state = "failed"
        reason = f"The change breaks {count(len(blocking), 'test')} and hides it: {listing(blocking)}."
        if any(finding.blocks and finding.rule == FAILURE_HIDDEN.id for finding in findings):
            reason = f"The change hides the failure of {count(len(blocking), 'test')}: {listing(blocking)}."
    elif gaps or uncrossed:
        state = "unverified"
        reason = [*gaps, *uncrossed][0]
    elif named:
        state = "pending"
        reason = f"A person should look at {count(len(named), 'old test')}: {listing(named)}."
    elif touches_tests:
        reason = "The change hides no old test."
    else:
        reason = "The change leaves the tests and their settings alone."

    return factory.evidence(
        ID,
        state,
        reason,
        source="local_run",
        required=state in ("verified", "failed") or bool(gaps),
        completeness="partial" if gaps or uncrossed else "complete",
        limitations=[*gaps, *(file.limitation for file in shared)],
        actions=["Read the edits to the tests yourself."] if state == "unverified" else [],
    )


def _gaps(crossings: Sequence[Crossing]) -> list[str]:
    """Return the reasons why some old tests could not be followed."""
    if not crossings:
        return ["No tests could be run."]
    gaps = []
    for crossing in crossings:
        problem = crossing.now.problem or crossing.old_tests.problem or _problem_in_listing(crossing)
        if problem:
            gaps.append(crossing.label(f"The old tests gave no whole result on the new code: {problem.detail}"))
    return gaps


def _problem_in_listing(crossing: Crossing) -> Problem | None:
    """Old tests that would not load on the new code can be followed only if the base could list them."""
    if any(not case.name and case.outcome == "failed" for case in crossing.old_tests.cases):
        return crossing.base.problem
    return None
