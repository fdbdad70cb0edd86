"""The `pool` commands. Each imports what it needs only when it runs, since `depone --help` loads this file."""

from pathlib import Path
from typing import Any

from cyclopts import App

from depone.cli import showing
from depone.cli.console import Destination, say
from depone.cli.showing import Readable
from depone.core.errors import DeponeError

pool = App(name="pool", help="Spend a hosted agent's quota on generation.", sort_key=9)
account = App(name="account", help="Add, drain or retire one of your own accounts.")
pool.command(account)


def _show(destination: Destination, result: Any, format: Readable) -> int:
    """Show a `Watch`, and return the exit code."""
    from depone.report.page import Page

    rows = []
    for reading in result.items:
        colour = "green" if reading.ok else "RED"
        rows.append(f"{colour} {reading.name}: {reading.detail}")
    sections = {"Items": rows}
    if result.draft:
        sections["Issue draft"] = [f"{result.draft.title}\n{result.draft.body}"]
    page = Page(result.message, [], sections)
    return showing.concluded(destination, result, format, lambda _: page, False)


@account.command
def add(alias: str, /, *, token_env: str, repo: str, quota_hours: int, pool: str = "cnb") -> None:
    """Add an account, with the name of its token's variable and the repository whose issues are its windows."""
    from depone.pools import settings

    def new_account(known: Any) -> dict[str, Any]:
        if known and known.get("state") != "retired":
            raise DeponeError(f"{alias} is there already.", f"Edit it in {settings.file()}.")
        return {"tokenEnv": token_env, "repo": repo, "quotaHours": quota_hours}

    settings.change_account(pool, alias, "added", new_account)
    say(f"{alias} is active. Check it with `depone pool quota {pool}`.")


def _set_state(pool: str, alias: str, state: str) -> None:
    """Drain or retire an account. Raises DeponeError if there is none, or if it cannot be retired yet."""
    import time

    from depone.pools import settings

    def with_new_state(known: Any) -> dict[str, Any]:
        if known is None:
            raise DeponeError(f"The pool {pool} has no account {alias}.", f"See {settings.file()}.")
        running = [job for job in settings.jobs(pool) if job.account == alias and job.is_running(time.time())]
        if running and state == "retired":
            raise DeponeError(f"{alias} still has a job running.", "Drain it, and try again when that has ended.")
        return {**known, "state": state}

    settings.change_account(pool, alias, state, with_new_state)
    say(f"{alias} is {state}.")


@account.command
def drain(alias: str, /, *, pool: str = "cnb") -> None:
    """Give an account no new job."""
    _set_state(pool, alias, "draining")


@account.command
def retire(alias: str, /, *, pool: str = "cnb") -> None:
    """Stop using an account, once its jobs have ended."""
    _set_state(pool, alias, "retired")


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
    destination = Destination(output)
    if spec:
        return _show(destination, watching.drill(name, spec, Path(), say), format)
    return _show(destination, watching.static_drill(), format)
