"""The scratch copy in which tests run."""

import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from depone.core.errors import DeponeError
from depone.core.text import listing
from depone.guard import boundary
from depone.system import disk, survivors, temporary
from depone.system.git.repository import LINK, Repository, shown
from depone.system.overlay import Overlay
from depone.system.survey import survey
from depone.testrun.collect import ignored, loans, placing, stand_in
from depone.testrun.collect.checkout import Checkout
from depone.testrun.collect.ignored import PACKAGES, Ignored
from depone.testrun.collect.loans import Access, Layout, Lender, Loan
from depone.testrun.collect.own_packages import OwnLender, OwnPackages

# Hypothesis takes seconds to make these tables again.
_TABLES = ".hypothesis/unicode_data"
# A Unix socket's path ends at about 100 bytes, and a test runner's own folders take up most of that.
_LONGEST_TMPDIR = 32
_LONGEST_LINK = 4096
_SEARCH_PATHS = ("PATH", "NODE_PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "RUBYLIB")
# These would divide a search path, or the lines of a runner's output.
_AWKWARD_CHARACTERS = re.compile(r"[:\x00-\x1f]")


@dataclass(frozen=True)
class Copy:
    """A tree, ready to run.

    `tmp` is the tests' temporary folder, and `out` is for reports. A command sees the large ignored folders only if it
    is started with `overlays`. `redirected` maps the tree's links that were changed to where they now lead.
    """

    folder: Path
    tmp: Path
    out: Path
    overlays: tuple[Overlay, ...]
    redirected: dict[Path, Path]


class Scratch:
    """One temporary folder for a whole check. Every run gets a clean copy at the same path, so build caches still hit.

    Set `access` before the first copy. A process that has the variable `mark` is killed by the next check, should
    this one die without closing.
    """

    def __init__(self, repo: Repository, head: str | None, report: str = "") -> None:
        self._repo = repo
        self.head = head
        self._report = report
        self._claims = ExitStack()
        self._linked: set[Path] = set()
        self._withheld: frozenset[str] = frozenset()
        self._own_lenders: dict[OwnPackages, OwnLender] = {}
        self.access = Access()
        self.mark = survivors.new_mark()

    def close(self) -> None:
        self._claims.close()

    def hold(self, claim: AbstractContextManager[Path]) -> Path:
        """Return a folder that is claimed until the check ends."""
        return self._claims.enter_context(claim)

    @cached_property
    def base(self) -> Path:
        """The same path for every check of this repository, unless it is taken, since Go keys its cache by path."""
        return self._claim(temporary.place_outside(self._repo.checkouts()), "")

    @cached_property
    def tmp(self) -> Path:
        """The tests' temporary folder. If the user's has a long name, it lies in the system's instead."""
        usual = self._layout.run / "tmp"
        short_place = temporary.short_place_outside(self._repo.checkouts())
        if len(os.fsencode(usual)) <= _LONGEST_TMPDIR or short_place in (None, self.base.parent):
            return usual
        assert short_place
        return self._claim(short_place, "t") / "tmp"

    def _claim(self, place: Path, suffix: str) -> Path:
        temporary.clear_abandoned(place)
        name = f"{zlib.crc32(os.fsencode(self._repo.root)):08x}{suffix}"
        with _naming_a_full_disk(place):
            return self._claims.enter_context(temporary.claimed(place, name, self.mark))

    @cached_property
    def _layout(self) -> Layout:
        run = self.base / "run"
        return Layout(run, run / "w" / _AWKWARD_CHARACTERS.sub("_", self._repo.root.name))

    @cached_property
    def _ignored(self) -> Ignored:
        return ignored.sort_out(self._repo, self._report)

    @cached_property
    def _lender(self) -> Lender:
        return Lender(self._repo, self._ignored, self._layout, self.access)

    @cached_property
    def _checkout(self) -> Checkout:
        return Checkout(self._repo, self.head, self._layout.copy, self.base / "kept")

    def another(self) -> "Scratch":
        """Return a second scratch folder like this one, which is closed with it."""
        other = Scratch(self._repo, self.head, self._report)
        other.access = self.access
        self._claims.callback(other.close)
        return other

    @cached_property
    def _shared_copies(self) -> placing.SharedCopies:
        return placing.SharedCopies(self.base / "shared")

    @contextmanager
    def copy_of(
        self, tree: str, without: frozenset[str] = frozenset(), program: str = "", own: Sequence[OwnPackages] = ()
    ) -> Iterator[Copy]:
        """Make a copy of a tree, and take it away afterwards. Raises DiskFullError if there is no room for it.

        `without` are ignored files and folders that it must not borrow. `program` is the interpreter that will run
        there, whose virtual environment is protected wherever it lies. `own` take the place of the user's packages.
        """
        run = self._layout.run
        tmp = self.tmp
        try:
            with _naming_a_full_disk(self.base.parent):
                copy = self._make_copy(tree, without, program, own)
            yield copy
        finally:
            self._shared_copies.take_back()
            for lender in self._own_lenders.values():
                lender.shared_copies.take_back()
            self._checkout.put_aside()
            temporary.remove(run)
            temporary.remove(tmp)

    def _make_copy(self, tree: str, without: frozenset[str], program: str, own: Sequence[OwnPackages]) -> Copy:
        layout = self._layout
        out = layout.run / "out"
        for folder in (out, self.tmp):
            folder.mkdir(parents=True)
        self._checkout.put(tree)
        redirected, linked = self._redirect_links()
        self._linked.update(linked)
        for packages in own:
            without = without.union(filter(packages.replaces, self._ignored.files))
        plan = self._lender.plan(frozenset(linked), without)
        environment = Path(program).parent.parent
        is_the_users = not any(environment.is_relative_to(packages.clone) for packages in own)
        if program and is_the_users and (environment / "pyvenv.cfg").is_file():
            plan = self._lender.protecting(plan, environment)
        overlays = placing.place_all(plan, self._shared_copies, self._repo.root, layout)
        for packages in own:
            overlays += self._own_lender(packages).place(overlays, self._ignored.environments)
        for path in self._ignored.environments:
            if placing.is_free(layout.copy / path):
                stand_in.make(self._repo.root / path, layout.copy / path)
        tables = survey(self._repo.root / _TABLES)
        if tables.files and not tables.links and placing.is_free(layout.copy / _TABLES):
            placing.copy(Loan(tables, layout.copy / _TABLES, {}))
        return Copy(layout.copy, self.tmp, out, tuple(overlays), redirected)

    def _redirect_links(self) -> tuple[dict[Path, Path], set[Path]]:
        """Keep the tree's own links inside the scratch folder. Return the changed ones, and what they need lent."""
        folder = self._layout.copy
        redirected = {}
        linked = set()
        # All are chosen first, since a link can lead through another.
        leaving = [link for link in placing.links_in(folder) if self._leaves(link)]
        for link in leaving:
            users_link = self._repo.root / link.relative_to(folder)
            destination = self._lender.destination(users_link, os.readlink(link))
            if destination is None:
                continue
            placing.redirect(link, destination)
            redirected[link] = destination.path
            if destination.needs is not None:
                linked.update(loans.sources_for(users_link, destination.needs))
        return redirected, linked

    def _leaves(self, link: Path) -> bool:
        """Return whether a link leads out of the copy, or into an environment, for which it has only a stand-in."""
        target = Path(os.path.realpath(link))
        folder = self._layout.copy
        if not target.is_relative_to(folder):
            return True
        return any(target.parent.is_relative_to(folder / path) for path in self._ignored.environments)

    def _own_lender(self, own: OwnPackages) -> OwnLender:
        if own not in self._own_lenders:
            store = self.base / f"shared-{len(self._own_lenders)}"
            self._own_lenders[own] = OwnLender(own, self._layout, self.access, store)
        return self._own_lenders[own]

    def search_paths(self, env: Mapping[str, str]) -> dict[str, str]:
        """Return those of some variables that list folders to search, with the checkout's replaced by the copy's."""
        found = {}
        for name in _SEARCH_PATHS:
            if env.get(name):
                found[name] = os.pathsep.join(map(self._in_the_copy, env[name].split(os.pathsep)))
        return found

    def _in_the_copy(self, entry: str) -> str:
        if not Path(entry).is_relative_to(self._repo.root):
            return entry
        path = Path(entry).relative_to(self._repo.root)
        # Environments and hidden folders hold the user's tools, and not the project's code.
        holds_tools = any(path.is_relative_to(environment) for environment in self._ignored.environments)
        if holds_tools or (path.parts and path.parts[0].startswith(".")):
            return entry
        return str(self._layout.copy / path)

    @property
    def linked(self) -> frozenset[Path]:
        """The places outside the checkout that the links of the trees have led to so far."""
        return frozenset(self._linked)

    def fingerprint(self, linked: Iterable[Path]) -> str:
        """Return a digest that changes when an ignored file, or one in the `linked` places, does."""
        places = frozenset(linked)
        self._linked.update(places)  # The notes are the same whether a run is made, or found in the cache.
        with _naming_a_full_disk(self.base.parent):
            return self._lender.plan(places, frozenset()).digest

    def fingerprint_for(self, tree: str) -> str:
        """Return a digest that changes when anything that a copy of a tree would borrow does."""
        links = [entry for entry in self._repo.entries(tree) if entry.mode == LINK]
        texts = self._repo.blobs([entry.sha for entry in links], _LONGEST_LINK) if links else ()
        linked = set()
        for entry, (text, _) in zip(links, texts, strict=True):
            link = self._repo.root / os.fsdecode(entry.path)
            destination = self._lender.destination(link, os.fsdecode(text))
            if destination is not None and destination.needs is not None:
                linked.update(loans.sources_for(link, destination.needs))
        with _naming_a_full_disk(self.base.parent):
            return self._lender.plan(frozenset(linked), frozenset()).digest

    @property
    def environments(self) -> list[Path]:
        """The checkout's virtual environments."""
        return [self._repo.root / path for path in self._ignored.environments]

    @property
    def lendable(self) -> list[str]:
        """The outermost ignored files and folders that a copy borrows, unless it is made without them."""
        return self._ignored.files

    def note_withheld(self, paths: frozenset[str]) -> None:
        """Keep some ignored paths out of the notes, since the runs do not borrow them."""
        self._withheld |= paths

    @property
    def brought(self) -> list[str]:
        """The paths in a copy that are no part of its tree."""
        return [*self._ignored.files, *self._ignored.environments]

    @property
    def credentials(self) -> list[Path]:
        """Ignored files of the checkout, such as `.env`, that code in a sandbox must not see."""
        paths = (*self._ignored.files, *self._ignored.withheld)
        return [self._repo.root / path for path in paths if boundary.is_credential(path)]

    def notes(self) -> list[str]:
        """Return what a reader should know about the copy, the most surprising first."""
        left_out = []
        copied = []
        outside = []
        for loan in sorted(self._lender.plan(self.linked, self._withheld).loans, key=lambda loan: loan.source):
            is_ignored = loan.place.is_relative_to(self._layout.copy)
            name = str(loan.source)
            if is_ignored:
                name = loan.source.relative_to(self._repo.root).as_posix()
            if loan.way == "left_out":
                left_out.append(name)
            elif PACKAGES in loan.source.parts or loan.found.cost == 0:
                continue  # Installed packages are no news, and a link that leads nowhere brings nothing.
            elif is_ignored:
                copied.append(name)
            else:
                outside.append(name)
        groups = {
            "Too large to copy, and so left out of every run": left_out,
            "Ignored files, the same in every run and no part of the tree, were copied in": copied,
            "Links lead outside the repository, and the tests got copies of": outside,
            "Ignored tests and runner settings were left out": self._ignored.withheld,
        }
        notes = []
        for words, names in groups.items():
            if names:
                notes.append(f"{words}: {listing([shown(os.fsencode(name)) for name in names], 5)}.")
        return notes


@contextmanager
def _naming_a_full_disk(folder: Path) -> Iterator[None]:
    """Turn a failure into DiskFullError if the disk of `folder` explains it. Git does not always say why it failed."""
    try:
        yield
    except (OSError, DeponeError) as error:
        if disk.is_complaint(str(error)) or disk.full_among([folder], ""):
            raise disk.DiskFullError(folder) from error
        raise
