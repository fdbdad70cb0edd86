"""The file that describes a change set."""

from typing import Annotated, Any

from packaging.specifiers import SpecifierSet
from packaging.version import Version
from pydantic import AfterValidator, BeforeValidator, Field

from depone.policy.schema import Distinct, Label, Section, Trimmed


def _parsable(kind: type[Any], expectation: str) -> AfterValidator:
    """Return a validator that refuses any text from which `kind` cannot be made."""

    def check(text: str) -> str:
        try:
            kind(text)
        except ValueError:
            raise ValueError(f"must be {expectation}") from None
        return text

    return AfterValidator(check)


def _integer_as_text(value: Any) -> Any:
    # YAML reads `id: 1` as a number. A Boolean is an instance of int too, and must stay an error.
    if type(value) is int:
        return str(value)
    return value


_Text = BeforeValidator(_integer_as_text)


# Users keep this file, so these models are a stored format.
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
