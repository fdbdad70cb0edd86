"""Shows, or writes, the job that runs Depone in GitHub Actions or in GitLab CI."""

import json
import re
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

import yaml

from depone.core import limits
from depone.core.errors import DeponeError
from depone.setup.collect import installing
from depone.setup.collect.installing import Installation
from depone.setup.models import Forge, SetupFile, SetupReport
from depone.system import files
from depone.system.git.repository import Repository

_WORKFLOW = ".github/workflows/depone.yml"
_ACTION = ".github/actions/depone/action.yml"
_GITLAB_FILE = ".gitlab-ci.yml"
_PYTHON_IMAGE = "python:3.13"
# Each is built on a Debian whose Python is new enough for Depone.
_IMAGES = {
    "javascript": "node:22-bookworm",
    "go": "golang:1-bookworm",
    "rust": "rust:1-bookworm",
    "ruby": "ruby:3-bookworm",
    "java": "maven:3-eclipse-temurin-21-noble",
    "python": _PYTHON_IMAGE,
}
_DEBIAN_PACKAGES = "apt-get update -qq && apt-get install -y -qq git python3-venv python3-dev pipx"


def set_up(path: Path, forge: Forge, source: str | None, *, write: bool) -> SetupReport:
    """Return the files of a job for the project around `path`. `source` is what pip installs Depone from.

    Raises DeponeError if GitLab's file cannot be added to safely.
    """
    if source is not None and not re.fullmatch(r"[^\s$-][^\n$]*", source):
        raise DeponeError(
            "--source is nothing that pip can install.", "Give a Git URL, as git+https://HOST/PATH@COMMIT."
        )
    repo = Repository.find(path)
    project = installing.of_project(repo)
    source = source or installing.source_of_depone()
    if forge == "github":
        shown, steps = _github(repo.root, project, source, write=write)
    else:
        shown, steps = _gitlab(repo.root, project, source, write=write)

    if not project.commands:
        steps.insert(0, "No command that installs this project was found. Add yours to the job, if it needs one.")
    if source is None:
        where = "repository variable" if forge == "github" else "CI/CD variable"
        steps.insert(0, f"Set the {where} DEPONE_SOURCE to a Git URL or wheel of Depone, which is not on PyPI.")
    if any(file.state == "proposed" for file in shown):
        steps.insert(0, "Run this again with --write to add it.")
    return SetupReport(client=None, files=tuple(shown), next_steps=tuple(steps))


def _github(root: Path, project: Installation, source: str | None, *, write: bool) -> tuple[list[SetupFile], list[str]]:
    workflow = _template("github-workflow.yml")
    workflow = workflow.replace("@SOURCE@", json.dumps(source) if source else "${{ vars.DEPONE_SOURCE }}")
    workflow = _with_commands(workflow, project.commands)
    shown = [
        _new_file(root, _WORKFLOW, workflow, addition=workflow, write=write),
        _new_file(root, _ACTION, _template("action.yml"), addition="", write=write),
    ]
    steps = [
        "The job uses the runner's own toolchains. Add a set-up step if the project needs other versions.",
        "Commit both files. Then require the status depone/BRANCH, such as depone/main, in that branch's rules.",
        "A fork's job cannot post. If you take pull requests from forks, see Forks in Depone's docs/action.md first.",
    ]
    return shown, steps


def _new_file(root: Path, name: str, text: str, *, addition: str, write: bool) -> SetupFile:
    """Write a file, if that is wanted. One that exists may have been edited, and stays."""
    if (root / name).exists():
        return SetupFile(path=name, addition=addition, state="present")
    if not write:
        return SetupFile(path=name, addition=addition, state="proposed")
    files.replace(root / name, text)
    return SetupFile(path=name, addition=addition, state="written")


def _gitlab(root: Path, project: Installation, source: str | None, *, write: bool) -> tuple[list[SetupFile], list[str]]:
    file = root / _GITLAB_FILE
    old_text = files.read_verbatim(file, limits.PACKET_BYTES) if file.exists() else ""
    old_keys = _top_level(old_text)
    job = _gitlab_job(project, source, _stage(old_keys))
    steps = [
        "For the note, add a masked variable GITLAB_TOKEN: an access token with the scope api and the role Reporter.",
        "The job runs in merge request pipelines. Jobs without `rules` do not, so give yours that rule too.",
    ]
    if len(project.languages) > 1:
        steps.append(
            f"The project has several languages ({', '.join(project.languages)}). Name an image with all of them."
        )
    if "depone" in old_keys:
        return [SetupFile(path=_GITLAB_FILE, addition=job, state="present")], steps

    addition = f"\n{job}" if old_text.strip() else job
    if old_text and not old_text.endswith("\n"):
        addition = f"\n{addition}"
    if "\r\n" in old_text:
        addition = addition.replace("\n", "\r\n")
    # The job is added as text, to keep comments and layout, so the result is read back to be sure of it.
    if list(_top_level(old_text + addition)) != [*old_keys, "depone"]:
        raise _left_alone()
    if write:
        files.replace(file, old_text + addition)
    return [SetupFile(path=_GITLAB_FILE, addition=job, state="written" if write else "proposed")], steps


def _gitlab_job(project: Installation, source: str | None, stage: str) -> str:
    # Python comes last among the images, since the others can get it from Debian.
    images = [image for language, image in _IMAGES.items() if language in project.languages]
    image = images[0] if images else _PYTHON_IMAGE
    commands = list(project.commands)
    if any(command.startswith("pipx ") for command in commands):
        commands.insert(0, 'export PATH="$HOME/.local/bin:$PATH"')
        commands.insert(0, _DEBIAN_PACKAGES)
    elif image != _PYTHON_IMAGE:
        commands.insert(0, _DEBIAN_PACKAGES)

    job = _template("gitlab-job.yml").replace("@STAGE@", json.dumps(stage, ensure_ascii=False))
    job = job.replace("@IMAGE@", image)
    job = job.replace("    @SOURCE@\n", f"    DEPONE_SOURCE: {json.dumps(source)}\n" if source else "")
    return _with_commands(job, commands)


def _top_level(text: str) -> dict[str, yaml.Node]:
    """Return the keys of GitLab's file. It is read as nodes, since it may hold tags of GitLab's own."""
    try:
        documents = list(yaml.compose_all(text, Loader=yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError):
        raise _left_alone() from None
    if not documents:
        return {}
    # A header with `spec` may come first, as a document of its own.
    if not isinstance(documents[-1], yaml.MappingNode):
        raise _left_alone()
    return {str(key.value): value for key, value in documents[-1].value}


def _stage(keys: dict[str, yaml.Node]) -> str:
    """Return the stage for the job. A file that lists its own stages may lack GitLab's usual `test`."""
    stages = keys.get("stages")
    if not isinstance(stages, yaml.SequenceNode):
        return "test"
    names = [str(node.value) for node in stages.value if not str(node.value).startswith(".")]
    if not names or "test" in names:
        return "test"
    return names[0]


def _left_alone() -> DeponeError:
    return DeponeError(
        f"{_GITLAB_FILE} is not valid, or a job cannot be added at its end, so it was left alone.",
        "Correct it, and try again.",
    )


def _with_commands(template: str, commands: Sequence[str]) -> str:
    """Return a template with a line for each command in the place of @INSTALL@."""
    before, _, after = template.partition("@INSTALL@")
    indent = before.rpartition("\n")[2]
    lines = commands or ['echo "Install what the tests need here."']
    return before + f"\n{indent}".join(lines) + after


def _template(name: str) -> str:
    return resources.files("depone.setup").joinpath("templates", name).read_text(encoding="utf-8")
