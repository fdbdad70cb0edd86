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
from depone.tasks.commands import typed
from depone.tasks.models.task import Grant, Grants

Kind = Literal["path", "command", "domain", "tool"]
_UNITS = {"s": timedelta(seconds=1), "m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}


def grant(path: Path, kind: Kind, scope: str, reason: str, expires: str) -> Grants:
    """Record an exception that lasts for `expires`, such as `30m`. Raises DeponeError if the policy allows none."""
    repo = Repository.find(path)
    if not _policy_allows_exceptions(repo):
        raise DeponeError("The policy allows no exceptions here.", "See `guard.breakGlass` with `depone policy show`.")
    duration = _duration(expires)
    new_grant = Grant(
        id=uuid.uuid4().hex[:8],
        kind=kind,
        scope=_as_the_guard_spells_it(path, kind, typed.line(scope, "The scope")),
        reason=typed.line(reason, "The reason"),
        by=getpass.getuser(),
        at=now(),
        expires_at=stamp(datetime.now(UTC) + duration),
    )
    return _store(repo, new_grant)


def revoke(path: Path, id: str) -> Grants:
    """End an exception. Raises DeponeError if none has that id."""
    repo = Repository.find(path)
    for found in standing.grants(repo):
        if found.id == id:
            return _store(repo, found.model_copy(update={"state": "revoked"}))
    raise DeponeError(f"No exception has the id '{id}'.", "See `depone allow list`.")


def listed(path: Path) -> Grants:
    """Return every exception, with its state under the present policy and the number of its uses."""
    repo = Repository.find(path)
    uses = Counter(json.loads(body)["grant"] for body in store.current(repo.state_dir, "guard"))
    exceptions_allowed = _policy_allows_exceptions(repo)
    grants = []
    for found in standing.grants(repo):
        state = found.state
        if state == "active" and not exceptions_allowed:
            state = "forbidden"
        grants.append(found.model_copy(update={"uses": uses[found.id], "state": state}))
    return Grants(grants=tuple(grants))


def _policy_allows_exceptions(repo: Repository) -> bool:
    return standing.Settings.of(repo.root, repo, record.latest(repo)).allows_exceptions


def _duration(expires: str) -> timedelta:
    """Return the time that a text such as `2h` stands for. Raises DeponeError if it is none, zero or too long."""
    match = re.fullmatch(r"(\d{1,6}) ?([smhd])", expires.strip().lower())
    if match:
        number, unit = match.groups()
        duration = int(number) * _UNITS[unit]
        if timedelta() < duration <= timedelta(hours=limits.GRANT_HOURS):
            return duration
    raise DeponeError(f"--expires must be a time of at most {limits.GRANT_HOURS} hours.", "Write it like 30m or 2h.")


def _as_the_guard_spells_it(folder: Path, kind: Kind, scope: str) -> str:
    """Return a grant's scope in the form in which the guard will meet it. A path is read from `folder`."""
    if kind == "path":
        return os.path.realpath(folder / os.path.expanduser(scope)).replace(os.sep, "/")
    if kind == "domain":
        return host_of(scope)
    if kind == "tool":
        return scope
    try:
        return " ".join(shlex.split(scope))
    except ValueError as error:
        raise DeponeError(f"The command cannot be read: {error}.", "Give it as the refusal shows it.") from None


def _store(repo: Repository, changed: Grant) -> Grants:
    with lock.exclusive(repo.state_dir):
        # The marker is changed first, so that every work tree's guard reads the grants again, even after a kill.
        files.replace(repo.state_dir / "grants", uuid.uuid4().hex)
        store.append(repo.state_dir, kind="grant", subject=changed.id, body=changed.model_dump_json(), at=now())
    return Grants(grants=(changed,))
