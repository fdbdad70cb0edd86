"""The commands with which a repository's GitHub workflows install, build, test and lint it."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from depone.languages import manifests
from depone.languages.models import Command, Purpose
from depone.policy import yamltree
from depone.scans.rules import workflows

# What may stand before a tool's name, before a package.json script's, and before a Maven or Gradle goal.
_RUN = r"(?:(?:uv|poetry|pdm|pipenv|hatch) run (?:--\S+ )*|python3? -m |npx |coverage run -m )*"
_JS = r"(?:npm|pnpm|yarn|bun) (?:-\S+ )*(?:run )?"
_JVM = r"(?:mvn|gradle|\./mvnw|\./gradlew) (?:\S+ )*?"
# How a command of each purpose starts. The first that matches wins.
_PATTERNS: dict[Purpose, str] = {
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
# Neither is one that publishes something or rewrites files, since an agent will run it.
_HAS_EFFECTS = re.compile(r"\b(publish|deploy|upload|release:)|(:|--)(fix|write)\b|ruff format(?!.* --(check|diff))")


def in_workflow(path: str, text: str) -> Iterator[tuple[str, Command]]:
    """Yield each recognised command of a workflow, after the folder in which it runs. The root's name is empty."""
    try:
        workflow = workflows.parse(text).data
    except yamltree.YamlError:
        return
    for job in workflows.jobs_of(workflow).values():
        for step in workflows.steps_of(job):
            folder = _starting_folder(step, job, workflow)
            for line in _command_lines(str(step.get("run") or "")):
                if line.startswith("cd "):
                    folder = posixpath.join(folder, line.removeprefix("cd ").strip())
                purpose = _purpose(line)
                if purpose:
                    yield _folder_name(folder), manifests.declared(purpose, line, path)


def _folder_name(folder: str) -> str:
    normal = posixpath.normpath(folder)
    return "" if normal == "." else normal


def _starting_folder(step: dict[str, Any], job: dict[str, Any], workflow: Any) -> str:
    """Return the working directory of a step: its own, or else its job's default, or else the workflow's."""
    for folder in (step.get("working-directory"), _default_folder(job), _default_folder(workflow)):
        if folder:
            return str(folder)
    return "."


def _default_folder(job_or_workflow: Any) -> Any:
    """Return the value of `defaults.run.working-directory`, or None if there is none."""
    value = job_or_workflow
    for key in ("defaults", "run", "working-directory"):
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def _command_lines(script: str) -> list[str]:
    """Return the commands of a step's script. A line that ends in a backslash goes on in the next."""
    joined = re.sub(r"\s*\\\n\s*", " ", script)
    return [line.strip() for line in re.split(r"\n|&&", joined)]


def _purpose(line: str) -> Purpose | None:
    """Return what a command is for, or None if it is unknown or not fit to be passed on."""
    if not _SIMPLE.fullmatch(line) or _HAS_EFFECTS.search(line):
        return None
    for purpose, pattern in _PATTERNS.items():
        if re.match(rf"(?:{pattern})(?![\w-])", line):
            return purpose
    return None
