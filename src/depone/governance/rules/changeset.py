"""Orders the pull requests of a change set, and says what holds it up. No member's evidence speaks for another."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import get_args

from packaging.specifiers import SpecifierSet

from depone.core.errors import DeponeError
from depone.core.evidence import Verdict
from depone.governance.models.estate import Blocker, ChangeSet, Member
from depone.policy.changeset import Change
from depone.pulls.models.gate import PullAssessment


def ordered(changes: Sequence[Change]) -> dict[str, list[str]]:
    """Each id with those that it needs, producers first."""
    needs = {
        one.id: list(
            dict.fromkeys(
                [*one.needs, *(o.id for o in changes if o is not one and o.provides.keys() & one.requires.keys())]
            )
        )
        for one in changes
    }
    if unknown := [name for names in needs.values() for name in names if name not in needs]:
        raise DeponeError(f"No change has the id '{unknown[0]}'.", "Correct `needs`.")
    try:
        return {id: needs[id] for id in TopologicalSorter(needs).static_order()}
    except CycleError as cycle:
        raise DeponeError(
            f"The change set has a cycle: {' → '.join(cycle.args[1])}.", "Split one change in two."
        ) from None


def judge(
    changes: Sequence[Change], places: Mapping[str, tuple[str, int]], results: Mapping[str, PullAssessment | str]
) -> ChangeSet:
    """A text in `results` says why that pull request could not be read."""
    needs, by_id = ordered(changes), {one.id: one for one in changes}
    members = {id: _member(by_id[id], places[id], results[id], needs[id]) for id in needs}
    blockers = [
        Blocker(member=id, owner=member.owner, verdict=verdict, message=message)
        for id, member in members.items()
        for verdict, message in (*_own(member, results[id]), *_between(by_id[id], member, members, changes))
    ]
    merged = [id for id, member in members.items() if member.state == "merged"]
    early = any(members[other].state in ("open", "closed") for id in merged for other in needs[id])
    verdicts = [*(one.verdict for one in blockers), *(one.verdict for one in members.values() if one.state == "open")]
    verdict: Verdict = min(verdicts, key=get_args(Verdict).index, default="ready")
    return ChangeSet(
        verdict=verdict,
        summary=f"{len(merged)} of {len(members)} merged; blockers: {len(blockers)}.",
        rollout="out_of_order"
        if early
        else "complete"
        if len(merged) == len(members)
        else "partial"
        if merged
        else "not_started",
        merge_order=tuple(needs),
        rollback_order=tuple(merged[::-1]),
        full_rollback_order=tuple(needs)[::-1],
        blockers=tuple(blockers),
        members=tuple(members.values()),
    )


def _member(change: Change, place: tuple[str, int], result: PullAssessment | str, needs: list[str]) -> Member:
    read = None if isinstance(result, str) else result
    pull = read.pull if read else None
    return Member(
        id=change.id,
        repo=place[0],
        number=place[1],
        state=pull.state if pull else "unknown",
        verdict=read.verdict if read else "needs_evidence",
        sha=pull.head_sha if pull else None,
        policy_digest=read.policy_digest if read else "",
        needs=tuple(needs),
        owner=change.owner or (f"@{pull.author}" if pull else "nobody"),
        assessment=read,
    )


def _own(member: Member, result: PullAssessment | str) -> Iterator[tuple[Verdict, str]]:
    if isinstance(result, str):
        yield "needs_evidence", result
    elif member.state == "closed":
        yield "blocked", "It was closed without a merge."
    elif member.state != "merged" and result.verdict in ("blocked", "needs_evidence"):
        reasons = [*(one.message for one in result.gate.blockers), *(f.message for f in result.findings if f.blocks)]
        reasons += [item.reason for item in result.evidence if item.required and not item.settled]
        yield result.verdict, reasons[0]


def _between(
    change: Change, member: Member, members: Mapping[str, Member], changes: Sequence[Change]
) -> Iterator[tuple[Verdict, str]]:
    for name, constraint in change.requires.items():
        offered = {other.id: other.provides[name] for other in changes if name in other.provides}
        if not offered:
            yield "needs_evidence", f"It requires {name} {constraint}, which no change of the set provides."
        for id, version in offered.items():
            if not SpecifierSet(constraint).contains(version, prereleases=True):
                yield "blocked", f"It requires {name} {constraint}, and {id} provides {version}."
    for other in member.needs if member.state == "merged" else ():
        if members[other].state in ("open", "closed"):
            yield "blocked", f"It was merged before {other}, which it needs. Roll it back, or merge {other}."
