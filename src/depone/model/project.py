"""A repository as a newcomer needs it: what it is, and how it is installed, built, tested and linted."""

from typing import Literal

from pydantic import Field, StrictBool

from depone.model.base import Value
from depone.model.briefing import AppliedRule, Briefing, PolicySummary
from depone.model.change import Document
from depone.model.evidence import PolicySource
from depone.model.github import Gap, Repo

Purpose = Literal["install", "build", "test", "lint", "typecheck"]
Language = Literal["python", "javascript", "go", "rust", "java"]
Manager = Literal["npm", "pnpm", "yarn", "bun", "unknown"]


class Checkout(Value):
    """The default branch at one commit: every path, and the texts that were asked for."""

    repo: Repo
    sha: str | None
    paths: tuple[str, ...] = ()
    paths_gap: Gap | None = None
    documents: dict[str, Document | Gap] = {}

    def text(self, path: str) -> str:
        found = self.documents.get(path)
        return found.text if isinstance(found, Document) else ""

    @property
    def warnings(self) -> list[str]:
        unread = {
            path: found.detail if isinstance(found, Gap) else found.unread for path, found in self.documents.items()
        }
        gaps = [f"{path} could not be read: {why}." for path, why in unread.items() if why]
        gaps = [*gaps[:10], f"{len(gaps) - 10:,} more files could not be read."] if len(gaps) > 10 else gaps
        return [f"Not every file could be listed: {self.paths_gap.detail}.", *gaps] if self.paths_gap else gaps


class Command(Value):
    """`verified`: the repository declares it, in `source`. Otherwise it is only customary. Depone ran neither."""

    purpose: Purpose
    command: str
    source: str
    verified: bool


class Package(Value):
    """`path` is the folder that its commands run in."""

    path: str
    languages: tuple[Language, ...]
    commands: tuple[Command, ...]


class ContextOptions(Value):
    include_readme: StrictBool = True
    include_package_json: StrictBool = Field(default=False, description="The root manifest's scripts and stack.")
    include_workflows: StrictBool = False
    include_agent_instructions: StrictBool = Field(default=False, description="AGENTS.md, CLAUDE.md and the like.")
    include_governance: StrictBool = False
    include_policy: StrictBool = False
    include_open_issues: StrictBool = False
    include_open_prs: StrictBool = Field(default=False, alias="includeOpenPRs")
    issue_limit: int = Field(default=20, ge=1, le=100)
    pr_limit: int = Field(default=20, ge=1, le=100)
    max_readme_chars: int = Field(default=3000, ge=200, le=20_000)
    max_instruction_chars: int = Field(default=1000, ge=200, le=20_000)
    folder: str | None = Field(default=None, description="In a large monorepo, only the packages under this folder.")


class Governance(Value):
    codeowners_found: bool
    files: tuple[str, ...]


class Instructions(Value):
    path: str
    summary: str


class OpenIssue(Value):
    number: int
    title: str
    labels: tuple[str, ...]
    created_at: str
    url: str


class OpenPull(Value):
    number: int
    title: str
    author: str
    draft: bool
    created_at: str
    url: str


class RepoContext(Briefing):
    """A part that was not asked for, or could not be read, is left out; `warnings` tells the two apart."""

    full_name: str
    description: str | None
    default_branch: str
    sha: str | None
    visibility: str
    language: str | None
    stargazers_count: int
    open_issues_count: int
    topics: tuple[str, ...]
    pushed_at: str | None
    packages: tuple[Package, ...]
    warnings: tuple[str, ...]
    readme_summary: str | None = None
    package_json_summary: str | None = None
    package_manager: Manager | None = None
    tech_stack: tuple[str, ...] | None = None
    scripts: dict[str, str] | None = None
    workflows: tuple[str, ...] | None = None
    governance: Governance | None = None
    agent_instructions: tuple[Instructions, ...] | None = None
    policy: PolicySummary | None = None
    policy_digest: str | None = None
    policy_sources: tuple[PolicySource, ...] | None = None
    applied_policy_rules: tuple[AppliedRule, ...] | None = None
    policy_errors: tuple[str, ...] | None = None
    policy_warnings: tuple[str, ...] | None = None
    open_issues: tuple[OpenIssue, ...] | None = None
    open_prs: tuple[OpenPull, ...] | None = Field(default=None, alias="openPRs")
