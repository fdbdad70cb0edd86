"""A repository as a newcomer needs it: what it is, and how it is installed, built, tested and linted."""

from pydantic import Field, StrictBool

from depone.core.base import Value
from depone.core.briefing import AppliedRule, Briefing, PolicySummary
from depone.core.evidence import PolicySource
from depone.languages.models import Command, Language, Manager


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
