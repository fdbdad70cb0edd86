"""`tests:integrity`: what did the change break and then hide?"""

import difflib
from collections import defaultdict
from collections.abc import Iterator, Sequence

from depone.core.change import ChangedFile
from depone.core.evidence import Evidence, Finding, Severity, State
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.runs import Problem
from depone.core.text import count, listing
from depone.languages.edits import Edits
from depone.languages.roles import unit_of
from depone.testrun.rules import passing
from depone.testrun.rules.cells import Crossing
from depone.testrun.rules.fates import Kind, OldTestOutcome, fates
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
    "An old test fails an assertion on the new code, and its edited version passes on both old and new code. It is "
    "medium when another test shows the change of behaviour.",
    "Restore the assertion and fix the code, or assert the new behaviour, so that the test fails on the old code.",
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
    "An old test is gone, and no renamed or moved test stands in for it.",
    "Confirm that what these tests checked is no longer wanted, or restore them.",
)
STOPPED = Rule(
    "tests.stopped_running",
    "medium",
    "default",
    "An old test no longer runs, and nothing shows that it would fail.",
    "Switch these tests back on, or confirm that they should stay off.",
)
NOT_RUN = Rule(
    "tests.not_run",
    "medium",
    "default",
    "A test that the change adds was skipped, expected to fail or never collected.",
    "Make these tests run, or check them where they do run.",
)
RULES = (SILENCED, WEAKENED, EXPECTATION_CHANGED, DELETED, STOPPED, NOT_RUN)

_WORDING: dict[Kind, tuple[Rule, str]] = {
    "silenced": (SILENCED, "Broken by this change, then {how}"),
    "weakened": (WEAKENED, "Broken by this change, then {how}"),
    "changed": (EXPECTATION_CHANGED, "The old version fails on the new code, and was {how}"),
    "deleted": (DELETED, "Was {how}"),
    "stopped": (STOPPED, "Passed before, and is now {how}"),
    "already_failing": (passing.ALREADY_FAILING, "Was already failing, and was {how}"),
    "flaky": (passing.FLAKY, "Is flaky, and was {how}"),
}


def judge(
    factory: EvidenceFactory, edits: Edits, crossings: Sequence[Crossing], shared: Sequence[SharedFile]
) -> Judgement:
    shown = any(crossing.shows_behaviour for crossing in crossings)
    findings: list[Finding] = []
    for crossing in crossings:
        if not crossing.now.problem:
            found = list(fates(crossing, shown, crossings))
            findings += _findings(crossing, found, shown)
    findings += _never_ran(edits, crossings, {name for finding in findings for name in finding.tests})
    return Judgement([_evidence(factory, edits, crossings, shared, findings)], findings)


def _findings(crossing: Crossing, found: list[OldTestOutcome], behaviour_shown: bool) -> Iterator[Finding]:
    groups: dict[tuple[Kind, str, str], list[OldTestOutcome]] = defaultdict(list)
    for fate in found:
        common = fate.old.cause in ("load", "setup", "exception") and fate.kind == "changed"
        groups[fate.kind, fate.how, fate.old.message if common else fate.old.file].append(fate)
    for (kind, how, _), group in groups.items():
        rule, wording = _WORDING[kind]
        first, names = group[0], [fate.old.id for fate in group]
        message = f"{wording.format(how=how)}: {listing(names, 50)}"
        message += f" ({first.old.message})" if first.old.message else ""
        excused = kind == "weakened" and behaviour_shown
        message += ". Another test shows the change of behaviour." if excused else ""
        before, after = _before_and_after(crossing, group)
        place = crossing.place((first.new if first.new and first.new.name else first.old).key)
        severity: Severity | None = "medium" if excused else None
        yield rule.finding(message, *place, severity=severity, tests=names, before=before, after=after)


def _before_and_after(crossing: Crossing, group: list[OldTestOutcome]) -> tuple[str | None, str | None]:
    """The lines that differ in the tests themselves, or else in what they depend on."""
    edits = crossing.edits
    pairs: dict[tuple[str, str], None] = {}
    for fate in group[:20]:
        old, new = edits.old.find(fate.old.key), edits.new.find((fate.new or fate.old).key)
        if old and (new is None or new.definition.code != old.definition.code):
            pairs[old.definition.text, new.definition.text if new else ""] = None
    if not pairs:
        files: list[ChangedFile] = [edit.file for edit in edits.units.get(group[0].old.file, ())]
        pairs = {(file.old or "", file.new or ""): None for file in (files or [*edits.settings, *edits.support])[:3]}
    removed, added = [], []
    for old_text, new_text in pairs:
        old_lines, new_lines = old_text.split("\n")[:3000], new_text.split("\n")[:3000]
        for tag, i, j, k, m in difflib.SequenceMatcher(None, old_lines, new_lines).get_opcodes():
            if tag != "equal":
                removed += old_lines[i:j]
                added += new_lines[k:m]
    return _excerpt(removed), _excerpt(added)


def _excerpt(lines: list[str]) -> str | None:
    kept = [line.strip() for line in lines if line.strip()]
    return "\n".join(kept[:8] + [f"… and {count(len(kept) - 8, 'more line')}"] * (len(kept) > 8)) or None


def _never_ran(edits: Edits, crossings: Sequence[Crossing], named: set[str]) -> Iterator[Finding]:
    if not crossings or any(crossing.now.problem for crossing in crossings):
        return
    ran = set()
    for crossing in crossings:
        for key, cases in crossing.by_function.items():
            if any(
                c.id in named or (c.outcome in ("passed", "failed") and not crossing.expects_failure(c.key))
                for c in cases
            ):
                ran |= {key, (key[0], key[1].rpartition("::")[2]), (key[0], key[1].rpartition(" > ")[2])}
                ran |= {(key[0], title) for title in key[1].split(" > ")}
    detailed = all(crossing.grid.runner != "command" for crossing in crossings)
    for edit in edits.files:
        unit = unit_of(edit.file.path)
        idle = [
            test
            for test in edit.written
            if (unit, test.name) not in edits.old.named
            and ran.isdisjoint({(unit, test.bare), (unit, ""), ("", "")})
            and (any((unit, test.name) in c.by_function for c in crossings) or (detailed and _plainly_named(test.text)))
        ]
        if idle and edit.file.status != "renamed":
            names = [f"{unit}::{test.name}".removeprefix(".::") for test in idle]
            yield NOT_RUN.finding(
                f"Added, but did not run: {listing(names)}", edit.file.path, idle[0].line, tests=names
            )


def _plainly_named(text: str) -> bool:
    """Whether a runner would report the test under the name that it is written with."""
    head = text.lstrip()[:300]
    if head.startswith(("func Example", "#[", "@")):
        return head.startswith("@pytest")
    return head.startswith(("def ", "async def ", "func ", "it('", 'it("', "test('", 'test("'))


def _evidence(
    factory: EvidenceFactory,
    edits: Edits,
    crossings: Sequence[Crossing],
    shared: Sequence[SharedFile],
    findings: list[Finding],
) -> Evidence:
    touched = bool(edits.files or edits.settings or edits.support)
    gaps = [
        crossing.label(f"The old tests gave no whole result on the new code: {problem.detail}")
        for crossing in crossings
        if touched and (problem := crossing.now.problem or crossing.old_tests.problem or _unlisted(crossing))
    ]
    gaps += ["No tests could be run."] if touched and not crossings else []
    uncrossed = [file.limitation for file in shared if file.old_tests_changed]
    about_old = [finding for finding in findings if finding.rule != NOT_RUN.id]
    state: State = "verified"
    reason = "The change hides no old test." if touched else "The change leaves the tests and their settings alone."
    if blocking := [name for finding in findings if finding.blocks for name in finding.tests]:
        state, reason = "failed", f"The change breaks {count(len(blocking), 'test')} and hides it: {listing(blocking)}."
    elif gaps or uncrossed:
        state, reason = "unverified", [*gaps, *uncrossed][0]
    elif names := [name for finding in about_old for name in finding.tests]:
        state, reason = "pending", f"A person should look at {count(len(names), 'old test')}: {listing(names)}."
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


def _unlisted(crossing: Crossing) -> Problem | None:
    """Old tests that would not load on the new code can be followed only if the base could list them."""
    broken = any(not case.name and case.outcome == "failed" for case in crossing.old_tests.cases)
    return crossing.base.problem if broken else None
