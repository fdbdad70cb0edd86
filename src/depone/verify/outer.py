"""The settings that lie outside a repository: the organisation's and the user's."""

import os
from pathlib import Path

from depone.guard.workspace import organisation_file, user_file
from depone.model import limits
from depone.model.change import Document
from depone.model.errors import DeponeError
from depone.policy.load import Effective, load


def both() -> tuple[Effective, Effective]:
    """Raises if either cannot be read, since it may be the one that forbids something."""
    layers = organisation(), user()
    if problems := [problem for layer in layers for problem in layer.problems]:
        raise DeponeError(f"A policy cannot be applied: {problems[0]}.", "See `depone policy validate FILE`.")
    return layers


def organisation() -> Effective:
    return in_file(Path(organisation_file()), organisation_file(), "DEPONE_ORG_POLICY" in os.environ)


def user() -> Effective:
    return in_file(Path(user_file()), user_file())


def in_file(file: Path, name: str, required: bool = False) -> Effective:
    if not file.is_file():
        return load(Document(path=name, unread="there is no such file") if required else None)
    with file.open("rb") as stream:
        return load(Document.of(name, stream.read(limits.POLICY_BYTES + 1), limits.POLICY_BYTES))
