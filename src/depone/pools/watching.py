"""A pool's quota, its audit, and the drill that shows that Depone does without it."""

import ast
import difflib
import json
import math
import os
import random
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx2

import depone
from depone.core import limits
from depone.core.base import Value
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.fanout.collect.generators import FanoutRequest, Generators
from depone.fanout.commands.racing import Racing
from depone.github.models import Draft
from depone.ledger import store
from depone.pools import dispatch, settings
from depone.pools.cnb import Cnb, Unavailable
from depone.pools.scheduling import Closed
from depone.pools.settings import SWITCH, Account, Job, Pool
from depone.system.git.repository import Repository

_CANARY_SECONDS = 60
_TIMED_JOBS = 100
_FURTHEST_FORECAST_DAYS = 3650


# The outcome of one check. It is red unless `ok`.
class Reading(Value):
    name: str
    ok: bool
    detail: str


class Watch(Value):
    """`draft` is an issue to file. Depone files none."""

    ok: bool
    message: str
    items: tuple[Reading, ...]
    draft: Draft | None = None


def quota(name: str, path: Path) -> Watch:
    """Check and record the quota of each account that is not retired."""
    return _summed(f"The quota of {name}", _quotas(name, settings.named(name), path))


def audit(name: str, path: Path) -> Watch:
    """Check the quota, a canary job, the latency, a sample of past replies, and the provider's policy pages."""
    pool = settings.named(name)
    readings = _quotas(name, pool, path)
    readings.append(_canary(name, pool))
    readings.append(_latency(name, pool))
    readings.append(_replay(name, pool))
    readings.extend(_policy_page(url) for url in pool.policy_pages)
    return _summed(f"The audit of {name}", readings, advice=f" Set {SWITCH}=1 until that is understood.")


def static_drill() -> Watch:
    """Check that no other part of Depone imports this package."""
    root = Path(depone.__file__).parent
    readings = []
    for file in root.rglob("*.py"):
        if file.is_relative_to(root / "pools"):
            continue
        for node in ast.walk(ast.parse(file.read_bytes())):
            if _imports_pools(node):
                readings.append(Reading(name=str(file.relative_to(root)), ok=False, detail="It imports the pool."))
    if not readings:
        readings.append(Reading(name="imports", ok=True, detail="Nothing imports the pool."))
    return _summed("The static drill", readings)


def _imports_pools(node: ast.AST) -> bool:
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return False
    words = ast.unparse(node).replace(".", " ").replace(",", " ").split()
    return "pools" in words


def drill(name: str, spec: str, path: Path, say: Callable[[str], None]) -> Watch:
    """Build a spec with the kill switch on, to show that the fallback works. Raises DeponeError if there is none."""
    if not settings.named(name).fallback:
        raise DeponeError(f"The pool {name} has no fallback to drill.", f"Set one in {settings.file()}.")
    began = time.monotonic()
    with _kill_switch_on():
        request = FanoutRequest(path=path, spec=spec, generators=(("pool", name),), count=1)
        generators = Generators.of(request, say)
        race = Racing(generators, lambda _, __, state: say(state), say).run()
    detail = f"{race.candidates[0].reason} It took {time.monotonic() - began:.0f} s."
    readings = list(static_drill().items)
    readings.append(Reading(name="fallback", ok=bool(race.champion), detail=detail))
    return _summed("The drill", readings)


@contextmanager
def _kill_switch_on() -> Iterator[None]:
    """Set the switch for this process alone, so that not even a kill can leave it on."""
    before = os.environ.get(SWITCH)
    os.environ[SWITCH] = "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ[SWITCH]
        else:
            os.environ[SWITCH] = before


def _summed(title: str, readings: list[Reading], advice: str = "") -> Watch:
    """Return the result of some readings. If one is red, it has the `advice` and the draft of an issue."""
    red = [f"- {reading.name}: {reading.detail}" for reading in readings if not reading.ok]
    if not red:
        return Watch(ok=True, message=f"{title} is green.", items=tuple(readings), draft=None)
    draft = Draft(title=f"{title} needs attention", body="\n".join(red))
    return Watch(ok=False, message=f"{title} is red.{advice}", items=tuple(readings), draft=draft)


def _quotas(name: str, pool: Pool, path: Path) -> list[Reading]:
    repo = Repository.around(path)
    readings = []
    for alias, account in pool.accounts.items():
        if account.state != "retired":
            readings.append(_quota(name, pool, alias, account, repo))
    return readings


def _quota(name: str, pool: Pool, alias: str, account: Account, repo: Repository | None) -> Reading:
    """Check that an account has enough left, and that the provider's bill agrees with its build logs."""
    api = Cnb(pool, account)
    try:
        total, used = api.seconds()
    except Unavailable as trouble:
        return Reading(name=f"quota {alias}", ok=False, detail=f"It could not be read: {trouble}.")
    total = min(total, account.quota_hours * 3600)
    seconds_left = max(0, total - used)
    percent_left = 100 * seconds_left / max(total, 1)
    mismatch = _percent_unlike_logs(api, used)
    last_day = _day_when_spent(seconds_left, used)

    # A repository's dashboard reads these from its ledger. Outside a repository, they go into the user's own.
    state_dir = repo.state_dir if repo else settings.state_dir()
    rounded = None if mismatch is None else round(mismatch, 1)
    body = json.dumps({"percentLeft": round(percent_left, 1), "mismatch": rounded, "exhausted": last_day})
    store.append(state_dir, kind="quota", subject=f"{name}/{alias}", body=body, at=now())

    ok = percent_left >= pool.alert_below
    forecast = f"{percent_left:.0f}% is left, until {last_day} at this month's rate"
    if mismatch is None:
        return Reading(name=f"quota {alias}", ok=ok, detail=f"{forecast}; the build logs give nothing to compare.")
    ok = ok and mismatch <= pool.mismatch_above
    return Reading(name=f"quota {alias}", ok=ok, detail=f"{forecast}; the build logs differ by {mismatch:.0f}%.")


def _percent_unlike_logs(api: Cnb, used: float) -> float | None:
    """Return how far the bill is from the build logs, or None if those do not say how many cores each build had."""
    try:
        logged = api.logged_seconds()
    except Unavailable:
        return None
    return 100 * abs(used - logged) / max(used, logged, 1)


def _day_when_spent(seconds_left: float, used: float) -> str:
    """Return the date on which a quota runs out, if it is used as fast as it has been this month."""
    today = datetime.now(UTC)
    days = min(seconds_left / max(used, 1) * today.day, _FURTHEST_FORECAST_DAYS)
    end = today + timedelta(days)
    return str(end.date())


def _canary(name: str, pool: Pool) -> Reading:
    """Check that the agent answers a job that asks for nothing."""
    seconds = min(_CANARY_SECONDS, pool.wait_seconds)
    try:
        job, _ = dispatch.exchange(name, pool, "Reply, and do nothing else.", "canary", seconds, is_canary=True)
    except Closed as closed:
        return Reading(name="canary", ok=False, detail=f"It was not sent: {closed}.")
    if job.void:
        return Reading(name="canary", ok=False, detail=f"Void: {job.void}.")
    return Reading(name="canary", ok=True, detail=f"It answered in {job.seconds:.0f} s.")


def _latency(name: str, pool: Pool) -> Reading:
    """Check that 95% of the latest jobs ended before the pool's time limit."""
    ended = [job for job in settings.jobs(name) if job.seconds is not None]
    latest = ended[-_TIMED_JOBS:]
    if not latest:
        return Reading(name="latency", ok=False, detail="No job has ended.")
    times = sorted(job.seconds or 0 for job in latest)
    median = statistics.median(times)
    slow = times[math.ceil(95 * len(times) / 100) - 1]
    void = sum(1 for job in latest if job.void)
    detail = f"p50 {median:.0f} s and p95 {slow:.0f} s, over {len(times)} jobs, of which {void} were void."
    return Reading(name="latency", ok=slow < pool.wait_seconds, detail=detail)


def _replay(name: str, pool: Pool) -> Reading:
    """Check that a tenth of the replies that were used, chosen at random, are still what they were."""
    used = []
    for job in settings.jobs(name):
        account = pool.accounts.get(job.account)
        if account is None or account.state == "retired":
            # Its windows cannot be read. It is missing if the user deleted it from the file.
            continue
        if job.reply and not job.void:
            used.append(job)
    sample = random.sample(used, math.ceil(len(used) / 10))
    differing = [job for job in sample if not _is_unchanged(pool, job)]
    detail = f"{len(differing)} of {len(sample)} are no longer what was received."
    return Reading(name="replay", ok=not differing, detail=detail)


def _is_unchanged(pool: Pool, job: Job) -> bool:
    """Fetch a job's reply again, and return whether it passes the same checks and has the same digest."""
    try:
        found = dispatch.reply_to(Cnb(pool, pool.accounts[job.account]), pool, job)
    except Unavailable:
        return False
    if found is None:
        return False
    reply, void = found
    return not void and dispatch.digest_of(reply) == job.reply


def _policy_page(url: str) -> Reading:
    """Check that one of the provider's pages is as it was at the last audit, and record it if it is not."""
    try:
        response = httpx2.get(url, timeout=30, trust_env=url.startswith("https"))
        response.raise_for_status()
        text = response.text[: limits.SOURCE_CHARACTERS]
    except httpx2.HTTPError:
        return Reading(name=url, ok=False, detail="It could not be read.")
    recorded = store.latest(settings.state_dir(), "page", url, 1)
    if recorded != [text]:
        store.append(settings.state_dir(), kind="page", subject=url, body=text, at=now())
    changes = []
    if recorded:
        diff = list(difflib.unified_diff(recorded[0].splitlines(), text.splitlines(), n=0))
        changes = diff[3:13]  # Ten lines, after the three that are headers.
    if not changes:
        return Reading(name=url, ok=True, detail="No change is known.")
    detail = "It has changed:\n" + "\n".join(changes)
    return Reading(name=url, ok=False, detail=detail[:2000])
