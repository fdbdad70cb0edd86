"""The settings that lie outside a repository: the organisation's and the user's."""

import os
from dataclasses import replace
from pathlib import Path

from depone.config.collect import organisation as bundles
from depone.core import limits
from depone.core.change import Document
from depone.core.errors import DeponeError
from depone.guard.workspace import organisation_file, user_file
from depone.policy import floor
from depone.policy.load import Effective, load


def both() -> tuple[Effective, Effective]:
    """Return the organisation's policy and the user's.

    Raises DeponeError if either file cannot be read, since it may be the one that forbids something.
    """
    problems = [*_managed_policy().problems, *user().problems]
    if problems:
        raise DeponeError(f"A policy cannot be applied: {problems[0]}.", "See `depone policy validate FILE`.")
    return organisation(), user()


def organisation() -> Effective:
    """Return the managed policy, combined with the bundle that it extends."""
    managed = _managed_policy()
    floors = []
    bundle = bundles.managed_bundle(managed, fetch=False)
    if bundle:
        # Here the managed file takes the place of a repository's policy, so its bundle is an ordinary one.
        floors.append(bundle.model_copy(update={"managed": False}))
    return floor.under(managed, floors)


def user() -> Effective:
    """Return the user's own policy."""
    return in_file(Path(user_file()), user_file())


def governed(
    own: Effective, place: str, read_beside: bundles.ReadBeside, waivers: Document | None = None, *, fetch: bool = True
) -> Effective:
    """Return a repository's policy, combined with the floors that bind it. `place` names the repository."""
    floors = bundles.managed_floors(_managed_policy(), fetch=fetch)
    own_bundle = bundles.extended_bundle(own, place.lower(), read_beside, fetch=fetch)
    if own_bundle:
        floors.append(own_bundle)
    return replace(floor.under(own, floors), waivers=waivers)


def in_file(file: Path, name: str, required: bool = False) -> Effective:
    """Return the policy in a file, which messages call `name`. A missing file is a problem only if `required`."""
    if not file.is_file():
        if required:
            return load(Document(path=name, unread="there is no such file"))
        return load(None)
    with file.open("rb") as stream:
        # One byte past the limit shows that the file is too large.
        data = stream.read(limits.POLICY_BYTES + 1)
    return load(Document.of(name, data, limits.POLICY_BYTES))


def _managed_policy() -> Effective:
    """Return the policy that the organisation has put on this machine."""
    path = organisation_file()
    return in_file(Path(path), path, required="DEPONE_ORG_POLICY" in os.environ)
