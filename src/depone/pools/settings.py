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
SWITCH = "CNB_DISABLED"
_HOW = "docs/pools.md shows the fields."
Address = Annotated[str, shaped(r"(https://[\w.-]+|http://127\.0\.0\.1)(:\d+)?(/\S*)?", "an https address")]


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
        return self.disabled or os.environ.get(SWITCH, "").strip().lower() not in ("", "0", "false")


class Pools(Section):
    pools: dict[Label, Pool] = {}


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


def file() -> Path:
    return Path(user_file()).with_name("pools.yml")


def state_dir() -> Path:
    folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "depone"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def named(name: str) -> Pool:
    if (pool := _read(_text()).pools.get(name)) is None:
        raise DeponeError(f"{file()} has no pool '{name}'.", "Add an account with `depone pool account add`.")
    return pool


def change_account(
    pool: str, alias: str, event: str, change: Callable[[dict[str, Any] | None], dict[str, Any]]
) -> None:
    with lock.exclusive(state_dir()):
        data = _read(_text()).model_dump(exclude_unset=True)
        accounts = data.setdefault("pools", {}).setdefault(pool, {}).setdefault("accounts", {})
        accounts[alias] = change(accounts.get(alias))
        _read(text := yaml.safe_dump(data, allow_unicode=True, sort_keys=False))
        files.replace(file(), text)
        store.append(
            state_dir(), kind="account", subject=f"{pool}/{alias}", body=json.dumps({"event": event}), at=now()
        )


def jobs(pool: str) -> list[Job]:
    return [job for job in map(Job.model_validate_json, store.current(state_dir(), "job")) if job.pool == pool]


def note(job: Job) -> None:
    store.append(state_dir(), kind="job", subject=job.run, body=job.model_dump_json(), at=now())


def _text() -> str:
    return files.read_text(file(), limits.POLICY_BYTES) if file().exists() else "pools: {}"


def _read(text: str) -> Pools:
    found, _, errors = strict.read(Document(path=str(file()), text=text), Pools, "delete it", floats=True)
    if found is None:
        raise DeponeError(f"{file()}:{errors[0][0] or 1}: {errors[0][1]}.", _HOW)
    return found
