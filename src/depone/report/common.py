"""Wording that the terminal, Markdown and HTML views share."""

from collections.abc import Sequence
from typing import Protocol

from depone.core.evidence import Assessment, Evidence, Finding, Subject, Verdict
from depone.core.text import listing
from depone.report.translation import counted, later, sentences
from depone.report.translation import translated as _

_MOST_CHANGED_ANSWERS = 6
_SURVIVOR = "tests.mutant_survived"
_VERDICTS: dict[Verdict, str] = {
    "blocked": later("blocked"),
    "needs_evidence": later("needs_evidence"),
    "attention": later("attention"),
    "ready": later("ready"),
}
_STATES = {
    "verified": later("verified"),
    "failed": later("failed"),
    "pending": later("pending"),
    "unverified": later("unverified"),
    "not_applicable": later("n/a"),
}
_NOTES_ON_ANSWERS = {
    "behaviour.intended": later("as the tests ask"),
    "behaviour.untested_case": later("no new test has this case"),
    "behaviour.unexplained": later("no test asks for this"),
    "behaviour.only_test_inputs": later("only for the tests' own inputs"),
}


class ExpiringResult(Protocol):
    """What the shared views need of an evidence packet."""

    @property
    def verdict(self) -> Verdict: ...

    @property
    def subject(self) -> Subject: ...

    @property
    def evidence(self) -> tuple[Evidence, ...]: ...

    @property
    def findings(self) -> tuple[Finding, ...]: ...

    @property
    def recommended_next_actions(self) -> tuple[str, ...]: ...

    @property
    def expires_at(self) -> str: ...

    @property
    def content_digest(self) -> str: ...


class Placed(Protocol):
    """A finding, or a reason."""

    @property
    def path(self) -> str | None: ...

    @property
    def line(self) -> int | None: ...


def place(placed: Placed) -> str:
    """Return `path:line`, or as much of it as is known."""
    if not placed.path:
        return ""
    if not placed.line:
        return placed.path
    return f"{placed.path}:{placed.line}"


def verdict(name: Verdict) -> str:
    """Return a verdict as a reader is shown it."""
    return _(_VERDICTS[name])


def state(item: Evidence) -> str:
    """Return an item's state in the words that a reader is shown."""
    word = _(_STATES[item.state])
    if item.freshness == "stale":
        return _("{state} (stale)").format(state=word)
    return word


def summary(result: Assessment | ExpiringResult) -> str:
    """Return the sentences that stand beside the verdict."""
    if isinstance(result, Assessment):
        words = sentences(result.summary)
    else:
        words = _("Valid until {time}.").format(time=result.expires_at)
    # Only a pull request's assessment has a gate, and its class lies on a higher floor.
    gate = getattr(result, "gate", None)
    if gate:
        words += " " + _("Gate: {conclusion}.").format(conclusion=gate.conclusion)
    return words


def cache_notice(result: Assessment | ExpiringResult) -> str:
    """Return the sentences that say which results were taken from earlier runs, or nothing if none was."""
    return f"{_reuse_notice(result)} {_notice_of_cached_runs(result)}".strip()


def _reuse_notice(result: Assessment | ExpiringResult) -> str:
    for item in result.evidence:
        counts = item.provenance.reused_tests
        if counts is None:
            continue
        names = listing(tree[:12] for tree in counts.trees)
        trees = _("tree {names}") if len(counts.trees) == 1 else _("trees {names}")
        trees = trees.format(names=names)
        if not counts.reused:
            return _("Every test ran on the change, and the other runs reused results from {trees}.").format(
                trees=trees
            )
        ran = counted("{n} test ran", "{n} tests ran", counts.ran)
        notice = _("{ran}, and {reused} reused a result from {trees}.")
        return notice.format(ran=ran, reused=f"{counts.reused:,}", trees=trees)
    return ""


def _notice_of_cached_runs(result: Assessment | ExpiringResult) -> str:
    for item in result.evidence:
        if item.provenance.cached_at:
            when = item.provenance.cached_at[:16].replace("T", " ")
            notice = _("Runs from {time} UTC were taken from the cache; `depone check --fresh` repeats them.")
            return notice.format(time=when)
    return ""


def how_tests_ran(result: Assessment | ExpiringResult) -> list[tuple[str, str]]:
    """Return the test command and its interpreter or toolchain, each with a label, if any test was started."""
    rows = []
    for item in result.evidence:
        if item.id != "tests:pass" or not item.provenance.command:
            continue
        rows.append((_("Command"), item.provenance.command))
        if item.provenance.toolchain:
            rows.append((_("Run with"), item.provenance.toolchain))
    return rows


def subject(result: Assessment | ExpiringResult) -> str:
    """Return one line that says what was judged."""
    judged = result.subject
    name = judged.repo
    if judged.number:
        name += f"#{judged.number}"
    if not isinstance(result, Assessment):
        return f"{name}: {_packet_subject(judged)}"
    if not judged.tree and not judged.sha:
        return name
    if judged.type == "repository":
        return f"{name}: tree {_abbreviated(judged.tree)}"
    return f"{name}: {_change_subject(result)}"


def _packet_subject(judged: Subject) -> str:
    kind = judged.type.replace("_", " ")
    if not judged.sha:
        return kind
    return f"{kind} {judged.ref} ({_abbreviated(judged.sha)})"


def _change_subject(result: Assessment) -> str:
    """Return a change's size, its two ends, its type of work and its risk."""
    judged = result.subject
    if judged.base_ref:
        base = f"{judged.base_ref} ({_abbreviated(judged.base_sha)})"
    else:
        base = _("an empty repository")
    if judged.tree:
        head = f"tree {_abbreviated(judged.tree)}"
    else:
        head = f"head {_abbreviated(judged.sha)}"
    return _("{files} against {base}, {head}; {work}, {risk} risk").format(
        files=counted("{n} file", "{n} files", result.changed_files),
        base=base,
        head=head,
        work=_(result.classification.work_type),
        risk=_(result.classification.risk),
    )


def _abbreviated(sha: str | None) -> str:
    return (sha or "")[:8]


def is_changed_answer(finding: Finding) -> bool:
    """Return whether a finding is a call, with its old and its new answer."""
    return finding.rule.startswith("behaviour.") and finding.before is not None


def changed_answer(finding: Finding) -> str:
    """Return such a finding on one line, as in `fee(50): 0 → 5`."""
    return f"{finding.message}: {finding.before} → {finding.after}"


def what_changed(result: Assessment | ExpiringResult) -> list[str]:
    """Return the lines that say what changed in behaviour. There are none for a result that is not about a change."""
    answers = [finding for finding in result.findings if is_changed_answer(finding)]
    if not answers:
        return _without_changed_answers(result)
    # While a test objects to the change, no answer may be said to be what the tests ask.
    a_test_objects = any(finding.blocks and finding.tests for finding in result.findings)
    lines = []
    for finding in answers[:_MOST_CHANGED_ANSWERS]:
        line = changed_answer(finding)
        is_in_doubt = a_test_objects and finding.rule == "behaviour.intended"
        if finding.rule in _NOTES_ON_ANSWERS and not is_in_doubt:
            line += f"  ({_(_NOTES_ON_ANSWERS[finding.rule])})"
        lines.append(line)
    if len(answers) > _MOST_CHANGED_ANSWERS:
        rest = len(answers) - _MOST_CHANGED_ANSWERS
        lines.append(counted("And {n} more: see --format json.", "And {n} more: see --format json.", rest))
    return lines


def _without_changed_answers(result: Assessment | ExpiringResult) -> list[str]:
    """Return what the comparison and the tests say about behaviour, where no call is known to answer differently."""
    items = {item.id: item for item in result.evidence}
    comparison = items.get("behaviour:changes")
    shown_by_tests = items.get("tests:fail-before")
    lines = []
    if shown_by_tests and shown_by_tests.state == "verified":
        lines.append(sentences(shown_by_tests.reason))
    if comparison:
        lines.append(sentences(comparison.reason))
    elif shown_by_tests and shown_by_tests.state == "not_applicable":
        lines.append(sentences(shown_by_tests.reason))
    elif shown_by_tests or "pr:metadata" in items:
        lines.append(_("The answers of the old and the new code were not compared."))
    return lines


def beyond_what_changed(findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings without those of which `what_changed` says all that there is to say."""
    return [finding for finding in findings if not is_changed_answer(finding) or finding.severity != "info"]


def excerpt(finding: Finding) -> list[str]:
    """Return a finding's text before and after the change, as the lines of a diff."""
    if is_changed_answer(finding):
        return []  # Its one line has both answers.
    if finding.rule == _SURVIVOR:
        # As a diff, the wrong edit would look like the author's.
        return _labelled(_("Your code:"), finding.before) + _labelled(_("Broken on purpose:"), finding.after)
    lines: list[str] = []
    if finding.before:
        lines.extend(f"- {line}" for line in finding.before.split("\n"))
    if finding.after:
        lines.extend(f"+ {line}" for line in finding.after.split("\n"))
    if lines and finding.before == finding.after:
        lines.append(_("These differ only in a secret, which is not shown, or in spacing."))
    return lines


def _labelled(label: str, code: str | None) -> list[str]:
    return [label, *(f"  {line}" for line in (code or "").split("\n"))]
