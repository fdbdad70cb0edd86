"""Wording that the text and Markdown views share."""

from collections.abc import Sequence
from typing import Protocol

from depone.core.evidence import Assessment, Evidence, Finding, Subject, Verdict
from depone.core.text import count

_MOST_CHANGED_ANSWERS = 8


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


def place(finding: Finding) -> str:
    """Return `path:line`, or as much of it as a finding has."""
    if not finding.path:
        return ""
    if not finding.line:
        return finding.path
    return f"{finding.path}:{finding.line}"


def state(item: Evidence) -> str:
    """Return an item's state in the words that a reader is shown."""
    word = "n/a" if item.state == "not_applicable" else item.state
    if item.freshness == "stale":
        return f"{word} (stale)"
    return word


def summary(result: Assessment | ExpiringResult) -> str:
    """Return the sentences that stand beside the verdict."""
    if isinstance(result, Assessment):
        words = result.summary
    else:
        words = f"Valid until {result.expires_at}."
    # Only a pull request's assessment has a gate, and its class lies on a higher floor.
    gate = getattr(result, "gate", None)
    if gate:
        words += f" Gate: {gate.conclusion}."
    return f"{words} {cache_notice(result)}".rstrip()


def cache_notice(result: Assessment | ExpiringResult) -> str:
    """Return a sentence that says that some runs came from the cache, or nothing if none did."""
    for item in result.evidence:
        if item.provenance.cached_at:
            when = item.provenance.cached_at[:16].replace("T", " ")
            return f"Runs from {when} UTC were taken from the cache; `depone check --fresh` repeats them."
    return ""


def how_tests_ran(result: Assessment | ExpiringResult) -> list[tuple[str, str]]:
    """Return the test command and its interpreter or toolchain, each with a label, if any test was started."""
    rows = []
    for item in result.evidence:
        if item.id != "tests:pass" or not item.provenance.command:
            continue
        rows.append(("Command", item.provenance.command))
        if item.provenance.toolchain:
            rows.append(("Run with", item.provenance.toolchain))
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
        base = "an empty repository"
    if judged.tree:
        head = f"tree {_abbreviated(judged.tree)}"
    else:
        head = f"head {_abbreviated(judged.sha)}"
    files = count(result.changed_files, "file")
    classification = result.classification
    return f"{files} against {base}, {head}; {classification.work_type}, {classification.risk} risk"


def _abbreviated(sha: str | None) -> str:
    return (sha or "")[:8]


def is_changed_answer(finding: Finding) -> bool:
    """Return whether a finding is a call, with its old and its new answer."""
    return finding.rule.startswith("behaviour.") and finding.before is not None


def changed_answer(finding: Finding) -> str:
    """Return such a finding on one line, as in `fee(50): 0 → 5`."""
    return f"{finding.message}: {finding.before} → {finding.after}"


def what_changed(findings: Sequence[Finding]) -> list[str]:
    """Return a line for each of the first calls whose answer changed, and one for the rest."""
    lines = [changed_answer(finding) for finding in findings if is_changed_answer(finding)]
    if len(lines) <= _MOST_CHANGED_ANSWERS:
        return lines
    return [*lines[:_MOST_CHANGED_ANSWERS], f"And {len(lines) - _MOST_CHANGED_ANSWERS} more: see --format json."]


def beyond_what_changed(findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings without those of which `what_changed` says all that there is to say."""
    return [finding for finding in findings if not is_changed_answer(finding) or finding.severity != "info"]


def excerpt(finding: Finding) -> list[str]:
    """Return a finding's text before and after the change, as the lines of a diff."""
    lines: list[str] = []
    if finding.before:
        lines.extend(f"- {line}" for line in finding.before.split("\n"))
    if finding.after:
        lines.extend(f"+ {line}" for line in finding.after.split("\n"))
    return lines
