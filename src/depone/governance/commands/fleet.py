"""Audits every repository of an organisation."""

import asyncio
import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import get_args

from depone.audits.rules import audits
from depone.core import limits
from depone.core.clock import stamp
from depone.core.evidence import Verdict
from depone.github import host as hosts
from depone.github import session
from depone.github.client import Client, Endpoint, segment
from depone.github.models import Repo
from depone.github.repository import Hosted
from depone.github.shapes import repo as repo_of
from depone.governance.models.estate import Audited, Fleet
from depone.languages.roles import is_workflow
from depone.pulls.collect import repository
from depone.system.cache import Cache

Say = Callable[[str], None]
_AT_ONCE, _SPARE_REQUESTS, _STALE_DAYS = 4, 100, 30


async def fleet(organisation: str, timeout: float, fresh: bool, progress: Say) -> Fleet:
    """Each repository is noted as it is done, under a name that only the same token leads to."""
    host = hosts.Host.of(os.environ)
    token, folder = (session.find_token(host) or (None,))[0], session.state_dir(None)
    journal = folder / "fleet" / hashlib.sha256(f"{token}\n{host.api}\n{organisation.lower()}".encode()).hexdigest()
    journal.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if fresh or (journal.exists() and time.time() - journal.stat().st_mtime > limits.PACKET_HOURS * 3600):
        journal.unlink(missing_ok=True)
    done: dict[str, Audited] = {}
    for line in journal.read_bytes().splitlines() if journal.exists() else ():
        with suppress(ValueError):
            done |= {(one := Audited.model_validate_json(line)).repo: one}
    client = Client(host, token, Cache(folder / "github"), 10 * timeout)
    try:
        endpoint = Endpoint(f"/orgs/{segment(organisation)}/repos", "Metadata: read").uncached()
        listed = await client.pages(
            endpoint, lambda raw: (repo_of(raw), raw.get("archived")), most=limits.FLEET_REPOSITORIES
        )
    finally:
        await client.close()
    if listed.gap and not listed.items:
        raise session.refusal(f"The repositories of {organisation}", listed.gap)
    repos = [repo for repo, archived in listed.items if not archived]
    waiting, stopped = [repo for repo in reversed(repos) if repo.full_name not in done], list[str]()

    async def work() -> None:
        while waiting and not stopped:
            own, repo = Client(host, token, Cache(folder / "github"), timeout), waiting.pop()
            try:
                found = await _audited(Hosted(own, repo.full_name), repo)
            finally:
                own.keep_nothing()
                await own.close()
            if own.transport.limited:
                return stopped.append(own.transport.limited.remedy)
            done[repo.full_name] = found
            with journal.open("a", encoding="utf-8") as stream:
                stream.write(f"\n{found.model_dump_json()}")
            progress(f"{len(done):,} of {len(repos):,}: {repo.full_name}")
            if (quota := own.transport.quota) is not None and quota < min(_SPARE_REQUESTS, 10 * len(waiting)):
                stopped.append("The rate limit is nearly used up, and resets within the hour.")
        return None

    await asyncio.gather(*(work() for _ in range(_AT_ONCE)))
    results = [done[repo.full_name] for repo in repos if repo.full_name in done]
    left, verdicts = len(repos) - len(results), [one.verdict for one in results]
    if not left:
        journal.unlink(missing_ok=True)
    summary = f"Repositories audited: {len(results):,}, of which {verdicts.count('ready'):,} are ready."
    summary += f" {left:,} are left. {stopped[0]} The same command goes on from here." if left else ""
    summary += f" The list is not whole: {listed.gap.detail}." if listed.gap else ""
    verdicts += ["needs_evidence"] if left or listed.gap or not repos else []
    verdict: Verdict = min(verdicts, key=get_args(Verdict).index)
    return Fleet(verdict=verdict, summary=summary, organisation=organisation, left=left, repositories=tuple(results))


async def _audited(hosted: Hosted, repo: Repo) -> Audited:
    branch = repo.default_branch
    rules, (checkout, _), pulls = await asyncio.gather(
        hosted.rules(branch),
        repository.checkout(hosted, repo, lambda paths: list(filter(is_workflow, paths))),
        hosted.pulls(limits.SEARCHED_ISSUES, state="open"),
    )
    guard = audits.of_protection(hosted.name, branch, await hosted.with_branch(branch, rules))
    flows, old = audits.of_workflows(checkout, branch), stamp(datetime.now(UTC) - timedelta(_STALE_DAYS))
    stale = tuple(pull.number for pull in pulls.items if not pull.draft and pull.created_at < old)
    verdict: Verdict = (
        "ready" if (guard.conclusion, flows.conclusion, stale) == ("protected", "least_privilege", ()) else "attention"
    )
    if guard.conclusion == "unknown" or flows.errors or pulls.gap:
        verdict = "needs_evidence"
    if guard.conclusion == "unprotected" or flows.conclusion == "over_permissioned":
        verdict = "blocked"
    remarks = [*(one.description for one in (*guard.findings, *flows.findings)), *guard.errors, *flows.errors]
    return Audited(
        repo=repo.full_name,
        verdict=verdict,
        protection=guard.conclusion,
        workflows=flows.conclusion,
        open_pulls=None if pulls.gap else len(pulls.items),
        stale_pulls=stale,
        remarks=tuple(remarks[:10]),
    )
