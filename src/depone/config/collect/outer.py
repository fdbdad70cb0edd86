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
    """Raises if either file cannot be read, since it may be the one that forbids something."""
    if problems := [*_managed().problems, *user().problems]:
        raise DeponeError(f"A policy cannot be applied: {problems[0]}.", "See `depone policy validate FILE`.")
    return organisation(), user()


def organisation() -> Effective:
    """The managed file, on the bundle that it extends."""
    own = _managed()
    above = list(bundles.managed(own, fetch=False))[:-1]
    return floor.under(own, [one.model_copy(update={"managed": False}) for one in above])


def user() -> Effective:
    return in_file(Path(user_file()), user_file())


def governed(
    own: Effective, place: str, beside: bundles.Beside, waivers: Document | None = None, *, fetch: bool = True
) -> Effective:
    """A repository's policy on the floors that bind it. `place` names the repository."""
    floors = [*bundles.managed(_managed(), fetch=fetch), *bundles.extended(own, place.lower(), beside, fetch=fetch)]
    return replace(floor.under(own, floors), waivers=waivers)


def in_file(file: Path, name: str, required: bool = False) -> Effective:
    if not file.is_file():
        return load(Document(path=name, unread="there is no such file") if required else None)
    with file.open("rb") as stream:
        return load(Document.of(name, stream.read(limits.POLICY_BYTES + 1), limits.POLICY_BYTES))


def _managed() -> Effective:
    return in_file(Path(organisation_file()), organisation_file(), "DEPONE_ORG_POLICY" in os.environ)
