"""The pages of a repository's context, a plan, an issue set, a brief, a summary and a handoff."""

from collections.abc import Iterable, Sequence

from depone.core.text import count, listing
from depone.languages.models import Command
from depone.planning.models.handoff import Handoff, PullSummary
from depone.planning.models.plan import IssueSet, MadeIssue, Plan, Preview
from depone.planning.models.project import OpenPull, Package, RepoContext
from depone.planning.models.workitem import Dependency, WorkBrief
from depone.report.page import Page


def context(result: RepoContext) -> Page:
    """Return the page of a repository. A part that was not asked for makes an empty section, which is left out."""
    facts = [result.visibility, result.language, f"default branch {result.default_branch}"]
    facts.extend(result.tech_stack or ())
    facts.extend(result.topics)
    lead = _if_any(result.description)
    lead.append(listing(filter(None, facts), 40))
    scripts = result.scripts or {}
    sections = {
        "Warnings": result.warnings + (result.policy_errors or ()),
        "Commands": [_package_row(package) for package in result.packages],
        "Scripts": [f"{name}: {body}" for name, body in scripts.items()],
        "README": _if_any(result.readme_summary),
        "package.json": _if_any(result.package_json_summary),
        "Agent instructions": [f"{file.path}\n{file.summary}" for file in result.agent_instructions or ()],
        "Workflows": result.workflows or (),
        "Governance": _governance_rows(result),
        "Policy": _policy_rows(result),
        "Open issues": [f"#{issue.number} {issue.title}" for issue in result.open_issues or ()],
        "Open pull requests": [_open_pull_row(pull) for pull in result.open_prs or ()],
    }
    return Page(result.full_name, lead, sections)


def _if_any(text: str | None) -> list[str]:
    """Return a text as the only item of a list, or an empty list if there is no text."""
    return [text] if text else []


def _package_row(package: Package) -> str:
    languages = ", ".join(package.languages) or "any language"
    lines = [f"in {package.path} ({languages})"]
    lines.extend(_command_row(command) for command in package.commands)
    return "\n".join(lines)


def _command_row(command: Command) -> str:
    if command.verified:
        return f"{command.purpose}: {command.command} (declared in {command.source})"
    return f"{command.purpose}: {command.command} (unverified: {command.source})"


def _governance_rows(result: RepoContext) -> list[str]:
    if not result.governance:
        return []
    rows = list(result.governance.files)
    if not result.governance.codeowners_found:
        rows.append("No CODEOWNERS")
    return rows


def _policy_rows(result: RepoContext) -> list[str]:
    if not result.policy:
        return []
    settings = result.policy.model_dump(mode="json")
    return [f"{name}: {value}" for name, value in settings.items() if value]


def _open_pull_row(pull: OpenPull) -> str:
    if pull.draft:
        return f"#{pull.number} {pull.title} (draft)"
    return f"#{pull.number} {pull.title}"


def plan(result: Plan) -> Page:
    """Return the page of a plan, with a section for each phase."""
    sections: dict[str, Sequence[str]] = {
        "Warnings": result.warnings,
        "Questions": result.questions,
        "Constraints": result.constraints,
        "Acceptance criteria": result.acceptance_criteria,
    }
    for phase in result.phases:
        sections[f"{phase.phase.capitalize()}: {phase.summary}"] = phase.tasks
    sections["Risks"] = result.risks
    draft_rows = []
    for draft in result.issue_drafts:
        row = draft.title
        if draft.labels:
            row += f" (labels: {listing(draft.labels)})"
        draft_rows.append(row)
    sections["Issue drafts"] = draft_rows
    lead = [result.goal, f"{result.work_type} work, with {result.confidence} confidence. {result.reasoning}"]
    return Page(f"Plan for {result.repo}", lead, sections)


def issue_set(result: IssueSet) -> Page:
    """Return the page of the issues that were created, or of their preview."""
    sections = {
        "Failed": [f"Draft {draft.input_index + 1}, {draft.title}: {draft.reason}" for draft in result.failures],
        "Warnings": result.warnings,
        "Issues": [_made_issue_row(issue) for issue in result.issues],
        "Preview": [_preview_row(preview) for preview in result.preview],
    }
    if result.dry_run:
        lead = "No GitHub issues were created. Once a person approves, repeat with dryRun false, or with --write."
        return Page(f"Preview only: {count(result.count, 'issue')} for {result.target_repo}", [lead], sections)
    created = len([issue for issue in result.issues if not issue.existing])
    counts = f"{created} created, {result.count - created} there already, {len(result.failures)} failed"
    return Page(f"{result.target_repo}: {counts}", [], sections)


def _made_issue_row(issue: MadeIssue) -> str:
    heading = f"#{issue.number} {issue.title}"
    if issue.existing:
        heading += " (there already)"
    return f"{heading}\n{issue.url}"


def _preview_row(preview: Preview) -> str:
    heading = preview.title
    if preview.existing_number:
        heading += f" (there already as #{preview.existing_number})"
    labels = listing(preview.labels) or "none"
    body = " ".join(preview.body_summary.split())
    return f"{heading}\nLabels: {labels}\n{body}"


def brief(result: WorkBrief) -> Page:
    """Return the page of the brief for one issue."""
    stated = [criterion for criterion in result.acceptance_criteria if criterion.source == "issue"]
    derived = [criterion for criterion in result.acceptance_criteria if criterion.source == "derived"]
    not_blocking = [issue for issue in result.dependencies if issue not in result.blockers]
    sections = {
        "Warnings": _brief_warnings(result),
        "Blocked by": _dependency_rows(result.blockers),
        "Questions": result.needs_clarification,
        "Why this risk": result.risk_profile.reasons,
        "The issue says": _if_any(result.description),
        "The issue's criteria": [f"{criterion.id}: {criterion.text}" for criterion in stated],
        "Derived criteria": [criterion.text for criterion in derived],
        "Maintainers, oldest first": _decision_rows(result),
        "The project's own rules": [f"{rule.source}\n{rule.text}" for rule in result.project_rules],
        "Where those rules disagree": result.project_rule_conflicts,
        "Defensive requirements": result.defensive_requirements,
        "Negative scenarios": result.negative_scenarios,
        "Verify with": _verification_rows(result),
        "Manual checks": result.manual_checks,
        "Rollback": result.rollback_plan,
        "Observability": result.observability_plan,
        "Files": _file_rows(result) or result.related_file_hints,
        "Earlier pull requests": _earlier_pull_rows(result),
        "Related work": _dependency_rows(not_blocking),
        "Prompt": [result.handoff_prompt],
    }
    domains = listing(result.risk_profile.domains) or "no special domain"
    lead = f"{result.state}; {result.work_type} work; {result.risk_profile.level} risk ({domains})"
    if result.milestone:
        lead += f"; milestone {result.milestone.title}"
    return Page(f"Issue {result.issue_number}: {result.title}", [lead], sections)


def _brief_warnings(result: WorkBrief) -> list[str]:
    """Return the brief's own warnings, and one for each of its lists that is incomplete."""
    warnings = list(result.evidence_warnings)
    if result.related_files_incomplete:
        warnings.append("The related files are incomplete.")
    if result.recent_prs_incomplete:
        warnings.append("The earlier pull requests are incomplete.")
    if result.dependency_evidence_incomplete:
        warnings.append("The dependencies are incomplete.")
    if result.comments_truncated:
        warnings.append("The comments are incomplete.")
    return warnings


def _dependency_rows(issues: Iterable[Dependency]) -> list[str]:
    return [f"{issue.relation}: {issue.repository}#{issue.number} {issue.title} ({issue.state})" for issue in issues]


def _decision_rows(result: WorkBrief) -> list[str]:
    rows = []
    for comment in result.comment_evidence:
        rows.append(f"{comment.kind} by {comment.author}, {comment.created_at}\n{comment.excerpt}")
    return rows


def _verification_rows(result: WorkBrief) -> list[str]:
    declared = [f"{verification.command} ({verification.script})" for verification in result.verification_commands]
    suggested = [_command_row(command) for command in result.suggested_commands]
    return declared + suggested


def _file_rows(result: WorkBrief) -> list[str]:
    """Return a line for each related file, with why it is related and who owns it."""
    rows = []
    for file in result.related_files:
        reason = file.reason
        if not file.verified:
            reason += " Not seen on the default branch."
        rows.append(f"{file.path}: {reason} {' '.join(file.owners)}")
    return rows


def _earlier_pull_rows(result: WorkBrief) -> list[str]:
    return [f"#{pull.number} {pull.title}: {listing(pull.matched_files, 5)}" for pull in result.recent_prs]


def summary(result: PullSummary) -> Page:
    """Return the page that sums up a pull request."""
    name = f"Pull request {result.pull_number}"
    if result.is_draft:
        name += " (draft)"
    lines = f"+{result.total_additions:,} -{result.total_deletions:,}"
    size = f"{count(result.total_files, 'file')}, {lines}, {count(result.commits, 'commit')}"
    lead = (
        f"{result.work_type} work by {result.author}, {result.head_ref} into {result.base_ref}: {size}. "
        f"The verdict is {result.verdict}."
    )
    changes = list(result.changes)
    if result.files_truncated:
        changes.append("Not every file could be listed.")
    sections = {"Changes": changes, "Verification": result.verification, "Risks": result.risks, "Labels": result.labels}
    return Page(f"{name}: {result.title}", [lead], sections)


def handoff(result: Handoff) -> Page:
    """Return the page of a handoff, on which the evidence and the caller's word have separate sections."""
    subjects = [f"#{ref.number} {ref.title} ({ref.state})" for ref in (result.issue_ref, result.pr_ref) if ref]
    collected = [item for item in result.evidence_packet.evidence if item.source != "caller_assertion"]
    sections = {
        "About": subjects,
        "Not settled": [f"{item.id} {item.state}: {item.reason}" for item in collected if not item.settled],
        "Verified": [f"{item.id}: {item.reason}" for item in collected if item.settled and item.state == "verified"],
        "The caller says (unverified)": _caller_rows(result),
        "Next": result.recommended_next_actions,
        "Prompt": [result.handoff_prompt],
    }
    return Page(f"Handoff for {result.repo}", [result.current_status], sections)


def _caller_rows(result: Handoff) -> list[str]:
    """Return a line for each thing that the caller says."""
    rows = []
    if result.caller_status:
        rows.append(f"status: {result.caller_status}")
    if result.goal:
        rows.append(f"goal: {result.goal}")
    rows.extend(f"not a goal: {text}" for text in result.non_goals)
    rows.extend(f"done: {text}" for text in result.completed_actions)
    for decision in result.decisions:
        texts = filter(None, (decision.summary, decision.rationale))
        rows.append(f"decided: {' '.join(texts)}")
    # If the caller gave no steps, these are a copy of the recommended ones.
    if result.next_steps != result.recommended_next_actions:
        rows.extend(f"next: {text}" for text in result.next_steps)
    return rows
