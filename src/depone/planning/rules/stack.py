"""What a repository's manifests say of it: its package manager, its stack and its scripts."""

import re
from collections.abc import Sequence
from typing import Any

from depone.core.text import listing, shortened
from depone.core.untrusted import excerpt
from depone.github.models import Checkout
from depone.languages import manifests
from depone.languages.javascript.project import manager_of
from depone.languages.registry import TRAITS
from depone.languages.settings import read_package, scripts_of
from depone.planning.models.project import Package

_FRAMEWORKS = (
    "TypeScript React Vue Svelte Next.js Nuxt Vite Express Fastify Vitest Jest Playwright "
    "Django Flask FastAPI SQLAlchemy pytest"
)
# A word where a dependency's name could be: after a quote or at a line's start, and before a quote or a version.
_DEPENDENCY_NAME = re.compile(r"""(?:["']|^)([\w-]+)(?=["'<>=~\[ ])""", re.M)
_SCRIPT_NAME = re.compile(r"[\w:.-]{1,60}")
_MOST_SCRIPTS = 50


def fields(checkout: Checkout, packages: Sequence[Package], warnings: list[str]) -> dict[str, Any]:
    """Return the fields of a `RepoContext` that come from manifests. Add to `warnings` if the root's is invalid."""
    text = checkout.text("package.json")
    package_json = read_package(text)
    if text and not package_json and text.strip() != "{}":
        warnings.append("package.json is not valid JSON.")
    root = manifests.Folder(checkout, frozenset(checkout.paths), "")
    manager, _ = manager_of(root)
    return {
        "package_json_summary": _summary(package_json) or None,
        "package_manager": manager,
        "tech_stack": _tech_stack(checkout, packages),
        "scripts": _scripts(package_json) or _root_commands(packages),
    }


def _summary(package_json: dict[str, Any]) -> str:
    """Return a line for each main field of a package.json. Scripts and dependencies are only named."""
    lines = []
    for key in ("name", "version", "description"):
        if isinstance(package_json.get(key), str):
            lines.append(f"{key}: {package_json[key]}")
    for key in ("scripts", "dependencies", "devDependencies"):
        if isinstance(package_json.get(key), dict):
            lines.append(f"{key}: {listing(package_json[key], 30)}")
    return excerpt("\n".join(lines), 2000)


def _tech_stack(checkout: Checkout, packages: Sequence[Package]) -> tuple[str, ...]:
    """Return the packages' languages, and the well-known frameworks that any manifest names."""
    stack: list[str] = []
    for package in packages:
        stack.extend(TRAITS[language].title for language in package.languages)
    texts = [checkout.text(path) for path in checkout.documents if path.endswith(("package.json", ".toml"))]
    dependencies = set(_DEPENDENCY_NAME.findall(" ".join(texts).lower()))
    for framework in _FRAMEWORKS.split():
        if framework.lower().removesuffix(".js") in dependencies:
            stack.append(framework)
    return tuple(dict.fromkeys(stack))


def _scripts(package_json: dict[str, Any]) -> dict[str, str]:
    """Return the first scripts of a package.json that have plain names."""
    scripts = []
    for name, body in scripts_of(package_json).items():
        if _SCRIPT_NAME.fullmatch(name):
            scripts.append((name, shortened(body, 300)))
    return dict(scripts[:_MOST_SCRIPTS])


def _root_commands(packages: Sequence[Package]) -> dict[str, str]:
    """Return the first command that the root declares for each purpose."""
    commands: dict[str, str] = {}
    for package in packages:
        if package.path != ".":
            continue
        # In reverse, an earlier command replaces a later one of its purpose.
        for command in reversed(package.commands):
            if command.verified:
                commands[command.purpose] = command.command
    return commands
