"""Decides which of the user's files a scratch copy gets besides its tree, and how.

Each such file or folder is a loan: an ignored one, or the target of a link that leaves the checkout. A loan is copied
or shown through an overlay, and every link is led to a place inside the scratch folder. So no path through the copy
ends at a file of the user's.
"""

import contextlib
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from depone.core import limits
from depone.guard import boundary
from depone.system import overlay
from depone.system.git.repository import Repository
from depone.system.survey import Survey, survey
from depone.testrun.collect import ignored
from depone.testrun.collect.ignored import PACKAGES, Ignored

# `copy` is made anew for each run. `shared_copy` is made once, and serves every run until one of them changes it.
Way = Literal["copy", "shared_copy", "overlay", "left_out"]

_QUICK_COPY_BYTES = 8 * limits.MIB
_PROGRAMS = os.path.join(PACKAGES, ".bin")
_SCRIPT_BYTES = 64 * limits.KIB
_KERNEL_PATH = re.compile(r"/(proc|sys|dev(?!/shm))(/|$)")


@dataclass(frozen=True)
class Access:
    """What the code in a copy may have. `hidden` are the places that its sandbox hides."""

    credentials: bool = True
    overlays: bool = True
    sandboxed: bool = False
    hidden: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Layout:
    """Where things lie during a run."""

    run: Path
    copy: Path

    def outside(self, source: Path) -> Path:
        """Return the place of a loan from outside the checkout. Such loans keep their positions to one another."""
        return self.run / "outside" / source.relative_to(source.anchor)


@dataclass(frozen=True)
class Destination:
    """Where a link leads in the copy. `needs` is the user's file or folder that has to be lent for that."""

    path: Path
    needs: Path | None = None


@dataclass
class Loan:
    """`redirects` maps the user's links that would lead astray to where they must lead instead."""

    found: Survey
    place: Path
    redirects: dict[str, Destination]
    way: Way = "left_out"
    is_partial: bool = False
    # The scripts in node_modules/.bin that name the checkout, each with a text that names the copy instead.
    rewritten: dict[str, bytes] = field(default_factory=dict)

    @property
    def source(self) -> Path:
        return self.found.source

    @property
    def is_folder(self) -> bool:
        return bool(self.found.folders)

    def place_of(self, path: str) -> str:
        """Return where one of the loan's entries lies during a run."""
        return str(self.place) + path.removeprefix(str(self.source))

    def without(self, withheld: Sequence[Path]) -> "Loan":
        """Return a loan that lacks those of some files and folders which lie inside it."""
        inner = [str(path) for path in withheld if path.is_relative_to(self.source) and os.path.lexists(path)]
        if not inner:
            return replace(self)
        prefixes = tuple(path + os.sep for path in inner)

        def kept(paths: Iterable[str]) -> list[str]:
            return [path for path in paths if not (path + os.sep).startswith(prefixes)]

        found = self.found
        outermost = [path for path in inner if not path.startswith(prefixes)]
        skipped = [*kept(found.skipped), *outermost]
        found = replace(
            found, folders=kept(found.folders), files=kept(found.files), links=kept(found.links), skipped=skipped
        )
        redirects = {link: self.redirects[link] for link in kept(self.redirects)}
        return replace(self, found=found, redirects=redirects, is_partial=True)


@dataclass
class Plan:
    """The loans of one copy. `environments` are the virtual environments that an overlay can protect."""

    loans: list[Loan]
    environments: list[Path] = field(default_factory=list)

    @property
    def digest(self) -> str:
        """Changes when anything that is lent does."""
        rows = sorted(f"{loan.found.digest} {loan.way == 'left_out'}" for loan in self.loans)
        return hashlib.sha256(" ".join(rows).encode()).hexdigest()


class Lender:
    """Plans the loans of one checkout. It looks at each of the user's folders once."""

    def __init__(self, repo: Repository, found: Ignored, layout: Layout, access: Access) -> None:
        self._root = repo.root
        self._checkouts = [checkout.resolve() for checkout in repo.checkouts()]
        self._ignored = found
        self._layout = layout
        self._access = access
        self._hidden = {str(path) for path in access.hidden}
        self.plan: Callable[[frozenset[Path], frozenset[str]], Plan] = cache(self._plan)
        self._outside_loan: Callable[[Path], Loan] = cache(self._survey_outside)
        self._overlay_verdicts: dict[Path, bool] = {}

    def destination(self, link: Path, text: str) -> Destination | None:
        """Return where a link of the user's must lead in the copy, or None if it can keep its `text`."""
        if _KERNEL_PATH.match(text):
            return None
        target = Path(os.path.realpath(link.parent / text))
        is_package = PACKAGES in link.parts
        own_path = self._path_in_project(target, is_package)
        if own_path is not None:
            return Destination(self._layout.copy / own_path)
        # In a sandbox all else is read-only or hidden already, but runners write their caches beside the packages.
        is_protected = self._access.sandboxed and not is_package
        if not (is_protected or _is_beyond_harm(target)):
            return Destination(self._layout.outside(target), needs=target)
        if os.path.isabs(text):
            return None
        return Destination(target)

    def _path_in_project(self, target: Path, is_package: bool) -> Path | None:
        """Return the path in the copy that stands for a link's target, if there is one."""
        own, *others = self._checkouts
        if target.is_relative_to(own):
            path = target.relative_to(own)
            if any(path.parent.is_relative_to(environment) for environment in self._ignored.environments):
                return None  # The copy has only a stand-in for an environment.
            return path
        for checkout in others:
            # Packages that are shared with the main work tree link to the workspace's own packages there.
            if is_package and target.is_relative_to(checkout) and PACKAGES not in target.relative_to(checkout).parts:
                return target.relative_to(checkout)
        return None

    def _plan(self, linked: frozenset[Path], without: frozenset[str]) -> Plan:
        """Plan a copy whose tree has links to the `linked` places outside the checkout, and that lacks `without`."""
        withheld = [self._root / path for path in sorted(without)]
        loans = []
        for loan in [*self._ignored_loans, *self._outside_loans(linked)]:
            if not any(loan.source.is_relative_to(path) for path in withheld):
                loans.append(loan.without(withheld))
        self._choose_ways(loans)
        environments = []
        if not self._access.sandboxed:
            real_paths = {(self._root / path).resolve() for path in self._ignored.environments}
            environments = [path for path in sorted(real_paths) if self._can_overlay(path)]
        return Plan(loans, environments)

    def protecting(self, plan: Plan, environment: Path) -> Plan:
        """Return a plan that also covers one more environment, where an overlay can do that."""
        real = environment.resolve()
        if self._access.sandboxed or real in plan.environments or not self._can_overlay(real):
            return plan
        return replace(plan, environments=[*plan.environments, real])

    @cached_property
    def _ignored_loans(self) -> list[Loan]:
        loans = []
        for path in self._ignored.files:
            source = self._root / path
            if self._is_hidden(source) or (boundary.is_credential(path) and not self._access.credentials):
                continue
            if source.name == PACKAGES:
                found = survey(source, self._is_skipped)
            else:
                found = survey(source, self._is_skipped_in_data, ignored.FOREIGN_NAMES)
            if found.files or found.links or not found.whole:
                redirects = self._redirects(found, self._root)
                loans.append(Loan(found, self._layout.copy / path, redirects, rewritten=self._rewritten(found)))
        return loans

    def _rewritten(self, found: Survey) -> dict[str, bytes]:
        """Return new texts for pnpm's scripts, whose NODE_PATH would lead Node back to the user's packages."""
        texts = {}
        checkout = os.fsencode(os.path.join(self._checkouts[0], ""))
        copy = os.fsencode(os.path.join(self._layout.copy, ""))
        for file in found.files:
            if not os.path.dirname(file).endswith(_PROGRAMS):
                continue
            with contextlib.suppress(OSError), open(file, "rb") as script:
                text = script.read(_SCRIPT_BYTES)
                if text.startswith(b"#!") and checkout in text and len(text) < _SCRIPT_BYTES:
                    texts[file] = text.replace(checkout, copy)
        return texts

    def _outside_loans(self, linked: frozenset[Path]) -> list[Loan]:
        """Return a loan for each place outside that a link leads to, and for those that its own links lead to."""
        waiting = sorted(linked)
        for loan in self._ignored_loans:
            waiting.extend(_needs_of(loan))
        loans: dict[Path, Loan] = {}
        folders = 0
        while waiting:
            source = waiting.pop()
            if source in loans or _lies_in_any(source, loans) or self._is_hidden(source):
                continue
            folders += os.path.isdir(source)
            if folders > limits.LINKED_FOLDERS or self._holds_everything(source):
                loans[source] = Loan(Survey(source, whole=False), self._layout.outside(source), {})
            else:
                loans[source] = self._outside_loan(source)
                waiting.extend(_needs_of(loans[source]))
        return [loan for source, loan in sorted(loans.items()) if not _lies_in_any(source, loans)]

    def _survey_outside(self, source: Path) -> Loan:
        found = survey(source, self._is_skipped, {"pyvenv.cfg"})
        return Loan(found, self._layout.outside(source), self._redirects(found, source))

    def _holds_everything(self, source: Path) -> bool:
        """Return whether a folder holds the checkout, the scratch copy or the user's home."""
        return any(path.is_relative_to(source) for path in (self._checkouts[0], self._layout.run, Path.home()))

    def _redirects(self, found: Survey, home: Path) -> dict[str, Destination]:
        """Return the links of a loan that cannot be kept, since they are absolute or climb out of `home`."""
        redirects = {}
        for link in found.links:
            try:
                text = os.readlink(link)
            except OSError:
                continue  # It has gone since the survey.
            if self._stays_within(link, text, home):
                continue
            destination = self.destination(Path(link), text)
            if destination is not None:
                redirects[link] = destination
        return redirects

    def _stays_within(self, link: str, text: str, home: Path) -> bool:
        if os.path.isabs(text):
            return False
        steps = os.path.normpath(os.path.join(os.path.relpath(os.path.dirname(link), home), text))
        if steps.split(os.sep)[0] == os.pardir:
            return False
        return not any(steps.startswith(environment + os.sep) for environment in self._ignored.environments)

    def _is_hidden(self, source: Path) -> bool:
        return any(source.is_relative_to(place) for place in self._access.hidden)

    def _is_skipped(self, path: str) -> bool:
        return ignored.is_incidental(path) or path in self._hidden

    def _is_skipped_in_data(self, path: str) -> bool:
        return self._is_skipped(path) or path.endswith(f"{os.sep}conftest.py")

    def _choose_ways(self, loans: list[Loan]) -> None:
        """Give each loan the cheapest way that works. The small ones choose first."""
        quick_room = _QUICK_COPY_BYTES
        room = {"packages": limits.COPIED_PACKAGE_BYTES, "other": limits.COPIED_IGNORED_BYTES}
        for loan in sorted(loans, key=lambda loan: loan.found.cost):
            cost = loan.found.cost
            kind = "packages" if loan.source.name == PACKAGES else "other"
            if not loan.found.whole:
                loan.way = "left_out"
            elif cost <= quick_room:
                loan.way = "copy"
                quick_room -= cost
            elif not loan.found.crosses_mounts and self._can_overlay(overlay_source(loan, self._root, self._layout)):
                loan.way = "overlay"
            elif cost <= room[kind]:
                loan.way = "shared_copy"
                room[kind] -= cost
            else:
                loan.way = "left_out"

    def _can_overlay(self, source: Path) -> bool:
        if source not in self._overlay_verdicts:
            is_allowed = self._access.overlays and len(self._overlay_verdicts) < limits.OVERLAYS
            self._overlay_verdicts[source] = is_allowed and overlay.works(source, self._layout.run.parent)
        return self._overlay_verdicts[source]


def overlay_source(loan: Loan, root: Path, layout: Layout) -> Path:
    """Return the folder that is mounted to show a loan.

    For an ignored folder that is the whole checkout, since a test could not remove a folder that was itself a mount.
    """
    if loan.place.is_relative_to(layout.copy):
        return root
    if loan.is_folder:
        return loan.source
    return loan.source.parent


def sources_for(link: Path, target: Path) -> list[Path]:
    """Return what to lend for a link to `target`. Node looks for a package's own packages in every folder above it."""
    if PACKAGES not in link.parts:
        return [target]
    above = (folder / PACKAGES for folder in target.parents)
    return [target, *(folder for folder in above if os.path.isdir(folder) and not os.path.islink(folder))]


def _needs_of(loan: Loan) -> Iterable[Path]:
    for link, destination in loan.redirects.items():
        if destination.needs is not None:
            yield from sources_for(Path(link), destination.needs)


def _lies_in_any(source: Path, loans: dict[Path, Loan]) -> bool:
    return any(parent in loans and loans[parent].found.whole for parent in source.parents)


def _is_beyond_harm(target: Path) -> bool:
    """Return whether no file of the user's can be written at a place: it is a device, or belongs to the system."""
    if not os.path.exists(target):
        return not os.access(target.parent, os.W_OK)
    if not (target.is_file() or target.is_dir()):
        return True
    if os.access(target, os.W_OK) or Path.home().is_relative_to(target):
        return False
    # The owner of a read-only file can make it writable again.
    return hasattr(os, "geteuid") and target.stat().st_uid != os.geteuid()
