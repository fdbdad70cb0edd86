"""Break-glass: a person's exceptions to the guard."""

import getpass
import json
import os
import re
import shlex
import uuid
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from depone.core import limits
from depone.core.clock import now, stamp
from depone.core.errors import DeponeError
from depone.guard.effects import host_of
from depone.ledger import store
from depone.system import files, lock
from depone.system.git.repository import Repository
from depone.tasks.collect import record, standing
from depone.tasks.commands.starting import worded
from depone.tasks.models.task import Grant, Grants

Kind = Literal["path", "command", "domain", "tool"]
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def grant(path: Path, kind: Kind, scope: str, reason: str, expires: str) -> Grants:
    repo = Repository.find(path)
    if not _permitted(repo):
        raise DeponeError("The policy allows no exceptions here.", "See `guard.breakGlass` with `depone policy show`.")
    length = re.fullmatch(r"(\d{1,6}) ?([smhd])", expires.strip().lower())
    span = timedelta(**{_UNITS[length[2]]: int(length[1])}) if length else timedelta()
    if not timedelta() < span <= timedelta(hours=limits.GRANT_HOURS):
        raise DeponeError(
            f"--expires must be a time of at most {limits.GRANT_HOURS} hours.", "Write it like 30m or 2h."
        )
    made = Grant(
        id=uuid.uuid4().hex[:8],
        kind=kind,
        scope=_spelt(path, kind, worded(scope, "The scope")),
        reason=worded(reason, "The reason"),
        by=getpass.getuser(),
        at=now(),
        expires_at=stamp(datetime.now(UTC) + span),
    )
    return _store(repo, made)


def revoke(path: Path, id: str) -> Grants:
    repo = Repository.find(path)
    for found in standing.grants(repo):
        if found.id == id:
            return _store(repo, found.model_copy(update={"state": "revoked"}))
    raise DeponeError(f"No exception has the id '{id}'.", "See `depone allow list`.")


def listed(path: Path) -> Grants:
    repo = Repository.find(path)
    uses, permitted = (
        Counter(json.loads(body)["grant"] for body in store.current(repo.state_dir, "guard")),
        _permitted(repo),
    )
    return Grants(
        grants=tuple(
            one.model_copy(
                update={"uses": uses[one.id], "state": one.state if permitted or one.state != "active" else "forbidden"}
            )
            for one in standing.grants(repo)
        )
    )


def _permitted(repo: Repository) -> bool:
    return standing.Settings.of(repo.root, repo, record.latest(repo)).allows_exceptions


def _spelt(folder: Path, kind: Kind, scope: str) -> str:
    """As the guard will meet it."""
    if kind == "path":
        return os.path.realpath(folder / os.path.expanduser(scope)).replace(os.sep, "/")
    try:
        return " ".join(shlex.split(scope)) if kind == "command" else host_of(scope) if kind == "domain" else scope
    except ValueError as error:
        raise DeponeError(f"The command cannot be read: {error}.", "Give it as the refusal shows it.") from None


def _store(repo: Repository, made: Grant) -> Grants:
    """The marker is changed first, so that every work tree's guard reads the grants again, even after a kill."""
    with lock.exclusive(repo.state_dir):
        files.replace(repo.state_dir / "grants", uuid.uuid4().hex)
        store.append(repo.state_dir, kind="grant", subject=made.id, body=made.model_dump_json(), at=now())
    return Grants(grants=(made,))
