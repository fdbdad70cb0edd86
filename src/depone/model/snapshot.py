"""Everything that was collected about a local change. Judging it needs nothing else but a policy and a time."""

from typing import Literal

from depone.model.agent import Turn
from depone.model.base import Value
from depone.model.change import Change, Document
from depone.model.deep import Depth, Instrument
from depone.model.evidence import Evidence, Subject
from depone.model.runs import CommandResult, Grid, Isolation
from depone.model.spec import Specs
from depone.model.task import Overrides, Remit

Scanner = Literal["checkwash", "kingfisher", "zizmor"]


class Alert(Value):
    """One result of an outside scanner, in that scanner's own terms."""

    rule: str
    path: str
    line: int | None = None
    severity: str = ""
    confidence: str = ""
    message: str = ""
    code: str = ""
    at_base: bool = False
    ignore_comments: tuple[str, ...] = ()


class Scan(Value):
    scanner: Scanner
    state: Literal["done", "absent", "failed"]
    detail: str = ""
    alerts: tuple[Alert, ...] = ()


class Snapshot(Value):
    """`grids` is None when no run was asked for. `edited_since` lists the paths that changed during collection."""

    subject: Subject
    change: Change
    codeowners: Document | None = None
    related_tests: tuple[Document, ...] = ()
    scans: tuple[Scan, ...] = ()
    grids: tuple[Grid, ...] | None = None
    run_notes: tuple[str, ...] = ()
    commands: tuple[CommandResult, ...] = ()
    edited_since: tuple[str, ...] = ()
    depth: Depth | None = None
    verified: dict[Instrument, Evidence] = {}
    overrides: Overrides = Overrides()
    remit: Remit | None = None
    reproduction: CommandResult | None = None
    isolation: Isolation | None = None
    turn: Turn | None = None
    specs: Specs | None = None

    def scan(self, scanner: Scanner) -> Scan | None:
        return next((scan for scan in self.scans if scan.scanner == scanner), None)
