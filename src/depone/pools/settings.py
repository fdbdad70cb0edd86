"""The user's pools and accounts, and the record of their jobs. Both span all of the user's repositories."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, model_validator

from depone.core import limits
from depone.core.base import Value
from depone.core.change import Document
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.guard.workspace import user_file
from depone.ledger import store
from depone.policy import strict
from depone.policy.schema import Generator, Label, Section, Variable, shaped
from depone.system import files, lock

CORES = {"light": 1, "std": 2, "heavy": 4}
JOBS_PER_ACCOUNT = 8
# The kill switch: a variable that closes every pool.
SWITCH = "CNB_DISABLED"
Address = Annotated[str, shaped(r"(https://[\w.-]+|http://127\.0\.0\.1)(:\d+)?(/\S*)?", "an https address")]


# Account, Pool and Pools are stored in the user's pools.yml.
class Account(Section):
    token_env: Variable
    repo: Annotated[Label, shaped(r"\w[\w.-]*(/\w[\w.-]*)+", "GROUP/NAME")]
    quota_hours: int = Field(gt=0)
    state: Literal["active", "draining", "retired"] = "active"


class Pool(Section):
    accounts: dict[Label, Account] = {}
    api: Address = "https://api.cnb.cool"
    author: Label = "CodeBuddy"
    tier: Literal["light", "std", "heavy"] = "light"
    tier_reason: str = ""
    public_repositories: list[Label] = []
    send_private: bool = False
    disabled: bool = False
    fallback: Generator | None = None
    alert_below: int = Field(default=20, ge=0, le=100)
    mismatch_above: int = Field(default=10, ge=0)
    daily_hours: float | None = Field(default=None, ge=0)
    policy_pages: list[Address] = []
    poll_seconds: float = Field(default=20, gt=0)
    wait_seconds: float = Field(default=600, gt=0)

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        if self.tier == "heavy" and not self.tier_reason.strip():
            raise ValueError("the tier heavy needs a tierReason")
        if self.fallback and self.fallback.pool:
            raise ValueError("the fallback is an agent or a command")
        return self

    @property
    def is_off(self) -> bool:
        """Whether the settings, or the kill switch, close the pool."""
        if self.disabled:
            return True
        switch = os.environ.get(SWITCH, "").strip().lower()
        return switch not in ("", "0", "false")


class Pools(Section):
    pools: dict[Label, Pool] = {}


# Stored in the user's ledger: once when it begins, and again, with `seconds`, when it ends.
class Job(Value):
    """`void` says why its reply was not used: an infrastructure failure. `reply` is the digest of one that was."""

    run: str
    pool: str
    account: str
    window: str
    base: str
    cores: int
    began: float
    until: float
    seconds: float | None = None
    void: str | None = None
    reply: str | None = None

    def is_running(self, moment: float) -> bool:
        """Return whether it has not ended. One whose process died without saying so ends at `until`."""
        return self.seconds is None and self.until > moment


def file() -> Path:
    return Path(user_file()).with_name("pools.yml")


def state_dir() -> Path:
    """Return the folder of the user's own ledger, and make it if it is missing."""
    state_home = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    folder = Path(state_home) / "depone"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def named(name: str) -> Pool:
    """Return a pool's settings. Raises DeponeError if there is no such pool, or if the file is invalid."""
    pool = _load().pools.get(name)
    if pool is None:
        raise DeponeError(f"{file()} has no pool '{name}'.", "Add an account with `depone pool account add`.")
    return pool


def change_account(
    pool: str, alias: str, event: str, change: Callable[[dict[str, Any] | None], dict[str, Any]]
) -> None:
    """Rewrite one account in the file, and record the `event`.

    `change` gets the account's fields, or None if it is new, and returns those that it is to have.
    """
    with lock.exclusive(state_dir()):
        data = _load().model_dump(exclude_unset=True)
        pools = data.setdefault("pools", {})
        pool_fields = pools.setdefault(pool, {})
        accounts = pool_fields.setdefault("accounts", {})
        accounts[alias] = change(accounts.get(alias))
        text = yaml.safe_dump(data, allow_unicode=True, sort_keys=False)
        # This raises before an invalid file can take the place of a valid one.
        _parse(text)
        files.replace(file(), text)
        body = json.dumps({"event": event})
        store.append(state_dir(), kind="account", subject=f"{pool}/{alias}", body=body, at=now())


def jobs(pool: str) -> list[Job]:
    """Return each of a pool's jobs as it was last noted, oldest first."""
    all_jobs = [Job.model_validate_json(body) for body in store.current(state_dir(), "job")]
    return [job for job in all_jobs if job.pool == pool]


def note(job: Job) -> None:
    """Record a job's present state."""
    store.append(state_dir(), kind="job", subject=job.run, body=job.model_dump_json(), at=now())


def _load() -> Pools:
    if not file().exists():
        return _parse("pools: {}")
    return _parse(files.read_text(file(), limits.POLICY_BYTES))


def _parse(text: str) -> Pools:
    """Return the pools in a text. Raises DeponeError with the first thing that is wrong with it."""
    pools, _, errors = strict.read(Document(path=str(file()), text=text), Pools, "delete it", floats=True)
    if pools is None:
        line, problem = errors[0]
        raise DeponeError(f"{file()}:{line or 1}: {problem}.", "docs/pools.md shows the fields.")
    return pools
