"""A plan for a goal, and the issue drafts that carry it out."""

from collections.abc import Sequence

from depone.core.evidence import Classification, rank
from depone.core.text import listing, shortened
from depone.core.untrusted import guarded
from depone.github.models import Checkout, Draft, Level, Listing
from depone.guard.paths import Globs
from depone.planning.models.plan import Phase, Plan, PlanOptions
from depone.planning.rules import commands, hints, risk
from depone.policy import summary
from depone.policy.load import Effective
from depone.policy.schema import Policy
from depone.scans.rules import knowledge
from depone.scans.rules.knowledge import Domain, Step, Work
from depone.scans.rules.worktype import Hazard, foresee

# Work in these risk domains gets the label `security`.
_SECURITY_DOMAINS = ("workflow", "secrets", "authorization")
_MOST_COMMANDS = 6
_MOST_QUESTIONS = 3


def named_paths(options: PlanOptions, known: Sequence[str]) -> list[str]:
    """Return the paths that the goal, criteria and constraints name. `known` holds those of the repository."""
    texts = [options.goal, *options.acceptance_criteria, *options.constraints]
    return hints.paths_in("\n".join(texts), known)


def plan(checkout: Checkout, effective: Effective, labels: Listing[str], options: PlanOptions) -> Plan:
    """Return the usual steps for this kind of work, with the tasks that its risks and the policy add."""
    details = "\n".join(options.acceptance_criteria)
    paths = named_paths(options, checkout.paths)
    classification, hazards = foresee([options.goal], details, paths, effective.policy, options.work_type)
    work = knowledge.work(classification.work_type)
    domains = risk.known_domains([hazard.domain for hazard in hazards])

    command_tasks = []
    if classification.work_type != "docs":
        command_tasks = _command_tasks(checkout, paths)
    policy_tasks = _policy_tasks(effective.policy, classification, hazards, paths)
    steps = _steps(work, domains, command_tasks, policy_tasks)
    draft_labels = _labels(work, hazards, labels.items)
    drafts = tuple(_draft(step, options, draft_labels, classification) for step in steps if step.issue)

    warnings = list(checkout.warnings)
    if labels.gap:
        warnings.append(f"Labels could not be read: {labels.gap.detail}.")
    result = Plan(
        goal=options.goal,
        repo=checkout.repo.full_name,
        default_branch=checkout.repo.default_branch,
        language=checkout.repo.language,
        work_type=classification.work_type,
        confidence=classification.confidence,
        reasoning=" ".join(classification.reasons),
        needs_clarification=classification.confidence == "low",
        questions=_questions(classification, work, domains, has_criteria=bool(details)),
        constraints=options.constraints,
        acceptance_criteria=options.acceptance_criteria,
        phases=tuple(Phase(phase=step.phase, summary=step.summary, tasks=step.tasks) for step in steps),
        suggested_issues=tuple(draft.title for draft in drafts),
        issue_drafts=drafts,
        risks=_risks(work, hazards),
        warnings=tuple(warnings),
        **summary.fields(effective),
    )
    return guarded(result)


def _steps(work: Work, domains: Sequence[Domain], command_tasks: list[str], policy_tasks: list[str]) -> list[Step]:
    """Return the work's steps, each with the added tasks of its phase. What the policy asks for comes last."""
    defences: list[str] = []
    tests: list[str] = []
    for domain in domains:
        defences.extend(domain.defend)
        tests.extend(f"Test: {scenario}" for scenario in domain.reject)
    last_phase = work.steps[-1].phase
    added_tasks = {"create": defences, "test": tests + command_tasks, last_phase: policy_tasks}

    steps = []
    for step in work.steps:
        tasks = [*step.tasks, *added_tasks.get(step.phase, ())]
        steps.append(step.model_copy(update={"tasks": tuple(dict.fromkeys(tasks))}))
    return steps


def _command_tasks(checkout: Checkout, paths: Sequence[str]) -> list[str]:
    """Return a task for each of the first few commands that the repository declares to check the named paths."""
    tasks = []
    for package in commands.packages(checkout, paths):
        for command in package.commands:
            if not command.verified or command.purpose not in ("test", "lint", "typecheck"):
                continue
            if package.path == ".":
                tasks.append(f"Run `{command.command}`.")
            else:
                tasks.append(f"Run `{command.command}` in {package.path}.")
    return tasks[:_MOST_COMMANDS]


def _policy_tasks(
    policy: Policy, classification: Classification, hazards: Sequence[Hazard], paths: Sequence[str]
) -> list[str]:
    """Return what the policy will ask of this work before it is merged or released."""
    tasks = []
    if policy.required_checks:
        names = [check.name for check in policy.required_checks]
        tasks.append(f"Pass the required checks: {listing(names)}.")
    if policy.protected_paths:
        tasks.append(f"Get an owner's review for any change to {listing(policy.protected_paths)}.")
    reviewers = _required_reviewers(policy, hazards, paths)
    if reviewers:
        tasks.append(f"Get the approval of {listing(reviewers)}.")
    if policy.review.require_issue_link:
        tasks.append("Link the issue in the pull request.")
    if classification.work_type == "release":
        if policy.release.require_changelog:
            tasks.append("The policy requires a changelog.")
        if policy.release.require_rollback_plan:
            tasks.append("The policy requires a rollback plan.")
    return tasks


def _required_reviewers(policy: Policy, hazards: Sequence[Hazard], paths: Sequence[str]) -> list[str]:
    """Return the reviewers whom the policy requires for the named paths, or for the risk rules behind the hazards."""
    matched_rules = {hazard.rule for hazard in hazards}
    reviewers: list[str] = []
    for requirement in policy.review.required_reviewers:
        globs = Globs(requirement.paths)
        by_path = any(globs.matches(path) for path in paths)
        if by_path or matched_rules.intersection(requirement.risk_rule_ids):
            reviewers.extend(requirement.reviewers)
    return list(dict.fromkeys(reviewers))


def _labels(work: Work, hazards: Sequence[Hazard], existing: Sequence[str]) -> tuple[str, ...]:
    """Return those of the repository's labels that suit the work, as the repository spells them."""
    wanted = list(work.labels)
    if any(hazard.domain in _SECURITY_DOMAINS for hazard in hazards):
        wanted.append("security")
    spellings = {name.casefold(): name for name in existing}
    labels = [spellings[name] for name in wanted if name in spellings]
    return tuple(dict.fromkeys(labels))


def _questions(
    classification: Classification, work: Work, domains: Sequence[Domain], *, has_criteria: bool
) -> tuple[str, ...]:
    """Return what should be cleared up before the work starts, the most pressing first."""
    questions = []
    if classification.confidence == "low":
        questions.append("What kind of work is this? Give workType.")
    for domain in domains:
        questions.extend(domain.ask)
    if not has_criteria:
        questions.extend(work.ask)
    return tuple(dict.fromkeys(questions))[:_MOST_QUESTIONS]


def _risks(work: Work, hazards: Sequence[Hazard]) -> tuple[str, ...]:
    """Return the usual risks of this kind of work, and the hazards that lie in a domain or are high."""
    risks = list(work.risks)
    for hazard in hazards:
        if hazard.domain or rank(hazard.level) >= rank("high"):
            risks.append(hazard.reason)
    return tuple(dict.fromkeys(risks))


def _draft(step: Step, options: PlanOptions, labels: tuple[str, ...], classification: Classification) -> Draft:
    """Return the issue for one step. The caller's criteria go to the step that does the work itself."""
    criteria = step.done
    if step.phase == "create":
        criteria = options.acceptance_criteria + criteria
    # A draft's scale of risk ends at "high".
    level: Level = "high"
    if classification.risk != "critical":
        level = classification.risk
    return Draft(
        title=shortened(f"{step.issue}: {_on_one_line(options.goal)}", 120),
        body=_body(step, options, criteria),
        labels=labels,
        phase=step.phase,
        acceptance_criteria=criteria,
        risk_level=level,
        goal=options.goal,
    )


def _body(step: Step, options: PlanOptions, criteria: Sequence[str]) -> str:
    """Return the Markdown of a step's issue. An empty section is left out."""
    lines_by_heading = {
        "Goal": [shortened(options.goal, 5000)],
        "Tasks": [f"- {task}" for task in step.tasks],
        "Constraints": [f"- {_on_one_line(text)}" for text in options.constraints],
        "Acceptance criteria": [f"- [ ] {_on_one_line(text)}" for text in criteria],
    }
    blocks = []
    for heading, lines in lines_by_heading.items():
        if lines:
            blocks.append(f"### {heading}")
            blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
