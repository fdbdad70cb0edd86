"""Every operation, with its input and output models. The reference docs are made from this table."""

from dataclasses import dataclass

from depone.model.base import Value
from depone.model.evidence import Assessment
from depone.model.gate import PullAssessment
from depone.model.packet import Packet, PacketDiff, Trace
from depone.model.reports import DemoReport, DoctorReport, PolicyReport
from depone.operations.check import CheckRequest
from depone.operations.diff import DiffRequest
from depone.operations.doctor import DoctorRequest
from depone.operations.evidence import EvidenceRequest
from depone.operations.policy import PolicyRequest
from depone.operations.pull import PrRequest
from depone.operations.replay import ReplayRequest
from depone.operations.trace import TraceRequest


@dataclass(frozen=True)
class Operation:
    """`writes` means anything beyond Depone's own local state."""

    name: str
    input: type[Value] | None
    output: type[Value]
    writes: bool = False


OPERATIONS = (
    Operation("check", CheckRequest, Assessment),
    Operation("pr", PrRequest, PullAssessment),
    Operation("evidence", EvidenceRequest, Packet),
    Operation("diff", DiffRequest, PacketDiff),
    Operation("trace", TraceRequest, Trace),
    Operation("replay", ReplayRequest, Assessment),
    Operation("doctor", DoctorRequest, DoctorReport),
    Operation("policy", PolicyRequest, PolicyReport),
    Operation("demo", None, DemoReport),
)
