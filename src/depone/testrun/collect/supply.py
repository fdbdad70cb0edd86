"""Decides with which packages a suite runs on each tree: the user's, or some that are installed for that side."""

import hashlib
import posixpath
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.runs import Packages, Problem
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
# The packages in such folders are no part of what a command in a folder above tests.
_IS_APART = re.compile(
    r"(^|/)(\.[^/]+|(doc|example|sample|demo|template|script|tool|benchmark)s?|website|playground)(/|$)"
)
_MOST_NAMED = 20
_MOST_FILES_SEARCHED = 200


@dataclass(frozen=True)
class _Part:
    """One package whose dependencies a suite needs."""

    language: str
    root: str


@dataclass
class _Fit:
    """How the user's packages fit one part on one side. `other` is that part on the other side of the change."""

    part: _Part
    wanted: Dependencies
    other: Dependencies
    site: Site
    is_the_base: bool

    @cached_property
    def _mismatches(self) -> list[Mismatch]:
        if not self.wanted.entries:
            return []
        return self.wanted.mismatches(self.site, self.other)

    @cached_property
    def unmet(self) -> list[Mismatch]:
        """What does not fit, among the entries that the change alters."""
        altered = self.wanted.altered(self.other)
        found = [mismatch for mismatch in self._mismatches if mismatch.entry in altered]
        found += self.wanted.unknowable(self.other)
        if not self.is_the_base:
            found += self.wanted.leftovers(self.site, self.other)
        return found

    @cached_property
    def drifted(self) -> list[Mismatch]:
        """What does not fit, among the others."""
        return [mismatch for mismatch in self._mismatches if mismatch not in self.unmet]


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
        self._first_tools: dict[Suite, Toolchain | Problem] = {}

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

    def tools_of_the_change(self, suite: Suite) -> Toolchain | Problem:
        """Return the programs of a suite's first supply, which is the change's. Until then, they are the user's own."""
        return self._first_tools.get(suite) or self.users_tools(suite)

    def _supply(self, suite: Suite, tree: str) -> Supply:
        """Return what a suite runs with on a tree, after installing it if there is need and leave."""
        installations = []
        kept = []
        for part in self._parts_of(suite, tree):
            fit = self._fit_of(part, suite, tree)
            if not (self.has_leave and self._needs_its_own(fit, suite)):
                kept.append(fit)
                continue
            installation = self._install(fit, tree)
            if isinstance(installation, Problem):
                return Supply(installation, Packages(failure=installation))
            installations.append(installation)

        packages = _described(kept, installations)
        # The base may still run with the change's packages, and the rules weigh what it shows there.
        unfit = [fit for fit in kept if fit.unmet and not fit.is_the_base]
        if unfit:
            return Supply(self._for_want_of(unfit), packages)
        tools = self.tools_among(suite, installations)
        self._first_tools.setdefault(suite, tools)
        own = tuple(self._lent_by(installation, tree) for installation in installations)
        return Supply(tools, packages, tuple(installations), own)

    def _parts_of(self, suite: Suite, tree: str) -> list[_Part]:
        """Return the packages that a suite's command may use. A workspace counts once, as its outermost package."""
        parts = [_Part(suite.language, suite.root)]
        if suite.language == "command":
            parts = _parts_near(suite.root, self._manifests(tree).paths)
        parts += [_Part(inner.language, inner.root) for inner in suite.inner if not _IS_APART.search(inner.root)]

        chosen: list[_Part] = []
        for part in parts:
            if part.language in _MARKERS and not any(self._covers(outer, part, suite, tree) for outer in chosen):
                chosen.append(part)
        return chosen

    def _covers(self, outer: _Part, part: _Part, suite: Suite, tree: str) -> bool:
        if outer.language != part.language or not inside(part.root, outer.root):
            return False
        return self._wanted(outer, suite, tree).home == self._wanted(part, suite, tree).home

    def _read(self, part: _Part, suite: Suite, tree: str) -> Dependencies:
        files = self._manifests(tree)
        calls = [call for one in (suite, *suite.inner) for call in one.calls]
        command = " ".join([suite.command, *map(str, calls)])
        if part.language == "javascript":
            return NodeDependencies(files, part.root, command)
        if suite.unittest_only and not suite.declared and not self._has_pytest(suite):
            command = ""
        return PythonDependencies(files, part.root, command, self._installed)

    def _has_pytest(self, suite: Suite) -> bool:
        tools = self.users_tools(suite)
        return isinstance(tools, Toolchain) and all(call.runner != "unittest" for call in tools.calls)

    def _fit_of(self, part: _Part, suite: Suite, tree: str) -> _Fit:
        wanted = self._wanted(part, suite, tree)
        site = self._users_site(part, suite)
        if not self._has_a_change:
            return _Fit(part, wanted, wanted, site, is_the_base=True)
        on_the_base = self._wanted(part, suite, self._base)
        if wanted.altered(on_the_base) or wanted.unknowable(on_the_base):
            self._of_the_change.setdefault(part, wanted)
            return _Fit(part, wanted, on_the_base, site, is_the_base=False)
        return _Fit(part, wanted, self._of_the_change.get(part, wanted), site, is_the_base=True)

    def _find_users_site(self, part: _Part, suite: Suite) -> Site:
        root = self._repo.root
        if part.language != "python":
            return Site(root)
        tools = self.users_tools(suite)
        if isinstance(tools, Toolchain) and suite.language in ("python", "command") and part.root == suite.root:
            return Site(root, tools.program)
        python = python_env.find(part.root, self._repo.checkouts(), self._env, needs_pytest=False)
        return Site(root, python.path if python else "")

    def _needs_its_own(self, fit: _Fit, suite: Suite) -> bool:
        """Return whether the user's packages are not those that a fresh clone of this side would get."""
        if fit.unmet or fit.drifted:
            return True
        if not fit.is_the_base and set(fit.other.entries) - set(fit.wanted.entries):
            return True
        if fit.part != _Part(suite.language, suite.root):
            return False
        if suite.language == "python" and not fit.site.has_an_environment:
            return True
        return isinstance(self.users_tools(suite), Problem)

    def _install(self, fit: _Fit, tree: str) -> Installation | Problem:
        wanted = fit.wanted
        if fit.part in self._installed_first:
            # Where the change only adds packages, its new tests find them on the old code too.
            first, installation = self._installed_first[fit.part]
            has_same_copies = first.files.digest(first.copied) == wanted.files.digest(wanted.copied)
            is_served = not (wanted.mismatches(installation.site, first) or wanted.unknowable(first))
            if fit.is_the_base and fit.other is first and has_same_copies and is_served:
                return installation
        made = self._installer.install(wanted, wanted.recipe(fit.site, fit.other, self._installer.env), tree)
        if isinstance(made, Installation):
            self._installed_first.setdefault(fit.part, (wanted, made))
        return made

    def _lent_by(self, installation: Installation, tree: str) -> OwnPackages:
        clone = installation.clone
        tracked = self._manifests(tree).paths
        lent = tuple(path for path in lent_paths(clone) if path not in tracked)
        environment = joined(installation.home, ENVIRONMENT) if installation.language == "python" else ""
        return OwnPackages(clone, installation.home, lent, environment)

    def tools_among(self, suite: Suite, installations: Sequence[Installation]) -> Toolchain | Problem:
        """Return a suite's programs from the nearest of some installations, or else the user's own."""
        language = "python" if suite.language == "command" else suite.language
        tools = self.users_tools(suite)
        serving = [one for one in installations if one.language == language]
        if suite.language != "command":
            serving = [one for one in serving if inside(suite.root, one.home)]
        if serving:
            nearest = max(serving, key=lambda installation: len(installation.home))
            env = self._env
            if language == "python":
                env = env | {python_env.CHOSEN: nearest.site.python}
            tools = runner_for(suite).toolchain(suite, [nearest.clone], env)

        if isinstance(tools, Toolchain):
            clones = [str(installation.clone) for installation in installations]
            return replace(tools, fingerprint=" ".join([tools.fingerprint, *clones]))
        is_about_packages = suite.language == "python" or "node_modules" in tools.detail
        if is_about_packages and not self.has_leave:
            return tools.model_copy(update={"remedy": f"{tools.remedy} Or run `depone check --install`."})
        return tools

    def _for_want_of(self, unfit: Sequence[_Fit]) -> Problem:
        """Return why a tree is not run with packages that it does not ask for, and what would mend that."""
        remedy = INSTALL
        for fit in unfit:
            recipe = fit.wanted.recipe(fit.site, fit.other, self._installer.env)
            if self._installer.lacks(recipe):
                remedy = f"Install {recipe.manager}, with which the project installs its packages. {INSTALL}"
        words = "; ".join([mismatch.words for fit in unfit for mismatch in fit.unmet][:3])
        detail = f"The change alters its dependencies, and the installed ones do not fit: {words}."
        return Problem(kind="unavailable", detail=detail, remedy=remedy)


def _parts_near(root: str, paths: Collection[str]) -> list[_Part]:
    """Return the packages that a shell command may use: those in its folder, or in one such as backend/."""
    parts = []
    for language, markers in _MARKERS.items():
        folders = {posixpath.dirname(path) for path in paths if posixpath.basename(path) in markers}
        below = sorted(one for one in folders if posixpath.dirname(one) == root and not _IS_APART.search(one))
        if root in folders:
            parts.append(_Part(language, root))
        elif language == "python":
            # A command has only one interpreter first on its PATH.
            parts += [_Part(language, folder) for folder in below[:1]]
        else:
            parts += [_Part(language, folder) for folder in below]
    return parts


def _described(kept: Sequence[_Fit], installations: Sequence[Installation]) -> Packages:
    """Return what a snapshot keeps of a supply. `kept` are the parts that run with the user's packages."""
    unmet = [mismatch for fit in kept for mismatch in fit.unmet]
    drifted = [mismatch for fit in kept for mismatch in fit.drifted]
    return Packages(
        unmet=tuple(mismatch.words for mismatch in unmet[:_MOST_NAMED]),
        drifted=tuple(mismatch.words for mismatch in drifted[:_MOST_NAMED]),
        missing=_missing_among([*unmet, *drifted]),
        unmet_missing=_missing_among(unmet),
        installed_with=tuple(installation.manager for installation in installations),
    )


def _missing_among(mismatches: Sequence[Mismatch]) -> tuple[str, ...]:
    return tuple(sorted({mismatch.missing for mismatch in mismatches if mismatch.missing}))
