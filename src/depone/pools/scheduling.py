"""Chooses the account and the window for a pool's next job, within the quotas."""

import threading
import time
import uuid
from collections.abc import Collection, Iterable

from depone.pools import settings
from depone.pools.cnb import Cnb, Unavailable
from depone.pools.settings import CORES, JOBS_PER_ACCOUNT, Job, Pool
from depone.system import lock

TIER_REMEDY = "lower runner.cpus in the .cnb.yml of its repository and run `depone pool audit`, or raise the tier"
_SECONDS_IN_A_DAY = 86_400
_choosing = threading.Lock()


class Closed(Exception):
    """The pool takes no job now."""


def open_accounts(name: str, pool: Pool) -> list[str]:
    """Return the accounts that may take a job, the least busy first. There are none while all are full.

    Raises Closed if waiting would not help.
    """
    if pool.is_off:
        raise Closed("the kill switch is on")
    jobs = settings.jobs(name)
    moment = time.time()
    if pool.daily_hours is not None:
        if _core_hours(jobs, moment - _SECONDS_IN_A_DAY, moment) >= pool.daily_hours:
            raise Closed("the cost breaker has tripped")
    month_began = _start_of_month()
    running = {}
    for alias, account in pool.accounts.items():
        own_jobs = [job for job in jobs if job.account == alias]
        if account.state == "active" and _core_hours(own_jobs, month_began, moment) < account.quota_hours:
            running[alias] = sum(1 for job in own_jobs if job.is_running(moment))
    if not running:
        raise Closed("no active account has quota left")
    with_room = [alias for alias in running if running[alias] < JOBS_PER_ACCOUNT]
    return sorted(with_room, key=lambda alias: running[alias])


def _core_hours(jobs: Iterable[Job], since: float, moment: float) -> float:
    """Return what the jobs that began after `since` have cost up to `moment`."""
    core_seconds = []
    for job in jobs:
        if job.began > since:
            seconds_so_far = min(moment, job.until) - job.began
            core_seconds.append(job.cores * (job.seconds or seconds_so_far))
    return sum(core_seconds) / 3600


def _start_of_month() -> float:
    """Return when this month began, in local time."""
    today = time.localtime()
    # The last field leaves it to the system whether summer time applied.
    return time.mktime((today.tm_year, today.tm_mon, 1, 0, 0, 0, 0, 0, -1))


def reserve(name: str, pool: Pool, base: str, seconds: float, *, is_canary: bool = False) -> Job | None:
    """Record a new job in a free window, and return it. Return None while every window is taken.

    Raises Closed if the pool is closed, or if no account can be used. An account whose latest build was above the
    tier takes only a canary, which shows whether that has been put right.
    """
    # One lock keeps out the other threads of a fan-out, and the other keeps out other processes.
    with _choosing, lock.exclusive(settings.state_dir()):
        aliases = open_accounts(name, pool)
        running = [job for job in settings.jobs(name) if job.is_running(time.time())]
        troubles = []
        for alias in aliases:
            taken = {job.window for job in running if job.account == alias}
            api = Cnb(pool, pool.accounts[alias])
            try:
                breach = "" if is_canary else above_tier(pool, api.latest_cores())
                if breach:
                    raise Unavailable(f"{breach}; {TIER_REMEDY}")
                window = _free_window(api, taken)
            except Unavailable as trouble:
                troubles.append(f"{alias}: {trouble}")
                continue
            if window is None:
                continue
            began = time.time()
            job = Job(
                run=uuid.uuid4().hex,
                pool=name,
                account=alias,
                window=window,
                base=base,
                cores=CORES[pool.tier],
                began=began,
                until=began + seconds,
            )
            settings.note(job)
            return job
        if aliases and len(troubles) == len(aliases):
            raise Closed("; ".join(troubles))
    return None


def above_tier(pool: Pool, cores: float | None) -> str:
    """Return how a build with so many cores breaks the pool's tier, or nothing if it does not."""
    allowed = CORES[pool.tier]
    if cores is None or cores <= allowed:
        return ""
    return f"the latest build had {cores:g} cores, and the tier {pool.tier} allows {allowed}"


def _free_window(api: Cnb, taken: Collection[str]) -> str | None:
    """Return an account's first free window. Raises Unavailable if the provider says that its quota is spent."""
    total, used = api.seconds()
    if used >= total:
        raise Unavailable("no quota is left")
    for window in api.windows():
        if window in taken or not api.is_free(window):
            continue
        # The second look comes just before the post, in case somebody else has taken it since.
        if api.is_free(window):
            return window
    return None
