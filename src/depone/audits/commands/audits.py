"""Audits a repository's branch protection, workflows or open alerts."""

from typing import get_args

from depone.audits.models.audits import (
    AlertOptions,
    ProtectionOptions,
    ProtectionStatus,
    Triage,
    WorkflowAudit,
    WorkflowOptions,
)
from depone.audits.rules import audits as rules
from depone.core.clock import now
from depone.core.gap import Gap
from depone.github import session
from depone.github.models import AlertSource, Place
from depone.languages.roles import is_workflow
from depone.pulls.collect import repository
from depone.pulls.collect.pull import each


async def protection(place: Place, options: ProtectionOptions) -> ProtectionStatus:
    async with session.connect(place) as hosted:
        branch = options.branch or (await repository.about(hosted)).default_branch
        found = await hosted.with_branch(branch, await hosted.rules(branch))
    if isinstance(found.branch, Gap) and found.branch.kind in ("not_found", "unauthenticated"):
        raise session.refusal(f"The branch {branch!r} of {hosted.name}", found.branch)
    return rules.of_protection(hosted.name, branch, found)


async def workflows(place: Place, options: WorkflowOptions) -> WorkflowAudit:
    async with session.connect(place) as hosted:
        repo = await repository.about(hosted)
        checkout, _ = await repository.checkout(
            hosted, repo, lambda paths: list(filter(is_workflow, paths)), options.ref
        )
    return rules.of_workflows(checkout, options.ref or repo.default_branch)


async def alerts(place: Place, options: AlertOptions) -> Triage:
    async with session.connect(place) as hosted:
        found = await each(
            (name for name in get_args(AlertSource) if getattr(options, f"include_{name}")), hosted.alerts
        )
    return rules.of_alerts(hosted.name, found, now())
