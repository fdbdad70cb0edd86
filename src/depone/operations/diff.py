"""Compares two stored packets."""

from pathlib import Path

from depone.ledger.packets import read_packet
from depone.model.base import Value
from depone.model.clock import now
from depone.model.packet import PacketDiff
from depone.rules.continuity import compare


class DiffRequest(Value):
    old: Path
    new: Path


def diff(request: DiffRequest) -> PacketDiff:
    return compare(read_packet(request.old), read_packet(request.new), now())
