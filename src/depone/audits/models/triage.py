"""Scanners' alerts, and what people decided about each."""

from datetime import date
from typing import Literal

from pydantic import AwareDatetime, ConfigDict

from depone.core.base import Sparse, Value
from depone.core.evidence import Severity

Disposition = Literal["fixed", "waived", "false_positive"]


# This is stored inside an entry, so only optional fields may be added.
class Sighting(Value):
    """One result of a scanner. Its fingerprint does not depend on its line number."""

    fingerprint: str
    tool: str
    rule: str
    severity: Severity
    path: str | None
    line: int | None
    message: str


# This is stored and committed, so only optional fields may be added.
class Entry(Sparse):
    """One line of `.depone/triage.jsonl`. Of the entries about an alert, the latest stands."""

    model_config = ConfigDict(extra="ignore")

    schema_version: Literal[1] = 1
    at: AwareDatetime
    fingerprint: str
    event: Literal["seen", "fixed", "waived", "false_positive"]
    alert: Sighting | None = None
    reason: str | None = None
    decision: str | None = None
    expires: date | None = None
    commit: str | None = None


class Standing(Sighting):
    """`note` is the reason that was given, or why the alert is untriaged again."""

    status: Literal["untriaged", "fixed", "waived", "false_positive"]
    note: str | None
    decision: str | None
    expires: date | None


class TriageReport(Value):
    """`falsePositiveRate` is their share of the alerts with a standing decision, and null if there is none."""

    counts: dict[str, int]
    false_positive_rate: float | None
    waivers: int
    expired_waivers: int
    next_expiry: date | None
    alerts: tuple[Standing, ...]
