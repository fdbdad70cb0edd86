"""What a reviewer is shown: a record that remembers, the exhibits of a report, lineage, and trends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from depone.core.base import Value
from depone.core.evidence import Finding, Freshness, Subject, Verdict
from depone.core.runs import Grid
from depone.specs.models import Concern

Observation = Literal["new", "repeated", "changed", "not_observed", "returned"]
Disposition = Literal["open", "dismissed", "resolved"]
Fate = Literal["still_blocked", "mended", "excused", "taken_back", "merged_while_blocked", "unknown"]


# Stored in the ledger, as part of a Revision.
class Noted(Value):
    """`id` survives moved lines. `evidence` changes when what the finding rests on does.

    `returns` counts the times that it has come back after being gone.
    """

    id: str
    evidence: str
    observation: Observation
    disposition: Disposition = "open"
    finding: Finding
    returns: int = 0


# Stored in the ledger, as part of a Revision.
class Opinion(Value):
    """A model's finding. It changes no verdict."""

    label: Literal["model"] = "model"
    agent: str
    path: str
    line: int
    message: str


# One look at a change. Stored in the ledger, under the kind `review`.
class Revision(Value):
    number: int
    at: str
    phase: Literal["completed", "failed"] = "completed"
    subject: Subject
    verdict: Verdict
    coverage: Literal["complete", "limited"]
    content_digest: str
    findings: tuple[Noted, ...]
    opinions: tuple[Opinion, ...] = ()
    notes: tuple[str, ...] = ()
    profile: str | None = None
    seconds: float | None = None


# A person's word on one finding. Stored in the ledger, under the kind `disposition`.
class Disposed(Value):
    finding: str
    evidence: str
    disposition: Disposition
    by: str
    reason: str
    returns: int = 0


class Record(Value):
    """`freshness` is of the last revision, now. `availability` says whether its whole result is still in the ledger."""

    id: str
    archived: bool
    freshness: Freshness
    availability: Literal["available", "pruned"]
    revisions: tuple[Revision, ...]


class Records(Value):
    records: tuple[Record, ...]


class DiffLine(Value):
    """`sign` is "+", "-", " ", or "@" between stretches. `number` is in the new file.

    `note` says what the text does not show.
    """

    sign: str
    number: int | None
    text: str
    uncovered: bool = False
    note: str = ""


class FileDiff(Value):
    """`notes` say what changed apart from its lines, and which lines are left out."""

    path: str
    status: str
    lines: tuple[DiffLine, ...]
    notes: tuple[str, ...] = ()


class Exhibits(Value):
    """`policyLines` says, by a rule's id, where the policy sets it."""

    grids: tuple[Grid, ...] = ()
    files: tuple[FileDiff, ...] = ()
    left_out: tuple[str, ...] = ()
    specs: tuple[Concern, ...] = ()
    policy_lines: dict[str, str] = {}


class Node(Value):
    id: str
    kind: str
    label: str


class Edge(Value):
    start: str
    end: str
    source: str
    freshness: Freshness


class Lineage(Value):
    target: str
    nodes: tuple[Node, ...]
    links: tuple[Edge, ...]


class Measure(Value):
    """With fewer than 20 `samples`, `enough` is false, and nothing is plotted. Each row is a label with its counts."""

    title: str
    samples: int
    enough: bool
    rows: dict[str, dict[str, Any]]


class Block(Value):
    """One reason for which a change was blocked. `rule` is the id of a rule, or of an item of evidence."""

    rule: str
    title: str
    place: str = ""
    message: str = ""


class BlockedChange(Value):
    """`name` is its branch or pull request. `versions` counts its blocked versions, and `fate` is what became of it."""

    name: str
    blocked_on: str
    versions: int
    reasons: tuple[Block, ...]
    fate: Fate
    decided_on: str | None = None


class Dashboard(Value):
    """`blocked` has the 50 newest of the `blockedInAll` changes that were blocked."""

    schema_version: Literal["1.0"] = "1.0"
    repository: str | None
    measures: dict[str, Measure]
    blocked: tuple[BlockedChange, ...] = ()
    blocked_in_all: int = 0


@dataclass
class Beside:
    """What an operation leaves for a view, beside its result. Exhibits are made only if they are `wanted`."""

    wanted: bool = False
    exhibits: Exhibits | None = None
    revision: Revision | None = None
    file_notes: Sequence[str] = ()
