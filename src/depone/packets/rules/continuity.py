"""Compares two packets about one subject. What the old one verified is never carried into the new."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

from depone.core.credentials import scrub
from depone.core.errors import DeponeError
from depone.core.text import listing
from depone.packets.models.packet import ItemChange, PacketDiff
from depone.packets.models.stored import StoredItem, StoredPacket, StoredSubject

_LONGEST_TEXT = 300
# An item is normally fresh and complete, so its standing mentions only anything else.
_UNREMARKABLE = ("fresh", "complete")


def compare(old: StoredPacket, new: StoredPacket, at: str) -> PacketDiff:
    """Return how two packets differ, as seen at the time `at`. Raises DeponeError if their subjects differ."""
    if _identity(old.subject) != _identity(new.subject):
        raise DeponeError(
            f"These packets are about different subjects: {_name(old.subject)} and {_name(new.subject)}.",
            "Compare two packets of one pull request, issue or release.",
        )
    reasons = _reasons_to_verify_again(old, new, datetime.fromisoformat(at))
    changes, unchanged = _compare_evidence(old, new)
    result = PacketDiff(
        subject=_name(new.subject),
        verify_again=bool(reasons),
        reasons=reasons,
        old_verdict=old.verdict,
        new_verdict=new.verdict,
        changes=tuple(changes),
        unchanged=unchanged,
        new_findings=_findings_only_in(new, old),
        gone_findings=_findings_only_in(old, new),
    )
    return scrub(result)


def _identity(subject: StoredSubject) -> tuple[object, ...]:
    return subject.type, subject.repo.casefold(), subject.number or subject.ref


def _name(subject: StoredSubject) -> str:
    """Return a subject in words, such as `acme/shop pull request #7`."""
    which = subject.ref or ""
    if subject.number:
        which = f"#{subject.number}"
    kind = subject.type.replace("_", " ")
    return f"{subject.repo} {kind} {which}".strip()


def _reasons_to_verify_again(old: StoredPacket, new: StoredPacket, now: datetime) -> tuple[str, ...]:
    """Return each reason why what the old packet verified says nothing about the subject now."""
    reasons = list(_changed_circumstances(old, new))
    reasons.extend(_defects("old", old, now))
    reasons.extend(_defects("new", new, now))
    return tuple(dict.fromkeys(reasons))


def _changed_circumstances(old: StoredPacket, new: StoredPacket) -> Iterator[str]:
    """Yield a sentence for each thing that the evidence rests on, and that differs between the packets."""
    circumstances = {
        "head": (old.subject.tree or old.subject.sha, new.subject.tree or new.subject.sha),
        "base": (old.subject.base_sha, new.subject.base_sha),
        "base branch": (old.subject.base_ref, new.subject.base_ref),
        "policy": (old.policy_digest, new.policy_digest),
        "schema": (old.schema_version, new.schema_version),
        "generator": (old.generator_version, new.generator_version),
    }
    for what, (before, after) in circumstances.items():
        if before != after:
            yield f"The {what} changed, from {_abbreviated(before)} to {_abbreviated(after)}."
    edited = _ids_with_edited_text(old, new)
    if edited:
        yield f"The text behind {listing(edited)} changed."
    if _with_time_zone(new.collected_at) < _with_time_zone(old.collected_at):
        yield "The new packet was collected before the old one."


def _abbreviated(value: str | None) -> str:
    if not value:
        return "none"
    return value[:12]


def _ids_with_edited_text(old: StoredPacket, new: StoredPacket) -> list[str]:
    """Return the ids of the items that both packets have, but bind to different texts."""
    old_digests = {item.id: item.provenance.source_content_digest for item in old.evidence}
    edited = []
    for item in new.evidence:
        if item.id in old_digests and old_digests[item.id] != item.provenance.source_content_digest:
            edited.append(item.id)
    return edited


def _defects(which: str, packet: StoredPacket, now: datetime) -> Iterator[str]:
    """Yield a sentence for each reason not to rely on one packet. `which` is "old" or "new"."""
    if packet.schema_version != "1.0":
        yield f"The {which} packet has the schema {packet.schema_version[:20]}, which this Depone does not know."
    elif not packet.intact:
        yield f"The {which} packet does not match its own digest: it was edited, or another tool wrote it."
    if _has_expired(packet, now):
        yield f"The {which} packet has expired."
    stale = [item.id for item in packet.evidence if item.freshness == "stale"]
    if stale:
        yield f"The {which} packet holds stale evidence: {listing(stale, 5)}."
    occurrences = Counter(item.id for item in packet.evidence)
    repeated = [item_id for item_id, times in occurrences.items() if times > 1]
    if repeated:
        yield f"The {which} packet repeats {listing(repeated, 5)}."


def _has_expired(packet: StoredPacket, now: datetime) -> bool:
    """Return whether the packet, or any item in it, has expired."""
    expiries = [item.expires_at for item in packet.evidence]
    expiries.append(packet.expires_at)
    return any(_with_time_zone(expiry) <= now for expiry in expiries if expiry)


def _with_time_zone(moment: datetime) -> datetime:
    """Return a time that can be compared with others. One without a zone is taken as UTC."""
    if moment.tzinfo:
        return moment
    return moment.replace(tzinfo=UTC)


def _compare_evidence(old: StoredPacket, new: StoredPacket) -> tuple[list[ItemChange], int]:
    """Return the items that are new, gone or different, and the number of the others."""
    old_items = {item.id: item for item in old.evidence}
    new_items = {item.id: item for item in new.evidence}
    changes = []
    unchanged = 0
    for item_id in old_items | new_items:
        before = old_items.get(item_id)
        after = new_items.get(item_id)
        if before and after and _is_same(before, after):
            unchanged += 1
            continue
        if after:
            reason = after.reason[:_LONGEST_TEXT]
        else:
            reason = "The new packet lacks it, so it is no longer verified."
        changes.append(ItemChange(id=item_id, before=_standing(before), after=_standing(after), reason=reason))
    return changes, unchanged


def _is_same(before: StoredItem, after: StoredItem) -> bool:
    return _standing(before) == _standing(after) and before.reason == after.reason


def _standing(item: StoredItem | None) -> str | None:
    """Return an item's state, freshness and completeness in words, such as `verified, stale`."""
    if item is None:
        return None
    words = [item.state]
    for word in (item.freshness, item.completeness):
        if word not in _UNREMARKABLE:
            words.append(word)
    return ", ".join(words)


def _findings_only_in(packet: StoredPacket, other: StoredPacket) -> tuple[str, ...]:
    """Return, as text, each finding of `packet` that `other` lacks."""
    own = dict.fromkeys(map(str, packet.findings))
    others = set(map(str, other.findings))
    return tuple(finding[:_LONGEST_TEXT] for finding in own if finding not in others)
