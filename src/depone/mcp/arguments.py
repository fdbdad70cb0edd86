"""The arguments of the tools that do not take an operation's options as they are."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, StrictBool

from depone.core import limits
from depone.core.base import Value
from depone.core.choices import Standard, WorkType
from depone.github import session
from depone.github.host import Host
from depone.github.models import Place
from depone.packets.models.packet import Claim
from depone.pulls.models.snapshots import Rollback
from depone.system.git.repository import Repository
from depone.tasks.commands import task


# The base of the arguments of every tool that reads a repository on GitHub.
class Located(Value):
    owner: str | None = None
    repo: str | None = None

    def place(self) -> Place:
        """Return the repository. A half that is left out comes from the environment, or from the default repository."""
        owner = (self.owner or "").strip()
        name = (self.repo or "").strip()
        if not owner and not name:
            return Place(repo=None)
        if not owner and "/" in name:
            return Place(repo=name)
        owner = owner or os.environ.get("GITHUB_OWNER", "")
        name = name or os.environ.get("GITHUB_REPO", "")
        if not owner or not name:
            default = session.find_repository(None, Host.of(os.environ), Repository.around(Path())).split("/")
            owner = owner or default[0]
            name = name or default[1]
        return Place(repo=f"{owner}/{name}")


class GateArguments(Located):
    pull_number: int | None = Field(default=None, gt=0)
    ref: str | None = Field(default=None, description="A branch, tag or commit, if there is no pull request: CI only.")
    blocking_labels: tuple[Annotated[str, Field(min_length=1)], ...] = Field(
        default=(), max_length=50, description="Labels that block, besides the policy's."
    )


class ReviewArguments(Located):
    pull_number: int = Field(gt=0)
    standard: Standard = "basic"
    work_type: WorkType | None = None
    check_ownership: StrictBool = True


class ReleaseArguments(Located):
    base_ref: str | None = Field(default=None, description="The branch whose required checks apply.")
    head_ref: str | None = Field(default=None, description="What is to be released. By default, the default branch.")
    pull_number: int | None = Field(default=None, gt=0, description="Release this pull request's head instead.")
    rollback_plan_evidence: Rollback | None = None


class OfPull(Value):
    type: Literal["pull_request"]
    pull_number: int = Field(gt=0)


class OfIssue(Value):
    type: Literal["issue"]
    issue_number: int = Field(gt=0)


class OfRelease(Value):
    type: Literal["release"]
    ref: str = Field(min_length=1, max_length=500)


class PacketArguments(Located):
    subject: OfPull | OfIssue | OfRelease = Field(discriminator="type")
    caller_assertions: tuple[Claim, ...] = Field(default=(), max_length=20, description="Kept as unverified.")


class CheckArguments(Value):
    path: str | None = Field(default=None, description="A folder of the repository. By default, the server's own.")
    base: str | None = Field(default=None, description="Measure from the merge base with this ref.")
    head: str | None = Field(default=None, description="Check this commit instead of the work tree.")
    run: StrictBool = Field(default=True, description="False applies only the rules that need no test run.")
    deep: StrictBool = Field(default=False, description="Also find untested changed lines and surviving mutants.")
    budget: float = Field(default=limits.MUTANT_SECONDS, gt=0, le=3600, description="Seconds for the mutants.")
    fresh: StrictBool = Field(default=False, description="Ignore cached runs.")
    scan: StrictBool = Field(default=True, description="Use the optional scanners that are installed.")
    install: StrictBool = Field(default=False, description="Install each side's dependencies. Ask the user first.")
    must_pass: tuple[str, ...] = Field(default=(), description="Tests of the base that the change was to mend.")
    intended: tuple[str, ...] = Field(default=(), description="Tests corrected on purpose, as `TEST: reason`.")


# The base of the arguments of the task tools.
class Here(Value):
    path: str | None = Field(default=None, description="A folder of the repository. By default, the server's own.")


class StartArguments(task.StartOptions, Here):
    pass


class StepArguments(task.StepOptions, Here):
    pass
