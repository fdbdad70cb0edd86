"""Orders the pull requests of a change set, and says what holds it up. No member's evidence speaks for another."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Literal, get_args

from packaging.specifiers import SpecifierSet

from depone.core.errors import DeponeError
from depone.core.evidence import Verdict
from depone.governance.models.estate import Blocker, ChangeSet, Member
from depone.policy.changeset import Change
from depone.pulls.models.gate import PullAssessment

_Rollout = Literal["not_started", "partial", "out_of_order", "complete"]


def ordered(changes: Sequence[Change]) -> dict[str, list[str]]:
    """Return each change's id with the ids that it needs, in an order in which they can be merged.

    Raises DeponeError if a change needs an unknown one, or if changes need each other.
    """
    needs = {change.id: _needed_by(change, changes) for change in changes}
    for needed_ids in needs.values():
        for needed_id in needed_ids:
            if needed_id not in needs:
                raise DeponeError(f"No change has the id '{needed_id}'.", "Correct `needs`.")
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        cycle = " → ".join(error.args[1])
        raise DeponeError(f"The change set has a cycle: {cycle}.", "Split one change in two.") from None
    return {change_id: needs[change_id] for change_id in order}


def _needed_by(change: Change, changes: Sequence[Change]) -> list[str]:
    """Return the ids that a change says it needs, and those of the changes that provide what it requires."""
    needed = list(change.needs)
    for other in changes:
        if other is not change and any(name in other.provides for name in change.requires):
            needed.append(other.id)
    return list(dict.fromkeys(needed))


def judge(
    changes: Sequence[Change], places: Mapping[str, tuple[str, int]], results: Mapping[str, PullAssessment | str]
) -> ChangeSet:
    """Return the set's order, its blockers and its verdict.

    `places` and `results` are by the changes' ids. A text in `results` says why that pull request could not be read.
    """
    changes_by_id = {change.id: change for change in changes}
    members = {}
    for change_id, needs in ordered(changes).items():
        members[change_id] = _member(changes_by_id[change_id], places[change_id], results[change_id], needs)

    blockers = []
    for member in members.values():
        obstacles = list(_own_obstacles(member, results[member.id]))
        obstacles.extend(_unmet_requirements(changes_by_id[member.id], changes))
        for needed in _merged_ahead_of(member, members):
            message = f"It was merged before {needed}, which it needs. Roll it back, or merge {needed}."
            obstacles.append(("blocked", message))
        for verdict, message in obstacles:
            blockers.append(Blocker(member=member.id, owner=member.owner, verdict=verdict, message=message))

    merged = [member.id for member in members.values() if member.state == "merged"]
    return ChangeSet(
        verdict=_verdict(members, blockers),
        summary=f"{len(merged)} of {len(members)} merged; blockers: {len(blockers)}.",
        rollout=_rollout(members, len(merged)),
        merge_order=tuple(members),
        rollback_order=tuple(reversed(merged)),
        full_rollback_order=tuple(reversed(members)),
        blockers=tuple(blockers),
        members=tuple(members.values()),
    )


def _verdict(members: Mapping[str, Member], blockers: Sequence[Blocker]) -> Verdict:
    """Return the worst verdict of any blocker, and of any pull request that is still open."""
    verdicts = [blocker.verdict for blocker in blockers]
    verdicts.extend(member.verdict for member in members.values() if member.state == "open")
    worst_first = get_args(Verdict)
    return min(verdicts, key=worst_first.index, default="ready")


def _rollout(members: Mapping[str, Member], merged: int) -> _Rollout:
    """Return how far the set has come, when `merged` of its members are merged."""
    if any(_merged_ahead_of(member, members) for member in members.values()):
        return "out_of_order"
    if merged == len(members):
        return "complete"
    if merged:
        return "partial"
    return "not_started"


def _member(change: Change, place: tuple[str, int], result: PullAssessment | str, needs: list[str]) -> Member:
    """Return a change with as much as could be read of its pull request."""
    repo, number = place
    member = Member(
        id=change.id,
        repo=repo,
        number=number,
        state="unknown",
        verdict="needs_evidence",
        sha=None,
        policy_digest="",
        needs=tuple(needs),
        owner=change.owner or "nobody",
        assessment=None,
    )
    if isinstance(result, str):
        return member
    known: dict[str, object] = {"verdict": result.verdict, "policy_digest": result.policy_digest, "assessment": result}
    if result.pull:
        known["state"] = result.pull.state
        known["sha"] = result.pull.head_sha
        known["owner"] = change.owner or f"@{result.pull.author}"
    return member.model_copy(update=known)


def _own_obstacles(member: Member, result: PullAssessment | str) -> Iterator[tuple[Verdict, str]]:
    """Yield what holds up a pull request by itself, if anything does."""
    if isinstance(result, str):
        yield "needs_evidence", result
    elif member.state == "closed":
        yield "blocked", "It was closed without a merge."
    elif member.state != "merged" and result.verdict in ("blocked", "needs_evidence"):
        reasons = [blocker.message for blocker in result.gate.blockers]
        reasons.extend(finding.message for finding in result.findings if finding.blocks)
        reasons.extend(item.reason for item in result.evidence if item.required and not item.settled)
        yield result.verdict, reasons[0]


def _unmet_requirements(change: Change, changes: Sequence[Change]) -> Iterator[tuple[Verdict, str]]:
    """Yield each thing that a change requires, and that the set provides in a wrong version or not at all."""
    for name, constraint in change.requires.items():
        versions = {other.id: other.provides[name] for other in changes if name in other.provides}
        if not versions:
            yield "needs_evidence", f"It requires {name} {constraint}, which no change of the set provides."
        for provider, version in versions.items():
            if not SpecifierSet(constraint).contains(version, prereleases=True):
                yield "blocked", f"It requires {name} {constraint}, and {provider} provides {version}."


def _merged_ahead_of(member: Member, members: Mapping[str, Member]) -> list[str]:
    """Return the ids that a merged member needs, and that are known not to be merged."""
    if member.state != "merged":
        return []
    return [needed for needed in member.needs if members[needed].state in ("open", "closed")]
