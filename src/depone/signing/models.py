"""What is signed, decided and waived."""

from typing import Any, Literal

from depone.core.base import Value
from depone.core.choices import Stage
from depone.core.evidence import Evidence, Finding, Freshness, Subject
from depone.core.predicate import Predicate


# Stored in signed files.
class SignedEvidence(Predicate):
    """`canonicalSha256` covers the whole `result`, as RFC 8785 writes it. `provenance` is a SLSA file's SHA-256."""

    stage: Stage
    repository: str
    commit: str | None
    tree: str | None
    policy_digest: str | None
    tool_version: str
    collected_at: str
    canonical_sha256: str
    provenance: str | None = None
    result: dict[str, Any]


# An organisation's policy, as text. Stored in signed files.
class SignedPolicy(Predicate):
    name: str
    version: int
    expires: str
    policy: str


class Signature(Value):
    """The fields about the content are null unless `ok`."""

    ok: bool
    message: str
    signers: tuple[str, ...] = ()
    kind: str | None = None
    signed_at: str | None = None
    repository: str | None = None
    commit: str | None = None
    tree: str | None = None
    policy_digest: str | None = None
    verdict: str | None = None
    proves: str = "Origin and integrity: the holder of the key signed exactly these bytes."
    does_not_prove: str = "That the code is correct or safe, that the signer ran anything, or when it was signed."


# Stored in the snapshots of pull requests.
class Attested(Value):
    """A signed `check` that was offered for a pull request. With a `problem`, nothing of it counts."""

    problem: str = ""
    signers: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    findings: tuple[Finding, ...] = ()


# Stored in the ledger.
class Decision(Value):
    """A person's word, as they gave it. It is no review on GitHub, and lifts no block."""

    decision: Literal["approve", "reject"]
    by: str
    at: str
    at_terminal: bool
    reason: str
    subject: Subject
    verdict: str
    evidence_digest: str
    policy_digest: str | None
    corrects: int | None = None
    entry: int | None = None
    freshness: Freshness | None = None


class Decisions(Value):
    decisions: tuple[Decision, ...]


# A kept snapshot that another policy would judge differently.
class Shift(Value):
    snapshot: str
    subject: Subject
    before: str
    after: str
    reasons: tuple[str, ...]


# What came of trying a policy on the kept snapshots.
class Simulation(Value):
    replayed: int
    changed: tuple[Shift, ...]
    unread: tuple[str, ...] = ()


class WaiverStanding(Value):
    """`why` says what keeps it from applying."""

    id: str
    rule: str
    paths: tuple[str, ...]
    reason: str
    control: str
    requester: str
    approver: str | None
    expires: str
    state: Literal["requested", "active", "expired", "revoked", "void"]
    why: str = ""


class Waivers(Value):
    message: str
    waivers: tuple[WaiverStanding, ...]
