"""Everything that was collected about a local change. Judging it needs nothing else but a policy and a time."""

from depone.behaviour.models import Behaviour
from depone.check.models.task import TaskNotes, TaskScope
from depone.core.base import Value
from depone.core.change import Change, Document
from depone.core.evidence import Evidence, Subject
from depone.core.runs import CommandResult, Grid, Isolation
from depone.core.turn import Turn
from depone.deep.models import Depth, Inquiry, Proposals
from depone.policy.models import Instrument, Overrides
from depone.scans.models import Inspection, Scan, Scanner
from depone.specs.models import Specs
from depone.testrun.models import Account, Claims, CodeSigns, MustPass, Reversal


class Snapshot(Value):
    """`grids` is None when no run was asked for. `edited_since` lists the paths that changed during collection.

    Snapshots are stored, so a new field needs a default. `claims` and `account` are None in one from a release
    that took none.
    """

    subject: Subject
    change: Change
    codeowners: Document | None = None
    related_tests: tuple[Document, ...] = ()
    code_signs: CodeSigns = CodeSigns()
    scans: tuple[Scan, ...] = ()
    inspection: Inspection = Inspection()
    grids: tuple[Grid, ...] | None = None
    reversals: tuple[Reversal, ...] = ()
    account: Account | None = None
    behaviour: Behaviour | None = None
    must_pass: tuple[MustPass, ...] = ()
    claims: Claims | None = None
    cached_at: str | None = None
    run_notes: tuple[str, ...] = ()
    commands: tuple[CommandResult, ...] = ()
    edited_since: tuple[str, ...] = ()
    depth: Depth | None = None
    proposals: Proposals | None = None
    proofs: tuple[Inquiry, ...] = ()
    verified: dict[Instrument, Evidence] = {}
    overrides: Overrides = Overrides()
    remit: TaskScope | None = None
    tasks: TaskNotes | None = None
    # The local default branch, if it has waivers that its remote lacks.
    unpushed_waivers: str | None = None
    reproduction: CommandResult | None = None
    isolation: Isolation | None = None
    turn: Turn | None = None
    specs: Specs | None = None

    def scan(self, scanner: Scanner) -> Scan | None:
        return next((scan for scan in self.scans if scan.scanner == scanner), None)
