"""Whether enough trusted signers stand behind an envelope."""

from datetime import datetime, timedelta

from depone.core.clock import stamp
from depone.core.text import count
from depone.policy.schema import Signer, Trust
from depone.signing import keys
from depone.signing.envelope import Envelope

_CLOCK_SKEW = timedelta(minutes=10)


def vouching(envelope: Envelope, trust: Trust, role: str, now: str, *, acting: bool = False) -> tuple[list[str], str]:
    """The names that count, and why they are not enough. Two keys of one name, as in a rotation, count once.

    The time of signing is the signer's own word. So for something that is `acting` now, a key must also be valid now.
    """
    signed_at = str(envelope.content[1].get("signedAt", ""))
    held = [(signer, keys.public(signer.key, f"The key of {signer.name}")) for signer in trust.signers]
    revoked = {keys.id_of(key) for signer, key in held if signer.revoked}
    names: dict[str, str] = {}
    doubts = []
    for signer, key in held:
        if envelope.is_signed_by(key):
            if keys.id_of(key) in revoked:
                doubts.append(f"the key of {signer.name} is revoked")
            elif role not in signer.roles:
                doubts.append(f"{signer.name} lacks the role '{role}'")
            elif not all(_is_valid(signer, time) for time in (signed_at, *[now] * acting)):
                doubts.append(f"the key of {signer.name} is outside its period")
            else:
                names.setdefault(keys.id_of(key), signer.name)
    counted = list({name.casefold(): name for name in names.values()}.values())
    needed = next((number for name, number in trust.thresholds.items() if name == role), 1)
    if len(counted) < needed:
        short = f"it has {count(len(counted), 'trusted signer')}, and needs {needed}"
        return counted, "; ".join(doubts) or (
            short if counted else "no signature matches: it was altered, or another key signed it"
        )
    if not "2" < signed_at <= stamp(datetime.fromisoformat(now) + _CLOCK_SKEW):
        return counted, "its time of signing is missing, or has not come yet"
    return counted, ""


def _is_valid(signer: Signer, time: str) -> bool:
    return (signer.valid_from or "") <= time[:10] <= (signer.valid_until or "9")
