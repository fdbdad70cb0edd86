"""Puts the packages that Depone has installed for a side into its scratch copy, in place of the user's."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from depone.guard.paths import inside
from depone.system.git.repository import Repository
from depone.system.overlay import Overlay
from depone.testrun.collect import placing, stand_in
from depone.testrun.collect.ignored import PACKAGES, Ignored
from depone.testrun.collect.loans import Access, Layout, Lender


@dataclass(frozen=True)
class OwnPackages:
    """`lent` are the paths in `clone` that a copy borrows. `environment` is that of its virtual environment, if any."""

    clone: Path
    home: str
    lent: tuple[str, ...]
    environment: str = ""

    def replaces(self, path: str) -> bool:
        """Return whether one of the user's ignored paths holds packages that a copy must not see beside these."""
        if self.environment or posixpath.basename(path) != PACKAGES:
            return False
        # Node would find a package that is missing here in any folder above.
        return path in self.lent or inside(self.home, posixpath.dirname(path))


class OwnLender:
    """Lends from one clone, in the same ways as the user's files are lent."""

    def __init__(self, own: OwnPackages, layout: Layout, access: Access, store: Path) -> None:
        self._own = own
        self._layout = Layout(layout.run / f"own-{own.clone.parent.name}", layout.copy)
        # The clone lies in Depone's folder, which a sandbox hides as a whole.
        self._access = replace(access, hidden=tuple(one for one in access.hidden if not own.clone.is_relative_to(one)))
        self._lenders: dict[bool, Lender] = {}
        self.shared_copies = placing.SharedCopies(store)

    def place(self, overlays: Sequence[Overlay], user_environments: Sequence[str]) -> list[Overlay]:
        """Put the packages into the copy, and return the overlays that they need beside those that it has."""
        own = self._own
        copy = self._layout.copy
        # Only one overlay can lie over the copy.
        may_overlay = all(overlay.target != copy for overlay in overlays)
        self._layout.run.mkdir(exist_ok=True)
        plan = self._lender(may_overlay or bool(own.environment)).plan(frozenset(), frozenset())
        added = placing.place_all(plan, self.shared_copies, own.clone, self._layout)
        if own.environment:
            for path in dict.fromkeys([own.environment, *user_environments]):
                if placing.is_free(copy / path):
                    stand_in.make(own.clone / own.environment, copy / path)
        return added

    def _lender(self, may_overlay: bool) -> Lender:
        if may_overlay not in self._lenders:
            own = self._own
            found = Ignored(files=list(own.lent), environments=list(filter(None, [own.environment])))
            access = replace(self._access, overlays=self._access.overlays and may_overlay)
            self._lenders[may_overlay] = Lender(Repository.find(own.clone), found, self._layout, access)
        return self._lenders[may_overlay]
