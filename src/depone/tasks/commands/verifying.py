"""Checks a task's change against its start, with the commands that the start had."""

import re
from collections.abc import Callable
from contextlib import closing

from depone.check.collect import intent
from depone.check.collect.snapshot import collect, with_must_pass
from depone.check.models.task import Verification
from depone.check.rules.assess import assess
from depone.core import limits
from depone.core.clock import now
from depone.core.evidence import Assessment, Evidence, verdict_of
from depone.core.runs import CommandResult
from depone.history.collect import recording
from depone.policy import layers
from depone.scans.rules import scope
from depone.system.git import trees
from depone.tasks.collect.looking import Look
from depone.tasks.rules import documents
from depone.testrun.collect.crossing import cross
from depone.testrun.collect.executor import Progress, SuiteExecutor
from depone.testrun.collect.scratch import Scratch
from depone.testrun.rules import claims


def check(look: Look, progress: Progress, warn: Callable[[str], None]) -> tuple[Assessment, Verification]:
    repo, task, facts = look.repo, look.task, look.facts
    head = task.head if task.head and repo.commit(task.head) else None
    base = head if head and repo.tree(head) == task.start else repo.loose_commit(task.start, head)
    found = collect(
        repo.root,
        base=base,
        head=repo.loose_commit(facts.tree, base),
        run=True,
        fresh=False,
        scan=True,
        progress=progress,
        budget=limits.MUTANT_SECONDS if layers.DEMANDS[task.profile].deep else None,
        intended=[*intent.claims_in_commits(repo, head, repo.commit("HEAD")), *task.intended]
        if head
        else task.intended,
    )
    found = with_must_pass(found, task.must_pass, False, progress)
    command = documents.reproduction(facts.texts)
    last = task.stage != "execution" or task.slice + 1 >= len(task.slices)
    said = {"bugfix": "fix: ", "refactor": "refactor: "}.get(task.work_type, "") + task.goal
    named = {"ref": task.id, "sha": None, "base_ref": "the task's start"}
    edited = {"messages": (said,), "branch": None, "edited_submodules": tuple(trees.edited_submodules(repo))}
    snapshot = found.snapshot.model_copy(
        update={
            "subject": found.snapshot.subject.model_copy(update=named),
            "change": found.snapshot.change.model_copy(update=edited),
            "remit": look.remit,
            "overrides": look.settings.overrides,
            "reproduction": _reproduce(look, command, head, progress) if command and last else None,
        }
    )
    result = assess(snapshot, found.policy, now())
    recording.keep(repo.state_dir, result, snapshot, found.policy, None, warn)
    # A risk rule, and in some profiles a claim, asks for a person. A task records that with `task approve`.
    claim_awaits_person = any(item.id == claims.ID and item.required for item in result.evidence)
    risk_awaits_person = any(finding.blocks and finding.rule == scope.RISK.id for finding in result.findings)
    others = [finding for finding in result.findings if finding.rule != scope.RISK.id]
    verdict = verdict_of([item for item in result.evidence if item.id not in ("scope:paths", claims.ID)], others)
    return result, Verification(
        tree=facts.tree,
        reproduction=command,
        at=result.collected_at,
        passed=verdict in ("ready", "attention"),
        verdict=result.verdict,
        content_digest=result.content_digest,
        evidence=tuple(_line(item) for item in result.evidence if item.state != "not_applicable"),
        remarks=tuple(
            f"{f.rule} {f.path or ''}: {f.message}"[:300] for f in result.findings[:20] if f.severity != "info"
        ),
        needs_approval=risk_awaits_person or claim_awaits_person,
    )


def _reproduce(look: Look, command: str, head: str | None, progress: Progress) -> CommandResult:
    """The old code gets the new tests, and any new file that the command names: a missing script is no reproduction."""
    repo, old, new, policy = look.repo, look.task.start, look.facts.tree, look.settings.workspace.policy
    deltas = trees.compare(repo, old, new, renames=False)
    words = {word.removeprefix("./") for word in re.findall(r"[\w./-]+", command)}
    scripts = [
        delta.new
        for delta in deltas
        if delta.new and not delta.old and words & {delta.path, delta.path.removesuffix(".py").replace("/", ".")}
    ]
    before = trees.mix(repo, cross(repo, old, new, deltas, look.files).old_new, (), scripts)
    with closing(Scratch(repo, head)) as scratch:
        executor = SuiteExecutor(repo, scratch, policy, look.files, False, progress)
        earlier = executor.command("reproduction", command, before)
        return executor.command("reproduction", command, new).model_copy(update={"passed_before": earlier.passed})


def _line(item: Evidence) -> str:
    return f"{item.id} {item.state}: {item.reason}"[:300]
