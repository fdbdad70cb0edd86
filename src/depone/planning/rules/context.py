"""The briefing on a repository."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from depone.core.gap import Gap
from depone.core.untrusted import excerpt, guarded
from depone.github.models import Checkout, Issue, Listed, Listing
from depone.languages.roles import is_workflow
from depone.planning.models.project import (
    ContextOptions,
    Governance,
    Instructions,
    OpenIssue,
    OpenPull,
    Package,
    RepoContext,
)
from depone.planning.rules import commands, stack
from depone.policy import summary
from depone.policy.codeowners import LOCATIONS
from depone.policy.load import Effective

T = TypeVar("T")

# In lower case, since users spell them in any.
_INSTRUCTIONS = ("agents.md", "claude.md", "gemini.md", ".github/copilot-instructions.md")
_README = re.compile(r"(\.github/|docs/)?readme(\.(md|markdown|rst|txt|adoc))?", re.I)
_GOVERNANCE = re.compile(
    r"(\.github/|docs/)?(codeowners|contributing|security|governance|pull_request_template|dependabot)(\.\w+)?", re.I
)
_MOST_INSTRUCTION_FILES = 8
_MOST_PACKAGES = 200


def files_to_read(paths: Iterable[str], options: ContextOptions) -> list[str]:
    """Return those of the repository's `paths` whose text the briefing needs."""
    present = list(paths)
    wanted = []
    readme = _readme_path(present)
    if options.include_readme and readme:
        wanted.append(readme)
    if options.include_agent_instructions:
        wanted.extend(_instruction_paths(present))
    wanted.extend(commands.files_to_read(present, _chosen_folders(options)))
    return wanted


def describe(
    checkout: Checkout, effective: Effective, issues: Listing[Issue], pulls: Listing[Listed], options: ContextOptions
) -> RepoContext:
    """Return the briefing, with the optional parts that `options` asks for."""
    warnings = list(checkout.warnings)
    packages = commands.packages(checkout, _chosen_folders(options))
    optional = _fields_from_files(checkout, packages, options, warnings)
    if checkout.paths_gap and not checkout.paths:
        # Nothing was listed, which is not the same as nothing being there.
        optional = {}
    if options.include_policy:
        optional.update(_policy_fields(effective))
    if options.include_open_issues:
        open_issues = [_open_issue(issue) for issue in issues.items if not issue.is_pull]
        optional["open_issues"] = _newest(open_issues, options.issue_limit, issues.gap, "issues", warnings)
    if options.include_open_prs:
        open_pulls = [_open_pull(pull) for pull in pulls.items]
        optional["open_prs"] = _newest(open_pulls, options.pr_limit, pulls.gap, "pull requests", warnings)
    if len(packages) > _MOST_PACKAGES:
        warnings.append(f"Only the first {_MOST_PACKAGES} packages are shown; name a folder.")

    repo = checkout.repo
    result = RepoContext(
        full_name=repo.full_name,
        description=repo.description,
        default_branch=repo.default_branch,
        sha=checkout.sha,
        visibility=repo.visibility,
        language=repo.language,
        stargazers_count=repo.stars,
        open_issues_count=repo.open_issues,
        topics=repo.topics,
        pushed_at=repo.pushed_at,
        packages=packages[:_MOST_PACKAGES],
        warnings=tuple(warnings),
        **optional,
    )
    return guarded(result)


def _chosen_folders(options: ContextOptions) -> list[str] | None:
    """Return the folder to which the packages are narrowed, as Git spells it, or None for all of them."""
    if not options.folder:
        return None
    return [options.folder.replace("\\", "/").removeprefix("./")]


def _fields_from_files(
    checkout: Checkout, packages: Sequence[Package], options: ContextOptions, warnings: list[str]
) -> dict[str, Any]:
    """Return the optional fields that come from the repository's files. Add to `warnings` what is amiss in them."""
    fields: dict[str, Any] = {}
    if options.include_readme:
        path = _readme_path(checkout.paths)
        readme = checkout.text(path) if path else ""
        fields["readme_summary"] = excerpt(readme, options.max_readme_chars) or None
        # Where something could not be read, the README may be among it.
        if not readme and not checkout.warnings:
            warnings.append("There is no README.")
    if options.include_package_json:
        fields.update(stack.fields(checkout, packages, warnings))
    if options.include_workflows:
        fields["workflows"] = tuple(posixpath.basename(path) for path in checkout.paths if is_workflow(path))
    if options.include_governance:
        files = tuple(filter(_GOVERNANCE.fullmatch, checkout.paths))
        has_codeowners = any(path in LOCATIONS for path in files)
        fields["governance"] = Governance(codeowners_found=has_codeowners, files=files)
    if options.include_agent_instructions:
        fields["agent_instructions"] = _instructions(checkout, options.max_instruction_chars)
    return fields


def _readme_path(paths: Iterable[str]) -> str | None:
    """Return the path of the README. One in the root goes before one in a folder."""
    readmes = filter(_README.fullmatch, paths)
    return min(readmes, key=_shallowest_first, default=None)


def _instruction_paths(paths: Iterable[str]) -> list[str]:
    """Return the paths of the first few files that instruct agents. Any folder may have an AGENTS.md of its own."""
    found = [path for path in paths if path.lower() in _INSTRUCTIONS or path.endswith("/AGENTS.md")]
    return sorted(found, key=_shallowest_first)[:_MOST_INSTRUCTION_FILES]


def _shallowest_first(path: str) -> tuple[int, str]:
    return path.count("/"), path


def _instructions(checkout: Checkout, most_characters: int) -> tuple[Instructions, ...]:
    instructions = []
    for path in _instruction_paths(checkout.paths):
        instructions.append(Instructions(path=path, summary=excerpt(checkout.text(path), most_characters)))
    return tuple(instructions)


def _policy_fields(effective: Effective) -> dict[str, Any]:
    """Return the fields on the policy in force."""
    fields = summary.fields(effective)
    # This briefing says so in `policy.degraded` instead.
    del fields["policy_degraded"]
    fields["policy"] = summary.of(effective)
    fields["policy_warnings"] = ()
    return fields


def _open_issue(issue: Issue) -> OpenIssue:
    return OpenIssue(
        number=issue.number, title=issue.title, labels=issue.labels, created_at=issue.created_at, url=issue.url
    )


def _open_pull(pull: Listed) -> OpenPull:
    return OpenPull(
        number=pull.number,
        title=pull.title,
        author=pull.author,
        draft=pull.draft,
        created_at=pull.created_at,
        url=pull.url,
    )


def _newest(items: list[T], most: int, gap: Gap | None, what: str, warnings: list[str]) -> tuple[T, ...] | None:
    """Return the first `most` items, or None if none could be read. Add to `warnings` if any may be missing."""
    newest = tuple(items[:most])
    if gap and gap.kind != "cut_short":
        warnings.append(f"Open {what} could not be read: {gap.detail}.")
        return newest or None
    if gap or len(items) > most:
        warnings.append(f"Only the newest open {what} are listed.")
    return newest
