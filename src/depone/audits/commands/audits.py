"""Audits a repository's branch protection, workflows or open alerts."""

from collections.abc import Sequence

from depone.audits.models.audits import (
    AlertOptions,
    ProtectionOptions,
    ProtectionStatus,
    Triage,
    WorkflowAudit,
    WorkflowOptions,
)
from depone.audits.rules.alerts import audit_alerts
from depone.audits.rules.protection import audit_protection
from depone.audits.rules.workflows import audit_workflows
from depone.core.clock import now
from depone.core.gap import Gap
from depone.github import session
from depone.github.client import each
from depone.github.models import AlertSource, Place
from depone.languages.roles import is_workflow
from depone.pulls.collect import repository


async def protection(place: Place, options: ProtectionOptions) -> ProtectionStatus:
    """Return how well a branch is protected. Raises DeponeError if this token can see no such branch."""
    async with session.connect(place) as hosted:
        branch = options.branch
        if not branch:
            repo = await repository.about(hosted)
            branch = repo.default_branch
        found = await hosted.rules(branch)
        found = await hosted.with_branch(branch, found)
    if isinstance(found.branch, Gap) and found.branch.kind in ("not_found", "unauthenticated"):
        raise session.refusal(f"The branch {branch!r} of {hosted.name}", found.branch)
    return audit_protection(hosted.name, branch, found)


async def workflows(place: Place, options: WorkflowOptions) -> WorkflowAudit:
    """Return what is risky in the workflows at a ref, or else at the default branch."""
    async with session.connect(place) as hosted:
        repo = await repository.about(hosted)
        checkout, _ = await repository.checkout(hosted, repo, _workflow_paths, options.ref)
    return audit_workflows(checkout, options.ref or repo.default_branch)


def _workflow_paths(paths: Sequence[str]) -> list[str]:
    return [path for path in paths if is_workflow(path)]


async def alerts(place: Place, options: AlertOptions) -> Triage:
    """Return the open security alerts of the sources that `options` includes."""
    sources: list[AlertSource] = []
    if options.include_code_scanning:
        sources.append("code_scanning")
    if options.include_dependabot:
        sources.append("dependabot")
    if options.include_secret_scanning:
        sources.append("secret_scanning")

    async with session.connect(place) as hosted:
        found = await each(sources, hosted.alerts)
    return audit_alerts(hosted.name, found, now())
