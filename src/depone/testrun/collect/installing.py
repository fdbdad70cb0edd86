"""Installs one side's dependencies with the project's own manager, in a clone outside the work tree."""

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from depone.core.credentials import redact
from depone.core.runs import Problem
from depone.languages.dependencies import Dependencies, Recipe, Site
from depone.languages.job import without_colours
from depone.languages.python.dependencies import ENVIRONMENT
from depone.policy.schema import Policy
from depone.system import process, temporary
from depone.system.git import trees
from depone.system.git.repository import Repository
from depone.system.git.worktree import interpreter_in
from depone.system.process import Finished
from depone.system.sandbox import Box
from depone.testrun.collect import confinement
from depone.testrun.collect.ignored import PACKAGES
from depone.testrun.collect.install_store import InstallStore
from depone.testrun.collect.scratch import Scratch

# These would lead a manager to an environment of the user's, or make it leave out the packages for tests.
_LEADS_ASTRAY = re.compile(
    r"VIRTUAL_ENV|CONDA_(PREFIX|DEFAULT_ENV)|PYTHON(PATH|HOME)|PIP_(TARGET|PREFIX|ROOT|USER|PYTHON|SRC)|NODE_ENV"
    r"|UV_(PROJECT.*|WORKING_DIR.*|SYSTEM_PYTHON|NO_DEV|NO_EDITABLE|NO_INSTALL_.*)|PIPENV_PIPFILE|PDM_(PROJECT|PYTHON)"
    r"|(?i:npm_config_(global|location|prefix|local_prefix|production|omit|workspace_dir))"
)
# What an editable install writes into the project, and no test can do without.
_WRITTEN_BY_INSTALL = re.compile(r"_*version_*\.py")
_STALE = 'raise ImportError("This copy only served to install packages. It is not the code under test.")\n'
_LAST_WORDS = 400
_ERROR = re.compile(r"\berr(or)?\b|ERR_|×|╰─▶|\bfatal\b", re.IGNORECASE)
_NO_NEWS = re.compile(r"complete log|^npm (err!|error)\s*$|^(note|hint|help|warning|info)\b|^\[notice", re.IGNORECASE)


@dataclass(frozen=True)
class Installation:
    """A clone with one side's packages. `home` is the folder in it where they were installed."""

    clone: Path
    home: str
    language: str
    manager: str

    @property
    def environment(self) -> Path:
        return self.clone / self.home / ENVIRONMENT

    @property
    def site(self) -> Site:
        return Site(self.clone, str(interpreter_in(self.environment) or ""))


class Installer:
    """`env` holds the variables that the project's code may see, since an install runs such code."""

    def __init__(
        self, repo: Repository, scratch: Scratch, policy: Policy, env: dict[str, str], progress: Callable[[str], None]
    ) -> None:
        self._repo = repo
        self._scratch = scratch
        self._policy = policy
        self._progress = progress
        self.env = {name: value for name, value in env.items() if not _LEADS_ASTRAY.fullmatch(name)}
        self._store = InstallStore(repo.state_dir.resolve() / "installs")
        self._done: dict[str, Installation | Problem] = {}

    def install(self, wanted: Dependencies, recipe: Recipe, tree: str) -> Installation | Problem:
        """Return the installation for a tree. It is made only if no check has made one from the same files."""
        inputs = wanted.files.digest([*wanted.manifests, *wanted.copied, *wanted.opaque])
        # An environment holds its own path, and so cannot be used once the repository has moved.
        described = (inputs, wanted.home, recipe, str(self._repo.state_dir), self._policy.sandbox.required)
        key = hashlib.sha256(repr(described).encode()).hexdigest()[:16]
        if key not in self._done:
            self._done[key] = self._install(key, wanted, recipe, tree)
        return self._done[key]

    def _install(self, key: str, wanted: Dependencies, recipe: Recipe, tree: str) -> Installation | Problem:
        entry = self._scratch.hold(self._store.leased(key))
        clone = self._store.fill(entry, lambda clone: self._make(clone, wanted, recipe, tree))
        if isinstance(clone, Problem):
            return clone
        return Installation(clone, wanted.home, wanted.language, recipe.manager)

    def _make(self, clone: Path, wanted: Dependencies, recipe: Recipe, tree: str) -> Problem | None:
        if self.lacks(recipe):
            detail = f"The project's packages are installed with {recipe.manager}, which is not on PATH."
            remedy = f"Install {recipe.manager}, and run `depone check --install` again."
            return Problem(kind="unavailable", detail=detail, remedy=remedy)
        self._progress(f"Installing the packages of {wanted.home or 'the project'} with {recipe.manager}")
        trees.check_out(self._repo, tree, clone, self._scratch.head)
        folder = clone / wanted.home
        # A tree may hold a link under one of these names, and the manager would write through it.
        for name in (ENVIRONMENT, PACKAGES):
            temporary.remove(folder / name)

        work = clone.with_name("work")
        work.mkdir(exist_ok=True)
        try:
            problem = self._follow(recipe, folder, work)
        finally:
            temporary.remove(work)
        if problem is None and wanted.language == "python":
            _disable_sources(clone, wanted)
        return problem

    def lacks(self, recipe: Recipe) -> bool:
        """Return whether the program that a recipe starts with is missing."""
        return recipe.manager != "pip" and shutil.which(recipe.manager, path=self.env.get("PATH")) is None

    def _follow(self, recipe: Recipe, folder: Path, work: Path) -> Problem | None:
        env = self.env | dict(recipe.env) | {"PWD": str(folder), "CI": "1", self._scratch.mark: "1"}
        env["VIRTUAL_ENV"] = str(folder / ENVIRONMENT)
        if self._policy.sandbox.required:
            # The user's own caches are read-only there.
            for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "npm_config_cache", "YARN_CACHE_FOLDER"):
                env[name] = str(work / name)
        clone = work.with_name("clone")
        writable = (work, clone)
        seconds = self._policy.tests.timeout_seconds
        for step in recipe.steps:
            box = confinement.box(self._policy, self._repo, writable, self._scratch.credentials, step, env, writable)
            finished = process.run(step, cwd=folder, env=env, seconds=seconds, box=box, supervised=True)
            if finished.code != 0:
                return _failure(step, finished, clone, box)
        return None


def lent_paths(clone: Path) -> list[str]:
    """Return what an install has added to a clone, and a scratch copy needs: packages, and the project's version."""
    found = []
    for parent, folders, files in os.walk(clone):
        names = [name for name in folders if name == PACKAGES]
        names += filter(_WRITTEN_BY_INSTALL.fullmatch, files)
        found += [Path(parent, name).relative_to(clone).as_posix() for name in names]
        folders[:] = [name for name in folders if name not in (PACKAGES, ENVIRONMENT, ".git")]
    return sorted(found)


def _disable_sources(clone: Path, wanted: Dependencies) -> None:
    """Make the clone's own modules fail on import.

    An editable install points here, and every run is led from here to its scratch copy. A process that has lost the
    variables for that must not run the code of some earlier tree instead.
    """
    for path in wanted.files.paths:
        file = clone / path
        if path.endswith(".py") and file.is_file() and not file.is_symlink():
            file.write_text(_STALE, encoding="utf-8")


def _failure(step: tuple[str, ...], finished: Finished, clone: Path, box: Box | None) -> Problem:
    command = shlex.join([os.path.basename(step[0]), *step[1:]]).replace(" --no-input --disable-pip-version-check", "")
    command = redact(command, set())
    if finished.code is None:
        remedy = "Raise tests.timeoutSeconds in .agentic-sdlc.yml, which limits an install too."
        return Problem(kind="unavailable", detail=f"`{command}` reached the time limit.", remedy=remedy)

    said = redact(_last_words(finished.output.replace(f"{clone}/", "")), set())
    remedy = "Mend what the install reports, and run `depone check --install` again."
    if box and box.turned_away:
        remedy = f"Allow {', '.join(sorted(box.turned_away))} under sandbox.hosts in .agentic-sdlc.yml."
    elif box and not box.hosts:
        remedy += " The sandbox has no network, unless sandbox.hosts in .agentic-sdlc.yml lists your registry."
    elif re.search(r"\bE?40[13]\b|[Uu]nauthori[sz]ed", said):
        remedy += " A registry's token is withheld, unless tests.passEnv in .agentic-sdlc.yml lists it."
    return Problem(kind="unavailable", detail=f"`{command}` failed: {said}", remedy=remedy)


def _last_words(output: str) -> str:
    """Return a manager's complaint, which runs from its first line about an error."""
    lines = [line.strip() for line in without_colours(output).splitlines()]
    lines = [line for line in lines if line and not _NO_NEWS.search(line)]
    errors = [index for index, line in enumerate(lines) if _ERROR.search(line)]
    start = min(errors, default=max(0, len(lines) - 3))
    said = " ".join(lines[start:]) or "it printed nothing"
    if len(said) <= _LAST_WORDS:
        return said
    return f"{said[: _LAST_WORDS // 2]} … {said[-_LAST_WORDS // 2 :]}"
