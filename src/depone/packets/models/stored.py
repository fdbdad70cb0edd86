"""A packet or assessment read back from a file. Whichever release wrote it, these fields are there."""

from datetime import datetime

from pydantic import ConfigDict

from depone.core.base import Value


# These read stored files, of older and newer releases too. A new field must be optional, and unknown ones are ignored.
class _Open(Value):
    model_config = ConfigDict(extra="ignore")


class StoredSubject(_Open):
    type: str
    repo: str
    number: int | None = None
    ref: str | None = None
    sha: str | None = None
    tree: str | None = None
    base_ref: str | None = None
    base_sha: str | None = None


class StoredReuse(_Open):
    may_be_signed: bool = False


class StoredProvenance(_Open):
    source_content_digest: str | None = None
    reused_tests: StoredReuse | None = None


class StoredItem(_Open):
    id: str
    state: str
    freshness: str
    completeness: str
    reason: str
    provenance: StoredProvenance = StoredProvenance()
    expires_at: datetime | None = None


class StoredFinding(_Open):
    rule: str
    severity: str
    path: str | None = None
    message: str

    def __str__(self) -> str:
        if self.path:
            return f"{self.severity} {self.rule} {self.path}: {self.message}"
        return f"{self.severity} {self.rule}: {self.message}"


class StoredPacket(_Open):
    """`intact` is set by the reader: the file's content matches its `contentDigest`."""

    schema_version: str
    generator_version: str
    verdict: str | None = None
    subject: StoredSubject
    evidence: tuple[StoredItem, ...]
    findings: tuple[StoredFinding, ...] = ()
    policy_digest: str | None = None
    collected_at: datetime
    expires_at: datetime | None = None
    intact: bool = False
