"""A pool's quota, its audit, and the drill that shows that Depone does without it."""

import ast
import difflib
import hashlib
import json
import os
import random
import statistics
import time
from collections.abc import Callable, Iterator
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
from depone.pools.settings import SWITCH, Pool
from depone.system.git.repository import Repository

_CANARY_SECONDS = 60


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
    return _summed(f"The quota of {name}", list(_quota(name, settings.named(name), path)), "")


def audit(name: str, path: Path) -> Watch:
    pool = settings.named(name)
    items = [*_quota(name, pool, path), _canary(name, pool), _latency(name, pool), _replay(name, pool), *_pages(pool)]
    return _summed(f"The audit of {name}", items, f" Set {SWITCH}=1 until that is understood.")


def static_drill() -> Watch:
    root, items = Path(depone.__file__).parent, []
    for file in (file for file in root.rglob("*.py") if not file.is_relative_to(root / "pools")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if (
                isinstance(node, ast.Import | ast.ImportFrom)
                and "pools" in ast.unparse(node).replace(".", " ").replace(",", " ").split()
            ):
                items.append(Reading(name=str(file.relative_to(root)), ok=False, detail="It imports the pool."))
    return _summed(
        "The static drill", items or [Reading(name="imports", ok=True, detail="Nothing imports the pool.")], ""
    )


def drill(name: str, spec: str, path: Path, say: Callable[[str], None]) -> Watch:
    """The switch is set for this process alone, so not even a kill can leave it on."""
    if not settings.named(name).fallback:
        raise DeponeError(f"The pool {name} has no fallback to drill.", f"Set one in {settings.file()}.")
    began, before = time.monotonic(), os.environ.get(SWITCH)
    os.environ[SWITCH] = "1"
    try:
        all_generators = Generators.of(FanoutRequest(path=path, spec=spec, generators=(("pool", name),), count=1), say)
        race = Racing(all_generators, lambda _, __, state: say(state), say).run()
    finally:
        os.environ.pop(SWITCH) if before is None else os.environ.update({SWITCH: before})
    detail = f"{race.candidates[0].reason} It took {time.monotonic() - began:.0f} s."
    return _summed(
        "The drill", [*static_drill().items, Reading(name="fallback", ok=bool(race.champion), detail=detail)], ""
    )


def _summed(title: str, items: list[Reading], advice: str) -> Watch:
    red = [f"- {one.name}: {one.detail}" for one in items if not one.ok]
    draft = Draft(title=f"{title} needs attention", body="\n".join(red)) if red else None
    return Watch(
        ok=not red, message=f"{title} is red.{advice}" if red else f"{title} is green.", items=tuple(items), draft=draft
    )


def _quota(name: str, pool: Pool, path: Path) -> Iterator[Reading]:
    repo, today = Repository.around(path), datetime.now(UTC)
    for alias, account in ((alias, one) for alias, one in pool.accounts.items() if one.state != "retired"):
        try:
            (total, used), logged = Cnb(pool, account).seconds(), Cnb(pool, account).logged_seconds()
        except Unavailable as trouble:
            yield Reading(name=f"quota {alias}", ok=False, detail=f"It could not be read: {trouble}.")
            continue
        total = min(total, account.quota_hours * 3600)
        left, mismatch = 100 * max(0, total - used) / max(total, 1), 100 * abs(used - logged) / max(used, logged, 1)
        days = min(max(0, total - used) / max(used, 1) * today.day, 3650)
        ends = str((today + timedelta(days)).date())
        body = json.dumps({"percentLeft": round(left, 1), "mismatch": round(mismatch, 1), "exhausted": ends})
        store.append(
            repo.state_dir if repo else settings.state_dir(),
            kind="quota",
            subject=f"{name}/{alias}",
            body=body,
            at=now(),
        )
        detail = f"{left:.0f}% is left, until {ends} at this month's rate; the build logs differ by {mismatch:.0f}%."
        yield Reading(
            name=f"quota {alias}", ok=left >= pool.alert_below and mismatch <= pool.mismatch_above, detail=detail
        )


def _canary(name: str, pool: Pool) -> Reading:
    try:
        job, _ = dispatch.exchange(
            name, pool, "Reply, and do nothing else.", "canary", min(_CANARY_SECONDS, pool.wait_seconds)
        )
    except dispatch.Closed as closed:
        return Reading(name="canary", ok=False, detail=f"It was not sent: {closed}.")
    return Reading(
        name="canary",
        ok=not job.void,
        detail=f"Void: {job.void}." if job.void else f"It answered in {job.seconds:.0f} s.",
    )


def _latency(name: str, pool: Pool) -> Reading:
    ended = [job for job in settings.jobs(name) if job.seconds is not None][-100:]
    times = sorted(job.seconds or 0 for job in ended)
    if not times:
        return Reading(name="latency", ok=False, detail="No job has ended.")
    slow, void = times[-(-95 * len(times) // 100) - 1], sum(bool(job.void) for job in ended)
    detail = (
        f"p50 {statistics.median(times):.0f} s and p95 {slow:.0f} s, over {len(times)} jobs, of which {void} were void."
    )
    return Reading(name="latency", ok=slow < pool.wait_seconds, detail=detail)


def _replay(name: str, pool: Pool) -> Reading:
    """A tenth of the results are fetched again, and held to the same checks and to their digests."""
    used = [
        job
        for job in settings.jobs(name)
        if job.reply and not job.void and pool.accounts[job.account].state != "retired"
    ]
    sample, differing = random.sample(used, -(-len(used) // 10)), 0
    for job in sample:
        try:
            text, void = dispatch.reply_to(Cnb(pool, pool.accounts[job.account]), pool, job) or ("", "")
        except Unavailable:
            text, void = "", ""
        differing += bool(void) or hashlib.sha256(text.encode()).hexdigest() != job.reply
    return Reading(
        name="replay", ok=not differing, detail=f"{differing} of {len(sample)} are no longer what was received."
    )


def _pages(pool: Pool) -> Iterator[Reading]:
    for url in pool.policy_pages:
        try:
            text = (
                httpx2.get(url, timeout=30, trust_env=url.startswith("https"))
                .raise_for_status()
                .text[: limits.SOURCE_CHARACTERS]
            )
        except httpx2.HTTPError:
            yield Reading(name=url, ok=False, detail="It could not be read.")
            continue
        last = next(iter(store.latest(settings.state_dir(), "page", url, 1)), None)
        if last != text:
            store.append(settings.state_dir(), kind="page", subject=url, body=text, at=now())
        changed = list(difflib.unified_diff((text if last is None else last).splitlines(), text.splitlines(), n=0))[
            3:13
        ]
        yield Reading(
            name=url,
            ok=not changed,
            detail="\n".join(["It has changed:", *changed])[:2000] if changed else "No change is known.",
        )
