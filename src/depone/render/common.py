"""Wording that the text and Markdown views share."""

from depone.model.evidence import Assessment, Evidence, Finding
from depone.model.text import count


def place(finding: Finding) -> str:
    return (finding.path or "") + (f":{finding.line}" if finding.path and finding.line else "")


def state(item: Evidence) -> str:
    stale = " (stale)" if item.freshness == "stale" else ""
    return ("n/a" if item.state == "not_applicable" else item.state) + stale


def subject(assessment: Assessment) -> str:
    about, kind = assessment.subject, assessment.classification
    base = f"{about.base_ref} ({(about.base_sha or '')[:8]})" if about.base_ref else "an empty repository"
    files = count(assessment.changed_files, "file")
    return f"{about.repo}: {files} against {base}, tree {(about.tree or '')[:8]}; {kind.work_type}, {kind.risk} risk"


def excerpt(finding: Finding) -> list[str]:
    sides = (("-", finding.before), ("+", finding.after))
    return [f"{sign} {line}" for sign, text in sides if text for line in text.split("\n")]
