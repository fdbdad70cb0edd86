"""The packages of a repository, each with the commands that install, build, test and lint it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from depone.github.models import Checkout
from depone.guard.paths import inside
from depone.languages import manifests, registry
from depone.languages.manifests import Folder
from depone.languages.models import Command, Language, Purpose
from depone.languages.roles import in_test_folder, is_workflow
from depone.planning.models.project import Package
from depone.policy import yamltree
from depone.scans.rules import workflows

_FOREIGN = re.compile(r"(^|/)(node_modules|vendor|third_party|site-packages|examples?|docs?|templates?|\.[^/]+)/")
_RUN = r"(?:(?:uv|poetry|pdm|pipenv|hatch) run (?:--\S+ )*|python3? -m |npx |coverage run -m )*"
_JS, _JVM = r"(?:npm|pnpm|yarn|bun) (?:-\S+ )*(?:run )?", r"(?:mvn|gradle|\./mvnw|\./gradlew) (?:\S+ )*?"
_IN_CI: dict[Purpose, str] = {
    "install": rf"{_JS}(ci|install)(?! (-g|[a-z]))|uv sync|(poetry|pdm) install|go mod download"
    rf"|(uv )?{_RUN}pip install (.* )?(-r|-e|--editable|\.)(?=[ \[]|$)",
    "typecheck": rf"{_RUN}(mypy|pyright|tsc)|({_JS}|make )(type-?check|test:types)|cargo check",
    "lint": rf"{_RUN}(ruff|flake8|pylint|eslint|pre-commit run)|({_JS}|make )lint|go vet|golangci-lint run"
    r"|cargo (\+\S+ )?(clippy|fmt .*--check)",
    "test": rf"{_RUN}(pytest|unittest|tox|nox|vitest|jest)|({_JS}|make )(tests?|vitest|jest)|go test|node --test"
    rf"|cargo (\+\S+ )?(test|nextest)|{_JVM}(test|verify|check)",
    "build": rf"({_JS}|make |go |cargo |uv |poetry |python3? -m )build|{_JVM}(package|build|assemble)",
}
# A line that needs a shell or the runner to say what it means is not passed on.
_SIMPLE = re.compile(r"[\w ./:=,+@\[\]'\"*-]{1,200}")
_MOST_PER_PURPOSE = 3


def homes(paths: Iterable[str]) -> dict[str, list[Language]]:
    """Each folder that is a package, with its languages. The root is always one."""
    found: dict[str, set[Language]] = defaultdict(set, {"": set()})
    for path in paths:
        for language, traits in registry.TRAITS.items():
            if (
                posixpath.basename(path) in traits.package_markers
                and not _FOREIGN.search(path)
                and not in_test_folder(path)
            ):
                found[posixpath.dirname(path)].add(language)
    return {
        folder: sorted(found[folder]) for folder in sorted(found, key=lambda name: (bool(name), name.count("/"), name))
    }


def chosen(paths: Iterable[str], under: Iterable[str] | None) -> dict[str, list[Language]]:
    """With `under`, only the packages that hold one of those paths or lie in one."""
    wanted = None if under is None else [name.strip("/") for name in under]
    return {
        folder: languages
        for folder, languages in homes(paths).items()
        if wanted is None or not folder or any(inside(name, folder) or inside(folder, name) for name in wanted)
    }


def files_to_read(paths: Iterable[str], under: Iterable[str] | None) -> list[str]:
    """The root's manifests, some workflows, and then the other packages'."""
    present = set(paths)
    own = [posixpath.join(folder, name) for folder in chosen(present, under) for name in manifests.READ]
    own = [path for path in own if path in present]
    flows = sorted(filter(is_workflow, present), key=lambda path: (not re.search(r"ci\b|test|lint|build", path), path))
    return [*(path for path in own if "/" not in path), *flows[:8], *(path for path in own if "/" in path)]


def packages(checkout: Checkout, under: Iterable[str] | None = None) -> tuple[Package, ...]:
    paths, in_ci = frozenset(checkout.paths), defaultdict(list)
    for path in filter(is_workflow, checkout.documents):
        for where, command in _in_workflow(path, checkout.text(path)):
            in_ci[where].append(command)
    found = []
    for name, languages in chosen(paths, under).items():
        folder = Folder(checkout, paths, name)
        own = [command for language in languages for command in registry.project_commands(language, folder)]
        if commands := _best([*manifests.make(folder), *own, *in_ci[name]]):
            found.append(Package(path=name or ".", languages=tuple(languages), commands=commands))
    return tuple(found)


def _best(commands: list[Command]) -> tuple[Command, ...]:
    """A custom is offered only for a purpose for which nothing is declared."""
    kept: list[Command] = []
    for purpose in get_args(Purpose):
        own = [command for command in commands if command.purpose == purpose]
        own = [command for command in own if command.verified] or own
        distinct: dict[str, Command] = {}
        for command in own:
            distinct.setdefault(command.command.replace(" run ", " "), command)
        kept += list(distinct.values())[:_MOST_PER_PURPOSE]
    return tuple(kept)


def _in_workflow(path: str, text: str) -> Iterator[tuple[str, Command]]:
    try:
        data = workflows.parse(text).data
    except yamltree.YamlError:
        return
    for job in workflows.jobs_of(data).values():
        for step in workflows.steps_of(job):
            folder = step.get("working-directory") or _default_folder(job) or _default_folder(data) or "."
            for line in re.split(r"\n|&&", re.sub(r"\s*\\\n\s*", " ", str(step.get("run") or ""))):
                line = line.strip()
                if line.startswith("cd "):
                    folder = posixpath.join(str(folder), line[3:].strip())
                purpose = _SIMPLE.fullmatch(line) and _purpose(line)
                if purpose and not re.search(r"\b(publish|deploy|upload|release:)|(:|--)(fix|write)\b", line):
                    yield posixpath.normpath(str(folder)).removeprefix("."), manifests.declared(purpose, line, path)


def _purpose(line: str) -> Purpose | None:
    return next((purpose for purpose, pattern in _IN_CI.items() if re.match(rf"(?:{pattern})(?![\w-])", line)), None)


def _default_folder(part: Any) -> Any:
    for key in ("defaults", "run", "working-directory"):
        part = part.get(key) if isinstance(part, dict) else None
    return part
