"""Tells GitHub's refusals apart: forbidden, disabled, absent and rate-limited are different answers."""

import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime

from depone.core.gap import Gap

TOKEN_REMEDY = "Set GITHUB_TOKEN, or run `gh auth login`."
_DISABLED = re.compile(r"\b(is|are) disabled|not enabled|must be enabled|no analysis found|upgrade to github", re.I)
_KNOWN = re.compile(
    r"bad credentials|branch not (protected|found)|no commit found|no analysis found|validation failed|saml enforcement"
    r"|resource not accessible|upgrade to github pro|repository is empty|ip allow list",
    re.I,
)
_NEEDS = "x-accepted-github-permissions"
_SECONDARY_WAIT = 60.0


def pause(status: int, headers: Mapping[str, str], message: str) -> float | None:
    """The seconds that GitHub asks to wait, if this reply is a rate limit."""
    exhausted = headers.get("x-ratelimit-remaining") == "0"
    named = "rate limit" in message.lower()
    if not (status == 429 or (status == 403 and (exhausted or "retry-after" in headers)) or named):
        return None
    if re.fullmatch(r"[0-9]{1,6}", after := headers.get("retry-after", "")):
        return float(after)
    if exhausted and re.fullmatch(r"[0-9]{1,10}", reset := headers.get("x-ratelimit-reset", "")):
        return max(0.0, int(reset) - time.time()) + 0.5
    return _SECONDARY_WAIT


def rate_limited(seconds: float, signed_in: bool) -> Gap:
    until = datetime.fromtimestamp(time.time() + seconds, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
    remedy = f"Try again after {until}." + ("" if signed_in else f" A token has a higher limit. {TOKEN_REMEDY}")
    return Gap(kind="rate_limited", detail=f"GitHub's rate limit is reached, and resets at {until}", remedy=remedy)


def refusal(status: int, headers: Mapping[str, str], message: str, permission: str, signed_in: bool) -> Gap:
    """An error's text can quote anything, so only phrases that are known are passed on."""
    known = _KNOWN.search(message)
    said = f"GitHub answered {status}" + (f" ({known[0]})" if known else "")
    named = re.fullmatch(r"[a-z_]{1,40}=(read|write)([,; ]+[a-z_]{1,40}=(read|write)){0,5}", headers.get(_NEEDS, ""))
    return _gap(status, message, said, named[0] if named else permission, signed_in).model_copy(
        update={"status": status}
    )


def _gap(status: int, message: str, said: str, wanted: str, signed_in: bool) -> Gap:
    grant = f"Use a token with the permission {wanted}." if signed_in else TOKEN_REMEDY
    if status == 401 and signed_in:
        return Gap(kind="unauthenticated", detail=f"the token was refused: {said}", remedy=f"Renew it. {TOKEN_REMEDY}")
    if status in (403, 404, 410) and _DISABLED.search(message):
        return Gap(kind="disabled", detail=f"it is disabled: {said}", remedy="Enable it in the repository's settings.")
    if status in (401, 403):
        lack = f"the token lacks the permission {wanted}" if signed_in else "it needs a token"
        return Gap(kind="forbidden", detail=f"{lack}: {said}", remedy=grant)
    if status in (404, 410) or (status == 422 and "no commit found" in message.lower()):
        return Gap(kind="not_found", detail=f"it is absent, or hidden without {wanted}: {said}", remedy=grant)
    return Gap(kind="unavailable" if status >= 500 else "malformed", detail=said)
