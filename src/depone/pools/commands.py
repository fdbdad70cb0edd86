"""The `pool` commands."""

from pathlib import Path
from typing import Any

from cyclopts import App

from depone.cli import showing
from depone.cli.console import Destination, say
from depone.cli.showing import Readable
from depone.core.errors import DeponeError

pool = App(name="pool", help="Spend a hosted agent's quota on generation.", sort_key=9)
pool.command(account := App(name="account", help="Add, drain or retire one of your own accounts."))


def _show(destination: Destination, result: Any, format: Readable) -> int:
    from depone.report.page import Page

    rows = [f"{'green' if one.ok else 'RED'} {one.name}: {one.detail}" for one in result.items]
    draft = [f"{result.draft.title}\n{result.draft.body}"] if result.draft else []
    return showing.concluded(
        destination, result, format, lambda _: Page(result.message, [], {"Items": rows, "Issue draft": draft}), False
    )


@account.command
def add(alias: str, /, *, token_env: str, repo: str, quota_hours: int, pool: str = "cnb") -> None:
    """Add an account, with the name of its token's variable and the repository whose issues are its windows."""
    from depone.pools import settings

    def fresh(known: Any) -> dict[str, Any]:
        if known and known.get("state") != "retired":
            raise DeponeError(f"{alias} is there already.", f"Edit it in {settings.file()}.")
        return {"tokenEnv": token_env, "repo": repo, "quotaHours": quota_hours}

    settings.change_account(pool, alias, "added", fresh)
    say(f"{alias} is active. Check it with `depone pool quota {pool}`.")


def _move(pool: str, alias: str, state: str) -> None:
    import time

    from depone.pools import settings

    def moved(known: Any) -> dict[str, Any]:
        if known is None:
            raise DeponeError(f"The pool {pool} has no account {alias}.", f"See {settings.file()}.")
        running = [
            job
            for job in settings.jobs(pool)
            if job.account == alias and job.seconds is None and job.until > time.time()
        ]
        if running and state == "retired":
            raise DeponeError(f"{alias} still has a job running.", "Drain it, and try again when that has ended.")
        return {**known, "state": state}

    settings.change_account(pool, alias, state, moved)
    say(f"{alias} is {state}.")


@account.command
def drain(alias: str, /, *, pool: str = "cnb") -> None:
    """Give an account no new job."""
    _move(pool, alias, "draining")


@account.command
def retire(alias: str, /, *, pool: str = "cnb") -> None:
    """Stop using an account, once its jobs have ended."""
    _move(pool, alias, "retired")


@pool.command
def quota(name: str = "cnb", /, *, format: Readable = "text", output: Path | None = None) -> int:
    """Record each account's quota, against its build logs. Exits 1 for an alert."""
    from depone.pools import watching

    return _show(Destination(output), watching.quota(name, Path()), format)


@pool.command
def audit(name: str = "cnb", /, *, format: Readable = "text", output: Path | None = None) -> int:
    """Check the quota, a canary, latency, past results and the provider's policy pages. Exits 1 if one is red."""
    from depone.pools import watching

    return _show(Destination(output), watching.audit(name, Path()), format)


@pool.command
def drill(
    name: str = "cnb",
    /,
    *,
    spec: str | None = None,
    static: bool = False,
    format: Readable = "text",
    output: Path | None = None,
) -> int:
    """Build --spec through the fallback, with the kill switch on. --static shows that nothing imports the pool."""
    from depone.pools import watching

    if static == bool(spec):
        raise DeponeError("A drill is either static, or of one spec.", "Give --static, or --spec SPEC.")
    return _show(
        Destination(output), watching.drill(name, spec, Path(), say) if spec else watching.static_drill(), format
    )
