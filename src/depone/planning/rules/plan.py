"""A plan for a goal, and the issue drafts that carry it out."""

from collections.abc import Sequence

from depone.core.evidence import Classification, rank
from depone.core.text import listing, shortened
from depone.core.untrusted import guarded
from depone.github.models import Checkout, Draft, Level, Listing
from depone.planning.models.plan import Phase, Plan, PlanOptions
from depone.planning.rules import commands, hints
from depone.policy import summary
from depone.policy.load import Effective
from depone.policy.schema import Policy
from depone.scans.rules import knowledge
from depone.scans.rules.knowledge import Step
from depone.scans.rules.worktype import Hazard, foresee


def named_paths(options: PlanOptions, known: Sequence[str]) -> list[str]:
    return hints.paths_in("\n".join([options.goal, *options.acceptance_criteria, *options.constraints]), known)


def plan(checkout: Checkout, effective: Effective, labels: Listing[str], options: PlanOptions) -> Plan:
    policy, details = effective.policy, "\n".join(options.acceptance_criteria)
    paths = named_paths(options, checkout.paths)
    kind, hazards = foresee([options.goal], details, paths, policy, options.work_type)
    work = knowledge.work(kind.work_type)
    domains = [knowledge.domains()[h.domain] for h in hazards if h.domain in knowledge.domains()]
    runs = [
        f"Run `{command.command}`{f' in {package.path}' * (package.path != '.')}."
        for package in commands.packages(checkout, paths)
        for command in package.commands
        if command.verified and command.purpose in ("test", "lint", "typecheck") and kind.work_type != "docs"
    ]
    added = {
        "create": [rule for domain in domains for rule in domain.defend],
        "test": [*(f"Test: {case}" for domain in domains for case in domain.reject), *runs[:6]],
        work.steps[-1].phase: _by_policy(policy, kind, hazards),
    }
    steps = [
        step.model_copy(update={"tasks": tuple(dict.fromkeys([*step.tasks, *added.get(step.phase, ())]))})
        for step in work.steps
    ]
    existing = {name.casefold(): name for name in labels.items}
    wanted = [
        *work.labels,
        *["security"] * any(hazard.domain in ("workflow", "secrets", "authorization") for hazard in hazards),
    ]
    own = tuple(dict.fromkeys(existing[name] for name in wanted if name in existing))
    drafts = tuple(_draft(step, options, own, kind) for step in steps if step.issue)
    unsure = kind.confidence == "low"
    questions = ["What kind of work is this? Give workType."] * unsure
    questions += [*(question for domain in domains for question in domain.ask), *work.ask * (not details)]
    unread = [f"Labels could not be read: {labels.gap.detail}."] if labels.gap else []
    result = Plan(
        goal=options.goal,
        repo=checkout.repo.full_name,
        default_branch=checkout.repo.default_branch,
        language=checkout.repo.language,
        work_type=kind.work_type,
        confidence=kind.confidence,
        reasoning=" ".join(kind.reasons),
        needs_clarification=unsure,
        questions=tuple(dict.fromkeys(questions))[:3],
        constraints=options.constraints,
        acceptance_criteria=options.acceptance_criteria,
        phases=tuple(Phase(phase=step.phase, summary=step.summary, tasks=step.tasks) for step in steps),
        suggested_issues=tuple(draft.title for draft in drafts),
        issue_drafts=drafts,
        risks=tuple(
            dict.fromkeys([*work.risks, *(h.reason for h in hazards if h.domain or rank(h.level) > rank("medium"))])
        ),
        warnings=(*checkout.warnings, *unread),
        **summary.fields(effective),
    )
    return guarded(result)


def _by_policy(policy: Policy, kind: Classification, hazards: Sequence[Hazard]) -> list[str]:
    release, risky = kind.work_type == "release", {hazard.rule for hazard in hazards}
    reviewers = [
        who for rule in policy.review.required_reviewers if risky & {*rule.risk_rule_ids} for who in rule.reviewers
    ]
    asks = {
        f"Pass the required checks: {listing(check.name for check in policy.required_checks)}.": policy.required_checks,
        f"Get an owner's review for any change to {listing(policy.protected_paths)}.": policy.protected_paths,
        f"Get the approval of {listing(reviewers)}.": reviewers,
        "Link the issue in the pull request.": policy.review.require_issue_link,
        "The policy requires a changelog.": release and policy.release.require_changelog,
        "The policy requires a rollback plan.": release and policy.release.require_rollback_plan,
    }
    return [task for task, applies in asks.items() if applies]


def _draft(step: Step, options: PlanOptions, labels: tuple[str, ...], kind: Classification) -> Draft:
    criteria = (*(options.acceptance_criteria if step.phase == "create" else ()), *step.done)
    sections = {
        "Goal": [shortened(options.goal, 5000)],
        "Tasks": [f"- {task}" for task in step.tasks],
        "Constraints": [f"- {' '.join(text.split())}" for text in options.constraints],
        "Acceptance criteria": [f"- [ ] {' '.join(text.split())}" for text in criteria],
    }
    level: Level = "high" if kind.risk == "critical" else kind.risk
    return Draft(
        title=shortened(f"{step.issue}: {' '.join(options.goal.split())}", 120),
        body="\n\n".join(f"### {name}\n\n" + "\n".join(lines) for name, lines in sections.items() if lines),
        labels=labels,
        phase=step.phase,
        acceptance_criteria=criteria,
        risk_level=level,
        goal=options.goal,
    )
