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
    data = read_json(file, limits.PACKET_BYTES, _REMEDY)
    try:
        packet = StoredPacket.model_validate(data)
        return packet.model_copy(update={"intact": content_digest(data) == data.get("contentDigest")})
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"])) or "its content"
        raise DeponeError(f"{file} is not a packet: {field} is missing or wrong.", _REMEDY) from None
    except ValueError:
        raise DeponeError(f"{file} holds a number that no packet has.", _REMEDY) from None
