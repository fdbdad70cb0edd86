"""Whether enough trusted signers stand behind an envelope."""

from datetime import datetime, timedelta

from depone.core.clock import stamp
from depone.core.text import count
from depone.policy.schema import Signer, Trust
from depone.signing import keys
from depone.signing.envelope import Envelope

_CLOCK_SKEW = timedelta(minutes=10)


def vouching(envelope: Envelope, trust: Trust, role: str, now: str, *, acting: bool = False) -> tuple[list[str], str]:
    """Return the names of the signers that count, and why they are not enough, which is empty if they are.

    The time of signing is the signer's own word. So for something that is `acting` now, a key must also be valid now.
    """
    _, predicate = envelope.content
    signed_at = str(predicate.get("signedAt", ""))
    times = [signed_at]
    if acting:
        times.append(now)
    counted, doubts = _signers(envelope, trust, role, times)
    needed = _threshold(trust, role)
    if len(counted) < needed:
        return counted, _why_too_few(counted, needed, doubts)
    if not _is_plausible(signed_at, now):
        return counted, "its time of signing is missing, or has not come yet"
    return counted, ""


def _signers(envelope: Envelope, trust: Trust, role: str, times: list[str]) -> tuple[list[str], list[str]]:
    """Return the names of the signers that count, and why each other signer of the envelope does not.

    One key under two names counts once. So do two keys of one name, as in a rotation.
    """
    signers = [(signer, keys.public(signer.key, f"The key of {signer.name}")) for signer in trust.signers]
    # A key that is revoked under one name is revoked under all.
    revoked = {keys.id_of(key) for signer, key in signers if signer.revoked}
    names_by_key: dict[str, str] = {}
    doubts = []
    for signer, key in signers:
        if not envelope.is_signed_by(key):
            continue
        key_id = keys.id_of(key)
        if key_id in revoked:
            doubts.append(f"the key of {signer.name} is revoked")
        elif role not in signer.roles:
            doubts.append(f"{signer.name} lacks the role '{role}'")
        elif not all(_is_valid(signer, time) for time in times):
            doubts.append(f"the key of {signer.name} is outside its period")
        else:
            names_by_key.setdefault(key_id, signer.name)
    distinct = {name.casefold(): name for name in names_by_key.values()}
    return list(distinct.values()), doubts


def _threshold(trust: Trust, role: str) -> int:
    """Return how many signers a role needs."""
    for name, number in trust.thresholds.items():
        if name == role:
            return number
    return 1


def _why_too_few(counted: list[str], needed: int, doubts: list[str]) -> str:
    if doubts:
        return "; ".join(doubts)
    if counted:
        return f"it has {count(len(counted), 'trusted signer')}, and needs {needed}"
    return "no signature matches: it was altered, or another key signed it"


def _is_plausible(signed_at: str, now: str) -> bool:
    """Return whether a time of signing is there, and does not lie in the future."""
    # Stamps are compared as text. One that is missing, or from before the year 2000, sorts first.
    if signed_at <= "2":
        return False
    latest = stamp(datetime.fromisoformat(now) + _CLOCK_SKEW)
    return signed_at <= latest


def _is_valid(signer: Signer, time: str) -> bool:
    """Return whether a time lies in a key's period, which includes its first day and its last."""
    # Days are compared as text, and these defaults sort before and after any date.
    first_day = signer.valid_from or ""
    last_day = signer.valid_until or "9"
    return first_day <= time[:10] <= last_day
