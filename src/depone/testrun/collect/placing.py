"""Puts the user's files into a scratch copy, as `loans` has planned."""

import contextlib
import errno
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from depone.system import temporary
from depone.system.overlay import Overlay
from depone.system.survey import Survey, survey
from depone.testrun.collect import ignored
from depone.testrun.collect.loans import Destination, Layout, Loan, Plan, overlay_source


@contextmanager
def unless_unreadable() -> Iterator[None]:
    """Pass over a file that cannot be read or placed: it is missing, and the tests say so. A full disk is raised."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise


def links_in(folder: Path) -> list[Path]:
    """Return the links of a tree that was just checked out, with those of its submodules."""
    links = []
    waiting = [str(folder)]
    while waiting:
        with os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.is_symlink():
                    links.append(Path(entry.path))
                elif entry.is_dir() and entry.name != ".git":
                    waiting.append(entry.path)
    return links


def redirect(link: Path, destination: Destination) -> None:
    """Make `link` lead to its destination."""
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(destination.path)
    if destination.needs is not None:
        destination.path.parent.mkdir(parents=True, exist_ok=True)  # A test may create the target through the link.


def is_free(place: Path) -> bool:
    """Return whether a loan can go to its place. An older tree may have a file or a link on the way."""
    if Path(os.path.realpath(place)) != place:
        return False
    return not os.path.lexists(place) or place.is_dir()


def copy(loan: Loan) -> None:
    """Copy a loan to its place. Where the tree has a file of the same name, the tree's stays."""
    is_merged = loan.place.exists()

    def is_wanted(path: str) -> bool:
        if not is_merged:
            return True
        place = Path(loan.place_of(path))
        return is_free(place) and not place.exists()

    with unless_unreadable():
        loan.place.parent.mkdir(parents=True, exist_ok=True)
    for folder in filter(is_wanted, loan.found.folders):
        with unless_unreadable():
            os.mkdir(loan.place_of(folder))
    for file in filter(is_wanted, loan.found.files):
        with unless_unreadable():
            shutil.copy2(file, loan.place_of(file))
    for link in filter(is_wanted, loan.found.links):
        with unless_unreadable():
            if link in loan.redirects:
                redirect(Path(loan.place_of(link)), loan.redirects[link])
            else:
                os.symlink(os.readlink(link), loan.place_of(link))
    _rewrite_scripts(loan)


def _rewrite_scripts(loan: Loan) -> None:
    for script, text in loan.rewritten.items():
        place = Path(loan.place_of(script))
        if Path(os.path.realpath(place)) != place:
            continue
        with unless_unreadable():
            place.parent.mkdir(parents=True, exist_ok=True)
            place.write_bytes(text)
            place.chmod(0o755)


class SharedCopies:
    """Keeps large copies between the runs of one check. One that a run has changed is made again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._digests: dict[Path, str] = {}
        self._stored: dict[Path, Path] = {}
        self._lent: list[Path] = []

    def lend(self, loan: Loan) -> None:
        """Put a loan's copy in its place."""
        place = loan.place
        if place.exists():
            copy(loan)  # It is mixed with files of this tree, and so cannot serve another.
            return
        if place in self._stored:
            place.parent.mkdir(parents=True, exist_ok=True)
            self._stored.pop(place).rename(place)
        else:
            copy(loan)
        if place not in self._digests:
            self._digests[place] = _state_of(place).digest
        self._lent.append(place)

    def take_back(self) -> None:
        """Store the copies that the run has left as they were."""
        for place in self._lent:
            digest = self._digests.pop(place)
            with contextlib.suppress(OSError):
                self._store(place, digest)
        self._lent.clear()

    def _store(self, place: Path, digest: str) -> None:
        # A run may have put a link in the place of a folder on the way, and what lies behind it is not ours.
        if Path(os.path.realpath(place)) != place:
            return
        state = _state_of(place)
        if state.digest != digest:
            return
        for cache in state.skipped:
            temporary.remove(Path(cache))
        self._folder.mkdir(exist_ok=True)
        self._stored[place] = place.rename(self._folder / os.urandom(8).hex())
        if state.folders:  # Moving a single file changes its own stamp, which is then taken anew.
            self._digests[place] = digest


def _state_of(place: Path) -> Survey:
    return survey(place, ignored.is_incidental)


def place_all(plan: Plan, shared_copies: SharedCopies, root: Path, layout: Layout) -> list[Overlay]:
    """Put the loans in their places, and return the overlays that a command needs to see the large ones."""
    overlaid = []
    for loan in plan.loans:
        if not is_free(loan.place):
            continue
        if loan.way == "copy":
            copy(loan)
        elif loan.way == "shared_copy" and loan.is_partial:
            copy(loan)  # Another tree may borrow other parts of it.
        elif loan.way == "shared_copy":
            shared_copies.lend(loan)
        elif loan.way == "overlay":
            overlaid.append(loan)
    return overlays_for(plan, overlaid, root, layout)


def overlays_for(plan: Plan, loans: Sequence[Loan], root: Path, layout: Layout) -> list[Overlay]:
    """Prepare the overlays that show `loans` and protect the plan's environments. Return them in mounting order."""
    by_source: dict[Path, list[Loan]] = defaultdict(list)
    for loan in loans:
        by_source[overlay_source(loan, root, layout)].append(loan)
    overlays: list[Overlay] = []
    for source, shown in sorted(by_source.items()):
        place = layout.copy if source == root else layout.outside(source)
        private = layout.run / "overlays" / str(len(overlays))
        overlay = Overlay(source, tuple(loan.source for loan in shown), place, place, private)
        overlay.prepare(Path(path) for loan in shown for path in loan.found.skipped)
        for loan in shown:
            _cover_links(loan)
            _rewrite_scripts(loan)
        overlays.append(overlay)
    for environment in plan.environments:
        # Tests run in the user's own interpreter, so its environment is covered where it lies.
        private = layout.run / "overlays" / str(len(overlays))
        overlay = Overlay(environment, (environment,), private / "changes", environment, private)
        overlay.prepare()
        overlays.append(overlay)
    return overlays


def _cover_links(loan: Loan) -> None:
    """Put a harmless link in front of each one that would lead out of the scratch folder."""
    for link, destination in loan.redirects.items():
        place = Path(loan.place_of(link))
        if is_free(place) and not place.exists():
            redirect(place, destination)
