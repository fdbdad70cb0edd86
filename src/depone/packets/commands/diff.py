"""Compares two stored packets."""

from pathlib import Path

from depone.core.base import Value
from depone.core.clock import now
from depone.packets.collect.stored import read_packet
from depone.packets.models.packet import PacketDiff
from depone.packets.rules.continuity import compare


class DiffRequest(Value):
    old: Path
    new: Path


def diff(request: DiffRequest) -> PacketDiff:
    old = read_packet(request.old)
    new = read_packet(request.new)
    return compare(old, new, now())
