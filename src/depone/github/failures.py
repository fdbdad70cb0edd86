"""Tells GitHub's refusals apart: forbidden, disabled, absent and rate-limited are different answers."""

import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime

from depone.core.gap import Gap

TOKEN_REMEDY = "Set GITHUB_TOKEN (for an Enterprise Server, GH_ENTERPRISE_TOKEN), or run `gh auth login`."
_DISABLED = re.compile(r"\b(is|are) disabled|not enabled|must be enabled|no analysis found|upgrade to github", re.I)
_KNOWN_PHRASE = re.compile(
    r"bad credentials|branch not (protected|found)|no commit found|no analysis found|validation failed|saml enforcement"
    r"|resource not accessible|upgrade to github pro|repository is empty|ip allow list",
    re.I,
)
# Such as "contents=read; pull_requests=write".
_PERMISSION_LIST = re.compile(r"[a-z_]{1,40}=(read|write)([,; ]+[a-z_]{1,40}=(read|write)){0,5}")
# The seconds to wait after a secondary rate limit, which may name no time.
_SECONDARY_WAIT = 60.0


def rate_limit_wait(status: int, headers: Mapping[str, str], message: str) -> float | None:
    """Return the seconds that GitHub asks to wait, or None if this reply is not a rate limit."""
    if not _is_rate_limit(status, headers, message):
        return None
    retry_after = headers.get("retry-after", "")
    if re.fullmatch(r"[0-9]{1,6}", retry_after):
        return float(retry_after)
    resets_at = headers.get("x-ratelimit-reset", "")
    if _quota_is_used_up(headers) and re.fullmatch(r"[0-9]{1,10}", resets_at):
        return max(0.0, int(resets_at) - time.time()) + 0.5
    return _SECONDARY_WAIT


def _is_rate_limit(status: int, headers: Mapping[str, str], message: str) -> bool:
    if status == 429 or "rate limit" in message.lower():
        return True
    # A 403 also stands for a missing permission. The headers tell the two apart.
    return status == 403 and (_quota_is_used_up(headers) or "retry-after" in headers)


def _quota_is_used_up(headers: Mapping[str, str]) -> bool:
    return headers.get("x-ratelimit-remaining") == "0"


def rate_limited(seconds: float, signed_in: bool) -> Gap:
    """Return the gap for a rate limit that ends in `seconds`."""
    until = datetime.fromtimestamp(time.time() + seconds, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
    remedy = f"Try again after {until}."
    if not signed_in:
        remedy += f" A token has a higher limit. {TOKEN_REMEDY}"
    return Gap(kind="rate_limited", detail=f"GitHub's rate limit is reached, and resets at {until}", remedy=remedy)


def refusal(status: int, headers: Mapping[str, str], message: str, permission: str, signed_in: bool) -> Gap:
    """Return the gap that an error reply stands for. `permission` is named in it, unless GitHub names its own."""
    accepted = headers.get("x-accepted-github-permissions", "")
    if _PERMISSION_LIST.fullmatch(accepted):
        permission = accepted
    gap = _classify(status, message, permission, signed_in)
    return gap.model_copy(update={"status": status})


def _classify(status: int, message: str, permission: str, signed_in: bool) -> Gap:
    """Return the kind of a refusal, with its detail and remedy."""
    answer = _describe_answer(status, message)
    if status == 401 and signed_in:
        remedy = f"Renew it. {TOKEN_REMEDY}"
        return Gap(kind="unauthenticated", detail=f"the token was refused: {answer}", remedy=remedy)
    if status in (403, 404, 410) and _DISABLED.search(message):
        remedy = "Enable it in the repository's settings."
        return Gap(kind="disabled", detail=f"it is disabled: {answer}", remedy=remedy)

    if signed_in:
        cause = f"the token lacks the permission {permission}"
        remedy = f"Use a token with the permission {permission}."
    else:
        cause = "it needs a token"
        remedy = TOKEN_REMEDY
    if status in (401, 403):
        return Gap(kind="forbidden", detail=f"{cause}: {answer}", remedy=remedy)
    if status in (404, 410) or (status == 422 and "no commit found" in message.lower()):
        return Gap(kind="not_found", detail=f"it is absent, or hidden without {permission}: {answer}", remedy=remedy)

    if status >= 500:
        return Gap(kind="unavailable", detail=answer)
    return Gap(kind="malformed", detail=answer)


def _describe_answer(status: int, message: str) -> str:
    # An error's text can quote anything, so only phrases that are known are passed on.
    known = _KNOWN_PHRASE.search(message)
    if known:
        return f"GitHub answered {status} ({known[0]})"
    return f"GitHub answered {status}"
