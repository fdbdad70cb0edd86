"""Reads what a generator wrote. One malformed entry is refused by itself, and takes no other with it."""

from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from depone.core import limits
from depone.core.text import decode, listing
from depone.core.turn import Turn
from depone.proposals.rules.briefs import FILE

EntryT = TypeVar("EntryT", bound=BaseModel)


class Refused(Exception):
    """A proposal is not admitted. The message says why."""


def entries_of(turn: Turn, strays: Sequence[str], answer: bytes) -> list[Any]:
    """Return the entries of a generator's answer. `strays` are the other paths that it changed. Raises Refused."""
    if turn.outcome != "finished":
        raise Refused(f"{turn.detail} {turn.remedy}")
    if strays:
        raise Refused(f"it may write only {FILE}, and changed {listing(strays, 5)}")
    if not answer:
        raise Refused(f"it wrote no {FILE}")
    try:
        entries = from_json(decode(answer), allow_inf_nan=False)
    except ValueError as error:
        raise Refused(f"{FILE} is not JSON of at most {limits.PACKET_BYTES:,} bytes: {error}") from None
    if not isinstance(entries, list):
        raise Refused(f"{FILE} does not hold a list")
    if len(entries) > limits.PROPOSALS:
        raise Refused(f"it has {len(entries):,} entries, and the limit is {limits.PROPOSALS}")
    return entries


def read_entry(entry: Any, model: type[EntryT]) -> EntryT:
    """Return an entry as a model. Raises Refused, naming its first mistake."""
    if not isinstance(entry, dict):
        raise Refused("it is not a JSON object")
    try:
        return model.model_validate(entry)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        location = ".".join(map(str, error["loc"])) or "the entry"
        raise Refused(f"it is malformed ({location}: {error['msg']})") from None
