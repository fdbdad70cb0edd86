"""The file of waivers."""

from typing import Annotated

from pydantic import Field

from depone.core import limits
from depone.core.change import Document
from depone.policy import strict
from depone.policy.schema import Day, Distinct, Label, Pattern, RuleId, Section, Trimmed

WAIVERS_PATH = ".depone/waivers.yml"
Words = Annotated[str, Field(min_length=1, max_length=1000), Trimmed]


# Users commit this file, so these models are a stored format.
class Waiver(Section):
    id: Label
    rule: RuleId
    paths: list[Pattern] = Field(min_length=1, max_length=20)
    reason: Words
    control: Words
    requester: Label
    requested: Day
    expires: Day
    approver: Label | None = None
    revoked_by: Label | None = None

    @property
    def identity(self) -> str:
        return self.id


class WaiverFile(Section):
    waivers: Annotated[list[Waiver], Field(max_length=1000), Distinct] = []


def read(document: Document | None) -> tuple[list[Waiver], str]:
    """Return the waivers and "", or else no waivers and the file's first error."""
    if document is None:
        return [], ""
    file, _, errors = strict.read(document, WaiverFile, "delete the file", values=limits.WORKFLOW_VALUES)
    if file is None:
        line, message = errors[0]
        return [], f"{document.path}:{line or 1}: {message}"
    return file.waivers, ""
