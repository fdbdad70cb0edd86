"""The base of every statement that Depone signs."""

from pydantic import ConfigDict

from depone.core.base import Value


# Stored in signed files. Unknown fields are ignored, so that what a later version signed can still be read.
class Predicate(Value):
    model_config = ConfigDict(extra="ignore")

    signed_at: str
