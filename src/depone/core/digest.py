"""SHA-256 over canonical JSON (RFC 8785)."""

import hashlib
from typing import Any

import rfc8785

# These differ between two collections of the same facts, at another time or on another machine.
_VOLATILE = frozenset(
    {"collectedAt", "sourceUpdatedAt", "expiresAt", "durationMs", "requestId", "contentDigest", "cachedAt", "toolchain"}
    | {"reusedTests"}
)
# The MCP server puts these beside a result.
_ENVELOPE = frozenset({"trustBoundary", "promptInjectionWarnings"})


def digest(data: Any) -> str:
    """Return the SHA-256 of JSON data, in hexadecimal. The order of keys makes no difference."""
    return hashlib.sha256(rfc8785.dumps(data)).hexdigest()


def content_digest(data: Any) -> str:
    """Return the digest of what was found, which is the same whenever it was found."""
    return digest(_stable(data))


def _stable(data: Any) -> Any:
    """Return JSON data without its volatile and envelope keys, at any depth."""
    if isinstance(data, dict):
        return {key: _stable(value) for key, value in data.items() if key not in _VOLATILE and key not in _ENVELOPE}
    if isinstance(data, list):
        return [_stable(value) for value in data]
    return data
