"""The file of waivers."""

from typing import Annotated

from pydantic import Field

from depone.core import limits
from depone.core.change import Document
from depone.policy import strict
from depone.policy.schema import Day, Distinct, Label, Pattern, RuleId, Section, Trimmed

WAIVERS_PATH = ".depone/waivers.yml"
Words = Annotated[str, Field(min_length=1, max_length=1000), Trimmed]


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
    """The waivers; or none, and why."""
    if document is None:
        return [], ""
    file, _, errors = strict.read(document, WaiverFile, "delete the file", values=limits.WORKFLOW_VALUES)
    return (file.waivers, "") if file else ([], f"{document.path}:{errors[0][0] or 1}: {errors[0][1]}")
