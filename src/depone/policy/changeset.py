"""The file that describes a change set."""

from typing import Annotated, Any

from packaging.specifiers import SpecifierSet
from packaging.version import Version
from pydantic import AfterValidator, BeforeValidator, Field

from depone.policy.schema import Distinct, Label, Section, Trimmed


def _parsable(kind: type[Any], words: str) -> AfterValidator:
    def check(text: str) -> str:
        try:
            kind(text)
        except ValueError:
            raise ValueError(f"must be {words}") from None
        return text

    return AfterValidator(check)


_Text = BeforeValidator(lambda value: str(value) if type(value) is int else value)


class Change(Section):
    id: Annotated[Label, _Text]
    pull: Annotated[str, Field(max_length=300), Trimmed]
    needs: list[Annotated[Label, _Text]] = Field(default=[], max_length=100)
    provides: dict[str, Annotated[str, _Text, _parsable(Version, "a version, such as 2.1.0")]] = {}
    requires: dict[str, Annotated[str, _parsable(SpecifierSet, "a constraint, such as '>=2.1,<3'")]] = {}
    owner: Label | None = None

    @property
    def identity(self) -> str:
        return self.id


class ChangeFile(Section):
    changes: Annotated[list[Change], Field(min_length=1, max_length=100), Distinct]
