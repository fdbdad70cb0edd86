"""Compares two packets about one subject. What the old one verified is never carried into the new."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

from depone.core.credentials import scrub
from depone.core.errors import DeponeError
from depone.core.text import listing
from depone.packets.models.packet import ItemChange, PacketDiff
from depone.packets.models.stored import StoredItem, StoredPacket, StoredSubject

_WHOLE = ("fresh", "complete")


def compare(old: StoredPacket, new: StoredPacket, at: str) -> PacketDiff:
    if _identity(old.subject) != _identity(new.subject):
        raise DeponeError(
            f"These packets are about different subjects: {_name(old.subject)} and {_name(new.subject)}.",
            "Compare two packets of one pull request, issue or release.",
        )
    now = datetime.fromisoformat(at)
    reasons = tuple(dict.fromkeys([*_between(old, new), *_within("old", old, now), *_within("new", new, now)]))
    before, after = ({item.id: item for item in side.evidence} for side in (old, new))
    changes = tuple(
        ItemChange(
            id=id,
            before=_standing(before.get(id)),
            after=_standing(after.get(id)),
            reason=after[id].reason[:300] if id in after else "The new packet lacks it, so it is no longer verified.",
        )
        for id in {**before, **after}
        if id not in before or id not in after or _differs(before[id], after[id])
    )
    was, is_now = (dict.fromkeys(map(str, side.findings)) for side in (old, new))
    result = PacketDiff(
        subject=_name(new.subject),
        verify_again=bool(reasons),
        reasons=reasons,
        old_verdict=old.verdict,
        new_verdict=new.verdict,
        changes=changes,
        unchanged=len({**before, **after}) - len(changes),
        new_findings=tuple(finding[:300] for finding in is_now if finding not in was),
        gone_findings=tuple(finding[:300] for finding in was if finding not in is_now),
    )
    return scrub(result)


def _identity(subject: StoredSubject) -> tuple[object, ...]:
    return subject.type, subject.repo.casefold(), subject.number or subject.ref


def _name(subject: StoredSubject) -> str:
    which = f"#{subject.number}" if subject.number else subject.ref or ""
    return f"{subject.repo} {subject.type.replace('_', ' ')} {which}".strip()


def _between(old: StoredPacket, new: StoredPacket) -> Iterator[str]:
    pairs = {
        "head": (old.subject.tree or old.subject.sha, new.subject.tree or new.subject.sha),
        "base": (old.subject.base_sha, new.subject.base_sha),
        "base branch": (old.subject.base_ref, new.subject.base_ref),
        "policy": (old.policy_digest, new.policy_digest),
        "schema": (old.schema_version, new.schema_version),
        "generator": (old.generator_version, new.generator_version),
    }
    for what, (before, after) in pairs.items():
        if before != after:
            yield f"The {what} changed, from {(before or 'none')[:12]} to {(after or 'none')[:12]}."
    texts = {item.id: item.provenance.source_content_digest for item in old.evidence}
    kept = [item for item in new.evidence if item.id in texts]
    if edited := [item.id for item in kept if texts[item.id] != item.provenance.source_content_digest]:
        yield f"The text behind {listing(edited)} changed."
    if _moment(new.collected_at) < _moment(old.collected_at):
        yield "The new packet was collected before the old one."


def _within(which: str, packet: StoredPacket, now: datetime) -> Iterator[str]:
    if packet.schema_version != "1.0":
        yield f"The {which} packet has the schema {packet.schema_version[:20]}, which this Depone does not know."
    elif not packet.intact:
        yield f"The {which} packet does not match its own digest: it was edited, or another tool wrote it."
    ends = [moment for moment in (packet.expires_at, *(item.expires_at for item in packet.evidence)) if moment]
    if any(_moment(moment) <= now for moment in ends):
        yield f"The {which} packet has expired."
    if stale := [item.id for item in packet.evidence if item.freshness == "stale"]:
        yield f"The {which} packet holds stale evidence: {listing(stale, 5)}."
    if repeated := [id for id, times in Counter(item.id for item in packet.evidence).items() if times > 1]:
        yield f"The {which} packet repeats {listing(repeated, 5)}."


def _moment(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _standing(item: StoredItem | None) -> str | None:
    if item is None:
        return None
    return ", ".join([item.state, *(word for word in (item.freshness, item.completeness) if word not in _WHOLE)])


def _differs(before: StoredItem, after: StoredItem) -> bool:
    return (_standing(before), before.reason) != (_standing(after), after.reason)
