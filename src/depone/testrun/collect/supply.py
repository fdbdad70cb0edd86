"""Decides with which packages a suite runs on each tree: the user's, or some that are installed for that side."""

import hashlib
import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.runs import Packages, Problem
from depone.core.text import listing
from depone.guard.paths import inside
from depone.languages.building import joined
from depone.languages.dependencies import Dependencies, Mismatch, Site
from depone.languages.javascript.dependencies import NodeDependencies
from depone.languages.job import Toolchain
from depone.languages.python import environment as python_env
from depone.languages.python.dependencies import ENVIRONMENT, PythonDependencies
from depone.languages.python.installed import Installed
from depone.languages.runners import runner_for
from depone.languages.suites import Suite
from depone.policy.schema import Policy
from depone.scans.collect.imports import TreeOnDisk
from depone.system.git.repository import Repository, shown
from depone.testrun.collect.ignored import PACKAGES, files_below
from depone.testrun.collect.installing import Installation, Installer, lent_paths
from depone.testrun.collect.own_packages import OwnPackages
from depone.testrun.collect.scratch import Scratch
from depone.testrun.rules.excuses import INSTALL

_MARKERS = {"python": ("pyproject.toml", "setup.py", "requirements.txt", "Pipfile"), "javascript": ("package.json",)}
_DATABASES = (".db", ".db3", ".sqlite", ".sqlite3", ".duckdb")
_MOST_NAMED = 20
_MOST_FILES_SEARCHED = 200


@dataclass(frozen=True)
class _Part:
    """One package whose dependencies a suite needs."""

    language: str
    root: str


@dataclass(frozen=True)
class Supply:
    """What a suite runs with on one tree. With no `installations`, that is the user's own packages."""

    tools: Toolchain | Problem
    packages: Packages
    installations: tuple[Installation, ...] = ()
    own: tuple[OwnPackages, ...] = ()

    @property
    def clones(self) -> list[Path]:
        return [installation.clone for installation in self.installations]

    @property
    def variables(self) -> dict[str, str]:
        """The variables that would otherwise lead a run to the user's environment."""
        for installation in self.installations:
            if installation.language == "python":
                return dict.fromkeys(("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"), str(installation.environment))
        return {}


class _TreeManifests(TreeOnDisk):
    """A Git tree, as `languages.dependencies.Manifests` describes it."""

    @cached_property
    def _blobs(self) -> dict[str, str]:
        return {shown(entry.path): entry.sha for entry in self._repo.entries(self._tree)}

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(self._blobs)

    def _read(self, path: str) -> str:
        document = self._repo.document(self._tree, path, most=limits.LOCK_BYTES)
        return document.text if document else ""

    def digest(self, paths: Sequence[str]) -> str:
        files = {path for path in paths if path in self._blobs}
        for folder in set(paths) - files - {""}:
            files.update(path for path in self._blobs if path.startswith(f"{folder}/"))
        return hashlib.sha256(repr(sorted((path, self._blobs[path]) for path in files)).encode()).hexdigest()

    def matching(self, pattern: str, paths: Sequence[str]) -> list[str]:
        return self._repo.matching(self._tree, pattern, paths)


class Supplier:
    """Supplies all the runs of one check. `files` are those of the change, whose base is the scratch folder's head."""

    def __init__(
        self,
        repo: Repository,
        scratch: Scratch,
        policy: Policy,
        files: Sequence[ChangedFile],
        env: dict[str, str],
        progress: Callable[[str], None],
    ) -> None:
        self._repo = repo
        self._scratch = scratch
        self._has_a_change = bool(files)
        self._env = env
        self.has_leave = bool(policy.tests.install)
        self.is_sandboxed = bool(policy.sandbox.required)
        self._installer = Installer(repo, scratch, policy, env, progress)
        self._installed = cache(Installed)
        self._manifests = cache(lambda tree: _TreeManifests(repo, tree))
        self._wanted = cache(self._read)
        self._users_site = cache(self._find_users_site)
        self.users_tools = cache(self._find_users_tools)
        self.supply = cache(self._supply)
        # For each part, the change's own dependencies, and what was installed for them.
        self._of_the_change: dict[_Part, Dependencies] = {}
        self._installed_first: dict[_Part, tuple[Dependencies, Installation]] = {}

    def can_run(self, suite: Suite) -> bool:
        """Return whether a suite's tools are installed, or may be."""
        return (self.has_leave and suite.language in _MARKERS) or isinstance(self.users_tools(suite), Toolchain)

    def shared_databases(self) -> list[str]:
        """Return the ignored database files that every copy borrows, whichever side it is of."""
        found = []
        for path in self._scratch.lendable:
            source = self._repo.root / path
            if posixpath.basename(path) == PACKAGES:
                continue
            files = islice(files_below(source), _MOST_FILES_SEARCHED) if source.is_dir() else [source]
            found += [file.relative_to(self._repo.root).as_posix() for file in files if file.suffix in _DATABASES]
        return found

    def _find_users_tools(self, suite: Suite) -> Toolchain | Problem:
        return runner_for(suite).toolchain(suite, self._repo.checkouts(), self._env)

    @cached_property
    def _base(self) -> str:
        return self._repo.tree(self._scratch.head)

    def _supply(self, suite: Suite, tree: str) -> Supply:
        """Return what a suite runs with on a tree, after installing it if there is need and leave."""
        unmet: list[Mismatch] = []
        drifted: list[Mismatch] = []
        installations = []
        can_be_run = True
        for part in self._parts_of(suite, tree):
            wanted = self._wanted(part, suite, tree)
            other, is_as_on_the_base = self._other_side(part, suite, wanted)
            altered, untouched = _mismatches(wanted, other, self._users_site(part, suite), is_as_on_the_base)
            has_dropped_some = not is_as_on_the_base and bool(set(other.entries) - set(wanted.entries))
            if self.has_leave and (altered or untouched or has_dropped_some or self._lacks_an_environment(part, suite)):
                installation = self._install(part, suite, wanted, other, tree)
                if isinstance(installation, Problem):
                    return Supply(installation, Packages(failure=installation))
                installations.append(installation)
                continue
            unmet += altered
            drifted += untouched
            if altered and not is_as_on_the_base:
                # The base may still run with the change's packages, and the rules weigh what it shows there.
                can_be_run = False

        packages = Packages(
            unmet=tuple(mismatch.words for mismatch in unmet[:_MOST_NAMED]),
            drifted=tuple(mismatch.words for mismatch in drifted[:_MOST_NAMED]),
            missing=tuple(sorted({mismatch.missing for mismatch in (*unmet, *drifted)} - {""})),
            installed_with=tuple(installation.manager for installation in installations),
        )
        if not can_be_run:
            return Supply(self._for_want_of(unmet, suite, tree), packages)
        own = tuple(self._lent_by(installation, tree) for installation in installations)
        return Supply(self._tools(suite, installations), packages, tuple(installations), own)

    def _parts_of(self, suite: Suite, tree: str) -> list[_Part]:
        if suite.language != "command":
            suites = (suite, *getattr(suite, "inner", ()))
            return list(dict.fromkeys(_Part(one.language, one.root) for one in suites if one.language in _MARKERS))
        # A command may use any package at the root, or in a folder such as backend/ or frontend/.
        paths = self._manifests(tree).paths
        parts = []
        for language, markers in _MARKERS.items():
            roots = {posixpath.dirname(path) for path in paths if posixpath.basename(path) in markers}
            near = sorted(root for root in roots if "/" not in posixpath.relpath(root or ".", suite.root or "."))
            near = [root for root in near if inside(root, suite.root) and not _is_apart(root)]
            if language == "python" or suite.root in near:
                near = near[:1]
            parts += [_Part(language, root) for root in near]
        return parts

    def _read(self, part: _Part, suite: Suite, tree: str) -> Dependencies:
        files = self._manifests(tree)
        command = " ".join([suite.command, *(str(call) for call in suite.calls)])
        if part.language == "javascript":
            return NodeDependencies(files, part.root, command)
        if suite.unittest_only and not suite.declared and not self._has_pytest(suite):
            command = ""
        return PythonDependencies(files, part.root, command, self._installed)

    def _has_pytest(self, suite: Suite) -> bool:
        tools = self.users_tools(suite)
        return isinstance(tools, Toolchain) and all(call.runner != "unittest" for call in tools.calls)

    def _other_side(self, part: _Part, suite: Suite, wanted: Dependencies) -> tuple[Dependencies, bool]:
        """Return the dependencies on the other side of the change, and whether `wanted` are those of the base."""
        if not self._has_a_change:
            return wanted, True
        on_the_base = self._wanted(part, suite, self._base)
        if wanted.altered(on_the_base) or wanted.unknowable(on_the_base):
            self._of_the_change.setdefault(part, wanted)
            return on_the_base, False
        return self._of_the_change.get(part, wanted), True

    def _find_users_site(self, part: _Part, suite: Suite) -> Site:
        root = self._repo.root
        if part.language != "python":
            return Site(root)
        tools = self.users_tools(suite)
        if isinstance(tools, Toolchain) and suite.language in ("python", "command") and part.root == suite.root:
            return Site(root, tools.program)
        python = python_env.find(part.root, self._repo.checkouts(), self._env, needs_pytest=False)
        return Site(root, python.path if python else "")

    def _lacks_an_environment(self, part: _Part, suite: Suite) -> bool:
        if part.language == suite.language == "python" and not self._users_site(part, suite).has_an_environment:
            return True
        return part == _Part(suite.language, suite.root) and isinstance(self.users_tools(suite), Problem)

    def _install(
        self, part: _Part, suite: Suite, wanted: Dependencies, other: Dependencies, tree: str
    ) -> Installation | Problem:
        if part in self._installed_first:
            # Where the change only adds packages, its new tests find them on the old code too.
            first, installation = self._installed_first[part]
            has_same_copies = first.files.digest(first.copied) == wanted.files.digest(wanted.copied)
            is_served = not (wanted.mismatches(installation.site, first) or wanted.unknowable(first))
            if other is first and has_same_copies and is_served:
                return installation
        recipe = wanted.recipe(self._users_site(part, suite), other, self._installer.env)
        made = self._installer.install(wanted, recipe, tree)
        if isinstance(made, Installation):
            self._installed_first.setdefault(part, (wanted, made))
        return made

    def _lent_by(self, installation: Installation, tree: str) -> OwnPackages:
        clone = installation.clone
        tracked = self._manifests(tree).paths
        lent = tuple(path for path in lent_paths(clone) if path not in tracked)
        environment = joined(installation.home, ENVIRONMENT) if installation.language == "python" else ""
        return OwnPackages(clone, installation.home, lent, environment)

    def _tools(self, suite: Suite, installations: Sequence[Installation]) -> Toolchain | Problem:
        language = "python" if suite.language == "command" else suite.language
        tools = self.users_tools(suite)
        for installation in installations:
            if installation.language == language:
                env = self._env | {
                    "DEPONE_PYTHON": installation.site.python,
                    "VIRTUAL_ENV": str(installation.environment),
                }
                tools = runner_for(suite).toolchain(suite, [installation.clone], env)
                break

        if isinstance(tools, Toolchain):
            clones = [str(installation.clone) for installation in installations]
            return replace(tools, fingerprint=" ".join([tools.fingerprint, *clones]))
        is_about_packages = suite.language == "python" or "node_modules" in tools.detail
        if is_about_packages and not self.has_leave:
            return tools.model_copy(update={"remedy": f"{tools.remedy} Or run `depone check --install`."})
        return tools

    def _for_want_of(self, unmet: Sequence[Mismatch], suite: Suite, tree: str) -> Problem:
        """Return why a tree is not run with packages that it does not ask for, and what would mend that."""
        remedy = INSTALL
        for part in self._parts_of(suite, tree):
            wanted = self._wanted(part, suite, tree)
            recipe = wanted.recipe(self._users_site(part, suite), wanted, self._installer.env)
            if self._installer.lacks(recipe):
                remedy = f"Install {recipe.manager}, with which the project installs its packages. {remedy}"
        words = listing([mismatch.words for mismatch in unmet], 3)
        detail = f"The change alters its dependencies, and the installed ones do not fit: {words}."
        return Problem(kind="unavailable", detail=detail, remedy=remedy)


def _mismatches(
    wanted: Dependencies, other: Dependencies, site: Site, is_the_base: bool
) -> tuple[list[Mismatch], list[Mismatch]]:
    """Return how a site differs from what a tree asks for: in what the change alters, and in all else."""
    if not (wanted.entries or other.entries):
        return [], []
    found = wanted.mismatches(site, other)
    altered_names = wanted.altered(other)
    altered = [mismatch for mismatch in found if mismatch.entry in altered_names]
    altered += wanted.unknowable(other)
    if not is_the_base:
        altered += wanted.leftovers(site, other)
    return altered, [mismatch for mismatch in found if mismatch.entry not in altered_names]


def _is_apart(folder: str) -> bool:
    """Return whether a folder's package is no part of what the tests run."""
    return folder.startswith((".", "doc", "example", "sample", "website", "bench", "script", "tool"))
