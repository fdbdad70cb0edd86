"""Reads a stored packet or assessment."""

from pathlib import Path

from pydantic import ValidationError

from depone.core import limits
from depone.core.digest import content_digest
from depone.core.errors import DeponeError
from depone.packets.models.stored import StoredPacket
from depone.system.files import read_json

_REMEDY = "Name a file that `depone evidence` or `--format json` wrote."


def read_packet(file: Path) -> StoredPacket:
    """Return the packet in a file, marked with whether it matches its own digest. Raises DeponeError if it is none."""
    data = read_json(file, limits.PACKET_BYTES, _REMEDY)
    try:
        packet = StoredPacket.model_validate(data)
        intact = content_digest(data) == data.get("contentDigest")
    except ValidationError as error:
        location = error.errors()[0]["loc"]
        field = ".".join(map(str, location)) or "its content"
        raise DeponeError(f"{file} is not a packet: {field} is missing or wrong.", _REMEDY) from None
    except ValueError:
        # Canonical JSON, from which the digest is made, has no form for NaN or for a very large integer.
        raise DeponeError(f"{file} holds a number that no packet has.", _REMEDY) from None
    return packet.model_copy(update={"intact": intact})
