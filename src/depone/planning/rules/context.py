"""The briefing on a repository."""

import posixpath
import re
from collections.abc import Iterable
from typing import Any

from depone.core.text import listing, shortened
from depone.core.untrusted import excerpt, guarded
from depone.github.models import Checkout, Issue, Listed, Listing
from depone.languages import manifests
from depone.languages.javascript.project import manager_of
from depone.languages.roles import is_workflow
from depone.languages.settings import read_package, scripts_of
from depone.planning.models.project import (
    ContextOptions,
    Governance,
    Instructions,
    OpenIssue,
    OpenPull,
    Package,
    RepoContext,
)
from depone.planning.rules import commands
from depone.policy import summary
from depone.policy.codeowners import LOCATIONS
from depone.policy.load import Effective

_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
_README = re.compile(r"(\.github/|docs/)?readme(\.(md|markdown|rst|txt|adoc))?", re.I)
_GOVERNANCE = re.compile(
    r"(\.github/|docs/)?(codeowners|contributing|security|governance|pull_request_template|dependabot)(\.\w+)?", re.I
)
_LANGUAGES = {"python": "Python", "javascript": "JavaScript", "go": "Go", "rust": "Rust", "java": "Java"}
_FRAMEWORKS = (
    "TypeScript React Vue Svelte Next.js Nuxt Vite Express Fastify Vitest Jest Playwright "
    "Django Flask FastAPI SQLAlchemy pytest"
)


def files_to_read(paths: Iterable[str], options: ContextOptions) -> list[str]:
    present = list(paths)
    wanted = _readme(present) * options.include_readme + _instructions(present) * options.include_agent_instructions
    return [*wanted, *commands.files_to_read(present, _under(options))]


def describe(
    checkout: Checkout, effective: Effective, issues: Listing[Issue], pulls: Listing[Listed], options: ContextOptions
) -> RepoContext:
    repo, warnings = checkout.repo, checkout.warnings
    packages = commands.packages(checkout, _under(options))
    parts: dict[str, Any] = {}
    if options.include_readme:
        readme = "".join(map(checkout.text, _readme(checkout.paths)))
        parts["readme_summary"] = excerpt(readme, options.max_readme_chars) or None
        warnings += [] if readme or checkout.warnings else ["There is no README."]
    if options.include_package_json:
        parts |= _manifest(checkout, packages, warnings)
    if options.include_workflows:
        parts["workflows"] = tuple(map(posixpath.basename, filter(is_workflow, checkout.paths)))
    if options.include_governance:
        files = tuple(filter(_GOVERNANCE.fullmatch, checkout.paths))
        parts["governance"] = Governance(codeowners_found=any(path in LOCATIONS for path in files), files=files)
    if options.include_agent_instructions:
        parts["agent_instructions"] = tuple(
            Instructions(path=path, summary=excerpt(checkout.text(path), options.max_instruction_chars))
            for path in _instructions(checkout.paths)
        )
    if checkout.paths_gap and not checkout.paths:  # Nothing was listed, which is not the same as nothing being there.
        parts = {}
    if options.include_policy:
        parts |= summary.fields(effective) | {"policy": summary.of(effective), "policy_warnings": ()}
        del parts["policy_degraded"]
    if options.include_open_issues:
        own = [OpenIssue(**_shared(issue), labels=issue.labels) for issue in issues.items if not issue.is_pull]
        parts["open_issues"] = _first(own, options.issue_limit, issues, "issues", warnings)
    if options.include_open_prs:
        own_pulls = [OpenPull(**_shared(pull), author=pull.author, draft=pull.draft) for pull in pulls.items]
        parts["open_prs"] = _first(own_pulls, options.pr_limit, pulls, "pull requests", warnings)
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
        packages=packages[:200],
        warnings=(*warnings, *["Only the first 200 packages are shown; name a folder."] * (len(packages) > 200)),
        **parts,
    )
    return guarded(result)


def _under(options: ContextOptions) -> list[str] | None:
    return [options.folder.replace("\\", "/").removeprefix("./")] if options.folder else None


def _readme(paths: Iterable[str]) -> list[str]:
    return sorted(filter(_README.fullmatch, paths), key=lambda path: ("/" in path, path))[:1]


def _instructions(paths: Iterable[str]) -> list[str]:
    names = {name.lower() for name in _INSTRUCTIONS}
    found = (path for path in paths if path.lower() in names or path.endswith("/AGENTS.md"))
    return sorted(found, key=lambda path: (path.count("/"), path))[:8]


def _shared(item: Issue | Listed) -> dict[str, Any]:
    return {"number": item.number, "title": item.title, "created_at": item.created_at, "url": item.url}


def _first(own: list[Any], most: int, found: Listing[Any], what: str, warnings: list[str]) -> tuple[Any, ...] | None:
    if found.gap and found.gap.kind != "cut_short":
        warnings.append(f"Open {what} could not be read: {found.gap.detail}.")
        return tuple(own[:most]) or None
    warnings += [f"Only the newest open {what} are listed."] * (len(own) > most or bool(found.gap))
    return tuple(own[:most])


def _manifest(checkout: Checkout, packages: tuple[Package, ...], warnings: list[str]) -> dict[str, Any]:
    text = checkout.text("package.json")
    package = read_package(text)
    warnings += ["package.json is not valid JSON."] * bool(text and not package and text.strip() != "{}")
    root = [command for one in packages if one.path == "." for command in one.commands if command.verified]
    own = {
        name: shortened(body, 300) for name, body in scripts_of(package).items() if re.fullmatch(r"[\w:.-]{1,60}", name)
    }
    texts = " ".join(checkout.text(path) for path in checkout.documents if path.endswith(("package.json", ".toml")))
    quoted = set(re.findall(r"""(?:["']|^)([\w-]+)(?=["'<>=~\[ ])""", texts.lower(), re.M))
    stack = [_LANGUAGES[language] for one in packages for language in one.languages]
    stack += [name for name in _FRAMEWORKS.split() if name.lower().removesuffix(".js") in quoted]
    lines = [
        f"{key}: {package[key]}" for key in ("name", "version", "description") if isinstance(package.get(key), str)
    ]
    lines += [
        f"{key}: {listing(package[key], 30)}"
        for key in ("scripts", "dependencies", "devDependencies")
        if isinstance(package.get(key), dict)
    ]
    return {
        "package_json_summary": excerpt("\n".join(lines), 2000) or None,
        "package_manager": manager_of(manifests.Folder(checkout, frozenset(checkout.paths), ""))[0],
        "tech_stack": tuple(dict.fromkeys(stack)),
        "scripts": dict(list(own.items())[:50]) or {command.purpose: command.command for command in reversed(root)},
    }
