"""The types of the flags that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from depone.core import limits

Texts = list[str] | None
Number = Annotated[int | None, Parameter(validator=validators.Number(gt=0, lt=2**31))]
Seconds = Annotated[float, Parameter(validator=validators.Number(gt=0, lte=7 * 86_400))]


# The name "*" makes each field a flag of the command itself.
@Parameter(name="*")
@dataclass(frozen=True)
class GitHubFlags:
    """The flags of every command that reads GitHub.

    Parameters
    ----------
    repo
        OWNER/NAME. By default it comes from the environment or the Git remote.
    timeout
        Seconds to wait for GitHub, in all.
    output
        Write the result to this new file.
    """

    repo: str | None = None
    timeout: Annotated[float, Parameter(validator=validators.Number(gt=0, lte=3600))] = limits.GITHUB_SECONDS
    output: Path | None = None

    @property
    def place(self) -> dict[str, Any]:
        """The fields of a request that say where to read, and for how long."""
        return {"repo": self.repo, "timeout": self.timeout}


GITHUB_DEFAULTS = GitHubFlags()
