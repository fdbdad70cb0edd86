"""The base of every statement that Depone signs."""

from pydantic import ConfigDict

from depone.core.base import Value


class Predicate(Value):
    model_config = ConfigDict(extra="ignore")

    signed_at: str
